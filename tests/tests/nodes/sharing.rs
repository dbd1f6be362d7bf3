//! A process takes no more of a shared node than it uses.

use crate::{TWO, on, ordinals};
use offload_tests::FakeGpus;

const THREE: &str = "A:90:256,B:90:256,C:90:256";

#[test]
fn a_run_on_cpu_opens_no_gpu() {
    let gpus = FakeGpus::new(TWO);
    let outcome = on(&gpus, "OFFLOAD_DEVICE=cpu", "best twice all name gpu");
    assert_eq!(
        (
            outcome.stdout.matches("host-offload").count(),
            &*outcome.stderr
        ),
        (4, "")
    );
    outcome.says(&["[2, 4, 6]", "OFFLOAD_DEVICE=cpu keeps every GPU closed"]);
    assert_eq!(gpus.log(), "", "the driver was started");

    on(&gpus, "", "cpu twice round-robin").says(&["[2, 4, 6]"]);
    assert_eq!(gpus.events("open"), [""; 0]);
}

#[test]
fn a_rank_holds_only_its_own_gpu() {
    for variables in [
        "OMPI_COMM_WORLD_LOCAL_RANK=1 SLURM_LOCALID=0",
        "PALS_LOCAL_RANKID=4 PALS_RANKID=9",
        "PMI_LOCAL_RANK=1 PMI_SIZE=8",
        "FLUX_TASK_LOCAL_ID=1 FLUX_JOB_SIZE=8 SLURM_LOCALID=0",
        "SLURM_LOCALID=1 SLURM_PROCID=5 PMI_RANK=5",
        "OFFLOAD_DEVICE=gpu:1",
    ] {
        let gpus = FakeGpus::new(THREE);
        let outcome = on(&gpus, variables, "rank name twice total tasks");
        assert_eq!(outcome.stdout, "1 B\n[2, 4, 6]\ntotal 6\nsum 28\n");
        assert_eq!(outcome.stderr, "");
        let mut opened = ordinals(&gpus, "open");
        opened.dedup();
        assert_eq!(opened, [1], "{variables}");
    }
}

#[test]
fn a_gpu_that_was_left_closed_opens_on_demand_with_its_limits() {
    for (variables, first) in [("SLURM_LOCALID=0", "rank"), ("", "cpu gpu")] {
        let gpus = FakeGpus::new(TWO);
        let variables = format!("{variables} LIBOMPTARGET_STACK_SIZE=4096");
        let outcome = on(
            &gpus,
            &variables,
            &format!("{first} upload gpus move download twice"),
        );
        assert_eq!(outcome.stdout, "[1, 2, 3]\n[2, 4, 6]\n[2, 4, 6]\n");
        assert_eq!(outcome.stderr, "");
        assert_eq!(ordinals(&gpus, "copy-between"), [1]);
        assert_eq!(
            gpus.events("limit"),
            [0, 1].map(|gpu| format!("device={gpu} kind=0 value=4096"))
        );
    }
}

#[test]
fn ranks_without_a_local_rank_say_so_once() {
    let gpus = FakeGpus::new(TWO);
    for (variables, sign) in [
        ("PMI_SIZE=4 PMI_RANK=0", "PMI_SIZE=4"),
        ("PMIX_RANK=3", "PMIX_RANK=3"),
        // A launcher inside a Slurm job, whose own rank every process inherits.
        ("PMI_RANK=2 SLURM_PROCID=0 SLURM_LOCALID=0", "PMI_RANK=2"),
    ] {
        let outcome = on(&gpus, variables, "rank rank name").says(&[sign, "0 A"]);
        assert_eq!(
            outcome
                .stderr
                .matches("no variable gives the local rank")
                .count(),
            1
        );
    }
    assert_eq!(on(&gpus, "PMI_SIZE=1 PMI_RANK=0", "rank").stderr, "");
}

#[test]
fn a_busy_or_broken_gpu_costs_only_itself() {
    for fault in [
        "FAKE_CUDA_FAIL_OPEN=1",
        "FAKE_CUDA_FAIL=cuStreamCreate=2@1+/1",
    ] {
        let gpus = FakeGpus::new(THREE);
        let outcome = on(&gpus, fault, "gpus name routines").says(&["did not open B (sm_90)"]);
        assert_eq!(outcome.stdout, "0 A\n1 C\nline 0\nline 0\n");
        assert!(!ordinals(&gpus, "launch").contains(&1));

        // Ranks keep the numbers that they share, and one whose GPU fails takes the next.
        let outcome = on(
            &gpus,
            &format!("{fault} SLURM_LOCALID=1"),
            "rank name twice gpus name",
        );
        assert_eq!(outcome.stdout, "2 C\n[2, 4, 6]\n0 A\n2 C\n");
        outcome.says(&["offload: using C (sm_90): the runtime did not open B (sm_90)"]);
    }
}

#[test]
fn a_busy_gpu_does_not_give_its_image_to_another() {
    for list in [
        "Busy:90:256,A:80:256,B:90:256",
        "Busy:80:256,A:90:256,B:80:256",
    ] {
        for steps in ["gpus twice", "load-driver gpus twice"] {
            let outcome = on(&FakeGpus::new(list), "FAKE_CUDA_FAIL_OPEN=0", steps);
            assert_eq!(outcome.stdout, "[2, 4, 6]\n".repeat(2));
        }
    }
    for list in [
        "A:80:256,Busy:90:256,B:90:256",
        "A:90:256,Busy:80:256,B:80:256",
    ] {
        let outcome = on(&FakeGpus::new(list), "FAKE_CUDA_FAIL_OPEN=1", "gpus twice");
        assert_eq!(outcome.stdout, "[2, 4, 6]\n".repeat(2));
    }
}

#[test]
fn a_gpu_that_the_driver_cannot_describe_costs_only_itself() {
    let gpus = FakeGpus::new(TWO);
    let fault = "FAKE_CUDA_FAIL=cuDeviceGetAttribute=999/0";
    on(&gpus, fault, "best name total").says(&[
        "0 B\ntotal 6",
        "cannot use GPU 0 (unknown): the NVIDIA driver fails",
    ]);
    assert_eq!(ordinals(&gpus, "launch"), [1]);
}
