//! Who has read and written each address in this kernel.

use super::ThreadId;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::ops::Range;

const PAGE: usize = 4096;
/// A page that has seen more ranges than this gets a cell for each element instead.
const MOST_RANGES: usize = 48;
/// No cell stands for more than 2 to this power of bytes.
const COARSEST: u32 = 3;

/// With which other atomic accesses one may run at the same time.
#[derive(Clone, Copy)]
pub(crate) enum Atomicity {
    None,
    InTeam,
    Full,
}

/// One thread's turn, and the run that made an access in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stamp {
    pub(crate) thread: ThreadId,
    pub(crate) time: u32,
    /// The run's index, above two bits for the atomicity.
    source: u32,
}

impl Stamp {
    const NONE: Self = Self {
        thread: ThreadId { team: 0, number: 0 },
        time: 0,
        source: u32::MAX,
    };

    pub(crate) fn new(thread: ThreadId, time: u32, run: usize, atomicity: Atomicity) -> Self {
        Self {
            thread,
            time,
            source: 4 * run as u32 + atomicity as u32,
        }
    }

    pub(crate) fn run(self) -> usize {
        self.source as usize / 4
    }

    fn atomicity(self) -> u32 {
        self.source % 4
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Conflict {
    pub(crate) address: usize,
    pub(crate) earlier: Stamp,
}

/// One access, with the order that its thread knows.
struct Access<'a, F> {
    stamp: Stamp,
    writes: bool,
    is_ordered: &'a F,
}

impl<F: Fn(&Stamp) -> bool> Access<'_, F> {
    fn is_beside(&self, earlier: &Stamp) -> bool {
        *earlier != Stamp::NONE && !(self.is_ordered)(earlier)
    }

    fn conflicts_with(&self, earlier: &Stamp) -> bool {
        let needed = match self.stamp.thread.team == earlier.thread.team {
            true => Atomicity::InTeam,
            false => Atomicity::Full,
        };
        self.stamp.atomicity().min(earlier.atomicity()) < needed as u32 && self.is_beside(earlier)
    }

    /// Whether an earlier access of the same kind is the better one to remember. Whatever would
    /// race with this one, on this thread, would race with that one too.
    fn yields_to(&self, earlier: &Stamp) -> bool {
        self.stamp.atomicity() >= earlier.atomicity() && self.is_beside(earlier)
    }
}

/// Each array has the reads, then the writes.
enum Page {
    /// Loops touch memory in long runs, which a few ranges of offsets describe.
    Ranges([Vec<(Range<u16>, Stamp)>; 2]),
    Cells {
        shift: u32,
        cells: Vec<[Stamp; 2]>,
    },
}

impl Page {
    /// Returns an offset and the access there that this one races with.
    fn record(
        &mut self,
        range: Range<u16>,
        access: &Access<'_, impl Fn(&Stamp) -> bool>,
    ) -> Option<(usize, Stamp)> {
        let (own, first_rival) = (usize::from(access.writes), usize::from(!access.writes));
        let lists = match self {
            Self::Ranges(lists) => lists,
            Self::Cells { shift, cells } => {
                let (mut conflict, span) = (None, refine(shift, cells, &range));
                for (index, cell) in span.clone().zip(&mut cells[span]) {
                    let mut rivals = cell[first_rival..].iter().rev();
                    if let Some(rival) = rivals.find(|rival| access.conflicts_with(rival)) {
                        conflict.get_or_insert((index << *shift, *rival));
                    }
                    if !access.yields_to(&cell[own]) {
                        cell[own] = access.stamp;
                    }
                }
                return conflict;
            }
        };
        let conflict = (lists[first_rival..].iter().rev().flatten())
            .find(|(other, stamp)| {
                other.start < range.end && range.start < other.end && access.conflicts_with(stamp)
            })
            .map(|(other, stamp)| (range.start.max(other.start).into(), *stamp));
        let list = &mut lists[own];
        let covers = |other: &Range<u16>| other.start <= range.start && range.end <= other.end;
        match list.iter_mut().find(|(other, _)| covers(other)) {
            Some((_, stamp)) if access.yields_to(stamp) => {}
            Some((other, stamp)) if *other == range => *stamp = access.stamp,
            _ => list.push((range, access.stamp)),
        }
        if list.len() > MOST_RANGES {
            *self = Self::cells_for(lists);
        }
        conflict
    }

    fn cells_for(lists: &[Vec<(Range<u16>, Stamp)>; 2]) -> Self {
        let (mut shift, mut cells) = (COARSEST, vec![[Stamp::NONE; 2]; PAGE >> COARSEST]);
        for (kind, list) in lists.iter().enumerate() {
            for (range, stamp) in list {
                let span = refine(&mut shift, &mut cells, range);
                cells[span].iter_mut().for_each(|cell| cell[kind] = *stamp);
            }
        }
        Self::Cells { shift, cells }
    }

    fn forget(&mut self, range: Range<u16>) {
        match self {
            Self::Ranges(lists) => lists.iter_mut().for_each(|list| {
                list.retain(|(other, _)| other.end <= range.start || range.end <= other.start);
            }),
            Self::Cells { shift, cells } => {
                let span = refine(shift, cells, &range);
                cells[span].fill([Stamp::NONE; 2]);
            }
        }
    }
}

/// Splits the cells until some stand for exactly this range, and returns their indices.
fn refine(shift: &mut u32, cells: &mut Vec<[Stamp; 2]>, range: &Range<u16>) -> Range<usize> {
    let needed = (range.start | range.end).trailing_zeros();
    if needed < *shift {
        let split = |cell: &[Stamp; 2]| std::iter::repeat_n(*cell, 1 << (*shift - needed));
        *cells = cells.iter().flat_map(split).collect();
        *shift = needed;
    }
    usize::from(range.start >> *shift)..usize::from(range.end >> *shift)
}

/// The standard hash would take most of the time of an access.
#[derive(Default)]
struct PageHasher(u64);

impl Hasher for PageHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("a key is a `usize`");
    }

    fn write_usize(&mut self, page: usize) {
        self.0 = (page as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

#[derive(Default)]
pub(crate) struct Shadow(HashMap<usize, Page, BuildHasherDefault<PageHasher>>);

/// Each page that a range touches, and its offsets there.
fn pages(range: &Range<usize>) -> impl Iterator<Item = (usize, Range<u16>)> {
    (range.start / PAGE..range.end.div_ceil(PAGE)).map(|page| {
        let offset = |address: usize| address.saturating_sub(page * PAGE).min(PAGE) as u16;
        (page, offset(range.start)..offset(range.end))
    })
}

impl Shadow {
    /// Remembers an access, and returns the first that it races with.
    pub(crate) fn record(
        &mut self,
        range: &Range<usize>,
        stamp: Stamp,
        writes: bool,
        is_ordered: &impl Fn(&Stamp) -> bool,
    ) -> Option<Conflict> {
        let access = Access {
            stamp,
            writes,
            is_ordered,
        };
        let mut first = None;
        for (number, offsets) in pages(range) {
            let page = (self.0.entry(number)).or_insert_with(|| Page::Ranges(Default::default()));
            if let Some((offset, earlier)) = page.record(offsets, &access) {
                let address = number * PAGE + offset;
                first.get_or_insert(Conflict { address, earlier });
            }
        }
        first
    }

    /// The addresses are about to hold something else.
    pub(crate) fn forget(&mut self, range: &Range<usize>) {
        for (number, offsets) in pages(range) {
            if let Some(page) = self.0.get_mut(&number) {
                page.forget(offsets);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Threads take one turn each, and nothing orders them. Up to its first race, a history must
    /// get the same answers as from a list of all its accesses.
    #[test]
    fn agrees_with_a_full_history() {
        let mut seed = 1_u64;
        let mut random = |bound: usize| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as usize % bound
        };
        let (mut races, mut pages_with_cells) = (0, 0);
        for round in 0..300 {
            let mut shadow = Shadow::default();
            let mut history: Vec<(Range<usize>, ThreadId, bool)> = Vec::new();
            for step in 0..400 {
                let (number, size) = (step / 20, 1 + random(1 + round % 40));
                let (thread, start) = (ThreadId { team: 0, number }, random(2 * PAGE));
                let (range, writes) = (start..start + size, random(1 + round % 60) == 0);
                let expected = history.iter().any(|(other, by, wrote)| {
                    let overlaps = other.start < range.end && range.start < other.end;
                    overlaps && *by != thread && (writes || *wrote)
                });
                let stamp = Stamp::new(thread, step.into(), 0, Atomicity::None);
                let found = shadow.record(&range, stamp, writes, &|it| it.thread == thread);
                assert_eq!(found.is_some(), expected, "round {round}, step {step}");
                if expected {
                    races += 1;
                    break;
                }
                history.push((range, thread, writes));
            }
            let has_cells = |page: &&Page| matches!(page, Page::Cells { .. });
            pages_with_cells += shadow.0.values().filter(has_cells).count();
        }
        assert!(races > 100 && pages_with_cells > 100);
    }
}
