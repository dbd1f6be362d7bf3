//! Teams, parallel regions and barriers.

use super::loops::Dispatch;
use super::{Unused, fibers};
use crate::launch::{Launch, with};
use crate::races::{Clock, ThreadId};
use crate::{exports, system};
use std::ffi::c_void;

/// The teams, and the threads of each, where the source asks for no number.
const DEFAULT_COUNT: u32 = 16;
const MOST_TEAMS: u32 = u16::MAX as u32;
pub(super) const MOST_THREADS: u32 = 1024;

/// Calls an outlined function with the arguments in its frame. `offload-build` writes one for each
/// fork.
type Body = (unsafe extern "C" fn(*mut c_void), *mut c_void);

/// How many there are, and whether the source has said so.
#[derive(Clone, Copy)]
pub(super) struct Count {
    pub(super) value: u32,
    pub(super) is_stated: bool,
}

impl Count {
    pub(super) const ONE: Self = Self::stated(1);

    const fn stated(value: u32) -> Self {
        Self {
            value,
            is_stated: true,
        }
    }

    fn new(stated: Option<u32>, most: u32) -> Self {
        Self {
            value: stated.unwrap_or(DEFAULT_COUNT).min(most),
            is_stated: stated.is_some(),
        }
    }
}

/// The team that is running. Teams run one after another.
#[derive(Default)]
pub(crate) struct Team {
    pub(super) teams: Option<Count>,
    wanted_teams: Option<u32>,
    pub(super) thread_limit: Option<u32>,
    /// All that its threads did before this time is ordered before all that they do now.
    pub(crate) synced: u32,
    /// The stack from here up is that of the threads that have forked the running one.
    pub(crate) shared_stack: usize,
    pub(super) region: Option<Region>,
}

/// A parallel region that has threads of its own.
pub(super) struct Region {
    pub(super) threads: Count,
    pub(super) level: u32,
    body: Body,
    /// What its first thread knew at the fork.
    inherited: Clock,
    started: u32,
    finished: u32,
    /// How many threads wait at a barrier, and how many barriers have opened.
    arrived: u32,
    barriers: u64,
    /// What the threads that have arrived or finished know.
    gathered: Clock,
    singles: u64,
    /// What `copyprivate` hands on.
    broadcast: usize,
}

#[derive(Default)]
pub(crate) struct Thread {
    pub(crate) id: ThreadId,
    pub(crate) clock: Clock,
    /// The stack below this is its own.
    pub(crate) stack_top: usize,
    /// It is adding its share to a reduction, which counts as atomic.
    pub(crate) is_combining: bool,
    /// How many parallel regions it is in.
    pub(crate) level: u32,
    /// From `num_threads` for the next region, and from `omp_set_num_threads` for all.
    next_threads: Option<u32>,
    pub(super) default_threads: Option<u32>,
    singles: u64,
    pub(super) loops: Vec<Dispatch>,
    /// Its next loop has `ordered(n)`.
    pub(super) has_doacross: bool,
}

impl Thread {
    pub(crate) fn initial(stack_top: usize) -> Self {
        Self {
            stack_top,
            ..Self::default()
        }
    }
}

impl Team {
    pub(crate) fn initial(stack_top: usize) -> Self {
        Self {
            shared_stack: stack_top,
            ..Self::default()
        }
    }

    /// Whether the running thread has any other beside it.
    pub(crate) fn has_rivals(&self) -> bool {
        self.teams.is_some() || self.region.is_some()
    }
}

pub(super) fn positive(number: i32) -> Option<u32> {
    u32::try_from(number).ok().filter(|number| *number > 0)
}

impl Launch {
    /// The innermost parallel region, unless that has only the running thread.
    pub(super) fn region(&mut self) -> Option<&mut Region> {
        let level = self.kernel.thread.level;
        (self.kernel.team.region.as_mut()).filter(|region| region.level == level)
    }

    /// The running thread's number in the innermost parallel region, and how many that has.
    pub(super) fn place_in_region(&mut self) -> (u32, Count) {
        let number = self.kernel.thread.id.number.into();
        self.region()
            .map_or((0, Count::ONE), |region| (number, region.threads))
    }

    pub(super) fn place_in_league(&self) -> (u32, Count) {
        let count = self.kernel.team.teams.unwrap_or(Count::ONE);
        (self.kernel.thread.id.team.into(), count)
    }

    /// How many threads a parallel region gets, if it asks for `wanted`.
    pub(super) fn threads_for(&self, wanted: Option<u32>) -> Count {
        let limit = self.kernel.team.thread_limit;
        let stated = wanted.or(self.kernel.thread.default_threads).or(limit);
        Count::new(stated, limit.unwrap_or(MOST_THREADS).min(MOST_THREADS))
    }

    /// Opens the barrier if every thread that is left has arrived.
    fn open_barrier(&mut self) {
        let time = self.kernel.tick();
        let team = &mut self.kernel.team;
        let region = team.region.as_mut().expect("a region is running");
        if region.arrived > 0 && region.arrived + region.finished == region.threads.value {
            (region.arrived, team.synced) = (0, time);
            region.barriers += 1;
            region.inherited = region.gathered.clone();
        }
    }

    /// The running thread has come to a barrier or to the end of its region.
    fn hand_in(&mut self) -> &mut Region {
        self.close_runs();
        let region = self
            .kernel
            .team
            .region
            .as_mut()
            .expect("a region is running");
        region.gathered.join(&self.kernel.thread.clock);
        region
    }
}

/// Runs the threads that have not started, each until it ends.
fn run_threads() {
    let stack_top = system::stack_pointer();
    let start_next = |launch: &mut Launch| {
        let (team, kernel) = (launch.kernel.thread.id.team, &mut launch.kernel);
        let region = kernel.team.region.as_mut()?;
        let number = (region.started < region.threads.value).then_some(region.started as u16)?;
        region.started += 1;
        kernel.thread = Thread {
            id: ThreadId { team, number },
            clock: region.inherited.clone(),
            level: region.level,
            ..Thread::initial(stack_top)
        };
        Some(region.body)
    };
    while let Some((call, frame)) = with(start_next) {
        // SAFETY: instrumented code has paired the two, and waits in the fork.
        unsafe { call(frame) };
        with(|launch| {
            launch.hand_in().finished += 1;
            launch.open_barrier();
        });
    }
}

/// Lets the team's other threads run for a while.
pub(crate) fn pass_turn() {
    extern "C" fn new_fiber() {
        run_threads();
        fibers::finish();
    }
    let turn = with(|launch| {
        let region = launch.kernel.team.region.as_ref()?;
        let has_unstarted = region.started < region.threads.value;
        (has_unstarted || launch.fibers.any_waiting()).then(|| {
            launch.close_runs();
            let id = launch.kernel.thread.id;
            let stand_in = Thread {
                id,
                ..Thread::default()
            };
            let own = std::mem::replace(&mut launch.kernel.thread, stand_in);
            (own, launch.kernel.caller, has_unstarted)
        })
    });
    if let Some((own, caller, has_unstarted)) = turn {
        fibers::switch(has_unstarted.then_some(new_fiber));
        with(|launch| (launch.kernel.thread, launch.kernel.caller) = (own, caller));
    }
}

fn barrier() {
    let Some(before) = with(|launch| {
        launch.region()?;
        let region = launch.hand_in();
        region.arrived += 1;
        let before = region.barriers;
        launch.open_barrier();
        Some(before)
    }) else {
        return;
    };
    let after = |launch: &mut Launch| {
        let region = launch.region().filter(|region| region.barriers > before)?;
        launch.kernel.thread.clock = region.inherited.clone();
        Some(())
    };
    while with(after).is_none() {
        pass_turn();
    }
}

fn enter_alone() {
    with(|launch| {
        launch.kernel.thread.level += 1;
        launch.kernel.thread.next_threads = None;
    });
}

fn leave_alone() {
    with(|launch| launch.kernel.thread.level -= 1);
}

exports! {
    fn fork_teams(call: unsafe extern "C" fn(*mut c_void), frame: *mut c_void) {
        let stack_top = system::stack_pointer();
        let (initial, teams, thread_limit) = with(|launch| {
            launch.close_runs();
            let kernel = &mut launch.kernel;
            kernel.synced = kernel.tick();
            let teams = Count::new(kernel.team.wanted_teams, MOST_TEAMS);
            (std::mem::take(&mut kernel.thread), teams, kernel.team.thread_limit)
        });
        for team in 0..teams.value as u16 {
            with(|launch| {
                let kernel = &mut launch.kernel;
                kernel.team = Team { teams: Some(teams), thread_limit, ..Team::initial(stack_top) };
                kernel.thread = Thread { id: ThreadId { team, number: 0 }, ..Thread::initial(stack_top) };
            });
            // SAFETY: instrumented code has paired the two.
            unsafe { call(frame) };
            with(Launch::close_runs);
        }
        with(|launch| {
            let kernel = &mut launch.kernel;
            kernel.synced = kernel.tick();
            (kernel.team, kernel.thread) = (Team::initial(initial.stack_top), initial);
        });
    }

    fn fork_call(call: unsafe extern "C" fn(*mut c_void), frame: *mut c_void) {
        let bottom = system::stack_pointer();
        let forked = with(|launch| {
            let threads = launch.threads_for(launch.kernel.thread.next_threads);
            if launch.kernel.team.region.is_some() || threads.value == 1 {
                return None;
            }
            launch.close_runs();
            let kernel = &mut launch.kernel;
            // Another team has had its variables at the same addresses.
            kernel.shadow.forget(&(bottom..kernel.thread.stack_top));
            kernel.team.synced = kernel.tick();
            kernel.team.region = Some(Region {
                threads,
                level: kernel.thread.level + 1,
                body: (call, frame),
                inherited: kernel.thread.clock.clone(),
                started: 0,
                finished: 0,
                arrived: 0,
                barriers: 0,
                gathered: Clock::default(),
                singles: 0,
                broadcast: 0,
            });
            let stand_in = Thread { id: kernel.thread.id, ..Thread::default() };
            let shared_stack = std::mem::replace(&mut kernel.team.shared_stack, bottom);
            Some((std::mem::replace(&mut kernel.thread, stand_in), shared_stack))
        });
        let Some((first, shared_stack)) = forked else {
            enter_alone();
            // SAFETY: instrumented code has paired the two.
            unsafe { call(frame) };
            return leave_alone();
        };
        run_threads();
        while with(|launch| launch.fibers.any_waiting()) {
            fibers::switch(None);
        }
        with(|launch| {
            let kernel = &mut launch.kernel;
            let region = kernel.team.region.take().expect("a region is running");
            (kernel.team.synced, kernel.team.shared_stack) = (kernel.tick(), shared_stack);
            kernel.thread = Thread { clock: region.gathered, next_threads: None, ..first };
        });
    }

    fn __kmpc_serialized_parallel() { enter_alone() }
    fn __kmpc_end_serialized_parallel() { leave_alone() }
    fn __kmpc_barrier() { barrier() }

    /// Nothing is ever cancelled, as on a GPU.
    fn __kmpc_cancel_barrier() -> i32 {
        barrier();
        0
    }

    fn __kmpc_push_num_teams(_: Unused, _: i32, teams: i32, thread_limit: i32) {
        with(|launch| {
            let team = &mut launch.kernel.team;
            team.wanted_teams = positive(teams);
            team.thread_limit = positive(thread_limit).or(team.thread_limit);
        });
    }

    fn __kmpc_set_thread_limit(_: Unused, _: i32, limit: i32) {
        with(|launch| launch.kernel.team.thread_limit = positive(limit));
    }

    fn __kmpc_push_num_threads(_: Unused, _: i32, threads: i32) {
        with(|launch| launch.kernel.thread.next_threads = positive(threads));
    }

    fn __kmpc_master() -> i32 { with(|launch| launch.place_in_region().0 == 0).into() }

    fn __kmpc_masked(_: Unused, _: i32, filter: u32) -> i32 {
        with(|launch| launch.place_in_region().0 == filter).into()
    }

    /// The first thread to arrive takes it.
    fn __kmpc_single() -> i32 {
        with(|launch| {
            let seen = launch.kernel.thread.singles + 1;
            let Some(region) = launch.region() else { return 1 };
            let is_first = region.singles < seen;
            region.singles = region.singles.max(seen);
            launch.kernel.thread.singles = seen;
            is_first.into()
        })
    }

    fn __kmpc_copyprivate(
        _: Unused, _: i32, _: usize, own: usize, copy: unsafe extern "C" fn(usize, usize), has_value: i32
    ) {
        if has_value != 0 {
            with(|launch| launch.region().map(|region| region.broadcast = own));
        }
        barrier();
        let source = with(|launch| launch.region().map(|region| region.broadcast));
        if let Some(source) = source.filter(|_| has_value == 0) {
            // SAFETY: both are the compiler's lists for this function, and the source's thread waits.
            unsafe { copy(own, source) };
        }
        barrier();
    }
}
