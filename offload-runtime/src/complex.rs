//! C's complex numbers.

use bytemuck::{Pod, Zeroable};

/// C's `float _Complex` and `double _Complex`, and C++'s `std::complex`.
///
/// It has the layout of `[T; 2]` and of `num_complex::Complex<T>`, so `bytemuck::cast_slice`
/// converts to and from those. With the feature `num-complex`, `into` converts one number, and
/// `as_input` and `as_output` convert many.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Complex<T> {
    /// The real part.
    pub re: T,
    /// The imaginary part.
    pub im: T,
}

impl<T> Complex<T> {
    /// The number `re + im * i`.
    pub const fn new(re: T, im: T) -> Self {
        Self { re, im }
    }
}

impl<T> From<[T; 2]> for Complex<T> {
    fn from([re, im]: [T; 2]) -> Self {
        Self { re, im }
    }
}

#[cfg(feature = "num-complex")]
impl<T> From<num_complex::Complex<T>> for Complex<T> {
    fn from(number: num_complex::Complex<T>) -> Self {
        Self::new(number.re, number.im)
    }
}

#[cfg(feature = "num-complex")]
impl<T> From<Complex<T>> for num_complex::Complex<T> {
    fn from(number: Complex<T>) -> Self {
        Self::new(number.re, number.im)
    }
}

// SAFETY: both fields may be zero.
unsafe impl<T: Zeroable> Zeroable for Complex<T> {}
// SAFETY: two fields of one `Pod` type leave no padding.
unsafe impl<T: Pod> Pod for Complex<T> {}
