//! Signatures, and the checks on their arguments.

use super::kernels::{self, sys};
use crate::{device, other_device, refused};
use offload_runtime::ErrorKind::{Argument, WrongDevice};
use offload_runtime::{Complex, Device, Result};
use std::cell::Cell;

#[test]
fn takes_slices_vectors_arrays_and_buffers() -> Result<()> {
    for device in Device::all()? {
        let mut host = [0; 3];
        kernels::add(&device, &vec![1, 2, 3], &[10, 20, 30][..], &mut host)?;
        assert_eq!(host, [11, 22, 33]);
        let (a, mut c) = (device.upload(&[0, 1, 2, 3])?, device.zeroed(5)?);
        kernels::add(&device, &a.slice(1..), &host, &mut c.slice_mut(1..4))?;
        assert_eq!(c.to_vec()?, [0, 12, 24, 36, 0]);
    }
    Ok(())
}

#[test]
fn refuses_lengths_that_do_not_match() {
    let d = &device();
    let mut c = [7; 3];
    let expected = "cannot call `add`: `b` has 2 elements, but needs `n` = 3\n  n = 3, the length of `a`\nhelp: pass 3 elements as `b`";
    refused(
        kernels::add(d, &[0; 3], &[0; 2], &mut c),
        Argument,
        expected,
    );
    refused(
        kernels::add(d, &[0; 2], &[0; 2], &mut c),
        Argument,
        "`c` has 3",
    );
    refused(
        kernels::number(d, 2, 2, &mut c),
        Argument,
        "`rows * cols` = 4",
    );
    refused(
        kernels::number(d, -1, 3, &mut c),
        Argument,
        "`grid`, `rows * cols`, has a negative bound\n  rows = -1",
    );
    // In C this product is 0.
    refused(
        kernels::number(d, 65536, 65536, &mut []),
        Argument,
        "`grid`, `rows * cols`, does not fit its C type",
    );
    refused(
        kernels::narrow(d, &mut [0; 256]),
        Argument,
        "`a` has 256 elements, more than `n` can hold as u8",
    );
    refused(
        kernels::transform(d, &[[0.0; 2]; 2], &mut [0.0; 3]),
        Argument,
        "`point` has 3 elements, but needs 2",
    );
    assert_eq!(c, [7; 3]);
    kernels::number(d, 1, 3, &mut c).unwrap();
    kernels::narrow(d, &mut c[..2]).unwrap();
    assert_eq!(c, [2, 2, 9]);
}

#[test]
fn checks_conditions() {
    let (d, mut a) = (&device(), [0; 4]);
    refused(
        kernels::quads(d, 3, 1, &mut a[..3]),
        Argument,
        "which is false\n  step = 3",
    );
    refused(kernels::quads(d, 4, 0, &mut a), Argument, "divides by zero");
    kernels::quads(d, 4, 2, &mut a).unwrap();
    assert_eq!(a, [1, 0, 1, 0]);
}

#[test]
fn a_slice_may_be_longer_than_a_section_with_an_offset() {
    let (d, mut a) = (&device(), [9; 5]);
    kernels::interior(d, 5, &mut a).unwrap();
    assert_eq!(a, [9, 1, 2, 3, 9]);
    refused(kernels::interior(d, 5, &mut a[..3]), Argument, "at least");
    refused(kernels::interior(d, 1, &mut a), Argument, "negative");
}

#[test]
fn computes_extents_from_fields_constants_and_locals() -> Result<()> {
    let (d, shape) = (&device(), sys::shape { nx: 1, ny: 2 });
    let mut bytes = [0; (1 + 2) * 2 * 3 * 4];
    kernels::computed(d, shape, &mut bytes)?;
    assert_eq!(bytes, [7; 72]);
    refused(
        kernels::computed(d, shape, &mut bytes[1..]),
        Argument,
        "`(s.nx + 2) * s.ny * 3 * 4` = 72",
    );
    Ok(())
}

#[test]
fn takes_array_parameters() -> Result<()> {
    let (d, mut point) = (&device(), [1.0, 2.0]);
    kernels::transform(d, &[[0.0, -1.0], [1.0, 0.0]], &mut point)?;
    assert_eq!(point, [-2.0, 1.0]);
    assert_eq!(kernels::trace(d, 2, &[1.0, 2.0, 3.0, 4.0])?, 5.0);
    refused(kernels::trace(d, 2, &[1.0, 2.0]), Argument, "`n * n` = 4");
    Ok(())
}

#[test]
fn takes_structs_references_and_complex_numbers() -> Result<()> {
    let (d, point) = (&device(), |x, y| sys::point { x, y });
    let (mut sum, mut count) = (sys::point::default(), 0);
    let points = [point(1.0, 2.0), point(3.0, 4.0)];
    assert!(kernels::summarise(
        d,
        &points,
        &point(1.0, 10.0),
        &mut sum,
        &mut count
    )?);
    assert_eq!((sum, count), (point(4.0, 60.0), 2));

    let mut z = [Complex::new(1.0, 2.0)];
    assert_eq!(
        kernels::shift(d, Complex::new(0.5, -1.0), &mut z)?,
        Complex::new(1.0, -2.0)
    );
    assert_eq!(z, [Complex::new(1.5, 1.0)]);

    let (mut a, mut last) = ([1.0, 2.0], 0.0);
    kernels::amplify(d, 1, &sys::Gain { factor: 3.0 }, &mut a, &mut last)?;
    assert_eq!((a, last), ([3.0, 6.0], 6.0));

    let mut bins = [100, 0, 0, 0];
    kernels::histogram(d, &[0, 1, 5, 3], &mut bins)?;
    assert_eq!(bins, [101, 2, 0, 1]);
    Ok(())
}

#[test]
fn aligns_elements_and_copies_only_in_debug_builds() -> Result<()> {
    let (d, blocks) = (&Device::cpu()?, vec![sys::block::default(); 3]);
    // The sanitizer makes the copies that a GPU would.
    let in_place = super::IN_PLACE && option_env!("OFFLOAD_SANITIZE").is_none();
    for len in 1..=3 {
        let address = kernels::address_of(d, &blocks[..len])?;
        assert_eq!(address % 256, 0);
        assert_eq!(address == blocks.as_ptr().addr(), in_place);
        let buffer = d.upload(&blocks[..len])?;
        assert_eq!(
            kernels::address_of(d, &buffer)?,
            buffer.as_device_ptr().addr()
        );
        assert!(buffer.as_device_ptr().is_aligned());
    }
    Ok(())
}

#[test]
fn refuses_a_buffer_of_another_device() -> Result<()> {
    let foreign = other_device().upload(&[1])?;
    refused(
        kernels::add(&device(), &[1], &foreign, &mut [0]),
        WrongDevice,
        "`b`: the buffer is on device",
    );
    Ok(())
}

#[test]
fn asks_for_a_slice_once() -> Result<()> {
    struct Shrinking(Cell<usize>);
    impl AsRef<[i32]> for Shrinking {
        fn as_ref(&self) -> &[i32] {
            &[1, 2][..self.0.replace(0)]
        }
    }
    let mut c = [0; 2];
    kernels::add(&device(), &Shrinking(Cell::new(2)), &[1, 1], &mut c)?;
    assert_eq!(c, [2, 3]);
    Ok(())
}
