//! One thread, and the loop that runs its steps.

use super::shared::SharedMemory;
use super::spaces::{Locals, Spaces};
use super::watchdog::Watch;
use super::{Grid, Launch, MULTIPROCESSORS, WARP_SIZE, builtins, illegal};
use crate::memory::POISON;
use crate::program::{
    Barrier, Call, Collective, FRAME, Function, Operation, Program, Special, ZERO, window,
};
use crate::status::{Checked, Fault, Status};
use std::ops::Range;
use std::time::SystemTime;

/// Cycles between two readings of the clock. A back-off that waits for it then takes few steps.
const CLOCK_TICK: u64 = 10_000;

/// The slices that a thread sits out in a function of the driver, such as `malloc` or `free`. Those
/// take a real GPU thousands of cycles, and the device runtime's dynamic schedules rely on that.
const STALLED_SLICES: u32 = 32;

/// Why a thread's slice has ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stop {
    Preempted,
    /// It has looked at an address that another thread may change.
    Polled(u64),
    Barrier(Barrier, [u64; 3]),
    Warp(Collective, [u64; 3]),
    Exited,
}

/// A running function.
#[derive(Clone, Copy, Default)]
struct Frame {
    function: usize,
    first_register: usize,
    first_object: usize,
    next_step: usize,
}

pub(super) struct Thread {
    number: usize,
    pub(super) position: [u32; 3],
    pub(super) stop: Stop,
    /// The step that it stopped in, or after.
    pub(super) last_step: usize,
    pub(super) watch: Watch,
    slices_to_skip: u32,
    frame: Frame,
    callers: Vec<Frame>,
    /// Of all frames. It never shrinks, so a call or a new block costs no filling.
    registers: Vec<u64>,
    locals: Locals,
}

impl Thread {
    pub(super) fn new(number: usize, position: [u32; 3]) -> Self {
        Self {
            number,
            position,
            stop: Stop::Exited,
            last_step: 0,
            slices_to_skip: 0,
            watch: Watch::default(),
            frame: Frame::default(),
            callers: Vec::new(),
            registers: Vec::new(),
            locals: Locals::default(),
        }
    }

    pub(super) fn start(&mut self, launch: &Launch) -> Checked {
        self.stop = Stop::Preempted;
        self.callers.clear();
        self.locals.truncate(0);
        self.enter(&launch.program, launch.kernel, 0)
    }

    fn enter(&mut self, program: &Program, index: usize, first_register: usize) -> Checked {
        let function = &program.functions[index];
        let first_object = self.locals.objects.len();
        for size in &function.locals {
            self.locals.push(*size)?;
        }
        let end = first_register + function.registers;
        if self.registers.len() < end {
            self.registers.resize(end, u64::from_le_bytes([POISON; 8]));
        }
        let registers = &mut self.registers[first_register..];
        registers[ZERO as usize] = 0;
        registers[FRAME as usize] =
            window::address_of(window::LOCAL, window::LOCAL_STRIDE, first_object);
        self.frame = Frame {
            function: index,
            first_register,
            first_object,
            next_step: function.steps.start,
        };
        Ok(())
    }

    fn call(&mut self, program: &Program, call: &Call, address: u64) -> Checked {
        let (index, offset) = window::object_at(address, window::FUNCTION_STRIDE);
        let is_function = address & window::MASK == window::FUNCTIONS && offset == 0;
        let callee = program.functions.get(index);
        let Some(callee) = callee.filter(|callee| is_function && !callee.is_kernel) else {
            let message = format!("{address:#x} is not a device function: is it a host pointer?");
            return Err(Fault::new(Status::ILLEGAL_ADDRESS, message));
        };
        let caller = self.frame;
        self.enter(program, index, self.registers_end(program))?;
        self.callers.push(caller);
        self.pass((caller, &call.arguments), (self.frame, &callee.parameters));
        Ok(())
    }

    fn return_to(&mut self, program: &Program, caller: Frame) {
        let callee = std::mem::replace(&mut self.frame, caller);
        if let Operation::Call(call) = &program.steps[caller.next_step - 1].operation {
            let results = &program.functions[callee.function].results;
            self.pass((callee, results), (caller, &call.results));
        }
        self.locals.truncate(callee.first_object);
    }

    /// Copies values from one frame's parameter area to another's.
    fn pass(&mut self, from: (Frame, &[Range<usize>]), to: (Frame, &[Range<usize>])) {
        let [source, target] = [from.0, to.0].map(|it| self.locals.objects[it.first_object].start);
        for (from, to) in from.1.iter().zip(to.1) {
            let start = source + from.start;
            let range = start..start + from.len().min(to.len());
            self.locals.bytes.copy_within(range, target + to.start);
        }
    }

    fn function<'p>(&self, program: &'p Program) -> &'p Function {
        &program.functions[self.frame.function]
    }

    fn registers_end(&self, program: &Program) -> usize {
        self.frame.first_register + self.function(program).registers
    }

    /// Gives the step that the thread waits in its result.
    pub(super) fn resume(&mut self, program: &Program, result: u64) {
        let target = program.steps[self.last_step].target;
        self.registers[self.frame.first_register + target as usize] = result;
        self.stop = Stop::Preempted;
    }

    /// The last step of each running function, innermost first.
    pub(super) fn backtrace(&self) -> impl Iterator<Item = usize> {
        let calls = self.callers.iter().rev().map(|frame| frame.next_step - 1);
        std::iter::once(self.last_step).chain(calls)
    }

    /// A hash of all that decides what the thread does next, apart from memory that others see.
    pub(super) fn state(&self, program: &Program) -> u64 {
        let registers = self.registers[..self.registers_end(program)]
            .iter()
            .copied();
        let locals = self.locals.bytes.chunks(8).map(super::spaces::read);
        let frames = self.callers.iter().chain([&self.frame]);
        let words = registers
            .chain(locals)
            .chain(frames.map(|frame| frame.next_step as u64));
        words.fold(0, |hash, word| {
            (hash ^ word)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .rotate_left(29)
        })
    }

    /// Runs at most `budget` steps, and sets `stop`.
    pub(super) fn run(
        &mut self,
        grid: &mut Grid<'_>,
        shared: &mut SharedMemory,
        block: [u32; 3],
        mut budget: u32,
    ) -> Checked {
        if self.slices_to_skip > 0 {
            self.slices_to_skip -= 1;
            grid.watchdog.has_progressed = true;
            return Ok(());
        }
        let launch = grid.launch;
        let program = &*launch.program;
        let steps = &program.steps[..];
        // Each pass runs until a call or a return changes the frame.
        self.stop = 'slice: loop {
            let registers = &mut self.registers[self.frame.first_register..];
            let mut spaces = Spaces {
                grid,
                shared,
                locals: &mut self.locals,
                thread: self.number,
            };
            let mut next = self.frame.next_step;
            loop {
                if budget == 0 {
                    self.frame.next_step = next;
                    break 'slice Stop::Preempted;
                }
                budget -= 1;
                let (here, step) = (next, &steps[next]);
                next += 1;
                spaces.grid.instructions += u64::from(step.starts_instruction);
                (self.last_step, self.frame.next_step) = (here, next);
                let source = |index: usize| {
                    let source = step.sources[index];
                    registers[source.register as usize].wrapping_add(source.constant)
                };
                let (a, target) = (source(0), step.target as usize);
                match &step.operation {
                    Operation::Move => registers[target] = a,
                    Operation::Add => registers[target] = a.wrapping_add(source(1)),
                    Operation::Compute(formula) => {
                        registers[target] = formula(a, source(1), source(2))
                    }
                    Operation::Branch(to) if a & 1 == 1 => next = *to as usize,
                    Operation::Branch(_) => {}
                    Operation::BranchTable(table) => match table.get(a as u32 as usize) {
                        Some(to) => next = *to as usize,
                        None => return Err(illegal("the index is outside the table of labels")),
                    },
                    Operation::Load(access) => {
                        registers[target] = spaces.load(*access, a, here)?;
                        if access.is_ordered {
                            break 'slice Stop::Polled(a);
                        }
                    }
                    Operation::Store(access) => {
                        _ = spaces.update(*access, a, here, |_| source(1))?
                    }
                    Operation::Atomic(access, formula) => {
                        let new = |old| formula(old, source(1), source(2));
                        registers[target] = spaces.update(*access, a, here, new)?;
                        break 'slice Stop::Polled(a);
                    }
                    Operation::Fence => spaces.shared.end_epoch(self.number),
                    Operation::Sleep => break 'slice Stop::Preempted,
                    Operation::Stall => {
                        self.slices_to_skip = STALLED_SLICES;
                        break 'slice Stop::Preempted;
                    }
                    Operation::Special(special) => {
                        let place = (self.number, self.position, block);
                        registers[target] = read_special(*special, spaces.grid, place);
                    }
                    Operation::Alloca => registers[target] = spaces.locals.push(a as usize)?,
                    Operation::Call(call) => break self.call(program, call, a)?,
                    Operation::Return => match self.callers.pop() {
                        Some(caller) => break self.return_to(program, caller),
                        None => break 'slice Stop::Exited,
                    },
                    Operation::Exit => break 'slice Stop::Exited,
                    Operation::Barrier(kind) => {
                        break 'slice Stop::Barrier(*kind, [a, source(1), source(2)]);
                    }
                    Operation::Warp(kind) => {
                        break 'slice Stop::Warp(*kind, [a, source(1), source(2)]);
                    }
                    Operation::Builtin(builtin) => {
                        let function = &program.functions[self.frame.function];
                        let frame = (function, self.frame.first_object);
                        builtins::call(*builtin, &mut spaces, frame, [block, self.position])?;
                    }
                    Operation::Trap => {
                        return Err(Fault::new(Status::LAUNCH_FAILED, "the kernel traps"));
                    }
                    Operation::Unknown(reason) => {
                        return Err(illegal(format!("an unknown instruction: {reason}")));
                    }
                }
            }
        };
        Ok(())
    }
}

fn read_special(
    special: Special,
    grid: &mut Grid<'_>,
    (number, thread, block): (usize, [u32; 3], [u32; 3]),
) -> u64 {
    match special {
        Special::Thread(axis) => thread[usize::from(axis)].into(),
        Special::BlockSize(axis) => grid.launch.block[usize::from(axis)].into(),
        Special::Block(axis) => block[usize::from(axis)].into(),
        Special::GridSize(axis) => grid.launch.grid[usize::from(axis)].into(),
        Special::Lane => (number % WARP_SIZE) as u64,
        Special::Warp => (number / WARP_SIZE) as u64,
        Special::Multiprocessor => (block[0] % MULTIPROCESSORS).into(),
        Special::DynamicSharedSize => grid.launch.dynamic_shared as u64,
        Special::Clock => {
            grid.clock += CLOCK_TICK;
            grid.clock
        }
        Special::Nanoseconds => {
            let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            since_1970.as_nanos() as u64
        }
    }
}
