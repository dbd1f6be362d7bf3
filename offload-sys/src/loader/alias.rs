//! Small libraries that have the name that libomptarget will ask for, and depend on the real one.

use super::modules;
use libloading::os::unix::{Library, RTLD_LAZY, RTLD_LOCAL, RTLD_NOW};
use offload_gpu::load_failure;
use std::ffi::c_int;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd};
use std::path::{Path, PathBuf};

const SELF: &str = "/proc/self";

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

/// Loads an alias that the build script made, for good.
pub(super) fn load(alias: &[u8]) -> Option<&'static Library> {
    // SAFETY: an alias has no constructor.
    unsafe { load_bytes(alias, RTLD_LAZY | RTLD_LOCAL) }.ok()
}

/// Loads a library from memory, for good, with `dlopen`'s flags. An error is the reason as text.
///
/// # Safety
///
/// The library's constructors are safe to run.
pub(super) unsafe fn load_bytes(bytes: &[u8], flags: c_int) -> Result<&'static Library, String> {
    let in_memory = || {
        // SAFETY: the name is a C string.
        let descriptor =
            unsafe { libc::memfd_create(c"offload-alias".as_ptr(), libc::MFD_CLOEXEC) };
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: nobody else owns the new descriptor.
        let mut file = unsafe { File::from_raw_fd(descriptor) };
        file.write_all(bytes)?;
        Names::reserve(file)
    };
    let names = in_memory().map_err(|error| format!("cannot make a file in memory: {error}"))?;
    // SAFETY: the caller answers for the constructors.
    let library = unsafe { Library::open(Some(&names.with_pid), flags) };
    let library = library.map_err(|error| load_failure(&error))?;
    Ok(Box::leak(Box::new(library)))
}

/// The names of an open file that has no path.
pub(super) struct Names {
    /// The one to load it by. A debugger opens each library by its name, and under `/proc/self`
    /// would find a descriptor of its own, such as a pipe that it then reads for ever.
    pub(super) with_pid: PathBuf,
    /// Under `/proc/self`, so its length does not depend on the process.
    pub(super) short: PathBuf,
}

impl Names {
    /// The dynamic linker knows a library by its name, so that must be new, and stay taken: the
    /// file is never closed.
    pub(super) fn reserve(mut file: File) -> io::Result<Self> {
        // `getpid` gives another number if `/proc` belongs to an outer namespace.
        let process = Path::new("/proc").join(fs::read_link(SELF)?);
        let (loaded, mut taken) = (modules::paths(), Vec::new());
        loop {
            let name = format!("fd/{}", file.as_raw_fd());
            let (with_pid, short) = (process.join(&name), Path::new(SELF).join(&name));
            if !loaded.contains(&with_pid) && !loaded.contains(&short) {
                let _ = file.into_raw_fd();
                return Ok(Self { with_pid, short });
            }
            let next = file.try_clone()?;
            taken.push(std::mem::replace(&mut file, next));
        }
    }
}
