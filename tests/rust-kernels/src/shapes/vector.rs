//! A type that is one register on the host and four fields on a GPU, as glam's vectors are.

#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Vector(core::arch::x86_64::__m128);

#[cfg(not(target_arch = "x86_64"))]
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Vector {
    x: f32,
    rest: [f32; 3],
}

// SAFETY: four floats may be zero.
unsafe impl bytemuck::Zeroable for Vector {}
// SAFETY: four floats fill it.
unsafe impl bytemuck::Pod for Vector {}

#[offload_kernel::kernel(reduce = sum)]
pub fn last_parts(#[each] vector: Vector) -> f32 {
    bytemuck::cast::<_, [f32; 4]>(vector)[3]
}
