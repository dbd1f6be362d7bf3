//! Loads the sanitizer, if the build has one, and tells it what the program does on `cpu` devices.

#[path = "../../sanitizer/interface.rs"]
pub(super) mod interface;

use super::built::HAS_SANITIZER;
use super::map_list::Section;
use super::problem::say;
use super::{Cause, Library, Problem, Runtime, Slot, alias};
use interface::{Interface, Item, Slice};
use libloading::os::unix::{self, RTLD_GLOBAL, RTLD_NOW};
use std::ffi::{CStr, c_char, c_void};
use std::ops::Range;
use std::ptr;
use std::sync::{Mutex, Once, OnceLock, PoisonError};

/// The runtime would keep freed memory for itself, and hand it out again unseen.
pub(super) const NO_POOL: &CStr = c"LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD=0";

static INTERFACE: OnceLock<&'static Interface> = OnceLock::new();

/// What checks the code for `cpu`, in a build with `OFFLOAD_SANITIZE`.
#[derive(Clone, Copy)]
pub struct Sanitizer(&'static Interface);

/// It comes before libomp, which then finds it as its OMPT tool.
pub(super) fn load() -> Result<(), Problem> {
    if !HAS_SANITIZER {
        return Ok(());
    }
    let find = |library: &unix::Library| {
        // SAFETY: a library of this name has the table under this symbol, and is never unloaded.
        unsafe { library.get::<&'static Interface>(b"offload_sanitizer") }.map(|table| *table)
    };
    // Another loader in the process may have brought it.
    let interface = find(&unix::Library::this()).or_else(|_| {
        let bytes = include_bytes!(concat!(env!("OUT_DIR"), "/sanitizer.so"));
        // SAFETY: it has only the constructors of Rust's standard library.
        let library = unsafe { alias::load_bytes(bytes, RTLD_NOW | RTLD_GLOBAL) }?;
        find(library).map_err(|error| error.to_string())
    });
    let interface = interface.map_err(|reason| {
        let message = format!("cannot load the sanitizer: {reason}");
        Problem::new(Cause::Runtime, message, "build without OFFLOAD_SANITIZE")
    })?;
    INTERFACE.get_or_init(|| interface);
    Ok(())
}

impl Sanitizer {
    /// It is `None` in an ordinary build, and until the runtime is loaded.
    #[inline]
    pub fn get() -> Option<Self> {
        HAS_SANITIZER.then(|| INTERFACE.get().copied().map(Self))?
    }

    /// Called once the devices are open.
    pub(super) fn start(self, runtime: &Runtime) -> Result<(), Problem> {
        if (self.0.start)(runtime.gpu_count) || runtime.slots.is_empty() {
            return Ok(());
        }
        Err(Problem::new(
            Cause::Runtime,
            "the sanitizer cannot watch OpenMP's runtime, which has started without it",
            "unset OMP_TOOL, and get a `Device` before any other library uses OpenMP",
        ))
    }

    /// The functions that take the place of the C library's, for libomptarget.
    pub(super) fn stand_ins(self) -> [(&'static CStr, *const c_void); 3] {
        [
            (c"free", self.0.free as _),
            (c"malloc", self.0.allocate as _),
            (c"memcpy", self.0.copy as _),
        ]
    }

    /// The host's code says what it has written. Until the runtime is loaded, nothing is mapped.
    pub(super) extern "C" fn note_write(start: usize, size: usize) {
        if let Some(sanitizer) = Self::get() {
            (sanitizer.0.note_write)(start, size);
        }
    }

    /// The function through which the host's code says where it calls a routine.
    pub(super) fn routine_hook(self) -> unsafe extern "C" fn(*const c_char) {
        self.0.set_routine
    }

    pub(super) fn end_routine(self) {
        // SAFETY: null stands for no routine.
        unsafe { (self.0.set_routine)(ptr::null()) };
    }

    pub(super) fn begin_run(self) {
        (self.0.begin_run)();
    }

    /// Returns the run's first finding.
    pub(super) fn end_run(self) -> Option<Problem> {
        unsafe extern "C" fn take(found: *mut c_void, message: Slice<u8>, help: Slice<u8>) {
            // SAFETY: `found` is the local below, and this is the call that the texts are for.
            unsafe {
                let [message, help] = [&message, &help].map(|it| String::from_utf8_lossy(it.get()));
                *found.cast() = Some(Problem::new(Cause::Finding, message, help));
            }
        }
        let mut found: Option<Problem> = None;
        // SAFETY: `take` expects this type.
        unsafe { (self.0.end_run)((&raw mut found).cast(), take) };
        found
    }

    /// Until the thread's `Device::run` ends, a pointer into this device memory must stay there.
    pub fn lend(self, name: &str, memory: &Range<usize>, element_size: usize) {
        // SAFETY: the name outlives the call.
        unsafe {
            (self.0.lend)(
                Slice::new(name.as_bytes()),
                memory.start,
                memory.len(),
                element_size,
            )
        };
    }

    /// Of the allocation that holds `address`, only `parts` may be used.
    pub fn set_parts(self, address: usize, parts: impl Iterator<Item = Range<usize>>) {
        let mut parts = Vec::from_iter(parts.map(|part| [part.start, part.end]));
        parts.sort_unstable();
        // SAFETY: the list outlives the call.
        unsafe { (self.0.set_parts)(address, Slice::new(&parts)) };
    }

    /// The allocation that holds `address` is the device's copy of the host's data. The two have
    /// their first elements at `origin` and `host`, and clauses call it `alias`, or 0 if none does.
    /// A `host` of 0 ends that.
    ///
    /// # Safety
    ///
    /// Until then, or until the allocation is freed, the host's data can be read.
    pub unsafe fn set_twin(self, address: usize, origin: usize, host: usize, alias: usize) {
        (self.0.set_twin)(address, origin, host, alias);
    }

    /// Tells it of each library that it has not yet seen on this device.
    fn introduce_libraries(self, runtime: &Runtime, device: usize) {
        static KNOWN: Mutex<Vec<(usize, usize)>> = Mutex::new(Vec::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        for library in runtime.process.libraries() {
            let key = (ptr::from_ref(library).addr(), device);
            if known.contains(&key) || !library.runs_on(device) {
                continue;
            }
            known.push(key);
            let Some(allowed) = library.allowed_findings() else {
                continue;
            };
            // SAFETY: the text outlives the call.
            unsafe { (self.0.allow)(Slice::new(allowed.as_bytes())) };
            for (host, size, name) in library.variables() {
                // SAFETY: the list is empty, the address is only looked up, and the rest is an entry's.
                unsafe {
                    // LLVM 19 loads a device's images at its first construct, so this is an empty one.
                    let (_api, none) = (runtime.api(), ptr::null_mut());
                    let (id, words, numbers) = (device as i64, ptr::null(), ptr::null());
                    runtime.internals.data_begin[0](
                        none,
                        id,
                        0,
                        words,
                        words,
                        numbers,
                        numbers,
                        words,
                        ptr::null(),
                        0,
                        none,
                        0,
                        none,
                    );
                    let copy = runtime.api().omp_get_mapped_ptr(host, device as i32);
                    if !copy.is_null() && copy.cast_const() != host {
                        (self.0.add_global)(host.addr(), copy.addr(), size, name);
                    }
                }
            }
        }
    }
}

/// While it lives, what the thread does is part of one construct.
pub(super) struct Watch(Sanitizer);

impl Watch {
    /// # Safety
    ///
    /// `location` is the compiler's argument for a construct on `device`.
    #[inline]
    pub(super) unsafe fn begin(
        runtime: &Runtime,
        device: usize,
        location: *const c_void,
    ) -> Option<Self> {
        let sanitizer = Sanitizer::get()?;
        if let gpu @ Slot::Gpu(_) = &runtime.slots[device] {
            static ONCE: Once = Once::new();
            ONCE.call_once(|| say(format_args!(
                "the sanitizer does not check regions on {gpu}; set OFFLOAD_DEVICE=cpu, or use `cargo offload sanitize`"
            )));
            return None;
        }
        sanitizer.introduce_libraries(runtime, device);
        // SAFETY: the caller's promise.
        unsafe { (sanitizer.0.begin_construct)(location) };
        Some(Self(sanitizer))
    }

    pub(super) fn set_sections(&self, sections: &[Section]) {
        let items = Vec::from_iter(sections.iter().map(|section| Item {
            base: section.base,
            begin: section.begin,
            size: section.size,
            map_type: section.map_type,
            name: ptr::with_exposed_provenance(section.name),
        }));
        // SAFETY: the list outlives the call, and each name is null or the compiler's constant.
        unsafe { (self.0.0.set_items)(Slice::new(&items)) };
    }

    /// Returns whether the library's kernel checks itself, and so starts no team of libomp's.
    pub(super) fn begin_kernel(&self, library: &Library) -> bool {
        let is_checked = library.allowed_findings().is_some();
        (self.0.0.begin_kernel)(is_checked, library.requires_shared_memory());
        is_checked
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        (self.0.0.end_construct)();
    }
}
