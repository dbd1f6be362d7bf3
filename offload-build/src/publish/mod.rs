//! What leaves the build: Cargo's directives, and the files that the user asked for.

pub(crate) mod compile_commands;
pub(crate) mod docs_rs;
mod export;
mod link;
mod share;
pub(crate) mod warnings;
pub(crate) mod watch;

use crate::resolve::Library;
use offload_toolchain::{Result, cargo};

/// Hands on a library that has been built.
pub(crate) fn results(library: &Library<'_>) -> Result<()> {
    docs_rs::save(library)?;
    export::save(library)?;
    share::announce(library)?;
    if library.rust.is_some() {
        // A kernel's file may test it, and be a module of the program too.
        cargo::directive("rustc-check-cfg", "cfg(offload_device)")?;
    }
    link::announce(library)
}
