//! Hears from the runtime, through OMPT, of each allocation and copy on a `cpu` device.

use crate::interface::{BEGIN, Event};
use crate::launch::with;
use crate::memory::{self, Source};
use crate::owner::Owner;
use crate::{reports, system};
use std::cell::Cell;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::mem::transmute;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

// The parts of omp-tools.h that are needed.
const ON_PARALLEL_BEGIN: c_int = 3;
const ON_PARALLEL_END: c_int = 4;
const ON_IMPLICIT_TASK: c_int = 7;
const ON_DATA_OPERATION: c_int = 34;
const ALLOCATE: c_int = 1;
const TO_DEVICE: c_int = 2;
const FROM_DEVICE: c_int = 3;
const ASYNC: c_int = 16;
const INITIAL_TASK: c_int = 1;

type Opaque = *mut c_void;
type Lookup = unsafe extern "C" fn(*const c_char) -> *const c_void;
type Subscribe = unsafe extern "C" fn(c_int, *const c_void) -> c_int;

#[repr(C)]
struct Tool {
    initialize: unsafe extern "C" fn(Lookup, c_int, Opaque) -> c_int,
    finalize: extern "C" fn(Opaque),
    data: AtomicUsize,
}

static IS_STARTED: AtomicBool = AtomicBool::new(false);
/// The GPUs have the numbers below it.
static FIRST_CPU: AtomicUsize = AtomicUsize::new(usize::MAX);

thread_local! {
    /// The arguments of a `memcpy` that the runtime is about to make, and that would leave a block.
    static REFUSED: Cell<Option<[usize; 3]>> = const { Cell::new(None) };
}

pub(crate) extern "C" fn start(first_cpu: usize) -> bool {
    FIRST_CPU.store(first_cpu, Ordering::Relaxed);
    IS_STARTED.load(Ordering::Relaxed)
}

#[unsafe(no_mangle)]
extern "C" fn ompt_start_tool(_: c_uint, _: *const c_char) -> &'static Tool {
    extern "C" fn finalize(_: Opaque) {}
    static TOOL: Tool = Tool {
        initialize,
        finalize,
        data: AtomicUsize::new(0),
    };
    &TOOL
}

unsafe extern "C" fn initialize(lookup: Lookup, _: c_int, _: Opaque) -> c_int {
    // SAFETY: each function has the signature that OMPT gives it, less arguments at the end.
    unsafe {
        let subscribe =
            transmute::<*const c_void, Subscribe>(lookup(c"ompt_set_callback".as_ptr()));
        subscribe(ON_PARALLEL_BEGIN, on_parallel_begin as _);
        subscribe(ON_PARALLEL_END, on_parallel_end as _);
        subscribe(ON_IMPLICIT_TASK, on_implicit_task as _);
        subscribe(ON_DATA_OPERATION, on_data_operation as _);
    }
    IS_STARTED.store(true, Ordering::Relaxed);
    1
}

// A team of the host carries its first thread's run to the others.

extern "C" fn on_parallel_begin(_: Opaque, _: Opaque, team: &mut *const Owner) {
    *team = with(|launch| launch.owner().cloned()).map_or(ptr::null(), Arc::into_raw);
}

unsafe extern "C" fn on_parallel_end(team: &mut *const Owner) {
    let owner = std::mem::replace(team, ptr::null());
    if !owner.is_null() {
        // SAFETY: `on_parallel_begin` made it.
        drop(unsafe { Arc::from_raw(owner) });
    }
}

unsafe extern "C" fn on_implicit_task(
    endpoint: c_int,
    team: *const *const Owner,
    _: Opaque,
    _: c_uint,
    thread: c_uint,
    flags: c_int,
) {
    if endpoint == BEGIN && thread != 0 && flags & INITIAL_TASK == 0 {
        // SAFETY: the team keeps its count until all its threads have begun.
        let owner = unsafe {
            (!(*team).is_null()).then(|| {
                Arc::increment_strong_count(*team);
                Arc::from_raw(*team)
            })
        };
        with(|launch| launch.inherited_owner = owner);
    }
}

extern "C" fn on_data_operation(
    endpoint: c_int,
    _: Opaque,
    _: Opaque,
    _: Opaque,
    kind: c_int,
    from: usize,
    _: c_int,
    to: usize,
    to_device: c_int,
    bytes: usize,
) {
    let is_cpu = usize::try_from(to_device).is_ok_and(|id| id >= FIRST_CPU.load(Ordering::Relaxed));
    let event = match kind & !ASYNC {
        ALLOCATE if is_cpu => Event::Allocate,
        TO_DEVICE => Event::ToDevice,
        FROM_DEVICE => Event::FromDevice,
        _ => return,
    };
    offload_listener(event, endpoint, from, to, bytes);
}

/// Where libomptarget has no OMPT, the loader has this called directly.
#[unsafe(no_mangle)]
extern "C" fn offload_listener(
    event: Event,
    endpoint: c_int,
    from: usize,
    to: usize,
    bytes: usize,
) {
    match (event, endpoint) {
        (Event::Allocate, BEGIN) => {
            with(|launch| launch.allocating = (bytes > 0).then_some((from, bytes)));
        }
        (Event::Allocate, _) if with(|launch| launch.allocating.take()).is_some() => {
            reports::give_up(
                "this libomptarget does not take device memory from `malloc`",
                "run without OFFLOAD_SANITIZE, or with another LLVM",
            )
        }
        (Event::ToDevice | Event::FromDevice, BEGIN) => {
            let is_allowed = with(|launch| launch.transfer(to, from, bytes));
            REFUSED.set((!is_allowed).then_some([to, from, bytes]));
        }
        _ => {}
    }
}

/// libomptarget's `malloc`.
pub(crate) extern "C" fn allocate(size: usize) -> *mut c_void {
    with(
        |launch| match launch.allocating.take_if(|it| it.1 == size) {
            Some((host, _)) => system::pointer(launch.allocate_for_runtime(host, size)),
            None => system::malloc(size),
        },
    )
}

/// libomptarget's `free`.
pub(crate) unsafe extern "C" fn free(address: *mut c_void) {
    match memory::find(address.addr()) {
        Some(block) => with(|launch| launch.free(&block, address.addr(), Source::Runtime)),
        // SAFETY: it is not device memory, so it came from the C library.
        None => unsafe { system::free(address) },
    }
}

/// libomptarget's `memcpy`.
pub(crate) unsafe extern "C" fn copy(to: *mut u8, from: *const u8, size: usize) -> *mut u8 {
    if REFUSED.get() == Some([to.addr(), from.addr(), size]) {
        REFUSED.set(None);
    } else if size > 0 {
        // SAFETY: the runtime keeps the promises of `memcpy`.
        unsafe { to.copy_from(from, size) };
    }
    to
}
