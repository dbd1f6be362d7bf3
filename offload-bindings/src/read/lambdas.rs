//! Lambdas whose captures clang does not take to the device.

use super::body::Body;
use super::callees;
use super::calls::name_before;
use super::changes::is_written;
use super::globals::Globals;
use super::lexer::{Tokens, is_word};
use super::libclang::{Cursor, Kind, Type};
use crate::model::Compiled;
use offload_toolchain::{Diagnostic, Result};
use std::ops::Range;

pub(super) fn by_reference() -> Diagnostic {
    Diagnostic::new("a region uses a lambda that was made outside it and captures by reference, so clang would lose its writes or leave it a host address")
        .help("capture by value with `[=]`, or make the lambda inside the region")
}

fn starts_lambda(tokens: &Tokens, at: usize) -> bool {
    let follows_operand = matches!(tokens.before(at), ")" | "]")
        || (is_word(tokens.before(at)) && tokens.before(at) != "return");
    tokens.at(at) == "[" && !follows_operand
}

/// Whether a lambda that captures by reference starts at `at`.
pub(super) fn captures_by_reference(tokens: &Tokens, at: usize) -> bool {
    starts_lambda(tokens, at)
        && (tokens.list(tokens.inside(at)).iter()).any(|item| tokens.at(item.start) == "&")
}

/// A lambda that is made outside the regions.
struct Lambda<'b> {
    text: Range<usize>,
    /// The variable that it is given to.
    name: Option<&'b str>,
    /// The later mentions of that variable.
    uses: Vec<usize>,
}

fn lambdas(body: &Body) -> Vec<Lambda<'_>> {
    let tokens = &body.tokens;
    let lambda = |at: usize| {
        let name = Some(tokens.at(at.wrapping_sub(2))).filter(|_| tokens.before(at) == "=");
        let mentions = name.map_or(&[][..], |name| body.mentions(name));
        Lambda {
            text: at..tokens.skip(tokens.find(at, &["{"])),
            name,
            uses: mentions.iter().copied().filter(|used| *used > at).collect(),
        }
    };
    let is_lambda = |at: &usize| {
        starts_lambda(tokens, *at)
            && matches!(tokens.at(tokens.skip(*at)), "(" | "{" | "<" | "mutable")
    };
    body.host_code().filter(is_lambda).map(lambda).collect()
}

/// Refuses a marked function if it, or one that it calls, gives a region such a lambda.
pub(super) fn check<'u>(
    function: Cursor<'u>,
    body: &Body,
    globals: &Globals<'u>,
    compiled: &Compiled,
) -> Result<()> {
    let reach = compiled.reach(&function.symbol());
    let Some(reach) = reach.filter(|it| it.has_region && compiled.has_lambdas) else {
        return Ok(());
    };
    let check = |function, body: &Body| {
        let all = lambdas(body);
        if reach.maps_references {
            check_references(function, body, globals, &all)?;
        }
        check_nesting(function, body, globals, &all)
    };
    check(function, body)?;
    for callee in callees::reachable(function, globals).into_iter().skip(1) {
        let text = callee.printed();
        if !text.contains("[=") && !text.contains("[&") {
            continue;
        }
        check(callee, &Body::new(&text)).map_err(|error| {
            error.note(format!("in `{}`, at {}", callee.name(), callee.place()))
        })?;
    }
    Ok(())
}

fn check_references(
    function: Cursor,
    body: &Body,
    globals: &Globals,
    all: &[Lambda],
) -> Result<()> {
    let tokens = &body.tokens;
    for lambda @ Lambda { text, name, uses } in all {
        let at = text.start;
        let is_only_called = name.is_some() && uses.iter().all(|used| tokens.at(used + 1) == "(");
        let is_right = match is_only_called {
            _ if !captures_by_reference(tokens, at) => true,
            true if !uses.iter().any(|used| body.is_in_region(*used)) => true,
            true => only_reads_numbers(function, body, globals, lambda),
            // One that has a directive runs on the host.
            false => tokens.has(text.clone(), &["#"]) || is_given_to_the_library(body, globals, at),
        };
        if !is_right {
            return Err(by_reference().note(tokens.text(at..tokens.find(at, &["{"]))));
        }
    }
    Ok(())
}

/// Clang translates the pointers that a region's lambda holds, but not those of a lambda in it.
fn check_nesting(function: Cursor, body: &Body, globals: &Globals, all: &[Lambda]) -> Result<()> {
    let tokens = &body.tokens;
    let is_given_to_a_region = |at: usize| {
        let open = tokens.opener(at).filter(|open| tokens.at(*open) == "(");
        let name = open.map_or("", |open| tokens.at(name_before(tokens, open)));
        let has_region = |it: Cursor| {
            Body::new(&it.printed())
                .directives
                .iter()
                .any(|d| d.is_region())
        };
        tokens.at(at + 1) != "("
            && callees::named(name, globals)
                .any(|it| callees::reachable(it, globals).into_iter().any(has_region))
    };
    let runs_on_device = |outer: &&Lambda| {
        !tokens.has(outer.text.clone(), &["#"])
            && (is_given_to_a_region(outer.text.start)
                || (outer.uses.iter())
                    .any(|at| body.is_in_region(*at) || is_given_to_a_region(*at)))
    };
    for inner in all {
        let holds_it = |outer: &&Lambda| {
            !outer.text.contains(&inner.text.start)
                && inner.uses.iter().any(|at| outer.text.contains(at))
        };
        // A device address needs no translation.
        let is_host_pointer = |at: usize| {
            is_captured(function, body, &inner.text, at)
                && is_pointer(function, body, &inner.text, tokens.at(at))
                && !holds_device_address(function, body, tokens.at(at))
        };
        if all.iter().filter(holds_it).any(|it| runs_on_device(&it))
            && let Some(pointer) = inner.text.clone().find(|at| is_host_pointer(*at))
        {
            let (name, pointer) = (inner.name.unwrap_or_default(), tokens.at(pointer));
            return Err(Diagnostic::new(format!("a region uses a lambda that captures the lambda `{name}`, in which clang would leave `{pointer}` a host address"))
                .help(format!("make `{name}` inside the other lambda, or pass `{pointer}` to it as an argument")));
        }
    }
    Ok(())
}

/// Whether the lambda at `at` is an argument of a function in a system header, such as `std::sort`.
fn is_given_to_the_library(body: &Body, globals: &Globals, at: usize) -> bool {
    let callee = body
        .tokens
        .opener(at)
        .map_or("", |open| body.tokens.before(open));
    globals.find(callee).next().is_some() && globals.find(callee).all(Cursor::is_in_system_header)
}

/// Whether all that a lambda does with the variables outside it is to read numbers.
fn only_reads_numbers(
    function: Cursor,
    body: &Body,
    globals: &Globals,
    Lambda {
        text: lambda, uses, ..
    }: &Lambda,
) -> bool {
    let tokens = &body.tokens;
    let is_mapped_by_each_region = |name: &str| {
        uses.iter()
            .filter_map(|at| body.region_at(*at))
            .all(|region| {
                let mut maps = region.clauses.iter().filter(|it| it.name == "map");
                maps.any(|it| tokens.has(it.arguments.clone(), &[name]))
            })
    };
    let mut captured = (lambda.clone()).filter(|at| is_captured(function, body, lambda, *at));
    captured.all(|at| {
        let name = tokens.at(at);
        let is_local_array = (body.declarations(name).iter()).any(|it| tokens.at(it + 1) == "[");
        let is_followed = matches!(tokens.at(at + 1), "->" | "(")
            || (tokens.at(at + 1) == "[" && !is_local_array)
            || is_pointer(function, body, lambda, name);
        let ty = parameter(function, name).map(Cursor::ty);
        let is_input = ty.is_some_and(Type::points_to_const)
            && tokens.at(at + 1) == "["
            && is_mapped_by_each_region(name);
        is_input || !(is_followed || is_written(body, globals, ty, at))
    })
}

fn parameter<'u>(function: Cursor<'u>, name: &str) -> Option<Cursor<'u>> {
    (function.declared_parameters().into_iter()).find(|it| it.name() == name)
}

/// Whether the token at `at`, in `lambda`, names a variable of the function around it.
fn is_captured(function: Cursor, body: &Body, lambda: &Range<usize>, at: usize) -> bool {
    let (tokens, name) = (&body.tokens, body.tokens.at(at));
    let declarations = body.declarations(name);
    is_word(name)
        && at >= tokens.skip(lambda.start)
        && !(declarations.iter()).any(|it| (lambda.start..=at).contains(it))
        && (declarations.iter().any(|it| *it < lambda.start) || parameter(function, name).is_some())
}

/// Whether `name` is declared as a pointer before `lambda`.
fn is_pointer(function: Cursor, body: &Body, lambda: &Range<usize>, name: &str) -> bool {
    let mut outside = (body.declarations(name).iter()).filter(|it| **it < lambda.start);
    parameter(function, name).is_some_and(|p| p.ty().is(Kind::Pointer) || p.ty().is(Kind::Array))
        || outside.any(|it| matches!(body.tokens.before(*it), "*" | "restrict" | "__restrict"))
}

/// Whether anything suggests that the pointer `name` is of device memory.
fn holds_device_address(function: Cursor, body: &Body, name: &str) -> bool {
    let is_mapped = |at: &usize| body.clause_at(*at).is_some_and(|(_, it)| it.name == "map");
    let is_translated = |at: &usize| {
        body.clause_at(*at)
            .is_some_and(|(_, it)| it.name.contains("device_"))
    };
    let mentions = body.mentions(name);
    mentions.iter().any(is_translated)
        || !(mentions.iter().any(is_mapped)
            || parameter(function, name).is_some_and(|it| {
                it.printed().contains("offload:len") && !it.printed().contains("offload:device")
            }))
}
