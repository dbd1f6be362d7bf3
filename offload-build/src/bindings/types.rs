//! Spells C types in Rust, and collects the named ones.

use super::clang::{Cursor, Kind, Node, Type};
use super::interface::{Constant, Item, hole};
use super::layout::Facts;
use super::{records, text};
use std::collections::HashMap;

const VOID: &str = "::core::ffi::c_void";

/// The named types of one source, in the order that they were met.
#[derive(Default)]
pub(super) struct Types {
    pub items: Vec<Item>,
    known: HashMap<(usize, String), usize>,
}

impl Types {
    /// The Rust for a type in memory. `hint` names a struct that has no name.
    pub(super) fn spell(&mut self, ty: Type, hint: &str) -> String {
        if matches!(ty.kind(), Kind::Typedef | Kind::Other)
            && let Some(name) = standard_name(&ty.spelling(), ty)
        {
            return name;
        }
        let bits = || ty.size().unwrap_or(0) * 8;
        match ty.kind() {
            Kind::Void | Kind::Function => VOID.to_owned(),
            Kind::Bool => "bool".to_owned(),
            Kind::Char { .. } => "::core::ffi::c_char".to_owned(),
            Kind::Integer { signed: true } => format!("i{}", bits()),
            Kind::Integer { signed: false } | Kind::Half => format!("u{}", bits()),
            Kind::Float => format!("f{}", bits()),
            Kind::Pointer | Kind::Reference => self.pointer(ty, hint),
            Kind::Array if ty.is_variable_array() => self.spell(ty.inner(), hint),
            Kind::Array => format!(
                "[{}; {}]",
                self.spell(ty.inner(), hint),
                ty.length().unwrap_or(0)
            ),
            Kind::Typedef => self.typedef(ty),
            Kind::Enum => self.enumeration(ty, hint),
            _ => match (ty.peeled(), ty.complex_part()) {
                (Some(inner), _) => self.spell(inner, hint),
                (None, Some(part)) => format!("__offload::Complex<{}>", self.spell(part, hint)),
                (None, None) => self.record(ty.canonical(), hint),
            },
        }
    }

    /// The Rust for a parameter or a result, or else the C type that Rust cannot pass.
    pub(super) fn spell_value(&mut self, ty: Type, hint: &str) -> Result<String, String> {
        match ty.canonical().kind() {
            Kind::Array => Ok(self.pointer(ty, hint)),
            Kind::Function => Ok(self.function_pointer(ty, hint)),
            _ if Facts::of(ty).by_value => Ok(self.spell(ty, hint)),
            _ => Err(format!(
                "Rust cannot pass `{}` by value",
                portable_spelling(ty)
            )),
        }
    }

    /// The parameter list and result of a function, or why Rust cannot call it.
    pub(super) fn signature(
        &mut self,
        function: Type,
        parameters: &[(String, Type)],
        hint: &str,
    ) -> Result<String, String> {
        if !function.has_c_calling_convention() {
            return Err("it does not use C's calling convention".to_owned());
        }
        let mut list = Vec::new();
        for (label, ty) in parameters {
            list.push(format!("{label}{}", self.spell_value(*ty, hint)?));
        }
        if function.is_variadic() {
            list.push("...".to_owned());
        }
        let result = match function.result() {
            result if result.canonical().kind() == Kind::Void => String::new(),
            result => format!(" -> {}", self.spell_value(result, hint)?),
        };
        Ok(format!("({}){result}", list.join(", ")))
    }

    fn pointer(&mut self, ty: Type, hint: &str) -> String {
        if ty.inner().canonical().kind() == Kind::Function {
            return self.function_pointer(ty.inner(), hint);
        }
        let access = if ty.points_to_const() { "const" } else { "mut" };
        format!("*{access} {}", self.spell(ty.inner(), hint))
    }

    fn function_pointer(&mut self, function: Type, hint: &str) -> String {
        let unnamed = |ty| (String::new(), ty);
        let parameters: Vec<_> = function.parameters().into_iter().map(unnamed).collect();
        match self.signature(function, &parameters, hint) {
            Ok(signature) => format!("::core::option::Option<unsafe extern \"C\" fn{signature}>"),
            Err(_) => format!("*const {VOID}"),
        }
    }

    fn typedef(&mut self, ty: Type) -> String {
        let declaration = ty.declaration();
        let (name, aliased) = (declaration.name(), declaration.aliased());
        let is_tag = matches!(aliased.canonical().kind(), Kind::Record | Kind::Enum)
            && aliased.canonical().declaration().name() == name;
        let is_detail = declaration.is_in_system_header() && name.starts_with('_');
        if is_tag || is_detail || text::is_primitive(&name) || ty.is_variable_array() {
            return self.spell(aliased, &name);
        }
        self.named(ty, &name, |types, own, item| {
            item.code = format!(
                "pub type {own} = {};\n",
                types.spell(aliased, &format!("{name}_target"))
            );
        })
    }

    fn enumeration(&mut self, ty: Type, hint: &str) -> String {
        let declaration = ty.declaration();
        let integer = declaration.enum_integer();
        self.named(ty, hint, |types, own, item| {
            item.code = format!("pub type {own} = {};\n", types.spell(integer, hint));
            let enumerators = declaration
                .definition()
                .map(Cursor::children)
                .unwrap_or_default();
            for enumerator in enumerators
                .into_iter()
                .filter(|c| c.node() == Node::Enumerator)
            {
                let mut name = enumerator.name();
                if declaration.is_scoped_enum() {
                    name = format!("{}_{name}", item.name);
                }
                let value = match integer.kind() {
                    Kind::Bool => (enumerator.enumerator_value(false) != 0).to_string(),
                    _ => enumerator.enumerator_value(is_signed(integer)).to_string(),
                };
                item.constants.push(Constant { name, value });
            }
        })
    }

    fn record(&mut self, ty: Type, hint: &str) -> String {
        self.named(ty, hint, |types, own, item| {
            item.incomplete = ty.size().is_none();
            item.code = records::define(types, ty, own, &item.name);
        })
    }

    /// The hole for a named type. `define` fills in the item when the type is new.
    fn named(
        &mut self,
        ty: Type,
        hint: &str,
        define: impl FnOnce(&mut Self, &str, &mut Item),
    ) -> String {
        let declaration = ty.declaration();
        let is_declared = matches!(ty.kind(), Kind::Record | Kind::Enum | Kind::Typedef);
        let key = match is_declared {
            true => (declaration.identity(), String::new()),
            false => (0, ty.spelling()),
        };
        if let Some(index) = self.known.get(&key) {
            return hole(*index);
        }
        let index = self.items.len();
        self.known.insert(key, index);
        self.items.push(Item::default());
        let name = match ty.kind() {
            Kind::Vector => format!(
                "vector_{}_{}",
                ty.inner().spelling(),
                ty.length().unwrap_or(0)
            ),
            _ if !is_declared => portable_spelling(ty),
            _ if declaration.is_anonymous() => hint.to_owned(),
            _ => declaration.name(),
        };
        let mut item = Item {
            name,
            spelling: portable_spelling(ty),
            docs: if is_declared {
                text::docs(&declaration.comment())
            } else {
                String::new()
            },
            ..Item::default()
        };
        define(self, &hole(index), &mut item);
        self.items[index] = item;
        hole(index)
    }
}

/// Whether an integer or enum type has negative values.
pub(super) fn is_signed(ty: Type) -> bool {
    match ty.canonical().kind() {
        Kind::Char { signed } | Kind::Integer { signed } => signed,
        Kind::Enum => is_signed(ty.canonical().declaration().enum_integer()),
        _ => false,
    }
}

/// A type's name, the same in C and C++, and without the path that clang gives an unnamed one.
fn portable_spelling(ty: Type) -> String {
    let spelling = ty.spelling();
    let unnamed = ["(unnamed ", "(anonymous ", "(lambda "].map(|start| spelling.find(start));
    let named = &spelling[..unnamed
        .into_iter()
        .flatten()
        .min()
        .unwrap_or(spelling.len())];
    let bare = ["struct ", "union ", "enum "].map(|keyword| named.strip_prefix(keyword));
    bare.into_iter()
        .flatten()
        .next()
        .unwrap_or(named)
        .to_owned()
}

/// Rust's own name for a typedef of the C library.
fn standard_name(name: &str, ty: Type) -> Option<String> {
    let Kind::Integer { signed } = ty.canonical().kind() else {
        return None;
    };
    let name = name.rsplit("::").next()?;
    let (sign, size) = (if signed { 'i' } else { 'u' }, ty.size()?);
    let is_size = ["size_t", "ssize_t", "ptrdiff_t", "intptr_t", "uintptr_t"].contains(&name);
    if is_size && size == size_of::<usize>() as u64 {
        return Some(format!("{sign}size"));
    }
    let is_fixed = name.trim_start_matches('u') == format!("int{}_t", size * 8);
    is_fixed.then(|| format!("{sign}{}", size * 8))
}
