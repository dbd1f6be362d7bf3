//! The two kinds of struct that hold pointers: one whose arrays Rust lends, and one that C keeps.

use super::{Parameter, Role, Type};
use offload_toolchain::Diagnostic;
use serde::{Deserialize, Serialize};

/// What a struct is called. The instances of a template share all of it.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct TypeName {
    pub namespaces: Vec<String>,
    pub name: String,
    pub comment: String,
}

/// A struct whose pointers have lengths, as one function uses it.
#[derive(Deserialize, Serialize)]
pub(crate) struct View {
    pub name: TypeName,
    pub is_by_value: bool,
    /// Whether the caller sees what C writes to its other members.
    pub is_writable: bool,
    pub members: Vec<Member>,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Member {
    pub part: Parameter,
    pub comment: String,
    pub offset: u64,
    pub is_bit_field: bool,
    /// Whether its type depends on a template's argument.
    pub is_generic: bool,
}

impl View {
    /// Whether Rust must lend it mutably.
    pub(crate) fn is_mutable(&self) -> bool {
        self.is_writable || self.lends_mutably()
    }

    /// Whether it holds a mutable reference.
    pub(crate) fn lends_mutably(&self) -> bool {
        self.members.iter().any(|member| match &member.part.role {
            Role::Pointer(pointer) => !pointer.is_const,
            Role::Struct(view) if view.is_by_value => view.lends_mutably(),
            Role::Struct(view) => view.is_mutable(),
            _ => false,
        })
    }
}

/// A pointer to an object that some function of the library makes.
#[derive(Deserialize, Serialize)]
pub(crate) struct Handle {
    /// The position of its struct in the `types` of the interface.
    pub record: usize,
    /// The struct's name, without `argument`.
    pub family: String,
    /// For an instance of a template, the first argument.
    pub argument: Option<Type>,
    pub is_const: bool,
    /// Why it could be no other kind of parameter, and the fix.
    pub otherwise: (String, String),
}

/// What `OFFLOAD_NEW` says.
#[derive(Deserialize, Serialize)]
pub(crate) struct Constructor {
    pub handle: Handle,
    pub name: TypeName,
    /// The name of the function that frees the object, without its namespaces.
    pub free: String,
    /// Its symbol, if the source declares it.
    pub free_symbol: Option<String>,
    /// Whether the source defines that symbol.
    pub has_free: bool,
}

impl Constructor {
    pub(crate) fn wrong_free(free: &str) -> Diagnostic {
        Diagnostic::new(format!("`{free}` cannot free its object"))
            .help("name a function in OFFLOAD_NEW whose one parameter is a pointer to the object")
    }
}

/// A mark for a member of a struct that is declared elsewhere.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct FieldMark {
    pub place: String,
    pub record: String,
    pub field: String,
    pub name: String,
    pub argument: String,
}
