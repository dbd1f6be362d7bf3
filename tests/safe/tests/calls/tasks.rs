//! Kernels in tasks, on pinned memory, and under a clock.

use crate::{device, other_device, refused};
use offload_runtime::ErrorKind::{Argument, OutOfMemory};
use offload_runtime::{Result, Timing};
use offload_safe_tests::{copying, in_place};
use std::panic::catch_unwind;
use std::time::{Duration, Instant};

#[test]
fn tasks_run_kernels_on_what_they_own() -> Result<()> {
    let spawn = |number| {
        let mut sums = device().pinned::<i32>(8)?;
        Ok(device().spawn(move |device| {
            let ones = device.upload(&[1; 8])?;
            copying::add(device, &ones, &[number; 8], &mut sums)?;
            in_place::number(device, 2, 4, &mut sums)?;
            Ok(sums)
        }))
    };
    let tasks = (0..4).map(spawn).collect::<Result<Vec<_>>>()?;
    for (task, number) in tasks.into_iter().zip(0..) {
        assert!(task.wait()?.iter().copied().eq(number + 1..number + 9));
    }
    Ok(())
}

#[test]
fn a_task_s_error_or_panic_reaches_the_waiter_and_the_device_goes_on() -> Result<()> {
    let short = device().spawn(|device| copying::add(device, &[1, 2], &[3], &mut [0; 2]));
    refused(short.wait(), Argument, "`b` has 1 element");

    let task = device().spawn(|device| Ok(device.upload(&[1])?.slice(2..).len()));
    let panic = catch_unwind(|| task.wait()).unwrap_err();
    assert!(
        panic
            .downcast::<String>()
            .unwrap()
            .contains("the range 2..1")
    );

    let first = device().spawn(|device| copying::first(device, &[5, 0]));
    assert_eq!(first.wait()?, 5);
    Ok(())
}

#[test]
fn pinned_memory_is_zeroed_and_is_a_slice_to_wrappers_and_buffers() -> Result<()> {
    let device = device();
    device.pinned::<i32>(3)?.fill(-1);
    let (mut a, mut sums) = (device.pinned(3)?, other_device().pinned(3)?);
    assert_eq!(*a, [0; 3]);
    for element in &mut a {
        *element += 2;
    }
    in_place::add(&device, &a, &a, &mut sums)?;
    device.upload(&sums)?.copy_to_slice(&mut a)?;
    assert_eq!(format!("{a:?}"), "[4, 4, 4]");
    Ok(())
}

#[test]
fn pinned_memory_has_any_size_and_alignment() -> Result<()> {
    #[derive(Clone, Copy)]
    #[repr(C, align(65536))]
    struct Page([u8; 65536]);
    // SAFETY: it is all bytes.
    unsafe impl offload_runtime::bytemuck::Zeroable for Page {}
    // SAFETY: as above.
    unsafe impl offload_runtime::Pod for Page {}

    let device = device();
    for len in [0, 1, 2] {
        let pages = device.pinned::<Page>(len)?;
        assert!(pages.len() == len && pages.as_ptr().is_aligned());
        assert!(pages.iter().all(|page| page.0 == [0; 65536]));
    }
    assert_eq!(device.pinned::<()>(usize::MAX)?.len(), usize::MAX);
    copying::add(&device, &[], &[], &mut device.pinned(0)?)?;
    for (len, bytes) in [
        (1 << 57, "1152921504606846976 bytes on the host, pinned for"),
        (usize::MAX, "147573952589676412920 bytes"),
    ] {
        refused(device.pinned::<u64>(len), OutOfMemory, bytes);
    }
    Ok(())
}

#[test]
fn kernels_and_copies_are_timed_apart() -> Result<()> {
    let device = device();
    let (ones, mut sums) = (device.upload(&[1; 4])?, device.zeroed(4)?);
    let start = Instant::now();
    let ([resident, copy, both], all) = device.time(|| {
        Ok([
            device
                .time(|| copying::add(&device, &ones, &ones, &mut sums))?
                .1,
            device.time(|| sums.to_vec())?.1,
            device
                .time(|| copying::add(&device, &[1], &[2], &mut [0]))?
                .1,
        ])
    })?;
    let elapsed = start.elapsed();
    let shape = |it: Timing| (it.launches, !it.kernels.is_zero(), !it.copies.is_zero());
    assert_eq!(
        [resident, copy, both, all].map(shape),
        [
            (1, true, false),
            (0, false, true),
            (1, true, true),
            (2, true, true)
        ]
    );
    let sum = |part: fn(&Timing) -> Duration| [resident, copy, both].iter().map(part).sum();
    assert_eq!(
        [all.kernels, all.copies],
        [sum(|it| it.kernels), sum(|it| it.copies)]
    );
    assert!(all.kernels + all.copies <= elapsed);
    Ok(())
}

#[test]
fn a_timing_has_only_its_own_thread_and_device() -> Result<()> {
    let device = device();
    let (inside, outside) = device.time(|| {
        copying::first(&other_device(), &[1, 0])?;
        catch_unwind(|| other_device().time::<()>(|| panic!("on purpose"))).unwrap_err();
        let task = device.spawn(|device| device.time(|| copying::first(device, &[1, 0])));
        Ok(task.wait()?.1)
    })?;
    assert_eq!((inside.launches, outside), (1, Timing::default()));
    Ok(())
}
