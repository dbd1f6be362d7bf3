//! The public error.

use offload_toolchain::Diagnostic;
use std::fmt;

/// Why a library could not be built, with the evidence and what to do.
#[derive(Clone)]
pub struct Error(pub(crate) Diagnostic);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}
