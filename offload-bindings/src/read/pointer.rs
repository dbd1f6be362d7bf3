//! Finds the extent of a pointer parameter.

use super::body::Body;
use super::expression::{Reading, Scope};
use super::lexer::Tokens;
use super::libclang::{Cursor, Kind, Type};
use super::reach::Reach;
use super::usage::{Item, Usage, reductions};
use super::{flow, layout};
use crate::check;
use crate::model::{Bound, Limit, Pointer, Rule, Section};
use offload_toolchain::{Diagnostic, Result};

/// What is known of the function that a pointer is a parameter of.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a, 'u> {
    pub body: &'a Body,
    pub scope: Scope<'a, 'u>,
    pub reach: &'a Reach<'a, 'u>,
    pub has_mappers: bool,
    /// Whether a cast may write through a reference to `const`, which `flow` does not follow far.
    pub may_write_references: bool,
}

/// The type of the elements of `parameter`, and its model. `len` is its `OFFLOAD_LEN`.
pub(super) fn read<'u>(
    parameter: Cursor<'u>,
    len: Option<Bound>,
    is_device_address: bool,
    around: Surroundings<'_, 'u>,
    limits: &mut Vec<Limit>,
) -> Result<(Type<'u>, Pointer)> {
    let (name, ty) = (&*parameter.name(), parameter.ty());
    let Surroundings {
        body, scope, reach, ..
    } = around;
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

    // Each section, and the positions of the directives that have it. A declared one has none.
    let (mut sections, mut named) = (Vec::<(Section, Vec<usize>)>::new(), Vec::new());
    let items = || found.items.iter().chain(&found.on_device);
    if let Some(len) = len.or_else(|| ty.is(Kind::Reference).then(|| Bound::int(1))) {
        sections.push((Section::first(len), Vec::new()));
        for item in &found.items {
            if let Ok(section) = item.section(body, scope) {
                limit_size(item, &section, element, around, limits);
                named.push(section);
            }
        }
    } else if let Some(directive) = found.unreadable {
        let why = format!("a clause maps it through an expression, not as `{name}[start:length]`");
        return Err(unknown(why).note(body.quote(directive)));
    } else {
        let is_declared = ty.is(Kind::Array) && (ty.length().is_some() || ty.is_variable_array());
        if is_declared {
            sections.push((
                Section::first(dimension(ty, scope).map_err(unknown)?),
                Vec::new(),
            ));
        }
        for item in items().take(if is_declared {
            found.items.len()
        } else {
            usize::MAX
        }) {
            let section = item.section(body, scope);
            let section = section.map_err(|why| unknown(why).note(body.quote(item.directive)))?;
            let at = item.directive.line.start;
            match sections.iter_mut().find(|(known, _)| *known == section) {
                Some((_, places)) if !places.is_empty() => places.push(at),
                None if section.length.value() != Some(0) => sections.push((section, vec![at])),
                _ => {}
            }
        }
    }
    if sections.is_empty() {
        return Err(unknown("no `map` clause gives it a length".to_owned()));
    }
    for item in &found.items {
        limit_columns(item, ty.inner(), around, limits);
    }
    // A use that is in no construct with a section relies on all of them.
    let uncovered = found.uncovered(body, name);
    let only_if = |places: &Vec<usize>| {
        reach.only_if(*places.first()?)?;
        reach.any_only_if(&[places, &uncovered[..]].concat())
    };
    let reached_only_if = sections.iter().map(|(_, places)| only_if(places)).collect();

    let mut reductions = reductions(body, name, scope);
    if !rows.is_empty() {
        // Their sections count rows and not elements, so each is taken to copy the whole slice.
        reductions.fill(None);
    }
    let mut flow = flow::of(name, ty, body, scope.globals);
    if is_const && around.may_write_references {
        (flow.escapes, flow.escapes_on_host, flow.drops_const) = (true, true, true);
    }
    flow.has_mapper = around.has_mappers && innermost(element).is(Kind::Record);
    flow.declared_alignment = declared_alignment(parameter, element, scope);
    let pointer = Pointer {
        is_const,
        sections: sections.into_iter().map(|(section, _)| section).collect(),
        reached_only_if,
        named,
        rows,
        reductions,
        usage,
        flow,
    };
    Ok((element, pointer))
}

/// The check at run time sees a section's size in bytes, in which 64 bits of length can wrap around.
fn limit_size(
    item: &Item,
    section: &Section,
    element: Type,
    around: Surroundings,
    limits: &mut Vec<Limit>,
) {
    let value = section.length.clone();
    if value.ty.bits == 64
        && value.value().is_none()
        && let Some(is_reached) = around.reach.exactly_if(item.directive.line.start)
    {
        let (rule, text) = (
            Rule::Size(element.size().unwrap_or(1)),
            item.text(around.body).to_owned(),
        );
        Limit {
            rule,
            text,
            value,
            is_reached,
        }
        .add_to(limits);
    }
}

/// Clang updates whole rows where it cannot see that a section takes only a part of each.
fn limit_columns(item: &Item, row: Type, around: Surroundings, limits: &mut Vec<Limit>) {
    let Surroundings { body, scope, .. } = around;
    let arrays = std::iter::successors(Some(row), |ty| Some(ty.inner()));
    let arrays = arrays.take_while(|ty| ty.is(Kind::Array));
    for (value, array) in item.updated_columns(body, scope).into_iter().zip(arrays) {
        if let Some(value) = value
            && let Ok(Section { length: rows, .. }) = item.section(body, scope)
            && rows.value() != Some(1)
            && let Some(columns) = (array.length().map(|it| Bound::int(it as _)))
                .or_else(|| dimension(array, scope).ok())
            && value != columns
            && let Some(is_reached) = around.reach.exactly_if(item.directive.line.start)
        {
            Limit {
                rule: Rule::WholeRows { rows, columns },
                text: item.text(body).to_owned(),
                value,
                is_reached,
            }
            .add_to(limits);
        }
    }
}

fn innermost(ty: Type) -> Type {
    if ty.is(Kind::Array) {
        innermost(ty.inner())
    } else {
        ty
    }
}

/// The alignment that attributes give a pointer, if that is more than its elements have in Rust.
fn declared_alignment(parameter: Cursor, element: Type, scope: Scope) -> Option<u64> {
    let names = std::iter::successors(Some(parameter.ty()), |ty| ty.peeled());
    let typedefs = names
        .filter(|ty| ty.kind() == Kind::Typedef)
        .map(Type::declaration);
    let said = typedefs.chain([parameter]).filter_map(|declaration| {
        let tokens = Tokens::new(&declaration.printed());
        let at = (0..tokens.len()).find(|at| tokens.at(*at).trim_matches('_') == "align_value")?;
        let value = scope.on_entry().read(&tokens, tokens.inside(at + 1));
        // No vector needs more than a page.
        Some(
            value
                .ok()
                .and_then(|it| it.value())
                .map_or(4096, |bytes| bytes as u64),
        )
    });
    said.chain(element.written_align())
        .max()
        .filter(|most| Some(*most) > element.align())
}

/// The outermost length of an array type.
fn dimension(array: Type, scope: Scope) -> Reading {
    let tokens = Tokens::new(&array.bare().spelling());
    let inside = tokens.inside(tokens.find(0, &["["]));
    let qualifiers = ["static", "const", "volatile", "restrict", "__restrict"];
    let start = tokens.past(inside.start, &qualifiers);
    scope.on_entry().read(&tokens, start..inside.end)
}
