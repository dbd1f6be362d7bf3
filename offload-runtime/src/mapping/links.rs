//! Lets a region follow the pointers of a struct, whatever clauses the code has for them.
//!
//! The wrapper's own struct is a [`Record`]. One that C has copied, as for a parameter by value, is
//! recognised on the stack by its pointers. It is a record too for one region, unless a clause makes
//! the runtime map it, which is then told to attach those pointers.

use super::claim::is_dangling;
use super::extents::{self, Extents};
use super::map_type::*;
use super::record::{Record, WORD, bytes_at, word_at};
use crate::Result;
use crate::memory::raw;
use offload_sys::loader::{Amendment, Change, Construct, Problem, Section};
use std::ops::Range;

/// A larger variable is taken to be data, and is not searched for pointers.
const LARGEST_HOLDER: i64 = 4096;

pub(super) fn amend(
    construct: Construct,
    sections: &[Section],
) -> Result<Option<Amendment>, Problem> {
    for call in extents::with_records(construct) {
        let mut links = Links {
            call: &call,
            is_region: construct.is_region,
            variables: call.frame.variables(),
            changes: Vec::new(),
            reached: Vec::new(),
            private_copies: Vec::new(),
            copies: Vec::new(),
        };
        for position in 0..sections.len() {
            if let Err(error) = links.item(sections, position) {
                let problem = error.to_problem();
                call.refuse(error);
                return Err(problem);
            }
        }
        let Links {
            changes,
            reached,
            private_copies,
            copies,
            ..
        } = links;
        if changes.is_empty() && reached.is_empty() {
            continue;
        }
        let finish = Box::new(move || {
            let _kept_until_now = &private_copies;
            let is_written =
                |it: &&Record| it.is_writable && reached.contains(&it.addresses().start);
            let mut written = (call.records.iter().filter(is_written))
                .chain(copies.iter().filter(|it| it.is_writable));
            (written.try_for_each(|it| it.fetch(&call.device))).map_err(|it| it.to_problem())
        });
        return Ok(Some(Amendment { changes, finish }));
    }
    Ok(None)
}

/// The changes that one call needs in one construct.
struct Links<'a> {
    call: &'a Extents,
    is_region: bool,
    variables: [Range<usize>; 2],
    changes: Vec<Change>,
    /// The start of each record and array that the region can get to.
    reached: Vec<usize>,
    private_copies: Vec<Vec<u8>>,
    /// The records that are for this region alone.
    copies: Vec<Record>,
}

impl<'a> Links<'a> {
    fn item(&mut self, sections: &[Section], position: usize) -> Result<()> {
        let section = sections[position];
        let has = |bits| section.map_type & bits != 0;
        // A pointer that a lambda has captured is a literal pointee.
        if has(ATTACH) || (has(LITERAL) && !has(POINTEE)) || section.size < 0 {
            return Ok(());
        }
        if has(PRIVATE) {
            return self.private_copy(section, position);
        }
        if let Some(record) = self.call.record_at(section.begin) {
            return self.own(record, section, position);
        }
        if has(POINTEE | MEMBER) || !self.is_variable(&addresses(&section)) {
            return Ok(());
        }
        let has_members =
            || (sections.iter()).any(|it| it.map_type & MEMBER == member_of(position));
        let is_plain_argument = has(KERNEL_ARGUMENT) && has(TO) && section.base == section.begin;
        if is_plain_argument
            && let Some(record) = self.record_like(&section)
            && !has_members()
            && !self.is_present(section.begin)
        {
            return self.carry(record.for_copy(section.begin, has(FROM)), section, position);
        }
        let is_part = section.size == 0 || section.base != section.begin || has_members();
        let mut whole = section;
        if let Some(copy) = is_part.then(|| self.copy_around(&section)).flatten() {
            let moves = if section.size == 0 { TO | FROM } else { TO };
            (whole.begin, whole.size) = (copy.start, copy.len() as i64);
            whole.map_type |= moves;
            self.changes.push(Change::Replace(position, whole));
        }
        if self.is_region {
            for (address, target) in self.pointers_in(&whole) {
                if self.translate(target, true)? != target {
                    self.add(address, target, POINTEE | member_of(position), section.name);
                }
            }
        }
        Ok(())
    }

    fn own(&mut self, record: &'a Record, section: Section, position: usize) -> Result<()> {
        if section.map_type & ALWAYS != 0 {
            // It would copy one side's pointers to the other.
            self.changes.push(Change::Clear(position, ALWAYS));
        }
        if !self.is_region {
            return record.place(&self.call.device, true).map(drop);
        }
        let is_bare_pointer = section.size == 0
            && section.base == section.begin
            && section.map_type & (KERNEL_ARGUMENT | POINTEE) == KERNEL_ARGUMENT;
        let address = self.translate(section.begin, !is_bare_pointer)?;
        if is_bare_pointer {
            self.pass_address(address, section, position);
        }
        Ok(())
    }

    /// Takes a copy to the device in place of the runtime, whose attachments are slower.
    fn carry(&mut self, copy: Record, section: Section, position: usize) -> Result<()> {
        let address = copy.place(&self.call.device, false)?;
        self.send(&copy)?;
        self.pass_address(address, section, position);
        self.copies.push(copy);
        Ok(())
    }

    fn pass_address(&mut self, address: usize, section: Section, position: usize) {
        let literal = Section {
            base: address,
            begin: address,
            size: WORD as i64,
            map_type: KERNEL_ARGUMENT | LITERAL,
            ..section
        };
        self.changes.push(Change::Replace(position, literal));
    }

    fn send(&mut self, record: &Record) -> Result<()> {
        let targets = record.targets().map(|it| self.translate(it, false));
        let targets = targets.collect::<Result<Vec<_>>>()?;
        record.send(&self.call.device, &targets)
    }

    /// The runtime copies a `firstprivate` value as it is, so it gets one that is translated.
    fn private_copy(&mut self, section: Section, position: usize) -> Result<()> {
        let pointers = match self.call.record_at(section.begin) {
            None if !self.is_variable(&addresses(&section)) => return Ok(()),
            _ => self.pointers_in(&section),
        };
        if pointers.is_empty() {
            return Ok(());
        }
        // SAFETY: the runtime would read them.
        let mut copy = unsafe { bytes_at(addresses(&section)) };
        for (address, target) in pointers {
            let target = self.translate(target, false)?.to_ne_bytes();
            copy[address - section.begin..][..WORD].copy_from_slice(&target);
        }
        let begin = copy.as_ptr().expose_provenance();
        let base = begin.wrapping_add(section.base.wrapping_sub(section.begin));
        let moved = Section {
            base,
            begin,
            ..section
        };
        self.changes.push(Change::Replace(position, moved));
        self.private_copies.push(copy);
        Ok(())
    }

    /// Makes what `pointer` leads to ready for the region, and returns its address on the device.
    /// With `is_named`, the runtime will look it up.
    fn translate(&mut self, pointer: usize, is_named: bool) -> Result<usize> {
        let call = self.call;
        if let Some(record) = call.record_at(pointer) {
            let (start, on_device) = (
                record.addresses().start,
                record.place(&call.device, is_named)?,
            );
            if self.is_new(start) {
                self.send(record)?;
            }
            return Ok(on_device + (pointer - start));
        }
        let Some((array, on_device)) = call.array_at(pointer) else {
            return Ok(pointer);
        };
        if array.mirror.is_some() && self.is_new(array.address) {
            // The runtime skips this item, and the mirror takes it for a use without a clause.
            self.add(array.address, array.address, POINTEE | LITERAL, 0);
        }
        Ok(on_device.wrapping_add(pointer - array.address))
    }

    fn is_new(&mut self, start: usize) -> bool {
        let is_new = !self.reached.contains(&start);
        self.reached.extend(is_new.then_some(start));
        is_new
    }

    fn add(&mut self, base: usize, begin: usize, map_type: i64, name: usize) {
        self.changes.push(Change::Add(Section {
            base,
            begin,
            size: 0,
            map_type,
            name,
        }));
    }

    fn is_variable(&self, addresses: &Range<usize>) -> bool {
        (self.variables.iter()).any(|it| it.start <= addresses.start && addresses.end <= it.end)
    }

    /// Whether a struct at `start` has pointers where `record` does, which lead to the arguments.
    fn is_copy_of(&self, record: &Record, start: usize) -> bool {
        if !start.is_multiple_of(WORD) || !self.is_variable(&(start..start + record.bytes)) {
            return false;
        }
        // SAFETY: they are on a stack.
        let found = (record.pointers.iter()).map(|offset| unsafe { word_at(start + offset) });
        let mut pairs = found.zip(record.targets());
        pairs.all(|(found, own)| found == own || self.call.leads_to(found).is_some())
            && record.targets().any(|it| !is_dangling(it))
    }

    /// The record that a section is a whole copy of.
    fn record_like(&self, section: &Section) -> Option<&'a Record> {
        let is_like =
            |it: &&Record| it.bytes as i64 == section.size && self.is_copy_of(it, section.begin);
        self.call.records.iter().find(is_like)
    }

    fn is_present(&self, address: usize) -> bool {
        raw::is_present(&self.call.device, std::ptr::without_provenance(address))
    }

    /// The copy of a record that a section is a part of, unless the runtime has mapped another part.
    fn copy_around(&self, section: &Section) -> Option<Range<usize>> {
        let (part, base) = (addresses(section), section.base - section.base % WORD);
        let copies = self.call.records.iter().flat_map(|record| {
            let starts = (0..record.bytes)
                .step_by(WORD)
                .filter_map(move |it| base.checked_sub(it));
            (starts.filter(|start| self.is_copy_of(record, *start))).map(|it| it..it + record.bytes)
        });
        let copy = copies
            .filter(|copy| copy.start <= part.start && part.end <= copy.end)
            .max_by_key(Range::len)?;
        let mut words = copy.clone().step_by(WORD).map(|at| self.is_present(at));
        let first = words.next()?;
        words.all(|it| it == first).then_some(copy)
    }

    /// The address and the value of each pointer in a section that leads to an argument.
    fn pointers_in(&self, section: &Section) -> Vec<(usize, usize)> {
        if section.size > LARGEST_HOLDER {
            return Vec::new();
        }
        let Range { start, end } = addresses(section);
        let known = self.record_like(section);
        // A number beside its padding may look like an address inside an array, but hardly like its start.
        let is_pointer = |(address, value): &(usize, usize)| {
            self.call.leads_to(*value).is_some_and(|first| {
                first == *value || known.is_some_and(|it| it.pointers.contains(&(address - start)))
            })
        };
        let words = (start.next_multiple_of(WORD)..end.saturating_sub(WORD - 1)).step_by(WORD);
        // SAFETY: they are on a stack, or in a record.
        let words = words.map(|address| (address, unsafe { word_at(address) }));
        words.filter(is_pointer).collect()
    }
}

fn addresses(section: &Section) -> Range<usize> {
    section.begin..section.begin.saturating_add(section.size as usize)
}
