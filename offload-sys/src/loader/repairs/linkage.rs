//! Reads and replaces the addresses that the dynamic linker has written into a loaded library.

use crate::loader::modules;
use std::ffi::{CStr, c_char, c_void};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::sync::atomic::{AtomicPtr, Ordering};

// The tags of ELF's dynamic section.
const PLTRELSZ: usize = 2;
const STRTAB: usize = 5;
const SYMTAB: usize = 6;
const RELA: usize = 7;
const RELASZ: usize = 8;
const JMPREL: usize = 23;
const FINI_ARRAY: usize = 26;
const FINI_ARRAYSZ: usize = 28;

/// A place that holds a function's address.
pub(super) type Slot = AtomicPtr<c_void>;

/// ELF's `Elf64_Rela`.
#[repr(C)]
struct Relocation {
    offset: usize,
    info: usize,
    addend: isize,
}

/// The tables of a library that is never unloaded.
pub(super) struct Linkage {
    path: PathBuf,
    base: usize,
    /// Pairs of a tag and a value.
    dynamic: &'static [[usize; 2]],
    /// What the dynamic linker made read-only once it had filled it in.
    sealed: Range<usize>,
}

impl Linkage {
    /// The library that has this function.
    pub(super) fn of(function: *const c_void) -> Option<Self> {
        let mut found = None;
        modules::visit(|module| {
            if module.contains(function.addr())
                && let Some((dynamic, size)) = module.segments(libc::PT_DYNAMIC).next()
            {
                let sealed = module.segments(libc::PT_GNU_RELRO).next();
                found = Some(Self {
                    path: module.path().to_owned(),
                    base: module.base(),
                    // SAFETY: the segment is loaded, and has these entries.
                    dynamic: unsafe { table(dynamic, size) },
                    sealed: sealed.map_or(0..0, |(start, len)| start..start + len),
                });
            }
        });
        found
    }

    /// Whether the library has this function.
    pub(super) fn has(&self, function: *const c_void) -> bool {
        Self::of(function).is_some_and(|other| other.base == self.base)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Where an address in its file has been loaded.
    pub(super) fn loaded(&self, address: usize) -> usize {
        self.base + address
    }

    /// # Safety
    ///
    /// Its file has a table of addresses at `place`.
    pub(super) unsafe fn slots_at(&self, place: &Range<usize>) -> &'static [Slot] {
        // SAFETY: the caller's promise.
        unsafe { table(self.loaded(place.start), place.len()) }
    }

    fn value(&self, tag: usize) -> usize {
        let entry = self.dynamic.iter().find(|entry| entry[0] == tag);
        entry.map_or(0, |entry| entry[1])
    }

    /// glibc has added the base to some of these values, and not to others.
    fn address(&self, tag: usize) -> usize {
        match self.value(tag) {
            offset if offset < self.base => self.base + offset,
            address => address,
        }
    }

    /// The places through which the library calls `name`, or takes its address.
    fn slots(&self, name: &CStr) -> Vec<&'static Slot> {
        let symbols = with_exposed_provenance::<libc::Elf64_Sym>(self.address(SYMTAB));
        let names = with_exposed_provenance::<c_char>(self.address(STRTAB));
        let mut slots = Vec::new();
        for (start, size) in [(JMPREL, PLTRELSZ), (RELA, RELASZ)] {
            // SAFETY: the dynamic linker has followed the same tables, and a relocation against a
            // function is an aligned word.
            unsafe {
                for relocation in table::<Relocation>(self.address(start), self.value(size)) {
                    let symbol = &*symbols.add(relocation.info >> 32);
                    if libc::strcmp(names.add(symbol.st_name as usize), name.as_ptr()) == 0 {
                        slots.push(&*with_exposed_provenance(self.base + relocation.offset));
                    }
                }
            }
        }
        slots
    }

    /// Where the library's calls of `name` go. Before the first, that may be its own stub.
    pub(super) fn import(&self, name: &CStr) -> Option<*const c_void> {
        Some(self.slots(name).first()?.load(Ordering::Relaxed))
    }

    /// Makes the library call `hook` instead of `name`.
    ///
    /// # Safety
    ///
    /// `hook` has the signature of `name` and keeps its promises.
    pub(super) unsafe fn redirect(&self, name: &CStr, hook: *const c_void) {
        for slot in self.slots(name) {
            // SAFETY: the caller's promise.
            unsafe { self.replace(slot, hook) };
        }
    }

    /// The functions that the dynamic linker calls at exit, from the last to the first.
    pub(super) fn destructors(&self) -> &'static [Slot] {
        // SAFETY: that is what the two tags describe.
        unsafe { table(self.address(FINI_ARRAY), self.value(FINI_ARRAYSZ)) }
    }

    /// # Safety
    ///
    /// The slot is this library's, and `function` can stand for the one in it.
    pub(super) unsafe fn replace(&self, slot: &Slot, function: *const c_void) {
        // SAFETY: the page holds only data, and gets back the rights that it had.
        unsafe {
            let size = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let page_of = |address: usize| address & !(size - 1);
            let page = page_of(slot.as_ptr().addr());
            let is_sealed = (page_of(self.sealed.start)..page_of(self.sealed.end)).contains(&page);
            let allow = |rights| {
                !is_sealed || libc::mprotect(with_exposed_provenance_mut(page), size, rights) == 0
            };
            if allow(libc::PROT_READ | libc::PROT_WRITE) {
                slot.store(function.cast_mut(), Ordering::Release);
                allow(libc::PROT_READ);
            }
        }
    }
}

/// # Safety
///
/// For the rest of the program, `start` has `bytes` bytes of `T`s.
unsafe fn table<T>(start: usize, bytes: usize) -> &'static [T] {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(with_exposed_provenance(start), bytes / size_of::<T>()) }
}
