//! C sees the devices of the kind that it runs on, and the host.

use crate::{PROJECT, TWO, built, on, ordinals, steps_of};
use offload_tests::{FakeGpus, LLVMS};

const ON_CPUS: &str = "4 devices, host 4: c c c c, then h\n";

#[test]
fn work_is_spread_over_the_gpus_alone() {
    for (variables, steps) in [
        ("", "best round-robin"),
        ("", "bare-round-robin"),
        ("", "cpu gpu round-robin"),
        ("OFFLOAD_DEVICE=gpu", "best round-robin"),
        ("OFFLOAD_DEVICE=gpu:1", "best round-robin"),
        ("SLURM_LOCALID=1", "rank round-robin"),
    ] {
        let gpus = FakeGpus::new(TWO);
        let outcome = on(&gpus, variables, steps);
        assert_eq!(outcome.stdout, "2 devices, host 2: G G G G, then h\n");
        assert_eq!(outcome.stderr, "");
        assert_eq!(ordinals(&gpus, "launch"), [0, 1, 0, 1]);
    }
}

#[test]
fn work_on_cpu_stays_there() {
    let gpus = FakeGpus::new(TWO);
    for (variables, steps) in [
        ("", "gpu cpu round-robin"),
        ("OFFLOAD_DEVICE=cpu", "best round-robin"),
        ("OFFLOAD_DEVICE=cpu", "bare-round-robin"),
    ] {
        assert_eq!(on(&gpus, variables, steps).stdout, ON_CPUS);
    }
    assert_eq!(gpus.events("launch"), [""; 0]);
}

#[test]
fn every_routine_agrees_on_every_device() {
    // In the last, the driver's order is not the runtime's, and one GPU has no code.
    for (list, usable) in [
        ("A:90:256", 1),
        (TWO, 2),
        ("Old:70:256,A:90:256,B:80:256,C:90:256,D:86:256", 4),
    ] {
        for variables in ["", "SLURM_LOCALID=0"] {
            assert_eq!(
                on(&FakeGpus::new(list), variables, "all routines kind-of-id").stdout,
                "line 0\n".repeat(usable + 4) + &"G\n".repeat(usable) + &"c\n".repeat(4)
            );
        }
    }
}

#[test]
fn every_routine_agrees_on_the_newest_llvm() {
    let project = built("nodes-cpu", "cpu", "").llvm(LLVMS[1]);
    project.build().ok();
    let outcome = steps_of(
        &project,
        &FakeGpus::new(TWO),
        "",
        "all routines cpu round-robin",
    );
    assert_eq!(outcome.ok().stdout, "line 0\n".repeat(4) + ON_CPUS);
}

#[test]
fn a_number_past_the_gpus_is_never_the_cpu_in_silence() {
    let gpus = FakeGpus::new(TWO);
    on(&gpus, "", "best kind-of=3").says(&["NoDevice: there is no device 3: the program has 2"]);
    on(&gpus, "OMP_DEFAULT_DEVICE=2", "best name").says(&[
        "2 host-offload",
        "OMP_DEFAULT_DEVICE=2 is past the last GPU",
    ]);
    let variables = "OFFLOAD_DEVICE=gpu CUDA_VISIBLE_DEVICES=";
    steps_of(&PROJECT, &gpus, variables, "bare-round-robin")
        .failed()
        .says(&["OFFLOAD_DEVICE=gpu: no GPU can be used", "hides every"]);
}

#[test]
fn an_id_from_rust_names_its_device_outside_run() {
    let gpus = FakeGpus::new(TWO);
    let outcome = on(&gpus, "", "all bare-kind-of-id");
    assert_eq!([outcome.stdout, outcome.stderr], ["G\nG\nc\nc\nc\nc\n", ""]);
    on(&gpus, "", "all bare-round-robin bare-kind-of-id").says(&[
        "2 devices, host 2: G G G G, then h\nG\nG\nh\nc\nc\nc\n",
        "`device(2)` is the host here",
    ]);
}

#[test]
fn a_region_outside_run_does_not_pass_over_the_wanted_gpu_in_silence() {
    let gpus = FakeGpus::new(TWO);
    on(&gpus, "OFFLOAD_DEVICE=gpu:1", "bare-round-robin").says(&["set OMP_DEFAULT_DEVICE=1"]);
    steps_of(&PROJECT, &gpus, "OFFLOAD_DEVICE=gpu:7", "bare-round-robin")
        .failed()
        .says(&["there is no GPU 7"]);
}
