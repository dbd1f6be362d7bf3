//! Loads each image before libomptarget does, since it aborts on one that the driver refuses.

use super::driver::{self, Error, Handle, status};
use super::{deferral, hooks};
use std::cell::Cell;
use std::ffi::{c_int, c_uint, c_void};
use std::ptr;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// An image on a GPU, until the runtime asks for it.
struct Loaded {
    context: Handle,
    device: c_int,
    image: &'static [u8],
    module: Handle,
}

fn loaded() -> MutexGuard<'static, Vec<Loaded>> {
    static LOADED: Mutex<Vec<Loaded>> = Mutex::new(Vec::new());
    LOADED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Loads an image in `context`, which is this thread's.
pub(super) fn try_image(context: Handle, image: &'static [u8]) -> Result<(), Error> {
    let (device, mut module, none) = (driver::current_device()?, 0, ptr::null_mut());
    // SAFETY: the image is a whole cubin, and the module is used by nothing else.
    unsafe {
        driver::cuModuleLoadDataEx(&mut module, image.as_ptr(), 0, none, none)?;
        if !hooks::are_used() {
            return driver::cuModuleUnload(module);
        }
    }
    loaded().push(Loaded {
        context,
        device,
        image,
        module,
    });
    Ok(())
}

/// The hook for `cuModuleLoadDataEx`.
pub(super) unsafe extern "C" fn load_module(
    module: *mut Handle,
    image: *const u8,
    count: c_uint,
    options: *mut c_void,
    values: *mut c_void,
) -> c_int {
    let load = || {
        // A context that has failed would not say whose it is.
        let (context, mut all) = (deferral::last_context(), loaded());
        // Newer runtimes pass a copy.
        // SAFETY: reading stops at the first difference, and a cubin's header gives its length.
        let equals =
            |known: &[u8]| (0..known.len()).all(|at| known[at] == unsafe { *image.add(at) });
        let is_it = |known: &mut Loaded| known.context == context && equals(known.image);
        let known = all.extract_if(.., is_it).next();
        drop(all);
        // SAFETY: the caller's arguments.
        unsafe {
            let device = match known {
                Some(known) => {
                    module.write(known.module);
                    known.device
                }
                None => {
                    driver::cuModuleLoadDataEx(module, image, count, options, values)?;
                    driver::current_device()?
                }
            };
            expect_environment(device, *module);
        }
        Ok(())
    };
    status(load())
}

/// The driver's handle for each GPU that C sees, by its number there. `None` is another vendor's.
static NUMBERED: OnceLock<Vec<Option<c_int>>> = OnceLock::new();

pub(in crate::loader) fn set_numbers(ordinals: impl Iterator<Item = Option<u32>>) {
    NUMBERED.get_or_init(|| Vec::from_iter(ordinals.map(|ordinal| driver::device(ordinal?).ok())));
}

thread_local! {
    /// Where the runtime will next write a module's settings, and the device count and number that
    /// belong in them.
    static ENVIRONMENT: Cell<Option<(Handle, [u32; 2])>> = const { Cell::new(None) };
}

/// Inside a region, `omp_get_device_num` would give the driver's ordinal, which is not OpenMP's
/// number once a GPU is left out.
fn expect_environment(device: c_int, module: Handle) {
    let numbered = NUMBERED.get().map_or(&[][..], Vec::as_slice);
    let (name, mut address, mut bytes) = (c"__omp_rtl_device_environment", 0, 0);
    if let Some(number) = numbered.iter().position(|known| *known == Some(device))
        // SAFETY: the module is loaded, and the pointers are to locals.
        && unsafe { driver::cuModuleGetGlobal_v2(&mut address, &mut bytes, module, name.as_ptr()) }.is_ok()
    {
        ENVIRONMENT.set(Some((address, [numbered.len() as u32, number as u32])));
    }
}

/// `cuMemcpyHtoDAsync`, with the right numbers in a module's settings.
pub(super) unsafe fn copy_to_device(
    to: Handle,
    from: *const u8,
    bytes: usize,
    stream: Handle,
) -> Result<(), Error> {
    /// `NumDevices` and `DeviceNum` in the runtime's `DeviceEnvironmentTy`.
    const NUMBERS: std::ops::Range<usize> = 4..12;
    // SAFETY: the caller's arguments. The driver has read unpinned memory by the time it returns.
    unsafe {
        match ENVIRONMENT.get() {
            Some((address, numbers)) if address == to && bytes >= NUMBERS.end => {
                ENVIRONMENT.set(None);
                let mut settings = std::slice::from_raw_parts(from, bytes).to_vec();
                settings[NUMBERS].copy_from_slice(numbers.map(u32::to_ne_bytes).as_flattened());
                driver::cuMemcpyHtoDAsync_v2(to, settings.as_ptr(), bytes, stream)
            }
            _ => driver::cuMemcpyHtoDAsync_v2(to, from, bytes, stream),
        }
    }
}
