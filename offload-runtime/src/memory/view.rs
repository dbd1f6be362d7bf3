//! Borrowed parts of device memory.

use super::span::{Span, reading_methods, writing_methods};
use crate::{Device, DeviceBuffer, Pod};
use std::fmt;
use std::ops::RangeBounds;

/// A shared view of device memory: what `&[T]` is to a `Vec`.
#[derive(Clone, Copy)]
pub struct DeviceSlice<'a, T>(pub(crate) Span<'a, T>);

/// A mutable view of device memory: what `&mut [T]` is to a `Vec`.
pub struct DeviceSliceMut<'a, T>(pub(crate) Span<'a, T>);

// SAFETY: it is a shared borrow, and the runtime may be called from any thread.
unsafe impl<T: Sync> Send for DeviceSlice<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for DeviceSlice<'_, T> {}
// SAFETY: it is an exclusive borrow, and the runtime may be called from any thread.
unsafe impl<T: Send> Send for DeviceSliceMut<'_, T> {}
// SAFETY: a shared reference only reads.
unsafe impl<T: Sync> Sync for DeviceSliceMut<'_, T> {}

impl<'a, T: Pod> DeviceSlice<'a, T> {
    /// A view of memory that something else owns, such as cudarc.
    ///
    /// # Safety
    ///
    /// `address` is aligned and has `len` initialised elements on `device`. While the view lives
    /// they stay allocated and nothing writes to them, so work on other streams must have ended.
    pub unsafe fn from_raw_parts(device: &'a Device, address: *const T, len: usize) -> Self {
        Self(Span {
            device,
            address: address.cast_mut(),
            mapped: None,
            len,
        })
    }

    pub(crate) fn span(&self) -> Span<'_, T> {
        self.0
    }

    reading_methods!();

    /// Narrows this view to a part, which lives as long as the whole would have.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds, as a slice does.
    #[track_caller]
    pub fn into_slice(self, range: impl RangeBounds<usize>) -> Self {
        Self(self.0.slice(range))
    }
}

impl<'a, T: Pod> DeviceSliceMut<'a, T> {
    /// A mutable view of memory that something else owns, such as cudarc.
    ///
    /// # Safety
    ///
    /// `address` is aligned and has `len` initialised elements on `device`. While the view lives
    /// they stay allocated and nothing else uses them, so work on other streams must have ended.
    pub unsafe fn from_raw_parts(device: &'a Device, address: *mut T, len: usize) -> Self {
        Self(Span {
            device,
            address,
            mapped: None,
            len,
        })
    }

    pub(crate) fn span(&self) -> Span<'_, T> {
        self.0
    }

    reading_methods!();
    writing_methods!();

    /// Narrows this view to a part, which lives as long as the whole would have.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds, as a slice does.
    #[track_caller]
    pub fn into_slice_mut(self, range: impl RangeBounds<usize>) -> Self {
        Self(self.0.slice(range))
    }

    /// Two views, of the elements before `middle` and of the rest.
    ///
    /// # Panics
    ///
    /// If `middle` is past the end.
    #[track_caller]
    pub fn split_at(self, middle: usize) -> (Self, Self) {
        (Self(self.0.slice(..middle)), Self(self.0.slice(middle..)))
    }
}

macro_rules! debug {
    ($($name:ident $(<$lifetime:lifetime>)?),*) => {$(
        impl<T: Pod> fmt::Debug for $name<$($lifetime,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).field("len", &self.len()).field("device", self.device()).finish()
            }
        }
    )*};
}

debug!(DeviceBuffer, DeviceSlice<'_>, DeviceSliceMut<'_>);
