//! Leaves libomp running at exit.
//!
//! Its destructor frees its tables under the threads that still use them. Waiting for those threads
//! could take for ever, and the end of the process frees everything anyway.

use super::ended_threads;
use super::linkage::Linkage;
use std::ffi::c_void;
use std::mem::transmute;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;

/// libomp's own, in the order in which they would run.
static DESTRUCTORS: OnceLock<Vec<extern "C" fn()>> = OnceLock::new();

pub(super) fn install(libomp: &Linkage) {
    extern "C" fn nothing() {}
    let slots = libomp.destructors();
    // SAFETY: each of them is such a function.
    let function = |address| unsafe { transmute::<*mut c_void, extern "C" fn()>(address) };
    let originals = slots.iter().rev().map(|slot| slot.load(Ordering::Relaxed));
    DESTRUCTORS.get_or_init(|| originals.map(function).collect());
    for (index, slot) in slots.iter().enumerate() {
        let destructor = if index == 0 { finish } else { nothing };
        // SAFETY: both have that signature, and are in a pinned module.
        unsafe { libomp.replace(slot, destructor as _) };
    }
}

extern "C" fn finish() {
    let destructors = DESTRUCTORS.get().map_or(&[][..], Vec::as_slice);
    // An OMPT tool writes its results when libomp ends. The exiting thread is no user any more.
    if ended_threads::users() == 0 && has_tool() {
        return destructors.iter().for_each(|destructor| destructor());
    }
    // SAFETY: neither has preconditions.
    let (process, user) = unsafe { (libc::getpid(), libc::getuid()) };
    // With this file libomp notices a second copy of itself.
    for folder in ["/dev/shm", "/tmp"] {
        let _ = std::fs::remove_file(format!("{folder}/__KMP_REGISTERED_LIB_{process}_{user}"));
    }
}

/// Whether a tool was named, or is in the program. libomp defines the tools' function too.
pub(in crate::loader) fn has_tool() -> bool {
    // SAFETY: the addresses are only compared.
    let [start, in_libomp] = [c"ompt_start_tool", c"__kmpc_fork_call"]
        .map(|name| unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) });
    std::env::var_os("OMP_TOOL_LIBRARIES").is_some()
        || Linkage::of(start).is_some_and(|tool| !tool.has(in_libomp))
}
