//! Runs a kernel: its blocks in turn, and each block's threads one slice at a time.

mod barrier;
mod block;
mod builtins;
mod printf;
mod shared;
mod spaces;
mod thread;
mod warp;
mod watchdog;

use crate::memory::Memory;
use crate::program::Program;
use crate::status::{Checked, Fault, Status};
use block::Block;
use fastrand::Rng;
use std::sync::Arc;
use watchdog::{Verdict, Watchdog};

pub(crate) const WARP_SIZE: usize = 32;
pub(crate) const MULTIPROCESSORS: u32 = 132;
pub(crate) const THREADS_PER_MULTIPROCESSOR: u32 = 2048;
const BLOCKS_PER_MULTIPROCESSOR: u32 = 32;

/// How many blocks run side by side while none waits for another.
const USUAL_RESIDENTS: usize = 2;
/// Blocks start in any order inside groups of this many. Like a real GPU's, the order rises on the
/// whole, and OpenMP's reductions rely on that.
const SHUFFLED_BLOCKS: u64 = 64;

pub(crate) struct Launch {
    pub(crate) program: Arc<Program>,
    pub(crate) kernel: usize,
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) dynamic_shared: usize,
    pub(crate) parameters: Vec<u8>,
}

/// What a kernel uses of its GPU.
pub(crate) struct Hardware<'a> {
    pub(crate) gpu: usize,
    pub(crate) memory: &'a mut Memory,
    pub(crate) rng: &'a mut Rng,
    pub(crate) checks_races: bool,
    pub(crate) heap_limit: usize,
    pub(crate) heap_used: &'a mut usize,
    /// What `printf` writes.
    pub(crate) output: &'a mut Vec<u8>,
}

/// What all threads of a launch share.
struct Grid<'a> {
    launch: &'a Launch,
    hardware: Hardware<'a>,
    clock: u64,
    instructions: u64,
    watchdog: Watchdog,
}

impl Launch {
    pub(crate) fn blocks(&self) -> u64 {
        self.grid.iter().map(|size| u64::from(*size)).product()
    }

    pub(crate) fn threads(&self) -> u32 {
        self.block.iter().product()
    }

    pub(crate) fn name(&self) -> &str {
        &self.program.functions[self.kernel].name
    }

    /// Returns how many PTX instructions the threads executed in all.
    ///
    /// A fault's message says what happened and where, on several lines.
    pub(crate) fn run<'a>(&'a self, hardware: Hardware<'a>) -> Checked<u64> {
        let mut grid = Grid {
            launch: self,
            hardware,
            clock: 0,
            instructions: 0,
            watchdog: Watchdog::default(),
        };
        let at_once = (THREADS_PER_MULTIPROCESSOR / self.threads()).min(BLOCKS_PER_MULTIPROCESSOR);
        let capacity = (at_once * MULTIPROCESSORS) as usize;
        let (mut residents, mut finished) = (Vec::<Block>::new(), Vec::new());
        let (mut group, mut grouped, mut wanted) = (Vec::new(), 0, USUAL_RESIDENTS);
        loop {
            while residents.len() < wanted {
                if group.is_empty() {
                    group.extend(grouped..self.blocks().min(grouped + SHUFFLED_BLOCKS));
                    grouped += group.len() as u64;
                    grid.hardware.rng.shuffle(&mut group);
                }
                let Some(number) = group.pop() else { break };
                let mut block = finished.pop().unwrap_or_else(|| Block::new(self));
                block.start(self, coordinates(number, self.grid))?;
                residents.push(block);
                grid.watchdog.has_progressed = true;
            }
            if residents.is_empty() {
                return Ok(grid.instructions);
            }
            for block in &mut residents {
                block.run_round(&mut grid)?;
            }
            finished.extend(residents.extract_if(.., |block| block.is_finished()));

            let can_start_more =
                residents.len() < capacity && (grouped < self.blocks() || !group.is_empty());
            wanted = match grid.watchdog.end_round(&mut residents) {
                Verdict::Running => USUAL_RESIDENTS,
                _ if can_start_more => (2 * residents.len()).min(capacity),
                Verdict::Waiting => USUAL_RESIDENTS,
                Verdict::Spinning => {
                    let reason = "the threads that can run only spin, and nothing ends their wait";
                    return Err(residents[0].deadlock(self, reason));
                }
            };
        }
    }

    /// Adds the kernel and a place in it to a fault.
    fn locate(&self, fault: &Fault, place: &str) -> Box<Fault> {
        let message = format!("{}\n  kernel: {}\n{place}", fault.message, self.name());
        Fault::new(fault.status, message)
    }
}

fn coordinates(number: u64, [width, height, _]: [u32; 3]) -> [u32; 3] {
    let (width, height) = (u64::from(width), u64::from(height));
    [
        number % width,
        number / width % height,
        number / width / height,
    ]
    .map(|it| it as u32)
}

fn illegal(message: impl Into<String>) -> Box<Fault> {
    Fault::new(Status::ILLEGAL_INSTRUCTION, message)
}
