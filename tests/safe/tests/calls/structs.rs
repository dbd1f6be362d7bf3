//! Structs of pointers, and the memory that a pointer takes when it is handed on.

use super::kernels::{self, Chunk, Csr, Field, Large, Problem, Samples};
use crate::{device, other_device, refused};
use offload_runtime::ErrorKind::{Argument, WrongDevice};
use offload_runtime::{Device, Input, Result};

const MATRIX: Csr = Csr {
    rows: 2,
    entries: 3,
    starts: &[0, 1, 3],
    values: &[1.0, 20.0, 300.0],
};

fn every_sum<S, V>(device: &Device, matrix: Csr<S, V>) -> Result<[f64; 8]>
where
    S: Input<i32> + ?Sized,
    V: Input<f64> + ?Sized,
{
    Ok([
        kernels::sum(device, &matrix)?,
        kernels::sum_with_clauses(device, &matrix)?,
        kernels::sum_with_one_clause(device, &matrix)?,
        kernels::sum_by_value(device, matrix)?,
        kernels::sum_by_value_with_one_clause(device, matrix)?,
        kernels::sum_of_a_private_copy(device, matrix)?,
        kernels::sum_in_a_callee(device, &matrix)?,
        kernels::sum_from_a_team(device, matrix)?,
    ])
}

#[test]
fn regions_reach_slices_and_buffers_whatever_the_clauses() -> Result<()> {
    let device = device();
    assert_eq!(every_sum(&device, MATRIX)?, [321.0; 8]);
    let (starts, values) = (device.upload(MATRIX.starts)?, device.upload(MATRIX.values)?);
    let (rows, entries, values) = (2, 3, &values);
    let starts = &starts;
    let resident = Csr {
        rows,
        entries,
        starts,
        values,
    };
    assert_eq!(every_sum(&device, resident)?, [321.0; 8]);
    let starts = MATRIX.starts;
    let mixed = Csr {
        rows,
        entries,
        starts,
        values,
    };
    assert_eq!(every_sum(&device, mixed)?, [321.0; 8]);
    assert_eq!(kernels::last_row(&device, &mixed)?, 320.0);
    refused(
        kernels::sum(&other_device(), &mixed),
        WrongDevice,
        "`matrix.values`",
    );

    let empty = Csr {
        rows: 0,
        entries: 0,
        starts: &[0][..],
        values: &[][..],
    };
    assert_eq!(every_sum(&device, empty)?, [0.0; 8]);
    Ok(())
}

#[test]
fn a_wrong_length_names_its_field() {
    let (device, mut sums) = (device(), [0.0; 4]);
    let short = Csr {
        entries: 4,
        ..MATRIX
    };
    let text = "`matrix.values` has 3 elements, but needs `matrix.entries` = 4";
    refused(kernels::sum(&device, &short), Argument, text);
    let text = "`m.starts` has 3 elements, but needs `m.rows + 1` = 2";
    refused(
        kernels::sum_by_value(&device, Csr { rows: 1, ..MATRIX }),
        Argument,
        text,
    );
    let text = "`matrix.starts`, `matrix.rows + 1`, does not fit";
    refused(
        kernels::sum(
            &device,
            &Csr {
                rows: i32::MAX,
                ..MATRIX
            },
        ),
        Argument,
        text,
    );
    let text = "`lengths` has 3 elements, but needs `m.rows` = 2";
    refused(
        kernels::row_lengths(&device, &MATRIX, &mut [0; 3]),
        Argument,
        text,
    );
    let text = "a clause names the elements 0..5 of `m.values`, which has 3";
    refused(kernels::overrun(&device, &MATRIX, 2), Argument, text);
    for (inside, outside, len, text) in [
        (short, &MATRIX, 4, "`p.inside.values` has 3"),
        (MATRIX, &short, 4, "`p.outside.values` has 3"),
        (
            MATRIX,
            &MATRIX,
            3,
            "`p.sums` has 3 elements, but needs `p.inside.rows + p.outside.rows` = 4",
        ),
    ] {
        let (name, sums) = (c"", &mut sums[..len]);
        let mut problem = Problem {
            name,
            inside,
            outside,
            sums,
        };
        refused(kernels::nested(&device, &mut problem), Argument, text);
    }
}

#[test]
fn both_sides_write_to_a_struct() -> Result<()> {
    let (device, mut now, mut next) = (device(), [1.0, 2.0], [0.0; 2]);
    let mut field = Field {
        n: 2,
        now: &mut now,
        next: &mut next,
        is_started: 0,
        steps: 10,
        peak: 0.0,
    };
    kernels::advance(&device, &mut field, 2)?;
    assert_eq!((field.is_started, field.steps, field.peak), (1, 12, 25.0));
    assert_eq!((*field.now, *field.next), ([24.0, 25.0], [12.0, 13.0]));
    kernels::fill(&device, &mut field)?;
    assert_eq!((*field.now, field.steps), ([7.0; 2], 14));
    let text = "it left `field.now` pointing to other memory";
    refused(kernels::advance(&device, &mut field, 1), Argument, text);
    Ok(())
}

#[test]
fn structs_nest_by_value_and_by_pointer() -> Result<()> {
    let device = device();
    let (values, mut sums) = (device.upload(&[4.0, 5.0])?, device.zeroed(3)?);
    let outside = Csr {
        rows: 1,
        entries: 2,
        starts: &[0, 2],
        values: &values,
    };
    let mut problem = Problem {
        name: c"A",
        inside: MATRIX,
        outside: &outside,
        sums: &mut sums,
    };
    assert_eq!(kernels::nested(&device, &mut problem)?, 9.0);
    assert_eq!(problem.sums.to_vec()?, [1.0, 320.0, 65.0]);
    assert_eq!(kernels::nested_by_value(&device, &mut problem)?, 330.0);
    assert_eq!(kernels::nested_by_value(&device, problem)?, 330.0);
    Ok(())
}

#[test]
fn lambdas_and_changed_copies_reach_the_arrays() -> Result<()> {
    let (device, w) = (device(), &[1.0, 10.0]);
    for (number, function) in [
        kernels::in_a_lambda,
        kernels::copy_in_a_lambda,
        kernels::copy_with_a_null,
        kernels::copy_with_other_memory,
        kernels::with_other_memory,
    ]
    .into_iter()
    .enumerate()
    {
        let chunk = &mut [100.0, 200.0];
        function(&device, &mut Chunk { n: 2, chunk, w })?;
        assert_eq!(*chunk, [101.0, 210.0], "function {number}");
    }
    let (table, u) = ([0.0; 9000], &mut device.upload(&[100.0, 200.0])?);
    kernels::large_copy(&device, &mut Large { n: 2, table, u, w })?;
    assert_eq!(u.to_vec()?, [101.0, 210.0]);
    Ok(())
}

#[test]
fn a_struct_gets_its_lengths_from_another_declaration() -> Result<()> {
    let all = Samples {
        count: 2,
        data: &[1.0, 2.0],
    };
    assert_eq!(kernels::last_sample(&device(), all)?, 2.0);
    Ok(())
}

#[test]
fn a_pointer_that_is_tested_or_handed_on_takes_either_memory() -> Result<()> {
    let device = device();
    let (mut slice, mut buffer) = ([1, 2], device.upload(&[1, 2])?);
    macro_rules! negate {
        ($($function:ident $expected:expr),*) => {$(
            kernels::$function(&device, &mut slice)?;
            kernels::$function(&device, &mut buffer)?;
            assert_eq!((slice, buffer.to_vec()?), ($expected, $expected.to_vec()));
        )*};
    }
    negate!(negate [-1, -2], negate_in_a_callee [1, 2], negate_by_address [-1, -2]);
    kernels::negate_somewhere(&device, &mut slice)?;
    assert_eq!(slice, [1, 2]);
    assert_eq!(
        (kernels::negate_and_peek(&device, &mut slice)?, slice),
        (-1, [-1, -2])
    );
    assert_eq!(kernels::negate_and_peek(&device, &mut buffer)?, 1);
    assert_eq!(buffer.to_vec()?, [1, 2]);
    Ok(())
}

#[test]
fn one_number_can_stay_on_the_device() -> Result<()> {
    let device = device();
    let (mut resident, mut result) = (device.zeroed(2)?, Box::new(0.0));
    kernels::square(&device, &3.0, &mut resident.slice_mut(1..))?;
    // It still takes what a `&mut f64` would.
    kernels::square(&device, &resident.slice(1..), &mut result)?;
    assert_eq!(*result, 81.0);
    let text = "`result` has 2 elements, but needs 1";
    refused(
        kernels::square(&device, &&3.0, &mut resident),
        Argument,
        text,
    );
    Ok(())
}
