//! A device that regions can run on.

use crate::{Error, Result};
use offload_gpu::Gpu;
use offload_sys::Api;
use offload_sys::loader::{self, Runtime, Sanitizer, Slot};
use std::ffi::c_int;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::panic::{RefUnwindSafe, UnwindSafe};

/// A GPU or a host-offload device that the program has code for.
///
/// It is a cheap handle: clone it, and share it between threads.
#[derive(Clone)]
pub struct Device {
    pub(crate) runtime: &'static Runtime,
    /// The runtime's number for it.
    pub(crate) id: c_int,
    slot: &'static Slot,
}

// A device has no state that a panic could leave half changed.
impl UnwindSafe for Device {}
impl RefUnwindSafe for Device {}

impl Device {
    /// The device with the runtime's number `id`, if the program has code for it. A GPU may still
    /// turn out to be busy.
    pub(crate) fn listed(runtime: &'static Runtime, id: usize) -> Result<Self> {
        runtime
            .libraries_left_out(id)
            .map_err(Error::from_problem)?;
        let slot = runtime.slot(id as i64).map_err(Error::from_problem)?;
        Ok(Self {
            runtime,
            id: id as c_int,
            slot,
        })
    }

    /// The same device, once it is known to work.
    pub(crate) fn opened(self) -> Result<Self> {
        let prepared = self.runtime.prepare(self.id as usize);
        prepared.map(|()| self).map_err(Error::from_problem)
    }

    /// Makes a call into the runtime that works on this device.
    pub(crate) fn call<T>(&self, call: impl FnOnce(&Api) -> T) -> Result<T> {
        let result = self.runtime.on_devices(&[self.id as usize], call);
        result.map_err(Error::from_problem)
    }

    /// What checks its code, in a build with `OFFLOAD_SANITIZE`.
    pub(crate) fn sanitizer(&self) -> Option<Sanitizer> {
        Sanitizer::get().filter(|_| !self.is_gpu())
    }

    pub(crate) fn slot(&self) -> &'static Slot {
        self.slot
    }

    fn as_gpu(&self) -> Option<&'static Gpu> {
        match self.slot {
            Slot::Gpu(gpu) => Some(gpu),
            Slot::Cpu => None,
        }
    }

    /// Whether it is a GPU rather than a host-offload device.
    pub fn is_gpu(&self) -> bool {
        self.as_gpu().is_some()
    }

    /// OpenMP's number for it, as in a `device` clause.
    ///
    /// Beside GPUs, the first host-offload device's number is also the one that C is told for the
    /// host. Once C has asked for that, it names the device only inside its [`run`](Self::run).
    pub fn id(&self) -> i32 {
        self.runtime.name_device(self.id as usize);
        self.id
    }

    /// A GPU's number in CUDA or HSA, which other libraries such as cuBLAS know it by.
    pub fn native_ordinal(&self) -> Option<u32> {
        self.as_gpu().map(|gpu| gpu.ordinal)
    }

    /// Its name, such as `NVIDIA H100`.
    pub fn name(&self) -> &str {
        self.as_gpu().map_or("host-offload device", |gpu| &gpu.name)
    }

    /// Its architecture, as `OFFLOAD_ARCH` spells it: `sm_90`, `gfx90a` or `cpu`.
    pub fn arch(&self) -> &str {
        self.slot.arch()
    }

    /// A GPU's memory in bytes. A host-offload device has none of its own.
    pub fn memory(&self) -> Option<u64> {
        self.as_gpu().map(|gpu| gpu.memory)
    }

    /// Runs `body` with this as the calling thread's default device, and returns its value.
    ///
    /// Use it around raw calls:
    ///
    /// ```ignore
    /// // SAFETY: each pointer has `n` elements.
    /// device.run(|| unsafe { kernels::sys::vector_add(n, a.as_ptr(), b.as_ptr(), c.as_mut_ptr()) })?;
    /// ```
    ///
    /// # Errors
    ///
    /// If `body` reaches a region whose library has no code for this device, or that names a
    /// device that does not exist, the region runs nowhere and the result is an error. So it is if a
    /// GPU's driver fails, and later regions are then skipped too, and if the sanitizer finds a mistake.
    pub fn run<T>(&self, body: impl FnOnce() -> T) -> Result<T> {
        self.as_default(|| loader::catch_refusal(body))
            .map_err(Error::from_problem)
    }

    pub(crate) fn as_default<T>(&self, body: impl FnOnce() -> T) -> T {
        /// Puts the previous default back, also on a panic.
        struct Restore(&'static Runtime, c_int);
        impl Drop for Restore {
            fn drop(&mut self) {
                // SAFETY: it only stores the number for this thread.
                unsafe { self.0.unlocked_api().omp_set_default_device(self.1) };
            }
        }
        let api = self.runtime.unlocked_api();
        // SAFETY: these only read and store a number for this thread.
        let _restore = unsafe {
            let previous = api.omp_get_default_device();
            api.omp_set_default_device(self.id);
            Restore(self.runtime, previous)
        };
        body()
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.slot.to_string())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device")
            .field("id", &self.id)
            .field("name", &self.name())
            .field("arch", &self.arch())
            .finish()
    }
}

#[cfg(test)]
mod tests {
    use crate::Device;

    fn default_device() -> i32 {
        // SAFETY: it only reads a number.
        unsafe { offload_sys::api().unwrap().omp_get_default_device() }
    }

    #[test]
    fn run_sets_the_default_device_for_its_own_thread_and_restores_it() {
        let all = Device::all().unwrap();
        let (outer, inner) = (&all[1], &all[2]);
        let seen = outer.run(|| {
            let nested = inner.run(default_device).unwrap();
            std::panic::catch_unwind(|| inner.run(|| panic!("on purpose"))).unwrap_err();
            let elsewhere = std::thread::spawn(default_device).join().unwrap();
            [nested, default_device(), elsewhere]
        });
        assert_eq!(seen.unwrap(), [inner.id(), outer.id(), 0]);
        assert_eq!(default_device(), 0);
    }
}
