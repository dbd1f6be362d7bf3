#![forbid(unsafe_code)]

use offload_kernel::kernel;

/// One iteration. An `#[each]` parameter is one element of a slice, and all those slices have one length.
#[kernel]
pub fn saxpy(a: f32, #[each] x: &f32, #[each] y: &mut f32) {
    *y += a * x;
}

/// A plain slice is shared by all iterations, and its indices are checked.
#[kernel]
pub fn gather(#[index] i: usize, order: &[u32], from: &[f64], #[each] to: &mut f64) {
    *to = from[order[i] as usize];
}

#[kernel(reduce = sum)] // or `min`, `max`
pub fn dot(#[each] x: &f64, #[each] y: &f64) -> f64 {
    x * y
}
