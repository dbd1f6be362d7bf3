//! What a kernel can ask about its teams, and the calls that have nothing to do here.

use super::teams::{MOST_THREADS, positive};
use crate::exports;
use crate::launch::{Launch, with};

/// The running thread's number and the count of threads at a level, if it is in that level.
fn at_level(launch: &Launch, level: u32) -> Option<(u32, u32)> {
    let (thread, region) = (&launch.kernel.thread, launch.kernel.team.region.as_ref());
    let region = region.filter(|region| region.level == level);
    let place = region.map_or((0, 1), |it| (thread.id.number.into(), it.threads.value));
    (level <= thread.level).then_some(place)
}

exports! {
    fn omp_get_thread_num() -> u32 { with(|launch| launch.place_in_region().0) }
    fn omp_get_num_threads() -> u32 { with(|launch| launch.place_in_region().1.value) }
    fn omp_get_team_num() -> u32 { with(|launch| launch.place_in_league().0) }
    fn omp_get_num_teams() -> u32 { with(|launch| launch.place_in_league().1.value) }
    fn omp_get_max_threads() -> u32 { with(|launch| launch.threads_for(None).value) }
    fn omp_get_level() -> u32 { with(|launch| launch.kernel.thread.level) }
    fn omp_get_active_level() -> u32 { with(|launch| launch.kernel.team.region.is_some()).into() }
    fn omp_in_parallel() -> u32 { with(|launch| launch.kernel.team.region.is_some()).into() }

    fn omp_get_thread_limit() -> u32 {
        with(|launch| launch.kernel.team.thread_limit.unwrap_or(MOST_THREADS).min(MOST_THREADS))
    }

    fn omp_set_num_threads(threads: i32) {
        with(|launch| launch.kernel.thread.default_threads = positive(threads));
    }

    fn omp_get_ancestor_thread_num(level: u32) -> i32 {
        with(|launch| at_level(launch, level)).map_or(-1, |(number, _)| number as i32)
    }

    fn omp_get_team_size(level: u32) -> i32 {
        with(|launch| at_level(launch, level)).map_or(-1, |(_, count)| count as i32)
    }
}

/// Defines functions that return 0 or null, or whose result nobody reads.
macro_rules! nothing_to_do {
    ($($name:ident),* $(,)?) => {
        exports! { $(fn $name() -> usize { 0 })* }
    };
}

nothing_to_do! {
    // Only libomp needs the number, and processors or their order.
    __kmpc_global_thread_num, __kmpc_push_proc_bind, __kmpc_omp_reg_task_with_affinity,
    // The ends of what took nothing.
    __kmpc_for_static_fini, __kmpc_dispatch_deinit, __kmpc_end_master, __kmpc_end_masked,
    __kmpc_end_single, omp_destroy_lock, omp_destroy_nest_lock,
    // One thread runs an ordered loop.
    __kmpc_ordered, __kmpc_end_ordered, __kmpc_doacross_wait, __kmpc_doacross_post,
    // Every task has ended already.
    __kmpc_omp_taskwait, __kmpc_omp_taskwait_deps_51, __kmpc_omp_wait_deps, __kmpc_omp_taskyield,
    __kmpc_taskgroup, __kmpc_end_taskgroup, __kmpc_taskred_init, __kmpc_taskred_modifier_init,
    __kmpc_task_reduction_modifier_fini,
    // Nothing is cancelled, and all allocators are alike.
    __kmpc_cancel, __kmpc_cancellationpoint, __kmpc_init_allocator, __kmpc_destroy_allocator,
}
