//! What a source offers to Rust. A reader fills it, the cache stores it, and the emitter writes it.

mod expression;
mod kernel;
mod names;
mod types;

pub(crate) use expression::{Bound, Expression, Integer, Operator, Step, Variable};
pub(crate) use kernel::{Kernel, Memory, Parameter, Pointer, Role, Section, Use, Uses};
pub(crate) use names::{Identifier, Names, is_primitive};
pub(crate) use types::{BitField, Definition, Field, Layout, NotPod, Repr, Shape, Signature, Type};

use serde::{Deserialize, Serialize};

/// One source's functions, and the types that they need.
#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Interface {
    pub types: Vec<Definition>,
    pub functions: Vec<Function>,
    pub warnings: Vec<String>,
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
    /// What its wrapper is made from, if it is marked.
    pub kernel: Option<Kernel>,
}
