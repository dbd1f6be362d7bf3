//! Chooses the file from which a `cpu` image is loaded.
//!
//! The host-offload plugin writes each image to a new file in `/tmp`, loads the file of that name, and
//! aborts if either fails. Here it writes to memory instead. A copy in `/tmp` is still the first
//! choice, because debuggers and valgrind read a kernel's symbols from a real file.

use super::linkage::Linkage;
use crate::loader::alias::Names;
use crate::loader::{exiting, modules};
use std::cell::Cell;
use std::ffi::{CStr, CString, OsStr, c_char, c_int};
use std::fs::{self, File};
use std::io::Write;
use std::os::fd::FromRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;

const TEMPLATE: &CStr = c"/tmp/tmpfile_XXXXXX";
const PREFIX: &[u8] = b"/tmp/tmpfile_";

thread_local! {
    /// The descriptor that the plugin is writing an image to, and its place for the file's name.
    static WRITING: Cell<Option<(c_int, *mut c_char)>> = const { Cell::new(None) };
}

pub(super) fn install(libomptarget: &Linkage) {
    if libomptarget.import(c"fclose").is_some() {
        // SAFETY: each hook has its function's signature, and acts only on the plugin's files.
        unsafe {
            libomptarget.redirect(c"fclose", close as _);
            libomptarget.redirect(c"mkstemp", create as _);
        }
    }
}

unsafe extern "C" fn create(name: *mut c_char) -> c_int {
    // SAFETY: the name is a C string, as `mkstemp` needs.
    unsafe {
        if CStr::from_ptr(name) == TEMPLATE {
            let descriptor = libc::memfd_create(c"offload-image".as_ptr(), libc::MFD_CLOEXEC);
            if descriptor >= 0 {
                WRITING.set(Some((descriptor, name)));
                return descriptor;
            }
        }
        libc::mkstemp(name)
    }
}

unsafe extern "C" fn close(stream: *mut libc::FILE) -> c_int {
    // SAFETY: the stream is open. The plugin uses the name next, so its place is still there, and
    // the new name is no longer than the template.
    unsafe {
        if let Some((descriptor, place)) = WRITING.get()
            && descriptor == libc::fileno(stream)
        {
            WRITING.set(None);
            // LLVM's list of loaded libraries is destroyed at exit.
            let _loading = exiting::Loading::begin();
            libc::fflush(stream);
            let image = std::mem::ManuallyDrop::new(File::from_raw_fd(descriptor));
            if let Some(name) = load_from_tmp(&image).or_else(|| load_from_memory(&image)) {
                libc::strcpy(place, name.as_ptr());
            }
        }
        libc::fclose(stream)
    }
}

fn load_from_tmp(image: &File) -> Option<CString> {
    let mut bytes = vec![0; image.metadata().ok()?.len() as usize];
    image.read_exact_at(&mut bytes, 0).ok()?;
    let name = TEMPLATE.to_owned().into_raw();
    // SAFETY: `mkstemp` keeps the name's length, and nobody else owns the descriptor.
    let (mut file, name) = unsafe {
        let (descriptor, name) = (libc::mkstemp(name), CString::from_raw(name));
        (
            (descriptor >= 0).then(|| File::from_raw_fd(descriptor))?,
            name,
        )
    };
    if file.write_all(&bytes).is_ok() && load(&name) {
        return Some(name);
    }
    let _ = fs::remove_file(path(&name));
    None
}

fn load_from_memory(image: &File) -> Option<CString> {
    let names = Names::reserve(image.try_clone().ok()?).ok()?;
    let text = |name: &Path| CString::new(name.as_os_str().as_bytes()).ok();
    // The plugin has no room for a long pid. Under its other name, the dynamic linker finds the
    // file loaded already, and keeps listing it by the first.
    let short = text(&names.short).filter(|name| name.count_bytes() <= TEMPLATE.count_bytes())?;
    // If it does not load, the plugin tries too, and prints the reason.
    load(&text(&names.with_pid)?);
    Some(short)
}

/// Loads an image for good. LLVM would unload it at exit, under the threads that are running it.
fn load(name: &CStr) -> bool {
    let flags = libc::RTLD_LAZY | libc::RTLD_GLOBAL | libc::RTLD_NODELETE;
    // SAFETY: the plugin is about to load the same file in the same way.
    !unsafe { libc::dlopen(name.as_ptr(), flags) }.is_null()
}

fn path(name: &CStr) -> &Path {
    Path::new(OsStr::from_bytes(name.to_bytes()))
}

/// The plugin leaves its files behind.
pub(in crate::loader) fn remove_at_exit() {
    extern "C" fn remove() {
        for path in modules::paths() {
            if path.as_os_str().as_bytes().starts_with(PREFIX) {
                let _ = fs::remove_file(path);
            }
        }
    }
    // SAFETY: `remove` is in a pinned module.
    unsafe { libc::atexit(remove) };
}
