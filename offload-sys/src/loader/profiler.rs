//! Tells the OMPT tool of `cargo offload profile` which kernel comes next, since OMPT does not.

use super::Library;
use std::ffi::c_void;
use std::sync::LazyLock;

type Hook = unsafe extern "C" fn(region: *const c_void, entries: *const u8, end: *const u8);

pub(super) fn announce_launch(library: &Library, region: *const c_void) {
    // A tool is loaded when the runtime starts, so before any launch.
    static HOOK: LazyLock<Option<Hook>> = LazyLock::new(|| {
        // SAFETY: only the tool defines this name, with this signature. Null becomes `None`.
        unsafe {
            std::mem::transmute(libc::dlsym(
                libc::RTLD_DEFAULT,
                c"offload_profiler_launch".as_ptr(),
            ))
        }
    });
    if let Some(hook) = *HOOK {
        let entries = library.entries();
        // SAFETY: the tool only reads the table, which lives for ever.
        unsafe { hook(region, entries.start, entries.end) };
    }
}
