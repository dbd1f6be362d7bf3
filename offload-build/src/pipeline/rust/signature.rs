//! A crate's exported functions and their types, as rustc compiled them: after macros and `#[cfg]`,
//! and with the real layouts.

use super::debug_info::{DebugInfo, Node};
use crate::ir::rust_panics::ENTRY;
use crate::ir::{self, symbols};
use offload_toolchain::{Diagnostic, Result};
use std::collections::BTreeMap;
use std::path::Path;

pub(super) struct Interface {
    pub(super) functions: Vec<Function>,
    /// By their Rust paths.
    pub(super) definitions: BTreeMap<String, Definition>,
}

pub(super) struct Function {
    pub(super) name: String,
    pub(super) parameters: Vec<(String, Type)>,
    pub(super) result: Type,
}

#[derive(Clone)]
pub(super) enum Type {
    Void,
    /// By its name in C.
    Scalar(&'static str),
    Pointer {
        to: Box<Type>,
        is_const: bool,
        is_reference: bool,
    },
    Array(Box<Type>, u64),
    /// A key of [`Interface::definitions`].
    Named(String),
}

#[derive(Clone)]
pub(super) struct Definition {
    /// Its name without modules, such as `Pair<f32>`.
    pub(super) name: String,
    pub(super) shape: Shape,
}

#[derive(Clone)]
pub(super) enum Shape {
    /// C can only point to it.
    Opaque,
    Enum(Type, Vec<(String, String)>),
    Record {
        is_union: bool,
        fields: Vec<(String, Type)>,
        size: u64,
        /// Given if it is more than the fields need.
        align: Option<u64>,
    },
}

const SCALARS: [(&str, &str); 14] = [
    ("bool", "bool"),
    ("char", "uint32_t"),
    ("f32", "float"),
    ("f64", "double"),
    ("i8", "int8_t"),
    ("i16", "int16_t"),
    ("i32", "int32_t"),
    ("i64", "int64_t"),
    ("isize", "ptrdiff_t"),
    ("u8", "uint8_t"),
    ("u16", "uint16_t"),
    ("u32", "uint32_t"),
    ("u64", "uint64_t"),
    ("usize", "size_t"),
];

/// The functions that C can name, in the order of their names.
fn exported(module: &str) -> Vec<symbols::Symbol<'_>> {
    let mut all = symbols::all(module);
    all.retain(|symbol| {
        let is_mangled = symbol.name.starts_with("_ZN") || symbol.name.starts_with("_R");
        symbol.is_function
            && symbol.is_defined
            && !symbol.is_local()
            && !is_mangled
            && !symbol.name.starts_with(ENTRY)
    });
    all.sort_by(|left, right| left.name.cmp(&right.name));
    all
}

/// Takes a module that was built to unwind, where only `extern "C"` makes a function `nounwind`.
pub(super) fn require_c_abi(module: &str) -> Result<()> {
    for symbol in exported(module) {
        let group = symbol.line.rsplit(' ').find(|word| word.starts_with('#'));
        let attributes = ir::lines_starting(
            module,
            &format!("attributes {} ", group.unwrap_or_default()),
        );
        if !attributes.iter().any(|line| line.contains(" nounwind ")) {
            return Err(Diagnostic::new(format!(
                "`{}` is exported, but not with C's ABI",
                symbol.name
            ))
            .help(format!("write `pub extern \"C\" fn {}`", symbol.name)));
        }
    }
    Ok(())
}

pub(super) fn read(module: &str) -> Result<Interface> {
    let (info, mut reader, mut functions) = (DebugInfo::new(module), Reader::default(), Vec::new());
    for symbol in exported(module) {
        let node = info
            .of_function(&symbol)
            .ok_or_else(|| Diagnostic::new(format!("rustc did not describe `{}`", symbol.name)))?;
        let function = reader.function(&symbol.name, node).map_err(|error| {
            let file = node
                .child("file")
                .map(|file| Path::new(&file.text_of("directory")).join(file.text_of("filename")));
            error.note(format!(
                "at {}:{}",
                file.unwrap_or_default().display(),
                node.number("line")
            ))
        })?;
        functions.push(function);
    }
    while let Some(node) = reader.mentioned.pop() {
        reader.define(node);
    }
    Ok(Interface {
        functions,
        definitions: reader.definitions,
    })
}

#[derive(Default)]
struct Reader<'a> {
    definitions: BTreeMap<String, Definition>,
    /// A type behind a pointer waits here, since it may hold the one that is being defined.
    mentioned: Vec<Node<'a>>,
}

impl<'a> Reader<'a> {
    fn function(&mut self, name: &str, node: Node<'a>) -> Result<Function> {
        let types = node
            .child("type")
            .map(|node| node.list("types"))
            .unwrap_or_default();
        let mut types = types.into_iter();
        let result = match types.next().flatten() {
            None => Type::Void,
            Some(result) => self.by_value(result).ok_or_else(|| {
                refusal(
                    format!("`{name}` returns `{}`", result.name()),
                    result,
                    "&mut ",
                )
            })?,
        };
        let mut parameters = Vec::new();
        for (number, ty) in (1..).zip(types) {
            let variable = node.children("retainedNodes").find(|variable| {
                variable.number("arg") == number && variable.field("scope") == Some(node.id)
            });
            let label = variable.map(Node::name).filter(|label| !label.is_empty());
            let label = label.unwrap_or_else(|| format!("arg{number}"));
            let ty = ty.ok_or_else(|| {
                Diagnostic::new(format!("rustc did not describe `{label}` of `{name}`"))
            })?;
            let converted = self.by_value(ty).ok_or_else(|| {
                refusal(
                    format!("`{name}` takes `{label}: {}`", spelling(ty)),
                    ty,
                    "&",
                )
            })?;
            parameters.push((label, converted));
        }
        Ok(Function {
            name: name.to_owned(),
            parameters,
            result,
        })
    }

    /// `None` unless clang and rustc pass it alike on every device.
    fn by_value(&mut self, node: Node<'a>) -> Option<Type> {
        self.field(node).filter(|ty| match ty {
            Type::Scalar(_) | Type::Pointer { .. } => true,
            Type::Named(path) => matches!(self.definitions[path].shape, Shape::Enum(..)),
            Type::Void | Type::Array(..) => false,
        })
    }

    /// `None` if C has no such type.
    fn convert(&mut self, node: Node<'a>) -> Option<Type> {
        let path = node.path();
        let is_thin = node.bytes("size") == 8;
        match node.kind() {
            "DIBasicType" => {
                let (_, name) = SCALARS.iter().find(|(rust, _)| *rust == path)?;
                Some(Type::Scalar(name))
            }
            "DW_TAG_pointer_type" => {
                let is_const = !path.starts_with("&mut ") && !path.starts_with("*mut ");
                let to = node
                    .child("baseType")
                    .filter(|_| path.starts_with(['&', '*']))?;
                Some(self.pointer(to, is_const, path.starts_with('&')))
            }
            "DW_TAG_array_type" => {
                let count = node.children("elements").next()?.number("count");
                let element = self.field(node.child("baseType")?)?;
                Some(Type::Array(element.into(), count))
            }
            _ if path == "core::ffi::c_void" => Some(Type::Void),
            _ if is_thin && path.starts_with("core::ptr::non_null::NonNull<") => {
                let to = node.children("templateParams").next()?.child("type")?;
                Some(self.pointer(to, false, false))
            }
            _ if is_thin
                && path.starts_with("core::option::Option<")
                && is_nullable(&node.name()) =>
            {
                let variant = node
                    .children("elements")
                    .next()?
                    .children("elements")
                    .next()?;
                let inner = variant
                    .child("baseType")?
                    .children("templateParams")
                    .next()?;
                self.convert(inner.child("type")?)
            }
            // Slices, tuples and `dyn` have no module, and no promised layout.
            _ if node.child("scope").is_none() => None,
            _ => {
                self.mentioned.push(node);
                Some(Type::Named(path))
            }
        }
    }

    /// A pointer to an array becomes one to its first element, as in C.
    fn pointer(&mut self, to: Node<'a>, is_const: bool, is_reference: bool) -> Type {
        let to = match self.convert(to) {
            Some(Type::Array(element, _)) => element,
            other => other.unwrap_or(Type::Void).into(),
        };
        Type::Pointer {
            to,
            is_const,
            is_reference,
        }
    }

    /// The type of something that lies inside a record or an array, so C must know its size.
    fn field(&mut self, node: Node<'a>) -> Option<Type> {
        self.convert(node).filter(|ty| match ty {
            Type::Named(_) => !matches!(self.define(node), Shape::Opaque),
            _ => !matches!(ty, Type::Void),
        })
    }

    fn define(&mut self, node: Node<'a>) -> &Shape {
        let path = node.path();
        if !self.definitions.contains_key(&path) {
            let mut definition = Definition {
                name: node.name(),
                shape: Shape::Opaque,
            };
            // It may point to an array of itself.
            self.definitions.insert(path.clone(), definition.clone());
            if let Some(shape) = is_plain(node).then(|| self.shape(node)).flatten() {
                definition.shape = shape;
                self.definitions.insert(path.clone(), definition);
            }
        }
        &self.definitions[&path].shape
    }

    fn shape(&mut self, node: Node<'a>) -> Option<Shape> {
        if node.kind() == "DW_TAG_enumeration_type" {
            let value = |variant: Node<'_>| (variant.name(), variant.text_of("value"));
            let variants = node.children("elements").map(value).collect();
            return Some(Shape::Enum(
                self.convert(node.child("baseType")?)?,
                variants,
            ));
        }
        let mut fields = Vec::new();
        for member in members(node) {
            let name = member.name();
            // The fields of a tuple struct are `__0` and so on.
            let name = if name.starts_with("__") {
                name[1..].to_owned()
            } else {
                name
            };
            fields.push((name, self.field(member.child("baseType")?)?));
        }
        let needed = members(node).map(|member| member.bytes("align")).max()?;
        Some(Shape::Record {
            is_union: node.kind() == "DW_TAG_union_type",
            fields,
            size: node.bytes("size"),
            align: Some(node.bytes("align")).filter(|align| *align > needed),
        })
    }
}

fn members<'a>(node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    node.children("elements")
        .filter(|member| member.bytes("size") > 0)
}

fn is_nullable(option: &str) -> bool {
    option.starts_with("Option<&") || option.starts_with("Option<core::ptr::non_null::NonNull<")
}

/// Whether C, given the fields in their order, would lay a type out as rustc did.
fn is_plain(node: Node<'_>) -> bool {
    if node.kind() == "DW_TAG_enumeration_type" {
        return node.bytes("size") > 0;
    }
    let (is_union, align) = (
        node.kind() == "DW_TAG_union_type",
        node.bytes("align").max(1),
    );
    let mut end: u64 = 0;
    for member in members(node) {
        // A member's own alignment is less than its type's in a packed struct.
        let Some(needed) = member
            .child("baseType")
            .map(alignment)
            .filter(|needed| *needed <= align)
        else {
            return false;
        };
        let offset = if is_union {
            0
        } else {
            end.next_multiple_of(needed)
        };
        if member.bytes("offset") != offset {
            return false;
        }
        end = end.max(offset + member.bytes("size"));
    }
    end > 0 && end.next_multiple_of(align) == node.bytes("size")
}

pub(super) fn alignment(ty: Node<'_>) -> u64 {
    ty.bytes(if ty.kind() == "DIBasicType" {
        "size"
    } else {
        "align"
    })
    .max(1)
}

fn spelling(node: Node<'_>) -> String {
    match (
        node.kind(),
        node.child("baseType"),
        node.children("elements").next(),
    ) {
        ("DW_TAG_array_type", Some(element), Some(range)) => {
            format!("[{}; {}]", spelling(element), range.number("count"))
        }
        _ => node.name(),
    }
}

fn refusal(what: String, ty: Node<'_>, reference: &str) -> Diagnostic {
    let name = spelling(ty);
    let help = if name.starts_with(['&', '*']) {
        "pass a pointer and a length".to_owned()
    } else if ty.kind() == "DW_TAG_pointer_type" {
        "a function's address differs between the host and a device: pass an enum, and `match` on it".to_owned()
    } else if ty.kind() == "DIBasicType" {
        "use an integer of at most 64 bits, `f32` or `f64`".to_owned()
    } else {
        format!("use a parameter of type `{reference}{name}` instead")
    };
    Diagnostic::new(format!(
        "{what}, which C and Rust do not pass alike on every device"
    ))
    .help(help)
}
