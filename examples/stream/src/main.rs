//! Measures a device's memory bandwidth with the STREAM kernels, and checks their results.

#![forbid(unsafe_code)]

use clap::Parser;
use kernels::stream;
use offload_runtime::{Device, Result};
use std::num::NonZero;
use std::time::{Duration, Instant};

mod kernels {
    offload_runtime::include_kernels!("stream");
}

/// Each kernel, and how many arrays it reads or writes.
const KERNELS: [(&str, usize); 5] = [
    ("copy", 2),
    ("scale", 2),
    ("add", 3),
    ("triad", 3),
    ("dot", 2),
];
const SCALAR: f64 = 0.4;

/// Measures a device's memory bandwidth
#[derive(Parser)]
struct Args {
    /// Elements in each of the three arrays
    #[arg(long, default_value = "33554432")]
    len: NonZero<u32>,
    /// How often to run each kernel. The fastest run counts
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=1000))]
    rounds: u16,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let len = args.len.get() as usize;
    let device = Device::best()?;
    // Neighbours differ, so that a kernel with a wrong index fails the check.
    let start = Vec::from_iter((0..len).map(|i| (1 + i % 101) as f64));
    let mut a = device.upload(&start)?;
    let (mut b, mut c) = (device.zeroed(len)?, device.zeroed(len)?);

    let (mut best, mut dot) = ([Duration::MAX; KERNELS.len()], 0.0);
    for _ in 0..args.rounds {
        time(&mut best[0], || stream::copy(&device, &a, &mut c))?;
        time(&mut best[1], || stream::scale(&device, SCALAR, &c, &mut b))?;
        time(&mut best[2], || stream::add(&device, &a, &b, &mut c))?;
        time(&mut best[3], || {
            stream::triad(&device, SCALAR, &b, &c, &mut a)
        })?;
        dot = time(&mut best[4], || stream::dot(&device, &a, &b))?;
    }

    let factors = factors_after(args.rounds);
    for (buffer, factor) in [&a, &b, &c].into_iter().zip(factors) {
        for (found, start) in buffer.to_vec()?.into_iter().zip(&start) {
            assert_close(found, factor * start);
        }
    }
    let squares: f64 = start.iter().map(|x| x * x).sum();
    assert_close(dot, factors[0] * factors[1] * squares);

    for ((name, arrays), time) in KERNELS.into_iter().zip(best) {
        let bytes = (arrays * len * size_of::<f64>()) as f64;
        println!("{name:<6} {:>8.1} GB/s", bytes / time.as_secs_f64() / 1e9);
    }
    println!("3 arrays of {len} doubles on {device}: verified");
    Ok(())
}

/// Runs a kernel, and keeps its shortest time. A call returns when the device has finished.
fn time<T>(best: &mut Duration, kernel: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = kernel();
    *best = start.elapsed().min(*best);
    result
}

/// The kernels are linear, so each array ends as a multiple of what `a` started as.
fn factors_after(rounds: u16) -> [f64; 3] {
    (0..rounds).fold([1.0, 0.0, 0.0], |[a, ..], _| {
        let b = SCALAR * a;
        let c = a + b;
        [b + SCALAR * c, b, c]
    })
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    let is_close = (found - expected).abs() <= 1e-8 * expected.abs();
    assert!(is_close, "found {found}, expected {expected}");
}
