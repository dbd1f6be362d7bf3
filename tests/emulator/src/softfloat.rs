//! Correctly rounded arithmetic in any format and direction. Rust has only round-to-nearest.
//!
//! Operands are `f64`, which holds every value of every format. Results are the format's bits.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    Nearest,
    /// To nearest, with ties away from zero.
    Away,
    Zero,
    Down,
    Up,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

impl Format {
    pub(crate) const F16: Self = Self::new(5, 10);
    pub(crate) const BF16: Self = Self::new(8, 7);
    pub(crate) const TF32: Self = Self::new(8, 10);
    pub(crate) const F32: Self = Self::new(8, 23);
    pub(crate) const F64: Self = Self::new(11, 52);

    const fn new(exponent_bits: u32, fraction_bits: u32) -> Self {
        Self {
            exponent_bits,
            fraction_bits,
        }
    }

    pub(crate) fn bits(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    pub(crate) fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub(crate) fn infinity(self) -> u64 {
        ((1 << self.exponent_bits) - 1) << self.fraction_bits
    }

    /// The NaN that NVIDIA's GPUs make.
    pub(crate) fn nan(self) -> u64 {
        if self == Self::F64 {
            0xfff8 << 48
        } else {
            self.sign() - 1
        }
    }

    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1))
    }

    /// Turns a subnormal number into a zero of its sign.
    pub(crate) fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 {
            bits & self.sign()
        } else {
            bits
        }
    }

    #[inline]
    pub(crate) fn value(self, bits: u64) -> f64 {
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::F32 => f32::from_bits(bits as u32).into(),
            _ => {
                let magnitude = match (bits & (self.sign() - 1)).cmp(&self.infinity()) {
                    std::cmp::Ordering::Greater => f64::NAN,
                    std::cmp::Ordering::Equal => f64::INFINITY,
                    std::cmp::Ordering::Less => {
                        let exact = self.unpack(bits);
                        exact.mantissa as f64 * 2f64.powi(exact.exponent)
                    }
                };
                magnitude.copysign(if bits & self.sign() == 0 { 1.0 } else { -1.0 })
            }
        }
    }

    fn unpack(self, bits: u64) -> Exact {
        let biased = ((bits & self.infinity()) >> self.fraction_bits) as i32;
        let one = 1 << self.fraction_bits;
        Exact {
            is_negative: bits & self.sign() != 0,
            mantissa: (bits & (one - 1) | if biased == 0 { 0 } else { one }).into(),
            exponent: biased.max(1) - 1 + self.least_exponent() - self.fraction_bits as i32,
        }
    }
}

/// `mantissa * 2^exponent`. Where bits were lost, the lowest is set, far below the rounding place.
#[derive(Clone, Copy)]
struct Exact {
    is_negative: bool,
    mantissa: u128,
    exponent: i32,
}

impl Exact {
    fn of(value: f64) -> Self {
        Format::F64.unpack(value.to_bits())
    }

    fn product(a: f64, b: f64) -> Self {
        let (a, b) = (Self::of(a), Self::of(b));
        Self {
            is_negative: a.is_negative != b.is_negative,
            mantissa: a.mantissa * b.mantissa,
            exponent: a.exponent + b.exponent,
        }
    }

    /// The same number, which is not zero, with its highest bit at `place`.
    fn with_top_bit_at(self, place: u32) -> Self {
        let shift = place - self.mantissa.ilog2();
        Self {
            mantissa: self.mantissa << shift,
            exponent: self.exponent - shift as i32,
            ..self
        }
    }

    fn plus(self, other: Self, rounding: Rounding) -> Self {
        let mut sum = match (self.mantissa, other.mantissa) {
            (0, _) => other,
            (_, 0) => self,
            _ => {
                let mut terms = [self, other].map(|term| term.with_top_bit_at(125));
                terms.sort_by_key(|term| (term.exponent, term.mantissa));
                let [small, large] = terms;
                let shift = (large.exponent - small.exponent).min(127) as u32;
                let is_inexact = small.mantissa.trailing_zeros() < shift;
                let aligned = small.mantissa >> shift | u128::from(is_inexact);
                let mantissa = if small.is_negative == large.is_negative {
                    large.mantissa + aligned
                } else {
                    large.mantissa - aligned
                };
                Self { mantissa, ..large }
            }
        };
        if sum.mantissa == 0 && self.is_negative != other.is_negative {
            sum.is_negative = rounding == Rounding::Down;
        }
        sum
    }
}

/// A format, and how results get into it.
#[derive(Clone, Copy)]
pub(crate) struct Rounder {
    pub(crate) format: Format,
    pub(crate) rounding: Rounding,
}

impl Rounder {
    fn round(self, exact: Exact) -> u64 {
        let Self { format, rounding } = self;
        let sign = if exact.is_negative { format.sign() } else { 0 };
        let Some(top) = exact.mantissa.checked_ilog2() else {
            return sign;
        };
        let exponent = (top as i32 + exact.exponent).max(format.least_exponent());
        let shift = exponent - format.fraction_bits as i32 - exact.exponent;
        // What is dropped is a fraction of the last place kept, scaled so that a half is `HALF`.
        const HALF: u128 = 1 << 127;
        let (kept, dropped) = match shift {
            ..=0 => (exact.mantissa << -shift, 0),
            1..128 => (exact.mantissa >> shift, exact.mantissa << (128 - shift)),
            _ => (0, 1),
        };
        let may_grow = match rounding {
            Rounding::Nearest | Rounding::Away => true,
            Rounding::Zero => false,
            Rounding::Down => exact.is_negative,
            Rounding::Up => !exact.is_negative,
        };
        let grows = match rounding {
            Rounding::Nearest => dropped > HALF || dropped == HALF && kept % 2 == 1,
            Rounding::Away => dropped >= HALF,
            _ => may_grow && dropped != 0,
        };
        // The leading one of `kept` carries into the exponent.
        let scale = ((exponent - format.least_exponent()) as u128) << format.fraction_bits;
        let largest = format.infinity() - u64::from(!may_grow);
        sign | (scale + kept + u128::from(grows)).min(largest.into()) as u64
    }

    pub(crate) fn float(self, value: f64) -> u64 {
        if value.is_nan() {
            self.format.nan()
        } else if value.is_infinite() {
            self.format.infinity() | if value < 0.0 { self.format.sign() } else { 0 }
        } else {
            self.round(Exact::of(value))
        }
    }

    pub(crate) fn integer(self, value: i128) -> u64 {
        self.round(Exact {
            is_negative: value < 0,
            mantissa: value.unsigned_abs(),
            exponent: 0,
        })
    }

    pub(crate) fn mul(self, a: f64, b: f64) -> u64 {
        if !(a.is_finite() && b.is_finite()) {
            return self.float(a * b);
        }
        self.round(Exact::product(a, b))
    }

    pub(crate) fn fma(self, a: f64, b: f64, c: f64) -> u64 {
        if !(a.is_finite() && b.is_finite() && c.is_finite()) {
            return self.float(a.mul_add(b, c));
        }
        self.round(Exact::product(a, b).plus(Exact::of(c), self.rounding))
    }

    pub(crate) fn div(self, a: f64, b: f64) -> u64 {
        if !(a.is_finite() && b.is_finite()) || a == 0.0 || b == 0.0 {
            return self.float(a / b);
        }
        let a = Exact::of(a).with_top_bit_at(126);
        let b = Exact::of(b).with_top_bit_at(52);
        let is_inexact = !a.mantissa.is_multiple_of(b.mantissa);
        self.round(Exact {
            is_negative: a.is_negative != b.is_negative,
            mantissa: (a.mantissa / b.mantissa) | u128::from(is_inexact),
            exponent: a.exponent - b.exponent,
        })
    }

    pub(crate) fn sqrt(self, a: f64) -> u64 {
        if !a.is_finite() || a <= 0.0 {
            return self.float(a.sqrt());
        }
        let a = Exact::of(a).with_top_bit_at(124);
        let square = a.mantissa << (a.exponent & 1);
        let root = square.isqrt();
        self.round(Exact {
            is_negative: false,
            mantissa: root | u128::from(root * root != square),
            exponent: a.exponent >> 1,
        })
    }
}
