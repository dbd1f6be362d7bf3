//! Page-locked host memory, which a GPU and the host know by one address.
//!
//! For NVIDIA it comes straight from the driver, since the runtime prints a failure to allocate, and
//! may abort on a failure to free.

use super::routines::original;
use super::{Problem, Runtime, cuda};
use std::ffi::{c_int, c_void};

impl Runtime {
    fn context(&self, id: c_int) -> Option<&cuda::Context> {
        self.contexts.get(id as usize)?.as_ref()
    }

    /// A block for the GPU with the runtime's number `id`, or null if there is no room.
    pub fn allocate_pinned(&self, id: c_int, bytes: usize) -> Result<*mut u8, Problem> {
        if let Some(context) = self.context(id) {
            return context.allocate_pinned(self.process, bytes);
        }
        let allocate = original!(llvm_omp_target_alloc_host(usize, c_int) -> *mut u8);
        // SAFETY: it only allocates.
        self.on_devices(&[id as usize], |_| unsafe { allocate(bytes, id) })
    }

    /// A GPU that has failed keeps the block.
    ///
    /// # Safety
    ///
    /// The block is from [`allocate_pinned`](Self::allocate_pinned) for this GPU, and is not used again.
    pub unsafe fn free_pinned(&self, id: c_int, block: *mut u8) {
        if let Some(context) = self.context(id) {
            // SAFETY: the caller's promise.
            return unsafe { context.free_pinned(self.process, block) };
        }
        let free = original!(llvm_omp_target_free_host(*mut u8, c_int) -> ());
        // SAFETY: the caller's promise.
        let _ = self.on_devices(&[id as usize], |_| unsafe { free(block, id) });
    }
}
