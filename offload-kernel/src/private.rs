//! What the expansion of `#[kernel]` and generated wrappers use. It has no stable interface.

pub use crate::__export as export;
use core::num::NonZeroUsize;
use core::ops::Range;
use core::slice;
use core::sync::atomic;

/// There a block is one iteration.
const IS_GPU: bool = cfg!(any(target_arch = "nvptx64", target_arch = "amdgpu"));

/// Exports an entry, and its description, from a build for a device.
#[cfg(offload_device)]
#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    ($name:literal, $about:expr, $entry:item) => {
        const __TEXT: &str = $about;
        #[unsafe(export_name = ::core::concat!("offload_about_", $name))]
        static __ABOUT: [u8; __TEXT.len()] = *__TEXT.as_bytes().first_chunk().unwrap();
        #[unsafe(export_name = ::core::concat!("offload_kernel_", $name))]
        $entry
    };
}

/// The program only checks the entry's types.
#[cfg(not(offload_device))]
#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    ($name:literal, $about:expr, $entry:item) => {
        #[allow(dead_code)]
        $entry
    };
}

/// What iterations can share without a race, and what means the same on every device.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`, which is not plain data",
    label = "not a number, an array of numbers, or a `Pod` struct",
    note = "in place of a `Cell`, a lock or a pointer, give each iteration its own element with `#[each] x: &mut T`, or share a slice such as `&[T]` or `&[AtomicU32]`",
    note = "for a struct, write `#[repr(C)] #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]`",
    note = "for another crate's type, give that dependency `default-features = false, features = [\"bytemuck\"]`"
)]
pub trait Data {}

#[diagnostic::do_not_recommend]
impl<T: bytemuck::Pod> Data for T {}

pub const fn data<T: Data>() {}

/// The type of the parameter that `KEY` stands for, in the instance for `Listed`. A wrapper cannot
/// name a type of the user's, so it asks for this, and the compiler infers `Marker`.
#[diagnostic::on_unimplemented(
    message = "this kernel does not take elements of `{Self}` here",
    note = "pass the type that the kernel's function has for this parameter",
    note = "the kernel's file must be a module of the program, as in `mod physics;`, or of one of its dependencies"
)]
pub trait Fits<Marker, const KEY: u64, Listed> {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an atomic that every device has",
    note = "use `AtomicU32`, `AtomicI32`, `AtomicU64`, `AtomicI64`, `AtomicUsize` or `AtomicIsize`"
)]
pub trait Atomic {
    type Plain;
}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot reduce values of `{Self}`",
    note = "return `f32`, `f64`, or an integer of 32 or 64 bits"
)]
pub trait Number: PartialOrd + Copy {
    const IS_FLOAT: bool;
    const ZERO: Self;
    const LEAST: Self;
    const MOST: Self;
    fn plus(self, other: Self) -> Self;
}

macro_rules! numbers {
    ($($ty:ident $($atomic:ident)?: $zero:literal, $least:ident, $most:ident, $plus:path;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Number for $ty {
            const IS_FLOAT: bool = matches!(stringify!($ty).as_bytes(), [b'f', ..]);
            const ZERO: Self = $zero;
            const LEAST: Self = Self::$least;
            const MOST: Self = Self::$most;
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }
        }
        $(#[diagnostic::do_not_recommend]
        impl Atomic for atomic::$atomic {
            type Plain = $ty;
        })?
    )*};
}

// To add a negative zero changes no float, so the optimiser drops it.
numbers! {
    f32: -0.0, NEG_INFINITY, INFINITY, core::ops::Add::add;
    f64: -0.0, NEG_INFINITY, INFINITY, core::ops::Add::add;
    i32 AtomicI32: 0, MIN, MAX, Self::wrapping_add;
    u32 AtomicU32: 0, MIN, MAX, Self::wrapping_add;
    i64 AtomicI64: 0, MIN, MAX, Self::wrapping_add;
    u64 AtomicU64: 0, MIN, MAX, Self::wrapping_add;
    isize AtomicIsize: 0, MIN, MAX, Self::wrapping_add;
    usize AtomicUsize: 0, MIN, MAX, Self::wrapping_add;
}

/// How a block combines what its iterations return.
pub struct Reduction<R, F> {
    /// The result of no iterations.
    first: R,
    combine: F,
    is_float: bool,
}

#[inline(always)]
fn reduction<T: Number, F>(first: T, combine: F) -> Reduction<T, F> {
    Reduction {
        first,
        combine,
        is_float: T::IS_FLOAT,
    }
}

#[inline(always)]
pub fn none() -> Reduction<(), impl Fn((), ())> {
    Reduction {
        first: (),
        combine: |(), ()| (),
        is_float: false,
    }
}

#[inline(always)]
pub fn sum<T: Number>() -> Reduction<T, impl Fn(T, T) -> T> {
    reduction(T::ZERO, T::plus)
}

#[inline(always)]
pub fn min<T: Number>() -> Reduction<T, impl Fn(T, T) -> T> {
    reduction(T::MOST, |least, new| if new < least { new } else { least })
}

#[inline(always)]
pub fn max<T: Number>() -> Reduction<T, impl Fn(T, T) -> T> {
    reduction(T::LEAST, |most, new| if new > most { new } else { most })
}

#[inline(always)]
pub fn count(given: usize) -> usize {
    if IS_GPU { 1 } else { given }
}

impl<R: Copy, F: Fn(R, R) -> R> Reduction<R, F> {
    /// Calls `iterate` with each iteration's number in its block, and its index.
    #[inline(always)]
    pub fn walk(
        &self,
        begin: usize,
        count: usize,
        mut iterate: impl FnMut(usize, usize) -> R,
    ) -> R {
        // The optimiser may not reorder floats, so it vectorises only results that are kept apart.
        const LANES: usize = 8;
        let (mut result, mut done) = (self.first, 0);
        if self.is_float && !IS_GPU && count >= LANES {
            let mut lanes = [self.first; LANES];
            while count - done >= LANES {
                for (lane, step) in lanes.iter_mut().zip(done..) {
                    *lane = (self.combine)(*lane, iterate(step, begin.wrapping_add(step)));
                }
                done += LANES;
            }
            result = lanes.into_iter().fold(result, &self.combine);
        }
        for step in done..count {
            result = (self.combine)(result, iterate(step, begin.wrapping_add(step)));
        }
        result
    }

    /// The same with a row and a column, for which it divides only once.
    #[inline(always)]
    pub fn walk_grid(
        &self,
        columns: usize,
        begin: usize,
        count: usize,
        mut iterate: impl FnMut(usize, (usize, usize)) -> R,
    ) -> R {
        let mut result = self.first;
        let Some(divisor) = NonZeroUsize::new(columns) else {
            return result;
        };
        let (mut row, mut first, mut done) = (begin / divisor, begin % divisor, 0);
        if IS_GPU {
            return (self.combine)(result, iterate(0, (row, first)));
        }
        while done < count {
            let length = (columns - first).min(count - done);
            let part = self.walk(first, length, |step, column| {
                iterate(done + step, (row, column))
            });
            result = (self.combine)(result, part);
            (row, first, done) = (row + 1, 0, done + length);
        }
        result
    }
}

/// The elements of one row.
#[inline(always)]
pub fn row(number: usize, width: usize) -> Range<usize> {
    let start = number.wrapping_mul(width);
    start..start.wrapping_add(width)
}

/// A value that fits in `bits` comes with the launch, and a larger one is in memory.
///
/// # Safety
///
/// The one that applies holds a `T`.
#[inline(always)]
pub unsafe fn value<T>(pointer: *const T, bits: u64) -> T {
    let is_small = size_of::<T>() <= size_of::<u64>();
    let place = if is_small {
        (&raw const bits).cast()
    } else {
        pointer
    };
    // SAFETY: the caller's promise. Nothing so small needs more alignment than `bits` has.
    unsafe { place.read() }
}

/// # Safety
///
/// `start` is an array that has these rows, to which nothing but an atomic writes for `'a`.
#[inline(always)]
pub unsafe fn rows<'a, T>(start: *const T, first: usize, count: usize, width: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(start.add(row(first, width).start), row(count, width).start) }
}

/// # Safety
///
/// `start` is an array that has these rows, which nothing else uses for `'a`.
#[inline(always)]
pub unsafe fn rows_mut<'a, T>(
    start: *mut T,
    first: usize,
    count: usize,
    width: usize,
) -> &'a mut [T] {
    // SAFETY: the caller's promise.
    unsafe {
        slice::from_raw_parts_mut(start.add(row(first, width).start), row(count, width).start)
    }
}
