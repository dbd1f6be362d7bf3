//! Writes a crate's interface as a C header. It does no I/O.

use super::signature::{Function, Interface, Shape, Type};
use crate::engine::short_hash;
use offload_toolchain::{Arch, Diagnostic, Result};
use std::collections::{BTreeMap, BTreeSet};

/// Names that Rust allows and that C, C++ or their standard headers take.
const RESERVED: &str = "I NULL alignas alignof and asm auto bitand bitor bool break case catch char class compl complex \
    concept const constexpr continue default delete do double else enum errno explicit export extern float for friend \
    goto if inline int linux long mutable namespace new noexcept not nullptr operator or private protected public \
    register requires restrict return short signed sizeof static struct switch template this throw try typedef typeid \
    typename typeof union unix unsigned using virtual void volatile while xor";

/// The assumption tells the optimiser that Rust starts no parallel region, before it sees the code.
const BEFORE_FUNCTIONS: &str = "
#ifdef __cplusplus
extern \"C\" {
#endif
#pragma omp begin declare target
#pragma omp begin assumes no_openmp
";
const AFTER_FUNCTIONS: &str = "
#pragma omp end assumes
#pragma omp end declare target
#ifdef __cplusplus
}
#endif
";

pub(super) fn write(package: &str, interface: &Interface) -> Result<String> {
    check_names(interface)?;
    let mut header = Header {
        interface,
        written: BTreeSet::new(),
        text: format!(
            "/* The functions of the Rust crate `{package}`. offload-build writes this file. */\n\
             #pragma once\n#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n\n"
        ),
    };
    for definition in interface.definitions.values() {
        let name = identifier(&definition.name);
        header.text += &match &definition.shape {
            Shape::Enum(base, _) => format!("typedef {};\n", header.declare(base, &name, false)),
            Shape::Record { is_union: true, .. } => format!("typedef union {name} {name};\n"),
            _ => format!("typedef struct {name} {name};\n"),
        };
    }
    interface
        .definitions
        .keys()
        .for_each(|path| header.define(path));
    header.text += BEFORE_FUNCTIONS;
    for function in &interface.functions {
        header.text += &format!("\n{};\n", header.prototype(function));
    }
    Ok(header.text + AFTER_FUNCTIONS)
}

/// The declarations that only one of two headers has.
pub(super) fn differences(host: &str, device: &str, arch: Arch) -> String {
    if host == device {
        return String::new();
    }
    let only = |label: &str, text: &str, other: &str| {
        let is_new = |line: &&str| !other.lines().any(|known| known == *line);
        let lines = text
            .lines()
            .filter(|line| !line.contains(GUARD) && !line.contains("_Static_assert"))
            .filter(is_new);
        String::from_iter(lines.map(|line| format!("{label}: {}\n", line.trim())))
    };
    let lines = only("host", host, device) + &only(arch.name(), device, host);
    if lines.is_empty() {
        "the layout of a type differs".to_owned()
    } else {
        lines
    }
}

/// Two crates may both use a type of a third, so each definition has a guard.
const GUARD: &str = "OFFLOAD_RUST_TYPE_";

fn check_names(interface: &Interface) -> Result<()> {
    let mut taken = BTreeMap::new();
    for (path, definition) in &interface.definitions {
        let name = identifier(&definition.name);
        if let Some(other) = taken.insert(name.clone(), path) {
            return Err(Diagnostic::new(format!(
                "`{other}` and `{path}` would both be `{name}` in C"
            ))
            .help("rename one of them"));
        }
    }
    match interface
        .functions
        .iter()
        .find(|function| identifier(&function.name) != function.name)
    {
        Some(function) => Err(Diagnostic::new(format!(
            "`{}` cannot be the name of a C function",
            function.name
        ))
        .help("rename it")),
        None => Ok(()),
    }
}

/// `Pair<f32>` becomes `Pair_f32`, and `default` becomes `default_`.
fn identifier(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric() && c != '_');
    let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_");
    if RESERVED.split(' ').any(|word| word == name) {
        name + "_"
    } else {
        name
    }
}

struct Header<'a> {
    interface: &'a Interface,
    written: BTreeSet<&'a str>,
    text: String,
}

impl<'a> Header<'a> {
    /// Defines a type, after those that it needs complete.
    fn define(&mut self, path: &'a str) {
        if !self.written.insert(path) {
            return;
        }
        let definition = &self.interface.definitions[path];
        let name = identifier(&definition.name);
        let body = match &definition.shape {
            Shape::Opaque => return,
            Shape::Enum(base, variants) => {
                let suffix = if matches!(base, Type::Scalar("uint64_t" | "size_t")) {
                    "u"
                } else {
                    ""
                };
                let define = |(variant, value): &(String, String)| {
                    format!("#define {name}_{variant} (({name}){value}{suffix})\n")
                };
                variants.iter().map(define).collect()
            }
            Shape::Record {
                is_union,
                fields,
                size,
                align,
            } => {
                let keyword = if *is_union { "union" } else { "struct" };
                let align = align.map(|align| format!("__attribute__((aligned({align}))) "));
                let mut body = format!("{keyword} {}{name} {{\n", align.unwrap_or_default());
                for (field, ty) in fields {
                    self.complete(ty);
                    body += &format!("  {};\n", self.declare(ty, &identifier(field), false));
                }
                format!(
                    "{body}}};\n__extension__ _Static_assert(sizeof({name}) == {size}, \"a flag gives {name} another layout than in Rust\");\n"
                )
            }
        };
        let guard = format!("{GUARD}{}", short_hash(&body));
        self.text += &format!("\n#ifndef {guard}\n#define {guard}\n{body}#endif\n");
    }

    fn complete(&mut self, ty: &'a Type) {
        match ty {
            Type::Named(path) => self.define(path),
            Type::Array(element, _) => self.complete(element),
            Type::Pointer { to, .. } if !matches!(**to, Type::Named(_)) => self.complete(to),
            _ => {}
        }
    }

    /// C's declaration of `declarator` as a `ty`.
    fn declare(&self, ty: &Type, declarator: &str, is_const: bool) -> String {
        let qualifier = if is_const { "const " } else { "" };
        let base = match ty {
            Type::Void => "void".to_owned(),
            Type::Scalar(name) => (*name).to_owned(),
            Type::Named(path) => identifier(&self.interface.definitions[path].name),
            Type::Pointer { to, is_const, .. } => {
                return self.declare(to, &format!("*{qualifier}{declarator}"), *is_const);
            }
            Type::Array(element, count) if declarator.starts_with('*') => {
                return self.declare(element, &format!("({declarator})[{count}]"), is_const);
            }
            Type::Array(element, count) => {
                return self.declare(element, &format!("{declarator}[{count}]"), is_const);
            }
        };
        format!("{qualifier}{base} {declarator}")
    }

    /// On a GPU, a local whose address may escape is moved from registers to shared memory. A
    /// borrow cannot escape from a function that has nowhere to put a pointer.
    fn prototype(&self, function: &Function) -> String {
        let can_keep = |(_, ty): &(String, Type)| matches!(ty, Type::Pointer { to, .. } if self.may_hold_pointer(to));
        let keeps_nothing = !matches!(function.result, Type::Pointer { .. })
            && !function.parameters.iter().any(can_keep);
        let parameters = function.parameters.iter().map(|(name, ty)| {
            let is_borrow = keeps_nothing
                && matches!(
                    ty,
                    Type::Pointer {
                        is_reference: true,
                        ..
                    }
                );
            let mark = if is_borrow {
                " __attribute__((noescape))"
            } else {
                ""
            };
            self.declare(ty, &identifier(name), false) + mark
        });
        let list = Vec::from_iter(parameters).join(", ");
        let list = if list.is_empty() { "void" } else { &list };
        self.declare(
            &function.result,
            &format!("{}({list})", function.name),
            false,
        )
    }

    fn may_hold_pointer(&self, ty: &Type) -> bool {
        match ty {
            Type::Void | Type::Pointer { .. } => true,
            Type::Scalar(_) => false,
            Type::Array(element, _) => self.may_hold_pointer(element),
            Type::Named(path) => match &self.interface.definitions[path].shape {
                Shape::Opaque => true,
                Shape::Enum(..) => false,
                Shape::Record { fields, .. } => {
                    fields.iter().any(|(_, ty)| self.may_hold_pointer(ty))
                }
            },
        }
    }
}
