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

/// A larger variable that is no copy of a record is taken to be data, and not searched for pointers.
const LARGEST_HOLDER: i64 = 64 << 10;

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

/// What a variable must share with a record to count as its copy.
#[derive(Clone, Copy, PartialEq)]
enum Likeness {
    AllPointers,
    /// The code may have changed the others. It is enough where a mistake ends with the region.
    OnePointer,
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
            return self.private_copy(sections, position);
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
            && let Some(record) = self.record_like(&section, Likeness::AllPointers)
            && !has_members()
            && !self.is_present(section.begin)
        {
            return self.carry(record.for_copy(section.begin, has(FROM)), section, position);
        }
        let is_part = section.size == 0 || section.base != section.begin || has_members();
        let is_lambda = captures(sections, position).next().is_some();
        let is_alone = |copy: &Range<usize>| {
            let is_other = |(at, it): &(usize, &Section)| {
                *at != position && it.map_type & (MEMBER | LITERAL | ATTACH) == 0
            };
            let mut others = sections.iter().enumerate().filter(is_other);
            others.all(|(_, it)| {
                it.size == 0 || it.begin >= copy.end || addresses(it).end <= copy.start
            })
        };
        let mut whole = section;
        let copy = (is_part && !is_lambda).then(|| self.copy_around(&section));
        if let Some(copy) = copy.flatten().filter(is_alone) {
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
        let targets = record.targets().map(|it| match self.call.leads_to(it) {
            // C has stored another pointer, to memory that it may have mapped.
            None if record.is_writable && !is_dangling(it) => {
                let mapped =
                    raw::mapped_address(&self.call.device, std::ptr::without_provenance(it));
                record.expect_attachment();
                Ok(if mapped == 0 { it } else { mapped })
            }
            _ => self.translate(it, false),
        });
        let targets = targets.collect::<Result<Vec<_>>>()?;
        record.send(&self.call.device, &targets)
    }

    /// The runtime copies a `firstprivate` value as it is, so it gets one that is translated.
    fn private_copy(&mut self, sections: &[Section], position: usize) -> Result<()> {
        let section = sections[position];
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
        let shift = begin.wrapping_sub(section.begin);
        let base = section.base.wrapping_add(shift);
        let captures = captures(sections, position).map(|at| Change::Shift(at, shift));
        self.changes.extend(captures);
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

    /// Whether the memory at `start` has pointers where `record` does, which lead to the arguments.
    fn is_copy_of(&self, record: &Record, start: usize, likeness: Likeness) -> bool {
        if !start.is_multiple_of(WORD) || !self.is_variable(&(start..start + record.bytes)) {
            return false;
        }
        // SAFETY: they are on a stack.
        let found = (record.pointers.iter()).map(|offset| unsafe { word_at(start + offset) });
        let is_array = |pointer| self.call.array_at(pointer).is_some();
        let (mut has_all, mut has_one, mut is_real) = (true, false, false);
        for (found, own) in found.zip(record.targets()) {
            has_all &= found == own || (is_array(found) && self.call.record_at(own).is_none());
            has_one |= found == own && !is_dangling(own);
            is_real |= !is_dangling(found);
        }
        (has_all && is_real) || (has_one && likeness == Likeness::OnePointer)
    }

    /// The record that a section is a whole copy of.
    fn record_like(&self, section: &Section, likeness: Likeness) -> Option<&'a Record> {
        let is_like = |it: &&Record| {
            it.bytes as i64 == section.size && self.is_copy_of(it, section.begin, likeness)
        };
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
            let is_copy = move |start: &usize| match self.is_region && *start == section.base {
                true => self.is_copy_of(record, *start, Likeness::OnePointer),
                false => self.is_copy_of(record, *start, Likeness::AllPointers),
            };
            starts.filter(is_copy).map(|it| it..it + record.bytes)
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
        let Range { start, end } = addresses(section);
        let known = (self
            .call
            .record_at(start)
            .filter(|it| it.addresses() == (start..end)))
        .or_else(|| self.record_like(section, Likeness::OnePointer));
        if known.is_none() && section.size > LARGEST_HOLDER {
            return Vec::new();
        }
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

/// The items for what the lambda at `position` has captured. The runtime finds each in the lambda by
/// how far its base is from the lambda's start.
fn captures(sections: &[Section], position: usize) -> impl Iterator<Item = usize> {
    let wanted = member_of(position) | LITERAL;
    (0..sections.len()).filter(move |at| sections[*at].map_type & (MEMBER | LITERAL) == wanted)
}
