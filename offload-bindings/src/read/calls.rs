//! Whether a call or an initialiser may change a variable that it is given.

use super::body::Body;
use super::declarations::{KEYWORDS, first_declarator, is_mutable_reference, statement_start};
use super::globals::Globals;
use super::lexer::{Tokens, is_word};

/// Whether the parenthesis at `open` starts the arguments of something.
pub(super) fn starts_arguments(tokens: &Tokens, open: usize) -> bool {
    let is_name = |word| is_word(word) && !KEYWORDS.contains(&word);
    match tokens.before(open) {
        ">" | ">>" | "]" | "}" => tokens.is_attached(open),
        // `(*f)(x)` and `f()(x)` are calls, and `(int)(x)` is not.
        ")" => tokens.opener(open - 1).is_some_and(|group| {
            matches!(tokens.at(group + 1), "*" | "[") || is_name(tokens.before(group))
        }),
        word => is_name(word),
    }
}

/// Whether the item at `at`, of a list in parentheses or braces, may bind to a mutable reference.
pub(super) fn may_write_argument(body: &Body, globals: &Globals, at: usize) -> bool {
    let tokens = &body.tokens;
    let Some(open) = tokens.opener(at) else {
        return false;
    };
    let is_call = tokens.at(open) == "(";
    if is_call && !starts_arguments(tokens, open) {
        return false;
    }
    let position = tokens.list(open + 1..at).len();
    let callee = name_before(tokens, open);
    let name = tokens.at(callee);
    if name.ends_with("_cast") && is_mutable_reference(tokens, callee..open) {
        return true;
    }
    if !is_word(name) {
        return is_call && globals.has_references();
    }
    if let Some(first) = first_declarator(tokens, callee) {
        let ty = tokens.at(name_before(tokens, first));
        return match tokens.before(callee) {
            "&" | "&&" => is_mutable_reference(tokens, statement_start(tokens, callee)..callee),
            _ => globals.may_keep_argument(ty, position),
        };
    }
    let is_member = matches!(tokens.before(callee), "." | "->");
    let mut locals = body
        .declarations(name)
        .iter()
        .filter(|local| **local < callee);
    let local_writes = |local: &usize| match parameters(tokens, *local) {
        Some(open) => {
            let all = tokens.list(tokens.inside(open));
            // The last one may be a pack.
            let parameter = all.get(position).or(all.last());
            parameter.is_some_and(|range| is_mutable_reference(tokens, range.clone()))
        }
        None => !is_member && tokens.before(callee) != "::" && globals.has_references(),
    };
    locals.any(local_writes)
        || globals.may_keep_argument(name, position)
        || globals.may_write_argument(name, position, is_member)
}

/// The token before `at`, or before the template arguments that end there.
pub(super) fn name_before(tokens: &Tokens, at: usize) -> usize {
    let mut depth = 0;
    let is_outside = |at: &usize| {
        let (token, was) = (tokens.at(*at), depth);
        match token {
            ">" | ">>" => depth += token.len(),
            "<" => depth = depth.saturating_sub(1),
            _ => {}
        }
        was == 0 && depth == 0
    };
    (0..at).rfind(is_outside).unwrap_or(0)
}

/// The parenthesis before the parameters of the lambda or function that is declared at `at`.
fn parameters(tokens: &Tokens, at: usize) -> Option<usize> {
    match (tokens.at(at + 1), tokens.at(at + 2)) {
        ("=", "[") => Some(tokens.find(at + 2, &["("])),
        ("(", _) if tokens.at(tokens.past(tokens.skip(at + 1), &["const", "noexcept"])) == "{" => {
            Some(at + 1)
        }
        _ => None,
    }
}
