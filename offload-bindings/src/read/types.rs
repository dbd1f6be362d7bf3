//! Turns clang's types into the model's, and collects the named ones.

use super::comments::prose;
use super::layout::{self, Member, Record};
use super::libclang::{self as clang, Cursor, Kind, Node};
use crate::model::{
    BitField, Definition, Field, Integer, Names, Shape, Signature, Type, is_primitive,
};
use std::collections::HashMap;

/// The named types of one source, in the order that they were met.
#[derive(Default)]
pub(super) struct Types {
    pub definitions: Vec<Definition>,
    known: HashMap<(usize, String), usize>,
}

impl Types {
    /// A type in memory. `hint` names a struct that has no name.
    pub(super) fn read(&mut self, ty: clang::Type, hint: &str) -> Type {
        if matches!(ty.kind(), Kind::Typedef | Kind::Other)
            && let Some(standard) = standard_typedef(ty)
        {
            return standard;
        }
        let bits = || ty.size().unwrap_or(0) * 8;
        let length = || ty.length().unwrap_or(0);
        match ty.kind() {
            Kind::Void | Kind::Function => Type::Void,
            Kind::Bool => Type::Bool,
            Kind::Char { .. } => Type::Char,
            Kind::Integer { signed } => Type::Integer(Integer::new(signed, bits())),
            Kind::Half => Type::Integer(Integer::new(false, bits())),
            Kind::Float => Type::Float(bits()),
            Kind::Pointer | Kind::Reference => self.pointer(ty, hint),
            Kind::Array if ty.is_variable_array() => self.read(ty.inner(), hint),
            Kind::Array => Type::Array(self.read(ty.inner(), hint).into(), length()),
            Kind::Typedef => self.typedef(ty),
            Kind::Enum => self.named(ty, hint, |types, name| types.enumeration(ty, name)),
            _ => match (ty.peeled(), ty.complex_part(), ty.canonical()) {
                (Some(inner), _, _) => self.read(inner, hint),
                (None, Some(part), _) => Type::Complex(self.read(part, hint).into()),
                (None, None, ty) => self.named(ty, hint, |types, name| types.record(ty, name)),
            },
        }
    }

    /// A parameter or a result, or why Rust cannot pass it.
    fn passed(&mut self, ty: clang::Type, hint: &str) -> Result<Type, String> {
        match ty.canonical().kind() {
            Kind::Array => Ok(self.pointer(ty, hint)),
            Kind::Function => Ok(self.function_pointer(ty, hint)),
            _ if layout::of(ty).by_value => Ok(self.read(ty, hint)),
            _ => Err(format!("Rust cannot pass `{}` by value", portable(ty))),
        }
    }

    /// The signature of a function, or why Rust cannot call it.
    pub(super) fn signature(
        &mut self,
        function: clang::Type,
        parameters: Vec<clang::Type>,
        hint: &str,
    ) -> Result<Signature, String> {
        if !function.has_c_calling_convention() {
            return Err("it does not use C's calling convention".to_owned());
        }
        let parameters = parameters.into_iter().map(|ty| self.passed(ty, hint));
        let result = Some(function.result()).filter(|ty| !ty.is(Kind::Void));
        Ok(Signature {
            parameters: parameters.collect::<Result<_, _>>()?,
            is_variadic: function.is_variadic(),
            result: result.map(|ty| self.passed(ty, hint)).transpose()?,
        })
    }

    fn pointer(&mut self, ty: clang::Type, hint: &str) -> Type {
        match ty.inner() {
            function if function.is(Kind::Function) => self.function_pointer(function, hint),
            pointee if ty.points_to_const() => Type::ConstPointer(self.read(pointee, hint).into()),
            pointee => Type::MutPointer(self.read(pointee, hint).into()),
        }
    }

    fn function_pointer(&mut self, function: clang::Type, hint: &str) -> Type {
        match self.signature(function, function.parameters(), hint) {
            Ok(signature) => Type::FunctionPointer(signature.into()),
            Err(_) => Type::ConstPointer(Type::Void.into()),
        }
    }

    fn typedef(&mut self, ty: clang::Type) -> Type {
        let declaration = ty.declaration();
        let (name, aliased) = (declaration.name(), declaration.aliased());
        let is_tag = (aliased.is(Kind::Record) || aliased.is(Kind::Enum))
            && aliased.canonical().declaration().name() == name;
        let is_detail = declaration.is_in_system_header() && name.starts_with('_');
        if is_tag || is_detail || is_primitive(&name) || ty.is_variable_array() {
            return self.read(aliased, &name);
        }
        let hint = format!("{name}_target");
        self.named(ty, &name, |types, _| {
            Shape::Alias(types.read(aliased, &hint))
        })
    }

    fn enumeration(&mut self, ty: clang::Type, name: &str) -> Shape {
        let declaration = ty.declaration();
        let integer = declaration.enum_integer();
        let scope = declaration.is_scoped_enum().then(|| format!("{name}_"));
        let enumerator = |cursor: Cursor| {
            let name = scope.clone().unwrap_or_default() + &cursor.name();
            (name, cursor.enumerator_value(integer.is_signed()))
        };
        let children = declaration
            .definition()
            .into_iter()
            .flat_map(Cursor::children);
        let enumerators = children.filter(|child| child.node() == Node::Enumerator);
        Shape::Enum(
            self.read(integer, name),
            enumerators.map(enumerator).collect(),
        )
    }

    /// The unnamed parts of the record are named after `owner`.
    fn record(&mut self, ty: clang::Type, owner: &str) -> Shape {
        if ty.size().is_none() {
            return Shape::Incomplete;
        }
        let Some(record) = Record::of(ty) else {
            return Shape::Opaque(layout::of(ty));
        };
        let mut names = Names::default();
        let fields =
            (record.members.into_iter()).map(|member| self.field(member, owner, &mut names));
        match record.is_union {
            true => Shape::Union(record.layout, record.repr, fields.collect()),
            false => Shape::Struct(record.layout, record.repr, fields.collect()),
        }
    }

    fn field(&mut self, member: Member, owner: &str, names: &mut Names) -> Field {
        let bytes = |count| Type::Array(Type::Integer(Integer::new(false, 8)).into(), count);
        let (mut comment, mut bit_fields) = (String::new(), Vec::new());
        let (name, ty) = match member {
            Member::Field(field) => {
                let name = names.claim(&layout::field_name(field));
                let hint = format!("{owner}_{}", name.label());
                comment = prose(&field.comment());
                (name, self.read(field.ty(), &hint))
            }
            Member::Padding(count) => (names.claim("_padding"), bytes(count)),
            Member::Bits(count, fields) => {
                bit_fields.extend(fields.into_iter().map(|(field, bits)| BitField {
                    name: field.name(),
                    comment: prose(&field.comment()),
                    ty: self.read(field.ty(), &format!("{owner}_{}", field.name())),
                    is_bool: field.ty().is(Kind::Bool),
                    is_signed: field.ty().is_signed(),
                    bits,
                }));
                (names.claim("_bits"), bytes(count))
            }
        };
        Field {
            name,
            comment,
            ty,
            bit_fields,
        }
    }

    /// A named type. If it is new, `define` gets its name and gives its shape.
    fn named(
        &mut self,
        ty: clang::Type,
        hint: &str,
        define: impl FnOnce(&mut Self, &str) -> Shape,
    ) -> Type {
        let declaration = ty.declaration();
        let is_declared = matches!(ty.kind(), Kind::Record | Kind::Enum | Kind::Typedef);
        let key = match is_declared {
            true => (declaration.identity(), String::new()),
            false => (0, ty.spelling()),
        };
        let index = *self.known.entry(key).or_insert(self.definitions.len());
        if index < self.definitions.len() {
            return Type::Named(index);
        }
        let length = || ty.length().unwrap_or(0);
        let name = match ty.kind() {
            Kind::Vector => format!("vector_{}_{}", ty.inner().spelling(), length()),
            _ if !is_declared => portable(ty),
            _ if declaration.is_anonymous() => hint.to_owned(),
            _ => declaration.name(),
        };
        let comment = is_declared.then(|| prose(&declaration.comment()));
        // It takes its place before it is defined, since it may refer to itself.
        self.definitions.push(Definition {
            name: name.clone(),
            spelling: portable(ty),
            comment: comment.unwrap_or_default(),
            shape: Shape::Incomplete,
        });
        self.definitions[index].shape = define(self, &name);
        Type::Named(index)
    }
}

/// A type's name, the same in C and C++, and without the path that clang gives an unnamed one.
pub(super) fn portable(ty: clang::Type) -> String {
    let mut name = ty.spelling();
    for unnamed in ["(unnamed ", "(anonymous ", "(lambda "] {
        name.truncate(name.find(unnamed).unwrap_or(name.len()));
    }
    match name.split_once(' ') {
        Some(("struct" | "union" | "enum", bare)) => bare.to_owned(),
        _ => name,
    }
}

/// Rust's own type for a typedef of the C library.
fn standard_typedef(ty: clang::Type) -> Option<Type> {
    let Kind::Integer { signed } = ty.canonical().kind() else {
        return None;
    };
    let (spelling, bits) = (ty.spelling(), ty.size()? * 8);
    let name = spelling.rsplit("::").next()?;
    let is_size = ["size_t", "ssize_t", "ptrdiff_t", "intptr_t", "uintptr_t"].contains(&name);
    if is_size && bits == Integer::SIZE.bits {
        return Some(if signed { Type::Isize } else { Type::Usize });
    }
    let is_fixed = name.trim_start_matches('u') == format!("int{bits}_t");
    is_fixed.then_some(Type::Integer(Integer::new(signed, bits)))
}
