//! A copy of host memory with nothing else near it.

use super::raw::out_of_memory;
use crate::Result;
use std::ops::Range;
use std::ptr;

/// The fewest unused addresses on each side. They cost no memory.
const MARGIN: usize = 128 << 20;
/// A multiple of every page size, and the size of a huge page.
const GRAIN: usize = 2 << 20;

pub(crate) struct Isolated {
    mapping: *mut u8,
    size: usize,
    start: *mut u8,
}

impl Isolated {
    /// # Safety
    ///
    /// `from` has `bytes` readable bytes.
    pub(crate) unsafe fn copy_of(from: *const u8, bytes: usize, align: usize) -> Result<Self> {
        let failure = || Err(out_of_memory(bytes as u128, "the host"));
        let (margin, align) = (MARGIN + 2 * bytes, align.max(GRAIN));
        let size = 2 * margin + align + bytes;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the kernel chooses the address, so no other mapping is touched.
        let mapping = unsafe { libc::mmap(ptr::null_mut(), size, libc::PROT_NONE, flags, -1, 0) };
        if mapping == libc::MAP_FAILED {
            return failure();
        }
        let mapping = mapping.cast::<u8>();
        let start = mapping.map_addr(|address| (address + margin).next_multiple_of(align));
        let copy = Self {
            mapping,
            size,
            start,
        };
        // SAFETY: the range starts a page of the new mapping, and ends inside it.
        unsafe {
            if libc::mprotect(start.cast(), bytes, libc::PROT_READ | libc::PROT_WRITE) != 0 {
                return failure();
            }
            if bytes >= GRAIN {
                // Small pages would take longer to fault in than the copy does.
                libc::madvise(start.cast(), bytes, libc::MADV_HUGEPAGE);
            }
            start.copy_from_nonoverlapping(from, bytes);
        }
        Ok(copy)
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.start
    }

    /// Its addresses, and the unused ones around them.
    pub(crate) fn territory(&self) -> Range<usize> {
        self.mapping.addr()..self.mapping.addr() + self.size
    }
}

impl Drop for Isolated {
    fn drop(&mut self) {
        // SAFETY: this is the whole of a mapping that only `self` owns.
        unsafe { libc::munmap(self.mapping.cast(), self.size) };
    }
}
