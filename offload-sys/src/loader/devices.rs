//! Opens the runtime's devices, once in a process.
//!
//! The runtime reads out of bounds if a device appears after a library has registered, so every
//! device gets its number first.

use super::built::READS_LAST_ISA;
use super::library::{Image, MAX_DEVICES, best_image};
use super::process::{DeviceId, OpenDevices};
use super::register::{all_images, empty_image};
use super::survey::VENDORS;
use super::{Cause, Problem, Runtime, alias, cuda, environment, repairs, settings};
use offload_gpu::{Gpu, Vendor};
use std::ffi::c_int;

/// How many host-offload devices the runtime has.
const CPU_DEVICES: usize = 4;

/// What the call that loads the runtime is after.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FirstUse {
    Any,
    Cpu,
}

impl Runtime {
    /// Runs under the exclusive lock.
    pub(super) fn open_devices(
        &self,
        open: &mut OpenDevices,
        first_use: FirstUse,
    ) -> Result<(), Problem> {
        // SAFETY: these take no arguments but a C string, and may be called at any time.
        unsafe {
            // libomp may have read its variables before this loader started.
            if !settings::wants_helpers() {
                (self.internals.set_defaults)(settings::NO_HELPERS.as_ptr());
            }
            (self.internals.init)();
        }
        let mut ids = Vec::new();
        if !self.disabled {
            repairs::remove_image_files_at_exit();
            if self.device_count() == 0 {
                ids = self.open_all(first_use)?;
            } else {
                self.adopt_devices()?;
            }
            ids.resize(self.device_count(), DeviceId::CPU);
        }
        let Some(room) = open.ids.get_mut(..ids.len()) else {
            return Err(too_many_or_unknown(format!(
                "this machine has more than {MAX_DEVICES} devices"
            )));
        };
        room.copy_from_slice(&ids);
        open.count = ids.len();
        open.is_open = true;
        Ok(())
    }

    /// Returns the GPUs that opened, which come before the host-offload devices.
    fn open_all(&self, first_use: FirstUse) -> Result<Vec<DeviceId>, Problem> {
        let (mut images, mut gpus) = self.openers();
        let count = |vendor| gpus.iter().filter(|gpu| gpu.vendor == vendor).count();
        let nvidia_count = count(Vendor::Nvidia);
        if nvidia_count > 0 {
            cuda::install_hooks();
        }
        if count(Vendor::Amd) > 0 {
            alias::rocr();
        }
        // All go in at once: if a registration ends with no device open, the runtime stops copying.
        images.push(empty_image());
        // Opening a GPU at once shows whether it is busy, so that C's numbers can leave it out.
        let leaves_one_unused = match first_use {
            FirstUse::Cpu => nvidia_count > 0,
            FirstUse::Any => nvidia_count > 1 && environment::shares_node(),
        };
        if leaves_one_unused {
            cuda::defer_contexts(|| self.open_devices_for(&images));
        } else {
            self.open_devices_for(&images);
        }
        let opened = self.device_count().saturating_sub(CPU_DEVICES);
        if !gpus.is_empty() && opened != gpus.len() {
            let found = (0..opened).map(|id| self.identify(id as c_int, &gpus));
            gpus = found.collect::<Option<_>>().ok_or_else(|| {
                too_many_or_unknown(format!(
                    "the runtime opened {opened} of {} GPUs, and does not say which",
                    gpus.len()
                ))
            })?;
        }
        let ordinal = |gpu: &&Gpu| (gpu.vendor == Vendor::Nvidia).then_some(gpu.ordinal);
        cuda::set_numbers(gpus.iter().map(ordinal));
        Ok(gpus.into_iter().map(DeviceId::of).collect())
    }

    /// Images that open every GPU that the program can use, and those GPUs in the order in which they
    /// will open. An image opens each that it fits and that is not open yet, in the driver's order.
    fn openers(&self) -> (Vec<Image>, Vec<&Gpu>) {
        let (images, mut openers, mut gpus) =
            (all_images(&self.process.libraries()), vec![], vec![]);
        let is_wanted = |vendor: &Vendor| {
            let is_for_vendor = |image: &Image| Vendor::of_arch(image.arch) == Some(*vendor);
            self.wanted_device != "cpu" && images.iter().any(is_for_vendor)
        };
        for vendor in VENDORS.into_iter().filter(is_wanted) {
            let all = self.survey.gpus(vendor).iter().flatten();
            let mut closed =
                Vec::from_iter(all.filter(|gpu| gpu.obstacle(READS_LAST_ISA).is_none()));
            while let Some(image) = closed.iter().find_map(|gpu| best_image(&images, &gpu.arch)) {
                gpus.extend(
                    closed.extract_if(.., |gpu| offload_gpu::fit(image.arch, &gpu.arch).is_some()),
                );
                openers.push(image);
            }
        }
        (openers, gpus)
    }

    /// Which GPU the runtime's device `id` is. It does not say, so its driver is asked about a byte
    /// that is allocated there.
    fn identify<'a>(&self, id: c_int, gpus: &[&'a Gpu]) -> Option<&'a Gpu> {
        let (nvidia, amd): (Vec<_>, Vec<_>) =
            gpus.iter().partition(|gpu| gpu.vendor == Vendor::Nvidia);
        let mut byte = std::ptr::null_mut();
        // SAFETY: the device exists, and the byte is freed once.
        unsafe {
            let gpu = cuda::gpu_used_by(&nvidia, || byte = self.api.omp_target_alloc(1, id));
            let holds_it = |gpu: &&Gpu| offload_gpu::amd_gpu_holding(byte) == Some(gpu.ordinal);
            let gpu = gpu.or_else(|| amd.into_iter().find(holds_it));
            self.api.omp_target_free(byte, id);
            gpu
        }
    }

    /// Code that clang's driver linked has opened devices already. With no GPU in the machine, they
    /// can only be host-offload ones.
    fn adopt_devices(&self) -> Result<(), Problem> {
        if self.survey.all_gpus().next().is_some() {
            return Err(Problem::new(
                Cause::Runtime,
                "offload code that was not built by offload-build has opened the devices, so it is unknown which is which",
                "bring that code in with `Build::import`",
            ));
        }
        self.open_devices_for(&[empty_image()]);
        Ok(())
    }

    fn device_count(&self) -> usize {
        // SAFETY: the runtime is initialised.
        usize::try_from(unsafe { self.api.omp_get_num_devices() }).unwrap_or(0)
    }
}

fn too_many_or_unknown(message: String) -> Problem {
    Problem::new(
        Cause::Runtime,
        message,
        "list the GPUs to use in CUDA_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES",
    )
}
