//! Host memory that a GPU reaches directly.

use super::raw::out_of_memory;
use crate::{Device, Error, Pod, Result};
use std::alloc::{self, Layout};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{fmt, ptr, slice};

/// Zeroed host memory. For a GPU it is page-locked, and kernels there can use the same address.
pub(crate) struct PinnedBlock {
    device: Device,
    layout: Layout,
    block: *mut u8,
    start: *mut u8,
}

// SAFETY: it owns its block, and the runtime may be called from any thread.
unsafe impl Send for PinnedBlock {}
// SAFETY: a shared reference only gives the address.
unsafe impl Sync for PinnedBlock {}

impl PinnedBlock {
    /// # Panics
    ///
    /// If the layout has no bytes.
    pub(crate) fn new(device: &Device, layout: Layout) -> Result<Self> {
        let (bytes, align) = (layout.size(), layout.align());
        assert!(bytes > 0);
        let block = if device.is_gpu() {
            // The slack is for aligning the start. A layout has room for it.
            (device.runtime.allocate_pinned(device.id, bytes + align - 1))
                .map_err(Error::from_problem)?
        } else {
            // SAFETY: the layout has bytes.
            unsafe { alloc::alloc_zeroed(layout) }
        };
        if block.is_null() {
            return Err(no_room(bytes as u128, device));
        }
        let start = block.map_addr(|address| address.next_multiple_of(align));
        if device.is_gpu() {
            // SAFETY: with the slack, the new block has this many bytes after the start.
            unsafe { start.write_bytes(0, bytes) };
        }
        Ok(Self {
            device: device.clone(),
            layout,
            block,
            start,
        })
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.start
    }
}

impl Drop for PinnedBlock {
    fn drop(&mut self) {
        let device = &self.device;
        // SAFETY: `new` got the block in the matching way, and it is freed once.
        unsafe {
            match device.is_gpu() {
                true => device.runtime.free_pinned(device.id, self.block),
                false => alloc::dealloc(self.block, self.layout),
            }
        }
    }
}

fn no_room(bytes: u128, device: &Device) -> Error {
    out_of_memory(bytes, format_args!("the host, pinned for {device}"))
}

/// An array in host memory that a GPU copies at full speed, and while it computes.
///
/// It dereferences to a slice, and a kernel takes it as one.
///
/// ```
/// let device = offload_runtime::Device::best()?;
/// let mut samples = device.pinned::<f32>(3)?;
/// samples[1] = 0.5;
/// assert_eq!(device.upload(&samples)?.to_vec()?, [0.0, 0.5, 0.0]);
/// # Ok::<(), offload_runtime::Error>(())
/// ```
pub struct PinnedBuffer<T> {
    /// Absent if it has no bytes.
    block: Option<PinnedBlock>,
    len: usize,
    elements: PhantomData<T>,
}

impl Device {
    /// Page-locked host memory for `len` elements whose bytes are all zero.
    ///
    /// It is slow to get and the system cannot swap it out, so keep a few buffers and reuse them. For
    /// a host-offload device it is ordinary memory.
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        let layout = Layout::array::<T>(len)
            .map_err(|_| no_room(len as u128 * size_of::<T>() as u128, self))?;
        let block = (layout.size() > 0).then(|| PinnedBlock::new(self, layout));
        Ok(PinnedBuffer {
            block: block.transpose()?,
            len,
            elements: PhantomData,
        })
    }
}

impl<T> PinnedBuffer<T> {
    fn start(&self) -> *mut T {
        (self.block.as_ref()).map_or(ptr::dangling_mut(), |block| block.start().cast())
    }
}

impl<T> Deref for PinnedBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the block is aligned and has `len` elements. They began as zeros, and are `Pod`.
        unsafe { slice::from_raw_parts(self.start(), self.len) }
    }
}

impl<T> DerefMut for PinnedBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above, and the owner is borrowed mutably.
        unsafe { slice::from_raw_parts_mut(self.start(), self.len) }
    }
}

impl<T> AsRef<[T]> for PinnedBuffer<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> AsMut<[T]> for PinnedBuffer<T> {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

impl<'a, T> IntoIterator for &'a PinnedBuffer<T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T> IntoIterator for &'a mut PinnedBuffer<T> {
    type Item = &'a mut T;
    type IntoIter = slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T: fmt::Debug> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
