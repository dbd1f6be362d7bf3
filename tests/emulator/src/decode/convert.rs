//! Conversions and moves.

use super::Result;
use super::float::{ROUNDINGS, Treatment, single_bits};
use super::instruction::{Decoder, computing};
use super::types::{Integer, Type};
use crate::program::{Operation, Source};
use crate::ptx::Operand;
use crate::softfloat::{Format, Rounder, Rounding};

impl Decoder<'_, '_, '_> {
    pub(super) fn convert(&mut self) -> Result {
        if self.flag("tf32") {
            return self.convert_to_tf32();
        }
        let (to, from) = (self.take_type()?, self.take_type()?);
        match (to, from) {
            (Type::Integer(to), Type::Integer(int)) if self.flag("sat") => {
                self.simple::<1>(from, move |a, _, _| to.saturate(int.value(a)))
            }
            (Type::Integer(to), Type::Integer(int)) => {
                self.simple::<1>(from, move |a, _, _| to.extend(int.extend(a)))
            }
            (Type::Integer(to), Type::Float(format)) => self.float_to_integer(to, format),
            (Type::Float(to), Type::Integer(int)) => self.integer_to_float(to, int),
            (Type::Float(format) | Type::Packed(format), Type::Float(from)) => {
                self.float_to_float(format, matches!(to, Type::Packed(_)), from)
            }
            _ => Err(self.unknown_form()),
        }
    }

    fn whole_number_rounding(&mut self) -> Option<fn(f64) -> f64> {
        let nearest: fn(f64) -> f64 = f64::round_ties_even;
        self.choice(&[
            ("rni", nearest),
            ("rzi", f64::trunc),
            ("rmi", f64::floor),
            ("rpi", f64::ceil),
        ])
    }

    fn float_to_integer(&mut self, to: Integer, from: Format) -> Result {
        let round = self.whole_number_rounding();
        let round = round.ok_or_else(|| self.unknown_form())?;
        let mut float = Treatment::plain(from);
        float.flushes = self.flag("ftz");
        // This conversion saturates whether or not it says so.
        self.flag("sat");
        let of_nan = match from == Format::F64 || to.bits == 64 {
            true => to.extend(1 << (to.bits - 1)),
            false => 0,
        };
        self.simple::<1>(Type::Float(from), move |a, _, _| match float.read(a) {
            value if value.is_nan() => of_nan,
            value => to.saturate(round(value) as i128),
        })
    }

    fn integer_to_float(&mut self, format: Format, from: Integer) -> Result {
        let rounding = self.required(&ROUNDINGS)?;
        let mut float = Treatment::plain(format);
        (float.flushes, float.saturates) = (self.flag("ftz"), self.flag("sat"));
        let kind = Type::Integer(from);
        let fits_i64 = from.is_signed() || from.bits < 64;
        let is_native = rounding == Rounding::Nearest && !float.saturates && fits_i64;
        match format {
            Format::F64 if is_native => self.simple::<1>(kind, move |a, _, _| {
                (from.extend(a) as i64 as f64).to_bits()
            }),
            Format::F32 if is_native => self.simple::<1>(kind, move |a, _, _| {
                single_bits(from.extend(a) as i64 as f32)
            }),
            _ => self.simple::<1>(kind, move |a, _, _| {
                float.write(Rounder { format, rounding }.integer(from.value(a)))
            }),
        }
    }

    fn float_to_float(&mut self, format: Format, is_packed: bool, from: Format) -> Result {
        let round = self.whole_number_rounding();
        let rounding = self.choice(&ROUNDINGS).unwrap_or(Rounding::Nearest);
        let (mut input, mut output) = (Treatment::plain(from), Treatment::plain(format));
        if self.flag("ftz") {
            (input.flushes, output.flushes) = (from == Format::F32, format == Format::F32);
        }
        (output.saturates, output.rectifies) = (self.flag("sat"), self.flag("relu"));
        let convert = move |bits| {
            let value = input.read(bits);
            let value = round.map_or(value, |round| round(value));
            output.write(match (format, rounding) {
                (Format::F64, _) => value.to_bits(),
                (Format::F32, Rounding::Nearest) => single_bits(value as f32),
                _ => Rounder { format, rounding }.float(value),
            })
        };
        if is_packed {
            self.simple::<2>(Type::Float(from), move |a, b, _| {
                convert(a) << 16 | convert(b)
            })
        } else {
            self.simple::<1>(Type::Float(from), move |a, _, _| convert(a))
        }
    }

    fn convert_to_tf32(&mut self) -> Result {
        let rounding = match self.flag("rna") {
            true => Rounding::Away,
            false => self.required(&ROUNDINGS)?,
        };
        let (from, format) = (self.required(&[("f32", Format::F32)])?, Format::TF32);
        self.simple::<1>(Type::Float(from), move |a, _, _| {
            Rounder { format, rounding }.float(from.value(a)) << (32 - format.bits())
        })
    }

    pub(super) fn mov(&mut self) -> Result {
        let kind = self.take_type()?;
        match self.operands()? {
            [Operand::Vector(parts), whole] if !parts.is_empty() => {
                let width = kind.bits() / parts.len() as u32;
                let whole = self.source(whole, kind)?;
                for (index, part) in (0..).zip(parts) {
                    let part = self.target(part)?;
                    self.compute(part, [whole], move |a, _, _| a >> (index * width));
                }
            }
            [whole, Operand::Vector(parts)] if matches!(parts.len(), 2 | 4) => {
                let part_type = Integer::new(kind.bits() / parts.len() as u32, false);
                let mut joined = Source::constant(0);
                for part in parts.iter().rev() {
                    let part = self.source(part, Type::Integer(part_type))?;
                    let append = move |high, low, _| high << part_type.bits | low & part_type.mask;
                    joined = self.intermediate(computing(append), [joined, part]);
                }
                let whole = self.target(whole)?;
                self.emit(Operation::Move, whole, [joined]);
            }
            _ => self.simple_operation::<1>(kind, Operation::Move)?,
        }
        Ok(())
    }
}
