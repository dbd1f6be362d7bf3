//! Raw bindings to LLVM's OpenMP runtime: everything that `omp.h` declares.
//!
//! Nothing links to the runtime. It is loaded on first use, so a program starts quickly, and starts
//! on a machine that lacks it. Most programs want the safe crate, `offload-runtime`.
//!
//! ```
//! let api = offload_sys::api()?;
//! // SAFETY: this function has no preconditions.
//! assert!(unsafe { api.omp_get_num_devices() } > 0);
//! # Ok::<(), offload_sys::LoadError>(())
//! ```
//!
//! This crate's build script chooses the LLVM for the whole build; `OFFLOAD_LLVM` overrides it.

#[allow(dead_code, missing_docs, nonstandard_style, unsafe_op_in_unsafe_fn, clippy::all, clippy::undocumented_unsafe_blocks)]
#[rustfmt::skip]
mod bindings;
#[doc(hidden)]
pub mod loader;
mod symbols;

pub use bindings::*;

use std::fmt;

/// Loads the runtime, if that has not happened, and registers every library's device code.
///
/// A method of [`Api`] panics if the installed runtime is too old to have its function.
pub fn api() -> Result<&'static Api, LoadError> {
    loader::runtime()
        .map(loader::Runtime::unlocked_api)
        .map_err(LoadError)
}

/// Why the runtime could not be loaded, and what to do about it.
#[derive(Clone)]
pub struct LoadError(loader::Problem);

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for LoadError {}
