//! Array reductions, whose private copies are on each thread's stack.

use crate::refused;
use offload_runtime::{Device, ErrorKind, Result};
use offload_safe_tests::cpu_only::histogram;

#[test]
fn an_array_too_large_for_a_stack_is_an_error() -> Result<()> {
    let (d, mut bins) = (&Device::cpu()?, vec![0; 4_000_000]);
    histogram(d, &[1, 65535, 1], &mut bins[..65536])?;
    assert_eq!([bins[0], bins[1], bins[65535]], [0, 2, 1]);
    refused(
        histogram(d, &[1], &mut bins),
        ErrorKind::Argument,
        "room for 65536 elements",
    );
    Ok(())
}
