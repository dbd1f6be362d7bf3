//! The process's own resources.

use crate::{both_llvms, command, number, on_cpu, on_gpu};
use offload_tests::{LLVMS, MEMCHECK, for_memcheck, run};

#[test]
fn small_buffers_share_memory_mappings() {
    let outcomes = both_llvms().map(|build| on_cpu(build, "many-buffers"));
    for outcome in outcomes.into_iter().chain([on_gpu("many-buffers")]) {
        let added = number(outcome);
        assert!(added < 100, "2,000 buffers take {added} mappings");
    }
}

/// `tests/safe.rs` does this for the whole safe API, with the first LLVM.
#[test]
fn slices_and_ended_threads_touch_no_freed_memory_with_the_newest_llvm() {
    let [_, newest] = both_llvms();
    let mut program = command(newest, &MEMCHECK, "short-threads 3 nowait");
    run(for_memcheck(&mut program, LLVMS[1])).ok();
}
