//! What a wrapper accepts for a pointer parameter.

use crate::memory::Span;
use crate::{DeviceBuffer, DeviceSlice, DeviceSliceMut, Pod};
use std::ffi::{CStr, c_char};
use std::marker::PhantomData;

/// No other crate can name it, so none can implement a trait whose method takes it.
pub struct Seal;

/// What a kernel can read: anything that is `AsRef<[T]>`, a [`DeviceBuffer`], or a view of one.
///
/// It is sealed.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot read `{T}` elements from `{Self}`",
    note = "pass a slice, an array, a `Vec`, a `DeviceBuffer` or a view of one, with elements of `{T}`",
    note = "for a type of ndarray, num-complex or half, enable that feature of offload-runtime and pass `as_input()`, with `?` for ndarray"
)]
pub trait Input<T: Pod> {
    #[doc(hidden)]
    fn input(&self, _: Seal) -> Argument<'_, T>;
}

/// What a kernel can write: anything that is `AsMut<[T]>`, a [`DeviceBuffer`], or a mutable view.
///
/// It is sealed.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot write `{T}` elements to `{Self}`",
    note = "pass a slice, an array, a `Vec`, a `DeviceBuffer` or a `slice_mut` of one, with elements of `{T}`",
    note = "for a type of ndarray, num-complex or half, enable that feature of offload-runtime and pass `as_output()`, with `?` for ndarray"
)]
pub trait Output<T: Pod> {
    #[doc(hidden)]
    fn output(&mut self, _: Seal) -> Argument<'_, T>;
}

/// An [`Input`] that is in device memory.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not device memory with elements of `{T}`",
    label = "the C code takes this pointer for an address on the device",
    note = "copy a slice to the device with `device.upload(..)`"
)]
pub trait DeviceInput<T: Pod>: Input<T> {
    #[doc(hidden)]
    fn device_span(&self, _: Seal) -> Span<'_, T>;
}

/// An [`Output`] that is in device memory.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not writable device memory with elements of `{T}`",
    label = "the C code takes this pointer for an address on the device",
    note = "make a buffer with `device.zeroed(..)` or `device.upload(..)`"
)]
pub trait DeviceOutput<T: Pod>: Output<T> {
    #[doc(hidden)]
    fn seal(_: Seal);
}

#[diagnostic::do_not_recommend]
impl<T: Pod, S: AsRef<[T]> + ?Sized> Input<T> for S {
    fn input(&self, _: Seal) -> Argument<'_, T> {
        Argument::host(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Pod, S: AsMut<[T]> + ?Sized> Output<T> for S {
    fn output(&mut self, _: Seal) -> Argument<'_, T> {
        Argument::host_mut(self)
    }
}

macro_rules! device_inputs {
    ($($ty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Pod> Input<T> for $ty {
            fn input(&self, _: Seal) -> Argument<'_, T> {
                Argument::at(Place::Device(self.span()), false)
            }
        }
        #[diagnostic::do_not_recommend]
        impl<T: Pod> DeviceInput<T> for $ty {
            fn device_span(&self, _: Seal) -> Span<'_, T> {
                self.span()
            }
        }
    )*};
}

macro_rules! device_outputs {
    ($($ty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Pod> Output<T> for $ty {
            fn output(&mut self, _: Seal) -> Argument<'_, T> {
                Argument::at(Place::Device(self.span()), true)
            }
        }
        #[diagnostic::do_not_recommend]
        impl<T: Pod> DeviceOutput<T> for $ty {
            fn seal(_: Seal) {}
        }
    )*};
}

// A reference to a reference works for slices, so it does for buffers.
device_inputs!(
    DeviceBuffer<T>,
    &DeviceBuffer<T>,
    &mut DeviceBuffer<T>,
    DeviceSlice<'_, T>,
    DeviceSliceMut<'_, T>
);
device_outputs!(DeviceBuffer<T>, &mut DeviceBuffer<T>, DeviceSliceMut<'_, T>);

/// The memory behind an argument. It is asked for once, since `as_ref` may change its answer.
pub struct Argument<'a, T> {
    pub(super) place: Place<'a, T>,
    pub(super) care: Care,
    borrow: PhantomData<&'a mut [T]>,
}

pub(super) enum Place<'a, T> {
    Host {
        start: *mut T,
        /// How many elements at the start no clause names.
        unmapped: usize,
        len: usize,
    },
    Device(Span<'a, T>),
}

/// What may be done with an argument's memory, and what the C code may do that it must not suffer.
#[derive(Clone, Copy)]
pub(super) struct Care {
    pub(super) is_writable: bool,
    pub(super) align: usize,
    pub(super) is_copied: bool,
    pub(super) is_isolated: bool,
    pub(super) is_overwritten: bool,
    pub(super) is_handed_on: bool,
}

#[allow(missing_docs, clippy::len_without_is_empty)]
impl<'a, T: Pod> Argument<'a, T> {
    pub fn input(argument: &'a (impl Input<T> + ?Sized)) -> Self {
        argument.input(Seal)
    }

    pub fn output(argument: &'a mut (impl Output<T> + ?Sized)) -> Self {
        argument.output(Seal)
    }

    pub fn host(argument: &'a (impl AsRef<[T]> + ?Sized)) -> Self {
        let slice = argument.as_ref();
        Self::on_host(slice.as_ptr().cast_mut(), slice.len(), false)
    }

    pub fn host_mut(argument: &'a mut (impl AsMut<[T]> + ?Sized)) -> Self {
        let slice = argument.as_mut();
        let len = slice.len();
        Self::on_host(slice.as_mut_ptr(), len, true)
    }

    fn on_host(start: *mut T, len: usize, is_writable: bool) -> Self {
        let unmapped = 0;
        Self::at(
            Place::Host {
                start,
                unmapped,
                len,
            },
            is_writable,
        )
    }

    fn at(place: Place<'a, T>, is_writable: bool) -> Self {
        let care = Care {
            is_writable,
            align: align_of::<T>(),
            is_copied: false,
            is_isolated: false,
            is_overwritten: false,
            is_handed_on: false,
        };
        let borrow = PhantomData;
        Self {
            place,
            care,
            borrow,
        }
    }

    /// The code may assume that the pointer is a multiple of `bytes`.
    pub fn aligned(mut self, bytes: usize) -> Self {
        self.care.align = self.care.align.max(bytes);
        self
    }

    /// Nothing proves that a region can work on a slice in place.
    pub fn copied(mut self) -> Self {
        self.care.is_copied = true;
        self
    }

    /// The host may compute other pointers from it, or write through it though it is `const`.
    pub fn isolated(mut self) -> Self {
        self.care.is_isolated = true;
        self.copied()
    }

    /// A region casts its `const` away.
    pub fn overwritten(mut self) -> Self {
        self.care.is_overwritten = true;
        self.copied()
    }

    /// Clauses that the wrapper has not measured may name it.
    pub fn handed_on(mut self) -> Self {
        self.care.is_handed_on = true;
        self
    }

    /// The same pointer, of which only `part` needs room on the device.
    pub(super) fn narrowed(mut self, part: std::ops::Range<usize>) -> Self {
        if let Place::Host { unmapped, len, .. } = &mut self.place {
            // An allocation cannot be empty.
            (*unmapped, *len) = (part.start.min(part.end.saturating_sub(1)), part.end);
        }
        self
    }

    pub fn len(&self) -> usize {
        match &self.place {
            Place::Host { len, .. } => *len,
            Place::Device(span) => span.len,
        }
    }
}

impl<'a> Argument<'a, c_char> {
    /// A string, with its NUL.
    pub fn text(text: &'a CStr) -> Self {
        Self::on_host(text.as_ptr().cast_mut(), text.count_bytes() + 1, false)
    }
}
