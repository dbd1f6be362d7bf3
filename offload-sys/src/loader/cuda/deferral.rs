//! Lets libomptarget number a GPU without opening a context there.
//!
//! The runtime opens every GPU that an image fits, and cannot take one in later. So it is given a
//! placeholder for each context, and the real one is opened when the placeholder is first used.

use super::driver::{self, Error, Handle, status};
use crate::loader::environ;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint};
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Default)]
struct Deferred {
    /// What the runtime asked for while there was no context to set it on.
    limits: Vec<(c_int, usize)>,
    context: Option<Handle>,
}

fn deferred() -> MutexGuard<'static, BTreeMap<c_int, Deferred>> {
    static ALL: Mutex<BTreeMap<c_int, Deferred>> = Mutex::new(BTreeMap::new());
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

thread_local! {
    static IS_DEFERRING: Cell<bool> = const { Cell::new(false) };
    /// The GPU that the runtime is opening.
    static DEVICE: Cell<c_int> = const { Cell::new(0) };
    static LAST_CONTEXT: Cell<Handle> = const { Cell::new(0) };
}

/// The context that the runtime last asked for on this thread.
pub(super) fn last_context() -> Handle {
    LAST_CONTEXT.get()
}

/// Runs `open`, in which the runtime opens its devices, and keeps their contexts for later.
pub(in crate::loader) fn defer_contexts(open: impl FnOnce()) {
    // A stream or an event needs a context, and only variables keep the runtime from making one of
    // each at once.
    let none_at_once = [
        c"LIBOMPTARGET_NUM_INITIAL_STREAMS=0",
        c"LIBOMPTARGET_NUM_INITIAL_EVENTS=0",
    ];
    let _variables = environ::Swap::new(&none_at_once, |_| false);
    IS_DEFERRING.set(true);
    open();
    IS_DEFERRING.set(false);
}

/// No real context is in the last page of the address space.
fn placeholder(device: c_int) -> Handle {
    !(device as Handle)
}

fn device_behind(handle: Handle) -> Option<c_int> {
    (!handle < 4096).then_some(!handle as c_int)
}

/// The context that `handle` is or stands for. Opening one makes it this thread's.
pub(super) fn real_context(handle: Handle) -> Result<Handle, Error> {
    let Some(device) = device_behind(handle) else {
        return Ok(handle);
    };
    let mut all = deferred();
    let gpu = all.entry(device).or_default();
    let context = gpu.context.map_or_else(|| driver::open(device), Ok)?;
    for (limit, value) in gpu.limits.drain(..) {
        // SAFETY: the context was just opened. The runtime too goes on without a limit that fails.
        let _ = unsafe { driver::cuCtxSetLimit(limit, value) };
    }
    Ok(*gpu.context.insert(context))
}

// Each hook's caller keeps the rules of the driver's function that it stands for.

pub(super) unsafe extern "C" fn retain_context(context: *mut Handle, device: c_int) -> c_int {
    super::hooks::note_use();
    // SAFETY: the caller's arguments.
    unsafe {
        if !IS_DEFERRING.get() {
            return status(driver::cuDevicePrimaryCtxRetain(context, device));
        }
        DEVICE.set(device);
        context.write(placeholder(device));
    }
    0
}

pub(super) unsafe fn set_current(context: Handle) -> Result<(), Error> {
    // With no context, a call that needs one fails, rather than act on another GPU.
    let context = match IS_DEFERRING.get() {
        true => 0,
        false => real_context(context)?,
    };
    LAST_CONTEXT.set(context);
    // SAFETY: the caller's context, or the one that it stands for.
    unsafe { driver::cuCtxSetCurrent(context) }
}

pub(super) unsafe extern "C" fn get_limit(value: *mut usize, limit: c_int) -> c_int {
    // SAFETY: the caller's arguments.
    unsafe {
        if !IS_DEFERRING.get() {
            return status(driver::cuCtxGetLimit(value, limit));
        }
        // The runtime stores it, and asks again when it needs it.
        value.write(0);
    }
    0
}

pub(super) unsafe extern "C" fn set_limit(limit: c_int, value: usize) -> c_int {
    if !IS_DEFERRING.get() {
        // SAFETY: the caller's arguments.
        return status(unsafe { driver::cuCtxSetLimit(limit, value) });
    }
    let mut all = deferred();
    all.entry(DEVICE.get())
        .or_default()
        .limits
        .push((limit, value));
    0
}

/// A peer's context, with this thread's left as it was.
fn peer_context(handle: Handle) -> Result<Handle, Error> {
    if device_behind(handle).is_none() {
        return Ok(handle);
    }
    let own = placeholder(driver::current_device()?);
    let peer = real_context(handle)?;
    // SAFETY: the context is never released.
    unsafe { driver::cuCtxSetCurrent(real_context(own)?)? };
    Ok(peer)
}

pub(super) unsafe extern "C" fn enable_peer(peer: Handle, flags: c_uint) -> c_int {
    // SAFETY: the caller's arguments.
    status(
        peer_context(peer).and_then(|peer| unsafe { driver::cuCtxEnablePeerAccess(peer, flags) }),
    )
}

pub(super) unsafe fn copy_to_peer(
    to: Handle,
    target: Handle,
    from: Handle,
    source: Handle,
    bytes: usize,
    stream: Handle,
) -> Result<(), Error> {
    let (target, source) = (peer_context(target)?, real_context(source)?);
    // SAFETY: the caller's arguments.
    unsafe { driver::cuMemcpyPeerAsync(to, target, from, source, bytes, stream) }
}
