//! Loads, stores and atomics.
//!
//! A loop's site mostly touches one element after another. So the sanitizer hears only of the start
//! of such a run, says how far it may go, and records it as one range once it has ended.

use crate::bounds::Reach;
use crate::launch::{Kernel, Launch, with};
use crate::memory::Block;
use crate::races::{Atomicity, Stamp};
use crate::site::{Cursor, Site};
use crate::{exports, openmp, reports, system};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

/// After this many slow accesses a thread lets the others run, in case it is waiting for them.
const PATIENCE: u32 = 1 << 14;
const WEIGHT_OF_ATOMIC: u32 = 64;
/// A loop that looks for a value which it cannot read would never end.
const MOST_BLANK_READS: u64 = 1 << 24;
/// How far a run's reads are checked ahead.
const LOOKAHEAD: Range<usize> = 128..4096;
const SMALLEST_PAGE: usize = 4096;

/// One site's accesses in one kernel.
pub(crate) struct Run {
    pub(crate) site: &'static Site,
    cursor: NonNull<Cursor>,
    /// The user's call that led to the site, if that is in a system header.
    pub(crate) caller: Option<&'static Site>,
    /// The open run reaches from here to the cursor, and can never pass `bound`.
    start: usize,
    bound: usize,
    is_listed: bool,
    /// Whether other threads can reach its memory.
    is_shared: bool,
    /// Its block, if its bytes have a state to keep.
    tracked: Option<Arc<Block>>,
    /// The block that it has touched last.
    pub(crate) latest: Option<Arc<Block>>,
    /// Set once it has reached a bad address: whether the user has allowed that.
    pub(crate) is_excused: Option<bool>,
    /// A bit for each kind of finding that it has had.
    pub(crate) reported: u8,
}

impl Run {
    fn cursor(&mut self) -> &mut Cursor {
        // SAFETY: it is this thread's own, and the instrumented code is waiting for us.
        unsafe { self.cursor.as_mut() }
    }

    fn tracks(&self, block: &Arc<Block>) -> bool {
        (self.tracked.as_ref()).is_some_and(|own| Arc::ptr_eq(own, block))
    }
}

exports! {
    /// Returns the address to use in place of `address`, which is an offset from `root`.
    fn access(cursor: NonNull<Cursor>, site: &'static Site, address: usize, root: usize) -> usize {
        loop {
            match with(|launch| launch.access(cursor, site, address, root)) {
                Some(address) => return address,
                None => openmp::pass_turn(),
            }
        }
    }

    /// The user's code is about to call a function of a system header.
    fn calling(site: &'static Site) {
        with(|launch| launch.kernel.caller = Some(site));
    }
}

impl Kernel {
    pub(crate) fn run_of(&mut self, mut cursor: NonNull<Cursor>, site: &'static Site) -> usize {
        // SAFETY: it is this thread's own, and the instrumented code is waiting for us.
        let index = unsafe { &mut cursor.as_mut().index };
        if self.runs.get(*index).is_none_or(|run| run.cursor != cursor) {
            *index = self.runs.len();
            self.runs.push(Run {
                site,
                cursor,
                caller: None,
                start: 0,
                bound: 0,
                is_listed: false,
                is_shared: false,
                tracked: None,
                latest: None,
                is_excused: None,
                reported: 0,
            });
        }
        *index
    }
}

impl Launch {
    /// `None` asks the thread to let the others run first.
    fn access(
        &mut self,
        cursor: NonNull<Cursor>,
        site: &'static Site,
        address: usize,
        root: usize,
    ) -> Option<usize> {
        let kernel = &mut self.kernel;
        if kernel.id == 0 {
            return Some(address);
        }
        let is_atomic = site.has(Site::ATOMIC);
        kernel.impatience += if is_atomic { WEIGHT_OF_ATOMIC } else { 1 };
        if kernel.impatience > PATIENCE && !kernel.thread.is_combining {
            kernel.impatience = 0;
            return None;
        }
        let (index, id) = (kernel.run_of(cursor, site), kernel.id);
        let (run, access) = (
            &mut kernel.runs[index],
            address..address.saturating_add(site.size),
        );
        let next = run.cursor().next;
        if run.start <= address && access.end <= next {
            return Some(address);
        }
        if address == next && access.end <= run.bound {
            let ahead = (2 * (next - run.start)).clamp(LOOKAHEAD.start, LOOKAHEAD.end);
            let ahead = address..run.bound.min(address + ahead.max(site.size));
            let is_sound = |block: &Arc<Block>| {
                let mut contents = block.contents();
                contents.part_with(&ahead).is_some() && contents.is_sound(&ahead, id)
            };
            if run.tracked.as_ref().is_some_and(is_sound) {
                run.advance(&access, ahead.end);
                return Some(address);
            }
        }
        self.close_with_its_block(index);
        if site.has(Site::ACQUIRES) {
            self.acquire(address);
        }
        let Some(reach) = self.reach(index, &access, root) else {
            return Some(self.divert(index, &access));
        };
        self.open(index, &access, reach);
        if is_atomic {
            self.close_with_its_block(index);
        }
        if site.has(Site::RELEASES) {
            self.release(address);
        }
        Some(address)
    }

    /// Starts a run with an access that is in bounds. Returns whether its value is as it should be.
    pub(crate) fn open(&mut self, index: usize, access: &Range<usize>, reach: Reach) -> bool {
        let (site, id) = (self.kernel.runs[index].site, self.kernel.id);
        let (mut limit, mut is_sound) = (reach.bound, true);
        if let Some(block) = reach.tracked.as_ref().filter(|_| site.has(Site::READS)) {
            let flaw = || {
                let mut contents = block.contents();
                contents.part_with(access)?;
                contents.flaw(access, id)
            };
            if !site.has(Site::PRESERVES) && flaw().is_some() {
                // This thread may have written it, in a run that is still open.
                self.close_runs_in(block);
                if let Some(flaw) = flaw() {
                    self.report_flaw(index, &block.contents(), access.start, flaw);
                    is_sound = false;
                }
            }
            limit = access.end;
        }
        let kernel = &mut self.kernel;
        let run = &mut kernel.runs[index];
        if !std::mem::replace(&mut run.is_listed, true) {
            kernel.open.push(index);
        }
        (run.start, run.bound) = (access.start, reach.bound);
        (run.is_shared, run.tracked) = (reach.is_shared, reach.tracked);
        run.advance(access, limit);
        is_sound
    }

    /// Where a bad access goes. It reads the host's value if there is one, so that the kernel can
    /// go on, and it writes nothing of the program's.
    fn divert(&mut self, index: usize, access: &Range<usize>) -> usize {
        let site = self.kernel.runs[index].site;
        let is_hosts = !site.has(Site::WRITES | Site::ATOMIC)
            && self.kernel.runs[index].has_reported(reports::Kind::Unmapped)
            && system::can_read(access);
        if is_hosts {
            let reach = Reach::private(access.end.next_multiple_of(SMALLEST_PAGE));
            self.open(index, access, reach);
            return access.start;
        }
        let kernel = &mut self.kernel;
        kernel.blank_reads += u64::from(site.has(Site::READS));
        if kernel.blank_reads > MOST_BLANK_READS {
            reports::give_up(
                "a kernel keeps reading memory that it has not got",
                "correct the mistake above, and run it again",
            );
        }
        // The instruction may be one that needs its whole size as its alignment.
        let align = site.size.next_power_of_two().max(64);
        kernel.scratch.clear();
        kernel.scratch.resize(2 * align, 0);
        (kernel.scratch.as_mut_ptr().expose_provenance()).next_multiple_of(align)
    }

    /// Runs in one block are recorded in the order in which they began, if that order matters.
    pub(crate) fn close_with_its_block(&mut self, index: usize) {
        let Kernel { runs, open, .. } = &self.kernel;
        let is_written = |block: &&Arc<Block>| {
            let mut others = open.iter().map(|other| &runs[*other]);
            others.any(|run| run.site.has(Site::WRITES) && run.tracks(block))
        };
        match runs[index].tracked.as_ref().filter(is_written).cloned() {
            Some(block) => self.close_runs_in(&block),
            None => self.close(index),
        }
    }

    pub(crate) fn close_runs_in(&mut self, block: &Arc<Block>) {
        self.close_where(|run| run.tracks(block));
    }

    /// Records all that the running thread has done. It comes before anything that changes order.
    pub(crate) fn close_runs(&mut self) {
        self.close_where(|_| true);
    }

    fn close_where(&mut self, is_chosen: impl Fn(&Run) -> bool) {
        let mut open = std::mem::take(&mut self.kernel.open);
        open.retain(|index| {
            let run = &mut self.kernel.runs[*index];
            run.is_listed = run.bound != 0 && !is_chosen(run);
            let stays = run.is_listed;
            if !stays {
                self.close(*index);
            }
            stays
        });
        self.kernel.open = open;
    }

    fn close(&mut self, index: usize) {
        let kernel = &mut self.kernel;
        let run = &mut kernel.runs[index];
        let (site, range) = (run.site, run.start..run.cursor().next);
        (run.start, run.bound) = (0, 0);
        run.advance(&(0..0), 0);
        if range.is_empty() {
            return;
        }
        if let Some(block) = run.tracked.take() {
            let mut contents = block.contents();
            // A kernel on another thread may have been running when it was unmapped.
            if contents.part_with(&range).is_some() {
                if site.has(Site::READS) && !site.has(Site::PRESERVES) {
                    contents.note_read(&range);
                }
                if site.has(Site::WRITES) {
                    contents.note_write(&range, (site, run.caller), kernel.id);
                }
                if site.has(Site::PADS) {
                    let end = range.end.next_multiple_of(size_of::<usize>());
                    contents.note_padding(&(range.end..end.min(block.range.end)));
                }
                if site.has(Site::SIGNALS) {
                    contents.note_read(&range);
                }
            }
        }
        if run.is_shared && kernel.team.has_rivals() {
            let atomicity = match (site.has(Site::ATOMIC), kernel.thread.is_combining) {
                (false, false) => Atomicity::None,
                // A GPU adds the sum of a parallel region with a plain load and store.
                (false, true) if kernel.thread.level > 0 => Atomicity::InTeam,
                _ => Atomicity::Full,
            };
            let stamp = Stamp::new(kernel.thread.id, kernel.now, index, atomicity);
            let (writes, order) = (site.has(Site::WRITES), kernel.order());
            if let Some(conflict) = kernel.shadow.record(&range, stamp, writes, &order) {
                self.report_race(index, &conflict);
            }
        }
    }
}

impl Run {
    /// The access is the run's latest, and those that follow it may reach up to `end`.
    fn advance(&mut self, access: &Range<usize>, end: usize) {
        let limit = end.saturating_sub(self.site.size.saturating_sub(1));
        let cursor = self.cursor();
        (cursor.next, cursor.limit) = (access.end, limit);
    }
}
