//! Which of other crates' numbers stand for which of the bindings'.

use crate::Pod;

/// An element that a kernel may take for a `C`. No other crate can name it.
///
/// # Safety
///
/// Both types have one size and one alignment.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` elements for `{C}`",
    note = "convert the elements; for a type of num-complex or half, enable that feature of offload-runtime"
)]
pub unsafe trait StandsFor<C: Pod>: Pod {}

// SAFETY: it is the same type.
unsafe impl<T: Pod> StandsFor<T> for T {}

/// Also lets one such number go to a pointer to one.
#[cfg(any(feature = "half", feature = "num-complex"))]
macro_rules! stands_for {
    ($([$($generics:tt)*] $own:ty => $bound:ty;)*) => {$(
        // SAFETY: `f16` and `bf16` are transparent over a `u16`, and both `Complex` are two parts
        // under `repr(C)`.
        unsafe impl<$($generics)*> StandsFor<$bound> for $own {}

        impl<$($generics)*> super::AsInput<$bound> for $own {
            type Input<'a> = &'a $bound;

            fn as_input(&self) -> &$bound {
                bytemuck::cast_ref(self)
            }

            fn seal(_: crate::call::Seal) {}
        }

        impl<$($generics)*> super::AsOutput<$bound> for $own {
            type Output<'a> = &'a mut $bound;

            fn as_output(&mut self) -> &mut $bound {
                bytemuck::cast_mut(self)
            }
        }
    )*};
}

#[cfg(feature = "half")]
stands_for! {
    [] half::f16 => u16;
    [] half::bf16 => u16;
}

#[cfg(feature = "num-complex")]
stands_for! {
    [T: Pod] num_complex::Complex<T> => crate::Complex<T>;
}
