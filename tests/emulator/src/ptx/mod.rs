//! The syntax of PTX. It knows nothing of what an instruction means.

mod lexer;
mod link;
mod parser;

pub(crate) use link::link;
pub(crate) use parser::parse;
use std::collections::HashMap;
use std::ops::Range;

#[derive(Default)]
pub(crate) struct Module<'a> {
    pub(crate) variables: Vec<Variable<'a>>,
    /// Declarations and definitions.
    pub(crate) functions: Vec<Function<'a>>,
    /// A new name for a function, and its own.
    pub(crate) aliases: Vec<[&'a str; 2]>,
    /// The sources, by the numbers that `.loc` uses.
    pub(crate) files: HashMap<u32, &'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    /// An address that says by itself which space it is in.
    Generic,
    Global,
    Const,
    Shared,
    Local,
    Param,
    Register,
}

pub(crate) struct Variable<'a> {
    pub(crate) name: &'a str,
    pub(crate) space: Space,
    /// The name of its elements' type, such as `u32`.
    pub(crate) element: &'a str,
    pub(crate) element_size: usize,
    pub(crate) alignment: usize,
    /// In bytes. It is 0 for an array whose length is left open.
    pub(crate) size: usize,
    /// Whether it stands for many registers, as in `%r<8>`.
    pub(crate) is_numbered: bool,
    pub(crate) initial: Vec<Initial<'a>>,
}

/// The first value of an element.
pub(crate) struct Initial<'a> {
    pub(crate) value: Operand<'a>,
    /// The bits of the value to take. Packed structs spell an address out byte by byte.
    pub(crate) mask: u64,
}

pub(crate) struct Function<'a> {
    pub(crate) name: &'a str,
    pub(crate) is_kernel: bool,
    pub(crate) results: Vec<Variable<'a>>,
    pub(crate) parameters: Vec<Variable<'a>>,
    pub(crate) max_threads: Option<u32>,
    pub(crate) body: Option<Vec<Statement<'a>>>,
}

pub(crate) enum Statement<'a> {
    OpenScope,
    CloseScope,
    Variable(Variable<'a>),
    Label(&'a str),
    BranchTargets(&'a str, Vec<&'a str>),
    Location { file: u32, line: u32 },
    Instruction(Instruction<'a>),
}

pub(crate) struct Instruction<'a> {
    /// Where it is in the text.
    pub(crate) span: Range<usize>,
    pub(crate) guard: Option<Operand<'a>>,
    /// With its modifiers, as in `add.rn.f32`.
    pub(crate) opcode: &'a str,
    /// `None` if one has a form that no supported instruction takes.
    pub(crate) operands: Option<Vec<Operand<'a>>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Operand<'a> {
    /// A register, variable, function or label, and a number to add to it.
    Name(&'a str, u64),
    /// `!p`
    Not(&'a str),
    Integer(u64),
    Single(u32),
    Double(u64),
    /// `[a+4]`
    Address(Box<Self>),
    /// `{a, b}`
    Vector(Vec<Self>),
    /// `(a, b)`
    List(Vec<Self>),
    /// `a|p`
    Pair(Box<[Self; 2]>),
}
