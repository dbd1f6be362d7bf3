//! Opens a vendor's library.

use crate::{Vendor, load_failure};
use libloading::Library;
use std::ffi::{CStr, OsStr, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::OnceLock;

impl Vendor {
    /// CUDA's driver or ROCr, or the system's words for why it does not load. It starts threads, so
    /// it is never unloaded.
    pub fn library(self) -> Result<&'static Library, &'static str> {
        static LIBRARIES: [OnceLock<Result<Library, String>>; 2] = [const { OnceLock::new() }; 2];
        let (link, function) = match self {
            Self::Nvidia => ("libcuda.so", "cuInit"),
            Self::Amd => ("libhsa-runtime64.so", "hsa_init"),
        };
        // The versioned name is the one that every installation has.
        // SAFETY: a driver's constructors have no preconditions.
        let open = || match unsafe { Library::new(format!("{link}.1")) } {
            Ok(library) => Ok(library),
            Err(error) => path_of(link, function)
                // SAFETY: as above.
                .and_then(|path| unsafe { Library::new(path) }.ok())
                .ok_or_else(|| load_failure(&error)),
        };
        LIBRARIES[self as usize]
            .get_or_init(open)
            .as_ref()
            .map_err(String::as_str)
    }
}

/// The file that the name `link` leads to. Opening it by its path leaves that name free for the
/// loader's own library.
fn path_of(link: &str, function: &str) -> Option<PathBuf> {
    let mut info = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: a driver that was never started can be closed. A nonzero result fills `info`, whose
    // name is copied while the library is open.
    unsafe {
        let library = Library::new(link).ok()?;
        let address = *library.get::<*const c_void>(function).ok()?;
        (libc::dladdr(address, info.as_mut_ptr()) != 0).then(|| {
            OsStr::from_bytes(CStr::from_ptr(info.assume_init().dli_fname).to_bytes()).into()
        })
    }
}
