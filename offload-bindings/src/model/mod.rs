//! What a source offers to Rust. A reader fills it, the cache stores it, and the emitter writes it.

mod compiled;
mod expression;
mod kernel;
mod names;
mod options;
mod records;
mod rust_kernel;
mod types;

pub use compiled::{CATCHER, Compiled, INSTANCE, Reach};
pub(crate) use expression::{Bound, Expression, Integer, Operator, Step, Variable};
pub(crate) use kernel::{
    Entry, Flow, Form, Kernel, Limit, MappedItem, Memory, Parameter, Pointer, Role, Rule, Section,
    Supplied, Use, Uses,
};
pub(crate) use names::{Identifier, Names, camel_case, is_primitive};
pub use options::{Main, Options};
pub(crate) use records::{Constructor, FieldMark, Handle, Member, TypeName, View};
pub use rust_kernel::{RustKernel, RustNumber, RustParameter, RustSize, RustType, Share};
pub(crate) use types::{BitField, Definition, Field, Layout, NotPod, Repr, Shape, Signature, Type};

use offload_toolchain::{Diagnostic, Result};
use serde::{Deserialize, Serialize};

/// One source's functions, and the types that they need.
#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Interface {
    pub types: Vec<Definition>,
    pub functions: Vec<Function>,
    pub promises: Vec<Promise>,
    pub field_marks: Vec<FieldMark>,
    /// Only a header has the next three.
    pub constants: Vec<Constant>,
    pub globals: Vec<Global>,
    /// The symbols of the functions that it leaves out.
    pub with_cxx_linkage: Vec<String>,
    pub assumed_alignment: u64,
    pub warnings: Vec<String>,
}

impl Interface {
    pub(crate) fn store(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("JSON can hold any model")
    }

    pub(crate) fn load(stored: &[Vec<u8>]) -> Result<Vec<Self>> {
        let load = |json: &Vec<u8>| {
            let mut reader = serde_json::Deserializer::from_str(str::from_utf8(json).ok()?);
            // Each operator of a bound nests deeper, and a macro can expand to any number of them.
            reader.disable_recursion_limit();
            Self::deserialize(&mut reader).ok()
        };
        let damaged =
            || Diagnostic::new("the cached bindings are damaged").help("run `cargo clean`");
        stored
            .iter()
            .map(|json| load(json).ok_or_else(damaged))
            .collect()
    }
}

/// A marked function that a source declares and does not export.
#[derive(Deserialize, Serialize)]
pub(crate) struct Promise {
    pub name: String,
    /// A template has its whole name in place of one.
    pub symbol: String,
    pub place: String,
    pub is_inline: bool,
    pub marks: Vec<(String, Option<usize>)>,
    pub prototype: Prototype,
}

/// What a definition that never sees a declaration needs, to take its marks.
#[derive(Deserialize, Serialize)]
pub(crate) struct Prototype {
    /// The result's, and then each parameter's.
    pub types: Vec<String>,
    pub parameter_names: Vec<String>,
    /// The argument of each mark.
    pub arguments: Vec<String>,
}

/// A macro, a constant or an enumerator without a type's name.
#[derive(Deserialize, Serialize)]
pub(crate) struct Constant {
    pub name: String,
    pub comment: String,
    pub ty: ConstantType,
    /// In Rust.
    pub value: String,
}

#[derive(Deserialize, Serialize)]
pub(crate) enum ConstantType {
    Own(Type),
    /// One of Rust's, as bindgen has written it.
    Written(String),
}

/// A variable with external linkage.
#[derive(Deserialize, Serialize)]
pub(crate) struct Global {
    pub name: String,
    pub symbol: String,
    pub comment: String,
    pub ty: Type,
    pub is_const: bool,
}

/// A function with C linkage, or a marked one.
#[derive(Deserialize, Serialize)]
pub(crate) struct Function {
    pub name: String,
    pub symbol: String,
    /// Plain text, like every comment in the model.
    pub comment: String,
    /// One is empty if the parameter has no name.
    pub parameter_names: Vec<String>,
    pub signature: Signature,
    /// Whether it comes from a header, and so may be another library's.
    pub is_only_declared: bool,
    /// The name of each mark, and the parameter that it is on.
    pub marks: Vec<(String, Option<usize>)>,
    /// What its wrapper is made from, if it is marked.
    pub kernel: Option<Kernel>,
    /// The namespaces that it is in, if it has C++ linkage.
    pub namespaces: Option<Vec<String>>,
    pub instance: Option<Instance>,
}

/// What a function is of a template.
#[derive(Deserialize, Serialize)]
pub(crate) struct Instance {
    /// The template's name, with its namespaces.
    pub template: String,
    pub argument: Type,
}

impl Function {
    /// What a [`Promise`] knows it by.
    pub(crate) fn key(&self) -> &str {
        (self.instance.as_ref()).map_or(&self.symbol, |it| &it.template)
    }

    /// Puts the start of every error about its wrapper in front of `error`.
    pub(crate) fn blame(&self, error: Diagnostic) -> Diagnostic {
        let place = self.kernel.as_ref().map_or("", |it| &it.place);
        error.context(format!("{place}: cannot wrap `{}`", self.name))
    }
}
