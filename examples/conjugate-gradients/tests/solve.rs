//! The program checks its own results, and the runtime's log shows where it got them.

use offload_tests::{Project, run};

#[test]
fn both_precisions_converge_on_the_device() {
    let mut solver = Project::command(env!("CARGO_BIN_EXE_conjugate-gradients"));
    solver.envs([("OFFLOAD_DEVICE", "cpu"), ("LIBOMPTARGET_INFO", "16")]);
    let outcome = run(solver.arg("--side=12")).ok();
    let outcome = outcome.says(&["f32: ", "f64: ", "144 unknowns", "verified"]);
    let steps = outcome
        .stdout
        .lines()
        .filter_map(|line| line.split(' ').nth(1)?.parse::<usize>().ok());
    // Each solver has three kernels of its own, and three for each step.
    let expected: usize = steps.map(|steps| 3 + 3 * steps).sum();
    assert_eq!(outcome.stderr.matches("Launching kernel").count(), expected);
}
