//! Lets heat spread through a square plate until it settles.
//!
//! The plate is cut into strips of rows. Each member of a [`Team`] keeps one strip on its device,
//! and swaps only the outermost rows with its neighbours.

#![forbid(unsafe_code)]

mod plate;
mod report;
mod strip;

use indicatif::ProgressBar;
use offload_runtime::Device;
use plate::Plate;
use std::path::PathBuf;
use strip::Strip;

pub type Error = Box<dyn std::error::Error + Send + Sync>;
pub type Result<T> = std::result::Result<T, Error>;

/// Testing for convergence makes the whole team wait, so it is done now and then.
const STEPS_BETWEEN_TESTS: usize = 100;

#[derive(clap::Args)]
pub struct Options {
    /// Cells along each side, not counting the edges
    #[arg(long, default_value_t = 160, value_parser = clap::value_parser!(u16).range(1..=16384))]
    size: u16,
    /// Stop when this many decimal places have settled
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=6))]
    digits: u8,
    /// Where to draw the result
    #[arg(long, default_value = "heat.png", value_name = "FILE")]
    picture: PathBuf,
    /// Also write the temperatures as text, one row a line
    #[arg(long, value_name = "FILE")]
    grid: Option<PathBuf>,
}

/// The threads or processes that share a plate, as one of them sees it.
pub trait Team {
    /// This member's number, from 0.
    fn rank(&self) -> usize;
    /// How many members there are.
    fn size(&self) -> usize;
    /// Gives `row` to another member, and replaces it with what that member gives.
    fn swap(&self, other: usize, row: &mut [f64]) -> Result<()>;
    /// The largest of all members' values.
    fn max(&self, value: f64) -> Result<f64>;
    /// All members' cells in order. Only member 0 gets them.
    fn gather(&self, cells: Vec<f64>) -> Result<Option<Vec<f64>>>;
}

/// Does one member's share of the work. Member 0 also reports the result.
pub fn solve(team: &impl Team, device: &Device, options: &Options) -> Result<()> {
    let plate = Plate::new(options.size.into());
    let rows = plate.share(team.rank(), team.size())?;
    println!("rows {} to {} on {device}", rows.start, rows.end - 1);
    let mut strip = Strip::new(device, &plate, rows)?;

    // The bar counts hundredths of a settled digit, which come at a steady pace.
    let progress = match team.rank() {
        0 => ProgressBar::new(100 * u64::from(options.digits)),
        _ => ProgressBar::hidden(),
    };
    let tolerance = 10f64.powi(-i32::from(options.digits));
    let mut steps = 0;
    loop {
        for _ in 0..STEPS_BETWEEN_TESTS {
            strip.step()?;
            strip.swap_halos(team)?;
        }
        steps += STEPS_BETWEEN_TESTS;
        let distance = plate.distance_to_go(team.max(strip.last_change()?)?);
        progress.set_position((-100.0 * distance.log10()) as u64);
        if distance < tolerance {
            break;
        }
    }
    progress.finish_and_clear();

    let Some(cells) = team.gather(strip.to_vec()?)? else {
        return Ok(());
    };
    if let Some(path) = &options.grid {
        report::write_grid(path, &cells, plate.width())?;
    }
    report::write_picture(&options.picture, &cells, plate.width())?;
    let (error, allowed) = (plate.error(&cells), plate.grid_error() + tolerance);
    if error.is_nan() || error > allowed {
        return Err(format!("the result is off by {error:.1e}, more than {allowed:.1e}").into());
    }
    println!("settled after {steps} steps, within {error:.1e} of the exact solution: verified");
    println!("wrote {}", options.picture.display());
    Ok(())
}
