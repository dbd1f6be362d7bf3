//! An integer expression of C, as the Rust that computes it with every step checked.

use crate::bindings::clang::{Kind, Type};
use crate::bindings::types::is_signed;
use std::fmt;

/// An integer type of C. It prints as Rust's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Integer {
    pub signed: bool,
    pub bits: u64,
}

impl Integer {
    pub(super) const INT: Self = Self {
        signed: true,
        bits: 32,
    };
    pub(super) const SIZE: Self = Self {
        signed: false,
        bits: usize::BITS as u64,
    };

    pub(super) fn of(ty: Type) -> Option<Self> {
        let is_integer = matches!(
            ty.canonical().kind(),
            Kind::Bool | Kind::Char { .. } | Kind::Integer { .. } | Kind::Enum
        );
        let bits = ty.size().filter(|size| is_integer && *size <= 8)? * 8;
        Some(Self {
            signed: is_signed(ty),
            bits,
        })
    }

    pub(super) fn holds(self, value: i128) -> bool {
        let limit = 1 << (self.bits - u64::from(self.signed));
        (if self.signed { -limit } else { 0 }..limit).contains(&value)
    }

    fn promoted(self) -> Self {
        if self.bits < Self::INT.bits {
            Self::INT
        } else {
            self
        }
    }

    /// The type in which C computes with the two.
    fn common(self, other: Self) -> Self {
        std::cmp::max_by_key(self.promoted(), other.promoted(), |ty| {
            (ty.bits, !ty.signed)
        })
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.signed { 'i' } else { 'u' }, self.bits)
    }
}

/// Each binary operator's precedence, and its method of the runtime's `Int`.
const BINARY: [(&str, u8, &str); 18] = [
    ("||", 1, "or"),
    ("&&", 2, "and"),
    ("|", 3, "bit_or"),
    ("^", 4, "bit_xor"),
    ("&", 5, "bit_and"),
    ("==", 6, "equals"),
    ("!=", 6, "differs"),
    ("<", 7, "below"),
    (">", 7, "above"),
    ("<=", 7, "at_most"),
    (">=", 7, "at_least"),
    ("<<", 8, "shift_left"),
    (">>", 8, "shift_right"),
    ("+", 9, "plus"),
    ("-", 9, "minus"),
    ("*", 10, "times"),
    ("/", 10, "over"),
    ("%", 10, "modulo"),
];
const UNARY: u8 = 11;

/// How tightly `operator` binds, if it is a binary one.
pub(super) fn precedence(operator: &str) -> Option<u8> {
    BINARY
        .iter()
        .find(|entry| entry.0 == operator)
        .map(|entry| entry.1)
}

#[derive(Clone)]
pub(super) struct Value {
    /// A Rust expression of the type `Int`.
    pub code: String,
    /// The expression for a reader who knows only the parameters.
    pub text: String,
    precedence: u8,
    pub ty: Integer,
    pub constant: Option<i128>,
    /// The parameter that it is, apart from casts.
    pub parameter: Option<usize>,
    /// The parameters and fields that it reads, as Rust expressions.
    pub reads: Vec<String>,
}

impl Value {
    pub(super) fn constant(value: i128, ty: Integer) -> Self {
        Self {
            code: format!("Int::of({value})"),
            text: value.to_string(),
            precedence: UNARY,
            ty,
            constant: Some(value),
            parameter: None,
            reads: Vec::new(),
        }
    }

    /// A parameter, or one of its fields.
    pub(super) fn variable(rust: String, ty: Integer, parameter: Option<usize>) -> Self {
        Self {
            code: format!("Int::of({rust} as i128)"),
            text: rust.replace("r#", ""),
            precedence: UNARY,
            ty,
            constant: None,
            parameter,
            reads: vec![rust],
        }
    }

    fn operand(&self, precedence: u8) -> String {
        if self.precedence < precedence {
            format!("({})", self.text)
        } else {
            self.text.clone()
        }
    }

    /// The same value in another type, which must be able to hold it.
    pub(super) fn cast(self, ty: Integer) -> Self {
        match self.constant {
            Some(value) if ty.holds(value) => Self { ty, ..self },
            _ if ty == self.ty => self,
            _ => Self {
                code: format!("{}.to::<{ty}>()", self.code),
                constant: None,
                ty,
                ..self
            },
        }
    }

    pub(super) fn unary(self, operator: &str) -> Self {
        let (text, ty) = (
            format!("{operator}{}", self.operand(UNARY)),
            self.ty.promoted(),
        );
        let zero = Self::constant(0, Integer::INT);
        let value = match operator {
            "-" => zero.binary("-", self),
            "!" => self.binary("==", zero),
            "~" => self.binary("^", Self::constant(-1, Integer::INT)),
            _ => self.cast(ty),
        };
        Self {
            text,
            precedence: UNARY,
            ..value
        }
    }

    pub(super) fn binary(self, operator: &str, right: Self) -> Self {
        let (_, precedence, method) = BINARY
            .into_iter()
            .find(|entry| entry.0 == operator)
            .unwrap_or(BINARY[0]);
        let (computed_in, is_truth) = match operator {
            "<<" | ">>" => (self.ty.promoted(), false),
            _ => (
                self.ty.common(right.ty),
                matches!(precedence, 1 | 2 | 6 | 7),
            ),
        };
        let ty = if is_truth { Integer::INT } else { computed_in };
        let folded = self
            .constant
            .zip(right.constant)
            .and_then(|(left, right)| match operator {
                "+" => left.checked_add(right),
                "-" => left.checked_sub(right),
                "*" => left.checked_mul(right),
                "/" if left >= 0 && right > 0 => Some(left / right),
                "<<" if left >= 0 && (0..ty.bits.into()).contains(&right) => Some(left << right),
                _ => None,
            });
        if let Some(value) = folded.filter(|value| ty.holds(*value)) {
            return Self::constant(value, ty);
        }
        let turbofish = if precedence > 2 {
            format!("::<{computed_in}>")
        } else {
            String::new()
        };
        Self {
            code: format!("{}.{method}{turbofish}({})", self.code, right.code),
            text: format!(
                "{} {operator} {}",
                self.operand(precedence),
                right.operand(precedence + 1)
            ),
            precedence,
            ty,
            constant: None,
            parameter: None,
            reads: [self.reads, right.reads].concat(),
        }
    }

    /// `self ? yes : no`
    pub(super) fn choose(self, yes: Self, no: Self) -> Self {
        let ty = yes.ty.common(no.ty);
        Self {
            code: format!(
                "{}.choose({}, {}).to::<{ty}>()",
                self.code, yes.code, no.code
            ),
            text: format!("{} ? {} : {}", self.operand(1), yes.operand(1), no.text),
            precedence: 0,
            ty,
            constant: None,
            parameter: None,
            reads: [self.reads, yes.reads, no.reads].concat(),
        }
    }

    /// The text of `self + other`.
    pub(super) fn sum_text(&self, other: &Self) -> String {
        match self.constant {
            Some(0) => other.text.clone(),
            _ => self.clone().binary("+", other.clone()).text,
        }
    }
}

/// An integer literal, with the type that C gives it.
pub(super) fn literal(token: &str) -> Option<Value> {
    if let [b'\'', character, b'\''] = token.as_bytes() {
        return Some(Value::constant((*character).into(), Integer::INT));
    }
    let token = token.to_ascii_lowercase();
    let digits = token.trim_end_matches(['u', 'l', 'z']);
    let suffix = &token[digits.len()..];
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', _, ..] => (8, digits),
        _ => (10, digits),
    };
    let value = u64::from_str_radix(digits, radix).ok()?.into();
    let is_unsigned = suffix.contains('u');
    [(true, 32), (false, 32), (true, 64), (false, 64)]
        .map(|(signed, bits)| Integer { signed, bits })
        .into_iter()
        .filter(|ty| ty.bits == 64 || !suffix.contains(['l', 'z']))
        .filter(|ty| {
            if ty.signed {
                !is_unsigned
            } else {
                is_unsigned || radix != 10 || ty.bits == 64
            }
        })
        .find(|ty| ty.holds(value))
        .map(|ty| Value::constant(value, ty))
}
