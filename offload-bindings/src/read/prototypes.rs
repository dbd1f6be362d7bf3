//! Carries marks from a header that no source includes to the definitions that they are for.

use super::libclang::{Cursor, Node};
use super::marks::Marks;
use crate::check::refuse;
use crate::model::{Promise, Prototype};
use offload_toolchain::Result;

/// What another parse needs to know of a marked declaration.
pub(super) fn read(function: Cursor, marks: &Marks) -> Prototype {
    Prototype {
        types: types(function),
        parameter_names: names(function),
        arguments: marks.arguments(function).collect(),
    }
}

/// Gives a definition the marks of its prototype.
pub(super) fn apply<'u>(
    promise: &Promise,
    function: Cursor<'u>,
    marks: &mut Marks<'u>,
) -> Result<()> {
    let (prototype, own) = (&promise.prototype, types(function));
    if prototype.types != own {
        let (place, name) = (&promise.place, &promise.name);
        let problem =
            format!("{place}: cannot wrap `{name}`: its prototype differs from its definition");
        let help = "give the prototype the definition's types";
        return refuse(problem, help).map_err(|error| {
            error.note(format!(
                "{}: {}",
                function.place(),
                function.ty().spelling()
            ))
        });
    }
    for ((name, parameter), argument) in promise.marks.iter().zip(&prototype.arguments) {
        let argument = rename(argument, &prototype.parameter_names, &names(function));
        marks.insert(name, *parameter, &argument, function);
    }
    Ok(())
}

pub(super) fn names(function: Cursor) -> Vec<String> {
    function
        .declared_parameters()
        .into_iter()
        .map(Cursor::name)
        .collect()
}

/// What a function is known by in every parse: its symbol, or a template's whole name.
pub(super) fn key(function: Cursor) -> String {
    match function.node() {
        Node::FunctionTemplate => function.whole_name(),
        _ => function.symbol(),
    }
}

/// Whether a prototype is that of `function`. Only its types tell a template from its overloads.
pub(super) fn is_of(promise: &Promise, function: Cursor) -> bool {
    let has_its_types = || promise.prototype.types == types(function);
    match key(function) {
        key if key == promise.symbol => {
            function.node() != Node::FunctionTemplate || has_its_types()
        }
        // A header that is read as C++ need not repeat `extern "C"`.
        key => key == promise.name && function.node() == Node::Function && has_its_types(),
    }
}

/// The result's type and each parameter's, spelt alike in C and C++.
fn types(function: Cursor) -> Vec<String> {
    let ty = function.ty().canonical();
    let spell = |spelling: String| {
        // What follows a bracket may name another parameter.
        let spelling = spelling
            .split('[')
            .next()
            .unwrap_or_default()
            .replace("_Bool", "bool");
        let ignored = ["struct", "union", "enum", "restrict", "__restrict"];
        let spaced = spelling.replace('*', " * ");
        String::from_iter(spaced.split(' ').filter(|word| !ignored.contains(word)))
    };
    let all = [ty.result()].into_iter().chain(ty.parameters());
    all.map(|ty| spell(ty.spelling())).collect()
}

/// An expression with each name of `from` replaced by the one at its place in `to`.
pub(super) fn rename(expression: &str, from: &[String], to: &[String]) -> String {
    let (mut renamed, is_in_word) = (String::new(), |c: char| c.is_alphanumeric() || c == '_');
    for piece in expression.split_inclusive(|c| !is_in_word(c)) {
        let (word, after) = piece.split_at(piece.find(|c| !is_in_word(c)).unwrap_or(piece.len()));
        let is_member = [".", "->", "::"]
            .iter()
            .any(|it| renamed.trim_end().ends_with(it));
        let place = from
            .iter()
            .position(|name| !is_member && !word.is_empty() && name == word);
        renamed.extend([
            place.and_then(|it| to.get(it)).map_or(word, |it| &**it),
            after,
        ]);
    }
    renamed
}
