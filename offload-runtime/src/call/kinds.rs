//! What a wrapper accepts where the C code narrows the choice of memory, and why.

use super::argument::{Argument, Seal};
use crate::{DeviceInput, DeviceOutput, Pod};
use std::ops::{Deref, DerefMut};

/// What a function can read on the host: anything that is `AsRef<[T]>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not host memory with elements of `{T}`",
    label = "the C code may follow this pointer on the host, where device memory cannot be read",
    note = "the wrapper's documentation names the use that does so",
    note = "pass a slice, an array or a `Vec`; `to_vec` copies a `DeviceBuffer` to one"
)]
pub trait HostInput<T: Pod>: AsRef<[T]> {}

/// What a function can write on the host: anything that is `AsMut<[T]>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not writable host memory with elements of `{T}`",
    label = "the C code may follow this pointer on the host, where device memory cannot be written",
    note = "the wrapper's documentation names the use that does so",
    note = "pass a slice, an array or a `Vec`; `to_vec` copies a `DeviceBuffer` to one"
)]
pub trait HostOutput<T: Pod>: AsMut<[T]> {}

#[diagnostic::do_not_recommend]
impl<T: Pod, S: AsRef<[T]> + ?Sized> HostInput<T> for S {}

#[diagnostic::do_not_recommend]
impl<T: Pod, S: AsMut<[T]> + ?Sized> HostOutput<T> for S {}

/// One number that a kernel can read: a `T`, what dereferences to one, or device memory of length 1.
///
/// It is sealed. The compiler infers `How`, which tells those three apart.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot read one `{T}` from `{Self}`",
    note = "pass a reference to a `{T}`, or to a `DeviceBuffer` or a view with one element"
)]
pub trait SingleInput<T: Pod, How> {
    #[doc(hidden)]
    fn single(&self, _: Seal) -> Argument<'_, T>;
}

/// One number that a kernel can write, as a [`SingleInput`] is one that it can read.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot write one `{T}` to `{Self}`",
    note = "pass a mutable reference to a `{T}`, or to a `DeviceBuffer` or a view with one element"
)]
pub trait SingleOutput<T: Pod, How> {
    #[doc(hidden)]
    fn single_mut(&mut self, _: Seal) -> Argument<'_, T>;
}

pub struct Itself;
pub struct OnDevice;
/// A parameter of the type `&T` would take these too.
pub struct Behind<How>(How);

#[diagnostic::do_not_recommend]
impl<T: Pod> SingleInput<T, Itself> for T {
    fn single(&self, _: Seal) -> Argument<'_, T> {
        Argument::host(std::slice::from_ref(self))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Pod> SingleOutput<T, Itself> for T {
    fn single_mut(&mut self, _: Seal) -> Argument<'_, T> {
        Argument::host_mut(std::slice::from_mut(self))
    }
}

macro_rules! on_device {
    ($($input:ty),*; $($output:ty),*) => {
        $(#[diagnostic::do_not_recommend]
        impl<T: Pod> SingleInput<T, OnDevice> for $input where Self: DeviceInput<T> {
            fn single(&self, _: Seal) -> Argument<'_, T> {
                Argument::input(self)
            }
        })*
        $(#[diagnostic::do_not_recommend]
        impl<T: Pod> SingleOutput<T, OnDevice> for $output where Self: DeviceOutput<T> {
            fn single_mut(&mut self, _: Seal) -> Argument<'_, T> {
                Argument::output(self)
            }
        })*
    };
}

on_device!(
    crate::DeviceBuffer<T>, crate::DeviceSlice<'_, T>, crate::DeviceSliceMut<'_, T>;
    crate::DeviceBuffer<T>, crate::DeviceSliceMut<'_, T>
);

#[diagnostic::do_not_recommend]
impl<T: Pod, How, S: Deref<Target: SingleInput<T, How>> + ?Sized> SingleInput<T, Behind<How>>
    for S
{
    fn single(&self, seal: Seal) -> Argument<'_, T> {
        (**self).single(seal)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Pod, How, S: DerefMut<Target: SingleOutput<T, How>> + ?Sized> SingleOutput<T, Behind<How>>
    for S
{
    fn single_mut(&mut self, seal: Seal) -> Argument<'_, T> {
        (**self).single_mut(seal)
    }
}

#[allow(missing_docs)]
impl<'a, T: Pod> Argument<'a, T> {
    pub fn single<How>(argument: &'a (impl SingleInput<T, How> + ?Sized)) -> Self {
        argument.single(Seal)
    }

    pub fn single_mut<How>(argument: &'a mut (impl SingleOutput<T, How> + ?Sized)) -> Self {
        argument.single_mut(Seal)
    }
}
