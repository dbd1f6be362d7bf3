//! Finds the extent of a pointer, and the memory that it can take.

use super::body::Body;
use super::expression::{Reading, Scope};
use super::lexer::Tokens;
use super::libclang::{Cursor, Kind, Type};
use super::reach::Reach;
use super::usage::{Item, Usage, reductions};
use super::{callees, flow, layout};
use crate::check::{self, refuse};
use crate::model::{Bound, Flow, Form, Limit, Memory, Pointer, Rule, Section, Use};
use offload_toolchain::{Diagnostic, Result};

/// What is known of the function that a pointer is a parameter of.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a, 'u> {
    pub body: &'a Body,
    pub scope: Scope<'a, 'u>,
    pub reach: &'a Reach<'a, 'u>,
    pub has_mappers: bool,
    pub function: Cursor<'u>,
}

impl Surroundings<'_, '_> {
    /// Whether a cast may write through a reference to `const`, which `flow` does not follow far.
    fn may_write_references(self) -> bool {
        let globals = self.scope.globals;
        globals.has_references()
            && (callees::with_classes(self.function, globals).into_iter())
                .any(Cursor::may_drop_const)
    }
}

/// What the marks of a pointer say.
pub(super) struct Said {
    pub len: Option<Bound>,
    pub is_device_address: bool,
    pub is_text: bool,
}

impl Said {
    fn check_text(&self, name: &str, ty: Type) -> Result<()> {
        let is_char = matches!(ty.inner().canonical().kind(), Kind::Char { .. });
        if !self.is_text
            || (is_char && ty.points_to_const() && !ty.is(Kind::Reference) && self.len.is_none())
        {
            return Ok(());
        }
        let help =
            "make it a `const char *` with no other mark; for bytes that C writes, use OFFLOAD_LEN";
        refuse(
            format!(
                "`{name}` is marked OFFLOAD_STR, but is a `{}`",
                ty.spelling()
            ),
            help,
        )
    }
}

/// The pointer `name`, which `route` leads to from `parameter`.
pub(super) fn of_field<'u>(
    parameter: Cursor<'u>,
    route: &[Cursor<'u>],
    name: &str,
    said: Said,
    around: Surroundings<'_, 'u>,
) -> Result<Pointer> {
    let field = route[route.len() - 1];
    let (ty, element) = (field.ty(), field.ty().inner());
    said.check_text(name, ty)?;
    check::element(name, &element.spelling(), layout::of(element))?;
    if said.len.is_none() && !said.is_text {
        let help = format!(
            "say how many elements it has, as in `{} OFFLOAD_LEN(n)`",
            field.name()
        );
        return refuse(format!("the extent of `{name}` is unknown"), help);
    }
    let mut flow = followed(parameter, route, element, around);
    if around.has_mappers {
        flow.host_use
            .get_or_insert_with(|| "declare mapper".to_owned());
    }
    let (usage, memory) = match said.is_device_address {
        true => (Use::DeviceAddress, Memory::Device),
        false => check::followed(ty.points_to_const(), &flow, None),
    };
    let sections = Vec::from_iter(said.len.map(Section::first));
    Ok(Pointer {
        is_const: ty.points_to_const(),
        form: if said.is_text {
            Form::Text
        } else {
            Form::Slice
        },
        reached_only_if: vec![None; sections.len()],
        sections,
        named: Vec::new(),
        rows: Vec::new(),
        reductions: Vec::new(),
        usage,
        memory,
        flow,
    })
}

fn followed<'u>(
    parameter: Cursor<'u>,
    route: &[Cursor<'u>],
    element: Type,
    around: Surroundings<'_, 'u>,
) -> Flow {
    let pointer = *route.last().unwrap_or(&parameter);
    let mut flow = flow::of(parameter, route, around.body, around.scope.globals);
    if pointer.ty().points_to_const() && around.may_write_references() {
        (flow.escapes, flow.escapes_on_host, flow.drops_const) = (true, true, true);
    }
    flow.has_mapper = around.has_mappers && innermost(element).is(Kind::Record);
    flow.declared_alignment = declared_alignment(pointer, element, around.scope);
    flow
}

/// The type of the elements of `parameter`, and its model.
pub(super) fn read<'u>(
    parameter: Cursor<'u>,
    said: Said,
    around: Surroundings<'_, 'u>,
    limits: &mut Vec<Limit>,
) -> Result<(Type<'u>, Pointer)> {
    let (name, ty) = (&*parameter.name(), parameter.ty());
    let Surroundings { body, reach, .. } = around;
    let scope = Scope {
        is_checked_again: true,
        ..around.scope
    };
    said.check_text(name, ty)?;
    let mut found = Usage::of(body, name, ty.is(Kind::Reference));
    found.uses.is_device_address |= said.is_device_address;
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
    if said.is_text {
    } else if let Some(len) = said
        .len
        .or_else(|| ty.is(Kind::Reference).then(|| Bound::int(1)))
    {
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
    if sections.is_empty() && !said.is_text {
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

    let mut reductions = reductions(body, name, around.scope);
    if !rows.is_empty() {
        // Their sections count rows and not elements, so each is taken to copy the whole slice.
        reductions.fill(None);
    }
    let mut flow = followed(parameter, &[], element, around);
    if ty.is(Kind::Reference) {
        flow.host_use.get_or_insert_with(|| name.to_owned());
    }
    // A device address that a clause maps must be present under itself.
    flow.is_mapped |= flow.is_device_address && found.uses.mapped_by.is_some();
    let (usage, memory) = match usage {
        Use::Host | Use::HostAndRegions => {
            check::followed(is_const, &flow, Some((usage, &found.uses)))
        }
        usage => (usage, usage.memory()),
    };
    let mut pointer = Pointer {
        is_const,
        form: Form::Slice,
        sections: sections.into_iter().map(|(section, _)| section).collect(),
        reached_only_if,
        named,
        rows,
        reductions,
        usage,
        memory,
        flow,
    };
    let is_number =
        !element.is(Kind::Array) && (!element.is(Kind::Record) || element.complex_part().is_some());
    pointer.form = match memory {
        _ if said.is_text => Form::Text,
        _ if !pointer.is_single() => Form::Slice,
        Memory::Device => Form::Slice,
        Memory::Any if is_number => Form::Number,
        _ => Form::Reference,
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
                rule: Rule::WholeRows {
                    rows: rows.into(),
                    columns: columns.into(),
                },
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
