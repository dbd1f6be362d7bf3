//! Tells apart what a pointer to a struct can be: elements, a struct of arrays, or a handle.

use super::layout;
use super::libclang::{Cursor, Kind, Node, Type};
use super::marks::written_on;
use super::types::portable;
use crate::model::FieldMark;
use std::collections::HashSet;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    /// Rust can make it as it is, or it is no struct.
    Plain,
    /// Marks give lengths to its pointers.
    View,
    /// Only C can make it. A function with `OFFLOAD_NEW` may be in another source.
    Handle,
}

/// What the marks that a source sees say of its structs.
#[derive(Default)]
pub(super) struct Records {
    /// The names of those that a function with `OFFLOAD_NEW` makes.
    pub made: HashSet<String>,
    pub field_marks: Vec<FieldMark>,
}

impl Records {
    pub(super) fn class(&self, ty: Type) -> Class {
        match ty.canonical() {
            ty if ty.kind() != Kind::Record => Class::Plain,
            ty if self.made.contains(&family(ty)) => Class::Handle,
            ty if self.has_lengths(ty, &mut HashSet::new()) => Class::View,
            ty if ty.size().is_none() || layout::of(ty).not_pod.is_some() => Class::Handle,
            _ => Class::Plain,
        }
    }

    fn has_lengths(&self, ty: Type, seen: &mut HashSet<usize>) -> bool {
        let is_new = ty.is(Kind::Record) && seen.insert(ty.canonical().declaration().identity());
        is_new
            && ty.canonical().fields().into_iter().any(|field| {
                let own = field.ty();
                let inner = if own.is(Kind::Pointer) {
                    own.inner()
                } else {
                    own
                };
                !self.marks(ty, field).is_empty() || self.has_lengths(inner, seen)
            })
    }

    /// The name and the argument of each mark of a field of `record`.
    pub(super) fn marks(&self, record: Type, field: Cursor) -> Vec<(String, String)> {
        let mut marks = written_on(field);
        let restated = self.restated(record).filter(|it| it.field == field.name());
        marks.extend(restated.map(|it| (it.name.clone(), it.argument.clone())));
        marks
    }

    /// The marks that other declarations have for the fields of `record`.
    pub(super) fn restated(&self, record: Type) -> impl Iterator<Item = &FieldMark> {
        let name = (!self.field_marks.is_empty()).then(|| format!("::{}", family(record)));
        let is_named = move |it: &&FieldMark| {
            (name.as_ref()).is_some_and(|name| name.ends_with(&format!("::{}", it.record)))
        };
        self.field_marks.iter().filter(is_named)
    }
}

/// A struct's name with its namespaces, and without a template's arguments.
pub(super) fn family(ty: Type) -> String {
    let name = portable(ty.canonical());
    name.split('<').next().unwrap_or_default().to_owned()
}

/// The marks that `OFFLOAD_FIELDS` gives in a scope. With `all`, every struct counts as such.
pub(super) fn field_marks(scope: Cursor, all: bool) -> Vec<FieldMark> {
    let mut marks = Vec::new();
    for cursor in scope.children() {
        match cursor.node() {
            _ if cursor.is_in_system_header() => {}
            Node::Scope => marks.extend(field_marks(cursor, all)),
            Node::Struct | Node::ClassTemplate => {
                let named = written_on(cursor).into_iter().find(|it| it.0 == "fields");
                let named = named.map(|(_, name)| name.trim_start_matches("struct ").to_owned());
                let Some(record) = named.or_else(|| all.then(|| cursor.whole_name())) else {
                    continue;
                };
                let fields = cursor.children().into_iter();
                for field in fields.filter(|it| it.node() == Node::Field) {
                    marks.extend(
                        written_on(field)
                            .into_iter()
                            .map(|(name, argument)| FieldMark {
                                place: field.place(),
                                record: resolved(scope, &record),
                                field: field.name(),
                                name,
                                argument,
                            }),
                    );
                }
            }
            _ => {}
        }
    }
    marks
}

/// The struct's own name, if `name` is a typedef in `scope`.
fn resolved(scope: Cursor, name: &str) -> String {
    let mut all = scope.children().into_iter();
    let typedef = all.find(|it| it.node() == Node::Typedef && it.name() == name);
    typedef.map_or_else(|| name.to_owned(), |it| family(it.aliased()))
}
