//! The problem: a unit square whose edges are held at waves of hot and cold.

use crate::Result;
use std::f64::consts::PI;
use std::ops::Range;

/// Half waves along the top edge and along the bottom edge. The sides are held at 0.
const WAVES: [f64; 2] = [1.0, 3.0];

/// Rows and columns count from 0, and the first and last of each are edges.
pub struct Plate {
    size: usize,
}

impl Plate {
    pub fn new(size: usize) -> Self {
        Self { size }
    }

    /// The cells in a row, with both edges.
    pub fn width(&self) -> usize {
        self.size + 2
    }

    fn spacing(&self) -> f64 {
        1.0 / (self.size + 1) as f64
    }

    /// The inner rows that one of `parts` gets.
    pub fn share(&self, part: usize, parts: usize) -> Result<Range<usize>> {
        if parts > self.size {
            return Err(format!("{parts} strips need a --size of at least {parts}").into());
        }
        let start = |part| 1 + part * self.size / parts;
        Ok(start(part)..start(part + 1))
    }

    pub fn is_edge(&self, row: usize, column: usize) -> bool {
        [row, column].iter().any(|&at| at == 0 || at > self.size)
    }

    /// The temperature that a cell settles at, from the analytic solution.
    pub fn exact(&self, row: usize, column: usize) -> f64 {
        let (x, y) = (column as f64 * self.spacing(), row as f64 * self.spacing());
        let wave = |k: f64, height: f64| (k * x).sin() * (k * height).sinh() / k.sinh();
        wave(WAVES[0] * PI, 1.0 - y) - wave(WAVES[1] * PI, y)
    }

    /// How far the inner rows are from the analytic solution. It is NaN if any cell is.
    pub fn error(&self, cells: &[f64]) -> f64 {
        let exact = |index| self.exact(1 + index / self.width(), index % self.width());
        let errors = cells.iter().enumerate();
        let errors = errors.map(|(index, cell)| (cell - exact(index)).abs());
        errors.max_by(f64::total_cmp).unwrap_or(f64::NAN)
    }

    /// A bound on how far cells will still move, given the largest change in a step. This and
    /// [`grid_error`](Self::grid_error) follow from the discrete maximum principle.
    pub fn distance_to_go(&self, change: f64) -> f64 {
        change / (2.0 * self.spacing().powi(2))
    }

    /// A bound on how far the settled grid is from the analytic solution.
    pub fn grid_error(&self) -> f64 {
        let fourth_derivative: f64 = WAVES.iter().map(|waves| (waves * PI).powi(4)).sum();
        self.spacing().powi(2) * fourth_derivative / 48.0
    }
}
