//! Floating-point arithmetic.

use super::Result;
use super::instruction::Decoder;
use super::types::Type;
use crate::softfloat::{Format, Rounder, Rounding};

pub(super) const ROUNDINGS: [(&str, Rounding); 4] = [
    ("rn", Rounding::Nearest),
    ("rz", Rounding::Zero),
    ("rm", Rounding::Down),
    ("rp", Rounding::Up),
];

/// What modifiers do to a float on its way into or out of an instruction.
#[derive(Clone, Copy)]
pub(super) struct Treatment {
    pub(super) format: Format,
    pub(super) flushes: bool,
    /// To between 0 and 1.
    pub(super) saturates: bool,
    /// Negative results become 0.
    pub(super) rectifies: bool,
}

impl Treatment {
    pub(super) fn plain(format: Format) -> Self {
        Self {
            format,
            flushes: false,
            saturates: false,
            rectifies: false,
        }
    }

    fn is_plain(self) -> bool {
        !(self.flushes || self.saturates || self.rectifies)
    }

    #[inline]
    fn flush(self, bits: u64) -> u64 {
        if self.flushes {
            self.format.flush(bits)
        } else {
            bits
        }
    }

    #[inline]
    pub(super) fn read(self, bits: u64) -> f64 {
        self.format.value(self.flush(bits))
    }

    pub(super) fn write(self, bits: u64) -> u64 {
        let bits = self.flush(bits);
        if !(self.saturates || self.rectifies) {
            return bits;
        }
        match self.format.value(bits) {
            ..=0.0 => 0,
            1.0.. if self.saturates => nearest(self.format).float(1.0),
            value if value.is_nan() && self.saturates => 0,
            _ => bits,
        }
    }
}

pub(super) fn nearest(format: Format) -> Rounder {
    let rounding = Rounding::Nearest;
    Rounder { format, rounding }
}

/// Applies a formula to each half of a packed type, or to the whole of another.
pub(super) fn by_lane(
    kind: Type,
    formula: impl Fn(u64, u64, u64) -> u64,
) -> impl Fn(u64, u64, u64) -> u64 {
    let (is_packed, half) = (matches!(kind, Type::Packed(_)), kind.bits() / 2);
    let low = move |bits: u64| bits & ((1 << half) - 1);
    move |a, b, c| match is_packed {
        true => {
            low(formula(low(a), low(b), low(c))) | formula(a >> half, b >> half, c >> half) << half
        }
        false => formula(a, b, c),
    }
}

fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

pub(super) fn single_bits(value: f32) -> u64 {
    if value.is_nan() {
        Format::F32.nan()
    } else {
        value.to_bits().into()
    }
}

impl Decoder<'_, '_, '_> {
    pub(super) fn float(&mut self) -> Result {
        let kind = self.take_type()?;
        let (Type::Float(format) | Type::Packed(format)) = kind else {
            return Err(self.unknown_form());
        };
        let mut treatment = Treatment::plain(format);
        treatment.flushes = self.flag("ftz");
        let (opcode, sign) = (self.opcode, format.sign());
        match opcode {
            "abs" => self.simple::<1>(
                kind,
                by_lane(kind, move |a, _, _| treatment.flush(a) & !sign),
            ),
            "neg" => self.simple::<1>(
                kind,
                by_lane(kind, move |a, _, _| treatment.flush(a) ^ sign),
            ),
            "copysign" => self.simple::<2>(kind, move |a, b, _| a & sign | b & !sign),
            "min" | "max" => self.extreme(kind, treatment),
            "div" if self.any_of(&["approx", "full"]) => self.rounded(kind, treatment),
            _ if self.flag("approx") => self.approximate(kind, treatment),
            _ => self.rounded(kind, treatment),
        }
    }

    fn rounded(&mut self, kind: Type, mut treatment: Treatment) -> Result {
        let rounding = self.choice(&ROUNDINGS).unwrap_or(Rounding::Nearest);
        (treatment.saturates, treatment.rectifies) = (self.flag("sat"), self.flag("relu"));
        if rounding == Rounding::Nearest && treatment.is_plain() {
            macro_rules! native {
                ($read:path, $write:path) => {
                    match self.opcode {
                        "add" => self.simple::<2>(kind, |a, b, _| $write($read(a) + $read(b))),
                        "sub" => self.simple::<2>(kind, |a, b, _| $write($read(a) - $read(b))),
                        "mul" => self.simple::<2>(kind, |a, b, _| $write($read(a) * $read(b))),
                        "div" => self.simple::<2>(kind, |a, b, _| $write($read(a) / $read(b))),
                        "rcp" => self.simple::<1>(kind, |a, _, _| $write($read(a).recip())),
                        "sqrt" => self.simple::<1>(kind, |a, _, _| $write($read(a).sqrt())),
                        "fma" | "mad" => self.simple::<3>(kind, |a, b, c| {
                            $write($read(a).mul_add($read(b), $read(c)))
                        }),
                        _ => Err(self.unknown_form()),
                    }
                };
            }
            match kind {
                Type::Float(Format::F32) => return native!(single, single_bits),
                Type::Float(Format::F64) => return native!(f64::from_bits, f64::to_bits),
                _ => {}
            }
        }
        let (arity, formula): (_, fn(Rounder, [f64; 3]) -> u64) = match self.opcode {
            "add" => (2, |rounder, [a, b, _]| rounder.fma(a, 1.0, b)),
            "sub" => (2, |rounder, [a, b, _]| rounder.fma(a, 1.0, -b)),
            "mul" => (2, |rounder, [a, b, _]| rounder.mul(a, b)),
            "div" => (2, |rounder, [a, b, _]| rounder.div(a, b)),
            "rcp" => (1, |rounder, [a, _, _]| rounder.div(1.0, a)),
            "sqrt" => (1, |rounder, [a, _, _]| rounder.sqrt(a)),
            "fma" | "mad" => (3, |rounder, [a, b, c]| rounder.fma(a, b, c)),
            _ => return Err(self.unknown_form()),
        };
        let format = treatment.format;
        let formula = by_lane(kind, move |a, b, c| {
            let operands = [a, b, c].map(|bits| treatment.read(bits));
            treatment.write(formula(Rounder { format, rounding }, operands))
        });
        match arity {
            1 => self.simple::<1>(kind, formula),
            2 => self.simple::<2>(kind, formula),
            _ => self.simple::<3>(kind, formula),
        }
    }

    /// The result is the nearest one, which is inside the error that PTX allows.
    fn approximate(&mut self, kind: Type, treatment: Treatment) -> Result {
        let function: fn(f64) -> f64 = match self.opcode {
            "rcp" => f64::recip,
            "sqrt" => f64::sqrt,
            "rsqrt" => |x| x.sqrt().recip(),
            "sin" => f64::sin,
            "cos" => f64::cos,
            "lg2" => f64::log2,
            "ex2" => f64::exp2,
            "tanh" => f64::tanh,
            _ => return Err(self.unknown_form()),
        };
        // The quick forms for doubles read and write only the high word.
        let is_coarse = treatment.format == Format::F64 && treatment.flushes;
        let kept = if is_coarse { u64::MAX << 32 } else { u64::MAX };
        let formula = move |a: u64, _, _| {
            let value = function(treatment.read(a & kept));
            treatment.write(nearest(treatment.format).float(value)) & kept
        };
        self.simple::<1>(kind, by_lane(kind, formula))
    }

    fn extreme(&mut self, kind: Type, treatment: Treatment) -> Result {
        let (wants_least, keeps_nan) = (self.opcode == "min", self.flag("NaN"));
        let formula = move |a, b, _| {
            let (x, y) = (treatment.read(a), treatment.read(b));
            treatment.flush(match (x.is_nan(), y.is_nan()) {
                (false, false) if x.total_cmp(&y).is_le() == wants_least => a,
                (false, false) => b,
                (false, true) if !keeps_nan => a,
                (true, false) if !keeps_nan => b,
                _ => treatment.format.nan(),
            })
        };
        self.simple::<2>(kind, by_lane(kind, formula))
    }
}
