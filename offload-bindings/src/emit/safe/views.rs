//! The Rust structs that borrow the arrays of a struct of pointers.

use super::docs;
use super::modules::Modules;
use crate::emit::text::{docs as comment, indent, join};
use crate::emit::types::Types;
use crate::model::{Form, Member, Names, Parameter, Pointer, Role, View, camel_case};
use std::collections::HashMap;

/// A generic parameter of such a struct.
#[derive(Clone, Copy)]
pub(super) enum Generic<'a> {
    /// With the number of the one that it must outlive.
    Lifetime(Option<usize>),
    /// What holds an array, so that each can be a slice or device memory, and its lifetime's number.
    Array(&'a Parameter, &'a Pointer, usize),
    /// A member whose type follows from a template's argument.
    Value(&'a Parameter),
}

/// The lifetimes, and then the types.
///
/// Each struct that it points to has a lifetime of its own. One for all would keep that struct
/// borrowed for as long as its arrays are.
pub(super) fn generics(view: &View) -> [Vec<Generic<'_>>; 2] {
    fn add<'a>(view: &'a View, lifetime: usize, all: &mut [Vec<Generic<'a>>; 2]) {
        for Member {
            part, is_generic, ..
        } in &view.members
        {
            match &part.role {
                Role::Struct(inner) if inner.is_by_value => add(inner, lifetime, all),
                Role::Struct(inner) => {
                    all[0].push(Generic::Lifetime(Some(lifetime)));
                    add(inner, all[0].len() - 1, all);
                }
                Role::Pointer(it) if it.form != Form::Text => {
                    all[1].push(Generic::Array(part, it, lifetime))
                }
                Role::Value if *is_generic => all[1].push(Generic::Value(part)),
                _ => {}
            }
        }
    }
    let mut all = [vec![Generic::Lifetime(None)], Vec::new()];
    add(view, 0, &mut all);
    all
}

fn has_generic_member(view: &View) -> bool {
    (view.members.iter()).any(|it| it.is_generic || it.part.view().is_some_and(has_generic_member))
}

/// The path of each struct, by its namespaces, its name and its code.
#[derive(Default)]
pub(super) struct Views(HashMap<(Vec<String>, String, String), String>);

impl Views {
    /// Defines the struct, unless an equal one exists.
    pub(super) fn path(&mut self, view: &View, types: Types, modules: &mut Modules) -> String {
        let mut names = Names::with(["Sized"].into_iter());
        let [lifetimes, own_types] = generics(view);
        let lifetimes = Vec::from_iter((0..lifetimes.len()).map(|number| match number {
            0 => "'a".to_owned(),
            _ => format!("'a{number}"),
        }));
        let (mut parameters, mut bounds, mut defaults) = (Vec::new(), Vec::new(), Vec::new());
        let outer = view
            .members
            .first()
            .map_or(0, |it| it.part.path.len() - it.part.name.to_string().len());
        for generic in own_types {
            let (Generic::Array(part, ..) | Generic::Value(part)) = generic else {
                continue;
            };
            let name = names
                .claim(&camel_case(&part.path[outer..].replace("r#", "")))
                .to_string();
            let bound = match generic {
                Generic::Array(..) => format!("{name}: ?Sized"),
                _ => name.clone(),
            };
            defaults.push(match has_generic_member(view) {
                true => bound.clone(),
                false => format!("{bound} = [{}]", types.ty(&part.ty)),
            });
            bounds.push(bound);
            parameters.push(name);
        }
        let (mut later, mut rest) = (lifetimes[1..].iter().cloned(), parameters.iter().cloned());
        let (mut fields, mut outline) = (String::new(), String::new());
        for member in &view.members {
            let part = &member.part;
            let lend = |is_mutable| if is_mutable { "&'a mut " } else { "&'a " };
            let ty = match &part.role {
                Role::Pointer(it) if it.form == Form::Text => "&'a ::core::ffi::CStr".to_owned(),
                Role::Pointer(it) => {
                    format!("{}{}", lend(!it.is_const), rest.next().unwrap_or_default())
                }
                Role::Struct(inner) => {
                    let [lifetime_count, type_count] = generics(inner).map(|it| it.len());
                    let first = inner.is_by_value.then(|| "'a".to_owned());
                    let own = first.into_iter().chain(later.by_ref()).take(lifetime_count);
                    let arguments = join(own.chain(rest.by_ref().take(type_count)));
                    let lent = if inner.is_by_value {
                        ""
                    } else {
                        lend(inner.is_mutable())
                    };
                    format!("{lent}{}<{arguments}>", self.path(inner, types, modules))
                }
                _ if member.is_generic => rest.next().unwrap_or_default(),
                _ => types.ty(&part.ty),
            };
            let field = format!("pub {}: {ty},\n", part.name);
            fields += &format!(
                "{}{}{field}",
                comment(&member.comment),
                docs::of_member(part, outer)
            );
            outline += &field;
        }
        let list = |all: &[String]| join(lifetimes.iter().chain(all).cloned());
        let name = &view.name;
        let key = (
            name.namespaces.clone(),
            name.name.clone(),
            outline + &list(&defaults),
        );
        let define = || {
            let (own, path) = modules.claim(&name.namespaces, &camel_case(&name.name));
            let docs = docs::of_type(name, "The struct `{}`, which borrows its arrays.");
            let mut code = format!(
                "\n{docs}pub struct {own}<{}> {{\n{}}}\n",
                list(&defaults),
                indent(&fields)
            );
            if !view.lends_mutably() {
                let copied = bounds.iter().map(|it| {
                    if it.contains(':') {
                        it.clone()
                    } else {
                        format!("{it}: ::core::marker::Copy")
                    }
                });
                let (generics, ty) = (
                    list(&Vec::from_iter(copied)),
                    format!("{path}<{}>", list(&parameters)),
                );
                code += &format!(
                    "impl<{generics}> ::core::marker::Copy for {ty} {{}}\n\
                     impl<{generics}> ::core::clone::Clone for {ty} {{\n    fn clone(&self) -> Self {{\n        *self\n    }}\n}}\n"
                );
            }
            modules.add(&name.namespaces, &code);
            path
        };
        self.0.entry(key).or_insert_with(define).clone()
    }
}
