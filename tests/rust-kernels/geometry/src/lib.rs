//! A dependency of the kernels, which has a kernel of its own in a private module.

#![no_std]

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Point<T> {
    pub x: T,
    pub y: T,
}

// SAFETY: both fields may be zero.
unsafe impl<T: bytemuck::Zeroable> bytemuck::Zeroable for Point<T> {}
// SAFETY: two fields of one `Pod` type leave no padding.
unsafe impl<T: bytemuck::Pod> bytemuck::Pod for Point<T> {}

pub fn norm<T: offload_kernel::Float>(point: Point<T>) -> T {
    (point.x * point.x + point.y * point.y).sqrt()
}

mod private {
    #[offload_kernel::kernel]
    fn mirror(#[each] point: &mut crate::Point<f32>) {
        core::mem::swap(&mut point.x, &mut point.y);
    }
}
