//! An array that lives on a device.

use super::raw::{self, Allocation, Association, Pages};
use super::span::{Span, reading_methods, writing_methods};
use crate::{Device, Pod, Result};
use std::marker::PhantomData;
use std::ptr;

const WIDEST_VECTOR: usize = 64;

/// An array in a device's memory. A kernel takes it in place of a slice, and nothing is copied.
///
/// ```
/// let device = offload_runtime::Device::best()?;
/// let mut buffer = device.upload(&[1, 2, 3, 4])?;
/// buffer.slice_mut(2..).copy_from_slice(&[0, 0])?;
/// assert_eq!(buffer.to_vec()?, [1, 2, 0, 0]);
/// # Ok::<(), offload_runtime::Error>(())
/// ```
pub struct DeviceBuffer<T> {
    device: Device,
    len: usize,
    /// Absent if it has no bytes.
    storage: Option<Storage>,
    elements: PhantomData<T>,
}

/// It owns the host addresses that it is mapped under, so forgetting it only leaks.
struct Storage {
    // Fields drop in order: the mapping ends before either side is given back.
    _association: Association,
    stand_in: Pages,
    allocation: Allocation,
}

// SAFETY: it owns its memory, as a `Vec` does, and the runtime may be called from any thread.
unsafe impl<T: Send> Send for DeviceBuffer<T> {}
// SAFETY: a shared reference only reads.
unsafe impl<T: Sync> Sync for DeviceBuffer<T> {}

impl Device {
    /// Copies a slice to a new buffer on this device.
    pub fn upload<T: Pod>(&self, elements: &[T]) -> Result<DeviceBuffer<T>> {
        DeviceBuffer::filled(self, elements.len(), |span| span.write(elements))
    }

    /// A new buffer on this device, with `len` elements whose bytes are all zero.
    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        DeviceBuffer::filled(self, len, |span| span.zero())
    }
}

impl<T: Pod> DeviceBuffer<T> {
    /// A new buffer, all of which `fill` writes.
    pub(super) fn filled(
        device: &Device,
        len: usize,
        fill: impl FnOnce(Span<T>) -> Result<()>,
    ) -> Result<Self> {
        let bytes = len as u128 * size_of::<T>() as u128;
        let bytes = usize::try_from(bytes).map_err(|_| raw::out_of_memory(bytes, device))?;
        let mut storage = None;
        if bytes > 0 {
            // With this, no kernel's `aligned` clause makes a call copy it. A GPU's blocks have more.
            let align = align_of::<T>().max(WIDEST_VECTOR);
            let asked = if device.is_gpu() {
                align_of::<T>()
            } else {
                align
            };
            let allocation = Allocation::new(device, bytes, asked)?;
            let stand_in = Pages::reserve(bytes, align)?;
            // SAFETY: both sides are new, and outlive the association.
            let _association =
                unsafe { Association::new(device, stand_in.start(), allocation.start(), bytes)? };
            storage = Some(Storage {
                _association,
                stand_in,
                allocation,
            });
        }
        let buffer = Self {
            device: device.clone(),
            len,
            storage,
            elements: PhantomData,
        };
        fill(buffer.span())?;
        Ok(buffer)
    }

    pub(crate) fn span(&self) -> Span<'_, T> {
        let storage = self.storage.as_ref();
        Span {
            device: &self.device,
            address: storage.map_or(ptr::dangling_mut(), |storage| {
                storage.allocation.start().cast()
            }),
            mapped: Some(self.as_mapped_ptr()),
            len: self.len,
        }
    }

    reading_methods!();
    writing_methods!();

    /// A new buffer on the same device, with the same elements.
    pub fn try_clone(&self) -> Result<Self> {
        self.to_device(&self.device)
    }

    /// An address that a `map` clause finds present on the buffer's device, for a call through `sys`.
    ///
    /// No memory is behind it: the C code may use it in target regions only, and without `always`
    /// or `target update`.
    pub fn as_mapped_ptr(&self) -> *mut T {
        self.storage
            .as_ref()
            .map_or(ptr::dangling_mut(), |storage| {
                storage.stand_in.start().cast()
            })
    }
}
