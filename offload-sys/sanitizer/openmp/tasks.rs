//! Tasks. Each runs at once, on the thread that makes it, which meets all its dependences.

use super::Unused;
use crate::launch::with;
use crate::{exports, memory, reports, system};

const HAS_DESTRUCTORS: i32 = 0x8;
/// Any private variable may follow the task's fields.
const ALIGN: usize = 64;

type Routine = unsafe extern "C" fn(i32, *mut Task) -> i32;
type Duplicate = unsafe extern "C" fn(*mut Task, *const Task, i32);

/// The start of the runtime's `kmp_task_t`.
#[repr(C)]
struct Task {
    shareds: usize,
    routine: Routine,
    part: i32,
    destructors: Routine,
}

/// Lies before its task.
#[repr(C, align(64))]
#[derive(Clone, Copy)]
struct Header {
    flags: i32,
    /// How many calls are running it. An untied task queues its own next part.
    depth: u32,
    task_size: usize,
    shareds_size: usize,
}

fn header(task: *mut Task) -> *mut Header {
    task.cast::<Header>().wrapping_sub(1)
}

fn allocate(new: Header) -> *mut Task {
    let size = size_of::<Header>() + new.task_size + new.shareds_size;
    let start = with(|launch| launch.allocate(size, ALIGN, true));
    if start == 0 {
        reports::give_up("there is no memory for a task", "give it less private data");
    }
    let task = system::pointer::<Task>(start + size_of::<Header>());
    // SAFETY: the block is new, and has room for both.
    unsafe {
        header(task).write(new);
        (*task).shareds = task.addr() + new.task_size;
    }
    task
}

/// # Safety
///
/// Here and below, `task` is from `allocate`, and the compiler's code has filled it in.
unsafe fn run(task: *mut Task) {
    // SAFETY: the caller's promise.
    unsafe {
        (*header(task)).depth += 1;
        ((*task).routine)(0, task);
        leave(task);
    }
}

unsafe fn leave(task: *mut Task) {
    let start = header(task);
    // SAFETY: the caller's promise.
    unsafe {
        (*start).depth -= 1;
        if (*start).depth > 0 {
            return;
        }
        if (*start).flags & HAS_DESTRUCTORS != 0 {
            ((*task).destructors)(0, task);
        }
    }
    if let Some(block) = memory::find(start.addr()) {
        with(|launch| launch.free(&block, start.addr(), memory::Source::Heap));
    }
}

/// One task takes all the iterations, which the pattern's bounds are already.
unsafe fn run_loop(pattern: *mut Task, duplicate: Option<Duplicate>) {
    // SAFETY: the caller's promise. The copy is as large as the pattern.
    unsafe {
        let sizes = *header(pattern);
        let task = allocate(sizes);
        let (shareds, size) = ((*task).shareds, sizes.task_size + sizes.shareds_size);
        task.cast::<u8>().copy_from(pattern.cast(), size);
        (*task).shareds = shareds;
        duplicate.inspect(|duplicate| duplicate(task, pattern, 1));
        run(task);
        (*header(pattern)).depth += 1;
        leave(pattern);
    }
}

exports! {
    fn __kmpc_omp_task_alloc(
        _: Unused, _: i32, flags: i32, task_size: usize, shareds_size: usize, routine: Routine
    ) -> *mut Task {
        let task_size = task_size.next_multiple_of(ALIGN);
        let task = allocate(Header { flags, depth: 0, task_size, shareds_size });
        // SAFETY: it is new, and has these fields.
        unsafe { ((*task).routine, (*task).part) = (routine, 0) };
        task
    }

    fn __kmpc_omp_task(_: Unused, _: i32, task: *mut Task) -> i32 {
        // SAFETY: compiled code passes its task.
        unsafe { run(task) };
        0
    }

    fn __kmpc_omp_task_with_deps(_: Unused, _: i32, task: *mut Task) -> i32 {
        // SAFETY: compiled code passes its task.
        unsafe { run(task) };
        0
    }

    fn __kmpc_omp_task_begin_if0(_: Unused, _: i32, task: *mut Task) {
        // SAFETY: compiled code passes its task.
        unsafe { (*header(task)).depth += 1 };
    }

    fn __kmpc_omp_task_complete_if0(_: Unused, _: i32, task: *mut Task) {
        // SAFETY: compiled code passes its task.
        unsafe { leave(task) };
    }

    fn __kmpc_taskloop(
        _: Unused, _: i32, task: *mut Task, _: i32, _: Unused, _: Unused, _: i64, _: i32, _: i32, _: u64,
        duplicate: Option<Duplicate>
    ) {
        // SAFETY: compiled code passes its task.
        unsafe { run_loop(task, duplicate) };
    }

    fn __kmpc_taskloop_5(
        _: Unused, _: i32, task: *mut Task, _: i32, _: Unused, _: Unused, _: i64, _: i32, _: i32, _: u64,
        _: i32, duplicate: Option<Duplicate>
    ) {
        // SAFETY: compiled code passes its task.
        unsafe { run_loop(task, duplicate) };
    }

    /// The thread's tasks run one after another, so they can add to the variable itself.
    fn __kmpc_task_reduction_get_th_data(_: i32, _: Unused, variable: usize) -> usize { variable }
}
