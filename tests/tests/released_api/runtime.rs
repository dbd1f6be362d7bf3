//! `offload-runtime`.

use crate::Auto;
use offload_runtime::bytemuck::{self, Zeroable};
use offload_runtime::{
    Complex, DataScope, Device, DeviceBuffer, DeviceInput, DeviceOutput, DeviceSlice,
    DeviceSliceMut, Error, ErrorKind, Input, Mapped, MappedMut, Output, Pod, Result,
};
use std::convert::identity;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::mem::offset_of;
use std::ops::RangeBounds;
use std::panic::{RefUnwindSafe, UnwindSafe};

// 0.1.0

// Expanding it needs a build script, which the end-to-end tests have.
#[expect(unused_imports)]
use offload_runtime::include_kernels;

functions! {
    [T] Complex::<T>::new => fn(T, T) -> Complex<T>;

    [] Device::best => fn() -> Result<Device>;
    [] Device::for_local_rank => fn() -> Result<Device>;
    [] Device::gpu => fn() -> Result<Device>;
    [] Device::cpu => fn() -> Result<Device>;
    [] Device::gpus => fn() -> Result<Vec<Device>>;
    [] Device::all => fn() -> Result<Vec<Device>>;
    [] Device::is_gpu => fn(&Device) -> bool;
    [] Device::id => fn(&Device) -> i32;
    [] Device::native_ordinal => fn(&Device) -> Option<u32>;
    [] Device::name => fn(&Device) -> &str;
    [] Device::arch => fn(&Device) -> &str;
    [] Device::memory => fn(&Device) -> Option<u64>;
    [T, A: FnOnce() -> T] Device::run::<T> => fn(&Device, A) -> Result<T>;
    ['env, R, A: for<'scope> FnOnce(&'scope DataScope<'scope, 'env>) -> Result<R>] Device::target_data::<R> => fn(&Device, A) -> Result<R>;
    [T: Pod] Device::upload::<T> => fn(&Device, &[T]) -> Result<DeviceBuffer<T>>;
    [T: Pod] Device::zeroed::<T> => fn(&Device, usize) -> Result<DeviceBuffer<T>>;

    [] Error::kind => fn(&Error) -> ErrorKind;

    ['a: 'scope, 'scope, T: Pod] DataScope::map_to::<T> => fn(&'scope DataScope<'scope, 'a>, &'scope [T]) -> Result<Mapped<'scope, T>>;
    ['a: 'scope, 'scope, T: Pod] DataScope::map_tofrom::<T> => fn(&'scope DataScope<'scope, 'a>, &'scope mut [T]) -> Result<MappedMut<'scope, T>>;
    ['a: 'scope, 'scope, T: Pod] DataScope::map_from::<T> => fn(&'scope DataScope<'scope, 'a>, &'scope mut [T]) -> Result<MappedMut<'scope, T>>;

    ['scope, T: Pod] Mapped::<T>::as_ptr => fn(&Mapped<'scope, T>) -> *const T;
    ['scope, T: Pod] Mapped::<T>::on_device => fn(&Mapped<'scope, T>) -> DeviceSlice<'scope, T>;

    ['a, T: Pod] MappedMut::<T>::as_ptr => fn(&MappedMut<'a, T>) -> *const T;
    ['a, T: Pod] MappedMut::<T>::as_mut_ptr => fn(&mut MappedMut<'a, T>) -> *mut T;
    ['a, T: Pod] MappedMut::<T>::host => for<'s> fn(&'s MappedMut<'a, T>) -> &'s [T];
    ['a, T: Pod] MappedMut::<T>::host_mut => for<'s> fn(&'s mut MappedMut<'a, T>) -> &'s mut [T];
    ['a, T: Pod] MappedMut::<T>::on_device => for<'s> fn(&'s mut MappedMut<'a, T>) -> DeviceSliceMut<'s, T>;
    ['a, T: Pod] MappedMut::<T>::update_host => fn(&mut MappedMut<'a, T>) -> Result<()>;
    ['a, T: Pod] MappedMut::<T>::update_device => fn(&mut MappedMut<'a, T>) -> Result<()>;

    [T: Pod] DeviceBuffer::<T>::len => fn(&DeviceBuffer<T>) -> usize;
    [T: Pod] DeviceBuffer::<T>::is_empty => fn(&DeviceBuffer<T>) -> bool;
    [T: Pod] DeviceBuffer::<T>::device => fn(&DeviceBuffer<T>) -> &Device;
    [T: Pod] DeviceBuffer::<T>::to_vec => fn(&DeviceBuffer<T>) -> Result<Vec<T>>;
    [T: Pod] DeviceBuffer::<T>::copy_to_slice => fn(&DeviceBuffer<T>, &mut [T]) -> Result<()>;
    [T: Pod] DeviceBuffer::<T>::to_device => fn(&DeviceBuffer<T>, &Device) -> Result<DeviceBuffer<T>>;
    [T: Pod, A: RangeBounds<usize>] DeviceBuffer::<T>::slice => fn(&DeviceBuffer<T>, A) -> DeviceSlice<'_, T>;
    [T: Pod] DeviceBuffer::<T>::as_device_ptr => fn(&DeviceBuffer<T>) -> *mut T;
    [T: Pod] DeviceBuffer::<T>::copy_from_slice => fn(&mut DeviceBuffer<T>, &[T]) -> Result<()>;
    [T: Pod, A: DeviceInput<T> + ?Sized] DeviceBuffer::<T>::copy_from_device => fn(&mut DeviceBuffer<T>, &A) -> Result<()>;
    [T: Pod, A: RangeBounds<usize>] DeviceBuffer::<T>::slice_mut => fn(&mut DeviceBuffer<T>, A) -> DeviceSliceMut<'_, T>;
    [T: Pod] DeviceBuffer::<T>::as_mapped_ptr => fn(&DeviceBuffer<T>) -> *mut T;

    ['a, T: Pod] DeviceSlice::<T>::from_raw_parts => unsafe fn(&'a Device, *const T, usize) -> DeviceSlice<'a, T>;
    ['a, T: Pod] DeviceSlice::<T>::len => fn(&DeviceSlice<'a, T>) -> usize;
    ['a, T: Pod] DeviceSlice::<T>::is_empty => fn(&DeviceSlice<'a, T>) -> bool;
    ['a, T: Pod] DeviceSlice::<T>::device => for<'s> fn(&'s DeviceSlice<'a, T>) -> &'s Device;
    ['a, T: Pod] DeviceSlice::<T>::to_vec => fn(&DeviceSlice<'a, T>) -> Result<Vec<T>>;
    ['a, T: Pod] DeviceSlice::<T>::copy_to_slice => fn(&DeviceSlice<'a, T>, &mut [T]) -> Result<()>;
    ['a, T: Pod] DeviceSlice::<T>::to_device => fn(&DeviceSlice<'a, T>, &Device) -> Result<DeviceBuffer<T>>;
    ['a, T: Pod, A: RangeBounds<usize>] DeviceSlice::<T>::slice => for<'s> fn(&'s DeviceSlice<'a, T>, A) -> DeviceSlice<'s, T>;
    ['a, T: Pod] DeviceSlice::<T>::as_device_ptr => fn(&DeviceSlice<'a, T>) -> *mut T;

    ['a, T: Pod] DeviceSliceMut::<T>::from_raw_parts => unsafe fn(&'a Device, *mut T, usize) -> DeviceSliceMut<'a, T>;
    ['a, T: Pod] DeviceSliceMut::<T>::len => fn(&DeviceSliceMut<'a, T>) -> usize;
    ['a, T: Pod] DeviceSliceMut::<T>::is_empty => fn(&DeviceSliceMut<'a, T>) -> bool;
    ['a, T: Pod] DeviceSliceMut::<T>::device => for<'s> fn(&'s DeviceSliceMut<'a, T>) -> &'s Device;
    ['a, T: Pod] DeviceSliceMut::<T>::to_vec => fn(&DeviceSliceMut<'a, T>) -> Result<Vec<T>>;
    ['a, T: Pod] DeviceSliceMut::<T>::copy_to_slice => fn(&DeviceSliceMut<'a, T>, &mut [T]) -> Result<()>;
    ['a, T: Pod] DeviceSliceMut::<T>::to_device => fn(&DeviceSliceMut<'a, T>, &Device) -> Result<DeviceBuffer<T>>;
    ['a, T: Pod, A: RangeBounds<usize>] DeviceSliceMut::<T>::slice => for<'s> fn(&'s DeviceSliceMut<'a, T>, A) -> DeviceSlice<'s, T>;
    ['a, T: Pod] DeviceSliceMut::<T>::as_device_ptr => fn(&DeviceSliceMut<'a, T>) -> *mut T;
    ['a, T: Pod] DeviceSliceMut::<T>::copy_from_slice => fn(&mut DeviceSliceMut<'a, T>, &[T]) -> Result<()>;
    ['a, T: Pod, A: DeviceInput<T> + ?Sized] DeviceSliceMut::<T>::copy_from_device => fn(&mut DeviceSliceMut<'a, T>, &A) -> Result<()>;
    ['a, T: Pod, A: RangeBounds<usize>] DeviceSliceMut::<T>::slice_mut => for<'s> fn(&'s mut DeviceSliceMut<'a, T>, A) -> DeviceSliceMut<'s, T>;
    ['a, T: Pod] DeviceSliceMut::<T>::split_at => fn(DeviceSliceMut<'a, T>, usize) -> (DeviceSliceMut<'a, T>, DeviceSliceMut<'a, T>);
}

impls! {
    [T: Send] Complex<T>: Send;
    [T: Sync] Complex<T>: Sync;
    [T: Unpin] Complex<T>: Unpin;
    [T: UnwindSafe] Complex<T>: UnwindSafe;
    [T: RefUnwindSafe] Complex<T>: RefUnwindSafe;
    [T: Clone] Complex<T>: Clone;
    [T: Copy] Complex<T>: Copy;
    [T: Debug] Complex<T>: Debug;
    [T: Default] Complex<T>: Default;
    [T: PartialEq] Complex<T>: PartialEq;
    [T] Complex<T>: From<[T; 2]>;
    [T: Zeroable] Complex<T>: Zeroable;
    [T: Pod] Complex<T>: Pod;
    [] Device: Auto, Clone, PartialEq, Eq, Hash, Display, Debug;
    [] Error: Auto, Clone, Display, Debug, std::error::Error;
    [] ErrorKind: Auto, Clone, Copy, Debug, PartialEq, Eq, Hash;
    [] DataScope<'_, '_>: Unpin, Debug;
    [T] Mapped<'_, T>: Unpin;
    [T: RefUnwindSafe] Mapped<'_, T>: UnwindSafe, RefUnwindSafe;
    [T: Clone] Mapped<'_, T>: Clone;
    [T: Copy] Mapped<'_, T>: Copy;
    [T: Pod] Mapped<'_, T>: Debug;
    [T] MappedMut<'_, T>: Unpin;
    [T: RefUnwindSafe] MappedMut<'_, T>: UnwindSafe, RefUnwindSafe;
    [T: Pod] MappedMut<'_, T>: Debug;
    [T: Unpin] DeviceBuffer<T>: Unpin;
    [T: UnwindSafe] DeviceBuffer<T>: UnwindSafe;
    [T: RefUnwindSafe] DeviceBuffer<T>: RefUnwindSafe;
    [T: Pod] DeviceBuffer<T>: Input<T>, DeviceInput<T>, Output<T>, DeviceOutput<T>, Debug;
    [T: Pod] &DeviceBuffer<T>: Input<T>, DeviceInput<T>;
    [T: Pod] &mut DeviceBuffer<T>: Input<T>, DeviceInput<T>, Output<T>, DeviceOutput<T>;
    [T: Send] DeviceBuffer<T>: Send;
    [T: Sync] DeviceBuffer<T>: Sync;
    [T] DeviceSlice<'_, T>: Unpin;
    [T: RefUnwindSafe] DeviceSlice<'_, T>: UnwindSafe, RefUnwindSafe;
    [T: Pod] DeviceSlice<'_, T>: Input<T>, DeviceInput<T>, Debug;
    [T: Clone] DeviceSlice<'_, T>: Clone;
    [T: Copy] DeviceSlice<'_, T>: Copy;
    [T: Sync] DeviceSlice<'_, T>: Send, Sync;
    [T] DeviceSliceMut<'_, T>: Unpin;
    [T: RefUnwindSafe] DeviceSliceMut<'_, T>: UnwindSafe, RefUnwindSafe;
    [T: Pod] DeviceSliceMut<'_, T>: Input<T>, DeviceInput<T>, Output<T>, DeviceOutput<T>, Debug;
    [T: Send] DeviceSliceMut<'_, T>: Send;
    [T: Sync] DeviceSliceMut<'_, T>: Sync;
}

// Blanket impls, supertraits, trait objects and re-exports.
impls! {
    [T: Pod, S: AsRef<[T]> + ?Sized] S: Input<T>;
    [T: Pod, S: AsMut<[T]> + ?Sized] S: Output<T>;
    [T: Pod, S: DeviceInput<T> + ?Sized] S: Input<T>;
    [T: Pod, S: DeviceOutput<T> + ?Sized] S: Output<T>;
    [T: Pod] dyn Input<T>: Input<T>;
    [T: Pod] dyn Output<T>: Output<T>;
    [T: Pod] dyn DeviceInput<T>: DeviceInput<T>;
    [T: Pod] T: bytemuck::Pod;
    [T: bytemuck::Pod] T: Pod;
    [T: Pod, const N: usize] [T; N]: Pod;
}

// What `Result` stands for, and that a view can stand in for one that ends sooner.
functions! {
    [T] identity => fn(Result<T>) -> std::result::Result<T, Error>;
    [T, E] identity => fn(Result<T, E>) -> std::result::Result<T, E>;
    ['a, 'b: 'a, T] |view| view => fn(DeviceSlice<'b, T>) -> DeviceSlice<'a, T>;
    ['a, 'b: 'a, T] |view| view => fn(DeviceSliceMut<'b, T>) -> DeviceSliceMut<'a, T>;
    ['a, 'b: 'a, T] |view| view => fn(Mapped<'b, T>) -> Mapped<'a, T>;
    ['a, 'b: 'a, T] |view| view => fn(MappedMut<'b, T>) -> MappedMut<'a, T>;
}

structs! {
    [T] Complex<T> { re: T, im: T }
}

const _: Complex<f32> = Complex::new(0.0, 0.0);
const _: () = assert!(size_of::<Complex<f32>>() == 8 && offset_of!(Complex<f32>, im) == 4);

// A cast shows these numbers.
variants! {
    ErrorKind::Runtime = 0;
    ErrorKind::NoDevice = 1;
    ErrorKind::NoImage = 2;
    ErrorKind::Environment = 3;
    ErrorKind::Argument = 4;
    ErrorKind::WrongDevice = 5;
    ErrorKind::OutOfMemory = 6;
    ErrorKind::Transfer = 7;
}
