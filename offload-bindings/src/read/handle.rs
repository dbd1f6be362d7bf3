//! Reads the pointers to objects that C keeps, and the mark that says who makes and frees them.

use super::globals::Globals;
use super::libclang::{Cursor, Kind, Node, Type};
use super::types::{Types, portable};
use super::{layout, templates, view};
use crate::check::{self, refuse};
use crate::model::{self, Constructor, Handle};
use offload_toolchain::Result;

/// The pointer or reference `name`.
pub(super) fn parameter(types: &mut Types, name: &str, ty: Type) -> Handle {
    let record = ty.inner().canonical();
    let model::Type::Named(index) = types.read(record, name) else {
        unreachable!("only a complex number is a struct without a name, and that is plain");
    };
    let is_element = |it: &Type| it.size().is_some() && layout::of(*it).not_pod.is_none();
    let argument = record.template_argument().filter(is_element);
    let mut family = portable(record);
    if let Some(argument) = argument {
        family = family.replacen(&format!("<{}", argument.spelling()), "<", 1);
    }
    let (problem, help) = check::not_made(name, &ty.inner().spelling(), layout::of(record));
    Handle {
        record: index,
        family,
        argument: argument.map(|it| types.read(it, name)),
        is_const: ty.points_to_const(),
        otherwise: (problem, help),
    }
}

/// `function` has the mark `OFFLOAD_NEW(free)`.
pub(super) fn constructor<'u>(
    types: &mut Types,
    globals: &Globals<'u>,
    function: Cursor<'u>,
    free: &str,
) -> Result<Constructor> {
    let result = function.ty().result();
    if !result.is(Kind::Pointer)
        || !result.inner().is(Kind::Record)
        || result.inner().complex_part().is_some()
    {
        let problem = format!(
            "it is marked OFFLOAD_NEW, but returns `{}`",
            result.spelling()
        );
        return refuse(
            problem,
            "return a pointer to a struct, which need only be declared, as with `struct state;`",
        );
    }
    if result.points_to_const() {
        return refuse(
            "it is marked OFFLOAD_NEW, but its object is `const`",
            "remove `const` from its result",
        );
    }
    let name = match function.template() {
        Some(template) => templates::freer(template),
        None => free.to_owned(),
    };
    let declared = Vec::from_iter(globals.find(&name).filter(|it| it.node() != Node::Variable));
    let takes = |it: &Cursor, pointee: Option<Type>| match (it.node(), &it.ty().parameters()[..]) {
        (Node::Function, [only]) if only.is(Kind::Pointer) => {
            let spelling = pointee.map_or("void".to_owned(), |it| it.canonical().spelling());
            let own = it.ty().result();
            only.inner().canonical().spelling() == spelling && !own.is(Kind::Record)
        }
        _ => false,
    };
    let found = [Some(result.inner()), None]
        .into_iter()
        .find_map(|pointee| declared.iter().find(|it| takes(it, pointee)));
    let is_instance = function.template().is_some();
    match found {
        None if declared.is_empty() => {}
        None => return Err(Constructor::wrong_free(free)),
        Some(it) if !is_instance && (!it.is_external() || it.is_inline()) => {
            let problem = format!("`{free}`, which frees its object, is `static` or `inline`");
            return refuse(problem, "make it an external function");
        }
        Some(_) => {}
    }
    Ok(Constructor {
        handle: parameter(types, "its result", result),
        name: view::type_name(result),
        free: free.rsplit("::").next().unwrap_or(free).trim().to_owned(),
        free_symbol: found.map(|it| it.symbol()),
        has_free: is_instance,
    })
}
