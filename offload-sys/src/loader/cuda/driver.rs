//! The real driver's functions. libomptarget needs each of them too.

use crate::loader::exiting;
use offload_gpu::Vendor;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;
use std::{fmt, ptr};

/// A context, stream, event, module or device address.
pub(super) type Handle = usize;

/// A `CUresult` other than success.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Error(pub(super) c_int);

pub(super) const OUT_OF_MEMORY: Error = Error(2);
const DEINITIALIZED: Error = Error(4);
pub(super) const INVALID_HANDLE: Error = Error(400);
const NOT_FOUND: Error = Error(500);

impl Error {
    /// Whether a kernel stopped itself, with a failed assertion or a trap.
    pub(super) fn is_trap(self) -> bool {
        matches!(self.0, 710 | 715 | 719)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error {}", self.0)?;
        let mut text = ptr::null();
        // SAFETY: on success the driver gives a constant C string.
        unsafe {
            if cuGetErrorString(self.0, &mut text).is_ok() && !text.is_null() {
                write!(f, " ({})", CStr::from_ptr(text).to_string_lossy())?;
            }
        }
        Ok(())
    }
}

/// The `CUresult` of a result.
pub(super) fn status(result: Result<(), Error>) -> c_int {
    result.map_or_else(|error| error.0, |()| 0)
}

fn failure(code: c_int) -> Error {
    if Error(code) == DEINITIALIZED {
        exiting::give_way();
    }
    Error(code)
}

macro_rules! functions {
    ($($name:ident($($arg:ident: $type:ty),*);)*) => {$(
        #[allow(non_snake_case, clippy::too_many_arguments)]
        pub(super) unsafe fn $name($($arg: $type),*) -> Result<(), Error> {
            static FUNCTION: LazyLock<Option<unsafe extern "C" fn($($type),*) -> c_int>> =
                // SAFETY: this is its signature in `cuda.h`.
                LazyLock::new(|| unsafe { Some(*Vendor::Nvidia.library().ok()?.get(stringify!($name)).ok()?) });
            // SAFETY: the caller keeps the driver's rules.
            match unsafe { FUNCTION.ok_or(NOT_FOUND)?($($arg),*) } {
                0 => Ok(()),
                code => Err(failure(code)),
            }
        }
    )*};
}

functions! {
    cuCtxEnablePeerAccess(peer: Handle, flags: c_uint);
    cuCtxGetDevice(device: *mut c_int);
    cuCtxGetLimit(value: *mut usize, limit: c_int);
    cuCtxSetCurrent(context: Handle);
    cuCtxSetLimit(limit: c_int, value: usize);
    cuDeviceGet(device: *mut c_int, ordinal: c_int);
    cuDevicePrimaryCtxGetState(device: c_int, flags: *mut c_uint, is_active: *mut c_int);
    cuDevicePrimaryCtxRetain(context: *mut Handle, device: c_int);
    cuDevicePrimaryCtxSetFlags_v2(device: c_int, flags: c_uint);
    cuEventCreate(event: *mut Handle, flags: c_uint);
    cuEventDestroy_v2(event: Handle);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventSynchronize(event: Handle);
    cuFuncGetAttribute(value: *mut c_int, attribute: c_int, function: Handle);
    cuGetErrorString(error: c_int, text: *mut *const c_char);
    cuLaunchKernel(
        function: Handle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint,
        block_z: c_uint, shared_bytes: c_uint, stream: Handle, parameters: *mut c_void, extra: *mut c_void
    );
    cuMemAlloc_v2(address: *mut Handle, bytes: usize);
    cuMemAllocHost_v2(block: *mut *mut u8, bytes: usize);
    cuMemFreeHost(block: *mut u8);
    cuMemFree_v2(address: Handle);
    cuMemcpyDtoDAsync_v2(to: Handle, from: Handle, bytes: usize, stream: Handle);
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: Handle, bytes: usize, stream: Handle);
    cuMemcpyHtoDAsync_v2(to: Handle, from: *const u8, bytes: usize, stream: Handle);
    cuMemcpyPeerAsync(to: Handle, target: Handle, from: Handle, source: Handle, bytes: usize, stream: Handle);
    cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    cuModuleGetGlobal_v2(address: *mut Handle, bytes: *mut usize, module: Handle, name: *const c_char);
    cuModuleLoadDataEx(module: *mut Handle, image: *const u8, count: c_uint, options: *mut c_void, values: *mut c_void);
    cuModuleUnload(module: Handle);
    cuStreamCreate(stream: *mut Handle, flags: c_uint);
    cuStreamDestroy_v2(stream: Handle);
    cuStreamSynchronize(stream: Handle);
    cuStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint);
}

/// The driver's handle for the GPU of an ordinal.
pub(super) fn device(ordinal: u32) -> Result<c_int, Error> {
    let mut device = 0;
    // SAFETY: it writes one number.
    unsafe { cuDeviceGet(&mut device, ordinal.cast_signed())? };
    Ok(device)
}

/// The GPU of this thread's context.
pub(super) fn current_device() -> Result<c_int, Error> {
    let mut device = 0;
    // SAFETY: it writes one number.
    unsafe { cuCtxGetDevice(&mut device)? };
    Ok(device)
}

/// Opens a GPU's primary context for good, as libomptarget does, and makes it this thread's.
pub(super) fn open(device: c_int) -> Result<Handle, Error> {
    const BLOCKING_SYNC: c_uint = 4;
    let (mut context, mut flags, mut is_active) = (0, 0, 0);
    // SAFETY: the pointers are to locals, and the context is never released.
    unsafe {
        cuDevicePrimaryCtxGetState(device, &mut flags, &mut is_active)?;
        if is_active == 0 {
            cuDevicePrimaryCtxSetFlags_v2(device, BLOCKING_SYNC)?;
        }
        cuDevicePrimaryCtxRetain(&mut context, device)?;
        cuCtxSetCurrent(context)?;
    }
    Ok(context)
}
