//! Opens the devices, then gives libomptarget each library's images.
//!
//! The runtime assumes that every library has an image for every device, and that no device appears
//! after a library has registered. If not, it loads another library's code or reads out of bounds.
//! So all devices are opened first, and a library gets a stand-in where it has no image.

use super::built::{LLVM_MAJOR, TAKES_FIRST_IMAGE};
use super::library::{Image, Library, MAX_DEVICES, best_image};
use super::problem::say;
use super::process::{DeviceId, OpenDevices};
use super::{Cause, Problem, Runtime, open};
use offload_gpu::{Gpu, Vendor};
use std::ops::Range;
use std::ptr;

#[repr(C, align(8))]
struct Aligned<T: ?Sized>(T);

static EMPTY_BYTES: &Aligned<[u8]> =
    &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/empty.so")));

/// The runtime has host-offload devices only once it has seen an image for them.
fn empty_image() -> Image {
    Image {
        arch: "cpu",
        bytes: &EMPTY_BYTES.0,
    }
}

/// The runtime's `__tgt_device_image`.
#[repr(C)]
struct RawImage {
    bytes: [*const u8; 2],
    entries: [*const u8; 2],
}

/// The runtime's `__tgt_bin_desc`.
#[repr(C)]
struct RawDescriptor {
    count: i32,
    images: *const RawImage,
    entries: [*const u8; 2],
}

impl RawImage {
    fn new(image: Image, entries: Range<*const u8>) -> Self {
        let bytes = image.bytes.as_ptr_range();
        Self {
            bytes: [bytes.start, bytes.end],
            entries: [entries.start, entries.end],
        }
    }
}

impl Runtime {
    /// Runs once in a process, under the exclusive lock.
    pub(super) fn open_devices(&self, open: &mut OpenDevices) -> Result<(), Problem> {
        // SAFETY: these take no arguments but a C string, and may be called at any time.
        unsafe {
            // With helper threads, `nowait` from several threads crashes, and so does an early exit.
            if std::env::var_os("LIBOMP_USE_HIDDEN_HELPER_TASK").is_none() {
                (self.internals.set_defaults)(c"LIBOMP_USE_HIDDEN_HELPER_TASK=0".as_ptr());
            }
            (self.internals.init)();
        }
        let mut ids = Vec::new();
        if !self.disabled {
            open::remove_image_files_at_exit();
            ids = if self.device_count() == 0 {
                self.open_gpus()?
            } else {
                self.adopt_devices()?
            };
            self.open_devices_for(empty_image());
            ids.resize(self.device_count(), DeviceId::Cpu);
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

    /// An image opens every GPU that it fits and that is not open yet, in the driver's order.
    fn open_gpus(&self) -> Result<Vec<DeviceId>, Problem> {
        let images = all_images(&self.process.libraries());
        let mut ids = Vec::new();
        for vendor in [Vendor::Nvidia, Vendor::Amd] {
            if !images
                .iter()
                .any(|image| Vendor::of_arch(image.arch) == Some(vendor))
            {
                continue;
            }
            let mut closed: Vec<&Gpu> = self.survey.gpus(vendor).iter().flatten().collect();
            if vendor == Vendor::Nvidia && !closed.is_empty() {
                open::alias_cuda_driver();
            }
            while let Some(image) = closed.iter().find_map(|gpu| best_image(&images, &gpu.arch)) {
                let fitting: Vec<_> = closed
                    .extract_if(.., |gpu| offload_gpu::fit(image.arch, &gpu.arch).is_some())
                    .collect();
                self.open_devices_for(image);
                match self.device_count() - ids.len() {
                    0 => {}
                    opened if opened == fitting.len() => {
                        ids.extend(fitting.into_iter().map(DeviceId::of))
                    }
                    opened => {
                        let count = fitting.len();
                        let message = format!(
                            "the runtime opened {opened} of the {count} {} GPUs, and does not say which",
                            image.arch
                        );
                        return Err(too_many_or_unknown(message));
                    }
                }
            }
        }
        Ok(ids)
    }

    /// Code that clang's driver linked has opened devices already. With no GPU in the machine, they
    /// can only be host-offload ones.
    fn adopt_devices(&self) -> Result<Vec<DeviceId>, Problem> {
        if self.survey.all_gpus().next().is_none() {
            return Ok(Vec::new());
        }
        Err(Problem::new(
            Cause::Runtime,
            "offload code that was not built by offload-build has opened the devices, so it is unknown which is which",
            "bring that code in with `Build::import`",
        ))
    }

    fn open_devices_for(&self, image: Image) {
        let none = ptr::null()..ptr::null();
        self.register(vec![RawImage::new(image, none.clone())], none);
    }

    fn device_count(&self) -> usize {
        // SAFETY: the runtime is initialised.
        usize::try_from(unsafe { self.api.omp_get_num_devices() }).unwrap_or(0)
    }

    pub(super) fn register_libraries(&self) {
        if self.process.holds_api() {
            return;
        }
        let _exclusive = self.process.exclusive();
        let libraries = self.process.libraries();
        let stand_ins = all_images(&libraries);
        let mut any_new = false;
        for library in libraries.iter().filter(|library| !library.is_registered()) {
            self.register_library(library, &stand_ins);
            any_new = true;
        }
        if any_new {
            warn_of_mixed_requirements(&libraries);
        }
        self.process.settle();
    }

    fn register_library(&self, library: &Library, stand_ins: &[Image]) {
        if !library.has_device_code() {
            return library.set_registered(0..self.slots.len());
        }
        // Its own loader refuses to start, and this runtime could not read its entries.
        if library.llvm_major() != Some(LLVM_MAJOR) || self.slots.is_empty() {
            return library.set_registered(0..0);
        }
        let own = library.images();
        let (mut real, mut borrowed, mut served) = (Vec::new(), Vec::new(), Vec::new());
        for (id, slot) in self.slots.iter().enumerate() {
            if let Some(image) = best_image(&own, slot.arch()) {
                real.push(image);
                served.push(id);
            } else {
                borrowed.extend(
                    best_image(&[empty_image()], slot.arch())
                        .or(best_image(stand_ins, slot.arch())),
                );
            }
        }
        for images in [&mut real, &mut borrowed] {
            // Where two images fit one GPU, the later name is the newer code.
            images.sort_by(|a, b| b.arch.cmp(a.arch));
            images.dedup_by_key(|image| image.arch);
        }
        // A stand-in has as many entries as the library, all zero, which the runtime passes over.
        let size = library.entries().end.addr() - library.entries().start.addr();
        let blank = vec![
            0u64;
            if borrowed.is_empty() {
                0
            } else {
                size.div_ceil(8)
            }
        ]
        .leak()
        .as_ptr()
        .cast::<u8>();
        let real = real
            .into_iter()
            .map(|image| RawImage::new(image, library.entries()));
        let borrowed = borrowed
            .into_iter()
            .map(|image| RawImage::new(image, blank..blank.wrapping_add(size)));
        let mut best_first: Vec<_> = real.chain(borrowed).collect();
        if !TAKES_FIRST_IMAGE {
            best_first.reverse();
        }
        self.register(best_first, library.entries());
        library.set_registered(served.into_iter());
    }

    fn register(&self, images: Vec<RawImage>, entries: Range<*const u8>) {
        let descriptor = Box::leak(Box::new(RawDescriptor {
            count: images.len() as i32,
            images: images.leak().as_ptr(),
            entries: [entries.start, entries.end],
        }));
        // SAFETY: the descriptor, and all that it points to, lives for ever. The caller holds the
        // exclusive lock.
        unsafe { (self.internals.register)(ptr::from_mut(descriptor).cast()) };
    }
}

fn all_images(libraries: &[&Library]) -> Vec<Image> {
    let usable = libraries
        .iter()
        .filter(|library| library.llvm_major() == Some(LLVM_MAJOR));
    usable.flat_map(|library| library.images()).collect()
}

fn too_many_or_unknown(message: String) -> Problem {
    Problem::new(
        Cause::Runtime,
        message,
        "list the GPUs to use in CUDA_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES",
    )
}

/// The runtime has one set of requirements, so one library's changes what another's `map` does.
fn warn_of_mixed_requirements(libraries: &[&Library]) {
    let with = |shared| {
        libraries
            .iter()
            .find(|library| library.has_device_code() && library.requires_shared_memory() == shared)
    };
    if let (Some(shared), Some(plain)) = (with(true), with(false)) {
        say(format_args!(
            "`{}` requires unified_shared_memory, so `{}` no longer copies what it maps either; put the same `#pragma omp requires` in both",
            shared.name(),
            plain.name()
        ));
    }
}
