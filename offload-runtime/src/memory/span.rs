//! A checked range of device memory, and the methods that all its owners share.

use super::raw;
use crate::{Device, Error, ErrorKind, Pod, Result};
use std::ops::{Bound, RangeBounds};

/// `len` elements on a device. Its owner's borrow says who may read and write them.
#[derive(Clone, Copy)]
pub struct Span<'a, T> {
    pub(crate) device: &'a Device,
    pub(crate) address: *mut T,
    /// The host address that a `map` clause finds it under, if there is one.
    pub(crate) mapped: Option<*mut T>,
    pub(crate) len: usize,
}

impl<T: Pod> Span<'_, T> {
    pub(crate) fn bytes(self) -> usize {
        self.len * size_of::<T>()
    }

    fn place(&self) -> raw::Address<'_> {
        (Some(self.device), self.address.cast())
    }

    #[track_caller]
    pub(crate) fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(start) => *start as u128,
            Bound::Excluded(start) => *start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(end) => *end as u128 + 1,
            Bound::Excluded(end) => *end as u128,
            Bound::Unbounded => self.len as u128,
        };
        let len = self.len;
        assert!(
            start <= end && end <= len as u128,
            "the range {start}..{end} is not inside device memory of {len} elements"
        );
        Self {
            address: self.address.wrapping_add(start as usize),
            mapped: self
                .mapped
                .map(|mapped| mapped.wrapping_add(start as usize)),
            len: (end - start) as usize,
            ..self
        }
    }

    pub(crate) fn to_vec(self) -> Result<Vec<T>> {
        let mut vector = Vec::<T>::new();
        vector
            .try_reserve_exact(self.len)
            .map_err(|_| raw::out_of_memory(self.bytes() as u128, "the host"))?;
        // SAFETY: the vector has room, and after the copy holds bytes, which are valid for `Pod`.
        unsafe {
            raw::copy(
                (None, vector.as_mut_ptr().cast()),
                self.place(),
                self.bytes(),
            )?;
            vector.set_len(self.len);
        }
        Ok(vector)
    }

    pub(crate) fn read(self, target: &mut [T]) -> Result<()> {
        same_length(self.len, target.len())?;
        // SAFETY: both have `bytes` bytes, and the slice is borrowed mutably.
        unsafe {
            raw::copy(
                (None, target.as_mut_ptr().cast()),
                self.place(),
                self.bytes(),
            )
        }
    }

    /// Only for a span from a mutable borrow, like those that follow.
    pub(crate) fn write(self, source: &[T]) -> Result<()> {
        same_length(source.len(), self.len)?;
        // SAFETY: both have `bytes` bytes, and the span is borrowed mutably.
        unsafe {
            raw::copy(
                self.place(),
                (None, source.as_ptr().cast_mut().cast()),
                self.bytes(),
            )
        }
    }

    pub(crate) fn copy_from(self, source: Span<T>) -> Result<()> {
        same_length(source.len, self.len)?;
        // SAFETY: both have `bytes` bytes, and this span is borrowed mutably.
        unsafe { raw::copy(self.place(), source.place(), self.bytes()) }
    }

    pub(crate) fn fill(self, value: &T) -> Result<()> {
        let element = bytemuck::bytes_of(value);
        // SAFETY: the span is borrowed mutably.
        unsafe { raw::fill(self.device, self.address.cast(), element, self.len) }
    }

    /// It goes by bytes, since one element may be too large for the stack.
    pub(crate) fn zero(self) -> Result<()> {
        // SAFETY: the span is borrowed mutably.
        unsafe { raw::fill(self.device, self.address.cast(), &[0], self.bytes()) }
    }
}

fn same_length(source: usize, target: usize) -> Result<()> {
    if source == target {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Argument,
        format!("cannot copy {source} elements to a place for {target}"),
        "make the lengths equal, with `slice` or `slice_mut` for a part of a buffer",
    ))
}

/// The methods of a type whose `span` may be read.
macro_rules! reading_methods {
    () => {
        /// The number of elements.
        pub fn len(&self) -> usize {
            self.span().len
        }

        /// Whether it has no elements.
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// The device that it is on.
        pub fn device(&self) -> &$crate::Device {
            self.span().device
        }

        /// Copies the elements to a new vector.
        pub fn to_vec(&self) -> $crate::Result<Vec<T>> {
            self.span().to_vec()
        }

        /// Copies the elements to a slice of the same length.
        pub fn copy_to_slice(&self, target: &mut [T]) -> $crate::Result<()> {
            self.span().read(target)
        }

        /// Copies the elements to a new buffer, on this device or another.
        pub fn to_device(
            &self,
            device: &$crate::Device,
        ) -> $crate::Result<$crate::DeviceBuffer<T>> {
            $crate::DeviceBuffer::filled(device, self.len(), |span| span.copy_from(self.span()))
        }

        /// A view of a part.
        ///
        /// # Panics
        ///
        /// If the range is out of bounds, as a slice does.
        #[track_caller]
        pub fn slice(
            &self,
            range: impl std::ops::RangeBounds<usize>,
        ) -> $crate::DeviceSlice<'_, T> {
            $crate::DeviceSlice(self.span().slice(range))
        }

        /// The address on the device, for cuBLAS, MPI or `is_device_ptr`.
        ///
        /// The host cannot follow it. Write through it only while nothing else uses the memory.
        pub fn as_device_ptr(&self) -> *mut T {
            self.span().address
        }
    };
}

/// The methods of a type whose `span` may be written.
macro_rules! writing_methods {
    () => {
        /// Overwrites the elements with a slice of the same length.
        pub fn copy_from_slice(&mut self, source: &[T]) -> $crate::Result<()> {
            self.span().write(source)
        }

        /// Overwrites the elements with device memory of the same length, from any device.
        pub fn copy_from_device(
            &mut self,
            source: &(impl $crate::DeviceInput<T> + ?Sized),
        ) -> $crate::Result<()> {
            self.span()
                .copy_from(source.device_span($crate::call::Seal))
        }

        /// Sets every element to `value`.
        pub fn fill(&mut self, value: T) -> $crate::Result<()> {
            self.span().fill(&value)
        }

        /// Two mutable views, of the elements before `middle` and of the rest.
        ///
        /// # Panics
        ///
        /// If `middle` is past the end, as a slice does.
        #[track_caller]
        pub fn split_at_mut(
            &mut self,
            middle: usize,
        ) -> ($crate::DeviceSliceMut<'_, T>, $crate::DeviceSliceMut<'_, T>) {
            self.slice_mut(..).split_at(middle)
        }

        /// A mutable view of a part.
        ///
        /// # Panics
        ///
        /// If the range is out of bounds, as a slice does.
        #[track_caller]
        pub fn slice_mut(
            &mut self,
            range: impl std::ops::RangeBounds<usize>,
        ) -> $crate::DeviceSliceMut<'_, T> {
            $crate::DeviceSliceMut(self.span().slice(range))
        }
    };
}

pub(super) use {reading_methods, writing_methods};
