//! Turns users' names into identifiers that mean nothing else in Rust.

use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::fmt;

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return static struct trait true try type typeof unsafe unsized use virtual where while yield";

/// Names that cannot be raw identifiers, or that a parameter cannot shadow.
const RESERVED: &str = "_ self Self super crate None Some Ok Err";

const PRIMITIVES: &str =
    "bool char str f16 f32 f64 f128 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

fn lists(list: &str, name: &str) -> bool {
    list.contains(name) && list.split(' ').any(|word| word == name)
}

/// Whether a type of this name would hide one of Rust's own.
pub(crate) fn is_primitive(name: &str) -> bool {
    lists(PRIMITIVES, name)
}

/// `heat_sim` as `HeatSim`.
pub(crate) fn camel_case(name: &str) -> String {
    let capital = |word: &str| {
        let mut letters = word.chars();
        String::from_iter(
            letters
                .next()
                .into_iter()
                .flat_map(char::to_uppercase)
                .chain(letters),
        )
    };
    match String::from_iter(name.split(|c: char| !c.is_alphanumeric()).map(capital)) {
        camel if camel.starts_with(char::is_alphabetic) => camel,
        _ => name.to_owned(),
    }
}

/// A name that is legal in Rust. It prints with `r#` if it is a keyword.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub(crate) struct Identifier(String);

impl Identifier {
    /// The name for a person to read.
    pub(crate) fn label(&self) -> &str {
        self.0.strip_prefix("r#").unwrap_or(&self.0)
    }
}

impl fmt::Display for Identifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The identifiers of one Rust namespace.
#[derive(Default)]
pub(crate) struct Names(HashSet<String>);

impl Names {
    /// A namespace of types, in which Rust's own are taken.
    pub(crate) fn for_types() -> Self {
        Self::with(PRIMITIVES.split(' '))
    }

    pub(crate) fn with<'a>(taken: impl Iterator<Item = &'a str>) -> Self {
        Self(taken.map(str::to_owned).collect())
    }

    /// An identifier as close to `name` as Rust allows, and different from all earlier ones.
    pub(crate) fn claim(&mut self, name: &str) -> Identifier {
        let mut base = name.replace(|c: char| !c.is_alphanumeric(), "_");
        if lists(RESERVED, &base) {
            base.push('_');
        }
        let (mut name, mut number) = (base.clone(), 1);
        while !self.0.insert(name.clone()) {
            number += 1;
            name = format!("{base}_{number}");
        }
        if lists(KEYWORDS, &name) {
            name.insert_str(0, "r#");
        }
        Identifier(name)
    }
}
