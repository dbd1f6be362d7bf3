//! Compiles kernels for NVIDIA GPUs, AMD GPUs and the CPU from a Cargo build script. They are C or
//! C++ with OpenMP target regions, or Rust with `offload-kernel`.
//!
//! ```no_run
//! // In `main` of build.rs:
//! offload_build::Build::new().file("kernels/vector.c").compile("vector");
//! ```
//!
//! ```c
//! // kernels/vector.c
//! #include <offload.h>
//! #include <stddef.h>
//!
//! OFFLOAD_SAFE void vector_add(OFFLOAD_INFER size_t n, const float *a, const float *b, float *c) {
//! #pragma omp target teams distribute parallel for map(to : a[0 : n], b[0 : n]) map(from : c[0 : n])
//!   for (size_t i = 0; i < n; i++)
//!     c[i] = a[i] + b[i];
//! }
//! ```
//!
//! The package also needs `offload-runtime` in its `[dependencies]`. Its `include_kernels!("vector")`
//! brings in a safe `vector_add(&device, &a, &b, &mut c)`, which checks the lengths that the `map`
//! clauses give. A crate that depends on the package needs nothing.
//!
//! Each setting of [`Build`] can be given in `Cargo.toml` instead; see [`from_manifest`].
//!
//! The machine needs Linux and LLVM, which `cargo offload setup`, from `offload-cli`, installs.
//! NVIDIA code has run only on an emulator, and AMD code not at all.

mod builder;
mod compile;
mod config;
mod engine;
mod error;
mod ir;
mod pipeline;
mod publish;
mod resolve;

pub use builder::Build;
pub use config::{CompileCommands, Ir, Pass, RustCrate};
pub use error::Error;

/// Builds every library that `Cargo.toml` describes.
///
/// ```toml
/// [package.metadata.offload.libs.vector]
/// files = ["kernels/*.c"]
/// includes = ["include"]
/// defines = { BLOCK = "256" }
/// archs = ["sm_80", "sm_90", "cpu"]
/// passes = ["mem2reg", "loop-unroll"]
/// ```
///
/// On an error it prints it and ends the build script.
pub fn from_manifest() {
    let libraries = config::manifest::read(None);
    for (name, settings) in libraries.unwrap_or_else(|error| offload_toolchain::cargo::fail(&error))
    {
        Build { settings }.compile(&name);
    }
}
