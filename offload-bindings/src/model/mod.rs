//! What a source offers to Rust. A reader fills it, the cache stores it, and the emitter writes it.

mod compiled;
mod expression;
mod kernel;
mod names;
mod types;

pub use compiled::{Compiled, Reach};
pub(crate) use expression::{Bound, Expression, Integer, Operator, Step, Variable};
pub(crate) use kernel::{
    Flow, Kernel, Limit, MappedItem, Memory, Parameter, Pointer, Role, Rule, Section, Use, Uses,
};
pub(crate) use names::{Identifier, Names, is_primitive};
pub(crate) use types::{BitField, Definition, Field, Layout, NotPod, Repr, Shape, Signature, Type};

use serde::{Deserialize, Serialize};

/// One source's functions, and the types that they need.
#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Interface {
    pub types: Vec<Definition>,
    pub functions: Vec<Function>,
    pub promises: Vec<Promise>,
    pub assumed_alignment: u64,
    pub warnings: Vec<String>,
}

/// A marked function that a source declares and does not export.
#[derive(Deserialize, Serialize)]
pub(crate) struct Promise {
    pub name: String,
    pub symbol: String,
    pub place: String,
    pub is_inline: bool,
    pub marks: Vec<(String, Option<usize>)>,
}

/// A function with C linkage.
#[derive(Deserialize, Serialize)]
pub(crate) struct Function {
    pub name: String,
    pub symbol: String,
    /// Plain text, like every comment in the model.
    pub comment: String,
    /// One is empty if the parameter has no name.
    pub parameter_names: Vec<String>,
    pub signature: Signature,
    /// The name of each mark, and the parameter that it is on.
    pub marks: Vec<(String, Option<usize>)>,
    /// What its wrapper is made from, if it is marked.
    pub kernel: Option<Kernel>,
}
