//! Stands in for OpenMP's device routines, which speak in the [numbers](super::numbers) that C sees.

use super::refusal::{refuse, report};
use super::{Problem, Runtime, Sanitizer, cuda, runtime};
use crate::omp_ipr_device_context;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut, with_exposed_provenance};
use std::sync::OnceLock;

const FAILED: c_int = -1;
/// OpenMP's `omp_invalid_device`.
const INVALID_DEVICE: c_int = -2;

type From = *const c_void;
type To = *mut c_void;
type Sizes = *const usize;

/// The loader's version of a function, if it has one.
pub(super) fn find(name: &CStr) -> Option<*const c_void> {
    Some(match name.to_bytes() {
        // On the host, all three are the number after the last device's.
        b"omp_get_num_devices" | b"omp_get_initial_device" | b"omp_get_device_num" => count as _,
        b"omp_get_default_device" => default_device as _,
        b"omp_set_default_device" => set_default_device as _,
        b"omp_get_device_from_uid" => device_from_uid as _,
        b"omp_get_interop_ptr" => interop_pointer as _,
        b"omp_target_disassociate_ptr" => disassociate as _,
        name => return on_devices(name),
    })
}

fn loaded() -> &'static Runtime {
    runtime().unwrap_or_else(|problem| problem.exit())
}

pub(super) fn address_of(name: &str, known: &OnceLock<usize>) -> *const c_void {
    with_exposed_provenance(*known.get_or_init(|| {
        let name = CStr::from_bytes_until_nul(name.as_bytes()).unwrap_or_default();
        let address = loaded().internals.symbol(name);
        address
            .unwrap_or_else(|problem| problem.exit())
            .expose_provenance()
    }))
}

/// The runtime's own function of this name and type.
macro_rules! original {
    ($name:ident($($type:ty),*) -> $result:ty) => {{
        static ADDRESS: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
        let address = super::routines::address_of(concat!(stringify!($name), "\0"), &ADDRESS);
        type Function = unsafe extern "C" fn($($type),*) -> $result;
        // SAFETY: each use gives the runtime's signature.
        unsafe { std::mem::transmute::<*const c_void, Function>(address) }
    }};
}
pub(super) use original;

extern "C" fn count() -> c_int {
    loaded().view().0.tell_count() as c_int
}

extern "C" fn default_device() -> c_int {
    loaded().view().1 as c_int
}

extern "C" fn set_default_device(number: c_int) {
    loaded().set_default_device(number);
}

unsafe extern "C" fn device_from_uid(uid: *const c_char) -> c_int {
    let (original, view) = (
        original!(omp_get_device_from_uid(*const c_char) -> c_int),
        loaded().view().0,
    );
    // SAFETY: C's argument goes on unchanged.
    let id = usize::try_from(unsafe { original(uid) });
    let is_shown = |id: &usize| {
        view.id(view.number(*id) as i64)
            .is_ok_and(|found| found == *id)
    };
    id.ok()
        .filter(is_shown)
        .map_or(INVALID_DEVICE, |id| view.number(id) as c_int)
}

unsafe extern "C" fn interop_pointer(interop: To, property: c_int, status: *mut c_int) -> usize {
    let original = original!(omp_get_interop_ptr(To, c_int, *mut c_int) -> usize);
    // SAFETY: C's arguments go on unchanged.
    let pointer = unsafe { original(interop, property, status) };
    if property == omp_ipr_device_context {
        cuda::real_context(pointer)
    } else {
        pointer
    }
}

extern "C" fn disassociate(host: From, device: c_int) -> c_int {
    translated([device], |[id]| loaded().disassociate(host.addr(), id)).unwrap_or(FAILED)
}

/// Makes a call with the runtime's numbers for C's. `None` is a failure that has been told.
fn translated<T, const N: usize>(
    numbers: [c_int; N],
    call: impl FnOnce([c_int; N]) -> T,
) -> Option<T> {
    let mut ids = [0; N];
    translate(&numbers, &mut ids).map_err(refuse).ok()?;
    let result = loaded().on_devices(&ids, |_| call(narrow(ids)));
    Sanitizer::get().inspect(|sanitizer| sanitizer.end_routine());
    result.map_err(report).ok()
}

fn translate(numbers: &[c_int], ids: &mut [usize]) -> Result<(), Problem> {
    let view = loaded().view().0;
    for (id, number) in ids.iter_mut().zip(numbers) {
        *id = view.id((*number).into())?;
    }
    Ok(())
}

fn narrow<const N: usize>(ids: [usize; N]) -> [c_int; N] {
    ids.map(|id| id as c_int)
}

/// Each line has a signature, the parameters that are device numbers, and the result of a failure.
macro_rules! routines {
    ($($name:ident($($arg:ident: $type:ty),*) -> $result:ty, [$($device:ident),+], $failed:expr;)*) => {
        fn on_devices(name: &[u8]) -> Option<*const c_void> {
            $(if name == stringify!($name).as_bytes() {
                unsafe extern "C" fn stand_in($($arg: $type),*) -> $result {
                    let original = original!($name($($type),*) -> $result);
                    // SAFETY: C's arguments go on, with other names for the same devices.
                    translated([$($device),+], |[$($device),+]| unsafe { original($($arg),*) })
                        .unwrap_or($failed)
                }
                return Some(stand_in as _);
            })*
            None
        }
    };
}

routines! {
    omp_target_alloc(size: usize, device: c_int) -> To, [device], null_mut();
    llvm_omp_target_alloc_device(size: usize, device: c_int) -> To, [device], null_mut();
    llvm_omp_target_alloc_host(size: usize, device: c_int) -> To, [device], null_mut();
    llvm_omp_target_alloc_shared(size: usize, device: c_int) -> To, [device], null_mut();
    omp_target_free(pointer: To, device: c_int) -> (), [device], ();
    llvm_omp_target_free_device(pointer: To, device: c_int) -> (), [device], ();
    llvm_omp_target_free_host(pointer: To, device: c_int) -> (), [device], ();
    llvm_omp_target_free_shared(pointer: To, device: c_int) -> (), [device], ();
    llvm_omp_target_lock_mem(pointer: To, size: usize, device: c_int) -> To, [device], null_mut();
    llvm_omp_target_unlock_mem(pointer: To, device: c_int) -> (), [device], ();
    omp_target_is_present(pointer: From, device: c_int) -> c_int, [device], 0;
    omp_target_is_accessible(pointer: From, size: usize, device: c_int) -> c_int, [device], 0;
    omp_get_mapped_ptr(pointer: From, device: c_int) -> To, [device], null_mut();
    omp_get_uid_from_device(device: c_int) -> *const c_char, [device], null();
    omp_target_associate_ptr(host: From, target: From, size: usize, offset: usize, device: c_int) -> c_int, [device], FAILED;
    omp_target_memset(to: To, value: c_int, size: usize, device: c_int) -> To, [device], null_mut();
    omp_target_memset_async(
        to: To, value: c_int, size: usize, device: c_int, count: c_int, dependences: To
    ) -> To, [device], null_mut();
    omp_target_memcpy(
        to: To, from: From, size: usize, to_offset: usize, from_offset: usize, target: c_int, source: c_int
    ) -> c_int, [target, source], FAILED;
    omp_target_memcpy_async(
        to: To, from: From, size: usize, to_offset: usize, from_offset: usize, target: c_int, source: c_int,
        count: c_int, dependences: To
    ) -> c_int, [target, source], FAILED;
    omp_target_memcpy_rect(
        to: To, from: From, element: usize, rank: c_int, volume: Sizes, to_offsets: Sizes, from_offsets: Sizes,
        to_shape: Sizes, from_shape: Sizes, target: c_int, source: c_int
    ) -> c_int, [target, source], FAILED;
    omp_target_memcpy_rect_async(
        to: To, from: From, element: usize, rank: c_int, volume: Sizes, to_offsets: Sizes, from_offsets: Sizes,
        to_shape: Sizes, from_shape: Sizes, target: c_int, source: c_int, count: c_int, dependences: To
    ) -> c_int, [target, source], FAILED;
}
