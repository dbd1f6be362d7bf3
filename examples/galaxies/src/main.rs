//! Two galaxies pass each other, and draw out tails: `cargo run --release -p galaxies -- [FILE]`.

#![forbid(unsafe_code)]

mod camera;
mod gravity;

use gravity::Body;
use offload_runtime::{Device, DeviceBuffer, Result};
use std::error::Error;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Instant;

mod kernels {
    offload_runtime::include_kernels!("galaxies");
}

const STARS: usize = 600_000;
const STEPS: usize = 750;
const DT: f32 = 0.01;
const WIDTH: usize = 880;
const HEIGHT: usize = 400;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1);
    let path = path.map_or("galaxies.png".into(), PathBuf::from);
    let (device, start) = (Device::best()?, Instant::now());
    let stars = simulate(&device, STARS, STEPS)?;
    let pixels = photograph(&stars, WIDTH, HEIGHT)?;
    println!(
        "Moved {STARS} stars {STEPS} times on {device} in {:.1?}",
        start.elapsed()
    );
    save(&path, &pixels).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    println!("Wrote {}", path.display());
    Ok(())
}

fn first_cores() -> [Body; 2] {
    [1.0, -1.0].map(|side| Body {
        x: side * 1.64,
        y: side * -1.15,
        vx: side * -0.14,
        vy: side * 0.48,
    })
}

/// The stars stay on the device from their birth to their picture.
fn simulate(device: &Device, count: usize, steps: usize) -> Result<DeviceBuffer<Body>> {
    let (mut cores, mut stars) = (first_cores(), device.zeroed::<Body>(count)?);
    kernels::form(device, &cores, &mut stars)?;
    for _ in 0..steps {
        kernels::fall(device, DT, &cores, &mut stars)?;
        // A kernel is a plain function too, and two bodies need no device.
        let before = cores;
        cores
            .iter_mut()
            .for_each(|core| gravity::fall(DT, &before, core));
    }
    Ok(stars)
}

fn photograph(stars: &DeviceBuffer<Body>, width: usize, height: usize) -> Result<Vec<[u8; 3]>> {
    let device = stars.device();
    let mut film = device.zeroed(2 * width * height)?;
    kernels::expose(device, stars, &mut film, width)?;
    let white = kernels::brightest(device, &film)? as f32 / 30.0;
    let mut pixels = vec![[0; 3]; width * height];
    kernels::develop(device, height, width, &film, white, &mut pixels)?;
    Ok(pixels)
}

fn save(path: &Path, pixels: &[[u8; 3]]) -> Result<(), png::EncodingError> {
    let mut encoder = png::Encoder::new(File::create(path)?, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()
}

#[test]
fn the_device_moves_stars_as_the_host_does_and_shows_both_galaxies() -> Result<()> {
    let device = Device::best()?;
    let mut expected = simulate(&device, 300, 0)?.to_vec()?;
    (expected.iter_mut()).for_each(|star| gravity::fall(DT, &first_cores(), star));
    let stars = simulate(&device, 300, 1)?;
    assert_eq!(stars.to_vec()?, expected);

    let pixels = photograph(&stars, 40, 20)?;
    let shows = |more: usize, less: usize| pixels.iter().any(|it| it[more] > it[less]);
    assert!(shows(0, 2) && shows(2, 0) && pixels[0] == [0; 3]);
    Ok(())
}
