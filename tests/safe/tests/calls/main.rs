//! Calls on the best device of this machine, through both builds of the kernels.

// Each suite is compiled once for each build.
#![allow(clippy::duplicate_mod)]

mod buffers;
mod raw;
mod tasks;

use offload_runtime::{Device, ErrorKind, Result};

#[path = "."]
mod copying {
    use offload_safe_tests::copying as kernels;
    const IN_PLACE: bool = false;
    mod clauses;
    mod handles;
    mod model;
    mod shapes;
    mod structs;
    mod templates;
}

#[path = "."]
mod in_place {
    use offload_safe_tests::in_place as kernels;
    const IN_PLACE: bool = true;
    mod clauses;
    mod handles;
    mod model;
    mod shapes;
    mod structs;
    mod templates;
}

fn device() -> Device {
    Device::best().unwrap()
}

fn other_device() -> Device {
    Device::all()
        .unwrap()
        .into_iter()
        .rfind(|other| *other != device())
        .unwrap()
}

#[track_caller]
fn refused<T>(result: Result<T>, kind: ErrorKind, text: &str) {
    let error = result.err().expect("it should fail");
    assert!(
        error.kind() == kind && error.to_string().contains(text),
        "{error}"
    );
}
