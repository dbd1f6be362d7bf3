//! What the decoders of all instructions share: modifiers, operands and the choice by opcode.

use super::Result;
use super::function::{Builder, Symbol};
use super::types::{Integer, Type};
use crate::machine::{MULTIPROCESSORS, WARP_SIZE};
use crate::program::{FRAME, Operation, Register, SINK, Source, Special, TEMPORARIES};
use crate::ptx::{self, Operand};
use std::ops::Range;

pub(super) struct Decoder<'a, 'b, 'p> {
    pub(super) builder: &'b mut Builder<'a, 'p>,
    pub(super) opcode: &'a str,
    /// Those that nothing has taken yet. One that is left at the end makes the instruction unknown.
    modifiers: Vec<&'a str>,
    operands: &'a [Operand<'a>],
    temporaries: Range<Register>,
}

pub(super) fn decode<'a>(instruction: &'a ptx::Instruction<'a>, builder: &mut Builder<'a, '_>) {
    let mut words = instruction.opcode.split('.');
    let mut decoder = Decoder {
        builder,
        opcode: words.next().unwrap_or_default(),
        modifiers: words.collect(),
        operands: instruction.operands.as_deref().unwrap_or_default(),
        temporaries: TEMPORARIES,
    };
    let guard = instruction.guard.as_ref();
    let guard = guard.map(|guard| decoder.source(guard, Type::Predicate));
    let skip = match &guard {
        Some(Ok(guard)) if decoder.opcode != "bra" => {
            let skip = decoder.builder.next_step();
            decoder.emit(Operation::Branch(0), SINK, [guard.negated()]);
            Some(skip)
        }
        _ => None,
    };
    let start = decoder.builder.next_step();
    let result = match instruction.operands {
        Some(_) => guard.transpose().and_then(|guard| decoder.decode(guard)),
        None => Err("its operands are not understood".into()),
    };
    if let Err(reason) = result {
        builder.discard_from(start);
        builder.emit(Operation::Unknown(reason.into()), SINK, []);
    }
    if let Some(skip) = skip {
        builder.land(skip);
    }
}

impl<'a> Decoder<'a, '_, '_> {
    fn decode(&mut self, guard: Option<Source>) -> Result {
        let last_type = self.modifiers.iter().rev().find_map(|it| Type::named(it));
        let is_float = matches!(last_type, Some(Type::Float(_) | Type::Packed(_)));
        match self.opcode {
            "add" | "sub" | "mul" | "mad" | "fma" | "div" | "rcp" | "sqrt" | "rsqrt" | "sin"
            | "cos" | "lg2" | "ex2" | "tanh" | "abs" | "neg" | "min" | "max" | "copysign"
                if is_float =>
            {
                self.float()
            }
            "add" | "min" | "max" if self.modifiers.iter().any(|it| it.ends_with("16x2")) => {
                self.halves()
            }
            "add" | "sub" | "addc" | "subc" => self.add(),
            "mul" | "mad" | "madc" | "mul24" | "mad24" => self.multiply(),
            "div" | "rem" | "abs" | "neg" | "min" | "max" | "sad" => self.integer(),
            "dp4a" | "dp2a" => self.dot_product(),
            "and" | "or" | "xor" | "not" | "cnot" | "lop3" => self.logic(),
            "shl" | "shr" | "popc" | "clz" | "brev" | "bfind" | "bfe" | "bfi" | "bmsk"
            | "szext" | "shf" | "prmt" | "fns" => self.bits(),
            "setp" | "set" => self.compare(),
            "selp" | "slct" => self.select(),
            "testp" => self.classify(),
            "cvt" => self.convert(),
            "mov" => self.mov(),
            "ld" | "ldu" | "st" => self.load_or_store(),
            "atom" | "red" => self.atomic(),
            "cvta" | "isspacep" => self.address_space(),
            "membar" | "fence" => self.fence(),
            "prefetch" | "prefetchu" => self.prefetch(),
            "bra" => self.branch(guard),
            "call" => self.call(),
            "brx" | "ret" | "exit" | "trap" | "brkpt" | "nanosleep" | "alloca" => self.control(),
            "bar" | "barrier" if !self.modifiers.contains(&"warp") => self.barrier(),
            "bar" | "activemask" | "shfl" | "vote" | "match" | "redux" => self.collective(),
            other => Err(format!("the emulator has no `{other}`")),
        }?;
        match self.modifiers.first() {
            Some(modifier) => Err(format!("the emulator has no `.{modifier}` here")),
            None => Ok(()),
        }
    }

    /// Takes a modifier, if it is there.
    pub(super) fn flag(&mut self, name: &str) -> bool {
        self.choice(&[(name, ())]).is_some()
    }

    /// Takes the first modifier that `meaning` knows.
    pub(super) fn take<T>(&mut self, meaning: impl Fn(&str) -> Option<T>) -> Option<T> {
        let mut modifiers = self.modifiers.iter().enumerate();
        let (index, value) = modifiers.find_map(|(index, it)| Some((index, meaning(it)?)))?;
        self.modifiers.remove(index);
        Some(value)
    }

    pub(super) fn choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        self.take(|modifier| Some(choices.iter().find(|(name, _)| *name == modifier)?.1))
    }

    pub(super) fn required<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        self.choice(choices).ok_or_else(|| self.unknown_form())
    }

    /// Takes one of several modifiers, and tells whether there was one.
    pub(super) fn any_of(&mut self, names: &[&str]) -> bool {
        self.take(|it| names.contains(&it).then_some(())).is_some()
    }

    pub(super) fn take_type(&mut self) -> Result<Type> {
        self.take(Type::named).ok_or_else(|| self.unknown_form())
    }

    pub(super) fn take_integer(&mut self) -> Result<Integer> {
        match self.take_type()? {
            Type::Integer(integer) => Ok(integer),
            _ => Err(self.unknown_form()),
        }
    }

    pub(super) fn unknown_form(&self) -> String {
        format!("the emulator does not have this form of `{}`", self.opcode)
    }

    pub(super) fn all_operands(&self) -> &'a [Operand<'a>] {
        self.operands
    }

    pub(super) fn operands<const N: usize>(&self) -> Result<&'a [Operand<'a>; N]> {
        self.operands.try_into().map_err(|_| self.unknown_form())
    }

    /// The operands of an instruction that has one result and `N` sources of one type.
    pub(super) fn target_and_sources<const N: usize>(
        &mut self,
        kind: Type,
    ) -> Result<(Register, [Source; N])> {
        if self.operands.len() != N + 1 {
            return Err(self.unknown_form());
        }
        let mut sources = [Source::default(); N];
        for (source, operand) in sources.iter_mut().zip(&self.operands[1..]) {
            *source = self.source(operand, kind)?;
        }
        Ok((self.target(&self.operands[0])?, sources))
    }

    pub(super) fn target(&mut self, operand: &Operand<'a>) -> Result<Register> {
        match operand {
            Operand::Name("_", 0) => Ok(SINK),
            Operand::Name(name, 0) => match self.builder.look_up(name) {
                Some(Symbol::Register(register)) => Ok(register),
                _ => Err(format!("`{name}` is not a register")),
            },
            _ => Err(self.unknown_form()),
        }
    }

    /// The results in `d|p`, of which the second is optional.
    pub(super) fn targets(
        &mut self,
        operand: &Operand<'a>,
    ) -> Result<(Register, Option<Register>)> {
        match operand {
            Operand::Pair(pair) => Ok((self.target(&pair[0])?, Some(self.target(&pair[1])?))),
            single => Ok((self.target(single)?, None)),
        }
    }

    pub(super) fn source(&mut self, operand: &Operand<'a>, kind: Type) -> Result<Source> {
        match operand {
            Operand::Name(name, offset) => Ok(self.named(name)?.plus(*offset)),
            Operand::Not(name) => Ok(self.named(name)?.negated()),
            other => (kind.literal(other).map(Source::constant)).ok_or_else(|| self.unknown_form()),
        }
    }

    fn named(&mut self, name: &'a str) -> Result<Source> {
        Ok(match self.builder.look_up(name) {
            Some(Symbol::Register(register)) => Source::register(register),
            Some(Symbol::Address(address)) => address,
            Some(Symbol::Parameter(range)) => Source::register(FRAME).plus(range.start as u64),
            None => (self.special(name)).ok_or_else(|| format!("the emulator has no `{name}`"))?,
        })
    }

    fn special(&mut self, name: &str) -> Option<Source> {
        let (name, axis) = name.split_once('.').unwrap_or((name, "x"));
        let axis = ["x", "y", "z"].iter().position(|it| *it == axis)? as u8;
        let unchanged: fn(u64) -> u64 = |value| value;
        let (special, formula): (_, fn(u64) -> u64) = match name {
            "WARP_SZ" => return Some(Source::constant(WARP_SIZE as u64)),
            "%nwarpid" => return Some(Source::constant(64)),
            "%nsmid" => return Some(Source::constant(MULTIPROCESSORS.into())),
            "%tid" => (Special::Thread(axis), unchanged),
            "%ntid" => (Special::BlockSize(axis), unchanged),
            "%ctaid" => (Special::Block(axis), unchanged),
            "%nctaid" => (Special::GridSize(axis), unchanged),
            "%laneid" => (Special::Lane, unchanged),
            "%warpid" => (Special::Warp, unchanged),
            "%smid" => (Special::Multiprocessor, unchanged),
            "%dynamic_smem_size" => (Special::DynamicSharedSize, unchanged),
            "%clock" | "%clock64" => (Special::Clock, unchanged),
            "%clock_hi" => (Special::Clock, |clock| clock >> 32),
            "%globaltimer" | "%globaltimer_lo" => (Special::Nanoseconds, unchanged),
            "%globaltimer_hi" => (Special::Nanoseconds, |time| time >> 32),
            "%lanemask_eq" => (Special::Lane, |lane| 1 << lane),
            "%lanemask_lt" => (Special::Lane, |lane| (1 << lane) - 1),
            "%lanemask_le" => (Special::Lane, |lane| (2 << lane) - 1),
            "%lanemask_gt" => (Special::Lane, |lane| !1 << lane),
            "%lanemask_ge" => (Special::Lane, |lane| !0 << lane),
            _ => return None,
        };
        let value = self.intermediate(Operation::Special(special), []);
        if name.ends_with("_hi") || name.starts_with("%lanemask") {
            self.compute(value.register, [value], move |a, _, _| formula(a));
        }
        Some(value)
    }

    pub(super) fn emit<const N: usize>(
        &mut self,
        operation: Operation,
        target: Register,
        sources: [Source; N],
    ) {
        self.builder.emit(operation, target, sources);
    }

    /// Emits a step whose result only later steps of this instruction need.
    pub(super) fn intermediate<const N: usize>(
        &mut self,
        operation: Operation,
        sources: [Source; N],
    ) -> Source {
        let temporary = self.temporaries.next().expect("no instruction needs more");
        self.emit(operation, temporary, sources);
        Source::register(temporary)
    }

    pub(super) fn compute<const N: usize>(
        &mut self,
        target: Register,
        sources: [Source; N],
        formula: impl Fn(u64, u64, u64) -> u64 + Send + Sync + 'static,
    ) {
        self.emit(computing(formula), target, sources);
    }

    /// Decodes a whole instruction that has one result and `N` sources of one type.
    pub(super) fn simple<const N: usize>(
        &mut self,
        kind: Type,
        formula: impl Fn(u64, u64, u64) -> u64 + Send + Sync + 'static,
    ) -> Result {
        self.simple_operation::<N>(kind, computing(formula))
    }

    pub(super) fn simple_operation<const N: usize>(
        &mut self,
        kind: Type,
        operation: Operation,
    ) -> Result {
        let (target, sources) = self.target_and_sources::<N>(kind)?;
        self.emit(operation, target, sources);
        Ok(())
    }

    /// Joins two 32-bit values, for an instruction with more sources than a step has.
    pub(super) fn join(&mut self, low: Source, high: Source) -> Source {
        let join = computing(|low, high, _| low & 0xffff_ffff | high << 32);
        self.intermediate(join, [low, high])
    }
}

pub(super) fn computing(
    formula: impl Fn(u64, u64, u64) -> u64 + Send + Sync + 'static,
) -> Operation {
    Operation::Compute(Box::new(formula))
}
