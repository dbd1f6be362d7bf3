//! Branches, calls, barriers and what a warp does together.

use super::Result;
use super::function::Symbol;
use super::instruction::{Decoder, computing};
use super::types::Type;
use crate::program::{Barrier, Call, Collective, Operation, Reduction, SINK, Shuffle, Source};
use crate::ptx::Operand;
use std::ops::Range;

impl<'a> Decoder<'a, '_, '_> {
    pub(super) fn branch(&mut self, guard: Option<Source>) -> Result {
        self.flag("uni");
        let [Operand::Name(label, 0)] = self.operands()? else {
            return Err(self.unknown_form());
        };
        let condition = guard.unwrap_or(Source::constant(1));
        self.builder
            .emit_jump(Operation::Branch(0), condition, label);
        Ok(())
    }

    pub(super) fn control(&mut self) -> Result {
        self.flag("uni");
        match (self.opcode, self.all_operands()) {
            ("ret", []) => self.emit(Operation::Return, SINK, []),
            ("exit", []) => self.emit(Operation::Exit, SINK, []),
            ("trap" | "brkpt", []) => self.emit(Operation::Trap, SINK, []),
            ("nanosleep", [_]) if self.flag("u32") => self.emit(Operation::Sleep, SINK, []),
            ("brx", [index, Operand::Name(table, 0)]) if self.flag("idx") => {
                let index = self.source(index, Type::WORD)?;
                let jump = Operation::BranchTable(Box::default());
                self.builder.emit_jump(jump, index, table);
            }
            // Every local object is aligned as well as any can ask for.
            ("alloca", [target, size] | [target, size, _]) if self.flag("u64") => {
                let (target, size) = (self.target(target)?, self.source(size, Type::WORD)?);
                self.emit(Operation::Alloca, target, [size]);
            }
            _ => return Err(self.unknown_form()),
        }
        Ok(())
    }

    pub(super) fn call(&mut self) -> Result {
        self.flag("uni");
        let (results, rest) = match self.all_operands() {
            [Operand::List(results), rest @ ..] => (&results[..], rest),
            all => (&[][..], all),
        };
        // An indirect call ends with a prototype, which adds nothing to the arguments' own sizes.
        let (callee, arguments) = match rest {
            [callee, Operand::List(arguments), ..] => (callee, &arguments[..]),
            [callee] | [callee, _] => (callee, &[][..]),
            _ => return Err(self.unknown_form()),
        };
        let call = Call {
            arguments: self.parameters(arguments)?,
            results: self.parameters(results)?,
        };
        let callee = self.source(callee, Type::WORD)?;
        self.emit(Operation::Call(Box::new(call)), SINK, [callee]);
        Ok(())
    }

    fn parameters(&mut self, operands: &[Operand<'a>]) -> Result<Vec<Range<usize>>> {
        let parameter = |operand: &Operand<'a>| {
            if let Operand::Name(name, 0) = operand
                && let Some(Symbol::Parameter(range)) = self.builder.look_up(name)
            {
                return Ok(range);
            }
            Err(self.unknown_form())
        };
        operands.iter().map(parameter).collect()
    }

    pub(super) fn barrier(&mut self) -> Result {
        self.flag("cta");
        self.flag("aligned");
        let (kind, target, vote, rest) = match self.all_operands() {
            [target, rest @ .., vote] if self.flag("red") => {
                let kinds = [
                    ("popc", Barrier::Count),
                    ("and", Barrier::All),
                    ("or", Barrier::Any),
                ];
                self.take_type()?;
                let vote = self.source(vote, Type::Predicate)?;
                (self.required(&kinds)?, self.target(target)?, vote, rest)
            }
            all => {
                let kind =
                    self.required(&[("sync", Barrier::Wait), ("arrive", Barrier::Arrive)])?;
                (kind, SINK, Source::default(), all)
            }
        };
        let (name, count) = match rest {
            [name] => (name, Source::constant(0)),
            [name, count] => (name, self.source(count, Type::WORD)?),
            _ => return Err(self.unknown_form()),
        };
        let name = self.source(name, Type::WORD)?;
        self.emit(Operation::Barrier(kind), target, [name, count, vote]);
        Ok(())
    }

    pub(super) fn collective(&mut self) -> Result {
        let none = Source::default();
        if self.opcode == "activemask" {
            self.take_integer()?;
            return self.simple_operation::<0>(Type::WORD, Operation::Warp(Collective::ActiveMask));
        }
        self.required(&[("sync", ())])?;
        let Some((mask, operands)) = self.all_operands().split_last() else {
            return Err(self.unknown_form());
        };
        let mask = self.source(mask, Type::WORD)?;
        let (kind, targets, offer, detail) = match (self.opcode, operands) {
            ("bar", []) if self.flag("warp") => {
                self.emit(Operation::Warp(Collective::Sync), SINK, [none, none, mask]);
                return Ok(());
            }
            ("shfl", [targets, value, lane, bounds]) => {
                let shuffle = self.required(&[
                    ("up", Shuffle::Up),
                    ("down", Shuffle::Down),
                    ("bfly", Shuffle::Butterfly),
                    ("idx", Shuffle::Index),
                ])?;
                let kind = self.take_type()?;
                let (lane, bounds) = (self.source(lane, kind)?, self.source(bounds, kind)?);
                let value = self.source(value, kind)?;
                (
                    Collective::Shuffle(shuffle),
                    targets,
                    value,
                    self.join(lane, bounds),
                )
            }
            ("vote", [targets, vote]) => {
                let kind = self.required(&[
                    ("all", Collective::All),
                    ("any", Collective::Any),
                    ("uni", Collective::Uniform),
                    ("ballot", Collective::Ballot),
                ])?;
                self.take_type()?;
                (kind, targets, self.source(vote, Type::Predicate)?, none)
            }
            ("match" | "redux", [targets, value]) => {
                let kind = self.required(&[
                    ("any", Collective::MatchAny),
                    ("all", Collective::MatchAll),
                    ("add", Collective::Reduce(Reduction::Add)),
                    ("min", Collective::Reduce(Reduction::Min)),
                    ("max", Collective::Reduce(Reduction::Max)),
                    ("and", Collective::Reduce(Reduction::And)),
                    ("or", Collective::Reduce(Reduction::Or)),
                    ("xor", Collective::Reduce(Reduction::Xor)),
                ])?;
                let int = self.take_integer()?;
                let value = self.source(value, Type::Integer(int))?;
                let value = self.intermediate(computing(move |a, _, _| int.extend(a)), [value]);
                (kind, targets, value, none)
            }
            _ => return Err(self.unknown_form()),
        };
        let (target, predicate) = self.targets(targets)?;
        let result = self.intermediate(Operation::Warp(kind), [offer, detail, mask]);
        self.emit(Operation::Move, target, [result]);
        if let Some(predicate) = predicate {
            self.compute(predicate, [result], |result, _, _| result >> 32);
        }
        Ok(())
    }
}
