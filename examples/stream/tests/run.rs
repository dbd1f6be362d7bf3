//! The program checks its own results, and the runtime's log shows how it got them.

use offload_tests::{Project, run};

/// How many kernels it launches, and how often it copies a whole array.
fn launches_and_copies(rounds: usize) -> [usize; 2] {
    let mut stream = Project::command(env!("CARGO_BIN_EXE_stream"));
    stream.args(["--len=1001", &format!("--rounds={rounds}")]);
    stream.envs([("OFFLOAD_DEVICE", "cpu"), ("LIBOMPTARGET_INFO", "48")]);
    let outcome = run(&mut stream).ok().says(&["triad", "GB/s", "verified"]);
    ["Launching kernel", "Size=8008,"].map(|text| outcome.stderr.matches(text).count())
}

#[test]
fn five_kernels_run_on_resident_data() {
    let [launches, copies] = launches_and_copies(1);
    assert!(launches == 5 && copies > 0, "{launches}, {copies}");
    assert_eq!(launches_and_copies(4), [20, copies]);
}
