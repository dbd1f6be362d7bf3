//! OpenMP that clang accepts and then gets wrong.

use super::directive::directive;
use super::globals::Globals;
use super::lambdas::{by_reference, captures_by_reference};
use super::lexer::{Tokens, is_word};
use crate::model::Compiled;
use offload_toolchain::Diagnostic;
use std::collections::HashSet;
use std::path::PathBuf;

/// A line of the user's that will be miscompiled.
pub(super) struct Finding {
    pub file: PathBuf,
    pub line: u32,
    pub problem: Diagnostic,
    /// It is only a lambda that may be the one. A marked function's are judged from its body.
    pub is_guess: bool,
}

/// Reads a preprocessed source, which alone shows what a `metadirective` could have become.
pub(super) fn find(preprocessed: &str, globals: &Globals, compiled: &Compiled) -> Vec<Finding> {
    let (mut findings, mut file, mut next, mut is_system) = (Vec::new(), "", 1, false);
    // The syntax tree is not searched for local variables.
    let mut constants = HashSet::new();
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
        } else if let Some(name) = declared_constant(text) {
            constants.insert(name);
        } else if text.starts_with("#pragma omp ") {
            let tokens = Tokens::new(&format!("{text}\n;"));
            let is_constant =
                |word: &str| constants.contains(word) || globals.constant(word).is_some();
            if let Some(problem) = of_directive(&tokens, &is_constant, globals, compiled) {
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

/// The name that a line declares as `constexpr`, or as `const` with a literal for its value.
fn declared_constant(line: &str) -> Option<&str> {
    let line = line.strip_prefix("static ").unwrap_or(line);
    let (left, value) = line.strip_prefix("const")?.split_once('=')?;
    let value = value.trim().strip_suffix(';')?;
    let is_literal = ["true", "false"].contains(&value) || value.parse::<i64>().is_ok();
    let is_fixed = (left.starts_with("expr ") && !value.contains('['))
        || (left.starts_with(' ') && is_literal);
    left.split_whitespace().last().filter(|_| is_fixed)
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
    is_constant: &dyn Fn(&str) -> bool,
    globals: &Globals,
    compiled: &Compiled,
) -> Option<Diagnostic> {
    let directive = directive(tokens, 0);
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
            && !is_constant(word)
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
        let is_one =
            |text| ["", "1"].contains(&text) || globals.constant(text).is_some_and(|it| it.0 == 1);
        stride.is_some_and(|colon| !is_one(tokens.text(colon + 1..inside.end)))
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
