//! Finds where a name stops meaning the value that the caller passed.

use super::body::Body;
use super::globals::Globals;
use super::tokens::{Tokens, is_word};

const ASSIGNMENTS: [&str; 11] = [
    "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=",
];

/// The positions at which `name` is declared anew, or may be changed.
pub(super) fn changes(body: &Body, globals: &Globals, name: &str) -> Vec<usize> {
    let (tokens, mentions) = (&body.tokens, body.mentions(name));
    // A region works on its own copy of a variable, unless a clause brings the value back.
    let is_listed = |at: &usize| {
        let returns = |clause: &str| matches!(clause, "map" | "reduction" | "lastprivate" | "from");
        body.clause_at(*at).is_some_and(|(_, clause)| {
            returns(&clause.name)
                && tokens
                    .list(clause.arguments.clone())
                    .contains(&(*at..at + 1))
        })
    };
    let comes_back =
        mentions.iter().any(is_listed) || body.directives.iter().any(|d| d.has("defaultmap"));
    let is_change = |at: &usize| match body.clause_at(*at) {
        Some((_, clause)) => clause.name == "private",
        None if body.is_in_region(*at) => {
            comes_back && !is_declaration(tokens, *at) && is_written(tokens, globals, *at)
        }
        None => is_declaration(tokens, *at) || is_written(tokens, globals, *at),
    };
    mentions.iter().copied().filter(is_change).collect()
}

/// Whether the name at `at` follows a type.
fn is_declaration(tokens: &Tokens, at: usize) -> bool {
    let mut first = at;
    while matches!(tokens.before(first), "*" | "&" | "&&") && tokens.is_attached(first) {
        first -= 1;
    }
    match tokens.before(first) {
        "return" | "else" | "do" | "case" | "sizeof" | "goto" | "throw" | "delete" => false,
        ">" | ">>" => tokens.is_attached(first - 1),
        word => is_word(word),
    }
}

fn is_written(tokens: &Tokens, globals: &Globals, at: usize) -> bool {
    let (mut first, mut end) = (at, at + 1);
    loop {
        let is_call = is_word(tokens.before(first - 1)) || tokens.before(first - 1) == ">";
        if tokens.at(end) == "." {
            end += 2;
        } else if tokens.before(first) == "(" && tokens.at(end) == ")" && !is_call {
            (first, end) = (first - 1, end + 1);
        } else {
            break;
        }
    }
    let (before, after) = (tokens.before(first), tokens.at(end));
    match (before, after) {
        (_, "[" | "->") => false,
        (_, "++" | "--") | ("++" | "--", _) => true,
        ("*", _) if tokens.is_attached(first) => false,
        ("&", _) if tokens.is_attached(first) => true,
        // `int &alias = name;`
        ("=", ";" | ",") => {
            tokens.before(first - 2) == "&" && tokens.at(first.wrapping_sub(5)) != "const"
        }
        ("(" | ",", ")" | ",") => is_reference_argument(tokens, globals, first),
        _ => ASSIGNMENTS.contains(&after),
    }
}

fn is_reference_argument(tokens: &Tokens, globals: &Globals, at: usize) -> bool {
    let Some(open) = tokens.opener(at) else {
        return false;
    };
    let mut callee = open.wrapping_sub(1);
    if tokens.at(callee) == ">" {
        callee = (0..callee)
            .rfind(|at| tokens.at(*at) == "<")
            .unwrap_or(0)
            .wrapping_sub(1);
    }
    let position = tokens.list(open + 1..at).len();
    match tokens.at(callee) {
        "if" | "while" | "switch" | "sizeof" | "__asm__" => false,
        name => is_word(name) && globals.may_write_argument(name, position),
    }
}
