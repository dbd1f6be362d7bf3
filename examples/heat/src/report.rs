//! The result as text and as a picture. Both leave out the edges.

use crate::Result;
use std::path::Path;

/// The colours of -1, -0.5, 0, 0.5 and 1 degrees.
const PALETTE: [[f64; 3]; 5] = [
    [200.0, 240.0, 255.0],
    [30.0, 120.0, 220.0],
    [15.0, 10.0, 35.0],
    [215.0, 60.0, 50.0],
    [255.0, 235.0, 140.0],
];

/// Temperatures are rounded to this many bands a degree, which shows the isotherms.
const BANDS: f64 = 16.0;

fn inner_rows(cells: &[f64], width: usize) -> impl Iterator<Item = &[f64]> {
    cells.chunks(width).map(move |row| &row[1..width - 1])
}

pub fn write_grid(path: &Path, cells: &[f64], width: usize) -> Result<()> {
    let line = |row: &[f64]| Vec::from_iter(row.iter().map(f64::to_string)).join(" ") + "\n";
    write(path, String::from_iter(inner_rows(cells, width).map(line)))
}

pub fn write_picture(path: &Path, cells: &[f64], width: usize) -> Result<()> {
    let pixels = Vec::from_iter(inner_rows(cells, width).flatten().flat_map(colour));
    let (mut file, side) = (Vec::new(), u32::try_from(width - 2)?);
    let mut encoder = png::Encoder::new(&mut file, side, side);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    write(path, file)
}

fn colour(temperature: &f64) -> [u8; 3] {
    let banded = (temperature.clamp(-1.0, 1.0) * BANDS).round() / BANDS;
    let position = (banded + 1.0) * 2.0;
    let index = (position as usize).min(PALETTE.len() - 2);
    let (from, to, part) = (PALETTE[index], PALETTE[index + 1], position - index as f64);
    [0, 1, 2].map(|channel| (from[channel] + (to[channel] - from[channel]) * part) as u8)
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    std::fs::write(path, contents)
        .map_err(|error| format!("cannot write {}: {error}", path.display()).into())
}
