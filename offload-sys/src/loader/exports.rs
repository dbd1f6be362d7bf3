//! The symbols through which library objects reach the loader.

use super::guard::{self, BEGIN, END, KernelArgs, UPDATE};
use super::process::Process;
use super::{Library, Sanitizer, gpu_only, mappers, routines, runtime};
use std::ffi::{CStr, c_char, c_void};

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
    gpu_only::add(library);
    Process::get().add(library);
}

/// Called by a trampoline the first time that it is used.
unsafe extern "C" fn resolve(name: *const c_char) -> *const c_void {
    // SAFETY: a trampoline passes a constant C string.
    let name = unsafe { CStr::from_ptr(name) };
    match name.to_bytes() {
        b"__tgt_target_data_begin_mapper" => guard::data::<BEGIN, false> as _,
        b"__tgt_target_data_begin_nowait_mapper" => guard::data::<BEGIN, true> as _,
        b"__tgt_target_data_end_mapper" => guard::data::<END, false> as _,
        b"__tgt_target_data_end_nowait_mapper" => guard::data::<END, true> as _,
        b"__tgt_target_data_update_mapper" => guard::data::<UPDATE, false> as _,
        b"__tgt_target_data_update_nowait_mapper" => guard::data::<UPDATE, true> as _,
        b"__tgt_mapper_num_components" => mappers::count as _,
        b"__tgt_push_mapper_component" => mappers::push as _,
        b"__tgt_offload_write" => Sanitizer::note_write as _,
        b"__tgt_offload_routine" => {
            runtime().unwrap_or_else(|problem| problem.exit());
            let sanitizer = Sanitizer::get().expect("only checked code calls it");
            sanitizer.routine_hook() as _
        }
        _ => routines::find(name).unwrap_or_else(|| {
            runtime()
                .and_then(|runtime| runtime.internals.symbol(name))
                .unwrap_or_else(|problem| problem.exit())
        }),
    }
}
