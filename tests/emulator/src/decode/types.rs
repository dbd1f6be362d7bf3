//! The types that instructions name.

use crate::ptx::Operand;
use crate::softfloat::Format;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Type {
    Predicate,
    /// Signed, unsigned or plain bits.
    Integer(Integer),
    Float(Format),
    /// Two floats.
    Packed(Format),
}

impl Type {
    pub(super) const WORD: Self = Self::Integer(Integer::new(32, false));

    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "pred" => Self::Predicate,
            "f16" => Self::Float(Format::F16),
            "bf16" => Self::Float(Format::BF16),
            "f32" => Self::Float(Format::F32),
            "f64" => Self::Float(Format::F64),
            "f32x2" => Self::Packed(Format::F32),
            "f16x2" => Self::Packed(Format::F16),
            "bf16x2" => Self::Packed(Format::BF16),
            _ => match name.split_at_checked(1)? {
                (kind @ ("b" | "s" | "u"), bits @ ("8" | "16" | "32" | "64")) => {
                    Self::Integer(Integer::new(bits.parse().ok()?, kind == "s"))
                }
                _ => return None,
            },
        })
    }

    pub(super) fn bits(self) -> u32 {
        match self {
            Self::Predicate => 1,
            Self::Integer(integer) => integer.bits,
            Self::Float(format) => format.bits(),
            Self::Packed(format) => 2 * format.bits(),
        }
    }

    /// The bits of a number that is written where this type is expected.
    pub(super) fn literal(self, operand: &Operand<'_>) -> Option<u64> {
        Some(match (operand, self) {
            (Operand::Integer(value), Self::Predicate) => (*value != 0).into(),
            (Operand::Single(bits), Self::Float(Format::F64)) => {
                f64::from(f32::from_bits(*bits)).to_bits()
            }
            (Operand::Double(bits), Self::Float(Format::F32)) => {
                (f64::from_bits(*bits) as f32).to_bits().into()
            }
            (Operand::Single(bits), _) => (*bits).into(),
            (Operand::Integer(bits) | Operand::Double(bits), _) => *bits,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Integer {
    pub(super) bits: u32,
    pub(super) mask: u64,
    /// The sign bit, or 0 for an unsigned type.
    sign: u64,
}

impl Integer {
    pub(super) const fn new(bits: u32, is_signed: bool) -> Self {
        Self {
            bits,
            mask: u64::MAX >> (64 - bits),
            sign: (is_signed as u64) << (bits - 1),
        }
    }

    pub(super) fn is_signed(self) -> bool {
        self.sign != 0
    }

    /// A key whose unsigned order is this type's order.
    #[inline]
    pub(super) fn rank(self, register: u64) -> u64 {
        register & self.mask ^ self.sign
    }

    /// The value in a register, extended to 64 bits.
    #[inline]
    pub(super) fn extend(self, register: u64) -> u64 {
        self.rank(register).wrapping_sub(self.sign)
    }

    #[inline]
    pub(super) fn value(self, register: u64) -> i128 {
        i128::from(self.rank(register)) - i128::from(self.sign)
    }

    pub(super) fn saturate(self, value: i128) -> u64 {
        value.clamp(-i128::from(self.sign), (self.mask ^ self.sign).into()) as u64
    }

    pub(super) fn min(self, a: u64, b: u64) -> u64 {
        if self.rank(a) <= self.rank(b) { a } else { b }
    }

    pub(super) fn max(self, a: u64, b: u64) -> u64 {
        if self.rank(a) >= self.rank(b) { a } else { b }
    }
}
