//! Each form of parameter.

pub mod reductions;
pub mod vector;

use core::sync::atomic::{AtomicI64, AtomicU32, Ordering};
use offload_kernel::{Float, kernel};
use plane_geometry::Point;

type Byte = u8;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(32))]
pub struct Frame {
    pub origin: Point<f64>,
    pub scale: f64,
    pub turns: [i32; 2],
}

// SAFETY: each field may be zero.
unsafe impl bytemuck::Zeroable for Frame {}
// SAFETY: its fields are `Pod`, and fill it.
unsafe impl bytemuck::Pod for Frame {}

#[kernel]
#[allow(clippy::too_many_arguments)]
pub fn values(
    a: i8,
    b: Byte,
    r#type: bool,
    c: u64,
    d: u128,
    e: [i16; 3],
    f: &f64,
    #[each] out: &mut [i64; 7],
) {
    *out = [
        a.into(),
        b.into(),
        r#type.into(),
        (c >> 40) as i64,
        (d >> 100) as i64,
        e[2].into(),
        *f as i64,
    ];
}

#[kernel]
pub fn place(
    frame: Frame,
    frames: &[Frame],
    Point { x, y }: Point<f32>,
    #[each] point: &mut Point<f64>,
) {
    let Frame { origin, scale, .. } = frame;
    point.x = origin.x + scale * point.x + f64::from(x);
    point.y = origin.y + frames.iter().map(|it| it.scale).sum::<f64>() + f64::from(y);
}

#[kernel]
pub fn multiply(
    #[each(columns)] row: &[f32],
    vector: &[f32],
    #[each] out: &mut f32,
    columns: usize,
) {
    *out = row.iter().zip(vector).map(|(a, b)| a * b).sum();
}

#[kernel]
pub fn widen(
    #[index] i: usize,
    #[each(width)] from: &[u8],
    #[each(3)] to: &mut [u32],
    width: usize,
) {
    to.copy_from_slice(&[i as u32, from[0].into(), from.len() as u32]);
}

#[kernel]
pub fn transpose(
    rows: usize,
    #[index(rows, columns)] (row, column): (usize, usize),
    columns: usize,
    from: &[u32],
    #[each] to: &mut u32,
) {
    *to = from[column * rows + row];
}

#[kernel]
pub fn histogram(#[each] value: u8, bins: &[AtomicU32], least: &[AtomicI64]) {
    bins[usize::from(value) % bins.len()].fetch_add(1, Ordering::Relaxed);
    least[0].fetch_min(-i64::from(value), Ordering::SeqCst);
}

#[kernel(for(f32, f64))]
pub fn norms<'a, T>(by: T, #[each] point: &'a Point<T>, #[each] out: &'a mut T)
where
    T: Float,
{
    *out = by * plane_geometry::norm(*point);
}

macro_rules! setter {
    ($name:ident, $ty:ty) => {
        #[kernel]
        pub fn $name(#[each] device: $ty) {
            *device = if cfg!(feature = "double") { 2 } else { 1 };
        }
    };
}
setter!(größe, &mut u16);
