//! Carries out `map` clauses on device memory that was allocated before the call.
//!
//! The runtime would allocate during a launch, and abort if it could not. A mirror is told of each
//! construct, counts references as OpenMP says, and makes the copies. The runtime only sees data
//! that is present already.

use super::HostRange;
use super::map_type::*;
use crate::memory::raw::{self, Allocation, Association};
use crate::{Device, Error, Result};
use offload_sys::loader::Section;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A part of the range that is mapped now. Parts may overlap: a byte goes to the device with the
/// first that holds it, and comes back with the last.
struct Open {
    bytes: Range<usize>,
    references: usize,
    /// No clause said how to move it, so all of it goes there, and back if it is writable.
    implicit: bool,
}

#[derive(Default)]
struct State {
    open: Vec<Open>,
    /// Covers the whole range while any part is open. A pointer to the first element must be
    /// translated even if only later ones are mapped.
    association: Option<Association>,
    failure: Option<Error>,
    /// A construct did not run, so the device's copy may never have been written.
    is_spoilt: bool,
}

impl State {
    /// The parts that something refers to, by their starts.
    fn mapped(&self) -> Vec<Range<usize>> {
        let live = self.open.iter().filter(|open| open.references > 0);
        let mut parts: Vec<_> = live.map(|open| open.bytes.clone()).collect();
        parts.sort_by_key(|part| part.start);
        parts
    }
}

pub(crate) struct Mirror {
    // It drops first, so that the association ends before the allocation.
    state: Mutex<State>,
    device: Device,
    host: HostRange,
    /// The address that the C code knows the range by.
    alias: *mut u8,
    /// The offset in the range at which the allocation starts.
    first: usize,
    allocation: Allocation,
}

// SAFETY: the pointers are followed only under the lock, during the call that borrows the range.
unsafe impl Send for Mirror {}
// SAFETY: as above.
unsafe impl Sync for Mirror {}

impl Mirror {
    /// `alias` is claimed, and `host` borrowed, until [`close`](Self::close). No clause names
    /// the bytes before `first`.
    pub(crate) fn new(
        device: &Device,
        host: HostRange,
        first: usize,
        alias: *mut u8,
    ) -> Result<Self> {
        // The pointer itself, which is before the allocation, must be aligned too.
        let first = first - first % host.align;
        let allocation = Allocation::new(device, host.bytes - first, host.align)?;
        Ok(Self {
            state: Mutex::default(),
            device: device.clone(),
            host,
            alias,
            first,
            allocation,
        })
    }

    /// The device's address for an offset in the range.
    pub(crate) fn on_device(&self, offset: usize) -> *mut u8 {
        self.allocation
            .start()
            .wrapping_add(offset)
            .wrapping_sub(self.first)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The offsets of a section that starts in the range.
    fn offsets(&self, section: &Section) -> Range<usize> {
        let start = section.begin.wrapping_sub(self.alias.addr());
        start..start.saturating_add(section.size as usize)
    }

    /// Whether `section` maps a part of this range, or needs a pointer into it translated.
    pub(super) fn holds(&self, section: &Section) -> bool {
        let (offsets, has) = (self.offsets(section), |bits| section.map_type & bits != 0);
        offsets.start < self.host.bytes
            && offsets.end <= self.host.bytes
            && !has(PRIVATE | ATTACH)
            // A pointer that a lambda has captured is both.
            && (!has(LITERAL) || (has(POINTEE) && section.size == 0))
            && match section.size {
                0 => has(KERNEL_ARGUMENT | USE_DEVICE_POINTER | POINTEE),
                _ => offsets.start >= self.first,
            }
    }

    /// What a region does to a pointer that it has no clause for.
    pub(crate) fn whole(&self) -> Section {
        Section {
            base: self.alias.addr(),
            begin: self.alias.addr(),
            size: 0,
            map_type: KERNEL_ARGUMENT,
            name: 0,
        }
    }

    /// The open part that a section holds a reference to.
    fn find(&self, state: &State, section: &Section) -> Option<usize> {
        let offsets = self.offsets(section);
        state.open.iter().position(|open| match section.size {
            0 => open.implicit,
            _ => open.bytes.start <= offsets.start && offsets.end <= open.bytes.end,
        })
    }

    /// The start of a construct, with those of its sections that the range holds.
    pub(crate) fn enter(&self, sections: &[Section]) {
        let state = &mut *self.state();
        if state.association.is_none() {
            // The runtime has mapped it for someone else, and keeps its own count.
            let first = self.alias.wrapping_add(
                sections
                    .first()
                    .map_or(0, |first| self.offsets(first).start),
            );
            if raw::is_present(&self.device, first) {
                return;
            }
            // SAFETY: the range is claimed, and the allocation outlives this and has all that is used.
            match unsafe {
                Association::new(&self.device, self.alias, self.on_device(0), self.host.bytes)
            } {
                Ok(association) => state.association = Some(association),
                Err(error) => {
                    state.failure.get_or_insert(error);
                    return;
                }
            }
        }
        let older = state.open.len();
        if older == 0 {
            self.show_twin(!state.is_spoilt);
        }
        let mapped = state.mapped();
        let (sized, bare) = (
            sections.iter().filter(|s| s.size > 0),
            sections.iter().filter(|s| s.size == 0),
        );
        for section in sized.chain(bare) {
            let position = match self.find(state, section) {
                Some(position) => position,
                None if section.size == 0 && !state.open.is_empty() => continue,
                None => {
                    let implicit = section.size == 0 || section.map_type & PRESENT != 0;
                    let bytes = if section.size == 0 {
                        self.first..self.host.bytes
                    } else {
                        self.offsets(section)
                    };
                    state.open.push(Open {
                        bytes: bytes.clone(),
                        references: 0,
                        implicit,
                    });
                    self.show_parts(state);
                    if implicit {
                        self.copy_outside(state, TO, bytes, &mapped);
                    }
                    state.open.len() - 1
                }
            };
            state.open[position].references += 1;
            if position >= older && section.map_type & TO != 0 && !state.open[position].implicit {
                self.copy_outside(state, TO, self.offsets(section), &mapped);
            }
        }
    }

    /// The end of a construct.
    pub(crate) fn exit(&self, sections: &[Section]) {
        let state = &mut *self.state();
        for section in sections {
            if let Some(position) = self.find(state, section) {
                let references = &mut state.open[position].references;
                *references = if section.map_type & DELETE == 0 {
                    references.saturating_sub(1)
                } else {
                    0
                };
            }
        }
        let mapped = state.mapped();
        for section in sections
            .iter()
            .filter(|section| section.map_type & FROM != 0)
        {
            let open = self
                .find(state, section)
                .map(|position| &state.open[position]);
            if open.is_some_and(|open| open.references == 0 && !open.implicit) {
                self.copy_outside(state, FROM, self.offsets(section), &mapped);
            }
        }
        while let Some(position) = state.open.iter().position(|open| open.references == 0) {
            let closed = state.open.remove(position);
            if closed.implicit {
                self.copy_outside(state, FROM, closed.bytes, &mapped);
            }
        }
        self.show_parts(state);
        if state.open.is_empty() {
            state.association = None;
        }
    }

    /// An item of `target update`, which moves only what is mapped. Returns `false` if the runtime
    /// has mapped it for someone else.
    pub(super) fn update(&self, section: &Section) -> bool {
        let (state, bytes) = (&mut *self.state(), self.offsets(section));
        if state.association.is_none() {
            return !raw::is_present(&self.device, self.alias.wrapping_add(bytes.start));
        }
        for part in state.mapped() {
            let common = part.start.max(bytes.start)..part.end.min(bytes.end);
            if !common.is_empty() {
                self.copy(state, section.map_type & (TO | FROM), common);
            }
        }
        true
    }

    /// From now on nothing is copied.
    pub(crate) fn spoil(&self) {
        self.state().is_spoilt = true;
        self.show_twin(false);
    }

    /// The addresses that it has on the device.
    pub(crate) fn device_range(&self) -> Range<usize> {
        self.on_device(self.first).addr()..self.on_device(self.host.bytes).addr()
    }

    /// Tells the sanitizer whether the device's copy stands for the host's.
    fn show_twin(&self, is_twin: bool) {
        if let Some(sanitizer) = self.device.sanitizer() {
            let (start, origin) = (self.allocation.start().addr(), self.on_device(0).addr());
            let host = if is_twin { self.host.start.addr() } else { 0 };
            // SAFETY: the range is borrowed until the call ends, and no kernel uses this after that.
            unsafe { sanitizer.set_twin(start, origin, host, self.alias.addr()) };
        }
    }

    /// Tells the sanitizer what is mapped, since the runtime sees all of the range as present.
    fn show_parts(&self, state: &State) {
        if let Some(sanitizer) = self.device.sanitizer() {
            let address = |offset| self.on_device(offset).addr();
            let parts = state.open.iter().map(|open| &open.bytes);
            let parts = parts.map(|bytes| address(bytes.start)..address(bytes.end));
            sanitizer.set_parts(self.allocation.start().addr(), parts);
        }
    }

    /// Its first copy or mapping that failed.
    pub(super) fn failure(&self) -> Option<Error> {
        self.state().failure.clone()
    }

    /// Ends whatever the C code has left mapped, and returns the first failure of the call.
    pub(crate) fn close(&self) -> Result<()> {
        std::mem::take(&mut *self.state())
            .failure
            .map_or(Ok(()), Err)
    }

    /// Copies those of `bytes` that are in none of `mapped`, where the device's are the live ones.
    fn copy_outside(
        &self,
        state: &mut State,
        direction: i64,
        bytes: Range<usize>,
        mapped: &[Range<usize>],
    ) {
        let mut start = bytes.start;
        for part in mapped.iter().chain([&(bytes.end..bytes.end)]) {
            let gap = start..part.start.min(bytes.end);
            if !gap.is_empty() {
                self.copy(state, direction, gap);
            }
            start = start.max(part.end);
        }
    }

    fn copy(&self, state: &mut State, direction: i64, bytes: Range<usize>) {
        let host = (None, self.host.start.wrapping_add(bytes.start));
        let device = (Some(&self.device), self.on_device(bytes.start));
        let (to, from) = match direction {
            _ if state.is_spoilt || state.failure.is_some() => return,
            TO => (device, host),
            _ if self.host.writable => (host, device),
            // `tofrom` is the default map type, but other threads may be reading a shared slice.
            _ => return,
        };
        // SAFETY: `holds` keeps the offsets inside both sides, and the host is written only if it
        // is borrowed mutably.
        if let Err(error) = unsafe { raw::copy(to, from, bytes.len()) } {
            state.failure.get_or_insert(error);
        }
    }
}
