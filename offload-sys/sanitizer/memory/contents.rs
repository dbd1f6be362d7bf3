//! What each byte of one block holds.

use crate::reports::Place;
use crate::site::Site;
use crate::system::{self, bytes};
use std::ops::Range;
use std::sync::Arc;

/// New memory is full of it. Other values show that code which is not checked, such as the C
/// library's `sincos`, has written there.
const POISON: u8 = 0xcd;

const WRITTEN: u8 = 1;
/// A kernel has written it, and nothing has read that.
const UNREAD: u8 = 2;
/// It has been copied to or from the host's twin, whose value the snapshot has.
const SYNCED: u8 = 4;
/// It is between a struct's members.
const PADDING: u8 = 8;
/// The runtime has put a device address there, so it is meant to differ from the host's.
const ATTACHED: u8 = 16;

/// What reports say about a block.
#[derive(Clone, Default)]
pub(crate) struct Label {
    pub(crate) variable: Option<String>,
    /// Where its element 0 is, or would be.
    pub(crate) origin: usize,
    /// The clause's section and its map type.
    pub(crate) section: Option<String>,
    pub(crate) direction: &'static str,
    /// Whether Rust has mapped it, with no clause.
    pub(crate) is_from_rust: bool,
    /// Where it was mapped or allocated.
    pub(crate) place: Option<Arc<Place>>,
}

/// Why a byte should not be read.
#[derive(Clone, Copy)]
pub(crate) enum Flaw {
    Uninitialised,
    Stale(usize),
}

/// A site, the user's call that led to it, and the span of what it has written.
pub(crate) struct Writer {
    pub(crate) site: &'static Site,
    pub(crate) caller: Option<&'static Site>,
    span: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Contents {
    range: Range<usize>,
    /// What may be used now, in order. No two touch.
    pub(crate) parts: Vec<Range<usize>>,
    pub(crate) label: Label,
    /// Set once it is freed, with where that was if it is known.
    pub(crate) freed: Option<Option<Arc<Place>>>,
    /// One for each byte. Once all of a block with no twin is written, there are none.
    flags: Vec<u8>,
    /// How many bytes of the parts are not written. It is exact only with no twin.
    missing: usize,
    /// What is added to an address to get the host's.
    twin: Option<usize>,
    snapshot: Vec<u8>,
    /// The latest kernel that asked whether the twin still exists, and the answer.
    twin_exists: (u64, bool),
    /// The latest comes last.
    writers: Vec<Writer>,
    was_copied: bool,
    was_read_back: bool,
}

fn any(flags: &[u8]) -> u8 {
    flags.iter().fold(0, |any, flags| any | flags)
}

fn all(flags: &[u8]) -> u8 {
    flags.iter().fold(!0, |all, flags| all & flags)
}

impl Contents {
    /// # Safety
    ///
    /// The range is new, and stays allocated until [`free`](Self::free).
    pub(super) unsafe fn unwritten(range: Range<usize>) -> Option<Self> {
        let mut flags = Vec::new();
        flags.try_reserve_exact(range.len()).ok()?;
        flags.resize(range.len(), 0);
        // SAFETY: the caller's promise.
        unsafe { system::pointer::<u8>(range.start).write_bytes(POISON, range.len()) };
        Some(Self {
            flags,
            missing: range.len(),
            ..Self::written(range)
        })
    }

    pub(super) fn written(range: Range<usize>) -> Self {
        Self {
            parts: vec![range.clone()],
            label: Label {
                origin: range.start,
                ..Label::default()
            },
            range,
            ..Self::default()
        }
    }

    pub(super) fn free(&mut self, place: Option<Arc<Place>>) {
        *self = Self {
            label: std::mem::take(&mut self.label),
            freed: Some(place),
            ..Self::default()
        };
    }

    pub(super) fn replace_twin(&mut self, twin: Option<usize>) -> Option<usize> {
        if self.is_plain() {
            self.flags = vec![WRITTEN; self.range.len()];
        }
        std::mem::replace(&mut self.twin, twin)
    }

    pub(crate) fn has_twin(&self) -> bool {
        self.twin.is_some()
    }

    /// Whether `host` is the twin of `address`.
    pub(super) fn is_twin(&self, address: usize, host: usize) -> bool {
        self.twin == Some(host.wrapping_sub(address))
    }

    /// Whether no access inside it can be wrong.
    pub(crate) fn is_plain(&self) -> bool {
        self.flags.is_empty()
    }

    /// The part that holds all of an access.
    pub(crate) fn part_with(&self, access: &Range<usize>) -> Option<&Range<usize>> {
        let holds = |part: &&Range<usize>| part.start <= access.start && access.end <= part.end;
        self.parts.iter().find(holds)
    }

    fn offsets(&self, range: &Range<usize>) -> Range<usize> {
        range.start - self.range.start..range.end - self.range.start
    }

    fn flags(&mut self, range: &Range<usize>) -> &mut [u8] {
        if self.is_plain() {
            return &mut [];
        }
        let offsets = self.offsets(range);
        &mut self.flags[offsets]
    }

    fn change(&mut self, range: &Range<usize>, set: u8, clear: u8) {
        let (is_counted, flags) = (self.twin.is_none(), self.flags(range));
        let count = |flags: &[u8]| flags.iter().filter(|it| **it & WRITTEN == 0).count();
        let before = if is_counted { count(flags) } else { 0 };
        flags.iter_mut().for_each(|it| *it = *it & !clear | set);
        if is_counted {
            let after = count(flags);
            self.missing = (self.missing + after).saturating_sub(before);
            if self.missing == 0 && !self.parts.is_empty() {
                (self.flags, self.snapshot) = Default::default();
            }
        }
    }

    /// The host's bytes for a range, unless the program has given them back to the system.
    fn on_host(&mut self, range: &Range<usize>, kernel: u64) -> Option<&'static [u8]> {
        let twin = self.twin?;
        let shift =
            |range: &Range<usize>| range.start.wrapping_add(twin)..range.end.wrapping_add(twin);
        if self.twin_exists.0 != kernel {
            let exist = self.parts.iter().all(|part| system::exists(&shift(part)));
            self.twin_exists = (kernel, exist);
        }
        // SAFETY: the addresses exist, and the runtime has copied from or to them.
        self.twin_exists.1.then(|| unsafe { bytes(&shift(range)) })
    }

    fn is_poison(range: &Range<usize>) -> bool {
        // SAFETY: callers pass addresses of a live block.
        unsafe { bytes(range) }.iter().all(|byte| *byte == POISON)
    }

    /// A read of which some bytes are written is none of a mistake: the rest may be padding.
    pub(crate) fn flaw(&mut self, access: &Range<usize>, kernel: u64) -> Option<Flaw> {
        if self.is_plain() {
            return None;
        }
        let flags = any(self.flags(access));
        if flags & WRITTEN == 0 && Self::is_poison(access) {
            return Some(Flaw::Uninitialised);
        }
        if flags & SYNCED == 0 {
            return None;
        }
        let (host, offsets) = (self.on_host(access, kernel)?, self.offsets(access));
        let (flags, snapshot) = (&self.flags[offsets.clone()], &self.snapshot[offsets]);
        let is_stale = |at: &usize| flags[*at] & SYNCED != 0 && host[*at] != snapshot[*at];
        let first = (host != snapshot).then(|| (0..host.len()).find(is_stale))??;
        Some(Flaw::Stale(access.start + first))
    }

    /// Whether no read inside the range has a flaw.
    pub(crate) fn is_sound(&mut self, range: &Range<usize>, kernel: u64) -> bool {
        all(self.flags(range)) & WRITTEN != 0 && self.flaw(range, kernel).is_none()
    }

    pub(crate) fn note_read(&mut self, range: &Range<usize>) {
        if self.has_twin() && any(self.flags(range)) & UNREAD != 0 {
            self.was_read_back = true;
            self.change(range, 0, UNREAD);
        }
    }

    pub(crate) fn note_write(
        &mut self,
        range: &Range<usize>,
        (site, caller): (&'static Site, Option<&'static Site>),
        kernel: u64,
    ) {
        if self.is_plain() {
            return;
        }
        // The device's value is now newer than whatever the host has done so far.
        if any(self.flags(range)) & SYNCED != 0
            && let Some(host) = self.on_host(range, kernel)
        {
            let offsets = self.offsets(range);
            self.snapshot[offsets].copy_from_slice(host);
        }
        self.change(range, WRITTEN | UNREAD, 0);
        let known = (self.writers.iter()).rposition(|writer| std::ptr::eq(writer.site, site));
        let span = known.map_or(range.clone(), |index| self.writers.remove(index).span);
        let span = span.start.min(range.start)..span.end.max(range.end);
        self.writers.push(Writer { site, caller, span });
    }

    /// The host's value is now the newer one, so a read is stale wherever the two differ.
    pub(super) fn note_host_write(&mut self, on_host: &Range<usize>) {
        let Some(twin) = self.twin.filter(|_| self.was_copied) else {
            return;
        };
        for part in self.parts.clone() {
            let [start, end] = [on_host.start, on_host.end].map(|at| {
                let first = part.start.wrapping_add(twin);
                part.start + at.saturating_sub(first).min(part.len())
            });
            let offsets = self.offsets(&(start..end));
            if let Some(snapshot) = self.snapshot.get_mut(offsets) {
                // SAFETY: it is in a part of a live block.
                snapshot.copy_from_slice(unsafe { bytes(&(start..end)) });
            }
        }
    }

    /// For bytes whose value nobody will miss.
    pub(crate) fn note_setup(&mut self, range: &Range<usize>) {
        self.change(range, WRITTEN, SYNCED);
    }

    pub(crate) fn note_padding(&mut self, range: &Range<usize>) {
        self.flags(range).iter_mut().for_each(|it| *it |= PADDING);
    }

    /// A copy between the range and its twin, which leaves `value` on both sides.
    pub(super) fn note_sync(&mut self, range: &Range<usize>, value: &[u8], is_inward: bool) {
        self.was_copied = true;
        self.snapshot.resize(self.range.len(), 0);
        let offsets = self.offsets(range);
        self.snapshot[offsets].copy_from_slice(value);
        for flags in self.flags(range) {
            *flags = match is_inward || *flags & ATTACHED == 0 {
                true => WRITTEN | SYNCED,
                // The runtime puts the host's own pointer back afterwards.
                false => WRITTEN | ATTACHED,
            };
        }
    }

    /// A copy into the range from anywhere but its twin.
    pub(super) fn note_upload(&mut self, range: &Range<usize>) {
        self.change(range, WRITTEN | ATTACHED, SYNCED | UNREAD);
    }

    /// The offsets in a range that nothing has written, and whether each is only padding.
    pub(crate) fn gaps(&mut self, range: &Range<usize>) -> Vec<(Range<usize>, bool)> {
        let (mut gaps, mut start) = (Vec::new(), 0);
        let flags = self.flags(range);
        if all(flags) & WRITTEN != 0 {
            return gaps;
        }
        for same in flags.chunk_by(|a, b| (a ^ b) & (WRITTEN | PADDING) == 0) {
            if same[0] & WRITTEN == 0 {
                let end = start + same.len();
                // By chance, a byte or two of a real value may look like poison.
                let step = same.len().min(4);
                for word in (start..end).step_by(step) {
                    let word = word.min(end - step)..(word + step).min(end);
                    if !Self::is_poison(&(range.start + word.start..range.start + word.end)) {
                        continue;
                    }
                    match gaps.last_mut() {
                        Some((last, _)) if last.end >= word.start && word.start > start => {
                            last.end = word.end;
                        }
                        _ => gaps.push((word, same[0] & PADDING != 0)),
                    }
                }
            }
            start += same.len();
        }
        gaps
    }

    /// Gives the range the [`gaps`](Self::gaps) of what was copied into it.
    pub(crate) fn inherit(&mut self, range: &Range<usize>, gaps: &[(Range<usize>, bool)]) {
        if !gaps.is_empty() && self.is_plain() {
            self.flags = vec![WRITTEN; self.range.len()];
        }
        for (gap, is_padding) in gaps {
            let gap = range.start + gap.start..range.start + gap.end;
            self.change(
                &gap,
                if *is_padding { PADDING } else { 0 },
                WRITTEN | UNREAD,
            );
        }
    }

    /// The first address in a range whose value would be missed, and who wrote it.
    pub(crate) fn first_unread(&mut self, range: &Range<usize>) -> Option<(usize, &Writer)> {
        // Memory that never moves, and that the device reads, is its scratch space.
        if !self.has_twin() || (!self.was_copied && self.was_read_back) {
            return None;
        }
        let flags = self.flags(range);
        let is_lost = |flags: &u8| flags & (UNREAD | PADDING) == UNREAD;
        let offset = (any(flags) & UNREAD != 0).then(|| flags.iter().position(is_lost))??;
        let address = range.start + offset;
        let writer = (self.writers.iter()).rfind(|writer| writer.span.contains(&address))?;
        Some((address, writer))
    }

    pub(crate) fn last_writer(&self) -> Option<&Writer> {
        self.writers.last()
    }

    /// The addresses that would leave, if these were the parts.
    pub(super) fn outside(&self, parts: &[Range<usize>]) -> Vec<Range<usize>> {
        let mut outside = Vec::new();
        for old in &self.parts {
            let mut start = old.start;
            for new in parts.iter().chain([&(old.end..old.end)]) {
                outside.push(start..new.start.min(old.end));
                start = start.max(new.end);
            }
        }
        outside.retain(|range| !range.is_empty());
        outside
    }

    /// What leaves is unwritten when it comes back. `parts` are in order.
    pub(super) fn set_parts(&mut self, parts: Vec<Range<usize>>) {
        for range in self.outside(&parts) {
            if any(self.flags(&range)) != 0 || !Self::is_poison(&range) {
                // SAFETY: it is in the block, and the program may no longer use it.
                unsafe { system::pointer::<u8>(range.start).write_bytes(POISON, range.len()) };
                self.flags(&range).fill(0);
            }
        }
        self.parts.clear();
        for part in parts {
            match self.parts.last_mut() {
                Some(last) if part.start <= last.end => last.end = last.end.max(part.end),
                _ => self.parts.push(part),
            }
        }
        self.missing = self.parts.iter().map(Range::len).sum();
        self.twin_exists = (0, false);
    }
}
