//! The library, and what it says about GPUs.

use super::{Out, give};
use crate::driver::{Subject, settings};
use crate::machine::{MULTIPROCESSORS, THREADS_PER_MULTIPROCESSOR, WARP_SIZE};
use crate::status::{Result, Status};
use std::ffi::{CStr, c_char};

pub(super) const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
pub(super) const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
pub(super) const MAX_THREADS: u32 = 1024;
pub(super) const MAX_SHARED: u32 = 227 << 10;

export! {
    fn cuInit(_flags: u32) for Subject::Library => |driver, _| {
        let natural = if driver.gpus.is_empty() { Status::NO_DEVICE } else { Status::SUCCESS };
        match settings::number("FAKE_CUDA_INIT_ERROR").map_or(natural, Status) {
            Status::SUCCESS => driver.init = Some(Status::SUCCESS),
            error => return Err(error),
        }
        Ok(())
    };

    fn cuDriverGetVersion(version: Out<'_, i32>) for Subject::Library => |_, _| give(version, 12090);

    fn cuGetErrorName(status: Status, name: Out<'_, *const c_char>) for Subject::Library => |_, _| {
        give_text(name, status.words().map(|[name, _]| name))
    };

    fn cuGetErrorString(status: Status, text: Out<'_, *const c_char>) for Subject::Library => |_, _| {
        give_text(text, status.words().map(|[_, text]| text))
    };

    fn cuDeviceGetCount(count: Out<'_, i32>) for Subject::Machine => |driver, _| {
        give(count, driver.gpus.len() as i32)
    };

    fn cuDeviceGet(device: Out<'_, i32>, ordinal: i32) for Subject::Device(ordinal) => |_, _| {
        give(device, ordinal)
    };

    fn cuDeviceGetName(name: *mut u8, size: i32, device: i32)
    for Subject::Device(device) => |driver, call| {
        if name.is_null() || size < 1 {
            return Err(Status::INVALID_VALUE);
        }
        let text = driver.gpus[call.gpu].model.name.bytes().take(size as usize - 1);
        let text = Vec::from_iter(text.chain([0]));
        // SAFETY: the caller has room for `size` bytes.
        unsafe { name.copy_from(text.as_ptr(), text.len()) };
        Ok(())
    };

    fn cuDeviceGetUuid(uuid: Out<'_, [u8; 16]>, device: i32) for Subject::Device(device) => |_, _| {
        give(uuid, [device as u8 + 1; 16])
    };

    fn cuDeviceTotalMem | cuDeviceTotalMem_v2(bytes: Out<'_, usize>, device: i32)
    for Subject::Device(device) => |driver, call| give(bytes, driver.gpus[call.gpu].model.memory);

    fn cuDeviceGetAttribute(value: Out<'_, u32>, kind: i32, device: i32)
    for Subject::Device(device) => |driver, call| {
        give(value, attribute(kind, driver.gpus[call.gpu].model.capability))
    };

    fn cuDeviceCanAccessPeer(can: Out<'_, i32>, device: i32, peer: i32)
    for Subject::Device(device) => |driver, call| {
        give(can, (driver.ordinal(peer)? != call.gpu).into())
    };
}

fn give_text(out: Out<'_, *const c_char>, text: Option<&'static CStr>) -> Result {
    give(out, text.map_or(std::ptr::null(), CStr::as_ptr))?;
    text.map(drop).ok_or(Status::INVALID_VALUE)
}

/// `kind` is a `CUdevice_attribute`.
fn attribute(kind: i32, capability: u32) -> u32 {
    const SHARED_PER_BLOCK: i32 = 8;
    const COMPUTE_MODE: i32 = 20;
    match kind {
        1 => MAX_THREADS,
        2..=4 => MAX_BLOCK[kind as usize - 2],
        5..=7 => MAX_GRID[kind as usize - 5],
        SHARED_PER_BLOCK => 48 << 10,
        10 => WARP_SIZE as u32,
        16 => MULTIPROCESSORS,
        COMPUTE_MODE => 0,
        39 => THREADS_PER_MULTIPROCESSOR,
        75 => capability / 10,
        76 => capability % 10,
        97 => MAX_SHARED,
        _ => 1,
    }
}
