//! From stars to a picture. Its film has a count of stars for each galaxy in each pixel.

use crate::gravity::Body;
use core::sync::atomic::{AtomicU32, Ordering};
use offload_kernel::kernel;

/// How much of the sky the picture's width shows.
const VIEW: f32 = 10.0;
const TINTS: [[f32; 3]; 2] = [[1.0, 0.55, 0.25], [0.3, 0.55, 1.0]];

/// Many stars fall on one pixel, so the counts are atomic.
#[kernel]
pub fn expose(#[index] i: usize, #[each] star: &Body, film: &[AtomicU32], width: usize) {
    let (size, height) = (width as f32, (film.len() / 2 / width) as f32);
    let (x, y) = (
        star.x / VIEW * size + size / 2.0,
        height / 2.0 - star.y / VIEW * size,
    );
    if (0.0..size).contains(&x) && (0.0..height).contains(&y) {
        film[2 * (y as usize * width + x as usize) + i % 2].fetch_add(1, Ordering::Relaxed);
    }
}

/// The count of the brightest pixel.
#[kernel(reduce = max)]
pub fn brightest(#[each(2)] counts: &[u32]) -> u32 {
    counts.iter().sum()
}

/// Colours a pixel by its own stars and its neighbours'.
#[kernel]
pub fn develop(
    #[index(height, width)] (row, column): (usize, usize),
    height: usize,
    width: usize,
    film: &[u32],
    white: f32,
    #[each] pixel: &mut [u8; 3],
) {
    let mut light = [0.0; 3];
    for y in row.saturating_sub(1)..height.min(row + 2) {
        for x in column.saturating_sub(1)..width.min(column + 2) {
            let weight = 0.25 / (1 << (y.abs_diff(row) + x.abs_diff(column))) as f32;
            for (count, tint) in film[2 * (y * width + x)..].iter().zip(TINTS) {
                (0..3).for_each(|c| light[c] += weight * *count as f32 * tint[c]);
            }
        }
    }
    *pixel = light.map(|it| (255.0 * it.ln_1p() / white.ln_1p()) as u8);
}
