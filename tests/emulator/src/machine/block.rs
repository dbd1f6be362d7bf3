//! A block: which of its threads run next, and what the others wait for.

use super::barrier::{NamedBarrier, lanes_in};
use super::shared::SharedMemory;
use super::thread::{Stop, Thread};
use super::watchdog::Watch;
use super::{Grid, Launch, WARP_SIZE, coordinates, illegal, warp};
use crate::program::{Barrier, Collective, Program};
use crate::status::{Checked, Fault, Status};
use std::collections::BTreeMap;
use std::fmt::Write;

/// The most steps in a short slice and in a long one. Short ones split a read from its write.
const SLICES: [u32; 2] = [16, 1024];
/// Every so many rounds, `activemask` stops waiting for lanes that are still busy.
const CONVERGENCE_ROUNDS: u64 = 64;
const FRAMES_SHOWN: usize = 8;

pub(super) struct Block {
    position: [u32; 3],
    threads: Vec<Thread>,
    shared: SharedMemory,
    /// The threads of the next round, and of this one.
    ready: Vec<usize>,
    running: Vec<usize>,
    rounds: u64,
    barriers: [NamedBarrier; 16],
    /// A bit for each barrier that has been used.
    used_barriers: u32,
    /// For each warp, the lanes that have not exited and those that wait for other lanes.
    live: Vec<u32>,
    meeting: Vec<u32>,
}

impl Block {
    pub(super) fn new(launch: &Launch) -> Self {
        let count = launch.threads() as usize;
        let thread = |number| Thread::new(number, coordinates(number as u64, launch.block));
        Self {
            position: [0; 3],
            threads: (0..count).map(thread).collect(),
            shared: SharedMemory::new(launch),
            ready: Vec::new(),
            running: Vec::new(),
            rounds: 0,
            barriers: Default::default(),
            used_barriers: 0,
            live: vec![0; count.div_ceil(WARP_SIZE)],
            meeting: vec![0; count.div_ceil(WARP_SIZE)],
        }
    }

    /// Makes a new or a finished block the one at `position`.
    pub(super) fn start(&mut self, launch: &Launch, position: [u32; 3]) -> Checked {
        self.position = position;
        self.shared.reset();
        for barrier in lanes_in(std::mem::take(&mut self.used_barriers)) {
            self.barriers[barrier] = NamedBarrier::default();
        }
        for (number, thread) in self.threads.iter_mut().enumerate() {
            thread
                .start(launch)
                .map_err(|fault| launch.locate(&fault, ""))?;
            self.live[number / WARP_SIZE] |= 1 << (number % WARP_SIZE);
            self.ready.push(number);
        }
        Ok(())
    }

    pub(super) fn is_finished(&self) -> bool {
        self.live.iter().all(|lanes| *lanes == 0)
    }

    pub(super) fn watches(&mut self) -> impl Iterator<Item = &mut Watch> {
        self.threads.iter_mut().map(|thread| &mut thread.watch)
    }

    /// Gives each thread that can run one slice.
    pub(super) fn run_round(&mut self, grid: &mut Grid<'_>) -> Checked {
        let launch = grid.launch;
        std::mem::swap(&mut self.ready, &mut self.running);
        grid.hardware.rng.shuffle(&mut self.running);
        while let Some(number) = self.running.pop() {
            self.run_slice(grid, number)
                .map_err(|fault| launch.locate(&fault, &self.place_of(launch, number)))?;
        }
        self.rounds += 1;
        self.converge(&launch.program);
        if self.ready.is_empty() && !self.is_finished() {
            return Err(self.deadlock(launch, "every thread waits for others that never come"));
        }
        Ok(())
    }

    fn run_slice(&mut self, grid: &mut Grid<'_>, number: usize) -> Checked {
        let program = &*grid.launch.program;
        let random = grid.hardware.rng.u32(..);
        let budget = 1 + (random >> 2 & (SLICES[usize::from(random & 3 != 0)] - 1));
        let thread = &mut self.threads[number];
        thread.run(grid, &mut self.shared, self.position, budget)?;

        let polled = match thread.stop {
            Stop::Polled(address) => Some(address),
            _ => None,
        };
        if grid.watchdog.is_suspicious() {
            let mut watch = std::mem::take(&mut thread.watch);
            grid.watchdog
                .observe(&mut watch, polled, || thread.state(program));
            thread.watch = watch;
        }

        let (warp, lane) = (number / WARP_SIZE, number % WARP_SIZE);
        match thread.stop {
            Stop::Preempted | Stop::Polled(_) => self.ready.push(number),
            Stop::Exited => {
                grid.watchdog.has_progressed = true;
                self.live[warp] &= !(1 << lane);
                for barrier in lanes_in(self.used_barriers) {
                    self.try_barrier(program, barrier, warp);
                }
                for lane in lanes_in(self.meeting[warp]) {
                    self.try_meeting(program, warp, lane);
                }
            }
            Stop::Barrier(kind, [name, count, _]) => {
                let name = name as u32 as usize;
                let barrier = self.barriers.get_mut(name);
                let barrier =
                    barrier.ok_or_else(|| illegal(format!("there is no barrier {name}")))?;
                barrier.arrived[warp] |= 1 << lane;
                barrier.expected = count as u32 as usize;
                self.used_barriers |= 1 << name;
                if kind == Barrier::Arrive {
                    self.wake(program, number, 0);
                }
                self.try_barrier(program, name, warp);
            }
            Stop::Warp(kind, [.., mask]) => {
                if kind != Collective::ActiveMask && mask >> lane & 1 == 0 {
                    return Err(illegal(format!("lane {lane} is not in its own mask")));
                }
                self.meeting[warp] |= 1 << lane;
                self.try_meeting(program, warp, lane);
            }
        }
        Ok(())
    }

    fn wake(&mut self, program: &Program, number: usize, result: u64) {
        self.threads[number].resume(program, result);
        self.ready.push(number);
    }

    /// Opens a barrier if what has just happened in `warp` was all that it waited for.
    fn try_barrier(&mut self, program: &Program, name: usize, warp: usize) {
        let barrier = &mut self.barriers[name];
        if self.live[warp] & !barrier.arrived[warp] != 0 {
            return;
        }
        let Some(released) = barrier.release(&self.live) else {
            return;
        };
        let numbers = (0..self.live.len())
            .flat_map(|warp| lanes_in(released[warp]).map(move |lane| warp * WARP_SIZE + lane));
        let vote_of = |thread: &Thread| match thread.stop {
            Stop::Barrier(kind, [at, _, vote]) if at as u32 as usize == name => {
                Some((kind, vote & 1))
            }
            _ => None,
        };
        let votes = numbers
            .clone()
            .filter_map(|number| vote_of(&self.threads[number]));
        let (voters, ayes) = votes.fold((0, 0), |(all, ayes), (_, vote)| (all + 1, ayes + vote));
        for number in numbers {
            self.shared.end_epoch(number);
            let result = match vote_of(&self.threads[number]) {
                Some((Barrier::All, _)) => (ayes == voters).into(),
                Some((Barrier::Any, _)) => (ayes != 0).into(),
                Some(_) => ayes,
                None => continue,
            };
            self.wake(program, number, result);
        }
        // To exit counts as to arrive.
        for (number, thread) in self.threads.iter().enumerate() {
            if matches!(thread.stop, Stop::Exited) {
                self.shared.end_epoch(number);
            }
        }
    }

    /// Completes the instruction that a lane waits in, if all lanes of its mask are there.
    fn try_meeting(&mut self, program: &Program, warp: usize, lane: usize) {
        let threads = &self.threads[warp * WARP_SIZE..];
        let Stop::Warp(kind, [.., mask]) = threads[lane].stop else {
            return;
        };
        let members = mask as u32 & self.live[warp];
        let agrees = |lane: usize| {
            matches!(threads[lane].stop, Stop::Warp(its_kind, [.., its_mask])
                if its_kind == kind && its_mask as u32 == mask as u32)
        };
        if kind != Collective::ActiveMask
            && members & !self.meeting[warp] == 0
            && lanes_in(members).all(agrees)
        {
            self.meet(program, kind, warp, members);
        }
    }

    fn meet(&mut self, program: &Program, kind: Collective, warp: usize, members: u32) {
        let (mut offers, mut details) = ([0; WARP_SIZE], [0; WARP_SIZE]);
        for lane in lanes_in(members) {
            if let Stop::Warp(_, [offer, detail, _]) = self.threads[warp * WARP_SIZE + lane].stop {
                (offers[lane], details[lane]) = (offer, detail);
            }
        }
        self.meeting[warp] &= !members;
        for lane in lanes_in(members) {
            let number = warp * WARP_SIZE + lane;
            if kind != Collective::ActiveMask {
                self.shared.end_epoch(number);
            }
            self.wake(
                program,
                number,
                warp::result(kind, members, &offers, lane, details[lane]),
            );
        }
    }

    /// Answers `activemask` once no further lane is on its way, as a warp in lockstep would.
    fn converge(&mut self, program: &Program) {
        for warp in 0..self.live.len() {
            for lane in lanes_in(self.meeting[warp]) {
                let threads = &self.threads[warp * WARP_SIZE..];
                if !matches!(threads[lane].stop, Stop::Warp(Collective::ActiveMask, _)) {
                    continue;
                }
                let is_busy = |lane: usize| threads[lane].stop == Stop::Preempted;
                if lanes_in(self.live[warp]).any(is_busy)
                    && !self.rounds.is_multiple_of(CONVERGENCE_ROUNDS)
                {
                    break;
                }
                let step = threads[lane].last_step;
                let there =
                    lanes_in(self.meeting[warp]).filter(|it| threads[*it].last_step == step);
                let members = there.fold(0, |mask, lane| mask | 1 << lane);
                self.meet(program, Collective::ActiveMask, warp, members);
            }
        }
    }

    fn place_of(&self, launch: &Launch, number: usize) -> String {
        let thread = &self.threads[number];
        let mut place = format!("  block {:?}, thread {:?}", self.position, thread.position);
        for (depth, step) in thread.backtrace().take(FRAMES_SHOWN).enumerate() {
            let label = if depth == 0 { "at:  " } else { "from:" };
            let _ = write!(place, "\n  {label}   {}", launch.program.describe(step));
        }
        place
    }

    /// The fault that shows one thread for each step that threads have stopped in.
    pub(super) fn deadlock(&self, launch: &Launch, reason: &str) -> Box<Fault> {
        let mut groups = BTreeMap::new();
        for (number, thread) in self.threads.iter().enumerate() {
            let waits_at = match thread.stop {
                Stop::Exited => continue,
                Stop::Preempted | Stop::Polled(_) => None,
                Stop::Barrier(..) | Stop::Warp(..) => Some(thread.last_step),
            };
            let (example, count) = groups.entry(waits_at).or_insert((number, 0));
            *count += 1;
            // A poll says more about a spin than the rest of its loop does.
            if self.threads[*example].stop == Stop::Preempted {
                *example = number;
            }
        }
        let places = groups.iter().map(|(waits_at, (example, count))| {
            let verb = if waits_at.is_some() {
                "waiting"
            } else {
                "spinning"
            };
            format!(
                "  {count} {verb}, such as\n{}",
                self.place_of(launch, *example)
            )
        });
        let fault = Fault::new(Status::LAUNCH_TIMEOUT, format!("a deadlock: {reason}"));
        launch.locate(&fault, &Vec::from_iter(places).join("\n"))
    }
}
