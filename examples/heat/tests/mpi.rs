//! The solver under Open MPI, with every rank on this machine.

mod common;

use common::{SIZE, command, on_devices, solve};
use offload_tests::run;
use std::process::Command;

fn on_ranks(count: usize) -> Command {
    let mut mpirun = command("mpirun");
    mpirun.args([
        "-n",
        &count.to_string(),
        "--oversubscribe",
        "--timeout",
        "240",
    ]);
    // Ranks talk through shared memory, and the launcher on loopback.
    mpirun.envs([
        ("OMPI_MCA_pml", "ob1"),
        ("OMPI_MCA_btl", "self,vader"),
        ("OMPI_MCA_btl_vader_single_copy_mechanism", "none"),
        ("OMPI_MCA_oob_tcp_if_include", "lo"),
        ("OMPI_MCA_plm", "isolated"),
        ("OMPI_MCA_mpi_yield_when_idle", "1"),
    ]);
    // SAFETY: it has no preconditions.
    if unsafe { libc::geteuid() } == 0 {
        mpirun.arg("--allow-run-as-root");
    }
    mpirun.arg(env!("CARGO_BIN_EXE_heat-mpi"));
    mpirun
}

#[test]
fn two_and_four_ranks_give_the_grid_of_one_device() {
    let expected = solve(on_devices(1), SIZE, 1);
    for ranks in [2, 4] {
        assert_eq!(solve(on_ranks(ranks), SIZE, ranks), expected);
    }
}

#[test]
fn an_error_ends_every_rank() {
    run(on_ranks(2).arg("--size=1"))
        .failed()
        .says(&["--size of at least 2"]);
}
