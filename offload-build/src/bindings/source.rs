//! Finds the functions of one parsed source.

use super::clang::{Cursor, Node, Unit};
use super::interface::{Function, Interface};
use super::text::{self, Names};
use super::types::Types;
use super::wrapper::{self, Globals, Marks};
use offload_toolchain::{Diagnostic, Result};
use std::collections::{HashMap, HashSet};

/// The interface of `unit`, whose object file defines `symbols` with C linkage.
pub(super) fn read(unit: &Unit, symbols: &HashSet<&str>) -> Result<Interface> {
    let (mut interface, mut types) = (Interface::default(), Types::default());
    let globals = Globals::new(unit.root());
    for declarations in functions(unit.root(), symbols) {
        // With bodies skipped no declaration is known to be the definition. It is usually the last.
        let last = declarations[declarations.len() - 1];
        let function = last.definition().unwrap_or(last);
        let (name, marks) = (function.name(), Marks::of(&declarations));
        let refuse = |error| wrapper::refusal(function, function, error);
        if function.node() != Node::Function || !symbols.contains(&*function.symbol()) {
            if marks.wants_wrapper() && last.definition().is_some() {
                return Err(refuse(Diagnostic::new("it is not an external function with C linkage").help(
                    "remove `static` and `inline`; in C++, mark an `extern \"C\"` function that calls this one",
                )));
            }
            continue;
        }
        let mut wrapper = String::new();
        if marks.wants_wrapper() {
            wrapper = wrapper::write(&mut types, &globals, function, &marks)?;
        } else if marks.has_details() {
            let warning = format!(
                "`{name}` gets no wrapper for its marks: add OFFLOAD_SAFE or OFFLOAD_UNSAFE"
            );
            interface.warnings.push(warning);
        }
        match signature(&mut types, function) {
            Ok(signature) => interface.functions.push(Function {
                symbol: function.symbol(),
                docs: text::docs(&function.comment()),
                name,
                signature,
                wrapper,
            }),
            Err(why) if marks.wants_wrapper() => {
                return Err(refuse(
                    Diagnostic::new(why).help("mark a plain C function that calls this one"),
                ));
            }
            Err(why) => interface
                .warnings
                .push(format!("`{name}` gets no Rust binding: {why}")),
        }
    }
    interface.types = types.items;
    Ok(interface)
}

/// The declarations of each function that is the user's, in the order of the source.
fn functions<'u>(root: Cursor<'u>, symbols: &HashSet<&str>) -> Vec<Vec<Cursor<'u>>> {
    let (mut functions, mut positions) = (Vec::<Vec<_>>::new(), HashMap::new());
    let mut pending = vec![root];
    while let Some(cursor) = pending.pop() {
        let is_foreign = || cursor.is_in_system_header();
        match cursor.node() {
            Node::Function if is_foreign() && !symbols.contains(&*cursor.name()) => {}
            Node::Struct | Node::Method | Node::FunctionTemplate if is_foreign() => {}
            Node::Function | Node::Method | Node::FunctionTemplate => {
                let position = *positions
                    .entry(cursor.identity())
                    .or_insert(functions.len());
                functions.resize_with(functions.len().max(position + 1), Vec::new);
                functions[position].push(cursor);
            }
            Node::Scope | Node::Struct => pending.extend(cursor.children().into_iter().rev()),
            _ => {}
        }
    }
    functions
}

fn signature(types: &mut Types, function: Cursor) -> Result<String, String> {
    let mut names = Names::default();
    let label = |parameter: Cursor<'_>| match parameter.name() {
        name if name.is_empty() => "_: ".to_owned(),
        name => format!("{}: ", names.claim(&name)),
    };
    let cursors = function.parameters();
    let labels = cursors.iter().copied().map(label);
    let parameters: Vec<_> = labels
        .zip(cursors.iter().map(|cursor| cursor.ty()))
        .collect();
    types.signature(
        function.ty(),
        &parameters,
        &format!("{}_type", function.name()),
    )
}
