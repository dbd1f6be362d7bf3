//! Finds what a function declares, and where each name is in scope.

use super::directive::statement_end;
use super::lexer::{END_OF_DIRECTIVE, Tokens, is_word};
use std::ops::Range;

/// Words that an expression may follow.
pub(super) const KEYWORDS: [&str; 15] = [
    "return",
    "else",
    "do",
    "case",
    "sizeof",
    "goto",
    "throw",
    "delete",
    "new",
    "if",
    "while",
    "switch",
    "__extension__",
    "__real",
    "__imag",
];

/// Whether the name at `at` is being declared.
pub(super) fn is_declaration(tokens: &Tokens, at: usize) -> bool {
    first_declarator(tokens, at).is_some() || enumeration(tokens, at).is_some()
}

/// The first of the `*` and `&` in front of the name at `at`, or else `at`.
fn declarator_start(tokens: &Tokens, at: usize) -> usize {
    let mut first = at;
    while matches!(tokens.before(first), "*" | "&" | "&&") && tokens.is_attached(first) {
        first -= 1;
    }
    first
}

fn follows_type(tokens: &Tokens, at: usize) -> bool {
    let first = declarator_start(tokens, at);
    match tokens.before(first) {
        ">" | ">>" => tokens.is_attached(first - 1),
        word => is_word(word) && !KEYWORDS.contains(&word),
    }
}

/// A name that directly follows the type of the one declared at `at`: `a` for `b` in `int a, b;`.
pub(super) fn first_declarator(tokens: &Tokens, at: usize) -> Option<usize> {
    if follows_type(tokens, at) {
        return Some(at);
    }
    if tokens.before(declarator_start(tokens, at)) != ","
        || !holds_statements(tokens, tokens.opener(at)?)
    {
        return None;
    }
    let first = tokens
        .top_level(statement_start(tokens, at)..at)
        .find(|at| {
            is_word(tokens.at(*at)) && matches!(tokens.at(at + 1), "=" | "(" | "{" | "[" | ",")
        })?;
    follows_type(tokens, first).then_some(first)
}

/// Whether the bracket at `open` starts a block, or the header of a statement.
pub(super) fn holds_statements(tokens: &Tokens, open: usize) -> bool {
    tokens.at(open) == "{" || matches!(tokens.before(open), "for" | "if" | "switch" | "while")
}

/// The start of the declaration or expression that has `at` outside its brackets.
pub(super) fn statement_start(tokens: &Tokens, at: usize) -> usize {
    let inside = tokens.opener(at).map_or(0, |open| open + 1);
    // Only the braces of an initialiser have a comma after them.
    let follows_end = |at: &usize| match tokens.before(*at) {
        "}" => tokens.at(*at) != ",",
        before => matches!(before, ";" | END_OF_DIRECTIVE),
    };
    let mut start = at;
    while start > inside && !follows_end(&start) {
        start = tokens.skip_back(start);
    }
    start
}

/// The opening brace of the `enum` that declares the name at `at`.
pub(super) fn enumeration(tokens: &Tokens, at: usize) -> Option<usize> {
    if !matches!(tokens.before(at), "{" | ",") {
        return None;
    }
    let open = tokens.opener(at).filter(|open| tokens.at(*open) == "{")?;
    let mut head = (0..open)
        .rev()
        .map(|at| tokens.at(at))
        .take_while(|token| is_word(token) || matches!(*token, ":" | "::"));
    head.any(|word| word == "enum").then_some(open)
}

/// Where the name declared at `at` is in scope.
pub(super) fn scope(tokens: &Tokens, at: usize) -> Option<Range<usize>> {
    let open = tokens.opener(enumeration(tokens, at).unwrap_or(at))?;
    let end = match tokens.at(open) {
        "{" => tokens.skip(open),
        "(" if holds_statements(tokens, open) => statement_end(tokens, open - 1),
        // It is a parameter of a lambda, of a handler or of a prototype.
        "(" => tokens.skip(tokens.find(open, &["{", ";"])),
        _ => return None,
    };
    Some(at..end)
}

/// Whether the declaration or type in `range` is of a reference that can be written through.
pub(super) fn is_mutable_reference(tokens: &Tokens, range: Range<usize>) -> bool {
    let has = |wanted: &[&str]| tokens.has(range.clone(), wanted);
    // In `const T *&p` it is not the pointer that is constant.
    has(&["&", "&&"]) && (!has(&["const"]) || has(&["*", "<"]))
}
