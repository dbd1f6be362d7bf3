//! OpenMP's tasks from threads that then end, and the threads of `Device::spawn`.

use crate::{BUILDS, both_llvms, command, number, on_cpu, on_gpu};
use offload_tests::{LLVMS, llvm, run};

#[test]
fn threads_that_made_tasks_may_end() {
    for build in &*BUILDS {
        for how in ["tasks", "nowait", "raw-tasks", "raw-nowait", "host-tasks"] {
            on_cpu(build, &format!("short-threads 20 {how}")).ok();
        }
    }
}

#[test]
fn threads_that_launched_on_a_gpu_without_waiting_may_end() {
    for how in ["nowait", "raw-nowait"] {
        on_gpu(&format!("short-threads 8 {how}")).ok();
    }
}

#[test]
fn threads_may_end_in_a_program_that_had_libomp_already() {
    let mut program = command(&BUILDS[0], &[], "short-threads 20 tasks");
    run(program.env("LD_PRELOAD", llvm(LLVMS[0]).libomp)).ok();
}

#[test]
fn the_memory_of_ended_threads_is_given_back() {
    for build in both_llvms() {
        // Each of the 400 threads has 1 MiB for its tasks, and so has each of the 8 workers.
        let mib = number(on_cpu(build, "short-threads 100 host-tasks"));
        assert!(mib < 60, "{mib} MiB are in use");
    }
}

#[test]
fn a_task_that_can_get_no_thread_is_an_error() {
    on_cpu(&BUILDS[0], "without-threads").ok().says(&[
        "cannot start a thread for a task: ",
        "help: raise the process's limits",
        "OutOfMemory, then 2",
    ]);
}

#[test]
fn a_forked_child_has_threads_of_its_own_for_tasks() {
    let outcome = on_cpu(&BUILDS[0], "tasks-after-fork");
    outcome.ok().says(&["task ran in the child"]);
}
