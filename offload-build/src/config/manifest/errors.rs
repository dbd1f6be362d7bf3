//! Errors that show their place in `Cargo.toml`, and suggest a fix.

use offload_toolchain::{Diagnostic, nearest};
use std::ops::Range;
use toml::Spanned;
use toml::de::DeValue;

pub(super) type Value<'a> = Spanned<DeValue<'a>>;

/// Adds the line that holds `span`, and marks it.
pub(super) fn locate(text: &str, span: Range<usize>, error: Diagnostic) -> Diagnostic {
    let (before, after) = text.split_at(span.start);
    let start_of_line = before.rsplit('\n').next().unwrap_or_default();
    let rest_of_line = after.lines().next().unwrap_or_default();
    let (line, column) = (
        before.matches('\n').count() + 1,
        start_of_line.chars().count(),
    );
    let marked = rest_of_line.get(..span.len()).unwrap_or(rest_of_line);
    error.note(format!(
        "Cargo.toml:{line}:{}\n| {start_of_line}{rest_of_line}\n| {}{}",
        column + 1,
        " ".repeat(column),
        "^".repeat(marked.chars().count().max(1))
    ))
}

pub(super) fn unknown_key(key: &str, known: &[&str]) -> Diagnostic {
    Diagnostic::new(format!("unknown key `{key}`")).help(
        match nearest(key, known.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("the keys here are `{}`", known.join("`, `")),
        },
    )
}

/// Says in TOML's words what serde found wrong in `table`, which is under the key `name`.
pub(super) fn explain(
    text: &str,
    name: &str,
    table: &Value<'_>,
    error: &toml::de::Error,
) -> Diagnostic {
    let (span, message) = (error.span().unwrap_or(table.span()), error.message());
    let quoted = Vec::from_iter(message.split('`').skip(1).step_by(2));
    let expected = message
        .strip_prefix("invalid type: ")
        .and_then(|rest| rest.rsplit_once(", expected "));
    let error = match (&quoted[..], expected.zip(find(name, table, &span))) {
        (_, Some(((_, expected), (key, value)))) => {
            wrong_type(key, value, &text[span.clone()], expected)
        }
        ([key, known @ ..], _) if message.starts_with("unknown field") => unknown_key(key, known),
        ([key], _) if message.starts_with("missing field") => {
            Diagnostic::new(format!("this has no `{key}`")).help(format!("add {key} = \"...\""))
        }
        _ => match message.split_once("\nhelp: ") {
            Some((message, help)) => Diagnostic::new(message).help(help),
            None => Diagnostic::new(message),
        },
    };
    locate(text, span, error)
}

/// The value at `span`, and the key that it, or the list that holds it, is under.
fn find<'v>(
    key: &'v str,
    value: &'v Value<'v>,
    span: &Range<usize>,
) -> Option<(&'v str, &'v DeValue<'v>)> {
    let inner = match value.get_ref() {
        DeValue::Table(table) => table
            .iter()
            .find_map(|(key, value)| find(key.get_ref(), value, span)),
        DeValue::Array(list) => list.iter().find_map(|item| find(key, item, span)),
        _ => None,
    };
    inner.or((value.span() == *span).then_some((key, value.get_ref())))
}

/// `expected` is in serde's words.
pub(super) fn wrong_type(
    key: &str,
    value: &DeValue<'_>,
    as_typed: &str,
    expected: &str,
) -> Diagnostic {
    let (expected, example) = match expected {
        "a sequence" => (
            "a list",
            format!("{key} = [{:?}]", value.as_str().unwrap_or("...")),
        ),
        "a map" => ("a table", format!("{key} = {{ name = \"value\" }}")),
        "a boolean" => ("true or false", format!("{key} = true")),
        _ if !expected.ends_with("string") => (expected, format!("{key} = [[\"...\", \"...\"]]")),
        _ if value.is_array() || value.is_table() => ("a string", "\"...\"".to_owned()),
        _ => ("a string", format!("{as_typed:?}")),
    };
    let found = value.type_str();
    let article = if found.starts_with(['a', 'i']) {
        "an"
    } else {
        "a"
    };
    Diagnostic::new(format!("`{key}` needs {expected}, not {article} {found}"))
        .help(format!("write it like {example}"))
}
