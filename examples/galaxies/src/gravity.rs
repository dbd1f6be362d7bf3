//! Bodies in a plane. Only the galaxies' cores have mass, and each has the mass 1.

use bytemuck::{Pod, Zeroable};
use core::f32::consts::TAU;
use offload_kernel::kernel;

/// A core is a blur of this radius, squared, so no star is flung away.
const SOFTENING: f32 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Body {
    pub x: f32,
    pub y: f32,
    pub vx: f32,
    pub vy: f32,
}

/// The acceleration towards a core, for each unit of the way to it.
fn pull(distance_squared: f32) -> f32 {
    let soft = distance_squared + SOFTENING;
    1.0 / (soft * soft.sqrt())
}

/// A number from 0 to 1 that looks random.
fn scatter(seed: usize) -> f32 {
    let mut bits = (seed as u32).wrapping_mul(0x9e37_79b9);
    for shift in [16, 13, 16] {
        bits = (bits ^ bits >> shift).wrapping_mul(0x85eb_ca6b);
    }
    bits as f32 / u32::MAX as f32
}

/// Puts a star on a circle around one of the cores.
#[kernel]
pub fn form(#[index] i: usize, cores: &[Body], #[each] star: &mut Body) {
    let core = cores[i % cores.len()];
    let radius = 0.02 + 0.9 * scatter(2 * i).powf(1.3);
    let (sin, cos) = (TAU * scatter(2 * i + 1)).sin_cos();
    let speed = radius * pull(radius * radius).sqrt();
    *star = Body {
        x: core.x + radius * cos,
        y: core.y + radius * sin,
        vx: core.vx - speed * sin,
        vy: core.vy + speed * cos,
    };
}

/// Takes one step in time.
#[kernel]
pub fn fall(dt: f32, cores: &[Body], #[each] body: &mut Body) {
    for core in cores {
        let (dx, dy) = (core.x - body.x, core.y - body.y);
        let kick = dt * pull(dx * dx + dy * dy);
        body.vx += kick * dx;
        body.vy += kick * dy;
    }
    body.x += dt * body.vx;
    body.y += dt * body.vy;
}
