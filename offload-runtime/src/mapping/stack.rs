//! The memory in which C code can have a copy of a struct that a wrapper has passed.

use std::mem::MaybeUninit;
use std::ops::Range;

/// A place on a thread's stack, below which the C code runs.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    thread: libc::pthread_t,
    address: usize,
}

impl Frame {
    #[inline(always)]
    pub(crate) fn here() -> Self {
        let local = 0_u8;
        Self {
            // SAFETY: it has no preconditions.
            thread: unsafe { libc::pthread_self() },
            address: std::hint::black_box(&raw const local).addr(),
        }
    }

    /// The addresses that the C code's variables can have, for a construct on the current thread.
    pub(super) fn variables(self) -> [Range<usize>; 2] {
        let here = Self::here();
        match here.thread == self.thread {
            true => [here.address..self.address, 0..0],
            // A team's thread has its own variables, and shares the caller's.
            false => [
                stack(self.thread).start..self.address,
                here.address..stack(here.thread).end,
            ],
        }
    }
}

/// `thread` is alive. If the system does not say, no range that has one of the two ends holds anything.
fn stack(thread: libc::pthread_t) -> Range<usize> {
    let (mut attributes, mut start, mut bytes) = (MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once they are filled.
    unsafe {
        if libc::pthread_getattr_np(thread, attributes.as_mut_ptr()) != 0 {
            return Range {
                start: usize::MAX,
                end: 0,
            };
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut bytes);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    start.addr()..start.addr() + bytes
}
