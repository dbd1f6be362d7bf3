//! Draws a part of the Mandelbrot set into a PNG file: `cargo run --release -p fractal -- [FILE]`.

use offload_runtime::Device;
use shade::View;
use std::error::Error;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Instant;

mod kernels {
    offload_runtime::include_kernels!("fractal");
}

const WIDTH: usize = 880;
const HEIGHT: usize = 400;
const VIEW: View = View {
    left: -0.7490,
    top: 0.1143,
    pixel_size: 0.0088 / WIDTH as f64,
};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os()
        .nth(1)
        .map_or("fractal.png".into(), PathBuf::from);
    let device = Device::best()?;
    let mut pixels = vec![0; WIDTH * HEIGHT];
    let start = Instant::now();
    kernels::render(
        &device,
        VIEW.left,
        VIEW.top,
        VIEW.pixel_size,
        WIDTH,
        HEIGHT,
        &mut pixels,
    )?;
    println!(
        "Drew {WIDTH} by {HEIGHT} pixels on {device} in {:.0?}",
        start.elapsed()
    );

    // The host calls the same function as any other Rust.
    let mut first_row = (0..).zip(&pixels[..WIDTH]);
    if !first_row.all(|(column, pixel)| *pixel == shade::shade_pixel(&VIEW, column, 0)) {
        return Err("the device and the host disagree".into());
    }
    save(&path, &pixels).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    println!("Wrote {}", path.display());
    Ok(())
}

fn save(path: &Path, pixels: &[u32]) -> Result<(), png::EncodingError> {
    let mut encoder = png::Encoder::new(File::create(path)?, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    let bytes = pixels
        .iter()
        .flat_map(|pixel| pixel.to_le_bytes().into_iter().take(3));
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&Vec::from_iter(bytes))?;
    writer.finish()
}

#[test]
fn the_device_draws_what_the_host_does() {
    let (width, height) = (WIDTH / 16, HEIGHT / 16);
    let view = View {
        pixel_size: VIEW.pixel_size * 16.0,
        ..VIEW
    };
    let (device, mut pixels) = (Device::best().unwrap(), vec![0; width * height]);
    kernels::render(
        &device,
        view.left,
        view.top,
        view.pixel_size,
        width,
        height,
        &mut pixels,
    )
    .unwrap();
    for (row, pixels) in (0..).zip(pixels.chunks(width)) {
        for (column, pixel) in (0..).zip(pixels) {
            assert_eq!(
                *pixel,
                shade::shade_pixel(&view, column, row),
                "at {column}, {row}"
            );
        }
    }
}
