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
    /// Whether the runtime would abort if it got no memory.
    static IS_MAPPING: Cell<bool> = const { Cell::new(false) };
    static SURVIVES_TRAPS: Cell<bool> = const { Cell::new(false) };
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
        ("cuCtxSetCurrent", set_current as _),
        ("cuCtxSetLimit", deferral::set_limit as _),
        ("cuDevicePrimaryCtxRetain", deferral::retain_context as _),
        ("cuEventCreate", create_event as _),
        ("cuEventDestroy_v2", destroy_event as _),
        ("cuEventRecord", record_event as _),
        ("cuEventSynchronize", finish_event as _),
        ("cuFuncGetAttribute", get_attribute as _),
        ("cuLaunchKernel", launch as _),
        ("cuMemAlloc_v2", allocate as _),
        ("cuMemFree_v2", free as _),
        ("cuMemcpyDtoDAsync_v2", copy_on_device as _),
        ("cuMemcpyDtoHAsync_v2", copy_to_host as _),
        ("cuMemcpyHtoDAsync_v2", copy_to_device as _),
        ("cuMemcpyPeerAsync", copy_to_peer as _),
        ("cuModuleGetFunction", get_function as _),
        ("cuModuleLoadDataEx", images::load_module as _),
        ("cuStreamCreate", create_stream as _),
        ("cuStreamDestroy_v2", destroy_stream as _),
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

/// Runs a construct, in which a lack of memory counts as a failure.
pub(in crate::loader) fn mapping<T>(construct: impl FnOnce() -> T) -> T {
    let outer = IS_MAPPING.replace(true);
    let value = construct();
    IS_MAPPING.set(outer);
    value
}

/// Runs safe Rust's kernels. A trap of one loses the GPU, but does not end the program.
pub fn surviving_traps<T>(launch: impl FnOnce() -> T) -> T {
    let outer = SURVIVES_TRAPS.replace(true);
    let value = launch();
    SURVIVES_TRAPS.set(outer);
    value
}

/// Makes a call that must be made even after a failure.
fn always(call: impl FnOnce() -> Result<(), Error>) -> c_int {
    let (result, watch) = (call(), WATCH.get());
    match result {
        Err(error) if watch != NOT_WATCHING => {
            WATCH.set(if watch == NO_FAILURE { error.0 } else { watch });
            // A kernel that stops itself stops the program, as it does on `cpu`.
            if error.is_trap() && !SURVIVES_TRAPS.get() {
                error.0
            } else {
                0
            }
        }
        result => status(result),
    }
}

/// Makes a call that after a failure would only spread data that was never written.
fn unless_failed(call: impl FnOnce() -> Result<(), Error>) -> c_int {
    if has_failed() { 0 } else { always(call) }
}

fn has_failed() -> bool {
    !matches!(WATCH.get(), NOT_WATCHING | NO_FAILURE)
}

/// Whether the GPU is lost, as it is not for a lack of memory.
fn is_lost() -> bool {
    has_failed() && WATCH.get() != driver::OUT_OF_MEMORY.0
}

/// No real handle or address is this high.
const STAND_INS: Handle = 1 << 62;

/// A handle that nothing else has, since the runtime keeps its allocations by address.
fn stand_in() -> Handle {
    static NEXT: AtomicUsize = AtomicUsize::new(STAND_INS);
    NEXT.fetch_add(1 << 32, Ordering::Relaxed)
}

/// The driver would follow a stand-in as a pointer.
fn require_real(handles: &[Handle]) -> Result<(), Error> {
    match handles.iter().all(|handle| *handle < STAND_INS) {
        true => Ok(()),
        false => Err(driver::INVALID_HANDLE),
    }
}

/// What did not fit stays mapped to a stand-in until the code unmaps it.
fn require_memory(addresses: &[Handle]) -> Result<(), Error> {
    require_real(addresses).map_err(|_| driver::OUT_OF_MEMORY)
}

/// Hooks for calls whose answer the runtime cannot do without. After a failure it gets a made-up one.
macro_rules! answered {
    ($($hook:ident($answer:ident: $kind:ty, $($arg:ident: $type:ty),*) $call:ident or $made_up:expr;)*) => {$(
        unsafe extern "C" fn $hook($answer: *mut $kind, $($arg: $type),*) -> c_int {
            // SAFETY: the caller's arguments go on unchanged, and `answer` is its place for one.
            unsafe {
                let mut result = Err(driver::INVALID_HANDLE);
                let status = if is_lost() { 0 } else { always(|| { result = driver::$call($answer, $($arg),*); result }) };
                if has_failed() && result.is_err() {
                    $answer.write($made_up);
                }
                status
            }
        }
    )*};
}

answered! {
    create_event(event: Handle, flags: c_uint) cuEventCreate or stand_in();
    create_stream(stream: Handle, flags: c_uint) cuStreamCreate or stand_in();
    get_function(function: Handle, module: Handle, name: *const c_char) cuModuleGetFunction or stand_in();
    get_attribute(value: c_int, attribute: c_int, function: Handle) cuFuncGetAttribute or 1024;
}

/// A full GPU has not failed: the runtime frees its pool and tries again, or returns null.
unsafe extern "C" fn allocate(address: *mut Handle, bytes: usize) -> c_int {
    /// The runtime would keep a smaller stand-in in its pool, and hand it out again.
    const LARGEST_POOLED: usize = 8 << 10;
    let would_abort = || IS_MAPPING.get() && bytes > LARGEST_POOLED;
    // SAFETY: the caller's arguments.
    unsafe {
        let status = match driver::cuMemAlloc_v2(address, bytes) {
            Err(driver::OUT_OF_MEMORY) if !is_lost() && !would_abort() => {
                return driver::OUT_OF_MEMORY.0;
            }
            Ok(()) => return 0,
            failed => always(|| failed),
        };
        if has_failed() {
            address.write(stand_in());
        }
        status
    }
}

unsafe extern "C" fn free(address: Handle) -> c_int {
    match require_memory(&[address]) {
        // SAFETY: the caller's argument.
        Ok(()) => always(|| unsafe { driver::cuMemFree_v2(address) }),
        Err(_) => 0,
    }
}

/// Each hook has a signature, when its call is made, and the handles and the addresses that may be
/// stand-ins.
macro_rules! watched {
    ($($hook:ident($($arg:ident: $type:ty),*) $when:ident $call:path, $handles:expr $(, $addresses:expr)?;)*) => {$(
        unsafe extern "C" fn $hook($($arg: $type),*) -> c_int {
            let checked = require_real(&$handles)$(.and(require_memory(&$addresses)))?;
            // SAFETY: the caller's arguments go on unchanged.
            $when(|| checked.and_then(|()| unsafe { $call($($arg),*) }))
        }
    )*};
}

watched! {
    copy_to_device(to: Handle, from: *const u8, bytes: usize, stream: Handle)
        unless_failed images::copy_to_device, [stream], [to];
    copy_to_host(to: *mut c_void, from: Handle, bytes: usize, stream: Handle)
        unless_failed driver::cuMemcpyDtoHAsync_v2, [stream], [from];
    copy_on_device(to: Handle, from: Handle, bytes: usize, stream: Handle)
        unless_failed driver::cuMemcpyDtoDAsync_v2, [stream], [to, from];
    copy_to_peer(to: Handle, target: Handle, from: Handle, source: Handle, bytes: usize, stream: Handle)
        unless_failed deferral::copy_to_peer, [stream], [to, from];
    launch(
        function: Handle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint,
        block_z: c_uint, shared_bytes: c_uint, stream: Handle, parameters: *mut c_void, extra: *mut c_void
    ) unless_failed driver::cuLaunchKernel, [function, stream];
    set_current(context: Handle) always deferral::set_current, [];
    record_event(event: Handle, stream: Handle) always driver::cuEventRecord, [event, stream];
    wait_for_event(stream: Handle, event: Handle, flags: c_uint) always driver::cuStreamWaitEvent, [event, stream];
    finish_event(event: Handle) always driver::cuEventSynchronize, [event];
    synchronize(stream: Handle) always driver::cuStreamSynchronize, [stream];
    destroy_event(event: Handle) always driver::cuEventDestroy_v2, [event];
    destroy_stream(stream: Handle) always driver::cuStreamDestroy_v2, [stream];
}
