//! The colour of one pixel of the Mandelbrot set. The same code runs on the host and on devices.
#![no_std]

/// The part of the plane that an image shows.
#[repr(C)]
pub struct View {
    pub left: f64,
    pub top: f64,
    pub pixel_size: f64,
}

/// Samples along each side of a pixel.
const SAMPLES: u8 = 3;
const MAX_ITERATIONS: u16 = 1500;
/// A large radius makes the colours smooth.
const ESCAPE_RADIUS_SQUARED: f64 = 65536.0;

/// A cycle of colours, in linear light.
const PALETTE: [[f32; 3]; 8] = [
    [0.004, 0.008, 0.050],
    [0.010, 0.070, 0.280],
    [0.040, 0.400, 0.650],
    [0.850, 0.950, 0.900],
    [1.000, 0.560, 0.080],
    [0.750, 0.110, 0.020],
    [0.200, 0.010, 0.060],
    [0.030, 0.005, 0.060],
];

/// The pixel's red, green, blue and alpha, from the lowest byte up.
#[unsafe(no_mangle)]
pub extern "C" fn shade_pixel(view: &View, column: u32, row: u32) -> u32 {
    let place = |pixel: u32, step: u8| {
        (f64::from(pixel) + f64::from(step) / f64::from(SAMPLES)) * view.pixel_size
    };
    let mut sum = [0.0; 3];
    for step in 0..SAMPLES * SAMPLES {
        let re = view.left + place(column, step % SAMPLES);
        let im = view.top - place(row, step / SAMPLES);
        let light = sample(re, im);
        sum = core::array::from_fn(|part| sum[part] + light[part] / f32::from(SAMPLES * SAMPLES));
    }
    let [red, green, blue] = sum.map(|light| (light * inverse_sqrt(light) * 255.0) as u8);
    u32::from_le_bytes([red, green, blue, 255])
}

fn sample(re: f64, im: f64) -> [f32; 3] {
    // z, and its derivative by c.
    let (mut x, mut y, mut dx, mut dy) = (0.0, 0.0, 0.0, 0.0);
    for count in 0..MAX_ITERATIONS {
        (dx, dy) = (2.0 * (x * dx - y * dy) + 1.0, 2.0 * (x * dy + y * dx));
        (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
        let radius_squared = x * x + y * y;
        if radius_squared > ESCAPE_RADIUS_SQUARED {
            let smooth_count = f32::from(count) + 5.0 - log2(log2(radius_squared as f32));
            let light = relief(x * dx + y * dy, y * dx - x * dy);
            return colour(log2(smooth_count) * 3.0).map(|part| part * light);
        }
    }
    [0.0; 3]
}

/// How much light from the upper left reaches a slope that faces this way.
fn relief(x: f64, y: f64) -> f32 {
    let scale = x.abs() + y.abs() + f64::MIN_POSITIVE;
    let (x, y) = ((x / scale) as f32, (y / scale) as f32);
    0.68 + 0.3 * (y - x) * inverse_sqrt(x * x + y * y)
}

fn colour(position: f32) -> [f32; 3] {
    let index = position as u8;
    let weight = position - f32::from(index);
    let stop = |offset| PALETTE[(usize::from(index) + offset) % PALETTE.len()];
    let (from, to) = (stop(0), stop(1));
    core::array::from_fn(|part| from[part] + (to[part] - from[part]) * weight)
}

/// `core` has no logarithm. This one is good to three places.
fn log2(value: f32) -> f32 {
    let exponent = (value.to_bits() >> 23) as f32 - 127.0;
    let rest = f32::from_bits(value.to_bits() & 0x007f_ffff | 0x3f80_0000) - 1.0;
    exponent + rest + rest * (1.0 - rest) * (0.4229 - 0.1592 * rest)
}

/// A guess from the exponent's bits, and three of Newton's steps.
fn inverse_sqrt(value: f32) -> f32 {
    let guess = f32::from_bits(0x5f40_0000_u32.wrapping_sub(value.to_bits() >> 1));
    (0..3).fold(guess, |guess, _| {
        guess * (1.5 - 0.5 * value * guess * guess)
    })
}

#[cfg(test)]
mod tests {
    extern crate std;
    use super::*;

    #[test]
    fn the_approximations_are_close() {
        for value in (1..2000).map(|step| step as f32 * 0.37) {
            assert!((log2(value) - value.log2()).abs() < 1e-3, "{value}");
            assert!(
                (inverse_sqrt(value) * value.sqrt() - 1.0).abs() < 1e-5,
                "{value}"
            );
        }
    }

    #[test]
    fn only_the_set_is_black() {
        let at = |left| {
            shade_pixel(
                &View {
                    left,
                    top: 0.0,
                    pixel_size: 1e-3,
                },
                0,
                0,
            )
        };
        assert_eq!(at(-1.0), 0xff00_0000);
        assert_ne!(at(0.3), 0xff00_0000);
    }
}
