//! Finds the extent of a pointer parameter.

use super::body::Body;
use super::expression::{Reading, Scope};
use super::layout;
use super::lexer::Tokens;
use super::libclang::{Kind, Type};
use super::usage::{Usage, reductions};
use crate::check;
use crate::model::{Bound, Pointer, Section};
use offload_toolchain::{Diagnostic, Result};

/// The type of the elements of the parameter `name`, and its model. `len` is its `OFFLOAD_LEN`.
pub(super) fn read<'u>(
    name: &str,
    ty: Type<'u>,
    len: Option<Bound>,
    is_device_address: bool,
    body: &Body,
    scope: Scope,
) -> Result<(Type<'u>, Pointer)> {
    let mut found = Usage::of(body, name, ty.is(Kind::Reference));
    found.uses.is_device_address |= is_device_address;
    let unknown = |why: String| {
        let help = format!("say how many elements it has, as in `{name} OFFLOAD_LEN(n)`");
        Diagnostic::new(format!("the extent of `{name}` is unknown: {why}")).help(help)
    };

    let (mut element, mut rows) = (ty.inner(), Vec::new());
    while element.is_variable_array() {
        rows.push(dimension(element, scope).map_err(unknown)?);
        element = element.inner();
    }
    let is_const = ty.points_to_const();
    check::element(name, &element.spelling(), layout::of(element))?;
    let usage = check::uses(name, is_const, &found.uses)?;

    let mut sections = Vec::new();
    if let Some(len) = len.or_else(|| ty.is(Kind::Reference).then(|| Bound::int(1))) {
        sections.push(Section::first(len));
    } else if let Some(directive) = found.unreadable {
        let why = format!("a clause maps it through an expression, not as `{name}[start:length]`");
        return Err(unknown(why).note(body.quote(directive)));
    } else {
        if ty.is(Kind::Array) && (ty.length().is_some() || ty.is_variable_array()) {
            sections.push(Section::first(dimension(ty, scope).map_err(unknown)?));
        }
        for item in &found.items {
            let section = item.section(body, scope);
            let section = section.map_err(|why| unknown(why).note(body.quote(item.directive)))?;
            if section.length.value() != Some(0) && !sections.contains(&section) {
                sections.push(section);
            }
        }
    }
    if sections.is_empty() {
        return Err(unknown("no `map` clause gives it a length".to_owned()));
    }
    let mut reductions = reductions(body, name, scope);
    if !rows.is_empty() {
        // Their sections count rows and not elements, so each is taken to copy the whole slice.
        reductions.fill(None);
    }
    Ok((
        element,
        Pointer {
            is_const,
            sections,
            rows,
            reductions,
            usage,
        },
    ))
}

/// The outermost length of an array type.
fn dimension(array: Type, scope: Scope) -> Reading {
    let tokens = Tokens::new(&array.bare().spelling());
    let inside = tokens.inside(tokens.find(0, &["["]));
    let qualifiers = ["static", "const", "volatile", "restrict", "__restrict"];
    let start = tokens.past(inside.start, &qualifiers);
    scope.on_entry().read(&tokens, start..inside.end)
}
