//! `offload-sys`. The test `sys_bindings` follows `omp.h` and bindgen, so it would let these change.

use crate::Auto;
use offload_sys::*;
use std::ffi::{c_char, c_int, c_uint, c_ulong, c_void};
use std::fmt::{Debug, Display};
use std::panic::{RefUnwindSafe, UnwindSafe};

macro_rules! aliases {
    ($($name:ident = $type:ty;)*) => {
        $(const _: fn(*mut $name) -> *mut $type = std::convert::identity;)*
    };
}

macro_rules! constants {
    ($($name:ident: $type:ty = $value:expr;)*) => {
        $(const _: () = assert!(std::convert::identity::<$type>($name) == $value);)*
    };
}

/// Methods of `Api`.
macro_rules! routines {
    ($($name:ident($($input:ty),*) $(-> $output:ty)?;)*) => {
        $(const _: unsafe fn(&Api, $($input),*) $(-> $output)? = Api::$name;)*
    };
}

// 0.1.0

functions! {
    [] api => fn() -> Result<&'static Api, LoadError>;
}

impls! {
    [] LoadError: Auto, Clone, Display, Debug, std::error::Error;
    [] omp_lock_t: Unpin, UnwindSafe, RefUnwindSafe, Debug, Copy, Clone;
    [] omp_nest_lock_t: Unpin, UnwindSafe, RefUnwindSafe, Debug, Copy, Clone;
    [] omp_alloctrait_t: Auto, Debug, Copy, Clone;
    [] Api: Auto;
}

structs! {
    [] omp_lock_t { _lk: *mut c_void }
    [] omp_nest_lock_t { _lk: *mut c_void }
    [] omp_alloctrait_t { key: omp_alloctrait_key_t, value: omp_uintptr_t }
}

aliases! {
    omp_sched_t = c_uint;
    omp_sync_hint_t = c_uint;
    omp_lock_hint_t = omp_sync_hint_t;
    omp_depend_t = *mut c_void;
    omp_intptr_t = isize;
    omp_interop_property = c_int;
    omp_interop_property_t = omp_interop_property;
    omp_interop_rc = c_int;
    omp_interop_rc_t = omp_interop_rc;
    omp_interop_fr = c_uint;
    omp_interop_fr_t = omp_interop_fr;
    omp_interop_t = *mut c_void;
    omp_proc_bind_t = c_uint;
    omp_control_tool_result_t = c_int;
    omp_control_tool_t = c_uint;
    omp_uintptr_t = usize;
    omp_alloctrait_key_t = c_uint;
    omp_alloctrait_value_t = c_uint;
    omp_allocator_handle_t = c_ulong;
    omp_memspace_handle_t = c_ulong;
    omp_event_handle_t = c_ulong;
    omp_pause_resource_t = c_uint;
    omp_int_t = c_int;
    omp_wtime_t = f64;
}

constants! {
    omp_sched_static: omp_sched_t = 1;
    omp_sched_dynamic: omp_sched_t = 2;
    omp_sched_guided: omp_sched_t = 3;
    omp_sched_auto: omp_sched_t = 4;
    omp_sched_monotonic: omp_sched_t = 2_147_483_648;
    omp_sync_hint_none: omp_sync_hint_t = 0;
    omp_lock_hint_none: omp_sync_hint_t = 0;
    omp_sync_hint_uncontended: omp_sync_hint_t = 1;
    omp_lock_hint_uncontended: omp_sync_hint_t = 1;
    omp_sync_hint_contended: omp_sync_hint_t = 2;
    omp_lock_hint_contended: omp_sync_hint_t = 2;
    omp_sync_hint_nonspeculative: omp_sync_hint_t = 4;
    omp_lock_hint_nonspeculative: omp_sync_hint_t = 4;
    omp_sync_hint_speculative: omp_sync_hint_t = 8;
    omp_lock_hint_speculative: omp_sync_hint_t = 8;
    kmp_lock_hint_hle: omp_sync_hint_t = 65_536;
    kmp_lock_hint_rtm: omp_sync_hint_t = 131_072;
    kmp_lock_hint_adaptive: omp_sync_hint_t = 262_144;
    omp_ipr_fr_id: omp_interop_property = -1;
    omp_ipr_fr_name: omp_interop_property = -2;
    omp_ipr_vendor: omp_interop_property = -3;
    omp_ipr_vendor_name: omp_interop_property = -4;
    omp_ipr_device_num: omp_interop_property = -5;
    omp_ipr_platform: omp_interop_property = -6;
    omp_ipr_device: omp_interop_property = -7;
    omp_ipr_device_context: omp_interop_property = -8;
    omp_ipr_targetsync: omp_interop_property = -9;
    omp_ipr_first: omp_interop_property = -9;
    omp_irc_no_value: omp_interop_rc = 1;
    omp_irc_success: omp_interop_rc = 0;
    omp_irc_empty: omp_interop_rc = -1;
    omp_irc_out_of_range: omp_interop_rc = -2;
    omp_irc_type_int: omp_interop_rc = -3;
    omp_irc_type_ptr: omp_interop_rc = -4;
    omp_irc_type_str: omp_interop_rc = -5;
    omp_irc_other: omp_interop_rc = -6;
    omp_ifr_cuda: omp_interop_fr = 1;
    omp_ifr_cuda_driver: omp_interop_fr = 2;
    omp_ifr_opencl: omp_interop_fr = 3;
    omp_ifr_sycl: omp_interop_fr = 4;
    omp_ifr_hip: omp_interop_fr = 5;
    omp_ifr_level_zero: omp_interop_fr = 6;
    omp_ifr_last: omp_interop_fr = 7;
    omp_proc_bind_false: omp_proc_bind_t = 0;
    omp_proc_bind_true: omp_proc_bind_t = 1;
    omp_proc_bind_master: omp_proc_bind_t = 2;
    omp_proc_bind_close: omp_proc_bind_t = 3;
    omp_proc_bind_spread: omp_proc_bind_t = 4;
    omp_control_tool_notool: omp_control_tool_result_t = -2;
    omp_control_tool_nocallback: omp_control_tool_result_t = -1;
    omp_control_tool_success: omp_control_tool_result_t = 0;
    omp_control_tool_ignored: omp_control_tool_result_t = 1;
    omp_control_tool_start: omp_control_tool_t = 1;
    omp_control_tool_pause: omp_control_tool_t = 2;
    omp_control_tool_flush: omp_control_tool_t = 3;
    omp_control_tool_end: omp_control_tool_t = 4;
    omp_atk_sync_hint: omp_alloctrait_key_t = 1;
    omp_atk_alignment: omp_alloctrait_key_t = 2;
    omp_atk_access: omp_alloctrait_key_t = 3;
    omp_atk_pool_size: omp_alloctrait_key_t = 4;
    omp_atk_fallback: omp_alloctrait_key_t = 5;
    omp_atk_fb_data: omp_alloctrait_key_t = 6;
    omp_atk_pinned: omp_alloctrait_key_t = 7;
    omp_atk_partition: omp_alloctrait_key_t = 8;
    omp_atv_false: omp_alloctrait_value_t = 0;
    omp_atv_true: omp_alloctrait_value_t = 1;
    omp_atv_contended: omp_alloctrait_value_t = 3;
    omp_atv_uncontended: omp_alloctrait_value_t = 4;
    omp_atv_serialized: omp_alloctrait_value_t = 5;
    omp_atv_sequential: omp_alloctrait_value_t = 5;
    omp_atv_private: omp_alloctrait_value_t = 6;
    omp_atv_all: omp_alloctrait_value_t = 7;
    omp_atv_thread: omp_alloctrait_value_t = 8;
    omp_atv_pteam: omp_alloctrait_value_t = 9;
    omp_atv_cgroup: omp_alloctrait_value_t = 10;
    omp_atv_default_mem_fb: omp_alloctrait_value_t = 11;
    omp_atv_null_fb: omp_alloctrait_value_t = 12;
    omp_atv_abort_fb: omp_alloctrait_value_t = 13;
    omp_atv_allocator_fb: omp_alloctrait_value_t = 14;
    omp_atv_environment: omp_alloctrait_value_t = 15;
    omp_atv_nearest: omp_alloctrait_value_t = 16;
    omp_atv_blocked: omp_alloctrait_value_t = 17;
    omp_atv_interleaved: omp_alloctrait_value_t = 18;
    omp_null_allocator: omp_allocator_handle_t = 0;
    omp_default_mem_alloc: omp_allocator_handle_t = 1;
    omp_large_cap_mem_alloc: omp_allocator_handle_t = 2;
    omp_const_mem_alloc: omp_allocator_handle_t = 3;
    omp_high_bw_mem_alloc: omp_allocator_handle_t = 4;
    omp_low_lat_mem_alloc: omp_allocator_handle_t = 5;
    omp_cgroup_mem_alloc: omp_allocator_handle_t = 6;
    omp_pteam_mem_alloc: omp_allocator_handle_t = 7;
    omp_thread_mem_alloc: omp_allocator_handle_t = 8;
    llvm_omp_target_host_mem_alloc: omp_allocator_handle_t = 100;
    llvm_omp_target_shared_mem_alloc: omp_allocator_handle_t = 101;
    llvm_omp_target_device_mem_alloc: omp_allocator_handle_t = 102;
    KMP_ALLOCATOR_MAX_HANDLE: omp_allocator_handle_t = 18_446_744_073_709_551_615;
    omp_default_mem_space: omp_memspace_handle_t = 0;
    omp_large_cap_mem_space: omp_memspace_handle_t = 1;
    omp_const_mem_space: omp_memspace_handle_t = 2;
    omp_high_bw_mem_space: omp_memspace_handle_t = 3;
    omp_low_lat_mem_space: omp_memspace_handle_t = 4;
    llvm_omp_target_host_mem_space: omp_memspace_handle_t = 100;
    llvm_omp_target_shared_mem_space: omp_memspace_handle_t = 101;
    llvm_omp_target_device_mem_space: omp_memspace_handle_t = 102;
    KMP_MEMSPACE_MAX_HANDLE: omp_memspace_handle_t = 18_446_744_073_709_551_615;
    KMP_EVENT_MAX_HANDLE: omp_event_handle_t = 18_446_744_073_709_551_615;
    omp_pause_resume: omp_pause_resource_t = 0;
    omp_pause_soft: omp_pause_resource_t = 1;
    omp_pause_hard: omp_pause_resource_t = 2;
}

routines! {
    omp_set_num_threads(c_int);
    omp_set_dynamic(c_int);
    omp_set_nested(c_int);
    omp_set_max_active_levels(c_int);
    omp_set_schedule(omp_sched_t, c_int);
    omp_get_num_threads() -> c_int;
    omp_get_dynamic() -> c_int;
    omp_get_nested() -> c_int;
    omp_get_max_threads() -> c_int;
    omp_get_thread_num() -> c_int;
    omp_get_num_procs() -> c_int;
    omp_in_parallel() -> c_int;
    omp_in_final() -> c_int;
    omp_get_active_level() -> c_int;
    omp_get_level() -> c_int;
    omp_get_ancestor_thread_num(c_int) -> c_int;
    omp_get_team_size(c_int) -> c_int;
    omp_get_thread_limit() -> c_int;
    omp_get_max_active_levels() -> c_int;
    omp_get_schedule(*mut omp_sched_t, *mut c_int);
    omp_get_max_task_priority() -> c_int;
    omp_init_lock(*mut omp_lock_t);
    omp_set_lock(*mut omp_lock_t);
    omp_unset_lock(*mut omp_lock_t);
    omp_destroy_lock(*mut omp_lock_t);
    omp_test_lock(*mut omp_lock_t) -> c_int;
    omp_init_nest_lock(*mut omp_nest_lock_t);
    omp_set_nest_lock(*mut omp_nest_lock_t);
    omp_unset_nest_lock(*mut omp_nest_lock_t);
    omp_destroy_nest_lock(*mut omp_nest_lock_t);
    omp_test_nest_lock(*mut omp_nest_lock_t) -> c_int;
    omp_init_lock_with_hint(*mut omp_lock_t, omp_lock_hint_t);
    omp_init_nest_lock_with_hint(*mut omp_nest_lock_t, omp_lock_hint_t);
    omp_get_wtime() -> f64;
    omp_get_wtick() -> f64;
    omp_get_default_device() -> c_int;
    omp_set_default_device(c_int);
    omp_is_initial_device() -> c_int;
    omp_get_num_devices() -> c_int;
    omp_get_num_teams() -> c_int;
    omp_get_team_num() -> c_int;
    omp_get_cancellation() -> c_int;
    omp_get_initial_device() -> c_int;
    omp_target_alloc(usize, c_int) -> *mut c_void;
    omp_target_free(*mut c_void, c_int);
    omp_target_is_present(*const c_void, c_int) -> c_int;
    omp_target_memcpy(*mut c_void, *const c_void, usize, usize, usize, c_int, c_int) -> c_int;
    omp_target_memcpy_rect(*mut c_void, *const c_void, usize, c_int, *const usize, *const usize, *const usize, *const usize, *const usize, c_int, c_int) -> c_int;
    omp_target_associate_ptr(*const c_void, *const c_void, usize, usize, c_int) -> c_int;
    omp_target_disassociate_ptr(*const c_void, c_int) -> c_int;
    omp_get_device_num() -> c_int;
    ompx_dump_mapping_tables();
    omp_get_num_interop_properties(omp_interop_t) -> c_int;
    omp_get_interop_int(omp_interop_t, omp_interop_property_t, *mut c_int) -> omp_intptr_t;
    omp_get_interop_ptr(omp_interop_t, omp_interop_property_t, *mut c_int) -> *mut c_void;
    omp_get_interop_str(omp_interop_t, omp_interop_property_t, *mut c_int) -> *const c_char;
    omp_get_interop_name(omp_interop_t, omp_interop_property_t) -> *const c_char;
    omp_get_interop_type_desc(omp_interop_t, omp_interop_property_t) -> *const c_char;
    omp_get_interop_rc_desc(omp_interop_t, omp_interop_rc_t) -> *const c_char;
    omp_target_memcpy_async(*mut c_void, *const c_void, usize, usize, usize, c_int, c_int, c_int, *mut omp_depend_t) -> c_int;
    omp_target_memcpy_rect_async(*mut c_void, *const c_void, usize, c_int, *const usize, *const usize, *const usize, *const usize, *const usize, c_int, c_int, c_int, *mut omp_depend_t) -> c_int;
    omp_target_memset(*mut c_void, c_int, usize, c_int) -> *mut c_void;
    omp_target_memset_async(*mut c_void, c_int, usize, c_int, c_int, *mut omp_depend_t) -> *mut c_void;
    omp_get_mapped_ptr(*const c_void, c_int) -> *mut c_void;
    omp_target_is_accessible(*const c_void, usize, c_int) -> c_int;
    omp_get_proc_bind() -> omp_proc_bind_t;
    omp_get_num_places() -> c_int;
    omp_get_place_num_procs(c_int) -> c_int;
    omp_get_place_proc_ids(c_int, *mut c_int);
    omp_get_place_num() -> c_int;
    omp_get_partition_num_places() -> c_int;
    omp_get_partition_place_nums(*mut c_int);
    omp_control_tool(c_int, c_int, *mut c_void) -> c_int;
    omp_init_allocator(omp_memspace_handle_t, c_int, *mut omp_alloctrait_t) -> omp_allocator_handle_t;
    omp_destroy_allocator(omp_allocator_handle_t);
    omp_set_default_allocator(omp_allocator_handle_t);
    omp_get_default_allocator() -> omp_allocator_handle_t;
    omp_alloc(usize, omp_allocator_handle_t) -> *mut c_void;
    omp_aligned_alloc(usize, usize, omp_allocator_handle_t) -> *mut c_void;
    omp_calloc(usize, usize, omp_allocator_handle_t) -> *mut c_void;
    omp_aligned_calloc(usize, usize, usize, omp_allocator_handle_t) -> *mut c_void;
    omp_realloc(*mut c_void, usize, omp_allocator_handle_t, omp_allocator_handle_t) -> *mut c_void;
    omp_free(*mut c_void, omp_allocator_handle_t);
    ompc_set_affinity_format(*const c_char);
    ompc_get_affinity_format(*mut c_char, usize) -> usize;
    ompc_display_affinity(*const c_char);
    ompc_capture_affinity(*mut c_char, usize, *const c_char) -> usize;
    omp_fulfill_event(omp_event_handle_t);
    omp_pause_resource(omp_pause_resource_t, c_int) -> c_int;
    omp_pause_resource_all(omp_pause_resource_t) -> c_int;
    omp_get_supported_active_levels() -> c_int;
    omp_set_num_teams(c_int);
    omp_get_max_teams() -> c_int;
    omp_set_teams_thread_limit(c_int);
    omp_get_teams_thread_limit() -> c_int;
    omp_display_env(c_int);
    omp_in_explicit_task() -> c_int;
    llvm_omp_target_dynamic_shared_alloc() -> *mut c_void;
}
