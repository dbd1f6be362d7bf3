//! `omp_target_disassociate_ptr` deletes its record of the mapping, and then unlocks a mutex inside
//! that record. Nothing else ends an association, so what it deletes is freed once it has returned.

use super::linkage::{Linkage, Slot};
use crate::loader::open::Internals;
use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::mem::transmute;
use std::ptr;
use std::sync::atomic::Ordering;

/// C++'s `operator delete`, without and with a size. The first ignores its second argument.
const DELETES: [&CStr; 2] = [c"_ZdlPv", c"_ZdlPvm"];
type Delete = unsafe extern "C" fn(*mut c_void, usize);

/// What libomptarget called before. That may be the hook of another loader.
static ORIGINALS: [Slot; 2] = [const { Slot::new(ptr::null_mut()) }; 2];

#[derive(Clone, Copy)]
struct Deletion(Delete, *mut c_void, usize);

/// The latest deletions of one call. Only the table's node and a few others follow the record's.
#[derive(Default)]
struct Held {
    count: usize,
    latest: [Option<Deletion>; 8],
}

thread_local! {
    static HELD: Cell<*mut Held> = const { Cell::new(ptr::null_mut()) };
}

pub(super) fn install(libomptarget: &Linkage, internals: &Internals) {
    let hooks: [Delete; 2] = [delete::<0>, delete::<1>];
    for (index, name) in DELETES.into_iter().enumerate() {
        let original = match libomptarget.import(name) {
            // A stub would put the function that it finds in place of the hook.
            Some(stub) if libomptarget.has(stub) => internals.as_linked(name),
            known => known,
        };
        if let Some(original) = original {
            ORIGINALS[index].store(original.cast_mut(), Ordering::Release);
            // SAFETY: the hook hands each block to the original, once.
            unsafe { libomptarget.redirect(name, hooks[index] as _) };
        }
    }
}

unsafe extern "C" fn delete<const INDEX: usize>(block: *mut c_void, size: usize) {
    // SAFETY: the original is set before the hook is, and `HELD` is null or a live local of this
    // thread's `holding_deletions`.
    unsafe {
        let original = transmute::<*mut c_void, Delete>(ORIGINALS[INDEX].load(Ordering::Acquire));
        let Some(held) = HELD.get().as_mut() else {
            return original(block, size);
        };
        let slot = &mut held.latest[held.count % held.latest.len()];
        held.count += 1;
        if let Some(Deletion(delete, block, size)) = *slot {
            delete(block, size);
        }
        *slot = Some(Deletion(original, block, size));
    }
}

/// Makes a call of `omp_target_disassociate_ptr`.
pub(in crate::loader) fn holding_deletions<T>(call: impl FnOnce() -> T) -> T {
    let mut held = Held::default();
    let outer = HELD.replace(&raw mut held);
    let value = call();
    HELD.set(outer);
    for deletion in held.latest.iter().take(held.count) {
        if let Some(Deletion(delete, block, size)) = *deletion {
            // SAFETY: libomptarget asked for exactly this.
            unsafe { delete(block, size) };
        }
    }
    value
}
