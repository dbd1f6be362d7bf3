//! The end of a program whose other threads are still at work.

use crate::{BUILDS, both_llvms, command, on_cpu, on_gpu};
use offload_tests::{Outcome, root, run, scratch};
use std::fs;
use std::process::Command;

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
fn a_program_may_end_while_tasks_run_and_wait() {
    for end in ["return-from-tasks", "exit-in-a-task"] {
        for how in ["teams", "endless"] {
            for build in both_llvms() {
                orderly(on_cpu(build, &format!("{end} {how}")));
            }
        }
    }
    for how in ["teams", "pinned", "endless"] {
        orderly(on_gpu(&format!("return-from-tasks {how}")));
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

#[test]
fn a_tool_hears_of_the_end_unless_threads_are_at_work() {
    let folder = tempfile::tempdir_in(scratch()).unwrap();
    let tool = folder.path().join("tool.so");
    let source = root().join("tests/tests/aborts/tool.c");
    run(Command::new("cc")
        .args(["-shared", "-fPIC", "-o"])
        .args([&tool, &source]))
    .ok();
    for variable in ["OMP_TOOL_LIBRARIES", "LD_PRELOAD"] {
        let with_tool = |args| run(command(&BUILDS[0], &[], args).env(variable, &tool));
        with_tool("short-threads 2 tasks")
            .ok()
            .says(&["tool finished"]);
        orderly(with_tool("return teams"));
    }
}
