//! Memory that a kernel allocates, through C, C++ or OpenMP.

use super::Unused;
use crate::launch::with;
use crate::memory::{self, Source};
use crate::{exports, reports, system};

fn allocate(size: usize, align: usize) -> usize {
    with(|launch| launch.allocate(size, align, false))
}

fn allocate_zeros(count: usize, size: usize, align: usize) -> usize {
    let size = count.saturating_mul(size);
    let start = with(|launch| launch.allocate(size, align, true));
    if start != 0 {
        // SAFETY: the block is new, and has this size.
        unsafe { system::pointer::<u8>(start).write_bytes(0, size) };
    }
    start
}

/// A GPU has no exceptions.
fn new(size: usize, align: usize) -> usize {
    match allocate(size, align) {
        0 => reports::give_up(
            &format!("a kernel cannot allocate {size} bytes with `new`"),
            "check the size that it computes",
        ),
        start => start,
    }
}

/// Whether memory that is in no block may be the kernel's to free.
fn has_host_heap() -> bool {
    with(|launch| launch.kernel.id == 0 || launch.kernel.shares_host_memory)
}

/// # Safety
///
/// With [`has_host_heap`], an address that is in no block has come from the C library.
unsafe fn release(address: usize) {
    match memory::find(address) {
        Some(block) => with(|launch| launch.free(&block, address, Source::Heap)),
        None if address == 0 => {}
        None if !has_host_heap() && with(|launch| launch.report_foreign_free(address)) => {}
        // SAFETY: the caller's promise, or the user's, who has allowed the finding.
        None => unsafe { system::free(system::pointer(address)) },
    }
}

/// # Safety
///
/// As for [`release`].
unsafe fn resize(address: usize, size: usize) -> usize {
    let old = memory::find(address);
    if old.is_none() && address != 0 && has_host_heap() {
        // SAFETY: the caller's promise.
        return unsafe { system::realloc(system::pointer(address), size) }.expose_provenance();
    }
    let start = allocate(size, 0);
    if start == 0 {
        return 0;
    }
    if let Some(old) = old.filter(|block| !block.is_retired()) {
        // What was unwritten is still poison, and what was not counts as written for being none.
        let kept = size.min(old.range.len());
        // SAFETY: both blocks are live, and have at least this size.
        unsafe { system::pointer::<u8>(start).copy_from(system::pointer(old.range.start), kept) };
    }
    // SAFETY: the caller's promise.
    unsafe { release(address) };
    start
}

/// Each of these takes the pointer first, and nothing that matters after it.
macro_rules! releases {
    ($($name:ident),*) => {$(
        exports! {
            fn $name(address: usize) {
                // SAFETY: the kernel keeps the promises of the function that it has called.
                unsafe { release(address) }
            }
        }
    )*};
}

releases!(free, omp_free, _ZdlPv, _ZdaPv, _ZdlPvm, _ZdaPvm);
releases!(_ZdlPvSt11align_val_t, _ZdaPvSt11align_val_t);
releases!(_ZdlPvmSt11align_val_t, _ZdaPvmSt11align_val_t);

exports! {
    fn malloc(size: usize) -> usize { allocate(size, 0) }
    fn calloc(count: usize, size: usize) -> usize { allocate_zeros(count, size, 0) }
    fn memalign(align: usize, size: usize) -> usize { allocate(size, align) }
    fn aligned_alloc(align: usize, size: usize) -> usize { allocate(size, align) }

    fn posix_memalign(result: &mut usize, align: usize, size: usize) -> i32 {
        const NO_MEMORY: i32 = 12;
        *result = allocate(size, align);
        if *result == 0 { NO_MEMORY } else { 0 }
    }

    fn realloc(address: usize, size: usize) -> usize {
        // SAFETY: the kernel keeps the promises of the function that it has called.
        unsafe { resize(address, size) }
    }

    fn omp_realloc(address: usize, size: usize) -> usize {
        // SAFETY: the kernel keeps the promises of the function that it has called.
        unsafe { resize(address, size) }
    }

    fn _Znwm(size: usize) -> usize { new(size, 0) }
    fn _Znam(size: usize) -> usize { new(size, 0) }
    fn _ZnwmSt11align_val_t(size: usize, align: usize) -> usize { new(size, align) }
    fn _ZnamSt11align_val_t(size: usize, align: usize) -> usize { new(size, align) }
    fn _ZnwmRKSt9nothrow_t(size: usize) -> usize { allocate(size, 0) }
    fn _ZnamRKSt9nothrow_t(size: usize) -> usize { allocate(size, 0) }

    fn omp_alloc(size: usize) -> usize { allocate(size, 0) }
    fn omp_aligned_alloc(align: usize, size: usize) -> usize { allocate(size, align) }
    fn omp_calloc(count: usize, size: usize) -> usize { allocate_zeros(count, size, 0) }
    fn omp_aligned_calloc(align: usize, count: usize, size: usize) -> usize { allocate_zeros(count, size, align) }
    fn __kmpc_alloc(_: i32, size: usize, _: Unused) -> usize { allocate(size, 0) }
    fn __kmpc_aligned_alloc(_: i32, align: usize, size: usize) -> usize { allocate(size, align) }

    fn __kmpc_free(_: i32, address: usize) {
        // SAFETY: compiled code passes what it has allocated.
        unsafe { release(address) }
    }
}
