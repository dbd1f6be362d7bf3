// Made by bindgen from LLVM's omp.h. To make it again:
// UPDATE_BINDINGS=1 cargo test -p offload-tests --test sys_bindings

pub const omp_sched_static: omp_sched_t = 1;
pub const omp_sched_dynamic: omp_sched_t = 2;
pub const omp_sched_guided: omp_sched_t = 3;
pub const omp_sched_auto: omp_sched_t = 4;
pub const omp_sched_monotonic: omp_sched_t = 2147483648;
pub type omp_sched_t = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct omp_lock_t {
    pub _lk: *mut ::std::os::raw::c_void,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct omp_nest_lock_t {
    pub _lk: *mut ::std::os::raw::c_void,
}
pub const omp_sync_hint_none: omp_sync_hint_t = 0;
pub const omp_lock_hint_none: omp_sync_hint_t = 0;
pub const omp_sync_hint_uncontended: omp_sync_hint_t = 1;
pub const omp_lock_hint_uncontended: omp_sync_hint_t = 1;
pub const omp_sync_hint_contended: omp_sync_hint_t = 2;
pub const omp_lock_hint_contended: omp_sync_hint_t = 2;
pub const omp_sync_hint_nonspeculative: omp_sync_hint_t = 4;
pub const omp_lock_hint_nonspeculative: omp_sync_hint_t = 4;
pub const omp_sync_hint_speculative: omp_sync_hint_t = 8;
pub const omp_lock_hint_speculative: omp_sync_hint_t = 8;
pub const kmp_lock_hint_hle: omp_sync_hint_t = 65536;
pub const kmp_lock_hint_rtm: omp_sync_hint_t = 131072;
pub const kmp_lock_hint_adaptive: omp_sync_hint_t = 262144;
pub type omp_sync_hint_t = ::std::os::raw::c_uint;
pub use self::omp_sync_hint_t as omp_lock_hint_t;
pub type omp_depend_t = *mut ::std::os::raw::c_void;
pub type omp_intptr_t = isize;
pub const omp_ipr_fr_id: omp_interop_property = -1;
pub const omp_ipr_fr_name: omp_interop_property = -2;
pub const omp_ipr_vendor: omp_interop_property = -3;
pub const omp_ipr_vendor_name: omp_interop_property = -4;
pub const omp_ipr_device_num: omp_interop_property = -5;
pub const omp_ipr_platform: omp_interop_property = -6;
pub const omp_ipr_device: omp_interop_property = -7;
pub const omp_ipr_device_context: omp_interop_property = -8;
pub const omp_ipr_targetsync: omp_interop_property = -9;
pub const omp_ipr_first: omp_interop_property = -9;
pub type omp_interop_property = ::std::os::raw::c_int;
pub use self::omp_interop_property as omp_interop_property_t;
pub const omp_irc_no_value: omp_interop_rc = 1;
pub const omp_irc_success: omp_interop_rc = 0;
pub const omp_irc_empty: omp_interop_rc = -1;
pub const omp_irc_out_of_range: omp_interop_rc = -2;
pub const omp_irc_type_int: omp_interop_rc = -3;
pub const omp_irc_type_ptr: omp_interop_rc = -4;
pub const omp_irc_type_str: omp_interop_rc = -5;
pub const omp_irc_other: omp_interop_rc = -6;
pub type omp_interop_rc = ::std::os::raw::c_int;
pub use self::omp_interop_rc as omp_interop_rc_t;
pub const omp_ifr_cuda: omp_interop_fr = 1;
pub const omp_ifr_cuda_driver: omp_interop_fr = 2;
pub const omp_ifr_opencl: omp_interop_fr = 3;
pub const omp_ifr_sycl: omp_interop_fr = 4;
pub const omp_ifr_hip: omp_interop_fr = 5;
pub const omp_ifr_level_zero: omp_interop_fr = 6;
pub const omp_ifr_last: omp_interop_fr = 7;
pub type omp_interop_fr = ::std::os::raw::c_uint;
pub use self::omp_interop_fr as omp_interop_fr_t;
pub type omp_interop_t = *mut ::std::os::raw::c_void;
pub const omp_proc_bind_false: omp_proc_bind_t = 0;
pub const omp_proc_bind_true: omp_proc_bind_t = 1;
pub const omp_proc_bind_master: omp_proc_bind_t = 2;
pub const omp_proc_bind_close: omp_proc_bind_t = 3;
pub const omp_proc_bind_spread: omp_proc_bind_t = 4;
pub type omp_proc_bind_t = ::std::os::raw::c_uint;
pub const omp_control_tool_notool: omp_control_tool_result_t = -2;
pub const omp_control_tool_nocallback: omp_control_tool_result_t = -1;
pub const omp_control_tool_success: omp_control_tool_result_t = 0;
pub const omp_control_tool_ignored: omp_control_tool_result_t = 1;
pub type omp_control_tool_result_t = ::std::os::raw::c_int;
pub const omp_control_tool_start: omp_control_tool_t = 1;
pub const omp_control_tool_pause: omp_control_tool_t = 2;
pub const omp_control_tool_flush: omp_control_tool_t = 3;
pub const omp_control_tool_end: omp_control_tool_t = 4;
pub type omp_control_tool_t = ::std::os::raw::c_uint;
pub type omp_uintptr_t = usize;
pub const omp_atk_sync_hint: omp_alloctrait_key_t = 1;
pub const omp_atk_alignment: omp_alloctrait_key_t = 2;
pub const omp_atk_access: omp_alloctrait_key_t = 3;
pub const omp_atk_pool_size: omp_alloctrait_key_t = 4;
pub const omp_atk_fallback: omp_alloctrait_key_t = 5;
pub const omp_atk_fb_data: omp_alloctrait_key_t = 6;
pub const omp_atk_pinned: omp_alloctrait_key_t = 7;
pub const omp_atk_partition: omp_alloctrait_key_t = 8;
pub type omp_alloctrait_key_t = ::std::os::raw::c_uint;
pub const omp_atv_false: omp_alloctrait_value_t = 0;
pub const omp_atv_true: omp_alloctrait_value_t = 1;
pub const omp_atv_contended: omp_alloctrait_value_t = 3;
pub const omp_atv_uncontended: omp_alloctrait_value_t = 4;
pub const omp_atv_serialized: omp_alloctrait_value_t = 5;
pub const omp_atv_sequential: omp_alloctrait_value_t = 5;
pub const omp_atv_private: omp_alloctrait_value_t = 6;
pub const omp_atv_all: omp_alloctrait_value_t = 7;
pub const omp_atv_thread: omp_alloctrait_value_t = 8;
pub const omp_atv_pteam: omp_alloctrait_value_t = 9;
pub const omp_atv_cgroup: omp_alloctrait_value_t = 10;
pub const omp_atv_default_mem_fb: omp_alloctrait_value_t = 11;
pub const omp_atv_null_fb: omp_alloctrait_value_t = 12;
pub const omp_atv_abort_fb: omp_alloctrait_value_t = 13;
pub const omp_atv_allocator_fb: omp_alloctrait_value_t = 14;
pub const omp_atv_environment: omp_alloctrait_value_t = 15;
pub const omp_atv_nearest: omp_alloctrait_value_t = 16;
pub const omp_atv_blocked: omp_alloctrait_value_t = 17;
pub const omp_atv_interleaved: omp_alloctrait_value_t = 18;
pub type omp_alloctrait_value_t = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct omp_alloctrait_t {
    pub key: omp_alloctrait_key_t,
    pub value: omp_uintptr_t,
}
pub const omp_null_allocator: omp_allocator_handle_t = 0;
pub const omp_default_mem_alloc: omp_allocator_handle_t = 1;
pub const omp_large_cap_mem_alloc: omp_allocator_handle_t = 2;
pub const omp_const_mem_alloc: omp_allocator_handle_t = 3;
pub const omp_high_bw_mem_alloc: omp_allocator_handle_t = 4;
pub const omp_low_lat_mem_alloc: omp_allocator_handle_t = 5;
pub const omp_cgroup_mem_alloc: omp_allocator_handle_t = 6;
pub const omp_pteam_mem_alloc: omp_allocator_handle_t = 7;
pub const omp_thread_mem_alloc: omp_allocator_handle_t = 8;
pub const llvm_omp_target_host_mem_alloc: omp_allocator_handle_t = 100;
pub const llvm_omp_target_shared_mem_alloc: omp_allocator_handle_t = 101;
pub const llvm_omp_target_device_mem_alloc: omp_allocator_handle_t = 102;
pub const KMP_ALLOCATOR_MAX_HANDLE: omp_allocator_handle_t = 18446744073709551615;
pub type omp_allocator_handle_t = ::std::os::raw::c_ulong;
pub const omp_default_mem_space: omp_memspace_handle_t = 0;
pub const omp_large_cap_mem_space: omp_memspace_handle_t = 1;
pub const omp_const_mem_space: omp_memspace_handle_t = 2;
pub const omp_high_bw_mem_space: omp_memspace_handle_t = 3;
pub const omp_low_lat_mem_space: omp_memspace_handle_t = 4;
pub const llvm_omp_target_host_mem_space: omp_memspace_handle_t = 100;
pub const llvm_omp_target_shared_mem_space: omp_memspace_handle_t = 101;
pub const llvm_omp_target_device_mem_space: omp_memspace_handle_t = 102;
pub const KMP_MEMSPACE_MAX_HANDLE: omp_memspace_handle_t = 18446744073709551615;
pub type omp_memspace_handle_t = ::std::os::raw::c_ulong;
pub const KMP_EVENT_MAX_HANDLE: omp_event_handle_t = 18446744073709551615;
pub type omp_event_handle_t = ::std::os::raw::c_ulong;
pub const omp_pause_resume: omp_pause_resource_t = 0;
pub const omp_pause_soft: omp_pause_resource_t = 1;
pub const omp_pause_hard: omp_pause_resource_t = 2;
pub type omp_pause_resource_t = ::std::os::raw::c_uint;
pub type omp_int_t = ::std::os::raw::c_int;
pub type omp_wtime_t = f64;
pub struct Api {
    __library: crate::symbols::Symbols,
    omp_set_num_threads: Result<
        unsafe extern "C" fn(arg1: ::std::os::raw::c_int),
        ::libloading::Error,
    >,
    omp_set_dynamic: Result<
        unsafe extern "C" fn(arg1: ::std::os::raw::c_int),
        ::libloading::Error,
    >,
    omp_set_nested: Result<
        unsafe extern "C" fn(arg1: ::std::os::raw::c_int),
        ::libloading::Error,
    >,
    omp_set_max_active_levels: Result<
        unsafe extern "C" fn(arg1: ::std::os::raw::c_int),
        ::libloading::Error,
    >,
    omp_set_schedule: Result<
        unsafe extern "C" fn(arg1: omp_sched_t, arg2: ::std::os::raw::c_int),
        ::libloading::Error,
    >,
    omp_get_num_threads: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_dynamic: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_nested: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_max_threads: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_thread_num: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_num_procs: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_in_parallel: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_in_final: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_active_level: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_level: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_ancestor_thread_num: Result<
        unsafe extern "C" fn(arg1: ::std::os::raw::c_int) -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_team_size: Result<
        unsafe extern "C" fn(arg1: ::std::os::raw::c_int) -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_thread_limit: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_max_active_levels: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_schedule: Result<
        unsafe extern "C" fn(arg1: *mut omp_sched_t, arg2: *mut ::std::os::raw::c_int),
        ::libloading::Error,
    >,
    omp_get_max_task_priority: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_init_lock: Result<
        unsafe extern "C" fn(arg1: *mut omp_lock_t),
        ::libloading::Error,
    >,
    omp_set_lock: Result<
        unsafe extern "C" fn(arg1: *mut omp_lock_t),
        ::libloading::Error,
    >,
    omp_unset_lock: Result<
        unsafe extern "C" fn(arg1: *mut omp_lock_t),
        ::libloading::Error,
    >,
    omp_destroy_lock: Result<
        unsafe extern "C" fn(arg1: *mut omp_lock_t),
        ::libloading::Error,
    >,
    omp_test_lock: Result<
        unsafe extern "C" fn(arg1: *mut omp_lock_t) -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_init_nest_lock: Result<
        unsafe extern "C" fn(arg1: *mut omp_nest_lock_t),
        ::libloading::Error,
    >,
    omp_set_nest_lock: Result<
        unsafe extern "C" fn(arg1: *mut omp_nest_lock_t),
        ::libloading::Error,
    >,
    omp_unset_nest_lock: Result<
        unsafe extern "C" fn(arg1: *mut omp_nest_lock_t),
        ::libloading::Error,
    >,
    omp_destroy_nest_lock: Result<
        unsafe extern "C" fn(arg1: *mut omp_nest_lock_t),
        ::libloading::Error,
    >,
    omp_test_nest_lock: Result<
        unsafe extern "C" fn(arg1: *mut omp_nest_lock_t) -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_init_lock_with_hint: Result<
        unsafe extern "C" fn(arg1: *mut omp_lock_t, arg2: omp_lock_hint_t),
        ::libloading::Error,
    >,
    omp_init_nest_lock_with_hint: Result<
        unsafe extern "C" fn(arg1: *mut omp_nest_lock_t, arg2: omp_lock_hint_t),
        ::libloading::Error,
    >,
    omp_get_wtime: Result<unsafe extern "C" fn() -> f64, ::libloading::Error>,
    omp_get_wtick: Result<unsafe extern "C" fn() -> f64, ::libloading::Error>,
    omp_get_default_device: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_set_default_device: Result<
        unsafe extern "C" fn(arg1: ::std::os::raw::c_int),
        ::libloading::Error,
    >,
    omp_is_initial_device: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_num_devices: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_num_teams: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_team_num: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_cancellation: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_initial_device: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_target_alloc: Result<
        unsafe extern "C" fn(
            arg1: usize,
            arg2: ::std::os::raw::c_int,
        ) -> *mut ::std::os::raw::c_void,
        ::libloading::Error,
    >,
    omp_target_free: Result<
        unsafe extern "C" fn(
            arg1: *mut ::std::os::raw::c_void,
            arg2: ::std::os::raw::c_int,
        ),
        ::libloading::Error,
    >,
    omp_target_is_present: Result<
        unsafe extern "C" fn(
            arg1: *const ::std::os::raw::c_void,
            arg2: ::std::os::raw::c_int,
        ) -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_target_memcpy: Result<
        unsafe extern "C" fn(
            arg1: *mut ::std::os::raw::c_void,
            arg2: *const ::std::os::raw::c_void,
            arg3: usize,
            arg4: usize,
            arg5: usize,
            arg6: ::std::os::raw::c_int,
            arg7: ::std::os::raw::c_int,
        ) -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_target_memcpy_rect: Result<
        unsafe extern "C" fn(
            arg1: *mut ::std::os::raw::c_void,
            arg2: *const ::std::os::raw::c_void,
            arg3: usize,
            arg4: ::std::os::raw::c_int,
            arg5: *const usize,
            arg6: *const usize,
            arg7: *const usize,
            arg8: *const usize,
            arg9: *const usize,
            arg10: ::std::os::raw::c_int,
            arg11: ::std::os::raw::c_int,
        ) -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_target_associate_ptr: Result<
        unsafe extern "C" fn(
            arg1: *const ::std::os::raw::c_void,
            arg2: *const ::std::os::raw::c_void,
            arg3: usize,
            arg4: usize,
            arg5: ::std::os::raw::c_int,
        ) -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_target_disassociate_ptr: Result<
        unsafe extern "C" fn(
            arg1: *const ::std::os::raw::c_void,
            arg2: ::std::os::raw::c_int,
        ) -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_device_num: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    ompx_dump_mapping_tables: Result<unsafe extern "C" fn(), ::libloading::Error>,
    omp_get_num_interop_properties: Result<
        unsafe extern "C" fn(arg1: omp_interop_t) -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_interop_int: Result<
        unsafe extern "C" fn(
            arg1: omp_interop_t,
            arg2: omp_interop_property_t,
            arg3: *mut ::std::os::raw::c_int,
        ) -> omp_intptr_t,
        ::libloading::Error,
    >,
    omp_get_interop_ptr: Result<
        unsafe extern "C" fn(
            arg1: omp_interop_t,
            arg2: omp_interop_property_t,
            arg3: *mut ::std::os::raw::c_int,
        ) -> *mut ::std::os::raw::c_void,
        ::libloading::Error,
    >,
    omp_get_interop_str: Result<
        unsafe extern "C" fn(
            arg1: omp_interop_t,
            arg2: omp_interop_property_t,
            arg3: *mut ::std::os::raw::c_int,
        ) -> *const ::std::os::raw::c_char,
        ::libloading::Error,
    >,
    omp_get_interop_name: Result<
        unsafe extern "C" fn(
            arg1: omp_interop_t,
            arg2: omp_interop_property_t,
        ) -> *const ::std::os::raw::c_char,
        ::libloading::Error,
    >,
    omp_get_interop_type_desc: Result<
        unsafe extern "C" fn(
            arg1: omp_interop_t,
            arg2: omp_interop_property_t,
        ) -> *const ::std::os::raw::c_char,
        ::libloading::Error,
    >,
    omp_get_interop_rc_desc: Result<
        unsafe extern "C" fn(
            arg1: omp_interop_t,
            arg2: omp_interop_rc_t,
        ) -> *const ::std::os::raw::c_char,
        ::libloading::Error,
    >,
    omp_target_memcpy_async: Result<
        unsafe extern "C" fn(
            arg1: *mut ::std::os::raw::c_void,
            arg2: *const ::std::os::raw::c_void,
            arg3: usize,
            arg4: usize,
            arg5: usize,
            arg6: ::std::os::raw::c_int,
            arg7: ::std::os::raw::c_int,
            arg8: ::std::os::raw::c_int,
            arg9: *mut omp_depend_t,
        ) -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_target_memcpy_rect_async: Result<
        unsafe extern "C" fn(
            arg1: *mut ::std::os::raw::c_void,
            arg2: *const ::std::os::raw::c_void,
            arg3: usize,
            arg4: ::std::os::raw::c_int,
            arg5: *const usize,
            arg6: *const usize,
            arg7: *const usize,
            arg8: *const usize,
            arg9: *const usize,
            arg10: ::std::os::raw::c_int,
            arg11: ::std::os::raw::c_int,
            arg12: ::std::os::raw::c_int,
            arg13: *mut omp_depend_t,
        ) -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_target_memset: Result<
        unsafe extern "C" fn(
            arg1: *mut ::std::os::raw::c_void,
            arg2: ::std::os::raw::c_int,
            arg3: usize,
            arg4: ::std::os::raw::c_int,
        ) -> *mut ::std::os::raw::c_void,
        ::libloading::Error,
    >,
    omp_target_memset_async: Result<
        unsafe extern "C" fn(
            arg1: *mut ::std::os::raw::c_void,
            arg2: ::std::os::raw::c_int,
            arg3: usize,
            arg4: ::std::os::raw::c_int,
            arg5: ::std::os::raw::c_int,
            arg6: *mut omp_depend_t,
        ) -> *mut ::std::os::raw::c_void,
        ::libloading::Error,
    >,
    omp_get_mapped_ptr: Result<
        unsafe extern "C" fn(
            arg1: *const ::std::os::raw::c_void,
            arg2: ::std::os::raw::c_int,
        ) -> *mut ::std::os::raw::c_void,
        ::libloading::Error,
    >,
    omp_target_is_accessible: Result<
        unsafe extern "C" fn(
            arg1: *const ::std::os::raw::c_void,
            arg2: usize,
            arg3: ::std::os::raw::c_int,
        ) -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_proc_bind: Result<
        unsafe extern "C" fn() -> omp_proc_bind_t,
        ::libloading::Error,
    >,
    omp_get_num_places: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_place_num_procs: Result<
        unsafe extern "C" fn(arg1: ::std::os::raw::c_int) -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_place_proc_ids: Result<
        unsafe extern "C" fn(
            arg1: ::std::os::raw::c_int,
            arg2: *mut ::std::os::raw::c_int,
        ),
        ::libloading::Error,
    >,
    omp_get_place_num: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_partition_num_places: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_partition_place_nums: Result<
        unsafe extern "C" fn(arg1: *mut ::std::os::raw::c_int),
        ::libloading::Error,
    >,
    omp_control_tool: Result<
        unsafe extern "C" fn(
            arg1: ::std::os::raw::c_int,
            arg2: ::std::os::raw::c_int,
            arg3: *mut ::std::os::raw::c_void,
        ) -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_init_allocator: Result<
        unsafe extern "C" fn(
            m: omp_memspace_handle_t,
            ntraits: ::std::os::raw::c_int,
            traits: *mut omp_alloctrait_t,
        ) -> omp_allocator_handle_t,
        ::libloading::Error,
    >,
    omp_destroy_allocator: Result<
        unsafe extern "C" fn(allocator: omp_allocator_handle_t),
        ::libloading::Error,
    >,
    omp_set_default_allocator: Result<
        unsafe extern "C" fn(a: omp_allocator_handle_t),
        ::libloading::Error,
    >,
    omp_get_default_allocator: Result<
        unsafe extern "C" fn() -> omp_allocator_handle_t,
        ::libloading::Error,
    >,
    omp_alloc: Result<
        unsafe extern "C" fn(
            size: usize,
            a: omp_allocator_handle_t,
        ) -> *mut ::std::os::raw::c_void,
        ::libloading::Error,
    >,
    omp_aligned_alloc: Result<
        unsafe extern "C" fn(
            align: usize,
            size: usize,
            a: omp_allocator_handle_t,
        ) -> *mut ::std::os::raw::c_void,
        ::libloading::Error,
    >,
    omp_calloc: Result<
        unsafe extern "C" fn(
            nmemb: usize,
            size: usize,
            a: omp_allocator_handle_t,
        ) -> *mut ::std::os::raw::c_void,
        ::libloading::Error,
    >,
    omp_aligned_calloc: Result<
        unsafe extern "C" fn(
            align: usize,
            nmemb: usize,
            size: usize,
            a: omp_allocator_handle_t,
        ) -> *mut ::std::os::raw::c_void,
        ::libloading::Error,
    >,
    omp_realloc: Result<
        unsafe extern "C" fn(
            ptr: *mut ::std::os::raw::c_void,
            size: usize,
            allocator: omp_allocator_handle_t,
            free_allocator: omp_allocator_handle_t,
        ) -> *mut ::std::os::raw::c_void,
        ::libloading::Error,
    >,
    omp_free: Result<
        unsafe extern "C" fn(
            ptr: *mut ::std::os::raw::c_void,
            a: omp_allocator_handle_t,
        ),
        ::libloading::Error,
    >,
    ompc_set_affinity_format: Result<
        unsafe extern "C" fn(arg1: *const ::std::os::raw::c_char),
        ::libloading::Error,
    >,
    ompc_get_affinity_format: Result<
        unsafe extern "C" fn(arg1: *mut ::std::os::raw::c_char, arg2: usize) -> usize,
        ::libloading::Error,
    >,
    ompc_display_affinity: Result<
        unsafe extern "C" fn(arg1: *const ::std::os::raw::c_char),
        ::libloading::Error,
    >,
    ompc_capture_affinity: Result<
        unsafe extern "C" fn(
            arg1: *mut ::std::os::raw::c_char,
            arg2: usize,
            arg3: *const ::std::os::raw::c_char,
        ) -> usize,
        ::libloading::Error,
    >,
    omp_fulfill_event: Result<
        unsafe extern "C" fn(event: omp_event_handle_t),
        ::libloading::Error,
    >,
    omp_pause_resource: Result<
        unsafe extern "C" fn(
            arg1: omp_pause_resource_t,
            arg2: ::std::os::raw::c_int,
        ) -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_pause_resource_all: Result<
        unsafe extern "C" fn(arg1: omp_pause_resource_t) -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_get_supported_active_levels: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_set_num_teams: Result<
        unsafe extern "C" fn(num_teams: ::std::os::raw::c_int),
        ::libloading::Error,
    >,
    omp_get_max_teams: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_set_teams_thread_limit: Result<
        unsafe extern "C" fn(limit: ::std::os::raw::c_int),
        ::libloading::Error,
    >,
    omp_get_teams_thread_limit: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    omp_display_env: Result<
        unsafe extern "C" fn(verbose: ::std::os::raw::c_int),
        ::libloading::Error,
    >,
    omp_in_explicit_task: Result<
        unsafe extern "C" fn() -> ::std::os::raw::c_int,
        ::libloading::Error,
    >,
    llvm_omp_target_dynamic_shared_alloc: Result<
        unsafe extern "C" fn() -> *mut ::std::os::raw::c_void,
        ::libloading::Error,
    >,
}
impl Api {
    pub(crate) unsafe fn from_library(
        __library: crate::symbols::Symbols,
    ) -> Result<Self, ::libloading::Error> {
        let omp_set_num_threads = __library
            .get(b"omp_set_num_threads\0");
        let omp_set_dynamic = __library.get(b"omp_set_dynamic\0");
        let omp_set_nested = __library.get(b"omp_set_nested\0");
        let omp_set_max_active_levels = __library
            .get(b"omp_set_max_active_levels\0");
        let omp_set_schedule = __library.get(b"omp_set_schedule\0");
        let omp_get_num_threads = __library
            .get(b"omp_get_num_threads\0");
        let omp_get_dynamic = __library.get(b"omp_get_dynamic\0");
        let omp_get_nested = __library.get(b"omp_get_nested\0");
        let omp_get_max_threads = __library
            .get(b"omp_get_max_threads\0");
        let omp_get_thread_num = __library.get(b"omp_get_thread_num\0");
        let omp_get_num_procs = __library.get(b"omp_get_num_procs\0");
        let omp_in_parallel = __library.get(b"omp_in_parallel\0");
        let omp_in_final = __library.get(b"omp_in_final\0");
        let omp_get_active_level = __library
            .get(b"omp_get_active_level\0");
        let omp_get_level = __library.get(b"omp_get_level\0");
        let omp_get_ancestor_thread_num = __library
            .get(b"omp_get_ancestor_thread_num\0");
        let omp_get_team_size = __library.get(b"omp_get_team_size\0");
        let omp_get_thread_limit = __library
            .get(b"omp_get_thread_limit\0");
        let omp_get_max_active_levels = __library
            .get(b"omp_get_max_active_levels\0");
        let omp_get_schedule = __library.get(b"omp_get_schedule\0");
        let omp_get_max_task_priority = __library
            .get(b"omp_get_max_task_priority\0");
        let omp_init_lock = __library.get(b"omp_init_lock\0");
        let omp_set_lock = __library.get(b"omp_set_lock\0");
        let omp_unset_lock = __library.get(b"omp_unset_lock\0");
        let omp_destroy_lock = __library.get(b"omp_destroy_lock\0");
        let omp_test_lock = __library.get(b"omp_test_lock\0");
        let omp_init_nest_lock = __library.get(b"omp_init_nest_lock\0");
        let omp_set_nest_lock = __library.get(b"omp_set_nest_lock\0");
        let omp_unset_nest_lock = __library
            .get(b"omp_unset_nest_lock\0");
        let omp_destroy_nest_lock = __library
            .get(b"omp_destroy_nest_lock\0");
        let omp_test_nest_lock = __library.get(b"omp_test_nest_lock\0");
        let omp_init_lock_with_hint = __library
            .get(b"omp_init_lock_with_hint\0");
        let omp_init_nest_lock_with_hint = __library
            .get(b"omp_init_nest_lock_with_hint\0");
        let omp_get_wtime = __library.get(b"omp_get_wtime\0");
        let omp_get_wtick = __library.get(b"omp_get_wtick\0");
        let omp_get_default_device = __library
            .get(b"omp_get_default_device\0");
        let omp_set_default_device = __library
            .get(b"omp_set_default_device\0");
        let omp_is_initial_device = __library
            .get(b"omp_is_initial_device\0");
        let omp_get_num_devices = __library
            .get(b"omp_get_num_devices\0");
        let omp_get_num_teams = __library.get(b"omp_get_num_teams\0");
        let omp_get_team_num = __library.get(b"omp_get_team_num\0");
        let omp_get_cancellation = __library
            .get(b"omp_get_cancellation\0");
        let omp_get_initial_device = __library
            .get(b"omp_get_initial_device\0");
        let omp_target_alloc = __library.get(b"omp_target_alloc\0");
        let omp_target_free = __library.get(b"omp_target_free\0");
        let omp_target_is_present = __library
            .get(b"omp_target_is_present\0");
        let omp_target_memcpy = __library.get(b"omp_target_memcpy\0");
        let omp_target_memcpy_rect = __library
            .get(b"omp_target_memcpy_rect\0");
        let omp_target_associate_ptr = __library
            .get(b"omp_target_associate_ptr\0");
        let omp_target_disassociate_ptr = __library
            .get(b"omp_target_disassociate_ptr\0");
        let omp_get_device_num = __library.get(b"omp_get_device_num\0");
        let ompx_dump_mapping_tables = __library
            .get(b"ompx_dump_mapping_tables\0");
        let omp_get_num_interop_properties = __library
            .get(b"omp_get_num_interop_properties\0");
        let omp_get_interop_int = __library
            .get(b"omp_get_interop_int\0");
        let omp_get_interop_ptr = __library
            .get(b"omp_get_interop_ptr\0");
        let omp_get_interop_str = __library
            .get(b"omp_get_interop_str\0");
        let omp_get_interop_name = __library
            .get(b"omp_get_interop_name\0");
        let omp_get_interop_type_desc = __library
            .get(b"omp_get_interop_type_desc\0");
        let omp_get_interop_rc_desc = __library
            .get(b"omp_get_interop_rc_desc\0");
        let omp_target_memcpy_async = __library
            .get(b"omp_target_memcpy_async\0");
        let omp_target_memcpy_rect_async = __library
            .get(b"omp_target_memcpy_rect_async\0");
        let omp_target_memset = __library.get(b"omp_target_memset\0");
        let omp_target_memset_async = __library
            .get(b"omp_target_memset_async\0");
        let omp_get_mapped_ptr = __library.get(b"omp_get_mapped_ptr\0");
        let omp_target_is_accessible = __library
            .get(b"omp_target_is_accessible\0");
        let omp_get_proc_bind = __library.get(b"omp_get_proc_bind\0");
        let omp_get_num_places = __library.get(b"omp_get_num_places\0");
        let omp_get_place_num_procs = __library
            .get(b"omp_get_place_num_procs\0");
        let omp_get_place_proc_ids = __library
            .get(b"omp_get_place_proc_ids\0");
        let omp_get_place_num = __library.get(b"omp_get_place_num\0");
        let omp_get_partition_num_places = __library
            .get(b"omp_get_partition_num_places\0");
        let omp_get_partition_place_nums = __library
            .get(b"omp_get_partition_place_nums\0");
        let omp_control_tool = __library.get(b"omp_control_tool\0");
        let omp_init_allocator = __library.get(b"omp_init_allocator\0");
        let omp_destroy_allocator = __library
            .get(b"omp_destroy_allocator\0");
        let omp_set_default_allocator = __library
            .get(b"omp_set_default_allocator\0");
        let omp_get_default_allocator = __library
            .get(b"omp_get_default_allocator\0");
        let omp_alloc = __library.get(b"omp_alloc\0");
        let omp_aligned_alloc = __library.get(b"omp_aligned_alloc\0");
        let omp_calloc = __library.get(b"omp_calloc\0");
        let omp_aligned_calloc = __library.get(b"omp_aligned_calloc\0");
        let omp_realloc = __library.get(b"omp_realloc\0");
        let omp_free = __library.get(b"omp_free\0");
        let ompc_set_affinity_format = __library
            .get(b"ompc_set_affinity_format\0");
        let ompc_get_affinity_format = __library
            .get(b"ompc_get_affinity_format\0");
        let ompc_display_affinity = __library
            .get(b"ompc_display_affinity\0");
        let ompc_capture_affinity = __library
            .get(b"ompc_capture_affinity\0");
        let omp_fulfill_event = __library.get(b"omp_fulfill_event\0");
        let omp_pause_resource = __library.get(b"omp_pause_resource\0");
        let omp_pause_resource_all = __library
            .get(b"omp_pause_resource_all\0");
        let omp_get_supported_active_levels = __library
            .get(b"omp_get_supported_active_levels\0");
        let omp_set_num_teams = __library.get(b"omp_set_num_teams\0");
        let omp_get_max_teams = __library.get(b"omp_get_max_teams\0");
        let omp_set_teams_thread_limit = __library
            .get(b"omp_set_teams_thread_limit\0");
        let omp_get_teams_thread_limit = __library
            .get(b"omp_get_teams_thread_limit\0");
        let omp_display_env = __library.get(b"omp_display_env\0");
        let omp_in_explicit_task = __library
            .get(b"omp_in_explicit_task\0");
        let llvm_omp_target_dynamic_shared_alloc = __library
            .get(b"llvm_omp_target_dynamic_shared_alloc\0");
        Ok(Api {
            __library,
            omp_set_num_threads,
            omp_set_dynamic,
            omp_set_nested,
            omp_set_max_active_levels,
            omp_set_schedule,
            omp_get_num_threads,
            omp_get_dynamic,
            omp_get_nested,
            omp_get_max_threads,
            omp_get_thread_num,
            omp_get_num_procs,
            omp_in_parallel,
            omp_in_final,
            omp_get_active_level,
            omp_get_level,
            omp_get_ancestor_thread_num,
            omp_get_team_size,
            omp_get_thread_limit,
            omp_get_max_active_levels,
            omp_get_schedule,
            omp_get_max_task_priority,
            omp_init_lock,
            omp_set_lock,
            omp_unset_lock,
            omp_destroy_lock,
            omp_test_lock,
            omp_init_nest_lock,
            omp_set_nest_lock,
            omp_unset_nest_lock,
            omp_destroy_nest_lock,
            omp_test_nest_lock,
            omp_init_lock_with_hint,
            omp_init_nest_lock_with_hint,
            omp_get_wtime,
            omp_get_wtick,
            omp_get_default_device,
            omp_set_default_device,
            omp_is_initial_device,
            omp_get_num_devices,
            omp_get_num_teams,
            omp_get_team_num,
            omp_get_cancellation,
            omp_get_initial_device,
            omp_target_alloc,
            omp_target_free,
            omp_target_is_present,
            omp_target_memcpy,
            omp_target_memcpy_rect,
            omp_target_associate_ptr,
            omp_target_disassociate_ptr,
            omp_get_device_num,
            ompx_dump_mapping_tables,
            omp_get_num_interop_properties,
            omp_get_interop_int,
            omp_get_interop_ptr,
            omp_get_interop_str,
            omp_get_interop_name,
            omp_get_interop_type_desc,
            omp_get_interop_rc_desc,
            omp_target_memcpy_async,
            omp_target_memcpy_rect_async,
            omp_target_memset,
            omp_target_memset_async,
            omp_get_mapped_ptr,
            omp_target_is_accessible,
            omp_get_proc_bind,
            omp_get_num_places,
            omp_get_place_num_procs,
            omp_get_place_proc_ids,
            omp_get_place_num,
            omp_get_partition_num_places,
            omp_get_partition_place_nums,
            omp_control_tool,
            omp_init_allocator,
            omp_destroy_allocator,
            omp_set_default_allocator,
            omp_get_default_allocator,
            omp_alloc,
            omp_aligned_alloc,
            omp_calloc,
            omp_aligned_calloc,
            omp_realloc,
            omp_free,
            ompc_set_affinity_format,
            ompc_get_affinity_format,
            ompc_display_affinity,
            ompc_capture_affinity,
            omp_fulfill_event,
            omp_pause_resource,
            omp_pause_resource_all,
            omp_get_supported_active_levels,
            omp_set_num_teams,
            omp_get_max_teams,
            omp_set_teams_thread_limit,
            omp_get_teams_thread_limit,
            omp_display_env,
            omp_in_explicit_task,
            llvm_omp_target_dynamic_shared_alloc,
        })
    }
    pub unsafe fn omp_set_num_threads(&self, arg1: ::std::os::raw::c_int) {
        (self.omp_set_num_threads.as_ref().expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_set_dynamic(&self, arg1: ::std::os::raw::c_int) {
        (self.omp_set_dynamic.as_ref().expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_set_nested(&self, arg1: ::std::os::raw::c_int) {
        (self.omp_set_nested.as_ref().expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_set_max_active_levels(&self, arg1: ::std::os::raw::c_int) {
        (self
            .omp_set_max_active_levels
            .as_ref()
            .expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_set_schedule(
        &self,
        arg1: omp_sched_t,
        arg2: ::std::os::raw::c_int,
    ) {
        (self
            .omp_set_schedule
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2)
    }
    pub unsafe fn omp_get_num_threads(&self) -> ::std::os::raw::c_int {
        (self.omp_get_num_threads.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_dynamic(&self) -> ::std::os::raw::c_int {
        (self.omp_get_dynamic.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_nested(&self) -> ::std::os::raw::c_int {
        (self.omp_get_nested.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_max_threads(&self) -> ::std::os::raw::c_int {
        (self.omp_get_max_threads.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_thread_num(&self) -> ::std::os::raw::c_int {
        (self.omp_get_thread_num.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_num_procs(&self) -> ::std::os::raw::c_int {
        (self.omp_get_num_procs.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_in_parallel(&self) -> ::std::os::raw::c_int {
        (self.omp_in_parallel.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_in_final(&self) -> ::std::os::raw::c_int {
        (self.omp_in_final.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_active_level(&self) -> ::std::os::raw::c_int {
        (self.omp_get_active_level.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_level(&self) -> ::std::os::raw::c_int {
        (self.omp_get_level.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_ancestor_thread_num(
        &self,
        arg1: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int {
        (self
            .omp_get_ancestor_thread_num
            .as_ref()
            .expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_get_team_size(
        &self,
        arg1: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int {
        (self.omp_get_team_size.as_ref().expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_get_thread_limit(&self) -> ::std::os::raw::c_int {
        (self.omp_get_thread_limit.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_max_active_levels(&self) -> ::std::os::raw::c_int {
        (self
            .omp_get_max_active_levels
            .as_ref()
            .expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_schedule(
        &self,
        arg1: *mut omp_sched_t,
        arg2: *mut ::std::os::raw::c_int,
    ) {
        (self
            .omp_get_schedule
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2)
    }
    pub unsafe fn omp_get_max_task_priority(&self) -> ::std::os::raw::c_int {
        (self
            .omp_get_max_task_priority
            .as_ref()
            .expect("Expected function, got error."))()
    }
    pub unsafe fn omp_init_lock(&self, arg1: *mut omp_lock_t) {
        (self.omp_init_lock.as_ref().expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_set_lock(&self, arg1: *mut omp_lock_t) {
        (self.omp_set_lock.as_ref().expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_unset_lock(&self, arg1: *mut omp_lock_t) {
        (self.omp_unset_lock.as_ref().expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_destroy_lock(&self, arg1: *mut omp_lock_t) {
        (self.omp_destroy_lock.as_ref().expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_test_lock(&self, arg1: *mut omp_lock_t) -> ::std::os::raw::c_int {
        (self.omp_test_lock.as_ref().expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_init_nest_lock(&self, arg1: *mut omp_nest_lock_t) {
        (self.omp_init_nest_lock.as_ref().expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_set_nest_lock(&self, arg1: *mut omp_nest_lock_t) {
        (self.omp_set_nest_lock.as_ref().expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_unset_nest_lock(&self, arg1: *mut omp_nest_lock_t) {
        (self.omp_unset_nest_lock.as_ref().expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_destroy_nest_lock(&self, arg1: *mut omp_nest_lock_t) {
        (self
            .omp_destroy_nest_lock
            .as_ref()
            .expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_test_nest_lock(
        &self,
        arg1: *mut omp_nest_lock_t,
    ) -> ::std::os::raw::c_int {
        (self.omp_test_nest_lock.as_ref().expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_init_lock_with_hint(
        &self,
        arg1: *mut omp_lock_t,
        arg2: omp_lock_hint_t,
    ) {
        (self
            .omp_init_lock_with_hint
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2)
    }
    pub unsafe fn omp_init_nest_lock_with_hint(
        &self,
        arg1: *mut omp_nest_lock_t,
        arg2: omp_lock_hint_t,
    ) {
        (self
            .omp_init_nest_lock_with_hint
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2)
    }
    pub unsafe fn omp_get_wtime(&self) -> f64 {
        (self.omp_get_wtime.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_wtick(&self) -> f64 {
        (self.omp_get_wtick.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_default_device(&self) -> ::std::os::raw::c_int {
        (self.omp_get_default_device.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_set_default_device(&self, arg1: ::std::os::raw::c_int) {
        (self
            .omp_set_default_device
            .as_ref()
            .expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_is_initial_device(&self) -> ::std::os::raw::c_int {
        (self.omp_is_initial_device.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_num_devices(&self) -> ::std::os::raw::c_int {
        (self.omp_get_num_devices.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_num_teams(&self) -> ::std::os::raw::c_int {
        (self.omp_get_num_teams.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_team_num(&self) -> ::std::os::raw::c_int {
        (self.omp_get_team_num.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_cancellation(&self) -> ::std::os::raw::c_int {
        (self.omp_get_cancellation.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_initial_device(&self) -> ::std::os::raw::c_int {
        (self.omp_get_initial_device.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_target_alloc(
        &self,
        arg1: usize,
        arg2: ::std::os::raw::c_int,
    ) -> *mut ::std::os::raw::c_void {
        (self
            .omp_target_alloc
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2)
    }
    pub unsafe fn omp_target_free(
        &self,
        arg1: *mut ::std::os::raw::c_void,
        arg2: ::std::os::raw::c_int,
    ) {
        (self
            .omp_target_free
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2)
    }
    pub unsafe fn omp_target_is_present(
        &self,
        arg1: *const ::std::os::raw::c_void,
        arg2: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int {
        (self
            .omp_target_is_present
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2)
    }
    pub unsafe fn omp_target_memcpy(
        &self,
        arg1: *mut ::std::os::raw::c_void,
        arg2: *const ::std::os::raw::c_void,
        arg3: usize,
        arg4: usize,
        arg5: usize,
        arg6: ::std::os::raw::c_int,
        arg7: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int {
        (self
            .omp_target_memcpy
            .as_ref()
            .expect(
                "Expected function, got error.",
            ))(arg1, arg2, arg3, arg4, arg5, arg6, arg7)
    }
    pub unsafe fn omp_target_memcpy_rect(
        &self,
        arg1: *mut ::std::os::raw::c_void,
        arg2: *const ::std::os::raw::c_void,
        arg3: usize,
        arg4: ::std::os::raw::c_int,
        arg5: *const usize,
        arg6: *const usize,
        arg7: *const usize,
        arg8: *const usize,
        arg9: *const usize,
        arg10: ::std::os::raw::c_int,
        arg11: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int {
        (self
            .omp_target_memcpy_rect
            .as_ref()
            .expect(
                "Expected function, got error.",
            ))(arg1, arg2, arg3, arg4, arg5, arg6, arg7, arg8, arg9, arg10, arg11)
    }
    pub unsafe fn omp_target_associate_ptr(
        &self,
        arg1: *const ::std::os::raw::c_void,
        arg2: *const ::std::os::raw::c_void,
        arg3: usize,
        arg4: usize,
        arg5: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int {
        (self
            .omp_target_associate_ptr
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2, arg3, arg4, arg5)
    }
    pub unsafe fn omp_target_disassociate_ptr(
        &self,
        arg1: *const ::std::os::raw::c_void,
        arg2: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int {
        (self
            .omp_target_disassociate_ptr
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2)
    }
    pub unsafe fn omp_get_device_num(&self) -> ::std::os::raw::c_int {
        (self.omp_get_device_num.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn ompx_dump_mapping_tables(&self) {
        (self
            .ompx_dump_mapping_tables
            .as_ref()
            .expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_num_interop_properties(
        &self,
        arg1: omp_interop_t,
    ) -> ::std::os::raw::c_int {
        (self
            .omp_get_num_interop_properties
            .as_ref()
            .expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_get_interop_int(
        &self,
        arg1: omp_interop_t,
        arg2: omp_interop_property_t,
        arg3: *mut ::std::os::raw::c_int,
    ) -> omp_intptr_t {
        (self
            .omp_get_interop_int
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2, arg3)
    }
    pub unsafe fn omp_get_interop_ptr(
        &self,
        arg1: omp_interop_t,
        arg2: omp_interop_property_t,
        arg3: *mut ::std::os::raw::c_int,
    ) -> *mut ::std::os::raw::c_void {
        (self
            .omp_get_interop_ptr
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2, arg3)
    }
    pub unsafe fn omp_get_interop_str(
        &self,
        arg1: omp_interop_t,
        arg2: omp_interop_property_t,
        arg3: *mut ::std::os::raw::c_int,
    ) -> *const ::std::os::raw::c_char {
        (self
            .omp_get_interop_str
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2, arg3)
    }
    pub unsafe fn omp_get_interop_name(
        &self,
        arg1: omp_interop_t,
        arg2: omp_interop_property_t,
    ) -> *const ::std::os::raw::c_char {
        (self
            .omp_get_interop_name
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2)
    }
    pub unsafe fn omp_get_interop_type_desc(
        &self,
        arg1: omp_interop_t,
        arg2: omp_interop_property_t,
    ) -> *const ::std::os::raw::c_char {
        (self
            .omp_get_interop_type_desc
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2)
    }
    pub unsafe fn omp_get_interop_rc_desc(
        &self,
        arg1: omp_interop_t,
        arg2: omp_interop_rc_t,
    ) -> *const ::std::os::raw::c_char {
        (self
            .omp_get_interop_rc_desc
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2)
    }
    pub unsafe fn omp_target_memcpy_async(
        &self,
        arg1: *mut ::std::os::raw::c_void,
        arg2: *const ::std::os::raw::c_void,
        arg3: usize,
        arg4: usize,
        arg5: usize,
        arg6: ::std::os::raw::c_int,
        arg7: ::std::os::raw::c_int,
        arg8: ::std::os::raw::c_int,
        arg9: *mut omp_depend_t,
    ) -> ::std::os::raw::c_int {
        (self
            .omp_target_memcpy_async
            .as_ref()
            .expect(
                "Expected function, got error.",
            ))(arg1, arg2, arg3, arg4, arg5, arg6, arg7, arg8, arg9)
    }
    pub unsafe fn omp_target_memcpy_rect_async(
        &self,
        arg1: *mut ::std::os::raw::c_void,
        arg2: *const ::std::os::raw::c_void,
        arg3: usize,
        arg4: ::std::os::raw::c_int,
        arg5: *const usize,
        arg6: *const usize,
        arg7: *const usize,
        arg8: *const usize,
        arg9: *const usize,
        arg10: ::std::os::raw::c_int,
        arg11: ::std::os::raw::c_int,
        arg12: ::std::os::raw::c_int,
        arg13: *mut omp_depend_t,
    ) -> ::std::os::raw::c_int {
        (self
            .omp_target_memcpy_rect_async
            .as_ref()
            .expect(
                "Expected function, got error.",
            ))(
            arg1,
            arg2,
            arg3,
            arg4,
            arg5,
            arg6,
            arg7,
            arg8,
            arg9,
            arg10,
            arg11,
            arg12,
            arg13,
        )
    }
    pub unsafe fn omp_target_memset(
        &self,
        arg1: *mut ::std::os::raw::c_void,
        arg2: ::std::os::raw::c_int,
        arg3: usize,
        arg4: ::std::os::raw::c_int,
    ) -> *mut ::std::os::raw::c_void {
        (self
            .omp_target_memset
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2, arg3, arg4)
    }
    pub unsafe fn omp_target_memset_async(
        &self,
        arg1: *mut ::std::os::raw::c_void,
        arg2: ::std::os::raw::c_int,
        arg3: usize,
        arg4: ::std::os::raw::c_int,
        arg5: ::std::os::raw::c_int,
        arg6: *mut omp_depend_t,
    ) -> *mut ::std::os::raw::c_void {
        (self
            .omp_target_memset_async
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2, arg3, arg4, arg5, arg6)
    }
    pub unsafe fn omp_get_mapped_ptr(
        &self,
        arg1: *const ::std::os::raw::c_void,
        arg2: ::std::os::raw::c_int,
    ) -> *mut ::std::os::raw::c_void {
        (self
            .omp_get_mapped_ptr
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2)
    }
    pub unsafe fn omp_target_is_accessible(
        &self,
        arg1: *const ::std::os::raw::c_void,
        arg2: usize,
        arg3: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int {
        (self
            .omp_target_is_accessible
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2, arg3)
    }
    pub unsafe fn omp_get_proc_bind(&self) -> omp_proc_bind_t {
        (self.omp_get_proc_bind.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_num_places(&self) -> ::std::os::raw::c_int {
        (self.omp_get_num_places.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_place_num_procs(
        &self,
        arg1: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int {
        (self
            .omp_get_place_num_procs
            .as_ref()
            .expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_get_place_proc_ids(
        &self,
        arg1: ::std::os::raw::c_int,
        arg2: *mut ::std::os::raw::c_int,
    ) {
        (self
            .omp_get_place_proc_ids
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2)
    }
    pub unsafe fn omp_get_place_num(&self) -> ::std::os::raw::c_int {
        (self.omp_get_place_num.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_partition_num_places(&self) -> ::std::os::raw::c_int {
        (self
            .omp_get_partition_num_places
            .as_ref()
            .expect("Expected function, got error."))()
    }
    pub unsafe fn omp_get_partition_place_nums(&self, arg1: *mut ::std::os::raw::c_int) {
        (self
            .omp_get_partition_place_nums
            .as_ref()
            .expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_control_tool(
        &self,
        arg1: ::std::os::raw::c_int,
        arg2: ::std::os::raw::c_int,
        arg3: *mut ::std::os::raw::c_void,
    ) -> ::std::os::raw::c_int {
        (self
            .omp_control_tool
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2, arg3)
    }
    pub unsafe fn omp_init_allocator(
        &self,
        m: omp_memspace_handle_t,
        ntraits: ::std::os::raw::c_int,
        traits: *mut omp_alloctrait_t,
    ) -> omp_allocator_handle_t {
        (self
            .omp_init_allocator
            .as_ref()
            .expect("Expected function, got error."))(m, ntraits, traits)
    }
    pub unsafe fn omp_destroy_allocator(&self, allocator: omp_allocator_handle_t) {
        (self
            .omp_destroy_allocator
            .as_ref()
            .expect("Expected function, got error."))(allocator)
    }
    pub unsafe fn omp_set_default_allocator(&self, a: omp_allocator_handle_t) {
        (self
            .omp_set_default_allocator
            .as_ref()
            .expect("Expected function, got error."))(a)
    }
    pub unsafe fn omp_get_default_allocator(&self) -> omp_allocator_handle_t {
        (self
            .omp_get_default_allocator
            .as_ref()
            .expect("Expected function, got error."))()
    }
    pub unsafe fn omp_alloc(
        &self,
        size: usize,
        a: omp_allocator_handle_t,
    ) -> *mut ::std::os::raw::c_void {
        (self.omp_alloc.as_ref().expect("Expected function, got error."))(size, a)
    }
    pub unsafe fn omp_aligned_alloc(
        &self,
        align: usize,
        size: usize,
        a: omp_allocator_handle_t,
    ) -> *mut ::std::os::raw::c_void {
        (self
            .omp_aligned_alloc
            .as_ref()
            .expect("Expected function, got error."))(align, size, a)
    }
    pub unsafe fn omp_calloc(
        &self,
        nmemb: usize,
        size: usize,
        a: omp_allocator_handle_t,
    ) -> *mut ::std::os::raw::c_void {
        (self
            .omp_calloc
            .as_ref()
            .expect("Expected function, got error."))(nmemb, size, a)
    }
    pub unsafe fn omp_aligned_calloc(
        &self,
        align: usize,
        nmemb: usize,
        size: usize,
        a: omp_allocator_handle_t,
    ) -> *mut ::std::os::raw::c_void {
        (self
            .omp_aligned_calloc
            .as_ref()
            .expect("Expected function, got error."))(align, nmemb, size, a)
    }
    pub unsafe fn omp_realloc(
        &self,
        ptr: *mut ::std::os::raw::c_void,
        size: usize,
        allocator: omp_allocator_handle_t,
        free_allocator: omp_allocator_handle_t,
    ) -> *mut ::std::os::raw::c_void {
        (self
            .omp_realloc
            .as_ref()
            .expect(
                "Expected function, got error.",
            ))(ptr, size, allocator, free_allocator)
    }
    pub unsafe fn omp_free(
        &self,
        ptr: *mut ::std::os::raw::c_void,
        a: omp_allocator_handle_t,
    ) {
        (self.omp_free.as_ref().expect("Expected function, got error."))(ptr, a)
    }
    pub unsafe fn ompc_set_affinity_format(&self, arg1: *const ::std::os::raw::c_char) {
        (self
            .ompc_set_affinity_format
            .as_ref()
            .expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn ompc_get_affinity_format(
        &self,
        arg1: *mut ::std::os::raw::c_char,
        arg2: usize,
    ) -> usize {
        (self
            .ompc_get_affinity_format
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2)
    }
    pub unsafe fn ompc_display_affinity(&self, arg1: *const ::std::os::raw::c_char) {
        (self
            .ompc_display_affinity
            .as_ref()
            .expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn ompc_capture_affinity(
        &self,
        arg1: *mut ::std::os::raw::c_char,
        arg2: usize,
        arg3: *const ::std::os::raw::c_char,
    ) -> usize {
        (self
            .ompc_capture_affinity
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2, arg3)
    }
    pub unsafe fn omp_fulfill_event(&self, event: omp_event_handle_t) {
        (self.omp_fulfill_event.as_ref().expect("Expected function, got error."))(event)
    }
    pub unsafe fn omp_pause_resource(
        &self,
        arg1: omp_pause_resource_t,
        arg2: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int {
        (self
            .omp_pause_resource
            .as_ref()
            .expect("Expected function, got error."))(arg1, arg2)
    }
    pub unsafe fn omp_pause_resource_all(
        &self,
        arg1: omp_pause_resource_t,
    ) -> ::std::os::raw::c_int {
        (self
            .omp_pause_resource_all
            .as_ref()
            .expect("Expected function, got error."))(arg1)
    }
    pub unsafe fn omp_get_supported_active_levels(&self) -> ::std::os::raw::c_int {
        (self
            .omp_get_supported_active_levels
            .as_ref()
            .expect("Expected function, got error."))()
    }
    pub unsafe fn omp_set_num_teams(&self, num_teams: ::std::os::raw::c_int) {
        (self
            .omp_set_num_teams
            .as_ref()
            .expect("Expected function, got error."))(num_teams)
    }
    pub unsafe fn omp_get_max_teams(&self) -> ::std::os::raw::c_int {
        (self.omp_get_max_teams.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn omp_set_teams_thread_limit(&self, limit: ::std::os::raw::c_int) {
        (self
            .omp_set_teams_thread_limit
            .as_ref()
            .expect("Expected function, got error."))(limit)
    }
    pub unsafe fn omp_get_teams_thread_limit(&self) -> ::std::os::raw::c_int {
        (self
            .omp_get_teams_thread_limit
            .as_ref()
            .expect("Expected function, got error."))()
    }
    pub unsafe fn omp_display_env(&self, verbose: ::std::os::raw::c_int) {
        (self.omp_display_env.as_ref().expect("Expected function, got error."))(verbose)
    }
    pub unsafe fn omp_in_explicit_task(&self) -> ::std::os::raw::c_int {
        (self.omp_in_explicit_task.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn llvm_omp_target_dynamic_shared_alloc(
        &self,
    ) -> *mut ::std::os::raw::c_void {
        (self
            .llvm_omp_target_dynamic_shared_alloc
            .as_ref()
            .expect("Expected function, got error."))()
    }
}
