//! Collects the marks of `offload.h`, without knowing what any of them means.

use super::libclang::{Cursor, Node};
use super::prototypes::{names, rename};

/// The annotation `offload:NAME ARGUMENT`.
pub(super) struct Mark<'u> {
    name: String,
    /// The position of the parameter that it is on. `None` stands for the function.
    pub parameter: Option<usize>,
    pub argument: String,
    /// The argument uses the parameter names of this declaration.
    pub declaration: Cursor<'u>,
}

/// The name and the argument of each mark on a declaration.
pub(super) fn written_on(declaration: Cursor) -> Vec<(String, String)> {
    let annotations =
        (declaration.children().into_iter()).filter(|it| it.node() == Node::Annotation);
    let mark = |annotation: String| {
        let text = annotation.strip_prefix("offload:")?;
        let (name, argument) = text.split_once(' ').unwrap_or((text, ""));
        Some((name.to_owned(), argument.to_owned()))
    };
    annotations.map(Cursor::name).filter_map(mark).collect()
}

/// The marks of all declarations of one function.
pub(super) struct Marks<'u>(Vec<Mark<'u>>);

impl<'u> Marks<'u> {
    /// A later declaration inherits the marks of earlier ones, so `declarations` are in order.
    pub(super) fn of(declarations: &[Cursor<'u>]) -> Self {
        let mut marks = Self(Vec::new());
        for &declaration in declarations {
            marks.add(declaration, None, declaration);
            for (position, cursor) in declaration.declared_parameters().into_iter().enumerate() {
                marks.add(declaration, Some(position), cursor);
            }
        }
        marks
    }

    fn add(&mut self, declaration: Cursor<'u>, parameter: Option<usize>, marked: Cursor) {
        for (name, argument) in written_on(marked) {
            self.insert(&name, parameter, &argument, declaration);
        }
    }

    /// A template's marks, for one of its instances.
    pub(super) fn for_instance(&self, instance: Cursor<'u>) -> Self {
        let mut marks = Self(Vec::new());
        for (mark, argument) in self.0.iter().zip(self.arguments(instance)) {
            marks.insert(&mark.name, mark.parameter, &argument, instance);
        }
        marks
    }

    pub(super) fn insert(
        &mut self,
        name: &str,
        parameter: Option<usize>,
        argument: &str,
        declaration: Cursor<'u>,
    ) {
        if !(self.named(name)).any(|m| m.parameter == parameter && m.argument == argument) {
            let (name, argument) = (name.to_owned(), argument.to_owned());
            self.0.push(Mark {
                name,
                parameter,
                argument,
                declaration,
            });
        }
    }

    /// The argument of each, in the parameter names of `declaration`.
    pub(super) fn arguments(&self, declaration: Cursor) -> impl Iterator<Item = String> {
        let wanted = names(declaration);
        (self.0.iter()).map(move |it| match &*it.name {
            // These name no parameter.
            "new" | "for" => it.argument.clone(),
            _ => rename(&it.argument, &names(it.declaration), &wanted),
        })
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (&str, Option<usize>)> {
        self.0.iter().map(|mark| (&*mark.name, mark.parameter))
    }

    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = &Mark<'u>> {
        self.0.iter().filter(move |mark| mark.name == name)
    }

    /// The first mark of this name on a parameter, or on the function for `None`.
    pub(super) fn get(&self, name: &str, parameter: Option<usize>) -> Option<&Mark<'u>> {
        self.named(name).find(|mark| mark.parameter == parameter)
    }

    pub(super) fn has(&self, name: &str, parameter: Option<usize>) -> bool {
        self.get(name, parameter).is_some()
    }
}
