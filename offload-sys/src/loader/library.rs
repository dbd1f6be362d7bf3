//! The descriptor that `offload-build` puts in each library.

use super::problem::say;
use offload_image::binary::OffloadBinary;
use std::ffi::{CStr, CString, c_char, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};
use std::sync::{Mutex, Once, PoisonError};

/// One library's device code. `offload-build` writes this layout in IR, so a change to it needs a
/// new version in the loader's symbol and note.
#[repr(C)]
pub struct Library {
    /// OffloadBinaries, one for each architecture and each version for `cpu`.
    images: [*const u8; 2],
    /// The host's table of kernels and device globals, in the runtime's own layout.
    entries: [*const u8; 2],
    /// The library that was loaded before this one.
    pub(super) previous: AtomicPtr<Library>,
    /// Bit N says that it has code for device N. [`REGISTERED`] is set with them.
    devices: AtomicU64,
}

// SAFETY: the pointers lead to constant data in a module that is never unloaded.
unsafe impl Sync for Library {}

/// The most devices that [`Library::devices`] has bits for.
pub(super) const MAX_DEVICES: usize = 63;
const REGISTERED: u64 = 1 << MAX_DEVICES;

/// The flags of an entry that is a pointer to a `link` variable, or to a function.
const NOT_PLAIN: usize = 0x1 | 0x8;

/// The libraries that are linked into the same program or shared library as this loader.
static OWN: Mutex<Vec<&'static Library>> = Mutex::new(Vec::new());

/// Device code for one architecture.
#[derive(Clone, Copy)]
pub(super) struct Image {
    pub(super) arch: &'static str,
    pub(super) bytes: &'static [u8],
}

impl Library {
    pub(super) fn adopt(&'static self) {
        OWN.lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(self);
    }

    pub(super) fn own() -> Vec<&'static Self> {
        OWN.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn binaries(&self) -> Vec<OffloadBinary<'static>> {
        let [start, end] = self.images;
        // SAFETY: the two pointers bound a constant section of a module that is never unloaded.
        let bytes = unsafe { std::slice::from_raw_parts(start, end.addr() - start.addr()) };
        // A damaged library has no images, and each launch says so.
        OffloadBinary::parse_all(bytes).unwrap_or_default()
    }

    fn property(&self, key: &str) -> Option<&'static str> {
        self.binaries().first()?.get(key)
    }

    pub(super) fn name(&self) -> &'static str {
        self.property("offload.library").unwrap_or("?")
    }

    pub(super) fn llvm_major(&self) -> Option<u32> {
        self.property("offload.llvm")?
            .split('.')
            .next()?
            .parse()
            .ok()
    }

    pub(super) fn requires_shared_memory(&self) -> bool {
        self.property("offload.requires") == Some("unified_shared_memory")
    }

    /// Says, once, that the default device has sent one of its regions to code that is slow.
    pub(super) fn mention_if_unoptimised(&self) {
        static SAID: Once = Once::new();
        if !SAID.is_completed() && self.property("offload.host-regions").is_some() {
            SAID.call_once(|| {
                say(format_args!(
                    "the default device is the host, for which the regions of `{}` are not optimised (help: use the `cpu` device, or call `omp_set_default_device` from that library's own code)",
                    self.name()
                ));
            });
        }
    }

    /// The findings that are intended, if its code for `cpu` checks itself.
    pub(super) fn allowed_findings(&self) -> Option<&'static str> {
        self.property("offload.sanitize")
    }

    /// The host address of each kernel that only a GPU can run, and why.
    pub(super) fn gpu_only(&self) -> Vec<(usize, &'static str)> {
        let lines = self
            .property("offload.gpu-only")
            .unwrap_or_default()
            .lines();
        let kernel = |line: &'static str| {
            let (kernel, reason) = line.split_once(' ')?;
            let mut entries = self.plain_entries().into_iter();
            // SAFETY: an entry's name is a constant C string.
            let entry = entries.find(|it| unsafe { CStr::from_ptr(it.2) }.to_str() == Ok(kernel));
            Some((entry?.0.addr(), reason))
        };
        lines.filter_map(kernel).collect()
    }

    /// The host address, size and name of each variable that a device has its own copy of.
    pub(super) fn variables(&self) -> Vec<(*const c_void, usize, *const c_char)> {
        let mut entries = self.plain_entries();
        entries.retain(|(_, size, _)| *size > 0);
        entries
    }

    pub(super) fn kernel_name(&self, region: usize) -> Option<&'static CStr> {
        let mut entries = self.plain_entries().into_iter();
        let (.., name) = entries.find(|(address, ..)| address.addr() == region)?;
        // SAFETY: an entry's name is a constant C string.
        Some(unsafe { CStr::from_ptr(name) })
    }

    /// The table for the runtime to have, and the one for a GPU's image. If the `cpu` image has an
    /// anchor, the first ends with an entry that maps this descriptor to it, and the second with a blank.
    pub(super) fn tables(&self) -> [Range<*const u8>; 2] {
        let binaries = self.binaries();
        let anchor = binaries.iter().find_map(|it| it.get("offload.anchor"));
        let Some(name) = anchor.and_then(|name| CString::new(name).ok()) else {
            return [self.entries(), self.entries()];
        };
        let (words, (length, [host, _])) = self.words();
        let mut entry = vec![0; length];
        // From LLVM 20 on, the second word has the version and the kind, which are both 1.
        entry[1] = 0x1_0001;
        let (address, name) = (std::ptr::from_ref(self), name.into_raw());
        let fields = [address.expose_provenance(), name.expose_provenance(), 8];
        entry[host..host + 3].copy_from_slice(&fields);
        [entry, vec![0; length]].map(|last| {
            let Range { start, end } = [words, &last].concat().leak().as_ptr_range();
            start.cast()..end.cast()
        })
    }

    /// The table of entries, with the length of one, and where its address and its flags are.
    fn words(&self) -> (&'static [usize], (usize, [usize; 2])) {
        let Range { start, end } = self.entries();
        let count = (end.addr() - start.addr()) / size_of::<usize>();
        // SAFETY: the table is constant, aligned, and made of words.
        let words = unsafe { std::slice::from_raw_parts(start.cast::<usize>(), count) };
        // From LLVM 20 on an entry starts with a word of 0, where it had an address.
        let layout = match words.first() {
            Some(0) => (7, [2, 1]),
            _ => (4, [0, 3]),
        };
        (words, layout)
    }

    /// Those variables, and the kernels, whose size is 0.
    fn plain_entries(&self) -> Vec<(*const c_void, usize, *const c_char)> {
        let (words, (length, [host, flags])) = self.words();
        let variable = |entry: &[usize]| {
            let flags = if flags < host {
                entry[flags] >> 32
            } else {
                entry[flags] as u32 as usize
            };
            let [address, name, size] = [host, host + 1, host + 2].map(|at| entry[at]);
            let pointer = std::ptr::with_exposed_provenance::<c_void>;
            (flags & NOT_PLAIN == 0).then(|| (pointer(address), size, pointer(name).cast()))
        };
        words.chunks_exact(length).filter_map(variable).collect()
    }

    /// One for each architecture. Of the versions for `cpu`, the best that can run comes first.
    pub(super) fn images(&self) -> Vec<Image> {
        let can_run = |binary: &&OffloadBinary<'static>| {
            (binary.get("offload.cpu-level")).is_none_or(super::cpu_level::can_run)
        };
        let image = |binary: &OffloadBinary<'static>| Image {
            arch: binary
                .get("arch")
                .filter(|arch| offload_gpu::Vendor::of_arch(arch).is_some())
                .unwrap_or("cpu"),
            bytes: binary.image,
        };
        let mut images = Vec::from_iter(self.binaries().iter().filter(can_run).map(image));
        images.dedup_by_key(|image| image.arch);
        images
    }

    pub(super) fn entries(&self) -> Range<*const u8> {
        self.entries[0]..self.entries[1]
    }

    /// Whether it has a kernel or a device global. One that has neither suits every device.
    pub(super) fn has_device_code(&self) -> bool {
        !self.entries().is_empty()
    }

    pub(super) fn is_registered(&self) -> bool {
        self.devices.load(Ordering::Acquire) & REGISTERED != 0
    }

    pub(super) fn set_registered(&self, devices: impl Iterator<Item = usize>) {
        self.devices.store(
            devices.fold(REGISTERED, |bits, id| bits | 1 << id),
            Ordering::Release,
        );
    }

    pub(super) fn runs_on(&self, id: usize) -> bool {
        id < MAX_DEVICES && self.devices.load(Ordering::Acquire) & 1 << id != 0
    }
}

/// The image that suits a device of architecture `arch` best.
pub(super) fn best_image(images: &[Image], arch: &str) -> Option<Image> {
    let fitting = images
        .iter()
        .filter_map(|image| Some((offload_gpu::fit(image.arch, arch)?, *image)));
    fitting.max_by_key(|(fit, _)| *fit).map(|(_, image)| image)
}
