//! Which accesses come before the running thread's.

use super::Stamp;
use crate::launch::{Kernel, Launch};
use std::cell::RefCell;
use std::rc::{Rc, Weak};

/// A team, and a thread in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ThreadId {
    pub(crate) team: u16,
    pub(crate) number: u16,
}

/// The number that stands for every thread of a team.
const WHOLE_TEAM: u16 = u16::MAX;

/// For some threads of some teams, the time before which their accesses are known. Clocks share
/// each team's part, so that a release does not copy an entry for every thread of the kernel.
#[derive(Clone, Default)]
pub(crate) struct Clock(Option<Rc<Sorted<Rc<Part>>>>);

/// Numbers in order, each with a value.
type Sorted<T> = Vec<(u16, T)>;

#[derive(Default)]
struct Part {
    times: Sorted<u32>,
    /// The latest other part that was found to add nothing. A thread that takes two locks joins the
    /// same two parts of every earlier team as the thread before it.
    covers: RefCell<Weak<Part>>,
}

fn find<T>(entries: &Sorted<T>, number: u16) -> Option<&T> {
    let index = entries.binary_search_by_key(&number, |entry| entry.0);
    Some(&entries[index.ok()?].1)
}

/// All entries of both. `both` gives the value of a number that is in each.
fn merge<T: Clone>(ours: &Sorted<T>, theirs: &Sorted<T>, both: impl Fn(&T, &T) -> T) -> Sorted<T> {
    let (mut all, mut theirs) = (Vec::with_capacity(ours.len() + 2), theirs.iter().peekable());
    for (number, value) in ours {
        all.extend(std::iter::from_fn(|| theirs.next_if(|it| it.0 < *number)).cloned());
        let same = theirs.next_if(|it| it.0 == *number);
        all.push((
            *number,
            same.map_or_else(|| value.clone(), |it| both(value, &it.1)),
        ));
    }
    all.extend(theirs.cloned());
    all
}

impl Part {
    fn new(times: Sorted<u32>) -> Rc<Self> {
        Rc::new(Self {
            times,
            ..Self::default()
        })
    }

    fn join(ours: &Rc<Self>, theirs: &Rc<Self>) -> Rc<Self> {
        let pairs = [(ours, theirs), (theirs, ours)];
        for (one, other) in pairs {
            if Rc::ptr_eq(one, other) || one.covers.borrow().as_ptr() == Rc::as_ptr(other) {
                return Rc::clone(one);
            }
        }
        let times = merge(&ours.times, &theirs.times, |a, b| *a.max(b));
        let Some((whole, other)) = pairs.into_iter().find(|(one, _)| one.times == times) else {
            return Self::new(times);
        };
        whole.covers.replace(Rc::downgrade(other));
        Rc::clone(whole)
    }
}

impl Clock {
    fn knows(&self, thread: ThreadId, time: u32) -> bool {
        let part = self.0.as_ref().and_then(|teams| find(teams, thread.team));
        let until = |number| part.and_then(|part| find(&part.times, number));
        [thread.number, WHOLE_TEAM]
            .into_iter()
            .filter_map(until)
            .any(|until| time < *until)
    }

    pub(crate) fn join(&mut self, other: &Self) {
        match (&self.0, &other.0) {
            (None, _) => self.clone_from(other),
            (Some(ours), Some(theirs)) if !Rc::ptr_eq(ours, theirs) => {
                self.0 = Some(merge(ours, theirs, Part::join).into());
            }
            _ => {}
        }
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
        let own = Part::new(vec![(me.number, now), (WHOLE_TEAM, kernel.team.synced)]);
        clock.join(&Clock(Some(Rc::new(vec![(me.team, own)]))));
        kernel.released.insert(object, clock.clone());
    }
}
