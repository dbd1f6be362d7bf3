//! A struct of pointers that a wrapper has made, and its copy on the device.
//!
//! The two are made equal before and after each region, whatever the clauses say, except that the
//! copy holds the device's addresses.

use crate::memory::raw::{self, Allocation, Association, Pages};
use crate::{Device, Result};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(super) const WORD: usize = size_of::<usize>();

pub(crate) struct Record {
    start: *mut u8,
    pub(super) bytes: usize,
    align: usize,
    /// The offset of each pointer.
    pub(super) pointers: &'static [usize],
    pub(crate) is_writable: bool,
    copy: Mutex<Copy>,
}

// SAFETY: the struct is followed only during the call that borrows it.
unsafe impl Send for Record {}
// SAFETY: as above.
unsafe impl Sync for Record {}

#[derive(Default)]
struct Copy {
    // Fields drop in order.
    association: Option<Association>,
    block: Option<Block>,
    /// What the device has.
    contents: Vec<u8>,
    /// Whether a clause may have the runtime attach a pointer that leads to no argument.
    expects_attachment: bool,
}

enum Block {
    Device(Allocation),
    /// A host-offload device can use it too, and four calls of the runtime take a fifth of a launch.
    Host(Pages),
}

impl Block {
    fn start(&self) -> *mut u8 {
        match self {
            Self::Device(allocation) => allocation.start(),
            Self::Host(pages) => pages.start(),
        }
    }

    /// # Safety
    ///
    /// It is as large as `contents`, and nothing else uses it.
    unsafe fn exchange(&self, device: &Device, contents: &mut [u8], is_sent: bool) -> Result<()> {
        let (block, host) = ((Some(device), self.start()), (None, contents.as_mut_ptr()));
        let (to, from) = if is_sent {
            (block, host)
        } else {
            (host, block)
        };
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Device(_) => raw::copy(to, from, contents.len())?,
                Self::Host(_) => to.1.copy_from_nonoverlapping(from.1, contents.len()),
            }
        }
        Ok(())
    }
}

/// The bytes at an address, of which C may have left the padding unwritten.
///
/// # Safety
///
/// They can be read.
pub(super) unsafe fn bytes_at(addresses: Range<usize>) -> Vec<u8> {
    let byte = |address| std::ptr::with_exposed_provenance::<u8>(address);
    // SAFETY: the caller's promise.
    Vec::from_iter(addresses.map(|address| unsafe { byte(address).read_volatile() }))
}

/// # Safety
///
/// The word can be read, and is aligned.
pub(super) unsafe fn word_at(address: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { std::ptr::with_exposed_provenance::<usize>(address).read_volatile() }
}

impl Record {
    /// `value` stays borrowed for as long as a construct can find the result.
    pub(crate) fn new<T>(value: *mut T, pointers: &'static [usize], is_writable: bool) -> Self {
        value.expose_provenance();
        Self {
            start: value.cast(),
            bytes: size_of::<T>(),
            align: align_of::<T>(),
            pointers,
            is_writable,
            copy: Mutex::default(),
        }
    }

    /// For a copy of the struct that C has made at `start`, and that outlives the result.
    pub(super) fn for_copy(&self, start: usize, is_writable: bool) -> Self {
        Self {
            start: std::ptr::with_exposed_provenance_mut(start),
            is_writable,
            copy: Mutex::default(),
            ..*self
        }
    }

    pub(crate) fn addresses(&self) -> Range<usize> {
        self.start.addr()..self.start.addr() + self.bytes
    }

    /// What each pointer holds now.
    pub(crate) fn targets(&self) -> impl Iterator<Item = usize> {
        // SAFETY: the struct is borrowed, and is not packed.
        (self.pointers.iter()).map(|offset| unsafe { word_at(self.start.addr() + offset) })
    }

    fn copy(&self) -> MutexGuard<'_, Copy> {
        self.copy.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn block(&self, device: &Device) -> Result<Block> {
        match device.is_gpu() || device.sanitizer().is_some() {
            true => Allocation::new(device, self.bytes, self.align).map(Block::Device),
            // SAFETY: the struct is borrowed.
            false => unsafe { Pages::copy_of(self.start, self.bytes, self.align) }.map(Block::Host),
        }
    }

    /// The copy's address. With `is_named`, the runtime finds it present from now on.
    pub(super) fn place(&self, device: &Device, is_named: bool) -> Result<usize> {
        let copy = &mut *self.copy();
        let start = match &copy.block {
            Some(block) => block.start(),
            None => copy.block.insert(self.block(device)?).start(),
        };
        if is_named && copy.association.is_none() {
            // SAFETY: the struct is the wrapper's own, and the block outlives this.
            let association = unsafe { Association::new(device, self.start, start, self.bytes) };
            copy.association = Some(association?);
        }
        Ok(start.addr())
    }

    /// Brings the copy, which has its [place](Self::place), up to date. `targets` are its pointers.
    pub(super) fn send(&self, device: &Device, targets: &[usize]) -> Result<()> {
        let copy = &mut *self.copy();
        // SAFETY: the struct is borrowed.
        let mut contents = unsafe { bytes_at(self.addresses()) };
        for (offset, target) in self.pointers.iter().zip(targets) {
            contents[*offset..][..WORD].copy_from_slice(&target.to_ne_bytes());
        }
        if let Some(block) = copy.block.as_ref().filter(|_| contents != copy.contents) {
            // SAFETY: both are as large as the struct, and the lock is held.
            unsafe { block.exchange(device, &mut contents, true)? };
            copy.contents = contents;
        }
        Ok(())
    }

    pub(super) fn expect_attachment(&self) {
        self.copy().expects_attachment = true;
    }

    /// Takes over what a region has written. Its pointers stay as they are.
    pub(super) fn fetch(&self, device: &Device) -> Result<()> {
        let copy = &mut *self.copy();
        if std::mem::take(&mut copy.expects_attachment) {
            // The runtime would remember it, and not write it again over the next `send`.
            copy.association = None;
        }
        let Some(block) = &copy.block else {
            return Ok(());
        };
        let mut contents = vec![0; self.bytes];
        // SAFETY: both are as large as the struct, and the lock is held.
        unsafe { block.exchange(device, &mut contents, false)? };
        for (offset, (new, old)) in contents.iter().zip(&copy.contents).enumerate() {
            if new != old && !self.pointers.contains(&(offset - offset % WORD)) {
                // SAFETY: the struct is borrowed mutably.
                unsafe { self.start.add(offset).write(*new) };
            }
        }
        copy.contents = contents;
        Ok(())
    }

    /// Frees the copy, before the struct's addresses are used for anything else.
    pub(super) fn close(&self) {
        drop(std::mem::take(&mut *self.copy()));
    }
}
