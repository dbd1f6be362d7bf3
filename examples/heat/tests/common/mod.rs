use offload_tests::{Project, run};
use std::collections::BTreeSet;
use std::process::Command;

/// No count of devices or ranks in the tests divides it, so the strips differ in height.
pub const SIZE: usize = 15;

/// A command whose regions go to host-offload devices, each on one thread.
pub fn command(program: &str) -> Command {
    let mut command = Project::command(program);
    command.envs([
        ("CUDA_VISIBLE_DEVICES", ""),
        ("ROCR_VISIBLE_DEVICES", ""),
        ("OMP_TARGET_OFFLOAD", "mandatory"),
        ("OMP_NUM_THREADS", "1"),
    ]);
    command
}

pub fn on_devices(count: usize) -> Command {
    let mut heat = command(env!("CARGO_BIN_EXE_heat"));
    heat.args(["--devices", &count.to_string()]);
    heat
}

/// The grid that a solver settles at. The runtime's own log must show kernels on `devices` devices.
pub fn solve(mut solver: Command, size: usize, devices: usize) -> Vec<Vec<f64>> {
    let dir = tempfile::tempdir().unwrap();
    solver.current_dir(&dir).env("LIBOMPTARGET_INFO", "16");
    solver.args(["--size", &size.to_string(), "--digits=5", "--grid=grid.txt"]);
    let outcome = run(&mut solver).ok().says(&["verified"]);
    // Threads write to the log at once, but each prefix comes whole.
    let logged = outcome
        .stderr
        .split(" device ")
        .filter_map(|rest| rest.split_once(" info: ")?.0.parse().ok());
    assert_eq!(BTreeSet::from_iter(logged), BTreeSet::from_iter(0..devices));
    assert!(outcome.stderr.contains("Launching kernel"));
    assert!(
        std::fs::read(dir.path().join("heat.png"))
            .unwrap()
            .starts_with(b"\x89PNG")
    );

    let text = std::fs::read_to_string(dir.path().join("grid.txt")).unwrap();
    let row = |line: &str| Vec::from_iter(line.split(' ').map(|cell| cell.parse().unwrap()));
    let grid = Vec::from_iter(text.lines().map(row));
    assert_eq!(Vec::from_iter(grid.iter().map(Vec::len)), vec![size; size]);
    grid
}
