//! Which accesses come before the running thread's.

use super::Stamp;
use crate::launch::{Kernel, Launch};
use std::rc::Rc;

/// A team, and a thread in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ThreadId {
    pub(crate) team: u16,
    pub(crate) number: u16,
}

impl ThreadId {
    /// Stands for every thread of its team.
    fn whole_team(self) -> Self {
        Self {
            number: u16::MAX,
            ..self
        }
    }
}

/// For some threads, in order, the time before which their accesses are known.
#[derive(Clone, Default)]
pub(crate) struct Clock(Option<Rc<[(ThreadId, u32)]>>);

impl Clock {
    fn entries(&self) -> &[(ThreadId, u32)] {
        self.0.as_deref().unwrap_or_default()
    }

    fn knows(&self, thread: ThreadId, time: u32) -> bool {
        let entries = self.entries();
        let found = entries.binary_search_by_key(&thread, |entry| entry.0);
        found.is_ok_and(|index| time < entries[index].1)
    }

    pub(crate) fn join(&mut self, other: &Self) {
        match (&self.0, &other.0) {
            (None, _) => self.clone_from(other),
            (Some(ours), Some(theirs)) if !Rc::ptr_eq(ours, theirs) => self.add(theirs),
            _ => {}
        }
    }

    fn add(&mut self, more: &[(ThreadId, u32)]) {
        let mut all = [self.entries(), more].concat();
        // Both halves are sorted, so this only merges them.
        all.sort();
        all.dedup_by(|later, earlier| {
            let is_same = later.0 == earlier.0;
            if is_same {
                earlier.1 = later.1;
            }
            is_same
        });
        self.0 = Some(all.into());
    }
}

impl Kernel {
    /// Starts a new turn, and returns its time.
    pub(crate) fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    /// Whether an earlier access is ordered before the running thread's.
    pub(crate) fn order(&self) -> impl Fn(&Stamp) -> bool + use<> {
        let (me, clock) = (self.thread.id, self.thread.clock.clone());
        let (synced, team_synced) = (self.synced, self.team.synced);
        move |&Stamp { thread, time, .. }| {
            thread == me
                || time < synced
                || (thread.team == me.team && time < team_synced)
                || clock.knows(thread, time)
                || clock.knows(thread.whole_team(), time)
        }
    }
}

impl Launch {
    /// Orders what follows after the latest release of `object`.
    pub(crate) fn acquire(&mut self, object: usize) {
        self.close_runs();
        if let Some(clock) = self.kernel.released.get(&object) {
            self.kernel.thread.clock.join(clock);
        }
    }

    /// It acquires too, so that one clock stands for all releases so far.
    pub(crate) fn release(&mut self, object: usize) {
        self.acquire(object);
        let kernel = &mut self.kernel;
        let (me, now) = (kernel.thread.id, kernel.tick());
        let clock = &mut kernel.thread.clock;
        clock.add(&[(me, now), (me.whole_team(), kernel.team.synced)]);
        kernel.released.insert(object, clock.clone());
    }
}
