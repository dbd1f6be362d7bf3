//! Gives libomptarget each library's images.
//!
//! The runtime assumes that every library has an image for every device. If not, it loads another
//! library's code. So a library gets a stand-in where it has no image.

use super::Runtime;
use super::built::{LLVM_MAJOR, TAKES_FIRST_IMAGE};
use super::library::{Image, Library, best_image};
use super::outbox;
use super::problem::say;
use super::survey::Slot;
use std::ops::Range;
use std::ptr;

#[repr(C, align(8))]
struct Aligned<T: ?Sized>(T);

static EMPTY_BYTES: &Aligned<[u8]> =
    &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/empty.so")));

/// The runtime has host-offload devices only once it has seen an image for them.
pub(super) fn empty_image() -> Image {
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
    /// Has the runtime open every device that one of these images fits, in their order.
    pub(super) fn open_devices_for(&self, images: &[Image]) {
        let none = ptr::null()..ptr::null();
        let raw = |image: &Image| RawImage::new(*image, none.clone());
        self.register(images.iter().map(raw).collect(), none.clone());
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
        let [entries, for_gpus] = library.tables();
        let size = entries.end.addr() - entries.start.addr();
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
        let real = real.into_iter().map(|image| {
            let own = if image.arch == "cpu" {
                &entries
            } else {
                &for_gpus
            };
            (outbox::connect(image), own.clone())
        });
        let borrowed = borrowed
            .into_iter()
            .map(|image| (image, blank..blank.wrapping_add(size)));
        let mut images: Vec<_> = real.chain(borrowed).collect();
        let fits = |(image, _): &(Image, _), slot: &Slot| {
            offload_gpu::fit(image.arch, slot.arch()).is_some()
        };
        let for_first = images
            .iter()
            .find(|image| fits(image, &self.slots[0]))
            .cloned();
        if !TAKES_FIRST_IMAGE {
            images.reverse();
        }
        // The runtime takes a GPU that failed to open for device 0, and gives that its image.
        if let Some(for_first) = for_first
            && self.gpu_count > 0
            && self.closed_gpus().any(|closed| {
                images
                    .iter()
                    .any(|image| fits(image, &closed) && !fits(image, &self.slots[0]))
            })
        {
            images.retain(|(image, _)| image.arch != for_first.0.arch);
            images.push(for_first);
        }
        let raw = |(image, entries)| RawImage::new(image, entries);
        self.register(images.into_iter().map(raw).collect(), entries);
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

pub(super) fn all_images(libraries: &[&Library]) -> Vec<Image> {
    let usable = libraries
        .iter()
        .filter(|library| library.llvm_major() == Some(LLVM_MAJOR));
    usable.flat_map(|library| library.images()).collect()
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
