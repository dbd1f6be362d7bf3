//! The symbols through which library objects reach the loader.

use super::guard::{self, BEGIN, END, KernelArgs, UPDATE};
use super::process::Process;
use super::{Library, runtime};
use std::ffi::{CStr, c_char, c_int, c_void};

/// `offload-build` calls these from IR, by position.
#[repr(C)]
struct Exports {
    resolve: unsafe extern "C" fn(*const c_char) -> *const c_void,
    launch: unsafe extern "C" fn(
        &Library,
        *mut c_void,
        i64,
        i32,
        i32,
        *mut c_void,
        *mut KernelArgs,
    ) -> i32,
}

// Rust links a crate only if the program names it. When it does not, all that the linker shows is
// this name, so the name is the message.
#[unsafe(export_name = "offload_v1_is_not_linked__write__use_offload_runtime_as_underscore__in_the_crate_that_has_the_kernels")]
static EXPORTS: Exports = Exports {
    resolve,
    launch: guard::launch,
};

// It stays in this module, so that it is in the same object file as the table.
#[unsafe(export_name = "offload_v1_add_library")]
static ADD_LIBRARY: extern "C" fn(&'static Library) = add_library;

/// Called by each library's constructor. It loads nothing, so that programs start quickly.
extern "C" fn add_library(library: &'static Library) {
    library.adopt();
    Process::get().add(library);
}

/// Stands in for a runtime function that looks a device up, so that no library registers meanwhile.
macro_rules! locked {
    ($name:ident($($arg:ident: $type:ty),*) -> $result:ty) => {{
        unsafe extern "C" fn locked($($arg: $type),*) -> $result {
            let api = runtime().unwrap_or_else(|problem| problem.exit()).api();
            // SAFETY: C's arguments go on unchanged.
            unsafe { api.$name($($arg),*) }
        }
        locked as *const c_void
    }};
}

/// Called by a trampoline the first time that it is used.
unsafe extern "C" fn resolve(name: *const c_char) -> *const c_void {
    type From = *const c_void;
    type To = *mut c_void;
    // SAFETY: a trampoline passes a constant C string.
    let name = unsafe { CStr::from_ptr(name) };
    match name.to_bytes() {
        b"__tgt_target_data_begin_mapper" => guard::data::<BEGIN, false> as _,
        b"__tgt_target_data_begin_nowait_mapper" => guard::data::<BEGIN, true> as _,
        b"__tgt_target_data_end_mapper" => guard::data::<END, false> as _,
        b"__tgt_target_data_end_nowait_mapper" => guard::data::<END, true> as _,
        b"__tgt_target_data_update_mapper" => guard::data::<UPDATE, false> as _,
        b"__tgt_target_data_update_nowait_mapper" => guard::data::<UPDATE, true> as _,
        b"omp_target_alloc" => locked!(omp_target_alloc(size: usize, device: c_int) -> To),
        b"omp_target_free" => locked!(omp_target_free(pointer: To, device: c_int) -> ()),
        b"omp_target_is_present" => {
            locked!(omp_target_is_present(pointer: From, device: c_int) -> c_int)
        }
        b"omp_get_mapped_ptr" => locked!(omp_get_mapped_ptr(pointer: From, device: c_int) -> To),
        b"omp_target_memset" => {
            locked!(omp_target_memset(to: To, value: c_int, size: usize, device: c_int) -> To)
        }
        b"omp_target_memcpy" => locked!(omp_target_memcpy(
            to: To, from: From, size: usize, to_offset: usize, from_offset: usize, to_device: c_int, from_device: c_int
        ) -> c_int),
        b"omp_target_associate_ptr" => {
            locked!(omp_target_associate_ptr(host: From, target: From, size: usize, offset: usize, device: c_int) -> c_int)
        }
        b"omp_target_disassociate_ptr" => {
            locked!(omp_target_disassociate_ptr(host: From, device: c_int) -> c_int)
        }
        _ => runtime()
            .and_then(|runtime| runtime.internals.symbol(name))
            .unwrap_or_else(|problem| problem.exit()),
    }
}
