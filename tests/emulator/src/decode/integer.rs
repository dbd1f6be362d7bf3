//! Integer arithmetic.

use super::Result;
use super::instruction::{Decoder, computing};
use super::types::{Integer, Type};
use crate::program::{CARRY, Operation, Register, Source};

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Low,
    High,
    Wide,
}

impl Decoder<'_, '_, '_> {
    pub(super) fn add(&mut self) -> Result {
        let int = self.take_integer()?;
        let (target, sources) = self.target_and_sources::<2>(Type::Integer(int))?;
        let subtracts = self.opcode.starts_with("sub");
        self.sum(int, subtracts, target, sources);
        Ok(())
    }

    /// `add`, `min` or `max` on two integers of 16 bits in one word.
    pub(super) fn halves(&mut self) -> Result {
        let int = Integer::new(16, self.required(&[("s16x2", true), ("u16x2", false)])?);
        let operation: fn(Integer, u64, u64) -> u64 = match self.opcode {
            "add" => |_, a, b| a + b,
            "min" => Integer::min,
            _ => Integer::max,
        };
        self.simple::<2>(Type::WORD, move |a, b, _| {
            let half =
                |at: u32| (operation(int, a >> at & 0xffff, b >> at & 0xffff) & 0xffff) << at;
            half(0) | half(16)
        })
    }

    /// The addition or subtraction that ends an instruction, with its carry or saturation.
    fn sum(&mut self, int: Integer, subtracts: bool, target: Register, [a, b]: [Source; 2]) {
        let (reads_carry, writes_carry) = (self.opcode.ends_with('c'), self.flag("cc"));
        let sign = if subtracts { -1 } else { 1 };
        if reads_carry || writes_carry {
            let carry = match reads_carry {
                true => Source::register(CARRY),
                false => Source::constant(0),
            };
            let exact = move |a: u64, b: u64, carry: u64| {
                i128::from(a & int.mask) + sign * (i128::from(b & int.mask) + i128::from(carry & 1))
            };
            // The target may be one of the sources, which the carry still needs.
            let sum = computing(move |a, b, carry| exact(a, b, carry) as u64);
            let sum = self.intermediate(sum, [a, b, carry]);
            if writes_carry {
                self.compute(CARRY, [a, b, carry], move |a, b, carry| {
                    (exact(a, b, carry) >> int.bits) as u64 & 1
                });
            }
            self.emit(Operation::Move, target, [sum]);
        } else if self.flag("sat") {
            self.compute(target, [a, b], move |a, b, _| {
                int.saturate(int.value(a) + sign * int.value(b))
            });
        } else if subtracts {
            self.compute(target, [a, b], |a, b, _| a.wrapping_sub(b));
        } else {
            self.emit(Operation::Add, target, [a, b]);
        }
    }

    pub(super) fn multiply(&mut self) -> Result {
        let int = self.take_integer()?;
        let parts = [("lo", Part::Low), ("hi", Part::High), ("wide", Part::Wide)];
        let part = self.required(&parts)?;
        let product = if self.opcode.ends_with("24") {
            let factor = Integer::new(24, int.is_signed());
            let shift = if part == Part::High { 16 } else { 0 };
            computing(move |a, b, _| ((factor.value(a) * factor.value(b)) >> shift) as u64)
        } else {
            match part {
                Part::Low => computing(|a, b, _| a.wrapping_mul(b)),
                Part::Wide => computing(move |a, b, _| int.extend(a).wrapping_mul(int.extend(b))),
                Part::High => computing(move |a, b, _| {
                    (int.value(a).wrapping_mul(int.value(b)) >> int.bits) as u64
                }),
            }
        };
        if self.opcode.starts_with("mul") {
            return self.simple_operation::<2>(Type::Integer(int), product);
        }
        let (target, [a, b, c]) = self.target_and_sources(Type::Integer(int))?;
        let product = self.intermediate(product, [a, b]);
        self.sum(int, false, target, [product, c]);
        Ok(())
    }

    pub(super) fn integer(&mut self) -> Result {
        let int = self.take_integer()?;
        let kind = Type::Integer(int);
        let signed = move |register| int.extend(register) as i64;
        let opcode = self.opcode;
        match opcode {
            // Division by zero does not trap on a GPU. It gives all ones.
            "div" if int.is_signed() => self.simple::<2>(kind, move |a, b, _| match signed(b) {
                0 => u64::MAX,
                b => signed(a).wrapping_div(b) as u64,
            }),
            "rem" if int.is_signed() => self.simple::<2>(kind, move |a, b, _| match signed(b) {
                0 => u64::MAX,
                b => signed(a).wrapping_rem(b) as u64,
            }),
            "div" => self.simple::<2>(kind, move |a, b, _| {
                (a & int.mask).checked_div(b & int.mask).unwrap_or(u64::MAX)
            }),
            "rem" => self.simple::<2>(kind, move |a, b, _| {
                (a & int.mask).checked_rem(b & int.mask).unwrap_or(u64::MAX)
            }),
            "abs" => self.simple::<1>(kind, move |a, _, _| signed(a).unsigned_abs()),
            "neg" => self.simple::<1>(kind, |a, _, _| a.wrapping_neg()),
            "min" if self.flag("relu") => {
                self.simple::<2>(kind, move |a, b, _| int.max(int.min(a, b), 0))
            }
            "max" if self.flag("relu") => {
                self.simple::<2>(kind, move |a, b, _| int.max(int.max(a, b), 0))
            }
            "min" => self.simple::<2>(kind, move |a, b, _| int.min(a, b)),
            "max" => self.simple::<2>(kind, move |a, b, _| int.max(a, b)),
            "sad" => self.simple::<3>(kind, move |a, b, c| {
                c.wrapping_add(int.rank(a).abs_diff(int.rank(b)))
            }),
            _ => Err(self.unknown_form()),
        }
    }

    pub(super) fn dot_product(&mut self) -> Result {
        let (lanes, skipped) = match self.opcode {
            "dp4a" => (4, 0),
            _ => (2, self.required(&[("lo", 0), ("hi", 2)])?),
        };
        let left = Integer::new(32 / lanes, self.take_integer()?.is_signed());
        let right = Integer::new(8, self.take_integer()?.is_signed());
        self.simple::<3>(Type::WORD, move |a, b, c| {
            (0..lanes).fold(c, |sum, lane| {
                let a = left.extend(a >> (lane * left.bits));
                sum.wrapping_add(a.wrapping_mul(right.extend(b >> ((lane + skipped) * 8))))
            })
        })
    }
}
