//! Kernels that are right, and must not raise an alarm under any seed.

use crate::{DEBUG, RELEASE, command};
use offload_tests::FakeGpus;

#[test]
fn they_compute_what_the_host_does() {
    let sources = [
        include_str!("kernels/constructs.c"),
        include_str!("kernels/loops.c"),
        include_str!("kernels/numbers.c"),
    ];
    let lines = sources.iter().flat_map(|source| source.lines());
    let functions =
        Vec::from_iter(lines.filter_map(|line| line.strip_prefix("NAMED(")?.strip_suffix(") {")));
    assert!(functions.len() >= 12);
    for function in functions {
        for (project, seed) in [(&DEBUG, "1"), (&RELEASE, "2"), (&RELEASE, "3")] {
            FakeGpus::h100().compute(command(project, function).env("FAKE_CUDA_SEED", seed));
        }
    }
}

#[test]
fn printf_is_seen_before_what_the_host_prints_next() {
    for project in [&DEBUG, &RELEASE] {
        assert_eq!(
            FakeGpus::h100()
                .compute(&mut command(project, "prints"))
                .stdout,
            "before\n-7 18446744073709551615  2.50 1e+100 x [text  ] 0xff 100%\nafter\n"
        );
    }
}

#[test]
fn the_seed_decides_the_order_of_threads() {
    let order = |seed| {
        let mut program = command(&RELEASE, "prints_its_order");
        FakeGpus::h100()
            .compute(program.env("FAKE_CUDA_SEED", seed))
            .stdout
    };
    assert_eq!(order("1").lines().count(), 4 * 32);
    assert_eq!(order("1"), order("1"));
    assert_ne!(order("1"), order("2"));
}
