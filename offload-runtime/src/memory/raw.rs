//! Owners of the runtime's untyped resources. None of them has a size of zero.

pub(crate) use super::pages::Pages;
use crate::{Device, Error, ErrorKind, Result};
use offload_sys::loader::{Cause, Problem, stopwatch};
use std::ptr;

/// What every device's allocator guarantees.
const RUNTIME_ALIGN: usize = 16;

/// Between two kinds of GPU the runtime copies through a host block that it does not check.
const LARGEST_EXCHANGE: usize = 64 << 20;

/// How much of a fill is copied from the host. The device doubles that until it is done.
const FIRST_FILL: usize = 1 << 20;

pub(crate) fn out_of_memory(bytes: u128, place: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::OutOfMemory,
        format!("cannot allocate {bytes} bytes on {place}"),
        "drop buffers that are no longer needed, or work on the data in parts",
    )
}

/// A block of device memory.
pub(crate) struct Allocation {
    device: Device,
    block: *mut u8,
    start: *mut u8,
}

// SAFETY: it owns its block, and the runtime may be called from any thread.
unsafe impl Send for Allocation {}
// SAFETY: a shared reference only gives the address.
unsafe impl Sync for Allocation {}

impl Allocation {
    pub(crate) fn new(device: &Device, bytes: usize, align: usize) -> Result<Self> {
        let slack = if align > RUNTIME_ALIGN { align } else { 0 };
        let block = match bytes
            .checked_add(slack)
            .filter(|size| isize::try_from(*size).is_ok())
        {
            Some(size) => {
                // SAFETY: a `Device` has a valid number.
                device
                    .call(|api| unsafe { api.omp_target_alloc(size, device.id) })?
                    .cast::<u8>()
            }
            None => ptr::null_mut(),
        };
        if block.is_null() {
            return Err(out_of_memory(bytes as u128, device));
        }
        let start = block.map_addr(|address| address.next_multiple_of(align));
        if let Some(sanitizer) = device.sanitizer() {
            sanitizer.set_parts(
                start.addr(),
                std::iter::once(start.addr()..start.addr() + bytes),
            );
        }
        Ok(Self {
            device: device.clone(),
            block,
            start,
        })
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.start
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let (device, block) = (&self.device, self.block.cast());
        // A GPU that has failed has no memory to give back.
        // SAFETY: the block came from this device, and is freed once.
        let _ = device.call(|api| unsafe { api.omp_target_free(block, device.id) });
    }
}

/// While it lives, `map` clauses find a host range present on a device, and copy nothing.
pub(crate) struct Association {
    device: Device,
    host: usize,
}

impl Association {
    /// # Safety
    ///
    /// The host range overlaps no other that is mapped on `device`, which the runtime does not
    /// check, and `target` has `bytes` bytes there for as long as the result lives.
    pub(crate) unsafe fn new(
        device: &Device,
        host: *const u8,
        target: *mut u8,
        bytes: usize,
    ) -> Result<Self> {
        let api = device.runtime.api();
        // SAFETY: the caller's promise.
        match unsafe {
            api.omp_target_associate_ptr(host.cast(), target.cast(), bytes, 0, device.id)
        } {
            0 => Ok(Self {
                device: device.clone(),
                host: host.addr(),
            }),
            _ => Err(Error::new(
                ErrorKind::Transfer,
                format!("cannot map {bytes} bytes on {device}"),
                "check that no C code has left this memory mapped",
            )),
        }
    }
}

impl Drop for Association {
    fn drop(&mut self) {
        self.device.runtime.disassociate(self.host, self.device.id);
    }
}

/// Whether the runtime has a mapping that holds this host address.
pub(crate) fn is_present(device: &Device, host: *const u8) -> bool {
    // SAFETY: the runtime only looks the address up.
    unsafe {
        device
            .runtime
            .api()
            .omp_target_is_present(host.cast(), device.id)
            != 0
    }
}

/// The device's address for a host address that is present.
pub(crate) fn mapped_address(device: &Device, host: *const u8) -> usize {
    let api = device.runtime.api();
    // SAFETY: the runtime only looks the address up.
    unsafe { api.omp_get_mapped_ptr(host.cast(), device.id) }.addr()
}

/// An address on a device, or on the host.
pub(crate) type Address<'a> = (Option<&'a Device>, *mut u8);

/// # Safety
///
/// Both ranges are valid where they are said to be, do not overlap, and nothing else writes to them.
pub(crate) unsafe fn copy(
    (target, to): Address,
    (source, from): Address,
    bytes: usize,
) -> Result<()> {
    let Some(device) = target.or(source).filter(|_| bytes > 0) else {
        return Ok(());
    };
    let runtime = device.runtime;
    // SAFETY: it only counts the devices.
    let host = unsafe { runtime.unlocked_api().omp_get_initial_device() };
    let [mut to_id, mut from_id] = [target, source].map(|side| side.map_or(host, Device::id));
    let (ends, mut step) = ([to_id as usize, from_id as usize], bytes);
    // The memory of a host-offload device is the host's, which saves a copy in between.
    match (target, source) {
        (Some(_), Some(source)) if !source.is_gpu() => from_id = host,
        (Some(target), Some(_)) if !target.is_gpu() => to_id = host,
        (Some(target), Some(source)) if target != source => step = LARGEST_EXCHANGE,
        _ => {}
    }
    for offset in (0..bytes).step_by(step) {
        let size = step.min(bytes - offset);
        let status = stopwatch::copy(ends, || {
            // SAFETY: the caller's promise, of which this is a part.
            runtime.on_devices(&[to_id as usize, from_id as usize], |api| unsafe {
                api.omp_target_memcpy(to.cast(), from.cast(), size, offset, offset, to_id, from_id)
            })
        });
        let problem = match status {
            Ok(0) => continue,
            Ok(_) => Problem {
                cause: Cause::Transfer,
                message: "the runtime has printed the driver's reason".into(),
                help: "check whether an earlier kernel has faulted".into(),
            },
            Err(problem) => problem,
        };
        let [to, from] =
            [target, source].map(|side| side.map_or("the host".to_owned(), Device::to_string));
        return Err(
            Error::new(ErrorKind::Transfer, problem.message, problem.help).context(format_args!(
                "cannot copy {bytes} bytes from {from} to {to}"
            )),
        );
    }
    Ok(())
}

/// Repeats `element` over a range. The runtime's own memset reports no failure, and makes a host copy
/// of the whole range.
///
/// # Safety
///
/// `start` has `count` such elements on `device` that nothing else uses.
pub(crate) unsafe fn fill(
    device: &Device,
    start: *mut u8,
    element: &[u8],
    count: usize,
) -> Result<()> {
    let bytes = count * element.len();
    if bytes == 0 {
        return Ok(());
    }
    let mut first = element.repeat(count.min(FIRST_FILL.div_ceil(element.len())));
    let mut done = first.len();
    // SAFETY: `first` has `done` bytes, and the range has no fewer.
    unsafe { copy((Some(device), start), (None, first.as_mut_ptr()), done)? };
    while done < bytes {
        let step = done.min(bytes - done);
        // SAFETY: the first `step` bytes and those after `done` are apart, and in the range.
        unsafe {
            copy(
                (Some(device), start.wrapping_add(done)),
                (Some(device), start),
                step,
            )?
        };
        done += step;
    }
    Ok(())
}
