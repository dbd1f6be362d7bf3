//! The emulator can fail, and says where.

use crate::{DEBUG, RELEASE, command};
use offload_tests::{FakeGpus, run};

/// A function of `kernels/faults.c`, its error, and what the report must say.
const FAULTS: [(&str, u32, &[&str]); 11] = [
    (
        "host_pointer",
        700,
        &[
            "is it a host pointer?",
            "block [0, 0, 0], thread [0, 0, 0]",
            "`st.",
        ],
    ),
    (
        "overrun",
        700,
        &[
            "at offset 4000 of an allocation of 4000 bytes",
            "block [10, 0, 0], thread [0, 0, 0]",
        ],
    ),
    (
        "use_after_free",
        700,
        &["in a freed allocation of 64 bytes"],
    ),
    ("other_gpu", 700, &["belong to GPU 1"]),
    ("misaligned", 716, &["is not aligned to 4 bytes"]),
    ("missing_barrier", 719, &["a race on the shared variable"]),
    (
        "split_barrier",
        702,
        &[
            "a deadlock",
            "32 waiting",
            "`barrier.sync 1`",
            "`barrier.sync 2, 64`",
        ],
    ),
    (
        "endless_spin",
        702,
        &["a deadlock", "64 spinning", "`ld.volatile"],
    ),
    ("trap", 719, &["the kernel traps", "`trap`"]),
    // The device runtime prints the message itself, and then traps.
    ("assertion", 719, &["Assertion `two == 3` failed."]),
    (
        "unknown_instruction",
        715,
        &["an unknown instruction", "`pmevent 1`"],
    ),
];

#[test]
fn each_fault_is_caught_with_its_place() {
    let source = include_str!("kernels/faults.c");
    for (function, code, texts) in FAULTS {
        let line = source
            .lines()
            .position(|line| line.ends_with(&format!("// {function}")));
        let place = format!("kernels/faults.c:{}", line.unwrap() + 1);
        for (project, has_lines) in [(&DEBUG, true), (&RELEASE, false)] {
            let gpus = FakeGpus::new("A:90:64,B:90:64");
            let outcome = run(gpus.attach(&mut command(project, function)))
                .says(&["emulator: error on GPU 0: ", &format!("_{function}_l")])
                .says(texts);
            assert!(!outcome.status.success(), "{outcome}");
            assert!(
                !has_lines || outcome.stderr.contains(&place),
                "{place}: {outcome}"
            );
            assert_eq!(gpus.events("error"), [format!("device=0 code={code}")]);
            assert_eq!(gpus.events("ran"), [""; 0]);
        }
    }
}

#[test]
fn without_the_race_check_a_missing_barrier_gives_a_wrong_result() {
    let gpus = FakeGpus::h100();
    let mut program = command(&RELEASE, "missing_barrier");
    let outcome = run(gpus.attach(&mut program).env("FAKE_CUDA_CHECK_RACES", "0"));
    assert_eq!(outcome.status.code(), Some(1), "{outcome}");
    assert_eq!(gpus.events("ran").len(), 1);
}
