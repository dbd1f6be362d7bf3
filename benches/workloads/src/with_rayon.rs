//! The workloads in safe Rust. Each task is a plain loop over slices, so it is vectorised.

use crate::{Best, plate, ramp};
use rayon::prelude::*;
use std::hint::black_box;

const CHUNK: usize = 1 << 14;

/// Sets each `out[i]` to `operation(x[i], y[i])`.
fn combine<T: Copy + Send + Sync>(
    out: &mut [T],
    x: &[T],
    y: &[T],
    operation: impl Fn(T, T) -> T + Sync,
) {
    let chunks = (
        out.par_chunks_mut(CHUNK),
        x.par_chunks(CHUNK),
        y.par_chunks(CHUNK),
    );
    chunks.into_par_iter().for_each(|(out, x, y)| {
        for (out, (x, y)) in out.iter_mut().zip(x.iter().zip(y)) {
            *out = operation(*x, *y);
        }
    });
}

fn pairs<'a>(x: &'a [f64], y: &'a [f64]) -> impl ParallelIterator<Item = (&'a f64, &'a f64)> {
    x.par_iter().zip(y)
}

pub fn stream(best: &mut Best, len: usize, repeats: usize) -> f64 {
    let [mut a, mut b, mut c] = [(); 3].map(|()| vec![1.0; len]);
    (0..repeats).fold(0.0, |_, _| {
        best.time(0, || combine(&mut c, &a, &a, |a, _| a));
        best.time(1, || combine(&mut b, &c, &c, |c, _| 0.4 * c));
        best.time(2, || combine(&mut c, &a, &b, |a, b| a + b));
        best.time(3, || combine(&mut a, &b, &c, |b, c| b + 0.4 * c));
        best.time(4, || pairs(&a, &b).map(|(a, b)| a * b).sum())
    })
}

pub fn elementwise(kernel: &str, best: &mut Best, len: usize, repeats: usize) -> f64 {
    let (x, mut y) = (ramp(len), vec![0.0; len]);
    let series = |x: f32, _| {
        let terms = (1..17).rev();
        terms.fold(1.0, |sum, term| sum * (x * (1.0 / term as f32)) + 1.0)
    };
    for _ in 0..repeats {
        best.time(0, || match kernel {
            "polynomial" => combine(&mut y, &x, &x, series),
            "wave" => combine(&mut y, &x, &x, |x, _| (-x).exp() * (6.0 * x).sin()),
            _ => combine(&mut y, &x, &x, |x, _| x * x * (3.0 - 2.0 * x)),
        });
    }
    y[len / 3].into()
}

/// It is less than one chunk, so rayon runs it on the calling thread.
pub fn small(best: &mut Best, len: usize, repeats: usize) -> f64 {
    let [a, b, mut c] = [len; 3].map(ramp);
    for _ in 0..repeats {
        best.time(0, || {
            (0..1000).for_each(|_| combine(black_box(&mut c), &a, &b, |a, b| a + 3.0 * b))
        });
    }
    c[len / 3].into()
}

pub fn heat(best: &mut Best, width: usize, repeats: usize) -> f64 {
    let mut now = plate(width).0;
    let mut before = now.clone();
    (0..repeats).fold(0.0, |_, _| {
        best.time(0, || {
            for _ in 0..100 {
                std::mem::swap(&mut now, &mut before);
                heat_step(width, &before, &mut now);
            }
            let changes = pairs(&before, &now).map(|(before, now)| (now - before).abs());
            changes.reduce(|| 0.0, f64::max)
        })
    })
}

/// Tasks are rows, so the edges are skipped without the kernel's weights.
fn heat_step(width: usize, now: &[f64], next: &mut [f64]) {
    let rows = next[width..now.len() - width].par_chunks_mut(width);
    rows.enumerate().for_each(|(row, next)| {
        let from = |start: usize| &now[row * width + start..][..width - 2];
        let [up, left, right, down] = [1, width, width + 2, 2 * width + 1].map(from);
        for (i, next) in next[1..width - 1].iter_mut().enumerate() {
            *next = 0.25 * ((left[i] + right[i]) + (up[i] + down[i]));
        }
    });
}
