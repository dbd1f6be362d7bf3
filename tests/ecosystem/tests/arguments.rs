//! The types of ndarray, num-complex and half, as arguments.

use half::{bf16, f16};
use ndarray::{ArcArray, Array, Array2, Array3, ArrayViewMut3, Axis, ShapeBuilder, array, s};
use num_complex::{Complex32, Complex64};
use offload_runtime::ErrorKind::{Argument, OutOfMemory};
use offload_runtime::{AsInput, AsOutput, Device, Result};

mod kernels {
    offload_runtime::include_kernels!("ecosystem");
}

fn device() -> Device {
    Device::best().unwrap()
}

#[cfg(feature = "emulated")]
#[test]
fn the_others_pass_on_an_emulated_gpu() {
    let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
    offload_tests::FakeGpus::h100()
        .compute(tests.args(["--skip", "emulated_gpu"]))
        .says(&["halves_go_in_from_every_kind_of_memory ... ok"]);
}

#[test]
fn a_view_of_any_layout_is_read_and_written_in_row_major_order() -> Result<()> {
    type View = fn(&mut Array3<i32>) -> ArrayViewMut3<i32>;
    let views: [View; _] = [
        |it| it.view_mut(),
        |it| it.view_mut().reversed_axes(),
        |it| it.view_mut().permuted_axes([1, 0, 2]),
        |it| it.slice_mut(s![1.., .., ..]),
        |it| it.slice_mut(s![.., 1.., ..;2]),
        |it| it.slice_mut(s![..;-1, ..;-1, ..;-1]),
        |it| it.slice_mut(s![.., 1..2, ..;-3]),
        |it| it.slice_mut(s![.., 0..0, ..]),
    ];
    for is_fortran in [false, true] {
        let shape = (2, 3, 4).set_f(is_fortran);
        let start = Array::from_shape_vec(shape, Vec::from_iter(0..24)).unwrap();
        for view in views {
            let (mut from, mut to, mut expected) = (start.clone(), start.clone(), start.clone());
            for (element, position) in view(&mut expected).iter_mut().zip(0..) {
                *element = 2 * *element + 100 * position;
            }
            let from = view(&mut from);
            kernels::number(
                &device(),
                &from.as_input()?,
                &mut view(&mut to).as_output()?,
            )?;
            assert_eq!(to, expected);
        }
    }
    Ok(())
}

#[test]
fn an_array_in_row_major_order_is_not_copied() -> Result<()> {
    let mut grid = Array2::<i32>::zeros((2, 3));
    let start = grid.as_ptr();
    assert_eq!(grid.as_input()?.as_ptr(), start);
    assert_eq!(grid.as_output()?.as_mut().as_ptr(), start);
    Ok(())
}

#[test]
fn an_output_also_serves_as_an_input_and_as_a_slice() -> Result<()> {
    let (mut grid, mut read) = (array![[1, 2], [3, 4]], [0; 2]);
    let mut column = grid.column_mut(1);
    let mut elements = column.as_output()?;
    device().upload(&[7, 8])?.copy_to_slice(&mut elements)?;
    kernels::number(&device(), &elements, &mut read)?;
    drop(elements);
    assert_eq!((grid, read), (array![[1, 7], [3, 8]], [7, 108]));
    Ok(())
}

#[test]
fn broadcast_and_shared_arrays_keep_their_meaning() -> Result<()> {
    let (row, shared) = (array![1, 2], ArcArray::zeros((2, 2)));
    let (rows, mut own) = (row.broadcast((2, 2)).unwrap(), shared.clone());
    kernels::number(&device(), &rows.as_input()?, &mut own.as_output()?)?;
    assert_eq!(
        (own, shared.sum()),
        (array![[1, 102], [201, 302]].into(), 0)
    );

    let endless = row.broadcast((1 << 57, 2)).unwrap();
    assert_eq!(endless.as_input().unwrap_err().kind(), OutOfMemory);
    Ok(())
}

#[test]
fn a_refused_call_leaves_a_copied_view_as_it_was() -> Result<()> {
    let mut grid = array![[1, 2], [3, 4]];
    let call = kernels::number(&device(), &[0], &mut grid.column_mut(1).as_output()?);
    assert_eq!(call.unwrap_err().kind(), Argument);
    assert_eq!(grid, array![[1, 2], [3, 4]]);
    Ok(())
}

#[test]
fn an_array_chooses_a_template_s_instance() -> Result<()> {
    let mut grid = array![[1_f32, 2.0], [3.0, 4.0]];
    kernels::stretch(
        &device(),
        2.0,
        &mut grid.index_axis_mut(Axis(1), 0).as_output()?,
    )?;
    assert_eq!(grid, array![[2.0, 2.0], [6.0, 4.0]]);
    Ok(())
}

#[test]
fn complex_numbers_go_in_from_every_kind_of_memory() -> Result<()> {
    let (device, i) = (device(), Complex32::I);
    let from = [Complex32::new(1.0, 2.0), Complex32::new(3.0, 4.0)];
    let (mut to, turned) = (vec![Complex32::ZERO; 2], from.map(|it| it * i));
    let back: Complex32 = kernels::turn(&device, i.into(), from.as_input(), to.as_output())?.into();
    assert_eq!((back, &*to), (-i, &turned[..]));

    let (there, mut result) = (device.upload(&to)?, device.zeroed::<Complex32>(2)?);
    kernels::turn(
        &device,
        back.into(),
        &there.as_input(),
        &mut result.as_output(),
    )?;
    assert_eq!(result.to_vec()?, from);

    let mut grid = Array2::<Complex32>::zeros((2, 2));
    kernels::turn(
        &device,
        i.into(),
        &result.slice(..).as_input(),
        &mut grid.diag_mut().as_output()?,
    )?;
    assert_eq!(grid.diag().to_vec(), turned);

    let mut one = Complex64::new(1.0, -2.0);
    kernels::twice(&device, one.as_output())?;
    assert_eq!(one, Complex64::new(2.0, -4.0));
    Ok(())
}

#[test]
fn halves_go_in_from_every_kind_of_memory() -> Result<()> {
    let (device, by) = (device(), f16::from_f32(-1.5));
    let (from, mut pinned) = ([0.5, 3.0].map(f16::from_f32), device.pinned::<f16>(2)?);
    kernels::scale(&device, by.as_input(), from.as_input(), pinned.as_output())?;
    assert_eq!(*pinned, from.map(|it| it * by));

    let (column, mut buffer) = (
        array![[from[0], by], [from[1], by]],
        device.zeroed::<f16>(3)?,
    );
    kernels::scale(
        &device,
        by.as_input(),
        &column.column(0).as_input()?,
        &mut buffer.slice_mut(1..).as_output(),
    )?;
    assert_eq!(buffer.to_vec()?, [f16::ZERO, pinned[0], pinned[1]]);

    let mut wide = [0.0];
    kernels::widen(&device, [bf16::from_f32(-2.5)].as_input(), &mut wide)?;
    assert_eq!(wide, [-2.5]);
    Ok(())
}

#[test]
fn a_wrapper_still_tells_a_buffer_its_elements() -> Result<()> {
    let (device, by) = (device(), [1.0, 0.0].into());
    let (mut bits, mut numbers) = (device.zeroed(1)?, device.zeroed(1)?);
    kernels::scale(&device, &0x3c00, &[0x4000], &mut bits)?;
    kernels::turn(&device, by, &[by], &mut numbers)?;
    assert_eq!((bits.to_vec()?[0], numbers.to_vec()?[0]), (0x4000, by));
    Ok(())
}
