//! A module in the form that the interpreter runs. It holds no name that is needed while running.
//!
//! A register has 64 bits. Those above the width of its value are arbitrary, so whoever reads a
//! register cuts it down. One PTX instruction may become several steps.

use crate::ptx::Space;
use std::collections::HashMap;
use std::ops::Range;

/// An index among the registers of the running function.
pub(crate) type Register = u32;

/// Always 0.
pub(crate) const ZERO: Register = 0;
/// The address of the running function's first local object.
pub(crate) const FRAME: Register = 1;
pub(crate) const CARRY: Register = 2;
/// Takes results that nobody wants.
pub(crate) const SINK: Register = 3;
/// These carry values between the steps of one instruction.
pub(crate) const TEMPORARIES: Range<Register> = 4..12;

/// The top byte of an address says which memory it is in. It is 0 for global memory.
pub(crate) mod window {
    pub(crate) const MASK: u64 = 0xff << 56;
    pub(crate) const GLOBAL: u64 = 0;
    pub(crate) const SHARED: u64 = 1 << 56;
    pub(crate) const LOCAL: u64 = 2 << 56;
    pub(crate) const KERNEL_PARAMETERS: u64 = 3 << 56;
    pub(crate) const FUNCTIONS: u64 = 4 << 56;

    /// The distance between shared variables, whose addresses must fit in 32 bits.
    pub(crate) const SHARED_STRIDE: u64 = 1 << 19;
    pub(crate) const LOCAL_STRIDE: u64 = 1 << 32;
    pub(crate) const FUNCTION_STRIDE: u64 = 16;

    /// Each object starts well inside its stride, so that an underrun is blamed on it too.
    pub(crate) fn address_of(window: u64, stride: u64, index: usize) -> u64 {
        window + index as u64 * stride + stride / 4
    }

    /// The index of the object nearest to an address, and the offset from its start.
    pub(crate) fn object_at(address: u64, stride: u64) -> (usize, i64) {
        let inside = address & !MASK;
        let offset = (inside % stride) as i64 - (stride / 4) as i64;
        ((inside / stride) as usize, offset)
    }
}

/// A register plus a constant. That covers registers, constants and addresses without a branch.
#[derive(Clone, Copy, Default)]
pub(crate) struct Source {
    pub(crate) register: Register,
    pub(crate) constant: u64,
}

impl Source {
    pub(crate) fn constant(constant: u64) -> Self {
        Self::default().plus(constant)
    }

    pub(crate) fn register(register: Register) -> Self {
        Self {
            register,
            constant: 0,
        }
    }

    pub(crate) fn plus(self, constant: u64) -> Self {
        Self {
            constant: self.constant.wrapping_add(constant),
            ..self
        }
    }

    /// The opposite of a predicate, of which only the lowest bit counts.
    pub(crate) fn negated(self) -> Self {
        self.plus(1)
    }
}

pub(crate) type Formula = Box<dyn Fn(u64, u64, u64) -> u64 + Send + Sync>;

pub(crate) struct Step {
    pub(crate) operation: Operation,
    pub(crate) target: Register,
    pub(crate) sources: [Source; 3],
    /// Whether it is the first step of a PTX instruction. Only those are counted.
    pub(crate) starts_instruction: bool,
}

/// What a step does with its sources, `a`, `b` and `c`.
#[repr(u8)]
pub(crate) enum Operation {
    Move,
    Add,
    Compute(Formula),
    /// Jumps if `a` is true.
    Branch(u32),
    /// Jumps to entry `a`.
    BranchTable(Box<[u32]>),
    /// Reads from address `a`.
    Load(Access),
    /// Writes `b` to address `a`.
    Store(Access),
    /// Replaces the value at address `a` with a formula of it, `b` and `c`.
    Atomic(Access, Formula),
    Fence,
    /// Lets other threads run.
    Sleep,
    /// Lets other threads get far ahead.
    Stall,
    Special(Special),
    /// Calls the function at address `a`.
    Call(Box<Call>),
    Return,
    Exit,
    Trap,
    /// Makes a local object of `a` bytes.
    Alloca,
    /// Arrives at barrier `a`, which waits for `b` threads or for all if that is 0, and votes `c`.
    Barrier(Barrier),
    /// Meets the lanes in mask `c`, and offers them `a`.
    Warp(Collective),
    Builtin(Builtin),
    /// Says why the instruction cannot be run.
    Unknown(Box<str>),
}

#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub(crate) space: Space,
    pub(crate) size: u8,
    pub(crate) alignment: u8,
    pub(crate) is_signed: bool,
    /// Volatile or atomic, so threads may use it to wait for each other.
    pub(crate) is_ordered: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Special {
    Thread(u8),
    BlockSize(u8),
    Block(u8),
    GridSize(u8),
    Lane,
    Warp,
    Multiprocessor,
    DynamicSharedSize,
    Clock,
    Nanoseconds,
}

/// Arguments and results are ranges of the caller's parameter area.
pub(crate) struct Call {
    pub(crate) arguments: Vec<Range<usize>>,
    pub(crate) results: Vec<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Barrier {
    Wait,
    Arrive,
    Count,
    All,
    Any,
}

/// Something that lanes of a warp do together. A second, predicate result is in bit 32.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Collective {
    Sync,
    ActiveMask,
    /// `b` has the lane in its low half, and the bounds in its high half.
    Shuffle(Shuffle),
    All,
    Any,
    Uniform,
    Ballot,
    MatchAny,
    MatchAll,
    Reduce(Reduction),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

/// Works on values that were extended to 64 bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reduction {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// A function that the driver supplies.
#[derive(Clone, Copy)]
pub(crate) enum Builtin {
    Printf,
    Malloc,
    Free,
    AssertFail,
}

#[derive(Default)]
pub(crate) struct Function {
    pub(crate) name: String,
    pub(crate) is_kernel: bool,
    pub(crate) max_threads: Option<u32>,
    pub(crate) steps: Range<usize>,
    pub(crate) registers: usize,
    /// The sizes of its local objects. The first is the parameter area, which holds its own
    /// parameters and results and those of its calls.
    pub(crate) locals: Vec<usize>,
    /// Ranges of the parameter area, or for a kernel of the launch's parameters.
    pub(crate) parameters: Vec<Range<usize>>,
    pub(crate) results: Vec<Range<usize>>,
}

pub(crate) struct SharedVariable {
    pub(crate) name: String,
    /// `None` if the launch gives it.
    pub(crate) size: Option<usize>,
}

/// Where a step came from.
#[derive(Clone, Default)]
pub(crate) struct Provenance {
    pub(crate) span: Range<usize>,
    pub(crate) file: u32,
    /// 0 if it is not known.
    pub(crate) line: u32,
}

#[derive(Default)]
pub(crate) struct Program {
    pub(crate) steps: Vec<Step>,
    pub(crate) functions: Vec<Function>,
    pub(crate) shared: Vec<SharedVariable>,
    /// The address of each global and constant variable, with its name.
    pub(crate) variables: Vec<(String, u64)>,
    pub(crate) text: String,
    pub(crate) files: HashMap<u32, String>,
    /// One for each step.
    pub(crate) provenance: Vec<Provenance>,
}

impl Program {
    pub(crate) fn kernel(&self, name: &str) -> Option<usize> {
        let mut functions = self.functions.iter();
        functions.position(|function| function.is_kernel && function.name == name)
    }

    /// A step's instruction, function and source line, for people.
    pub(crate) fn describe(&self, step: usize) -> String {
        let function = self.functions.iter().find(|it| it.steps.contains(&step));
        let name = function.map_or("?", |function| &function.name);
        let Provenance { span, file, line } = &self.provenance[step];
        let instruction = Vec::from_iter(self.text[span.clone()].split_whitespace()).join(" ");
        let mut text = match &*instruction {
            "" => name.to_owned(),
            _ => format!("`{instruction}` in {name}"),
        };
        if let Some(path) = self.files.get(file).filter(|_| *line != 0) {
            text += &format!(", {}:{line}", path.trim_start_matches("./"));
        }
        text
    }
}
