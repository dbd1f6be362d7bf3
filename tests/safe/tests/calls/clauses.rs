//! How host data moves, and the calls that would make the bare runtime abort or go stale.

use super::kernels::{self, sys};
use crate::{device, refused};
use offload_runtime::{DeviceSlice, DeviceSliceMut, ErrorKind, Result};

#[test]
fn only_what_is_mapped_from_comes_back() -> Result<()> {
    let (d, mut a, mut b) = (&device(), [1, 2], [10, 20]);
    kernels::scratch(d, &mut a)?;
    kernels::maybe(d, 0, &mut a)?;
    assert_eq!(a, [1, 2]);
    kernels::repeat(d, 2, &mut a, &mut b)?;
    assert_eq!((a, b), ([1 + 11 + 12, 2 + 21 + 22], [10, 20]));
    Ok(())
}

#[test]
fn update_and_always_act_as_they_do_in_c() -> Result<()> {
    let (d, mut wrapped, mut raw) = (&device(), [1, 5], [1, 5]);
    // SAFETY: it has two elements.
    let in_c = d.run(|| unsafe { sys::converse(raw.as_mut_ptr()) })?;
    assert_eq!((in_c, raw), (1532, [2, 3]));
    assert_eq!((kernels::converse(d, &mut wrapped)?, wrapped), (in_c, raw));
    Ok(())
}

#[test]
fn a_shared_slice_is_never_written() -> Result<()> {
    static READ_ONLY: [i32; 2] = [4, 5];
    assert_eq!(kernels::first(&device(), &READ_ONLY)?, 4);
    Ok(())
}

#[test]
fn shared_slices_may_overlap() -> Result<()> {
    let (d, a, mut c) = (&device(), [1, 2, 4, 8], [0; 3]);
    kernels::add(d, &a[..3], &a[1..], &mut c)?;
    assert_eq!(c, [3, 6, 12]);
    kernels::add(d, &a[1..], &a[1..], &mut c)?;
    assert_eq!(c, [4, 8, 16]);
    assert_eq!(kernels::totals(d, &a[1..], &a[..3])?, 21);
    Ok(())
}

#[test]
fn empty_arguments_work_and_disturb_no_mapping() -> Result<()> {
    let (d, a) = (&device(), [1, 2]);
    kernels::add(d, &d.upload(&[])?, &a[..0], &mut d.zeroed(0)?)?;
    let mut c = [0; 2];
    d.target_data(|scope| {
        let mut c = scope.map_from(&mut c)?;
        kernels::resident(d, &mut c.on_device())?;
        kernels::resident(d, &mut c.host_mut()[..0])?;
        scope.map_to(&a[..0])?;
        // SAFETY: it has two elements.
        unsafe { sys::resident(2, c.as_mut_ptr()) };
        Ok(())
    })?;
    assert_eq!(c, [4, 4]);
    Ok(())
}

#[test]
fn host_threads_map_their_own_chunks() -> Result<()> {
    let mut a = Vec::from_iter(0..30);
    kernels::chunks(&device(), &mut a)?;
    assert!(a.into_iter().eq((0..30).map(|i| 2 * i)));
    Ok(())
}

#[test]
fn kernels_for_resident_data_take_slices_too() -> Result<()> {
    let (d, mut a) = (&device(), [1, 2]);
    kernels::resident(d, &mut a)?;
    kernels::expects_present(d, &mut a)?;
    assert_eq!(a, [4, 5]);
    let mut buffer = d.upload(&a)?;
    kernels::resident(d, &mut buffer)?;
    kernels::expects_present(d, &mut buffer)?;
    kernels::device_only(d, &mut buffer.slice_mut(1..))?;
    assert_eq!(buffer.to_vec()?, [7, -8]);
    Ok(())
}

#[test]
fn raw_pointers_go_out_and_come_in() -> Result<()> {
    let d = &device();
    let (a, c) = (d.upload(&[1, 2])?, d.zeroed(2)?);
    // SAFETY: each pointer has two elements, and nothing else uses them.
    unsafe {
        d.run(|| sys::resident(2, a.as_mapped_ptr()))?;
        d.run(|| sys::device_only(2, a.as_device_ptr()))?;
        let view = DeviceSlice::from_raw_parts(d, a.as_device_ptr(), 2);
        kernels::add(
            d,
            &view,
            &view,
            &mut DeviceSliceMut::from_raw_parts(d, c.as_device_ptr(), 2),
        )?;
    }
    assert_eq!(c.to_vec()?, [-6, -8]);
    Ok(())
}

#[test]
fn a_scope_keeps_data_on_the_device() -> Result<()> {
    let (d, a, mut c) = (&device(), [1, 2, 4], [9; 2]);
    d.target_data(|scope| {
        let (left, right) = (scope.map_to(&a[..2])?, scope.map_to(&a[1..])?);
        let mut c = scope.map_tofrom(&mut c)?;
        // SAFETY: each pointer has two elements.
        unsafe { sys::add(2, left.as_ptr(), right.as_ptr(), c.as_mut_ptr()) };
        assert_eq!(c.host(), [9, 9]);
        c.update_host()?;
        assert_eq!(c.host(), [3, 6]);
        c.host_mut()[0] = 10;
        c.update_device()?;
        assert_eq!(kernels::totals(d, &a, &a)?, 14);
        kernels::resident(d, &mut c.on_device())
    })?;
    assert_eq!(c, [12, 8]);
    Ok(())
}

#[test]
fn no_mapping_survives_a_leak_or_a_panic() -> Result<()> {
    let (d, mut a, mut c) = (&device(), [1], [0]);
    std::mem::forget(d.upload(&a)?);
    let panicked = std::panic::catch_unwind(|| {
        d.target_data::<()>(|scope| panic!("with {:?} mapped", scope.map_to(&a)))
    });
    assert!(panicked.is_err());
    a[0] = 5;
    // SAFETY: each pointer has one element.
    d.run(|| unsafe { sys::add(1, a.as_ptr(), a.as_ptr(), c.as_mut_ptr()) })?;
    assert_eq!(c, [10]);
    Ok(())
}

#[test]
fn a_section_may_start_anywhere() -> Result<()> {
    let (d, mut a) = (&device(), [0; 4]);
    for (start, length) in [(0, 2), (1, 2), (4, 0), (0, 0)] {
        kernels::window(d, start, length, &mut a)?;
    }
    assert_eq!(a, [1, 2, 1, 0]);
    Ok(())
}

#[test]
fn the_host_can_read_a_loop_bound() -> Result<()> {
    // The second argument overlaps the first, so it gets a stand-in.
    let three = 3;
    assert_eq!(kernels::count_to(&device(), &three, &three)?, 1);
    assert_eq!(kernels::count_later(&device(), 0, &[2, 7])?, 5);
    Ok(())
}

#[test]
fn an_empty_section_is_present() -> Result<()> {
    let (d, mut a) = (&device(), [1, 2]);
    kernels::expects_present(d, &mut a[..0])?;
    kernels::expects_present(d, &mut d.zeroed(0)?)?;
    kernels::refresh(d, &mut a[..0])?;
    let mut buffer = d.upload(&a)?;
    for start in [2, 1] {
        kernels::present_tail(d, start, &mut a)?;
        kernels::present_tail(d, start, &mut buffer)?;
    }
    assert_eq!((a, buffer.to_vec()?), ([1, 3], vec![1, 3]));
    Ok(())
}

#[test]
fn an_update_finds_a_slice_present_and_moves_only_what_is_mapped() -> Result<()> {
    let (d, mut a) = (&device(), [1, 2, 3]);
    kernels::refresh(d, &mut a)?;
    assert_eq!(a, [2, 3, 4]);
    a = [10, 20, 30];
    kernels::fetch_head(d, &mut a)?;
    assert_eq!(a, [11, 20, 30]);
    Ok(())
}

#[test]
fn a_wider_section_keeps_the_data_that_is_on_the_device() -> Result<()> {
    for (start, k) in [(0, 2), (1, 2), (2, 2), (0, 4), (0, 0)] {
        let mut a = [0; 4];
        kernels::widen(&device(), start, k, &mut a)?;
        let expected = [0, 1, 2, 3].map(|i| 10 + i32::from((start..start + k).contains(&i)));
        assert_eq!(a, expected, "{start}, {k}");
    }
    Ok(())
}

#[test]
fn bounds_may_use_array_fields_and_local_names() -> Result<()> {
    let (d, mut a, mut b) = (&device(), [0; 10], [0; 6]);
    let shape = sys::r#box { sides: [2, 5] };
    kernels::paint(d, shape, &mut a, &mut b)?;
    assert_eq!((a, b), ([1; 10], [2; 6]));
    assert!(kernels::paint(d, shape, &mut a[1..], &mut b).is_err());
    assert!(kernels::paint(d, shape, &mut a, &mut b[1..]).is_err());
    Ok(())
}

#[test]
fn a_reduction_too_large_for_a_stack_is_an_error() -> Result<()> {
    let (d, mut bins) = (&device(), vec![0; 4_000_000]);
    kernels::count_bins(d, &[1, 65535, 1], &mut bins[..65536])?;
    assert_eq!([bins[0], bins[1], bins[65535]], [0, 2, 1]);
    refused(
        kernels::count_bins(d, &[1], &mut bins),
        ErrorKind::Argument,
        "room for 65536 elements",
    );
    Ok(())
}
