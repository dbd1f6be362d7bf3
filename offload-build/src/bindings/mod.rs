//! Rust bindings: a raw one for each C function, and a checked wrapper for each marked one.
//!
//! [`scan`] reads one source with libclang, and its result is cached. [`generate`] joins the
//! results of a library, and needs no compiler.

mod clang;
mod interface;
mod layout;
mod merge;
mod module;
mod records;
mod text;
mod types;

use clang::{Cursor, Node, Unit};
use interface::{Function, Interface, Wire};
use offload_toolchain::{Diagnostic, Llvm, Result};
use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;
use text::Names;
use types::Types;

/// The text of `offload.h`.
pub(crate) const HEADER: &str = include_str!("../../include/offload.h");

/// A library's bindings.
pub(crate) struct Generated {
    pub code: String,
    pub warnings: Vec<String>,
}

/// Reads the interface of one source.
///
/// `args` are the flags of its host compile, `defined` the external functions of its host IR, and
/// `has_marks` whether that IR has annotations.
pub(crate) fn scan(
    llvm: &Llvm,
    cwd: &Path,
    source: &Path,
    args: &[OsString],
    defined: &[String],
    has_marks: bool,
) -> Result<Vec<u8>> {
    let symbols: HashSet<_> = defined
        .iter()
        .map(|symbol| symbol.trim_start_matches('\u{1}'))
        .filter(|symbol| !symbol.starts_with("_Z") && *symbol != "main")
        .collect();
    let mut interface = Interface::default();
    if has_marks || !symbols.is_empty() {
        let unit = Unit::parse(llvm, cwd, source, args, has_marks)?;
        let mut declarations = Vec::new();
        functions(unit.root(), &mut declarations);
        let mut types = Types::default();
        let mut seen = HashSet::new();
        // With bodies skipped no declaration is known to be the definition. It is usually the last.
        declarations.reverse();
        declarations.retain(|function| seen.insert(function.identity()));
        for function in declarations.into_iter().rev() {
            let function = function.definition().unwrap_or(function);
            if function.is_in_system_header() && !symbols.contains(&*function.name()) {
                continue;
            }
            if symbols.contains(&*function.symbol()) {
                match raw_binding(&mut types, function) {
                    Ok(binding) => interface.functions.push(binding),
                    Err(why) => interface
                        .warnings
                        .push(format!("`{}` gets no Rust binding: {why}", function.name())),
                }
            }
        }
        interface.types = types.items;
    }
    let mut bytes = Vec::new();
    interface.write(&mut bytes);
    Ok(bytes)
}

/// Writes a library's bindings from what [`scan`] found in its sources.
///
/// Each symbol is linked under its name plus `symbol_suffix`. With `in_place`, the `cpu` device
/// works on the caller's slices where that cannot change the result.
pub(crate) fn generate(
    library: &str,
    symbol_suffix: &str,
    in_place: bool,
    interfaces: &[Vec<u8>],
) -> Result<Generated> {
    let interfaces: Option<Vec<_>> = interfaces
        .iter()
        .map(|bytes| Interface::read(&mut &bytes[..]))
        .collect();
    let interfaces = interfaces.ok_or_else(|| {
        Diagnostic::new(format!("the cached bindings of `{library}` are damaged"))
            .help("run `cargo clean`")
    })?;
    Ok(Generated {
        code: module::write(library, symbol_suffix, in_place, &interfaces),
        warnings: interfaces
            .into_iter()
            .flat_map(|interface| interface.warnings)
            .collect(),
    })
}

/// Every declaration of a free function in `scope`.
fn functions<'u>(scope: Cursor<'u>, found: &mut Vec<Cursor<'u>>) {
    for child in scope.children() {
        match child.node() {
            Node::Function => found.push(child),
            Node::Scope => functions(child, found),
            _ => {}
        }
    }
}

fn raw_binding(types: &mut Types, function: Cursor) -> Result<Function, String> {
    let name = function.name();
    let mut names = Names::default();
    let parameters: Vec<_> = function
        .parameters()
        .into_iter()
        .map(|parameter| match parameter.name() {
            name if name.is_empty() => ("_: ".to_owned(), parameter.ty()),
            name => (format!("{}: ", names.claim(&name)), parameter.ty()),
        })
        .collect();
    Ok(Function {
        signature: types.signature(function.ty(), &parameters, &format!("{name}_type"))?,
        symbol: function.symbol(),
        docs: text::docs(&function.comment()),
        wrapper: String::new(),
        name,
    })
}
