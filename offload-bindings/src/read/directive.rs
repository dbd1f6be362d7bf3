//! One OpenMP directive, and the statement that it governs.

use super::lexer::{END_OF_DIRECTIVE, Tokens};
use std::ops::Range;

const STANDALONE: [&str; 18] = [
    "allocate",
    "barrier",
    "cancel",
    "cancellation",
    "declare",
    "depobj",
    "doacross",
    "enter",
    "error",
    "exit",
    "flush",
    "interop",
    "nothing",
    "scan",
    "taskwait",
    "taskyield",
    "threadprivate",
    "update",
];

/// A word of a directive's name, or a clause.
pub(super) struct Clause {
    pub name: String,
    /// The words before the colon.
    pub modifiers: Vec<String>,
    /// The rest of what is in its parentheses.
    pub arguments: Range<usize>,
}

impl Clause {
    pub(super) fn has(&self, modifier: &str) -> bool {
        self.modifiers.iter().any(|word| word == modifier)
    }
}

pub(super) struct Directive {
    pub line: Range<usize>,
    pub clauses: Vec<Clause>,
    pub statement: Range<usize>,
}

impl Directive {
    pub(super) fn has(&self, word: &str) -> bool {
        self.clauses.iter().any(|clause| clause.name == word)
    }

    pub(super) fn word(&self, position: usize) -> &str {
        self.clauses.get(position).map_or("", |clause| &clause.name)
    }

    pub(super) fn is_target(&self) -> bool {
        self.word(0) == "target"
    }

    /// Whether its statement runs on the device.
    pub(super) fn is_region(&self) -> bool {
        self.is_target() && !["data", "enter", "exit", "update"].contains(&self.word(1))
    }

    /// Whether it has an `if` clause that applies to `target`.
    pub(super) fn is_conditional(&self) -> bool {
        let applies = |c: &Clause| c.name == "if" && (c.modifiers.is_empty() || c.has("target"));
        self.is_target() && self.clauses.iter().any(applies)
    }

    /// Whether a clause may keep a target construct from the caller's device.
    pub(super) fn may_run_on_host(&self) -> bool {
        self.is_conditional() || self.has("device")
    }

    fn is_standalone(&self) -> bool {
        let word = self.word(usize::from(self.is_target() || self.word(0) == "ordered"));
        (STANDALONE.contains(&word) && !self.is_region())
            || (self.word(0) == "ordered" && self.has("depend"))
    }
}

/// The directive whose `#` is at `start`.
pub(super) fn directive(tokens: &Tokens, start: usize) -> Directive {
    let end = tokens.find(start, &[END_OF_DIRECTIVE]);
    let mut clauses: Vec<Clause> = Vec::new();
    for at in tokens.top_level(start + 1..end) {
        match clauses.last_mut() {
            Some(clause) if tokens.at(at) == "(" => {
                clause.arguments = tokens.inside(at);
                match tokens.colon(clause.arguments.clone()) {
                    Some(colon) if matches!(&*clause.name, "aligned" | "linear") => {
                        clause.arguments.end = colon
                    }
                    Some(colon) => {
                        clause.modifiers =
                            (at + 1..colon).map(|at| tokens.at(at).to_owned()).collect();
                        clause.arguments.start = colon + 1;
                    }
                    None => {}
                }
            }
            _ => clauses.push(Clause {
                name: tokens.at(at).to_owned(),
                modifiers: Vec::new(),
                arguments: at..at,
            }),
        }
    }
    let mut directive = Directive {
        line: start..end + 1,
        clauses,
        statement: end + 1..end + 1,
    };
    if !directive.is_standalone() {
        directive.statement.end = statement_end(tokens, end + 1);
    }
    directive
}

/// The position after the statement that starts at `start`.
pub(super) fn statement_end(tokens: &Tokens, start: usize) -> usize {
    let after_header = || tokens.skip(tokens.find(start, &["("]));
    match tokens.at(start) {
        "{" => tokens.skip(start),
        "#" => directive(tokens, start).statement.end,
        "[" if tokens.at(start + 1) == "[" => statement_end(tokens, tokens.skip(start)),
        "for" | "while" | "switch" => statement_end(tokens, after_header()),
        "do" => tokens.find(statement_end(tokens, start + 1), &[";"]) + 1,
        "if" => match statement_end(tokens, after_header()) {
            end if tokens.at(end) == "else" => statement_end(tokens, end + 1),
            end => end,
        },
        "try" | "catch" => match tokens.skip(tokens.find(start, &["{"])) {
            end if tokens.at(end) == "catch" => statement_end(tokens, end),
            end => end,
        },
        _ if tokens.at(start + 1) == ":" => statement_end(tokens, start + 2),
        _ => tokens.find(start, &[";", "}"]) + 1,
    }
}
