//! Finds a source's functions and their marks, and what else the marks say of the source.

use super::globals::Globals;
use super::libclang::{Cursor, Kind, Node};
use super::marks::Marks;
use super::records::{self, Records, family};
use super::{Source, kernel, prototypes, templates};
use crate::model::Interface;
use offload_toolchain::Result;
use std::collections::{HashMap, HashSet};

/// A function or a template that is the user's.
pub(super) struct Declared<'u> {
    /// Its definition, if that is known.
    pub cursor: Cursor<'u>,
    /// Those of its declarations, and of its prototypes in other headers.
    pub marks: Result<Marks<'u>>,
}

/// The functions in the order of the source, and the names that their marks and bodies can use.
pub(super) fn read<'u>(
    root: Cursor<'u>,
    source: &Source,
) -> Result<(Vec<Declared<'u>>, Globals<'u>)> {
    let (mut headers, mut records) = (Interface::load(source.marks)?, Records::default());
    if source.compiled.includes_marks || source.compiled.has_marks {
        records.field_marks = records::field_marks(root, false);
    }
    for header in &mut headers {
        records.field_marks.append(&mut header.field_marks);
    }
    let promises = Vec::from_iter(headers.iter().flat_map(|it| &it.promises));
    let declare = |declarations: Vec<Cursor<'u>>| {
        // With bodies skipped no declaration is known to be the definition. It is usually the last.
        let last = declarations[declarations.len() - 1];
        let (cursor, mut marks) = (last.definition().unwrap_or(last), Marks::of(&declarations));
        let mut own = promises.iter().filter(|it| prototypes::is_of(it, cursor));
        let applied = own.try_for_each(|it| prototypes::apply(it, cursor, &mut marks));
        let marks = applied.map(|()| marks);
        Declared { cursor, marks }
    };
    let all = Vec::from_iter(
        declarations(root, &source.symbols())
            .into_iter()
            .map(declare),
    );
    for Declared { cursor, marks } in &all {
        let result = cursor.ty().result();
        if marks.as_ref().is_ok_and(|it| it.has("new", None)) && result.is(Kind::Pointer) {
            records.made.insert(family(result.inner()));
        }
    }
    Ok((all, Globals::new(root, records)))
}

/// Whether a function is a marked template that the source defines.
pub(super) fn is_to_instantiate(function: Cursor, marks: &Marks) -> bool {
    function.node() == Node::FunctionTemplate
        && kernel::is_marked(marks)
        && function.definition().is_some()
}

/// The instances of such a template, with their marks. `number` is its place among those.
pub(super) fn instances<'u>(
    template: Cursor<'u>,
    number: usize,
    marks: &Marks<'u>,
    globals: &Globals<'u>,
) -> Result<Vec<(Cursor<'u>, Marks<'u>)>> {
    let instance = |index| {
        let instance = templates::instance(globals, number, index)?;
        Ok((instance, marks.for_instance(instance)))
    };
    (0..templates::arguments(template, marks)?.len())
        .map(instance)
        .collect()
}

/// The declarations of each function.
fn declarations<'u>(root: Cursor<'u>, symbols: &HashSet<&str>) -> Vec<Vec<Cursor<'u>>> {
    let (mut functions, mut positions) = (Vec::<Vec<_>>::new(), HashMap::new());
    let mut pending = vec![root];
    while let Some(cursor) = pending.pop() {
        let is_foreign = || cursor.is_in_system_header();
        match cursor.node() {
            Node::Function if is_foreign() && !symbols.contains(&*cursor.name()) => {}
            // A specialisation is found as an instance of its template.
            Node::Function if cursor.template().is_some() => {}
            Node::Struct | Node::ClassTemplate | Node::Method | Node::FunctionTemplate
                if is_foreign() => {}
            Node::Function | Node::Method | Node::FunctionTemplate => {
                let position = *positions
                    .entry(cursor.identity())
                    .or_insert(functions.len());
                functions.resize_with(functions.len().max(position + 1), Vec::new);
                functions[position].push(cursor);
            }
            Node::Scope | Node::Struct | Node::ClassTemplate => {
                pending.extend(cursor.children().into_iter().rev())
            }
            _ => {}
        }
    }
    functions
}
