//! The reader of C and C++: it fills the model from what libclang knows of a source.

mod body;
mod calls;
mod changes;
pub(crate) mod comments;
mod declarations;
mod escapes;
mod expression;
mod globals;
mod kernel;
mod layout;
mod lexer;
mod libclang;
mod marks;
mod pointer;
mod types;
mod usage;

pub use libclang::Clang;

use crate::check::refuse;
use crate::model::{Function, Interface};
use libclang::{Cursor, Node, TranslationUnit};
use offload_toolchain::Result;
use std::collections::{HashMap, HashSet};
use std::path::Path;

pub(crate) fn interface(
    clang: Clang,
    package: &Path,
    source: &Path,
    flags: &[String],
    defined: &[String],
    has_marks: bool,
) -> Result<Interface> {
    let symbols: HashSet<_> = defined
        .iter()
        .map(|symbol| symbol.trim_start_matches('\u{1}'))
        .filter(|symbol| !symbol.starts_with("_Z") && *symbol != "main")
        .collect();
    let mut interface = Interface::default();
    if !has_marks && symbols.is_empty() {
        return Ok(interface);
    }
    let unit = TranslationUnit::parse(clang, package, source, flags, has_marks)?;
    let (mut types, globals) = (types::Types::default(), globals::Globals::new(unit.root()));
    for declarations in functions(unit.root(), &symbols) {
        // With bodies skipped no declaration is known to be the definition. It is usually the last.
        let last = declarations[declarations.len() - 1];
        let function = last.definition().unwrap_or(last);
        let (name, marks) = (function.name(), marks::Marks::of(&declarations));
        let (is_marked, blame) = (kernel::is_marked(&marks), kernel::blame(function, function));
        if function.node() != Node::Function || !symbols.contains(&*function.symbol()) {
            if is_marked && last.definition().is_some() {
                let help = "remove `static` and `inline`; in C++, mark an `extern \"C\"` function that calls this one";
                return refuse("it is not an external function with C linkage", help)
                    .map_err(blame);
            }
            continue;
        }
        let mut warn = |problem| interface.warnings.push(format!("`{name}` gets {problem}"));
        let mut kernel = None;
        if is_marked {
            kernel = Some(kernel::read(&mut types, &globals, function, &marks)?);
        } else if kernel::needs_wrapper(&marks) {
            warn("no wrapper for its marks: add OFFLOAD_SAFE or OFFLOAD_UNSAFE".to_owned());
        }
        let parameters = function.parameters().into_iter();
        let (parameter_names, parameters) = parameters.map(|p| (p.name(), p.ty())).unzip();
        match types.signature(function.ty(), parameters, &format!("{name}_type")) {
            Ok(signature) => interface.functions.push(Function {
                name,
                symbol: function.symbol(),
                comment: comments::prose(&function.comment()),
                parameter_names,
                signature,
                kernel,
            }),
            Err(why) if is_marked => {
                return refuse(why, "mark a plain C function that calls this one").map_err(blame);
            }
            Err(why) => warn(format!("no Rust binding: {why}")),
        }
    }
    interface.types = types.definitions;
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
