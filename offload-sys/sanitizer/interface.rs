//! What the loader and the sanitizer share. Both compile this file.
//!
//! Loaders of several releases may share one sanitizer, so a change here needs a new number in the
//! library's name, which the build script gives.

use std::ffi::{c_char, c_int, c_void};

/// One item of a construct's map list.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Item {
    /// The value of the pointer that it is a section of.
    pub(crate) base: usize,
    pub(crate) begin: usize,
    pub(crate) size: i64,
    pub(crate) map_type: i64,
    /// Null, or `;a[0:n];file;line;column;;`.
    pub(crate) name: *const c_char,
}

/// Memory that the caller keeps valid during a call.
#[repr(C)]
pub(crate) struct Slice<T>(*const T, usize);

impl<T> Slice<T> {
    pub(crate) fn new(elements: &[T]) -> Self {
        Self(elements.as_ptr(), elements.len())
    }

    /// # Safety
    ///
    /// The call that it was passed to has not returned.
    pub(crate) unsafe fn get(&self) -> &[T] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.0, self.1) }
    }
}

/// Takes its own first argument, a message and its help.
pub(crate) type TakeFinding = unsafe extern "C" fn(*mut c_void, Slice<u8>, Slice<u8>);

/// The sanitizer's functions for the loader.
#[repr(C)]
pub(crate) struct Interface {
    /// Takes the number of the first `cpu` device. Returns whether OMPT has started the sanitizer.
    pub(crate) start: extern "C" fn(usize) -> bool,
    /// Stand in for libomptarget's `malloc`, `free` and `memcpy`.
    pub(crate) allocate: extern "C" fn(usize) -> *mut c_void,
    pub(crate) free: unsafe extern "C" fn(*mut c_void),
    pub(crate) copy: unsafe extern "C" fn(*mut u8, *const u8, usize) -> *mut u8,
    /// Takes lines of `kind function`, for findings that are intended.
    pub(crate) allow: unsafe extern "C" fn(Slice<u8>),
    /// A `declare target` variable: its host address, device address, size and name.
    pub(crate) add_global: unsafe extern "C" fn(usize, usize, usize, *const c_char),

    /// The host has written this many bytes at an address.
    pub(crate) note_write: extern "C" fn(usize, usize),
    /// The host is calling a routine. Takes the text of an `ident_t`, or null once it has returned.
    pub(crate) set_routine: unsafe extern "C" fn(*const c_char),
    /// Takes the construct's `ident_t`.
    pub(crate) begin_construct: unsafe extern "C" fn(*const c_void),
    pub(crate) set_items: unsafe extern "C" fn(Slice<Item>),
    /// The caller will launch a kernel. Takes whether that checks itself, and whether it may use
    /// the host's memory.
    pub(crate) begin_kernel: extern "C" fn(bool, bool),
    pub(crate) end_construct: extern "C" fn(),

    pub(crate) begin_run: extern "C" fn(),
    /// A wrapper's argument, until the run ends: its name, device address, size and element size.
    pub(crate) lend: unsafe extern "C" fn(Slice<u8>, usize, usize, usize),
    pub(crate) end_run: unsafe extern "C" fn(*mut c_void, TakeFinding),

    /// Of the allocation that holds an address, only these sorted parts may be used.
    pub(crate) set_parts: unsafe extern "C" fn(usize, Slice<[usize; 2]>),
    /// The allocation that holds an address is a mapping. Takes the first element's address on the
    /// device, on the host, and in the map list. A host address of 0 says that its data is spoilt.
    pub(crate) set_twin: extern "C" fn(usize, usize, usize, usize),
}

/// What a tool hears where libomptarget has no OMPT. `wrappers.cpp` and the profiler's `recorder.c`
/// have the same numbers.
#[derive(Clone, Copy)]
#[repr(C)]
#[allow(dead_code, reason = "the sanitizer makes none")]
pub(crate) enum Event {
    /// On `cpu`, for the host's data at `from`.
    Allocate = 1,
    ToDevice,
    FromDevice,
    BetweenDevices,
    Kernel,
    RegionEnd,
    /// `from` and `to` are the numbers of the devices in this thread's next call.
    Devices,
}

/// The endpoint before an event, as in OMPT.
pub(crate) const BEGIN: c_int = 1;

/// The type of a tool's `offload_listener`.
#[allow(dead_code, reason = "only the loader names it")]
pub(crate) type Listener =
    extern "C" fn(event: Event, endpoint: c_int, from: usize, to: usize, bytes: usize);
