//! Host addresses that stand for other memory in a `map` clause.

use super::raw::out_of_memory;
use crate::Result;
use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Linux allows a process about 65,000 memory mappings, so small ranges share regions of this size.
const REGION: usize = 64 << 20;
const LARGEST_SHARED: usize = 8 << 20;

/// The shared regions, which are never unmapped. Each range in them has a power of two as its size.
struct Regions {
    /// What the newest region has not handed out.
    next: usize,
    end: usize,
    /// Ranges that were given back, by the logarithm of their size.
    free: [Vec<usize>; LARGEST_SHARED.ilog2() as usize + 1],
}

fn regions() -> MutexGuard<'static, Regions> {
    static REGIONS: Mutex<Regions> = Mutex::new(Regions {
        next: 0,
        end: 0,
        free: [const { Vec::new() }; _],
    });
    REGIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Regions {
    fn take(&mut self, size: usize) -> Option<usize> {
        if let Some(start) = self.free[size.ilog2() as usize].pop() {
            return Some(start);
        }
        if self.end - self.next < size {
            self.next = map(REGION)?;
            self.end = self.next + REGION;
        }
        self.next += size;
        Some(self.next - size)
    }
}

/// Whether the process has mapped all of these addresses.
pub(crate) fn exist(addresses: std::ops::Range<usize>) -> bool {
    let mut states = [0; 4096];
    // SAFETY: it only reads a constant.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let step = page * states.len();
    let mut starts = (addresses.start & !(page - 1)..addresses.end).step_by(step);
    starts.all(|start| {
        let (bytes, start) = (
            step.min(addresses.end - start),
            ptr::without_provenance_mut(start),
        );
        // SAFETY: it only looks the addresses up, and there is a state for each page.
        unsafe { libc::mincore(start, bytes, states.as_mut_ptr()) == 0 }
    })
}

/// New addresses with no memory behind them.
fn map(size: usize) -> Option<usize> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the kernel chooses the address, so no other mapping is touched.
    let start = unsafe { libc::mmap(ptr::null_mut(), size, libc::PROT_NONE, flags, -1, 0) };
    (start != libc::MAP_FAILED).then(|| start.expose_provenance())
}

/// Where a range came from, with its size there.
enum Source {
    Region(usize),
    Mapping(usize),
    Heap,
}

/// A range of host addresses that nothing else in the process has.
pub(crate) struct Pages {
    source: Source,
    block: *mut u8,
    start: *mut u8,
}

impl Pages {
    /// Addresses with no memory behind them, which can stand for device memory in a `map` clause.
    pub(crate) fn reserve(bytes: usize, align: usize) -> Result<Self> {
        let (source, block) = match with_slack(bytes, align) {
            size @ ..=LARGEST_SHARED => {
                let size = size.next_power_of_two();
                (Source::Region(size), regions().take(size))
            }
            size => (Source::Mapping(size), map(size)),
        };
        let block = ptr::with_exposed_provenance_mut(block.unwrap_or(0));
        Self::new(source, block, bytes, align)
    }

    /// A private copy of host memory.
    ///
    /// # Safety
    ///
    /// `from` has `bytes` readable bytes.
    pub(crate) unsafe fn copy_of(from: *const u8, bytes: usize, align: usize) -> Result<Self> {
        // SAFETY: the block is new, and large enough once it is known to exist.
        unsafe {
            let block = libc::malloc(with_slack(bytes, align));
            let pages = Self::new(Source::Heap, block.cast(), bytes, align)?;
            ptr::copy_nonoverlapping(from, pages.start, bytes);
            Ok(pages)
        }
    }

    fn new(source: Source, block: *mut u8, bytes: usize, align: usize) -> Result<Self> {
        if block.is_null() {
            return Err(out_of_memory(bytes as u128, "the host"));
        }
        Ok(Self {
            source,
            block,
            start: block.map_addr(|address| address.next_multiple_of(align)),
        })
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.start
    }
}

/// The slack is for aligning the start, and keeps the address just past the end out of a neighbour.
fn with_slack(bytes: usize, align: usize) -> usize {
    bytes.saturating_add(align)
}

impl Drop for Pages {
    fn drop(&mut self) {
        match self.source {
            Source::Region(size) => regions().free[size.ilog2() as usize].push(self.block.addr()),
            // SAFETY: this is the whole of a mapping that only `self` owns.
            Source::Mapping(size) => _ = unsafe { libc::munmap(self.block.cast(), size) },
            // SAFETY: the block is from `malloc`, and only `self` owns it.
            Source::Heap => unsafe { libc::free(self.block.cast()) },
        }
    }
}
