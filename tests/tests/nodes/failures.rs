//! What the driver fails at is an error: no abort, and no success.

use crate::{PROJECT, TWO, built, on, ordinals, steps_of};
use offload_tests::FakeGpus;

const ONE: &str = "A:90:256";

/// A library such as cudarc may have opened the driver first, which leaves no room for the hooks.
const STARTS: [&str; 2] = ["best", "load-driver best"];

#[test]
fn cpu_keeps_its_meaning_when_no_gpu_opens() {
    let (gpus, busy) = (FakeGpus::new(ONE), "FAKE_CUDA_FAIL_OPEN=0");
    assert_eq!(
        on(&gpus, busy, "best copies twice").stdout,
        "copies 1\n[2, 4, 6]\n"
    );
    let requires = "#pragma omp requires unified_shared_memory\n";
    let shared = built("nodes-shared-memory", "sm_90,cpu", requires);
    let outcome = steps_of(&shared, &gpus, busy, "best copies").ok();
    assert_eq!(outcome.stdout, "copies 0\n");
}

#[test]
fn an_image_that_the_driver_refuses_is_an_error() {
    let refusal = "the driver refuses the sm_90 code of `kernels` on A (sm_90) with error 222";
    let gpus = FakeGpus::new(TWO);
    for start in STARTS {
        let all = "FAKE_CUDA_FAIL=cuModuleLoadDataEx=222";
        let outcome = on(&gpus, all, &format!("{start} name twice gpu"));
        assert!(
            outcome
                .stdout
                .starts_with("2 host-offload device\n[2, 4, 6]\nNoImage: ")
        );
        assert!(outcome.stdout.contains(refusal) && outcome.stderr.contains(refusal));

        let outcome = on(
            &gpus,
            &format!("{all}@1+/0"),
            &format!("{start} name twice kind-of=0"),
        );
        assert!(
            outcome.stdout.starts_with("1 B\n[2, 4, 6]\nNoImage: "),
            "{outcome}"
        );
    }
    steps_of(
        &PROJECT,
        &gpus,
        "FAKE_CUDA_FAIL=cuModuleLoadDataEx=222",
        "bare-round-robin",
    )
    .failed()
    .says(&[refusal]);
}

#[test]
fn a_copy_that_fails_late_is_an_error_and_the_other_gpu_goes_on() {
    for start in STARTS {
        // The first wait is the loader's own check, and the second is the copy's.
        let steps = format!(
            "{start} upload fail=cuStreamSynchronize=700@2/0 download download twice drop gpus upload"
        );
        let outcome = on(&FakeGpus::new(TWO), "", &steps);
        let lines = Vec::from_iter(outcome.stdout.lines());
        let failure = "Transfer: cannot copy 12 bytes from A (sm_90) to the host: the driver of A (sm_90) reports error 700";
        assert!(
            lines[..2].iter().all(|line| line.starts_with(failure)),
            "{outcome}"
        );
        assert_eq!(lines[2], "[7, 7, 7]");
        assert!(
            lines[3].starts_with("Driver: cannot call `twice`"),
            "{outcome}"
        );
    }
    let steps = "gpus upload fail=cuStreamSynchronize=700@2/0 download fail= best kind-of=1";
    on(&FakeGpus::new(TWO), "", steps).says(&["error 700", "\nG\n"]);
}

#[test]
fn c_hears_of_a_copy_that_fails() {
    let (gpus, fault) = (FakeGpus::new(ONE), "best fail=cuStreamSynchronize=700@3");
    on(&gpus, "", &format!("{fault} bare-copy-status")).says(&["status -1", "error 700"]);
    on(&gpus, "", &format!("{fault} copy-status")).says(&["Driver: ", "error 700"]);
}

/// Fails each call of each function in turn, with an error that spoils the context and one that
/// does not. A call then gives the right result or an error, and never bytes that nothing wrote.
#[test]
fn no_failed_copy_launch_or_wait_gets_past_a_safe_call() {
    let functions = [
        "cuMemcpyHtoDAsync",
        "cuMemcpyDtoHAsync",
        "cuLaunchKernel",
        "cuStreamSynchronize",
        "cuMemAlloc",
        "cuModuleGetFunction",
        "cuFuncGetAttribute",
        "cuCtxSetCurrent",
        "cuEventCreate",
        "cuStreamCreate",
    ];
    for (function, code) in functions.iter().flat_map(|name| [(name, 700), (name, 1)]) {
        for call in 1.. {
            // On a shared node, streams and events are made only when they are needed.
            let gpus = FakeGpus::new(TWO);
            let steps = format!("best fail={function}={code}@{call} twice total");
            let outcome = on(&gpus, "SLURM_LOCALID=0", &steps);
            let lines = Vec::from_iter(outcome.stdout.lines());
            if gpus.events("fail").is_empty() {
                assert!(call > 1 && lines == ["[2, 4, 6]", "total 6"], "{outcome}");
                break;
            }
            let is_error = |line: &&str| line.contains(&format!("reports error {code}"));
            let twice_is_honest = match lines[0] {
                "[2, 4, 6]" => true,
                "[7, 7, 7]" => is_error(&lines[1]),
                _ => false,
            };
            let total = lines.last().unwrap();
            assert!(
                twice_is_honest && (*total == "total 6" || is_error(total)),
                "{outcome}"
            );
        }
    }
}

#[test]
fn a_loop_that_waits_for_a_failed_gpu_ends() {
    steps_of(
        &PROJECT,
        &FakeGpus::new(ONE),
        "",
        "best fail=cuLaunchKernel=700 until-done",
    )
    .failed()
    .says(&["offload: error: the driver of A (sm_90) reports error 700"]);
}

#[test]
fn nowait_works_whoever_loaded_libomp() {
    for start in ["best", "start-libomp best"] {
        let gpus = FakeGpus::new(ONE);
        assert_eq!(on(&gpus, "", &format!("{start} tasks")).stdout, "sum 28\n");
        assert_eq!(gpus.events("launch").len(), 8);
    }
}

#[test]
fn a_launch_needs_no_context_on_its_thread() {
    for start in STARTS {
        let gpus = FakeGpus::new(TWO);
        let steps = format!("{start} gpus twice upload resident-from-a-new-thread");
        assert_eq!(on(&gpus, "", &steps).stdout, "[2, 4, 6]\n".repeat(4));
        assert_eq!(ordinals(&gpus, "launch"), [0, 1, 0, 1]);
    }
}
