//! Kernels that call C, and the device's math library.

use offload_kernel::kernel;

unsafe extern "C" {
    safe fn plus_one_on_a_device(value: i32) -> i32;
    safe fn erf(value: f64) -> f64;
}

#[kernel]
pub fn through_c(#[each] x: &mut i32, #[each] y: &mut f64) {
    (*x, *y) = (plus_one_on_a_device(*x), erf(*y));
}

/// In the program these are `std`'s methods, and on a device those of `Float`.
macro_rules! every_function {
    ($name:ident, $ty:ty) => {
        #[kernel]
        pub fn $name(#[each] x: $ty, #[each] exact: &mut [$ty; 11], #[each] close: &mut [$ty; 26]) {
            let (y, big) = (x + 1.5, 37.0 * x);
            *exact = [
                y.sqrt(),
                big.floor(),
                big.ceil(),
                big.trunc(),
                big.round(),
                big.round_ties_even(),
                big.fract(),
                x.mul_add(y, big),
                (big * 1e25) % y,
                big.rem_euclid(y),
                big.div_euclid(-y),
            ];
            *close = [
                x.cbrt(),
                x.hypot(y),
                y.powf(x),
                y.powi(-3),
                x.exp(),
                x.exp2(),
                x.exp_m1(),
                y.ln(),
                x.ln_1p(),
                y.log2(),
                y.log10(),
                y.log(3.0),
                big.sin(),
                big.cos(),
                big.sin_cos().1,
                x.tan(),
                x.asin(),
                x.acos(),
                x.atan(),
                x.atan2(y),
                x.sinh(),
                x.cosh(),
                x.tanh(),
                x.asinh(),
                (y + 1.0).acosh(),
                x.atanh(),
            ];
        }
    };
}
every_function!(math_f32, f32);
every_function!(math_f64, f64);
