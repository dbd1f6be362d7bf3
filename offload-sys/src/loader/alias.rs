//! Small libraries that have the name that libomptarget will ask for, and depend on the real one.

use libloading::os::unix::{Library, RTLD_NOW};
use std::fs::File;
use std::io::Write;
use std::os::fd::FromRawFd;

/// libomptarget asks for `libhsa-runtime64.so`, a link that only ROCr's development package has.
pub(super) fn rocr() {
    // If this fails, the GPU does not open, and that is reported.
    load(include_bytes!(concat!(env!("OUT_DIR"), "/hsa-alias.so")));
}

/// As it starts, libomptarget opens `libomp.so` to reach OMPT. Outside its own installation that
/// name finds nothing, so that no tool sees a region, or finds a second libomp, which aborts.
pub(super) fn host_runtime() {
    // SAFETY: this loads nothing.
    if unsafe { Library::open(Some("libomp.so"), RTLD_NOW | libc::RTLD_NOLOAD) }.is_err() {
        load(include_bytes!(concat!(env!("OUT_DIR"), "/omp-alias.so")));
    }
}

/// Loads a library that the build script made, for good.
pub(super) fn load(alias: &[u8]) -> Option<&'static Library> {
    // SAFETY: `memfd_create` returns a descriptor that nobody else owns, and an alias has no
    // constructor.
    unsafe {
        let descriptor = libc::memfd_create(c"offload-alias".as_ptr(), libc::MFD_CLOEXEC);
        if descriptor < 0 {
            return None;
        }
        // Left open: the dynamic linker would take the next file of this number for the alias.
        let mut file = std::mem::ManuallyDrop::new(File::from_raw_fd(descriptor));
        file.write_all(alias).ok()?;
        let library = Library::new(format!("/proc/self/fd/{descriptor}")).ok()?;
        Some(Box::leak(Box::new(library)))
    }
}
