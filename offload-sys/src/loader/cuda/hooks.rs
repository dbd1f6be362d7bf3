//! Puts the loader between libomptarget and the driver, and notes the failures that pass by.
//!
//! The runtime aborts on some of the driver's failures and drops others. While a call is watched, a
//! hook keeps the first failure, does no more work, and tells the runtime that all went well.

use super::driver::{self, Error, Handle, status};
use super::{deferral, images};
use crate::loader::alias;
use libloading::os::unix::Library;
use std::cell::Cell;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

/// Loaders of different releases share this signature and these values.
type SwapWatch = extern "C" fn(c_int) -> c_int;
const SWAP_WATCH: &str = "offload_v1_swap_watch";
const NOT_WATCHING: c_int = -1;
const NO_FAILURE: c_int = 0;

thread_local! {
    /// One of the two constants, or the first failure.
    static WATCH: Cell<c_int> = const { Cell::new(NOT_WATCHING) };
}

static IS_USED: AtomicBool = AtomicBool::new(false);

/// Loads `front.c`. The runtime passes it by if something else has opened `libcuda.so` already, or
/// if the runtime is linked to the driver.
pub(in crate::loader) fn install() {
    let Some(front) = alias::load(include_bytes!(concat!(env!("OUT_DIR"), "/cuda-front.so")))
    else {
        return;
    };
    let hooks: [(_, *const c_void); _] = [
        ("cuCtxEnablePeerAccess", deferral::enable_peer as _),
        ("cuCtxGetLimit", deferral::get_limit as _),
        ("cuCtxSetCurrent", deferral::set_current as _),
        ("cuCtxSetLimit", deferral::set_limit as _),
        ("cuDevicePrimaryCtxRetain", deferral::retain_context as _),
        ("cuEventRecord", record_event as _),
        ("cuFuncGetAttribute", get_attribute as _),
        ("cuLaunchKernel", launch as _),
        ("cuMemAlloc_v2", allocate as _),
        ("cuMemFree_v2", free as _),
        ("cuMemcpyDtoHAsync_v2", copy_to_host as _),
        ("cuMemcpyHtoDAsync_v2", copy_to_device as _),
        ("cuMemcpyPeerAsync", deferral::copy_to_peer as _),
        ("cuModuleGetFunction", get_function as _),
        ("cuModuleLoadDataEx", images::load_module as _),
        ("cuStreamSynchronize", synchronize as _),
        ("cuStreamWaitEvent", wait_for_event as _),
    ];
    for (name, hook) in hooks {
        store(front, &format!("offload_v1_hook_{name}"), hook);
    }
}

fn store(front: &Library, variable: &str, function: *const c_void) {
    // SAFETY: `front.c` defines each such variable as a pointer, and this module is pinned.
    unsafe {
        if let Ok(variable) = front.get::<*mut *const c_void>(variable) {
            variable.write(function);
        }
    }
}

/// The library that has the driver's unversioned name.
fn front() -> Option<Library> {
    // SAFETY: this loads nothing.
    unsafe { Library::open(Some("libcuda.so"), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }.ok()
}

/// Called by the first hook that the runtime reaches.
pub(super) fn note_use() {
    extern "C" fn swap_watch(state: c_int) -> c_int {
        WATCH.replace(state)
    }
    if !IS_USED.swap(true, Ordering::Relaxed)
        && let Some(front) = front()
    {
        store(&front, SWAP_WATCH, swap_watch as SwapWatch as _);
    }
}

/// Whether the runtime calls the hooks of this very loader.
pub(super) fn are_used() -> bool {
    IS_USED.load(Ordering::Relaxed)
}

/// Runs `call`, and says how its use of the driver went, unless the runtime passes the hooks by.
pub(super) fn watch<T>(call: impl FnOnce() -> T) -> (T, Option<Result<(), Error>>) {
    static SWAP: LazyLock<Option<SwapWatch>> =
        // SAFETY: the variable is null, or was set by `note_use` in a pinned module.
        LazyLock::new(|| unsafe {
            **front()?.get::<*const Option<SwapWatch>>(SWAP_WATCH).ok()?
        });
    let Some(swap) = *SWAP else {
        return (call(), None);
    };
    let outer = swap(NO_FAILURE);
    let value = call();
    match swap(outer) {
        NO_FAILURE => (value, Some(Ok(()))),
        code => (value, Some(Err(Error(code)))),
    }
}

/// Makes a call that must be made even after a failure.
fn always(call: impl FnOnce() -> Result<(), Error>) -> c_int {
    let (result, watch) = (call(), WATCH.get());
    match result {
        Err(error) if watch != NOT_WATCHING => {
            WATCH.set(if watch == NO_FAILURE { error.0 } else { watch });
            // A kernel that stops itself stops the program, as it does on `cpu`.
            if error.is_trap() { error.0 } else { 0 }
        }
        result => status(result),
    }
}

/// Makes a call that after a failure would only spread data that was never written.
fn unless_failed(call: impl FnOnce() -> Result<(), Error>) -> c_int {
    match WATCH.get() {
        NOT_WATCHING | NO_FAILURE => always(call),
        _ => 0,
    }
}

/// Makes a call whose answer the runtime cannot do without. On a GPU that is lost, where no more
/// work is done, it gets `stand_in`.
///
/// # Safety
///
/// `answer` must be writable.
unsafe fn answer_or<T>(
    answer: *mut T,
    stand_in: impl FnOnce() -> T,
    call: impl FnOnce() -> Result<(), Error>,
) -> c_int {
    let result = match WATCH.get() {
        NOT_WATCHING => return status(call()),
        code if code != NO_FAILURE && Error(code).loses_the_gpu() => Err(Error(code)),
        _ => call(),
    };
    match result {
        Err(error) if error.loses_the_gpu() => {
            WATCH.set(error.0);
            // SAFETY: the caller promises it.
            unsafe { answer.write(stand_in()) };
            always(|| result)
        }
        result => status(result),
    }
}

/// An address that nothing else has, since the runtime keeps its allocations by address.
fn unused_address() -> Handle {
    static NEXT: AtomicUsize = AtomicUsize::new(1 << 62);
    NEXT.fetch_add(1 << 32, Ordering::Relaxed)
}

macro_rules! answered {
    ($($hook:ident($answer:ident: $kind:ty, $($arg:ident: $type:ty),*) $call:ident or $stand_in:expr;)*) => {$(
        unsafe extern "C" fn $hook($answer: *mut $kind, $($arg: $type),*) -> c_int {
            // SAFETY: the caller's arguments go on unchanged.
            unsafe { answer_or($answer, $stand_in, || driver::$call($answer, $($arg),*)) }
        }
    )*};
}

answered! {
    allocate(address: Handle, bytes: usize) cuMemAlloc_v2 or unused_address;
    get_function(function: Handle, module: Handle, name: *const c_char) cuModuleGetFunction or unused_address;
    get_attribute(value: c_int, attribute: c_int, function: Handle) cuFuncGetAttribute or || 1024;
}

macro_rules! watched {
    ($($hook:ident($($arg:ident: $type:ty),*) $when:ident $call:path;)*) => {$(
        unsafe extern "C" fn $hook($($arg: $type),*) -> c_int {
            // SAFETY: the caller's arguments go on unchanged.
            $when(|| unsafe { $call($($arg),*) })
        }
    )*};
}

watched! {
    copy_to_device(to: Handle, from: *const u8, bytes: usize, stream: Handle) unless_failed images::copy_to_device;
    copy_to_host(to: *mut c_void, from: Handle, bytes: usize, stream: Handle) unless_failed driver::cuMemcpyDtoHAsync_v2;
    launch(
        function: Handle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint,
        block_z: c_uint, shared_bytes: c_uint, stream: Handle, parameters: *mut c_void, extra: *mut c_void
    ) unless_failed driver::cuLaunchKernel;
    record_event(event: Handle, stream: Handle) always driver::cuEventRecord;
    wait_for_event(stream: Handle, event: Handle, flags: c_uint) always driver::cuStreamWaitEvent;
    synchronize(stream: Handle) always driver::cuStreamSynchronize;
    free(address: Handle) always driver::cuMemFree_v2;
}
