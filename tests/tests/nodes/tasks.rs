//! Tasks on one GPU, and the memory that lets their copies overlap.

use crate::on;
use offload_tests::FakeGpus;

#[test]
fn two_tasks_are_in_flight_at_once_on_different_streams() {
    // The driver lets neither task's work finish until the other's is queued too.
    for (work, tasks) in [
        ("launch,launch", "slices+slices"),
        ("launch,launch", "resident+resident"),
        ("launch,copy-to", "resident+upload"),
        ("launch,copy-from", "resident+download"),
        ("copy-to,copy-from", "upload+download"),
    ] {
        let gpus = FakeGpus::h100();
        let outcome = on(&gpus, "", &format!("gpu twice together={work}:{tasks}"));
        assert_eq!(outcome.stdout, "[2, 4, 6]\nboth done\n", "{outcome}");
        let (first, second) = work.split_once(',').unwrap();
        let is_it = |event: &String| {
            let (streams, seen) = event["device=0 streams=".len()..]
                .split_once(" work=")
                .unwrap();
            let (earlier, later) = streams.split_once(',').unwrap();
            earlier != later && (seen == work || seen == format!("{second},{first}"))
        };
        assert!(gpus.events("overlap").iter().any(is_it), "{}", gpus.log());
    }
}

#[test]
fn pinned_memory_is_the_driver_s_and_is_copied_directly() {
    let gpus = FakeGpus::new(crate::TWO);
    let outcome = on(&gpus, "OFFLOAD_DEVICE=gpu:1", "best pinned");
    assert_eq!(outcome.stdout, "[2, 4, 0]\n");
    assert_eq!(gpus.events("direct"), ["device=1 bytes=12"; 2]);
    assert_eq!(
        [gpus.events("pin"), gpus.events("unpin")],
        [["device=1"; 2]; 2]
    );
    assert_eq!(gpus.events("overlap"), [""; 0]);
}

#[test]
fn a_failure_around_pinned_memory_is_an_error() {
    let gpus = FakeGpus::h100();
    let outcome = on(&gpus, "", "gpu fail=cuMemAllocHost=2@2 pinned pinned");
    assert_eq!(outcome.stderr, "");
    outcome.says(&[
        "OutOfMemory: cannot allocate 12 bytes on the host, pinned for Fake H100",
        "[2, 4, 0]",
    ]);
    for call in ["cuMemAllocHost", "cuLaunchKernel", "cuMemFreeHost"] {
        let outcome = on(&gpus, "", &format!("gpu fail={call}=700 pinned pinned"));
        let last = outcome.stdout.lines().last().unwrap();
        assert!(
            last.starts_with("Driver: ") && last.contains("error 700"),
            "{outcome}"
        );
    }
}

#[test]
fn a_task_returns_the_failure_of_a_raw_call() {
    let steps = "gpu fail=cuLaunchKernel=700 raw-task";
    on(&FakeGpus::h100(), "", steps)
        .says(&["Driver: the driver of Fake H100 (sm_90) reports error 700"]);
}
