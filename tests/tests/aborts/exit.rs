//! The end of a program whose other threads are still at work.

use crate::{BUILDS, both_llvms, on_cpu, on_gpu};
use offload_tests::Outcome;
use std::fs;

#[track_caller]
fn orderly(outcome: Outcome) -> Outcome {
    assert_eq!(outcome.status.code(), Some(42), "{outcome}");
    assert!(outcome.stderr.is_empty(), "{outcome}");
    outcome.says(&["handler ran", "stream flushed"])
}

#[test]
fn a_program_may_end_while_threads_run_kernels() {
    for build in &*BUILDS {
        for how in ["teams", "nowait", "host-tasks", "new-threads", "endless"] {
            for end in ["return", "exit"] {
                orderly(on_cpu(build, &format!("{end} {how}")));
            }
        }
    }
}

#[test]
fn a_program_may_end_while_a_thread_loads_the_runtime() {
    for build in both_llvms() {
        for micros in (0..30_000).step_by(1500) {
            orderly(on_cpu(build, &format!("return-while-loading {micros}")));
        }
    }
}

#[test]
fn a_program_may_end_while_threads_use_a_gpu() {
    for how in ["teams", "outside-run", "endless"] {
        orderly(on_gpu(&format!("return {how}")));
    }
}

#[test]
fn libomp_leaves_no_file_behind() {
    for build in both_llvms() {
        let outcome = orderly(on_cpu(build, "exit teams"));
        let id = outcome.stdout.lines().next().unwrap();
        let start = format!("__KMP_REGISTERED_LIB_{id}_");
        for file in fs::read_dir("/dev/shm").unwrap() {
            let name = file.unwrap().file_name();
            assert!(!name.to_string_lossy().starts_with(&start), "{name:?}");
        }
    }
}
