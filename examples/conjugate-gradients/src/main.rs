//! Solves Poisson's equation on a square grid by conjugate gradients, in `f32` and in `f64`.

#![deny(unsafe_code)]

use clap::Parser;
use indicatif::ProgressBar;
use kernels::{Csr, Solver, SolverNewFor};
use offload_runtime::Device;

mod kernels {
    offload_runtime::include_kernels!("solver");
}

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Solves a sparse system, and checks the result
#[derive(Parser)]
struct Args {
    /// Points along a side of the grid
    #[arg(long, default_value_t = 256, value_parser = clap::value_parser!(u16).range(1..=16384))]
    side: u16,
}

fn main() -> Result {
    let (side, device) = (Args::parse().side.into(), Device::best()?);
    solve::<f32>(&device, side, 6)?;
    solve::<f64>(&device, side, 12)?;
    println!("{} unknowns on {device}: verified", side * side);
    Ok(())
}

/// The columns and values of one row. Each point is tied to its neighbours and, weakly, to zero.
fn row(side: i32, point: i32) -> impl Iterator<Item = (i32, f32)> {
    let (y, x) = (point / side, point % side);
    let near = [(y - 1, x), (y, x - 1), (y, x + 1), (y + 1, x)].into_iter();
    near.filter(move |(y, x)| (0..side).contains(y) && (0..side).contains(x))
        .map(move |(y, x)| (y * side + x, -1.0))
        .chain([(point, 4.0625)])
}

/// The solution that the right-hand side is made from. Both are exact in `f32`.
fn known(point: i32) -> f32 {
    (point % 17 - 5) as f32
}

/// Makes the residual shorter by `digits` decimal places.
fn solve<T: SolverNewFor + From<f32> + Into<f64>>(
    device: &Device,
    side: i32,
    digits: u8,
) -> Result {
    let rows = side * side;
    let (mut starts, mut columns, mut values, mut b) = (vec![0], vec![], vec![], vec![]);
    for point in 0..rows {
        columns.extend(row(side, point).map(|(column, _)| column));
        values.extend(row(side, point).map(|(_, value)| T::from(value)));
        starts.push(columns.len() as i32);
        let products = row(side, point).map(|(column, value)| value * known(column));
        b.push(T::from(products.sum()));
    }
    let matrix = Csr {
        rows,
        entries: columns.len() as i32,
        starts: &starts,
        columns: &columns,
        values: &values,
    };
    #[allow(unsafe_code)]
    // SAFETY: `starts` counts the entries, and `row` gives only columns inside the grid.
    let mut solver = unsafe { Solver::<T>::new(device, &matrix) }?;

    let (first, bar) = (solver.start(&b)?, ProgressBar::new(100 * u64::from(digits)));
    let mut steps = 0;
    while Some(bar.position()) < bar.length() {
        if steps > 10 * rows {
            return Err(format!("no convergence in {steps} steps").into());
        }
        bar.set_position((100.0 * (first / solver.step()?).log10()) as u64);
        steps += 1;
    }
    bar.finish_and_clear();

    let mut x = vec![T::from(0.0); b.len()];
    solver.solution(&mut x)?;
    let errors = (0..rows).map(|point| (x[point as usize].into() - f64::from(known(point))).abs());
    let (name, error) = (
        std::any::type_name::<T>(),
        errors.max_by(f64::total_cmp).unwrap_or(0.0),
    );
    println!("{name}: {steps} steps, largest error {error:.1e}");
    // The matrix's condition number is below 130, and a norm spreads over many points.
    match error < 1e4 / 10_f64.powi(digits.into()) {
        true => Ok(()),
        false => Err(format!("the solution in {name} is wrong").into()),
    }
}
