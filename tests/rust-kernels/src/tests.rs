use crate::shapes::{Frame, vector::Vector};
use crate::{blas, calls, kernels};
use offload_runtime::{Device, Error, ErrorKind, Result};
use plane_geometry::Point;
use std::fmt::Debug;

/// No number of threads or of blocks divides it.
const LEN: usize = 1009;

fn device() -> Device {
    Device::best().unwrap()
}

fn series<T>(value: impl Fn(usize) -> T) -> Vec<T> {
    (0..LEN).map(value).collect()
}

#[track_caller]
fn fails(result: Result<impl Debug>, kind: ErrorKind, text: &str) -> Error {
    let error = result.unwrap_err();
    assert!(
        error.kind() == kind && error.to_string().contains(text),
        "{error}"
    );
    error
}

#[test]
fn slices_and_buffers_get_what_the_host_computes() -> Result<()> {
    let (device, x) = (device(), series(|i| i as f32 / 7.0));
    let (mut y, mut expected) = (vec![1.0; LEN], vec![1.0; LEN]);
    (x.iter().zip(&mut expected)).for_each(|(x, y)| blas::saxpy(0.3, x, y));
    let mut resident = device.upload(&y)?;
    kernels::saxpy(&device, 0.3, &x, &mut y)?;
    kernels::saxpy(&device, 0.3, &device.upload(&x)?, &mut resident)?;
    assert!(y == expected && resident.to_vec()? == expected);

    let (order, mut to) = (series(|i| i as u32 % 3), vec![0.0; LEN]);
    kernels::gather(&device, &order, &[5.0, 6.0, 7.0], &mut to)?;
    assert_eq!(to, series(|i| (5 + i % 3) as f64));
    let product = kernels::dot(&device, &to, &vec![2.0; LEN])?;
    assert_eq!(product, 2.0 * to.iter().sum::<f64>());
    Ok(())
}

#[test]
fn values_and_structs_arrive_whole() -> Result<()> {
    let (device, mut out) = (device(), [[0; 7]; 2]);
    kernels::values(
        &device,
        -3,
        200,
        true,
        5 << 40,
        6 << 100,
        [0, 0, -7],
        &8.0,
        &mut out,
    )?;
    assert_eq!(out, [[-3, 200, 1, 5, 6, -7, 8]; 2]);

    let frame = Frame {
        origin: Point { x: 100.0, y: 200.0 },
        scale: 2.0,
        turns: [0; 2],
    };
    let (mut points, shift) = (vec![Point { x: 4.0, y: 0.0 }; 3], Point { x: 0.5, y: 0.25 });
    kernels::place(&device, frame, &[frame; 5], shift, &mut points)?;
    assert_eq!(
        points,
        [Point {
            x: 108.5,
            y: 210.25
        }; 3]
    );
    kernels::place(&device, frame, &[frame; 0], shift, &mut points)?;
    assert_eq!(points[2].y, 200.25);

    let (mut of_a_crate, mut feature) = (device.upload(&[shift])?, [0]);
    kernels::mirror(&device, &mut of_a_crate)?;
    assert_eq!(of_a_crate.to_vec()?, [Point { x: 0.25, y: 0.5 }]);
    kernels::größe(&device, &mut feature)?;
    assert_eq!(feature, [2]);

    let vector: Vector = bytemuck::cast([1.0_f32, 2.0, 3.0, 4.0]);
    assert_eq!(kernels::last_parts(&device, &[vector; 3])?, 12.0);
    Ok(())
}

#[test]
fn rows_and_grids_reach_each_element_once() -> Result<()> {
    let (device, mut out) = (device(), [9.0; 2]);
    kernels::multiply(
        &device,
        &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0],
        &[1.0, 0.0, 10.0],
        &mut out,
        3,
    )?;
    assert_eq!(out, [31.0, 64.0]);
    kernels::multiply(&device, &[], &[], &mut out, 0)?;
    assert_eq!(out, [0.0; 2]);

    let (from, mut to) = (series(|i| [i as u8, 0]).concat(), vec![0; 3 * LEN]);
    kernels::widen(&device, &from, &mut to, 2)?;
    assert_eq!(to, series(|i| [i as u32, i as u32 % 256, 2]).concat());

    for (rows, columns) in [(37, 29), (1, 500), (500, 1), (0, 4), (4, 0)] {
        let from = Vec::from_iter(0..(rows * columns) as u32);
        let mut to = vec![u32::MAX; from.len()];
        kernels::transpose(&device, rows, columns, &from, &mut to)?;
        let expected = (0..from.len()).map(|i| from[i % columns * rows + i / columns]);
        assert_eq!(to, Vec::from_iter(expected));
        assert_eq!(kernels::count_cells(&device, rows, columns)?, from.len());
    }
    Ok(())
}

#[test]
fn lengths_that_do_not_agree_are_errors() {
    let (device, mut to) = (device(), [0; 6]);
    let refused = |result: Result<()>, text| fails(result, ErrorKind::Argument, text);
    refused(
        kernels::saxpy(&device, 1.0, &[0.0; 4], &mut [0.0; 3]),
        "`y` has 3 elements, but needs `x.len()` = 4",
    );
    refused(
        kernels::widen(&device, &[0; 5], &mut to, 2),
        "`from.len() % width == 0`",
    );
    refused(kernels::widen(&device, &[0; 5], &mut to, 0), "`width > 0`");
    refused(
        kernels::widen(&device, &[0; 6], &mut to, 2),
        "`from.len() / width * 3` = 9",
    );
    refused(
        kernels::transpose(&device, 2, 4, &[0; 8], &mut to),
        "`rows * columns` = 8",
    );
    refused(
        kernels::count_cells(&device, 1 << 32, 1 << 32).map(drop),
        "rows * columns",
    );
}

#[test]
fn reductions_hold_at_the_ends_of_their_types() -> Result<()> {
    fn check<T: kernels::LeastFor + PartialEq + Debug>(low: T, middle: T, high: T) -> Result<()> {
        let both =
            |x: &[T]| Ok::<_, Error>([kernels::least(&device(), x)?, kernels::most(&device(), x)?]);
        assert_eq!(both(&[])?, [high, low]);
        assert_eq!(both(&[low; 70])?, [low, low]);
        assert_eq!(both(&[high; 70])?, [high, high]);
        assert_eq!(
            both(&series(|i| if i == 700 { low } else { middle }))?,
            [low, middle]
        );
        Ok(())
    }
    check(f32::NEG_INFINITY, -1.0, f32::INFINITY)?;
    check(f64::NEG_INFINITY, 1.0, f64::INFINITY)?;
    check(i32::MIN, -1, i32::MAX)?;
    check(u32::MIN, 1 << 31, u32::MAX)?;
    check(i64::MIN, -1, i64::MAX)?;
    check(u64::MIN, 1 << 63, u64::MAX)?;
    assert_eq!(kernels::least(&device(), &[f32::NAN, 2.0, f32::NAN])?, 2.0);
    assert_eq!(kernels::total(&device(), &[i32::MAX, 5, -9])?, i32::MAX - 4);

    // A GPU adds few terms in a row, so only `cpu` could lose the later ones.
    let long = kernels::tenths(&Device::cpu()?, 10_000_000)?;
    assert!((long - 1e6).abs() < 100.0, "{long}");
    Ok(())
}

#[test]
fn atomics_count_and_a_generic_kernel_takes_each_type() -> Result<()> {
    let (device, mut bins, mut least) = (device(), [10; 4], [0]);
    kernels::histogram(&device, &series(|i| i as u8), &mut bins, &mut least)?;
    assert_eq!((bins, least), ([263, 262, 262, 262], [-255]));

    let (mut single, mut double) = ([0.0], [0.0]);
    kernels::norms(&device, 2f32, &[Point { x: 3.0, y: 4.0 }], &mut single)?;
    kernels::norms(&device, 1f64, &[Point { x: 1.0, y: 1.0 }], &mut double)?;
    assert_eq!((single, double), ([10.0], [std::f64::consts::SQRT_2]));
    Ok(())
}

#[test]
fn rust_calls_c_on_the_device() -> Result<()> {
    let (mut x, mut y) = ([1, 2], [0.0, 1.0]);
    kernels::through_c(&device(), &mut x, &mut y)?;
    assert_eq!(x, [2, 3], "it ran on the host");
    assert!(
        y[0] == 0.0 && (y[1] - 0.842_700_792_949_714_9).abs() < 1e-15,
        "{y:?}"
    );
    Ok(())
}

#[test]
fn math_is_what_std_computes() -> Result<()> {
    macro_rules! check {
        ($name:ident, $ty:ident) => {
            let x = [-0.5, -0.123, 0.0, 0.31, 0.5, 0.9];
            let (mut exact, mut close) = ([[0.0; _]; 6], [[0.0; _]; 6]);
            kernels::$name(&device(), &x, &mut exact, &mut close)?;
            for ((x, exact), close) in x.into_iter().zip(exact).zip(close) {
                let (mut expected, mut near) = ([0.0; _], [0.0; _]);
                calls::$name(x, &mut expected, &mut near);
                assert_eq!(exact, expected, "of {x}");
                let agree = |(a, b): (&$ty, $ty)| (a - b).abs() <= 8.0 * $ty::EPSILON * b.abs();
                assert!(
                    close.iter().zip(near).all(agree),
                    "of {x}: {close:?}, not {near:?}"
                );
            }
        };
    }
    check!(math_f32, f32);
    check!(math_f64, f64);
    Ok(())
}

#[test]
fn a_panic_is_an_error_and_the_device_goes_on() -> Result<()> {
    let device = device();
    let panics = |result: Result<u32>, text| fails(result, ErrorKind::Panic, text).to_string();
    let with = |bad| kernels::risky(&device, &series(|i| if i % 400 == 0 { bad } else { 2 }));
    panics(with(26), "src/panics.rs:5:5: 13 is unlucky");
    let formatted = panics(with(14), "src/panics.rs:6:5");
    let expected = if device.is_gpu() {
        "run on `cpu`"
    } else {
        "14 is too near"
    };
    assert!(formatted.contains(expected), "{formatted}");
    let outside = kernels::gather(&device, &[0, 3], &[1.0; 3], &mut [0.0; 2]);
    panics(outside.map(|()| 0), "src/blas.rs:14:11");
    panics(kernels::doomed(&device, LEN).map(|()| 0), "n == usize::MAX");
    assert_eq!(with(2)?, 3 * LEN as u32);
    Ok(())
}

#[test]
fn a_panic_reaches_only_its_own_call() {
    std::thread::scope(|threads| {
        for value in [13, 2, 13, 2] {
            threads.spawn(move || {
                for _ in 0..5 {
                    let result = kernels::risky(&device(), &[value; 64]);
                    assert_eq!(result.ok(), (value == 2).then_some(3 * 64));
                }
            });
        }
    });
}
