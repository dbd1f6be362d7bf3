//! OpenMP that clang accepts and then gets wrong.

use super::body::Body;
use super::changes::is_written;
use super::directive::{Directive, directive};
use super::globals::Globals;
use super::lexer::{Tokens, is_word};
use super::libclang::{Cursor, Kind};
use crate::model::Compiled;
use offload_toolchain::{Diagnostic, Result};
use std::ops::Range;
use std::path::PathBuf;

/// A line of the user's that will be miscompiled.
pub(super) struct Finding {
    pub file: PathBuf,
    pub line: u32,
    pub problem: Diagnostic,
    /// It is only a lambda that may be the one. A marked function's are judged from its body.
    pub is_guess: bool,
}

fn by_reference() -> Diagnostic {
    Diagnostic::new("a region uses a lambda that was made outside it and captures by reference, so clang would lose its writes or leave it a host address")
        .help("capture by value with `[=]`, or make the lambda inside the region")
}

/// Reads a preprocessed source, which alone shows what a `metadirective` could have become.
pub(super) fn find(preprocessed: &str, globals: &Globals, compiled: &Compiled) -> Vec<Finding> {
    let (mut findings, mut file, mut next, mut is_system) = (Vec::new(), "", 1, false);
    for text in preprocessed.lines().map(str::trim_start) {
        let marker = text
            .strip_prefix("# ")
            .and_then(|rest| rest.split_once(" \""));
        if let Some((number, rest)) = marker {
            let (name, flags) = rest.rsplit_once('"').unwrap_or_default();
            (file, next, is_system) = (name, number.parse().unwrap_or(1), flags.contains('3'));
            continue;
        }
        let line = next;
        next += 1;
        let mut add = |problem, is_guess| {
            let file = unquote(file);
            findings.push(Finding {
                file,
                line,
                problem,
                is_guess,
            });
        };
        if is_system {
        } else if text.starts_with("#pragma omp ") {
            let tokens = Tokens::new(&format!("{text}\n;"));
            if let Some(problem) = of_directive(&tokens, &directive(&tokens, 0), globals, compiled)
            {
                add(problem.note(text), false);
            }
        } else if compiled.maps_references && text.contains('&') && text.contains('[') {
            let tokens = Tokens::new(text);
            if (0..tokens.len()).any(|at| captures_by_reference(&tokens, at)) {
                add(by_reference(), true);
            }
        }
    }
    findings
}

/// Undoes the escapes in the name of a line marker.
fn unquote(name: &str) -> PathBuf {
    let (mut bytes, mut rest) = (Vec::new(), name.as_bytes());
    while let Some((first, tail)) = rest.split_first() {
        let (byte, tail) = match (first, tail) {
            (b'\\', [a @ b'0'..=b'3', b, c, tail @ ..]) => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, tail)
            }
            (b'\\', [byte, tail @ ..]) | (byte, tail) => (*byte, tail),
        };
        bytes.push(byte);
        rest = tail;
    }
    String::from_utf8_lossy(&bytes).into_owned().into()
}

fn of_directive(
    tokens: &Tokens,
    directive: &Directive,
    globals: &Globals,
    compiled: &Compiled,
) -> Option<Diagnostic> {
    let line = directive.line.clone();
    let is_variable = |at: usize| {
        let word = tokens.at(at);
        is_word(word)
            && tokens.at(at + 1) != "::"
            && ![
                "true", "false", "sizeof", "score", "char", "short", "int", "long", "unsigned",
                "float", "double",
            ]
            .contains(&word)
            && globals.constant(word).is_none()
            && globals.ty(word).is_none()
    };
    let is_dynamic = |at: usize| match (tokens.at(at), tokens.at(at + 1)) {
        ("condition", "(") => tokens.inside(at + 1).any(is_variable),
        (word, after) => (word, after) == ("target_device", "="),
    };
    let has_stride = |at: usize| {
        let inside = tokens.inside(at);
        let stride =
            (tokens.colon(inside.clone())).and_then(|first| tokens.colon(first + 1..inside.end));
        stride.is_some_and(|colon| !["", "1"].contains(&tokens.text(colon + 1..inside.end)))
            // `a[::2]` has both colons in one token.
            || (tokens.at(at + 1) == "::" && !is_word(tokens.at(at + 2)))
    };
    // The start and the length of the section in the brackets at `at`, unless it is one element.
    let section = |at: usize| {
        let inside = tokens.inside(at);
        let colon = tokens
            .colon(inside.clone())
            .filter(|_| tokens.at(at) == "[")?;
        Some([inside.start..colon, colon + 1..inside.end].map(|it| tokens.text(it)))
            .filter(|it| it[1] != "1")
    };
    let is_block = |at: usize| {
        let inner = section(at).and_then(|_| section(tokens.skip(at)));
        inner.is_some_and(|[start, length]| {
            !["", "0"].contains(&start) || (compiled.has_gaps && length.parse::<u64>().is_ok())
        })
    };
    let mut subscripts = line.clone().filter(|at| tokens.at(*at) == "[");
    match (directive.word(0), directive.word(1)) {
        ("metadirective", _) | ("begin", "metadirective") if tokens.has(line.clone(), &["target"]) && line.clone().any(is_dynamic) => Some(
            Diagnostic::new("clang takes a `metadirective`'s run-time condition to be false, and drops what it would have chosen")
                .help("write an `if` statement, with a directive in each branch"),
        ),
        ("target", "update") if subscripts.any(|at| has_stride(at) || is_block(at)) => Some(
            Diagnostic::new("LLVM's runtime copies the wrong elements for a `target update` with a stride, or of a part of each row")
                .help("update whole rows or one run of elements with no stride, or gather the elements into an array of their own"),
        ),
        _ => None,
    }
}

/// Whether a lambda that captures by reference starts at `at`.
fn captures_by_reference(tokens: &Tokens, at: usize) -> bool {
    let follows_operand = matches!(tokens.before(at), ")" | "]")
        || (is_word(tokens.before(at)) && tokens.before(at) != "return");
    tokens.at(at) == "["
        && !follows_operand
        && (tokens.list(tokens.inside(at)).iter()).any(|item| tokens.at(item.start) == "&")
}

/// Refuses a marked function that takes a lambda with references into a region.
pub(super) fn check_lambdas(
    function: Cursor,
    body: &Body,
    globals: &Globals,
    compiled: &Compiled,
) -> Result<()> {
    let tokens = &body.tokens;
    if !compiled
        .reach(&function.symbol())
        .is_some_and(|reach| reach.maps_references)
    {
        return Ok(());
    }
    for at in body
        .host_code()
        .filter(|at| captures_by_reference(tokens, *at))
    {
        let open = tokens.find(at, &["{"]);
        let lambda = at..tokens.skip(open);
        let name = Some(tokens.at(at.wrapping_sub(2))).filter(|_| tokens.before(at) == "=");
        let uses = name.map(|name| {
            Vec::from_iter(
                body.mentions(name)
                    .iter()
                    .copied()
                    .filter(|used| *used > at),
            )
        });
        let only_called = uses
            .as_ref()
            .filter(|uses| uses.iter().all(|used| tokens.at(used + 1) == "("));
        let is_right = match only_called {
            Some(uses) if !uses.iter().any(|used| body.is_in_region(*used)) => true,
            Some(_) => only_reads_numbers(function, body, globals, &lambda),
            // One that has a directive runs on the host.
            None => {
                tokens.has(lambda.clone(), &["#"]) || is_given_to_the_library(body, globals, at)
            }
        };
        if !is_right {
            return Err(by_reference().note(tokens.text(at..open)));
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
    lambda: &Range<usize>,
) -> bool {
    let (tokens, parameters) = (&body.tokens, function.parameters());
    lambda
        .clone()
        .filter(|at| is_word(tokens.at(*at)) && *at >= tokens.skip(lambda.start))
        .all(|at| {
            let name = tokens.at(at);
            let (parameter, declarations) = (
                parameters.iter().find(|p| p.name() == name),
                body.declarations(name),
            );
            let is_own = declarations
                .iter()
                .any(|it| (lambda.start..=at).contains(it));
            let outside = declarations.iter().filter(|it| **it < lambda.start);
            let is_captured = !is_own && (parameter.is_some() || outside.clone().next().is_some());
            let is_followed = matches!(tokens.at(at + 1), "[" | "->" | "(")
                || parameter.is_some_and(|p| p.ty().is(Kind::Pointer) || p.ty().is(Kind::Array))
                || outside
                    .clone()
                    .any(|it| matches!(tokens.before(*it), "*" | "restrict" | "__restrict"));
            !is_captured
                || !(is_followed || is_written(body, globals, parameter.map(|p| p.ty()), at))
        })
}
