//! Finds where a name stops meaning the value that the caller passed.

use super::body::Body;
use super::calls::{may_write_argument, starts_arguments};
use super::declarations::{is_declaration, is_mutable_reference, scope, statement_start};
use super::globals::Globals;
use super::libclang::{Kind, Type};
use std::cell::OnceCell;

/// The clauses through which a region can change a number.
const RETURNING: [&str; 7] = [
    "map",
    "from",
    "reduction",
    "in_reduction",
    "lastprivate",
    "linear",
    "has_device_addr",
];

const ASSIGNMENTS: [&str; 11] = [
    "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=",
];

/// The positions at which `name`, as it is used at `used`, is declared anew or may be changed.
/// `ty` is its type, if it is a parameter.
pub(super) fn changes(
    body: &Body,
    globals: &Globals,
    name: &str,
    ty: Option<Type>,
    used: usize,
) -> Vec<usize> {
    let (tokens, record) = (&body.tokens, ty.filter(|ty| ty.is(Kind::Record)));
    let is_event = |at| match body.clause_at(at) {
        Some(_) => {
            matches!(tokens.at(at + 1), ")" | ",")
                && tokens.at(tokens.opener(at).unwrap_or(0)) == "("
        }
        None => is_declaration(tokens, at) || is_written(body, globals, record, at),
    };
    let mut mentions = body.events(name, &is_event).to_vec();
    let others: Vec<_> = mentions
        .iter()
        .filter(|at| is_declaration(tokens, **at))
        .filter_map(|at| scope(tokens, *at))
        .filter(|scope| !scope.contains(&used))
        .collect();
    let field_at = |at: usize| {
        let name = Some(tokens.at(at + 2)).filter(|_| tokens.at(at + 1) == ".")?;
        record?.field(name).map(|_| name)
    };
    mentions.retain(|at| {
        let is_other_field = field_at(*at)
            .zip(field_at(used))
            .is_some_and(|(a, b)| a != b);
        !is_other_field && !others.iter().any(|scope| scope.contains(at))
    });

    let is_listed = |at: usize, clauses: &[&str]| {
        body.clause_at(at).is_some_and(|(_, clause)| {
            let items = tokens.list(clause.arguments.clone());
            let is_item = |item: &std::ops::Range<usize>| {
                tokens.past(item.start, &["("]) == at && tokens.past(at + 1, &[")"]) >= item.end
            };
            clauses.contains(&&*clause.name) && items.iter().any(is_item)
        })
    };
    // A region works on its own copy of a number, unless a clause brings the value back.
    let is_returned = OnceCell::new();
    let is_returned = || {
        *is_returned.get_or_init(|| {
            mentions.iter().any(|at| is_listed(*at, &RETURNING))
                || body.directives.iter().any(|d| d.has("defaultmap"))
        })
    };
    let is_change = |at: &usize| match (body.clause_at(*at), body.region_at(*at)) {
        (Some((_, clause)), _) => clause.name == "private",
        (None, Some(region)) if region.statement.contains(&used) => true,
        (None, Some(region)) => {
            let is_copied =
                |at: &usize| region.line.contains(at) && is_listed(*at, &["firstprivate"]);
            // A struct is mapped `tofrom` without a clause.
            (is_returned() || (record.is_some() && !mentions.iter().any(is_copied)))
                && !is_declaration(tokens, *at)
        }
        (None, None) => true,
    };
    mentions.iter().copied().filter(is_change).collect()
}

/// `ty` is the type of the name at `at`, if that is a struct.
pub(super) fn is_written(body: &Body, globals: &Globals, mut ty: Option<Type>, at: usize) -> bool {
    let tokens = &body.tokens;
    let kind = |ty: Option<Type>| ty.map(|ty| ty.canonical().kind());
    let (mut first, mut end) = (at, at + 1);
    loop {
        match tokens.at(end) {
            "." => {
                let (owner, member) = (ty, tokens.at(end + 1));
                ty = owner.and_then(|owner| Some(owner.field(member)?.ty()));
                if let (Some(owner), None) = (owner, ty) {
                    return !only_reads(owner, member);
                }
                end += 2;
            }
            "[" if kind(ty) == Some(Kind::Array) => {
                (ty, end) = (ty.map(Type::inner), tokens.skip(end))
            }
            ")" if tokens.before(first) == "(" && !starts_arguments(tokens, first - 1) => {
                (first, end) = (first - 1, end + 1);
            }
            _ => break,
        }
    }
    let (before, after) = (tokens.before(first), tokens.at(end));
    let is_record = kind(ty) == Some(Kind::Record);
    match (before, after) {
        ("sizeof", _) => false,
        // An array that is not indexed becomes a pointer to its elements.
        _ if kind(ty) == Some(Kind::Array) => true,
        (_, "(") if is_record => ty.is_some_and(|ty| !only_reads(ty, "operator()")),
        (_, "[") if is_record => ty.is_some_and(|ty| !only_reads(ty, "operator[]")),
        (_, "[" | "->") => is_record,
        (_, "++" | "--") | ("++" | "--", _) => true,
        ("*", _) if tokens.is_attached(first) => is_record,
        ("&", _) if tokens.is_attached(first) => true,
        // `auto &[a, b] = name;`, whose names clang may not print.
        ("=", ";") if is_record && matches!(tokens.before(first - 1), "]" | "&" | "&&") => {
            is_mutable_reference(tokens, statement_start(tokens, first)..first)
        }
        // `int &alias = name;` and `[&alias = name]`
        ("=", ";" | "," | "]") => {
            matches!(tokens.before(first - 2), "&" | "&&")
                && tokens.at(first.wrapping_sub(5)) != "const"
        }
        ("(" | "{" | ",", ")" | "}" | ",") => may_write_argument(body, globals, first),
        // `(int &)name`
        (")", _) if matches!(tokens.before(first - 1), "&" | "&&") => true,
        ("return" | ")", ";") => false,
        // An operator on a struct is a call.
        _ => ASSIGNMENTS.contains(&after) || (is_record && globals.has_references()),
    }
}

/// Whether every member of `record` that has this name is a `const` method.
fn only_reads(record: Type, name: &str) -> bool {
    let mut members = record.canonical().declaration().children();
    members.retain(|member| member.name() == name);
    !members.is_empty() && members.iter().all(|member| member.is_const_method())
}
