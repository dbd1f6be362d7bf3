//! Lets wrappers take the types of ndarray, num-complex and half.
//!
//! It takes a method call. `Input` is implemented for all that is `AsRef<[T]>`, which rules out an
//! `impl` for another crate's type, and a second one for `DeviceBuffer` would break type inference.

#[cfg(feature = "ndarray")]
mod array;
mod element;

#[cfg(feature = "ndarray")]
pub use array::ArrayOutput;

use crate::call::Seal;
use crate::memory::Span;
use crate::{DeviceBuffer, DeviceSlice, DeviceSliceMut, Pod};
use element::StandsFor;

/// Gives a wrapper what it cannot take as it is, for a parameter with elements of `C`.
///
/// | Feature | For | Gives |
/// | --- | --- | --- |
/// | `num-complex` | A slice or device memory of `num_complex::Complex`, or one number | The same memory, as [`Complex`](crate::Complex) |
/// | `half` | The same of `f16` or `bf16` | The same memory, as the `u16` that C's `_Float16` is bound as |
/// | `ndarray` | Any array or view, with those or other elements | A `Result` with the elements in row-major order, which are copied unless they lie that way |
///
/// The compiler infers `C` from the wrapper. It is sealed.
pub trait AsInput<C> {
    /// What the wrapper is given.
    type Input<'a>
    where
        Self: 'a;

    /// The elements, for a kernel to read.
    fn as_input(&self) -> Self::Input<'_>;

    #[doc(hidden)]
    fn seal(_: Seal);
}

/// What [`AsInput`] is, for a parameter that a kernel writes.
pub trait AsOutput<C>: AsInput<C> {
    /// What the wrapper is given.
    type Output<'a>
    where
        Self: 'a;

    /// The elements, for a kernel to read and write.
    fn as_output(&mut self) -> Self::Output<'_>;
}

impl<C: Pod, T: StandsFor<C>> AsInput<C> for [T] {
    type Input<'a> = &'a [C];

    fn as_input(&self) -> &[C] {
        bytemuck::cast_slice(self)
    }

    fn seal(_: Seal) {}
}

impl<C: Pod, T: StandsFor<C>> AsOutput<C> for [T] {
    type Output<'a> = &'a mut [C];

    fn as_output(&mut self) -> &mut [C] {
        bytemuck::cast_slice_mut(self)
    }
}

fn cast<C: Pod, T: StandsFor<C>>(span: Span<'_, T>) -> Span<'_, C> {
    Span {
        device: span.device,
        address: span.address.cast(),
        mapped: span.mapped.map(<*mut T>::cast),
        len: span.len,
    }
}

macro_rules! on_device {
    ($($input:ty),*; $($output:ty),*) => {
        $(impl<C: Pod, T: StandsFor<C>> AsInput<C> for $input {
            type Input<'a> = DeviceSlice<'a, C> where Self: 'a;

            fn as_input(&self) -> DeviceSlice<'_, C> {
                DeviceSlice(cast(self.span()))
            }

            fn seal(_: Seal) {}
        })*
        $(impl<C: Pod, T: StandsFor<C>> AsOutput<C> for $output {
            type Output<'a> = DeviceSliceMut<'a, C> where Self: 'a;

            fn as_output(&mut self) -> DeviceSliceMut<'_, C> {
                DeviceSliceMut(cast(self.span()))
            }
        })*
    };
}

on_device!(
    DeviceBuffer<T>, DeviceSlice<'_, T>, DeviceSliceMut<'_, T>;
    DeviceBuffer<T>, DeviceSliceMut<'_, T>
);
