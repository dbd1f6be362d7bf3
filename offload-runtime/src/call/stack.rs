//! How much stack the threads that run a call have left.

use std::mem::MaybeUninit;
use std::ops::Range;

/// What is kept for the frames of the runtime and of the function itself.
const RESERVE: usize = 48 << 10;

thread_local! {
    /// Asking reads a file on the main thread.
    static BOUNDS: Range<usize> = bounds();
}

/// The addresses of this thread's stack, or none if they are unknown.
fn bounds() -> Range<usize> {
    let (mut attributes, mut start, mut size) = (MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read only once they are filled, and are then destroyed.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    start.addr()..start.addr() + size
}

/// The bytes that this thread has room for. A coroutine's stack has no bounds that can be asked.
pub(super) fn own_room() -> usize {
    let marker = 0_u8;
    let here = (&raw const marker).addr();
    let left = BOUNDS.with(|bounds| bounds.contains(&here).then(|| here - bounds.start));
    left.map_or(usize::MAX, |left| left.saturating_sub(RESERVE))
}

/// The bytes that each of OpenMP's own threads has room for.
pub(super) fn workers_room() -> usize {
    let size = offload_sys::loader::worker_stack_size();
    size.saturating_sub(RESERVE)
}
