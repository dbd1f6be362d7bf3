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
mod compile_commands;
mod context;
mod docs_rs;
mod error;
mod exec;
mod export;
mod flags;
mod foreign;
mod identity;
mod ir;
mod manifest;
mod pass;
mod plan;
mod rust_crate;
mod settings;
mod sources;
mod stages;
mod targets;
mod watch;

pub use builder::Build;
pub use error::Error;
pub use pass::{Ir, Pass};
pub use rust_crate::RustCrate;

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
    match manifest::libraries() {
        Ok(libraries) => libraries
            .iter()
            .for_each(|(name, build)| build.compile(name)),
        Err(error) => offload_toolchain::cargo::fail(&error),
    }
}
