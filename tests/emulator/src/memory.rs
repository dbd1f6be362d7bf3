//! The global memory of all GPUs, in one address space.

use crate::status::{Checked, Fault, Status};
use std::collections::{BTreeMap, VecDeque};
use std::{ptr, slice};

/// What memory holds until it is written. Real GPUs do not clear it.
pub(crate) const POISON: u8 = 0xcd;

/// Unused addresses on each side of an allocation, so that an overrun does not land in the next.
const GUARD: usize = 1 << 20;
/// How many freed allocations keep their addresses, so that a late access is caught.
const QUARANTINE: usize = 1024;
const CACHE_SIZE: usize = 256;

/// Who made an allocation, which says who may free it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Device,
    /// The host and every GPU can reach it, as they can managed memory.
    Pinned,
    Managed,
    /// A variable of a module.
    Variable,
    /// A kernel's `malloc`.
    Heap,
}

struct Mapping {
    start: *mut u8,
    size: usize,
}

impl Mapping {
    fn new(size: usize, protection: i32) -> Option<Self> {
        // Without `MAP_NORESERVE`, the system refuses more writable memory than it has.
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: an anonymous mapping at an address of the kernel's choice disturbs nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), size, protection, flags, -1, 0) };
        (start != libc::MAP_FAILED).then(|| Self {
            start: start.cast(),
            size,
        })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is this mapping's own.
        unsafe { libc::munmap(self.start.cast(), self.size) };
    }
}

pub(crate) struct Allocation {
    pub(crate) gpu: usize,
    pub(crate) origin: Origin,
    pub(crate) size: usize,
    is_freed: bool,
    /// Reserves the addresses. The host faults on them, unless it is meant to reach them.
    addresses: Mapping,
    /// The bytes, if they are not at their addresses.
    hidden: Option<Vec<u8>>,
}

/// An allocation that was used lately.
#[derive(Clone, Copy)]
struct Recent {
    address: u64,
    size: u64,
    gpu: usize,
    bytes: *mut u8,
}

const NOTHING_RECENT: [Recent; CACHE_SIZE] = [Recent {
    address: 0,
    size: 0,
    gpu: 0,
    bytes: ptr::null_mut(),
}; CACHE_SIZE];

pub(crate) struct Memory {
    allocations: BTreeMap<u64, Allocation>,
    freed: VecDeque<u64>,
    recent: Box<[Recent; CACHE_SIZE]>,
}

// SAFETY: every pointer leads into an allocation that this value owns.
unsafe impl Send for Memory {}

impl Memory {
    pub(crate) fn new() -> Self {
        Self {
            allocations: BTreeMap::new(),
            freed: VecDeque::new(),
            recent: Box::new(NOTHING_RECENT),
        }
    }

    /// The address of `size` new bytes, or `None` if the host has no room for them.
    pub(crate) fn allocate(&mut self, gpu: usize, origin: Origin, size: usize) -> Option<u64> {
        let span = size.checked_add(2 * GUARD)?;
        let (addresses, hidden) = if matches!(origin, Origin::Pinned | Origin::Managed) {
            let addresses = Mapping::new(span, libc::PROT_READ | libc::PROT_WRITE)?;
            // SAFETY: the range is inside the new, writable mapping.
            unsafe { addresses.start.add(GUARD).write_bytes(POISON, size) };
            (addresses, None)
        } else {
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(size).ok()?;
            bytes.resize(size, POISON);
            (Mapping::new(span, libc::PROT_NONE)?, Some(bytes))
        };
        let address = (addresses.start.expose_provenance() + GUARD) as u64;
        let allocation = Allocation {
            gpu,
            origin,
            size,
            is_freed: false,
            addresses,
            hidden,
        };
        self.allocations.insert(address, allocation);
        Some(address)
    }

    /// The live allocation that starts at `address`.
    pub(crate) fn starting_at(&self, address: u64) -> Option<&Allocation> {
        self.allocations.get(&address).filter(|it| !it.is_freed)
    }

    /// The live allocation that `address` is in.
    pub(crate) fn containing(&self, address: u64) -> Option<&Allocation> {
        let (start, it) = self.allocations.range(..=address).next_back()?;
        (!it.is_freed && address - start < it.size as u64).then_some(it)
    }

    pub(crate) fn free(&mut self, address: u64) {
        *self.recent = NOTHING_RECENT;
        let Some(allocation) = self.allocations.get_mut(&address) else {
            return;
        };
        allocation.is_freed = true;
        if allocation.hidden.take().is_none() {
            self.allocations.remove(&address);
            return;
        }
        self.freed.push_back(address);
        if self.freed.len() > QUARANTINE
            && let Some(oldest) = self.freed.pop_front()
        {
            self.allocations.remove(&oldest);
        }
    }

    pub(crate) fn free_all_of(&mut self, gpu: usize) {
        let live = self.allocations.iter();
        let live = live.filter(|(_, it)| it.gpu == gpu && !it.is_freed);
        for address in Vec::from_iter(live.map(|(address, _)| *address)) {
            self.free(address);
        }
    }

    /// The bytes at an address, if they are all in one allocation that `gpu` may use.
    #[inline(always)]
    pub(crate) fn bytes(&mut self, gpu: usize, address: u64, size: usize) -> Checked<&mut [u8]> {
        let index = (address >> 12 ^ address >> 20) as usize % CACHE_SIZE;
        let mut recent = self.recent[index];
        let offset = address.wrapping_sub(recent.address);
        if offset >= recent.size || size as u64 > recent.size - offset || recent.gpu != gpu {
            recent = self.look_up(gpu, address, size)?;
            self.recent[index] = recent;
        }
        let offset = (address - recent.address) as usize;
        // SAFETY: the range is inside an allocation, which is live since `free` clears `recent`.
        Ok(unsafe { slice::from_raw_parts_mut(recent.bytes.add(offset), size) })
    }

    #[inline(never)]
    fn look_up(&mut self, gpu: usize, address: u64, size: usize) -> Checked<Recent> {
        let fault = |place: &str| {
            let message = format!("{size} bytes at {address:#x} {place}");
            Err(Fault::new(Status::ILLEGAL_ADDRESS, message))
        };
        let reach = address.saturating_add(GUARD as u64);
        let nearest = self.allocations.range_mut(..=reach).next_back();
        let nearest = nearest.filter(|(start, it)| address < **start + (it.size + GUARD) as u64);
        let Some((&start, allocation)) = nearest else {
            return fault(if address < 4096 {
                "are reached through a null pointer"
            } else {
                "are not device memory: is it a host pointer?"
            });
        };
        let (offset, length) = (address.wrapping_sub(start), allocation.size as u64);
        if allocation.is_freed {
            return fault(&format!("are in a freed allocation of {length} bytes"));
        }
        if offset >= length || size as u64 > length - offset {
            return fault(&out_of_bounds(offset as i64, "an allocation", length));
        }
        let bytes = match &mut allocation.hidden {
            Some(_) if allocation.gpu != gpu => {
                return fault(&format!("belong to GPU {}", allocation.gpu));
            }
            Some(bytes) => bytes.as_mut_ptr(),
            None => allocation.addresses.start.wrapping_add(GUARD),
        };
        Ok(Recent {
            address: start,
            size: length,
            gpu,
            bytes,
        })
    }
}

pub(crate) fn out_of_bounds(offset: i64, object: &str, size: u64) -> String {
    format!("are out of bounds, at offset {offset} of {object} of {size} bytes")
}
