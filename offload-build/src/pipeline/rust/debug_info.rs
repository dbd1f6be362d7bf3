//! Reads the debug information in LLVM's text IR, where each node is one line.

use crate::ir::{self, symbols::Symbol};
use std::collections::HashMap;

pub(super) struct DebugInfo<'a>(HashMap<&'a str, &'a str>);

/// A line such as `!7 = !DIBasicType(name: "u8", size: 8)`, or `!8 = !{!7, null}`.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    all: &'a DebugInfo<'a>,
    pub(super) id: &'a str,
    text: &'a str,
}

impl<'a> DebugInfo<'a> {
    pub(super) fn new(module: &'a str) -> Self {
        let lines = ir::lines_starting(module, "!").into_iter();
        Self(lines.filter_map(|line| line.split_once(" = ")).collect())
    }

    pub(super) fn of_function(&'a self, function: &Symbol<'_>) -> Option<Node<'a>> {
        self.node(function.line.rsplit_once(" !dbg ")?.1.split(' ').next()?)
    }

    fn node(&'a self, id: &str) -> Option<Node<'a>> {
        let (id, text) = self.0.get_key_value(id)?;
        let text = text.trim_start_matches("distinct ");
        Some(Node {
            all: self,
            id,
            text,
        })
    }
}

impl<'a> Node<'a> {
    /// Such as `DIBasicType`, or `DW_TAG_member` for a node that has a tag.
    pub(super) fn kind(self) -> &'a str {
        let class = || self.text[1..].split('(').next().unwrap_or_default();
        self.field("tag").unwrap_or_else(class)
    }

    /// A field's value. A string comes without its quotes, and still escaped.
    pub(super) fn field(self, name: &str) -> Option<&'a str> {
        let mut rest = self.text.split_once('(')?.1.strip_suffix(')')?;
        loop {
            let (key, after) = rest.split_once(": ")?;
            let (value, after) = match after.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"')?,
                None => after.split_once(", ").unwrap_or((after, "")),
            };
            if key == name {
                return Some(value);
            }
            rest = after.trim_start_matches(", ");
        }
    }

    pub(super) fn name(self) -> String {
        self.text_of("name")
    }

    pub(super) fn text_of(self, field: &str) -> String {
        String::from_utf8_lossy(&ir::unescape(self.field(field).unwrap_or_default())).into_owned()
    }

    /// A size, an alignment or an offset, in bytes. One that is 0 is left out of the text.
    pub(super) fn bytes(self, field: &str) -> u64 {
        self.number(field) / 8
    }

    pub(super) fn number(self, field: &str) -> u64 {
        self.field(field)
            .and_then(|text| text.parse().ok())
            .unwrap_or(0)
    }

    pub(super) fn child(self, field: &str) -> Option<Self> {
        self.all.node(self.field(field)?)
    }

    /// The items of the list that a field names. `null` is `None`.
    pub(super) fn list(self, field: &str) -> Vec<Option<Self>> {
        let items = self.child(field).map_or("", |list| list.text);
        let items = items.trim_start_matches("!{").trim_end_matches('}');
        items
            .split_terminator(", ")
            .map(|id| self.all.node(id))
            .collect()
    }

    pub(super) fn children(self, field: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.list(field).into_iter().flatten()
    }

    /// Its name with its modules, such as `core::ffi::c_void`.
    pub(super) fn path(self) -> String {
        match self.child("scope") {
            Some(scope) => format!("{}::{}", scope.path(), self.name()),
            None => self.name(),
        }
    }
}
