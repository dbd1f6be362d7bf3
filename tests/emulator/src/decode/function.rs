//! Decodes a function: its scopes, registers, local memory and labels.

use super::{Addresses, Result, instruction};
use crate::program::{
    Builtin, FRAME, Function, Operation, Program, Provenance, Register, SINK, Source, Step,
    TEMPORARIES, window,
};
use crate::ptx::{self, Space, Statement, Variable};
use std::collections::HashMap;
use std::ops::Range;

#[derive(Clone)]
pub(super) enum Symbol {
    Register(Register),
    Address(Source),
    /// A range of the parameter area.
    Parameter(Range<usize>),
}

#[derive(Default)]
struct Scope<'a> {
    parent: Option<usize>,
    symbols: HashMap<&'a str, Symbol>,
    /// The prefixes of numbered registers. A register gets its place on first use.
    prefixes: Vec<&'a str>,
    labels: HashMap<&'a str, u32>,
}

/// A step that jumps to labels, which may come later.
struct Jump<'a> {
    step: usize,
    scope: usize,
    label: &'a str,
}

pub(super) struct Builder<'a, 'p> {
    program: &'p mut Program,
    addresses: &'p Addresses<'a>,
    function: Function,
    scopes: Vec<Scope<'a>>,
    scope: usize,
    jumps: Vec<Jump<'a>>,
    tables: HashMap<&'a str, &'a [&'a str]>,
    provenance: Provenance,
    /// How much of the parameter area the open scopes use.
    parameters_end: usize,
}

/// `statics` has the addresses of the function's own global, constant and shared variables.
pub(super) fn decode<'a>(
    source: &'a ptx::Function<'a>,
    statics: &[u64],
    addresses: &Addresses<'a>,
    program: &mut Program,
) -> Result<Function> {
    let start = program.steps.len();
    let mut builder = Builder {
        program,
        addresses,
        function: Function {
            name: source.name.to_owned(),
            is_kernel: source.is_kernel,
            max_threads: source.max_threads,
            registers: TEMPORARIES.end as usize,
            locals: vec![0],
            ..Function::default()
        },
        scopes: vec![Scope::default()],
        scope: 0,
        jumps: Vec::new(),
        tables: HashMap::new(),
        provenance: Provenance::default(),
        parameters_end: 0,
    };
    builder.signature(source)?;
    match &source.body {
        Some(body) => builder.body(body, statics),
        None => {
            builder.emit(Operation::Stall, SINK, []);
            builder.emit(builtin(source.name), SINK, []);
        }
    }
    builder.provenance = Provenance::default();
    builder.emit(Operation::Return, SINK, []);
    builder.resolve_jumps()?;
    builder.function.steps = start..builder.program.steps.len();
    Ok(builder.function)
}

fn builtin(name: &str) -> Operation {
    Operation::Builtin(match name {
        "vprintf" => Builtin::Printf,
        "malloc" => Builtin::Malloc,
        "free" => Builtin::Free,
        "__assertfail" => Builtin::AssertFail,
        _ => return Operation::Unknown(format!("`{name}` has no body").into()),
    })
}

impl<'a> Builder<'a, '_> {
    fn signature(&mut self, source: &ptx::Function<'a>) -> Result {
        let mut all = source.parameters.iter().chain(&source.results);
        if all.any(|variable| variable.space != Space::Param) {
            return Err(format!("`{}` has parameters in registers", source.name));
        }
        for variable in &source.parameters {
            let range = if source.is_kernel {
                let end = self.function.parameters.last().map_or(0, |last| last.end);
                let start = end.next_multiple_of(variable.alignment);
                let address = Source::constant(window::KERNEL_PARAMETERS + start as u64);
                self.define(variable.name, Symbol::Address(address));
                start..start + variable.size
            } else {
                self.declare_parameter(variable)
            };
            self.function.parameters.push(range);
        }
        for variable in &source.results {
            let range = self.declare_parameter(variable);
            self.function.results.push(range);
        }
        Ok(())
    }

    fn body(&mut self, body: &'a [Statement<'a>], statics: &[u64]) {
        let (mut statics, mut outer_ends) = (statics.iter(), Vec::new());
        for statement in body {
            match statement {
                Statement::OpenScope => {
                    outer_ends.push(self.parameters_end);
                    let parent = Some(std::mem::replace(&mut self.scope, self.scopes.len()));
                    self.scopes.push(Scope {
                        parent,
                        ..Scope::default()
                    });
                }
                Statement::CloseScope => {
                    self.parameters_end = outer_ends.pop().expect("the parser pairs braces");
                    self.scope = self.scopes[self.scope].parent.unwrap_or(0);
                }
                Statement::Variable(variable) => self.declare(variable, &mut statics),
                Statement::Label(name) => {
                    let step = self.program.steps.len() as u32;
                    self.scopes[self.scope].labels.insert(name, step);
                }
                Statement::BranchTargets(name, labels) => _ = self.tables.insert(name, labels),
                // Line 0 marks code that the compiler merged. The last real line is the best guess.
                Statement::Location { line: 0, .. } => {}
                Statement::Location { file, line } => {
                    (self.provenance.file, self.provenance.line) = (*file, *line);
                }
                Statement::Instruction(instruction) => {
                    self.provenance.span = instruction.span.clone();
                    let first = self.next_step();
                    instruction::decode(instruction, self);
                    if let Some(step) = self.program.steps.get_mut(first) {
                        step.starts_instruction = true;
                    }
                }
            }
        }
    }

    fn declare(&mut self, variable: &Variable<'a>, statics: &mut std::slice::Iter<'_, u64>) {
        let symbol = match variable.space {
            Space::Param => {
                self.declare_parameter(variable);
                return;
            }
            Space::Register if variable.is_numbered => {
                return self.scopes[self.scope].prefixes.push(variable.name);
            }
            Space::Register => self.new_register(),
            Space::Local => {
                let offset = self.function.locals.len() as u64 * window::LOCAL_STRIDE;
                self.function.locals.push(variable.size);
                Symbol::Address(Source::register(FRAME).plus(offset))
            }
            _ => Symbol::Address(Source::constant(
                *statics.next().expect("the loader has placed it"),
            )),
        };
        self.define(variable.name, symbol);
    }

    fn declare_parameter(&mut self, variable: &Variable<'a>) -> Range<usize> {
        let start = self.parameters_end.next_multiple_of(variable.alignment);
        self.parameters_end = start + variable.size;
        self.function.locals[0] = self.function.locals[0].max(self.parameters_end);
        self.define(variable.name, Symbol::Parameter(start..self.parameters_end));
        start..self.parameters_end
    }

    fn define(&mut self, name: &'a str, symbol: Symbol) {
        self.scopes[self.scope].symbols.insert(name, symbol);
    }

    fn new_register(&mut self) -> Symbol {
        self.function.registers += 1;
        Symbol::Register(self.function.registers as Register - 1)
    }

    pub(super) fn look_up(&mut self, name: &'a str) -> Option<Symbol> {
        let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let mut next = Some(self.scope);
        while let Some(index) = next {
            if let Some(symbol) = self.scopes[index].symbols.get(name) {
                return Some(symbol.clone());
            }
            if prefix != name && self.scopes[index].prefixes.contains(&prefix) {
                let register = self.new_register();
                self.scopes[index].symbols.insert(name, register.clone());
                return Some(register);
            }
            next = self.scopes[index].parent;
        }
        Some(Symbol::Address(Source::constant(
            *self.addresses.get(name)?,
        )))
    }

    pub(super) fn emit<const N: usize>(
        &mut self,
        operation: Operation,
        target: Register,
        sources: [Source; N],
    ) {
        self.program.provenance.push(self.provenance.clone());
        self.program.steps.push(Step {
            operation,
            target,
            sources: std::array::from_fn(|i| sources.get(i).copied().unwrap_or_default()),
            starts_instruction: false,
        });
    }

    /// Emits a `Branch` or a `BranchTable`, whose destinations are filled in at the end.
    pub(super) fn emit_jump(&mut self, operation: Operation, source: Source, label: &'a str) {
        self.jumps.push(Jump {
            step: self.next_step(),
            scope: self.scope,
            label,
        });
        self.emit(operation, SINK, [source]);
    }

    pub(super) fn next_step(&self) -> usize {
        self.program.steps.len()
    }

    /// Makes an earlier `Branch` lead to the next step.
    pub(super) fn land(&mut self, branch: usize) {
        self.program.steps[branch].operation = Operation::Branch(self.next_step() as u32);
    }

    pub(super) fn discard_from(&mut self, step: usize) {
        self.program.steps.truncate(step);
        self.program.provenance.truncate(step);
        self.jumps.retain(|jump| jump.step < step);
    }

    fn resolve_jumps(&mut self) -> Result {
        for jump in &self.jumps {
            let missing = |label| format!("there is no label `{label}`");
            let find = |label: &'a str| {
                std::iter::successors(Some(jump.scope), |scope| self.scopes[*scope].parent)
                    .find_map(|scope| self.scopes[scope].labels.get(label).copied())
                    .ok_or_else(|| missing(label))
            };
            match &mut self.program.steps[jump.step].operation {
                Operation::BranchTable(table) => {
                    let labels = self.tables.get(jump.label);
                    let labels = labels.ok_or_else(|| missing(jump.label))?.iter();
                    *table = labels.map(|label| find(label)).collect::<Result<_>>()?;
                }
                branch => *branch = Operation::Branch(find(jump.label)?),
            }
        }
        Ok(())
    }
}
