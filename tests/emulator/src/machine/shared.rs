//! A block's shared memory, which notices races.
//!
//! A thread's accesses between two of its synchronising instructions are an epoch. Nothing orders
//! another thread after an epoch that has not ended, so an access that conflicts with one is a race
//! under any schedule. Any barrier, fence or atomic ends an epoch, so a race can be missed but is
//! never invented.

use super::Launch;
use crate::memory::{POISON, out_of_bounds};
use crate::program::{Program, window};
use crate::status::{Checked, Fault, Status};

/// The device runtime's own race: under a dynamic schedule, one thread sets this to the result of
/// `malloc` while the others test it. That works because `malloc` is slow, here as on a real GPU.
const RACY_BY_DESIGN: &str = "_ZL9ThreadDST";

/// An access that later ones may conflict with.
#[derive(Clone, Copy, Default)]
struct Mark {
    epoch: u64,
    step: u32,
    thread: u16,
}

#[derive(Clone, Copy, Default)]
struct History {
    write: Mark,
    /// Of two different threads, so that one is not the next writer's own.
    reads: [Mark; 2],
}

struct Variable {
    size: usize,
    is_checked: bool,
    /// Empty until the block first uses the variable, since most belong to other kernels.
    bytes: Vec<u8>,
    history: Vec<History>,
}

pub(super) struct SharedMemory {
    variables: Vec<Variable>,
    /// Each thread's current epoch. They only rise, so marks of earlier blocks mean nothing.
    epochs: Vec<u64>,
}

impl SharedMemory {
    pub(super) fn new(launch: &Launch) -> Self {
        let variables = launch.program.shared.iter().map(|variable| Variable {
            size: variable.size.unwrap_or(launch.dynamic_shared),
            is_checked: variable.name != RACY_BY_DESIGN,
            bytes: Vec::new(),
            history: Vec::new(),
        });
        Self {
            variables: variables.collect(),
            epochs: vec![0; launch.threads() as usize],
        }
    }

    pub(super) fn reset(&mut self) {
        self.variables.iter_mut().for_each(|it| it.bytes.clear());
        self.epochs.iter_mut().for_each(|epoch| *epoch += 1);
    }

    pub(super) fn end_epoch(&mut self, thread: usize) {
        self.epochs[thread] += 1;
    }

    #[inline]
    pub(super) fn bytes(
        &mut self,
        program: &Program,
        address: u64,
        size: usize,
    ) -> Checked<&mut [u8]> {
        let (index, offset) = window::object_at(address, window::SHARED_STRIDE);
        let place = match self.variables.get_mut(index) {
            Some(variable) if offset >= 0 && offset as usize + size <= variable.size => {
                variable.bytes.resize(variable.size, POISON);
                return Ok(&mut variable.bytes[offset as usize..][..size]);
            }
            Some(variable) => {
                let object = format!("the shared variable `{}`", program.shared[index].name);
                out_of_bounds(offset, &object, variable.size as u64)
            }
            None => "are in no shared variable".to_owned(),
        };
        Err(Fault::new(
            Status::ILLEGAL_ADDRESS,
            format!("{size} bytes {place}"),
        ))
    }

    /// Records a plain access, which is known to be in bounds.
    pub(super) fn record(
        &mut self,
        program: &Program,
        (thread, step): (usize, usize),
        (address, size): (u64, usize),
        is_write: bool,
    ) -> Checked {
        let (index, offset) = window::object_at(address, window::SHARED_STRIDE);
        let variable = &mut self.variables[index];
        if !variable.is_checked {
            return Ok(());
        }
        variable.history.resize(variable.size, History::default());
        let mark = Mark {
            epoch: self.epochs[thread],
            step: step as u32,
            thread: thread as u16,
        };
        let conflicts = |earlier: &Mark| {
            earlier.thread != mark.thread
                && self.epochs[usize::from(earlier.thread)] == earlier.epoch
        };
        let race = |earlier: &Mark, verb: &str| {
            let message = format!(
                "a race on the shared variable `{}` at offset {offset}: thread {} {verb} it, and no \
                 barrier is between that and this {}\n  other:  {}",
                program.shared[index].name,
                earlier.thread,
                if is_write { "write" } else { "read" },
                program.describe(earlier.step as usize),
            );
            Err(Fault::new(Status::LAUNCH_FAILED, message))
        };
        for history in &mut variable.history[offset as usize..][..size] {
            if conflicts(&history.write) {
                return race(&history.write, "wrote");
            }
            if !is_write {
                history.reads[usize::from(conflicts(&history.reads[0]))] = mark;
            } else if let Some(read) = history.reads.iter().find(|read| conflicts(read)) {
                return race(read, "read");
            } else {
                history.write = mark;
            }
        }
        Ok(())
    }
}
