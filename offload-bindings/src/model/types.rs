//! Types, as far as Rust needs to know them.

use super::{Identifier, Integer};
use serde::{Deserialize, Serialize};

#[derive(Clone, Deserialize, Serialize)]
pub(crate) enum Type {
    Void,
    Bool,
    /// Plain `char`, whose sign depends on the platform.
    Char,
    Integer(Integer),
    Isize,
    Usize,
    /// A float of this many bits.
    Float(u64),
    Complex(Box<Type>),
    ConstPointer(Box<Type>),
    MutPointer(Box<Type>),
    FunctionPointer(Box<Signature>),
    Array(Box<Type>, u64),
    /// A position in the `types` of the interface.
    Named(usize),
    /// The name of a [`Supplied`](super::Supplied) type.
    Supplied(Identifier),
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Signature {
    pub parameters: Vec<Type>,
    pub is_variadic: bool,
    pub result: Option<Type>,
}

/// A named type.
#[derive(Deserialize, Serialize)]
pub(crate) struct Definition {
    /// The name that it should get, if no other type has it.
    pub name: String,
    /// Its name in the source, with its scope and template arguments.
    pub spelling: String,
    pub comment: String,
    pub shape: Shape,
}

#[derive(Deserialize, Serialize)]
pub(crate) enum Shape {
    /// The source only declares it, so another may have the definition.
    Incomplete,
    Alias(Type),
    /// An integer type, and the name and value of each enumerator.
    Enum(Type, Vec<(String, i128)>),
    Struct(Layout, Repr, Vec<Field>),
    Union(Layout, Repr, Vec<Field>),
    /// Rust can only give it the right size and alignment.
    Opaque(Layout),
}

impl Shape {
    pub(crate) fn enumerators(&self) -> &[(String, i128)] {
        match self {
            Self::Enum(_, enumerators) => enumerators,
            _ => &[],
        }
    }
}

/// How a record's alignment compares with that of its fields.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(crate) enum Repr {
    Natural,
    Packed,
    Aligned,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Field {
    pub name: Identifier,
    pub comment: String,
    pub ty: Type,
    /// The bit-fields that lie in its bytes.
    pub bit_fields: Vec<BitField>,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct BitField {
    pub name: String,
    pub comment: String,
    pub ty: Type,
    pub is_bool: bool,
    pub is_signed: bool,
    pub bits: std::ops::Range<u64>,
}

/// How a type lies in memory, and what Rust can do with it.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(crate) struct Layout {
    /// Zero if the type has none.
    pub size: u64,
    pub align: u64,
    /// Rust passes it to a function as C does.
    pub by_value: bool,
    /// Copying its bytes copies it.
    pub copy: bool,
    /// It holds no union and nothing opaque, so it can be printed and compared.
    pub transparent: bool,
    pub has_pointer: bool,
    pub has_float: bool,
    /// It holds a `repr(align)` type, which Rust forbids in a packed one.
    pub has_raised_align: bool,
    pub not_pod: Option<NotPod>,
}

/// What keeps a type from being `Pod`.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(crate) enum NotPod {
    Bool,
    Enum,
    Pointer,
    Union,
    Opaque,
    Padding,
    FlexibleArray,
    BitFields,
}
