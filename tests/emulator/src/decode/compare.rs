//! Comparisons, and choices that follow from them.

use super::Result;
use super::float::{Treatment, by_lane, nearest};
use super::instruction::{Decoder, computing};
use super::types::Type;
use crate::program::{Operation, Source};
use crate::softfloat::Format;

// A relation is the set of outcomes for which it holds.
const LESS: u64 = 1;
const EQUAL: u64 = 2;
const GREATER: u64 = 4;
const UNORDERED: u64 = 8;

const RELATIONS: [(&str, u64); 18] = [
    ("eq", EQUAL),
    ("ne", LESS | GREATER),
    ("lt", LESS),
    ("le", LESS | EQUAL),
    ("gt", GREATER),
    ("ge", GREATER | EQUAL),
    ("lo", LESS),
    ("ls", LESS | EQUAL),
    ("hi", GREATER),
    ("hs", GREATER | EQUAL),
    ("equ", UNORDERED | EQUAL),
    ("neu", UNORDERED | LESS | GREATER),
    ("ltu", UNORDERED | LESS),
    ("leu", UNORDERED | LESS | EQUAL),
    ("gtu", UNORDERED | GREATER),
    ("geu", UNORDERED | GREATER | EQUAL),
    ("num", LESS | EQUAL | GREATER),
    ("nan", UNORDERED),
];

#[inline]
fn holds<T: PartialOrd>(relation: u64, a: T, b: T) -> u64 {
    let outcome = a.partial_cmp(&b).map_or(3, |order| order as i32 + 1);
    relation >> outcome & 1
}

impl Decoder<'_, '_, '_> {
    pub(super) fn compare(&mut self) -> Result {
        let result = match self.opcode {
            "set" => self.take_type()?,
            _ => Type::Predicate,
        };
        let kind = self.take_type()?;
        let comparison = self.comparison(kind)?;
        let and: fn(u64, u64) -> u64 = |a, b| a & b;
        let join = self.choice(&[("and", and), ("or", |a, b| a | b), ("xor", |a, b| a ^ b)]);
        let (targets, a, b, other) = match (self.all_operands(), join) {
            ([targets, a, b], None) => (targets, a, b, Source::constant(1)),
            ([targets, a, b, c], Some(_)) => (targets, a, b, self.source(c, Type::Predicate)?),
            _ => return Err(self.unknown_form()),
        };
        let (first, second) = self.targets(targets)?;
        let sources = [self.source(a, kind)?, self.source(b, kind)?];
        if result == Type::Predicate && join.is_none() && second.is_none() {
            self.emit(comparison, first, sources);
            return Ok(());
        }

        let outcome = self.intermediate(comparison, sources);
        let sources = [outcome, self.intermediate(Operation::Move, [other])];
        let (join, is_packed) = (join.unwrap_or(and), matches!(kind, Type::Packed(_)));
        let truth = match result {
            Type::Float(format) | Type::Packed(format) => nearest(format).float(1.0),
            _ => u64::MAX,
        };
        self.compute(first, sources, move |outcome, other, _| {
            let lane = |outcome| (join(outcome, other) & 1) * truth;
            match is_packed {
                true => lane(outcome) & 0xffff | lane(outcome >> 16) << 16,
                false => lane(outcome),
            }
        });
        if let Some(second) = second {
            self.compute(second, sources, move |outcome, other, _| {
                join(if is_packed { outcome >> 16 } else { !outcome }, other)
            });
        }
        Ok(())
    }

    fn comparison(&mut self, kind: Type) -> Result<Operation> {
        let relation = self.required(&RELATIONS)?;
        Ok(match kind {
            Type::Integer(int) => {
                computing(move |a, b, _| holds(relation, int.rank(a), int.rank(b)))
            }
            Type::Float(format) | Type::Packed(format) => {
                let mut float = Treatment::plain(format);
                float.flushes = self.flag("ftz");
                computing(by_lane(kind, move |a, b, _| {
                    holds(relation, float.read(a), float.read(b))
                }))
            }
            Type::Predicate => return Err(self.unknown_form()),
        })
    }

    pub(super) fn select(&mut self) -> Result {
        let kind = self.take_type()?;
        let [target, a, b, c] = self.operands()?;
        let (chooser, choice) = match self.opcode {
            "selp" => (
                Type::Predicate,
                computing(|a, b, c| if c & 1 == 1 { a } else { b }),
            ),
            _ => match self.take_type()? {
                chooser @ Type::Float(Format::F32) => {
                    let mut float = Treatment::plain(Format::F32);
                    float.flushes = self.flag("ftz");
                    let choice = move |a, b, c| if float.read(c) >= 0.0 { a } else { b };
                    (chooser, computing(choice))
                }
                chooser => (
                    chooser,
                    computing(|a, b, c| if c as i32 >= 0 { a } else { b }),
                ),
            },
        };
        let sources = [
            self.source(a, kind)?,
            self.source(b, kind)?,
            self.source(c, chooser)?,
        ];
        let target = self.target(target)?;
        self.emit(choice, target, sources);
        Ok(())
    }

    pub(super) fn classify(&mut self) -> Result {
        let kind @ Type::Float(format) = self.take_type()? else {
            return Err(self.unknown_form());
        };
        let finite: fn(f64, bool) -> bool = |x, _| x.is_finite();
        let test = self.required(&[
            ("finite", finite),
            ("infinite", |x, _| x.is_infinite()),
            ("number", |x, _| !x.is_nan()),
            ("notanumber", |x, _| x.is_nan()),
            // PTX counts zero as normal.
            ("normal", |x, is_subnormal| x.is_finite() && !is_subnormal),
            ("subnormal", |_, is_subnormal| is_subnormal),
        ])?;
        self.simple::<1>(kind, move |a, _, _| {
            let value = format.value(a);
            test(value, value != 0.0 && a & format.infinity() == 0).into()
        })
    }
}
