//! The methods of floats that `core` lacks.

use core::iter::{Product, Sum};
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, Sub, SubAssign};

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

/// `library` methods call the C function of that name. `exact` ones do too, but on a GPU the build
/// turns each into one of LLVM's intrinsics, which stable Rust cannot name.
macro_rules! floats {
    ($($kind:ident $method:ident($($argument:ident),*) $name:literal;)*) => {
        /// `f32` and `f64`, with the methods that they have only in `std`.
        ///
        /// Each is computed by the device's own math library: libdevice, ROCm's `ocml`, or the C
        /// library on `cpu`. So the last digits can differ between devices, but for `sqrt`, `mul_add`
        /// and the roundings, which are exact.
        ///
        /// It is sealed. As the bound of a generic kernel it also gives the operators, and `T::from(0.5)`.
        pub trait Float:
            sealed::Sealed
            + bytemuck::Pod
            + core::fmt::Debug
            + Default
            + From<f32>
            + PartialOrd
            + Neg<Output = Self>
            + Add<Output = Self>
            + Sub<Output = Self>
            + Mul<Output = Self>
            + Div<Output = Self>
            + Rem<Output = Self>
            + AddAssign
            + SubAssign
            + MulAssign
            + DivAssign
            + Sum
            + Product
        {
            $(
                #[doc = concat!("As `f64::", stringify!($method), "`.")]
                #[must_use]
                fn $method(self $(, $argument: Self)*) -> Self;
            )*

            /// As `f64::log`.
            #[must_use]
            #[inline]
            fn log(self, base: Self) -> Self {
                self.ln() / base.ln()
            }

            /// As `f64::fract`.
            #[must_use]
            #[inline]
            fn fract(self) -> Self {
                self - self.trunc()
            }

            /// As `f64::sin_cos`.
            #[must_use]
            #[inline]
            fn sin_cos(self) -> (Self, Self) {
                (self.sin(), self.cos())
            }

            /// As `f64::rem_euclid`.
            #[must_use]
            #[inline]
            fn rem_euclid(self, divisor: Self) -> Self {
                let rest = self % divisor;
                if rest < Self::default() { rest + divisor.abs() } else { rest }
            }

            /// As `f64::div_euclid`.
            #[must_use]
            #[inline]
            fn div_euclid(self, divisor: Self) -> Self {
                let (quotient, zero) = ((self / divisor).trunc(), Self::default());
                match self % divisor < zero {
                    true => quotient - Self::from(1.0).copysign(divisor),
                    false => quotient,
                }
            }

            /// As `f64::powi`.
            #[must_use]
            #[inline]
            fn powi(self, exponent: i32) -> Self {
                let (mut square, mut power, mut left) = (self, Self::from(1.0), exponent.unsigned_abs());
                while left > 0 {
                    if left % 2 == 1 {
                        power *= square;
                    }
                    (square, left) = (square * square, left / 2);
                }
                if exponent < 0 { Self::from(1.0) / power } else { power }
            }
        }

        impl Float for f32 {
            $(method!($kind f32 "f" $method($($argument),*) $name);)*
        }

        impl Float for f64 {
            $(method!($kind f64 "" $method($($argument),*) $name);)*
        }
    };
}

macro_rules! method {
    (core $ty:ident $ending:literal $method:ident($($argument:ident),*) $name:literal) => {
        #[inline]
        fn $method(self $(, $argument: Self)*) -> Self {
            $ty::$method(self $(, $argument)*)
        }
    };
    (library $ty:ident $ending:literal $method:ident($($argument:ident),*) $name:literal) => {
        method!(concat!($name, $ending), $ty $method($($argument),*));
    };
    (exact $ty:ident $ending:literal $method:ident($($argument:ident),*) $name:literal) => {
        #[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
        method!(concat!("offload.llvm.", $name, ".", stringify!($ty)), $ty $method($($argument),*));
        #[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
        method!(library $ty $ending $method($($argument),*) $name);
    };
    // C's `sqrt` may set `errno`, which would keep a loop from being vectorised.
    (root $ty:ident $ending:literal $method:ident() $name:literal) => {
        #[cfg(target_arch = "x86_64")]
        #[inline]
        fn $method(self) -> Self {
            sse::$ty(self)
        }
        #[cfg(not(target_arch = "x86_64"))]
        method!(exact $ty $ending $method() $name);
    };
    ($symbol:expr, $ty:ident $method:ident($($argument:ident),*)) => {
        #[inline]
        fn $method(self $(, $argument: Self)*) -> Self {
            unsafe extern "C" {
                #[link_name = $symbol]
                safe fn function(value: $ty $(, $argument: $ty)*) -> $ty;
            }
            function(self $(, $argument)*)
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod sse {
    use core::arch::x86_64 as arch;

    #[inline]
    pub(super) fn f32(value: f32) -> f32 {
        // SAFETY: every x86-64 processor has SSE2.
        unsafe { arch::_mm_cvtss_f32(arch::_mm_sqrt_ss(arch::_mm_set_ss(value))) }
    }

    #[inline]
    pub(super) fn f64(value: f64) -> f64 {
        // SAFETY: as above.
        unsafe {
            let vector = arch::_mm_set_sd(value);
            arch::_mm_cvtsd_f64(arch::_mm_sqrt_sd(vector, vector))
        }
    }
}

floats! {
    core abs() "";
    core copysign(sign) "";
    core min(other) "";
    core max(other) "";
    core recip() "";
    root sqrt() "sqrt";
    exact floor() "floor";
    exact ceil() "ceil";
    exact trunc() "trunc";
    exact round() "round";
    exact round_ties_even() "rint";
    exact mul_add(factor, addend) "fma";
    library cbrt() "cbrt";
    library hypot(other) "hypot";
    library powf(exponent) "pow";
    library exp() "exp";
    library exp2() "exp2";
    library exp_m1() "expm1";
    library ln() "log";
    library ln_1p() "log1p";
    library log2() "log2";
    library log10() "log10";
    library sin() "sin";
    library cos() "cos";
    library tan() "tan";
    library asin() "asin";
    library acos() "acos";
    library atan() "atan";
    library atan2(other) "atan2";
    library sinh() "sinh";
    library cosh() "cosh";
    library tanh() "tanh";
    library asinh() "asinh";
    library acosh() "acosh";
    library atanh() "atanh";
}
