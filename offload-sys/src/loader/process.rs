//! What all loaders in a process share.
//!
//! Each shared library that is built with offload has its own copy of this crate, and none exports
//! a symbol for the others to find. They meet through an ELF note instead.

use super::library::{Library, MAX_DEVICES};
use super::{exiting, modules};
use crate::Api;
use offload_gpu::{Gpu, Vendor};
use std::cell::{Cell, UnsafeCell};
use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

/// Loaders of different releases share this layout. A change to it needs a new note type.
#[repr(C)]
pub(super) struct Process {
    lock: UnsafeCell<libc::pthread_rwlock_t>,
    devices: UnsafeCell<OpenDevices>,
    newest_library: AtomicPtr<Library>,
    has_news: AtomicBool,
}

// SAFETY: `devices` is reached only under `lock`, which is made for sharing.
unsafe impl Sync for Process {}

/// The runtime's devices. The first loader opens them, and they never change.
#[repr(C)]
pub(super) struct OpenDevices {
    pub(super) is_open: bool,
    pub(super) count: usize,
    pub(super) ids: [DeviceId; MAX_DEVICES],
}

/// A device, as two plain numbers, so that any bytes that another release wrote are a valid value.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct DeviceId {
    /// 0 for `cpu`, 1 for NVIDIA and 2 for AMD. The first release can read no other.
    kind: u32,
    /// The GPU's number in its driver. The first release leaves it unwritten for `cpu`.
    ordinal: MaybeUninit<u32>,
}

impl DeviceId {
    pub(super) const CPU: Self = Self::new(0, 0);

    const fn new(kind: u32, ordinal: u32) -> Self {
        let ordinal = MaybeUninit::new(ordinal);
        Self { kind, ordinal }
    }

    pub(super) fn of(gpu: &Gpu) -> Self {
        match gpu.vendor {
            Vendor::Nvidia => Self::new(1, gpu.ordinal),
            Vendor::Amd => Self::new(2, gpu.ordinal),
        }
    }
}

impl PartialEq for DeviceId {
    fn eq(&self, other: &Self) -> bool {
        // SAFETY: every loader writes a GPU's ordinal.
        let ordinal = |id: &Self| (id.kind != 0).then(|| unsafe { id.ordinal.assume_init() });
        self.kind == other.kind && ordinal(self) == ordinal(other)
    }
}

/// The note up to its payload, which is the distance from there to the module's pointer.
const NOTE_HEADER: &[u8; 20] = b"\x08\0\0\0\x08\0\0\0\x01\0\0\0offload\0";

/// Whether a function is in a program or shared library that has a loader.
pub(super) fn is_beside_a_loader(function: *const c_void) -> bool {
    let has_note = |notes: &[u8]| notes.windows(NOTE_HEADER.len()).any(|it| it == NOTE_HEADER);
    let mut found = false;
    modules::visit(|module| {
        found |= module.contains(function.addr()) && module.notes().any(has_note);
    });
    found
}

impl Process {
    pub(super) fn get() -> &'static Self {
        static PROCESS: OnceLock<&Process> = OnceLock::new();
        PROCESS.get_or_init(|| {
            modules::pin_self();
            exiting::watch_main_thread();
            // The outer visit is for its lock, so that two loaders cannot both be first.
            let mut found = None;
            modules::visit(|_| found = found.or_else(|| Some(Self::join())));
            found.unwrap_or_else(Self::join)
        })
    }

    #[inline(never)]
    fn join() -> &'static Self {
        // SAFETY: this emits data and no instruction. It is here, not in `global_asm!`, so that
        // the note is linked whenever this function is.
        unsafe {
            std::arch::asm!(
                ".pushsection .bss.offload_process,\"aw\",%nobits",
                ".balign 8",
                "2: .zero 8",
                ".popsection",
                ".pushsection .note.offload,\"a\",%note",
                ".balign 4",
                ".long 8, 8, 1",
                ".asciz \"offload\"",
                ".quad 2b - .",
                ".popsection",
                options(nomem, nostack, preserves_flags),
            );
        }
        let mut pointers: Vec<&AtomicPtr<Self>> = Vec::new();
        modules::visit(|module| {
            for note in module
                .notes()
                .flat_map(|notes| notes.windows(NOTE_HEADER.len() + 8).step_by(4))
            {
                if let Some(payload) = note.strip_prefix(NOTE_HEADER).and_then(<[u8]>::first_chunk)
                {
                    let address = payload
                        .as_ptr()
                        .addr()
                        .wrapping_add_signed(isize::from_ne_bytes(*payload));
                    // SAFETY: the note leads to eight aligned bytes that only loaders use, in a
                    // module that the caller's lock keeps loaded.
                    pointers.push(unsafe { &*ptr::with_exposed_provenance(address) });
                }
            }
        });
        // SAFETY: a pointer is null or was leaked below, by some loader.
        let known = pointers
            .iter()
            .find_map(|pointer| unsafe { pointer.load(Ordering::Acquire).as_ref() });
        let process = known.unwrap_or_else(Self::leak);
        for pointer in pointers {
            pointer.store(ptr::from_ref(process).cast_mut(), Ordering::Release);
        }
        process
    }

    fn leak() -> &'static Self {
        let process = Box::leak(Box::new(Self {
            lock: UnsafeCell::new(libc::PTHREAD_RWLOCK_INITIALIZER),
            devices: UnsafeCell::new(OpenDevices {
                is_open: false,
                count: 0,
                ids: [DeviceId::CPU; MAX_DEVICES],
            }),
            newest_library: AtomicPtr::default(),
            has_news: AtomicBool::new(false),
        }));
        // By default a steady stream of launches would keep a registration waiting for ever.
        const PREFER_WRITER_NONRECURSIVE: libc::c_int = 2;
        let mut attributes = MaybeUninit::uninit();
        // SAFETY: the attributes are initialised first, and the lock is at its final address.
        unsafe {
            libc::pthread_rwlockattr_init(attributes.as_mut_ptr());
            libc::pthread_rwlockattr_setkind_np(
                attributes.as_mut_ptr(),
                PREFER_WRITER_NONRECURSIVE,
            );
            libc::pthread_rwlock_init(process.lock.get(), attributes.as_ptr());
        }
        process
    }

    /// Takes no lock, since a constructor calls it under the dynamic linker's.
    pub(super) fn add(&self, library: &'static Library) {
        let link = |newest| {
            library.previous.store(newest, Ordering::Relaxed);
            Some(ptr::from_ref(library).cast_mut())
        };
        let _ = self
            .newest_library
            .fetch_update(Ordering::AcqRel, Ordering::Acquire, link);
        self.has_news.store(true, Ordering::SeqCst);
    }

    /// Whether a library may be waiting to be registered.
    pub(super) fn has_news(&self) -> bool {
        self.has_news.load(Ordering::Acquire)
    }

    /// Called under the exclusive lock, after registering.
    pub(super) fn settle(&self) {
        self.has_news.store(false, Ordering::SeqCst);
        if self
            .libraries()
            .iter()
            .any(|library| !library.is_registered())
        {
            self.has_news.store(true, Ordering::SeqCst);
        }
    }

    /// It changes whenever a library is added.
    pub(super) fn newest_library(&self) -> *mut Library {
        self.newest_library.load(Ordering::SeqCst)
    }

    /// Every library in the process, oldest first.
    pub(super) fn libraries(&self) -> Vec<&'static Library> {
        // SAFETY: the list holds descriptors of pinned modules, and ends with null.
        let follow = |link: &AtomicPtr<Library>| unsafe { link.load(Ordering::SeqCst).as_ref() };
        let mut all: Vec<_> = std::iter::successors(follow(&self.newest_library), |library| {
            follow(&library.previous)
        })
        .collect();
        all.reverse();
        all
    }

    /// Waits until no call is on a device, and keeps it so.
    pub(super) fn exclusive(&self) -> Exclusive<'_> {
        // SAFETY: the lock is initialised, and this thread does not hold it (see `holds_api`).
        unsafe { libc::pthread_rwlock_wrlock(self.lock.get()) };
        Exclusive(self)
    }

    pub(super) fn lock_api<'a>(&'a self, api: &'a Api) -> ApiLock<'a> {
        if API_DEPTH.replace(API_DEPTH.get() + 1) == 0 {
            // SAFETY: the lock is initialised, and this thread does not hold it.
            unsafe { libc::pthread_rwlock_rdlock(self.lock.get()) };
        }
        ApiLock {
            process: self,
            api,
            on_this_thread: PhantomData,
        }
    }

    /// Whether this thread holds an [`ApiLock`], and so must not wait for the exclusive one.
    pub(super) fn holds_api(&self) -> bool {
        API_DEPTH.get() > 0
    }

    fn unlock(&self) {
        // SAFETY: only the guards call this, on the thread that locked.
        unsafe { libc::pthread_rwlock_unlock(self.lock.get()) };
    }
}

thread_local! {
    static API_DEPTH: Cell<usize> = const { Cell::new(0) };
}

pub(super) struct Exclusive<'a>(&'a Process);

impl Deref for Exclusive<'_> {
    type Target = OpenDevices;

    fn deref(&self) -> &OpenDevices {
        // SAFETY: the write lock is held.
        unsafe { &*self.0.devices.get() }
    }
}

impl DerefMut for Exclusive<'_> {
    fn deref_mut(&mut self) -> &mut OpenDevices {
        // SAFETY: the write lock is held.
        unsafe { &mut *self.0.devices.get() }
    }
}

impl Drop for Exclusive<'_> {
    fn drop(&mut self) {
        self.0.unlock();
    }
}

/// The runtime's API, while no library registers.
pub struct ApiLock<'a> {
    process: &'a Process,
    api: &'a Api,
    on_this_thread: PhantomData<*const ()>,
}

impl Deref for ApiLock<'_> {
    type Target = Api;

    fn deref(&self) -> &Api {
        self.api
    }
}

impl Drop for ApiLock<'_> {
    fn drop(&mut self) {
        if API_DEPTH.replace(API_DEPTH.get() - 1) == 1 {
            self.process.unlock();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::mem::{offset_of, transmute};

    /// What the first release's loader has in that memory.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C, u32)]
    enum Released {
        Cpu,
        Nvidia(u32),
        Amd(u32),
    }

    #[test]
    fn this_loader_and_the_released_one_read_each_other() {
        let pairs = [
            (DeviceId::CPU, Released::Cpu),
            (DeviceId::new(1, 7), Released::Nvidia(7)),
            (DeviceId::new(2, 7), Released::Amd(7)),
        ];
        for (own, released) in pairs {
            // SAFETY: each kind here is one of the enum's tags.
            unsafe {
                assert_eq!(transmute::<DeviceId, Released>(own), released);
                assert_eq!(transmute::<Released, DeviceId>(released), own);
            }
        }
        assert_ne!(DeviceId::new(1, 7), DeviceId::new(1, 8));
        let offsets = [
            offset_of!(Process, devices),
            offset_of!(Process, newest_library),
            offset_of!(Process, has_news),
        ];
        assert_eq!(offsets, [56, 576, 584]);
        let offsets = [offset_of!(OpenDevices, count), offset_of!(OpenDevices, ids)];
        assert_eq!(offsets, [8, 16]);
    }
}
