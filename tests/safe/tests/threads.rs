//! Many threads at once. It measures the process's memory, so it has a process to itself.

mod memory;

use memory::{calls, pages};
use offload_runtime::{Device, Result};
use offload_safe_tests::{copying, in_place};
use std::sync::Barrier;

const THREADS: usize = 16;

/// Makes calls whose inputs overlap each other and those of the other threads.
fn work(device: &Device, shared: &[i32], calls: usize) -> Result<()> {
    let mut sums = [0; 32];
    for call in 0..calls {
        let start = call % 16;
        let (a, b) = (&shared[start..][..32], &shared[start + 1..][..32]);
        match call % 4 {
            0 => copying::add(device, a, b, &mut sums)?,
            1 => in_place::add(device, a, b, &mut sums)?,
            2 => in_place::add(device, &device.upload(a)?, b, &mut sums)?,
            _ => {
                assert_eq!(
                    copying::totals(device, a, b)?,
                    a.iter().chain(b).sum::<i32>().into()
                );
                continue;
            }
        }
        assert_eq!(sums, std::array::from_fn(|i| a[i] + b[i]));
    }
    Ok(())
}

#[test]
fn threads_share_slices_and_devices_without_failure_or_growth() {
    let (devices, shared) = (Device::all().unwrap(), Vec::from_iter(0..64));
    let barrier = Barrier::new(THREADS);
    let measure = || {
        barrier.wait();
        let pages = pages();
        barrier.wait();
        pages
    };
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            let (device, shared, measure) = (&devices[thread % 2], &shared, &measure);
            scope.spawn(move || {
                // A thread that fails still has to meet the others.
                let attempt = |calls| {
                    std::panic::catch_unwind(|| work(device, shared, calls).unwrap()).is_ok()
                };
                let (warmed, before) = (attempt(500), measure());
                let (worked, after) = (attempt(calls() / THREADS), measure());
                assert!(warmed && worked);
                // The smallest leak in each call, 32 bytes, would with all of them come to 780 pages.
                assert!(
                    after[0] < before[0] + 400,
                    "resident pages: {before:?}, then {after:?}"
                );
                assert!(
                    after[1] < before[1] + calls() / 5,
                    "reserved pages: {before:?}, then {after:?}"
                );
            });
        }
    });
}
