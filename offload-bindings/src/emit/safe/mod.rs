//! Writes the wrappers of the marked functions, and the types and traits that those need.

mod body;
mod checks;
mod docs;
mod generic;
mod handles;
mod modules;
mod signature;
mod views;

use super::text::indent;
use super::types::Types;
use crate::model::{Function, Identifier, Interface, Kernel, Names, Options};
use handles::Handles;
use modules::Modules;
use offload_toolchain::{Diagnostic, Result};
use signature::Signature;
use std::collections::HashSet;

/// A marked function, or one instance of a marked template.
pub(super) struct Item<'a> {
    pub function: &'a Function,
    pub kernel: &'a Kernel,
    pub interface: &'a Interface,
    /// Writes its source's types, from outside `sys`.
    pub types: Types<'a>,
    /// The number of the distinct type that each of those is.
    pub classes: &'a [usize],
    /// Its name in `sys`, if it is there.
    pub raw: Option<Identifier>,
}

/// Where a wrapper goes.
enum Home {
    Module(Vec<String>),
    /// It is a function of the handle type of this family. One parameter may be `self`.
    Handle(String, Option<usize>),
}

struct Writer<'a> {
    options: &'a Options<'a>,
    /// The most alignment that the library's code assumes of any pointer.
    alignment: u64,
    modules: Modules,
    handles: Handles,
    views: views::Views,
    traits: generic::Traits,
    /// Each wrapper's place and name.
    taken: HashSet<(String, String)>,
}

/// For what only the whole library's names show to be wrong.
fn refuse<T>(problem: impl Into<String>, help: &str) -> Result<T> {
    Err(Diagnostic::new(problem).help(help))
}

/// The contents of the module `__wrappers`.
pub(super) fn wrappers(
    options: &Options,
    interfaces: &[Interface],
    items: &[Item],
) -> Result<String> {
    let mut modules = Modules::default();
    let mut writer = Writer {
        options,
        alignment: (interfaces.iter().map(|it| it.assumed_alignment).max()).unwrap_or(0),
        handles: Handles::new(options, interfaces, items, &mut modules)?,
        modules,
        views: views::Views::default(),
        traits: generic::Traits::default(),
        taken: HashSet::new(),
    };
    let mut templates = HashSet::new();
    for item in items {
        let written = match &item.function.instance {
            _ if writer.handles.is_freed_by(item) => Ok(()),
            None => writer.plain(item),
            Some(_) if templates.insert((item.function.key(), &item.kernel.place)) => {
                let is_sibling = |it: &&Item| {
                    it.function.key() == item.function.key() && it.kernel.place == item.kernel.place
                };
                writer.generic(&Vec::from_iter(items.iter().filter(is_sibling)))
            }
            Some(_) => Ok(()),
        };
        written.map_err(|error| item.function.blame(error))?;
    }
    let Writer {
        mut modules,
        handles,
        traits,
        ..
    } = writer;
    traits.write(&mut modules);
    handles.write(&mut modules);
    Ok(modules.code())
}

impl Writer<'_> {
    fn plain(&mut self, item: &Item) -> Result<()> {
        let signature = self.signature(item, &mut |ty| item.types.ty(ty));
        let body = self.body(item, &signature);
        self.add(item, signature, None, &body)
    }

    /// Adds the public function. A template's has the trait `bound` for `T`.
    fn add(
        &mut self,
        item: &Item,
        mut signature: Signature,
        bound: Option<&str>,
        body: &str,
    ) -> Result<()> {
        let (home, function) = (self.handles.home(item), item.function);
        let mut parameter = bound.map(|bound| format!("T: {bound}"));
        let (owner, name, receiver) = match &home {
            Home::Module(path) => (path.join("::"), function.name.as_str(), None),
            Home::Handle(family, receiver) => (
                signature.handle_type(*receiver),
                self.handles.method_name(family, &function.name),
                *receiver,
            ),
        };
        let own = match (&home, &item.raw) {
            (Home::Module(_), Some(raw)) => raw.clone(),
            _ => Names::default().claim(name),
        };
        if !self.taken.insert((owner.clone(), own.to_string())) {
            let help =
                "Rust has no overloads: rename one, or make them one template with OFFLOAD_FOR";
            return refuse(
                format!("another marked function is `{}` in Rust too", own.label()),
                help,
            );
        }
        let of_type = parameter.take_if(|_| owner.ends_with("<T>"));
        let prologue = receiver
            .map(|it| signature.make_receiver(it))
            .unwrap_or_default();
        let qualifiers = match item.kernel.is_safe {
            true => "pub fn",
            false => "#[allow(unsafe_code)]\npub unsafe fn",
        };
        let code = format!(
            "\n{}{qualifiers} {own}{} {{\n{}}}\n",
            docs::of_wrapper(item),
            signature.text(parameter),
            indent(&(prologue + body))
        );
        match home {
            Home::Module(path) => self.modules.add(&path, &code),
            Home::Handle(family, _) => {
                let generics = of_type.map_or(String::new(), |it| format!("<{it}>"));
                let header = format!("impl{generics} {owner}");
                self.handles.add_method(&family, header, &own, &code);
            }
        }
        Ok(())
    }
}
