//! Templates, namespaces, classes and exceptions.

use super::kernels::algebra::{self, Span, Total};
use super::kernels::{self, ScaleFor, sys};
use crate::{device, refused};
use offload_runtime::ErrorKind::Exception;
use offload_runtime::{Device, Result};

#[test]
fn a_template_is_one_generic_function() -> Result<()> {
    let device = device();
    let (mut floats, mut buffer_of_doubles) = (vec![1.0, 2.0], device.upload(&[3.0])?);
    kernels::scale(&device, 2f32, &mut floats)?;
    kernels::scale(&device, 2f64, &mut buffer_of_doubles)?;
    assert_eq!(
        (floats, buffer_of_doubles.to_vec()?),
        (vec![2.0, 4.0], vec![6.0])
    );

    let (n, offset, data) = (3, 0.5_f32, &[1.0, 2.0, 3.0]);
    let ends = algebra::ends::<f32>(&device, &Span { n, offset, data })?;
    assert_eq!((ends.first, ends.second), (1.5, 3.5));
    let sizes = [algebra::r#type::size::<i32>, algebra::r#type::size::<u8>];
    assert_eq!([sizes[0](&device)?, sizes[1](&device)?], [4, 1]);
    Ok(())
}

/// One bound serves every template for the same types.
fn total_of_squares<T: ScaleFor>(device: &Device, start: T, x: T) -> Result<T> {
    let (mut total, mut squares) = (Total::new(device, start)?, device.upload(&[x, x])?);
    kernels::scale(device, x, &mut squares)?;
    total.add(&squares)?;
    total.add(&[x])
}

#[test]
fn generic_code_uses_a_class_template() -> Result<()> {
    assert_eq!(total_of_squares(&device(), 100_f32, 3.0)?, 121.0);
    assert_eq!(total_of_squares(&device(), 0.5_f64, 3.0)?, 21.5);
    Ok(())
}

#[test]
fn an_exception_is_an_error_with_its_message() -> Result<()> {
    let (device, wide, mut a) = (
        device(),
        sys::Wide {
            parts: [1, 2, 3, 4],
        },
        0,
    );
    for (how, text) in [
        (1, "`fail` failed: it threw: café \u{fffd}"),
        (2, "it threw: plain text"),
        (3, "something other than a `std::exception`"),
    ] {
        refused(
            kernels::fail(&device, how, 0, wide, &mut a),
            Exception,
            text,
        );
    }
    assert_eq!(
        (kernels::fail(&device, 0, -5, wide, &mut a)?, a),
        (wide, -5)
    );
    refused(
        Total::new(&device, -1_f32),
        Exception,
        "starts at 0 or more",
    );
    refused(
        kernels::fail_with_c_linkage(&device, true),
        Exception,
        "as asked",
    );
    assert!(kernels::fail_with_c_linkage(&device, false)?);
    Ok(())
}
