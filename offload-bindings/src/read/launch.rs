//! The parts of a region that the host may evaluate, to size the launch.
//!
//! Clang does so when it finds the statements around a directive trivial. This takes them all to be.

use super::directive::Directive;
use super::lexer::Tokens;
use std::ops::Range;

/// `all` are the directives of one region, starting with its own.
pub(super) fn sizing(tokens: &Tokens, all: &[&Directive]) -> Vec<Range<usize>> {
    let has_teams = all.iter().any(|d| d.has("teams"));
    // Up to here, a `loop` is inside something else that it binds to.
    let (mut parts, mut taken_until) = (Vec::new(), 0);
    for directive in all {
        let counts = (directive.clauses.iter())
            .filter(|c| ["num_teams", "thread_limit", "num_threads", "if"].contains(&&*c.name));
        parts.extend(counts.map(|clause| clause.arguments.clone()));
        let binds_to_teams = has_teams && directive.line.start >= taken_until;
        if directive.has("distribute") || (directive.has("loop") && binds_to_teams) {
            add_headers(tokens, directive, &mut parts);
        }
        if ["distribute", "loop", "parallel"]
            .iter()
            .any(|word| directive.has(word))
        {
            taken_until = directive.statement.end.max(taken_until);
        }
    }
    parts
}

/// Adds the headers of the loops that `directive` applies to.
fn add_headers(tokens: &Tokens, directive: &Directive, parts: &mut Vec<Range<usize>>) {
    let collapse = directive.clauses.iter().find(|c| c.name == "collapse");
    let mut loops = collapse.map_or(1, |c| {
        (tokens.text(c.arguments.clone()).parse()).unwrap_or(usize::MAX)
    });
    for at in directive.statement.clone() {
        match (tokens.at(at), tokens.at(at + 1)) {
            _ if loops == 0 => break,
            // These make their loops out of any number of those below.
            ("#", "tile" | "stripe" | "interchange" | "fuse") => loops = usize::MAX,
            ("for", "(") => {
                parts.push(at..tokens.skip(at + 1));
                loops -= 1;
            }
            _ => {}
        }
    }
}
