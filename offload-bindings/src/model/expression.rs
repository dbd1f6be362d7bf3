//! Integer expressions of a kernel's parameters, typed by C's rules.

use super::Identifier;
use serde::{Deserialize, Serialize};
use std::fmt;

/// An integer type.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
pub(crate) struct Integer {
    pub signed: bool,
    pub bits: u64,
}

impl Integer {
    pub(crate) const INT: Self = Self::new(true, 32);
    pub(crate) const SIZE: Self = Self::new(false, usize::BITS as u64);

    pub(crate) const fn new(signed: bool, bits: u64) -> Self {
        Self { signed, bits }
    }

    pub(crate) fn holds(self, value: i128) -> bool {
        let limit = 1 << (self.bits - u64::from(self.signed));
        (if self.signed { -limit } else { 0 }..limit).contains(&value)
    }

    /// The type in which C computes with the two, which is never smaller than `int`.
    fn common(self, other: Self) -> Self {
        let wider = |a, b| std::cmp::max_by_key(a, b, |ty: &Self| (ty.bits, !ty.signed));
        wider(Self::INT, wider(self, other))
    }
}

macro_rules! operators {
    ($($precedence:literal: $($name:ident $symbol:literal),*;)*) => {
        /// A binary operator.
        #[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
        pub(crate) enum Operator { $($($name,)*)* }

        impl Operator {
            pub(crate) fn parse(symbol: &str) -> Option<Self> {
                match symbol { $($($symbol => Some(Self::$name),)*)* _ => None }
            }

            /// How C writes it, and how tightly it binds.
            pub(crate) fn syntax(self) -> (&'static str, u8) {
                match self { $($(Self::$name => ($symbol, $precedence),)*)* }
            }
        }
    };
}

// The names are those of the methods of the runtime's `Int`.
operators! {
    1: Or "||";
    2: And "&&";
    3: BitOr "|";
    4: BitXor "^";
    5: BitAnd "&";
    6: Equals "==", Differs "!=";
    7: Below "<", Above ">", AtMost "<=", AtLeast ">=";
    8: ShiftLeft "<<", ShiftRight ">>";
    9: Plus "+", Minus "-";
    10: Times "*", Over "/", Modulo "%";
}

/// The precedence of everything that binds more tightly than a binary operator.
const UNARY: u8 = 11;

/// A parameter, or a part of one. It prints as its path in Rust.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub(crate) struct Variable {
    pub parameter: Identifier,
    pub path: Vec<Step>,
    /// Its offset and type, if it is in the object behind a handle.
    pub stored: Option<(u64, Integer)>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub(crate) enum Step {
    Field(Identifier),
    BitField(Identifier),
    Index(i128),
}

impl Variable {
    pub(crate) fn new(parameter: Identifier) -> Self {
        Self {
            parameter,
            path: Vec::new(),
            stored: None,
        }
    }

    pub(crate) fn field(mut self, name: Identifier) -> Self {
        self.path.push(Step::Field(name));
        self
    }

    /// Its name for a person to read.
    pub(crate) fn label(&self) -> String {
        self.to_string().replace("r#", "")
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parameter.fmt(f)?;
        self.path.iter().try_for_each(|step| match step {
            Step::Field(name) => write!(f, ".{name}"),
            Step::BitField(name) => write!(f, ".{name}()"),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}

/// What a wrapper computes. It fails if a step leaves the range of its type.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub(crate) enum Expression {
    Constant(i128),
    Variable(Variable),
    Cast(Integer, Box<Self>),
    /// The type is the one that it is computed in. `&&` and `||` have none.
    Binary(Operator, Option<Integer>, Box<[Self; 2]>),
    /// A condition, and the values for true and for false.
    Conditional(Box<[Self; 3]>),
}

impl Expression {
    /// The parameter that it is, apart from casts.
    pub(crate) fn parameter(&self) -> Option<&Identifier> {
        match self {
            Self::Variable(variable) if variable.path.is_empty() => Some(&variable.parameter),
            Self::Cast(_, operand) => operand.parameter(),
            _ => None,
        }
    }

    /// Adds each variable that it reads to `known`, unless it is there already.
    pub(crate) fn add_variables<'a>(&'a self, known: &mut Vec<&'a Variable>) {
        match self {
            Self::Variable(variable) if !known.contains(&variable) => known.push(variable),
            Self::Variable(_) | Self::Constant(_) => {}
            Self::Cast(_, operand) => operand.add_variables(known),
            Self::Binary(_, _, both) => both.iter().for_each(|e| e.add_variables(known)),
            Self::Conditional(all) => all.iter().for_each(|e| e.add_variables(known)),
        }
    }
}

/// A start, a length or a condition: an expression, its type, and how to show it to a person.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Bound {
    pub expression: Expression,
    pub ty: Integer,
    /// It names only parameters, and leaves out casts.
    pub text: String,
    precedence: u8,
}

/// Bounds are equal if they compute the same, however they were written.
impl PartialEq for Bound {
    fn eq(&self, other: &Self) -> bool {
        self.expression == other.expression
    }
}

impl Bound {
    fn new(expression: Expression, ty: Integer, text: String, precedence: u8) -> Self {
        Self {
            expression,
            ty,
            text,
            precedence,
        }
    }

    pub(crate) fn constant(value: i128, ty: Integer) -> Self {
        Self::new(Expression::Constant(value), ty, value.to_string(), UNARY)
    }

    pub(crate) fn int(value: i128) -> Self {
        Self::constant(value, Integer::INT)
    }

    pub(crate) fn variable(variable: Variable, ty: Integer) -> Self {
        let text = variable.label();
        Self::new(Expression::Variable(variable), ty, text, UNARY)
    }

    /// Its value, if that is the same in every call.
    pub(crate) fn value(&self) -> Option<i128> {
        match self.expression {
            Expression::Constant(value) => Some(value),
            _ => None,
        }
    }

    fn operand(&self, precedence: u8) -> String {
        match self.precedence < precedence {
            true => format!("({})", self.text),
            false => self.text.clone(),
        }
    }

    /// The same value in another type, which must be able to hold it.
    pub(crate) fn cast(mut self, ty: Integer) -> Self {
        if ty != self.ty && !self.value().is_some_and(|value| ty.holds(value)) {
            self.expression = Expression::Cast(ty, Box::new(self.expression));
        }
        Self { ty, ..self }
    }

    /// `symbol` is `-`, `!`, `~` or `+`.
    pub(crate) fn unary(self, symbol: &str) -> Self {
        let text = format!("{symbol}{}", self.operand(UNARY));
        let promoted = self.ty.common(Integer::INT);
        let value = match symbol {
            "-" => Self::int(0).binary(Operator::Minus, self),
            "!" => self.binary(Operator::Equals, Self::int(0)),
            "~" => self.binary(Operator::BitXor, Self::int(-1)),
            _ => self.cast(promoted),
        };
        Self::new(value.expression, value.ty, text, UNARY)
    }

    pub(crate) fn binary(self, operator: Operator, right: Self) -> Self {
        use Operator::*;
        let (promoted, common) = (self.ty.common(Integer::INT), self.ty.common(right.ty));
        let (computed_in, ty) = match operator {
            Or | And => (None, Integer::INT),
            Equals | Differs | Below | Above | AtMost | AtLeast => (Some(common), Integer::INT),
            ShiftLeft | ShiftRight => (Some(promoted), promoted),
            _ => (Some(common), common),
        };
        let fold = |(left, right): (i128, i128)| match operator {
            Plus => left.checked_add(right),
            Minus => left.checked_sub(right),
            Times => left.checked_mul(right),
            Over if left >= 0 && right > 0 => Some(left / right),
            ShiftLeft if left >= 0 && (0..ty.bits.into()).contains(&right) => Some(left << right),
            _ => None,
        };
        let folded = self.value().zip(right.value()).and_then(fold);
        if let Some(value) = folded.filter(|value| ty.holds(*value)) {
            return Self::constant(value, ty);
        }
        let (symbol, precedence) = operator.syntax();
        let (before, after) = (self.operand(precedence), right.operand(precedence + 1));
        let operands = Box::new([self.expression, right.expression]);
        let binary = Expression::Binary(operator, computed_in, operands);
        Self::new(binary, ty, format!("{before} {symbol} {after}"), precedence)
    }

    /// `self ? yes : no`
    pub(crate) fn choose(self, yes: Self, no: Self) -> Self {
        let ty = yes.ty.common(no.ty);
        let text = format!("{} ? {} : {}", self.operand(1), yes.operand(1), no.text);
        let choice = Expression::Conditional(Box::new([self, yes, no].map(|b| b.expression)));
        Self::new(Expression::Cast(ty, Box::new(choice)), ty, text, 0)
    }
}
