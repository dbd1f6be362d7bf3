//! The marks of `offload.h` on a function and its parameters.

use crate::bindings::clang::{Cursor, Node};

/// An expression in a mark. It uses the parameter names of the declaration that it is written on.
pub(super) struct Written<'u> {
    pub text: String,
    pub declaration: Cursor<'u>,
}

#[derive(Default)]
pub(super) struct ParameterMarks<'u> {
    pub infer: bool,
    pub is_device_address: bool,
    pub len: Option<Written<'u>>,
}

/// The marks of all declarations of one function.
#[derive(Default)]
pub(crate) struct Marks<'u> {
    pub(super) safe: bool,
    pub(super) not_safe: bool,
    pub(super) requires: Vec<Written<'u>>,
    pub(super) parameters: Vec<ParameterMarks<'u>>,
}

impl<'u> Marks<'u> {
    /// A later declaration inherits the marks of earlier ones, so `declarations` are in order.
    pub(crate) fn of(declarations: &[Cursor<'u>]) -> Self {
        let mut marks = Self::default();
        for &declaration in declarations {
            let written = |text: &str| Written {
                text: text.to_owned(),
                declaration,
            };
            for mark in annotations(declaration) {
                marks.safe |= mark == "safe";
                marks.not_safe |= mark == "unsafe";
                if let Some(text) = mark.strip_prefix("requires ")
                    && marks.requires.iter().all(|known| known.text != text)
                {
                    marks.requires.push(written(text));
                }
            }
            let parameters = declaration.parameters();
            marks.parameters.resize_with(
                parameters.len().max(marks.parameters.len()),
                Default::default,
            );
            for (parameter, marks) in parameters.into_iter().zip(&mut marks.parameters) {
                for mark in annotations(parameter) {
                    marks.infer |= mark == "infer";
                    marks.is_device_address |= mark == "device";
                    if let Some(text) = mark.strip_prefix("len ") {
                        marks.len.get_or_insert_with(|| written(text));
                    }
                }
            }
        }
        marks
    }

    pub(crate) fn wants_wrapper(&self) -> bool {
        self.safe || self.not_safe
    }

    /// Whether it has a mark that only a wrapper can act on.
    pub(crate) fn has_details(&self) -> bool {
        !self.requires.is_empty()
            || self
                .parameters
                .iter()
                .any(|marks| marks.infer || marks.len.is_some())
    }
}

fn annotations(cursor: Cursor) -> impl Iterator<Item = String> {
    let annotations = cursor
        .children()
        .into_iter()
        .filter(|child| child.node() == Node::Annotation);
    annotations
        .filter_map(|annotation| Some(annotation.name().strip_prefix("offload:")?.to_owned()))
}
