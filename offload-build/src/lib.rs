//! Compiles C and C++ with OpenMP target regions from a Cargo build script.
//!
//! ```no_run
//! // In `main` of build.rs:
//! offload_build::Build::new().file("kernels/vector.c").compile("vector");
//! ```
//!
//! The package also needs `offload-runtime` in its `[dependencies]`. Its `include_kernels!("vector")`
//! brings in the bindings. Nothing else is needed, here or in any crate that depends on this one.
//!
//! Each setting of [`Build`] can be given in `Cargo.toml` instead; see [`from_manifest`].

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
