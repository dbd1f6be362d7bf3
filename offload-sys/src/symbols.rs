//! Looks functions up in a shared library.

use libloading::Error;
use libloading::os::unix::Library;
use std::ffi::c_void;

/// A library whose lookups share one copy of their code. libloading compiles a copy for each
/// function's type, and the hundred in `omp.h` would double this crate's build time.
pub(crate) struct Symbols(pub(crate) Library);

impl Symbols {
    /// The function `name`, which may end in a NUL.
    ///
    /// # Safety
    ///
    /// `F` is a pointer to a function of its type.
    pub(crate) unsafe fn get<F: Copy>(&self, name: &[u8]) -> Result<F, Error> {
        match self.address(name) {
            // SAFETY: the caller's promise.
            Ok(address) => Ok(unsafe { *(&raw const address).cast::<F>() }),
            Err(error) => Err(error),
        }
    }

    pub(crate) fn address(&self, name: &[u8]) -> Result<*const c_void, Error> {
        // SAFETY: the address is only handed on.
        unsafe { self.0.get::<*const c_void>(name) }.map(|address| *address)
    }
}
