//! The OpenMP directives of a function, and the statements that they govern.
//!
//! libclang has no cursors for clauses or for what a directive encloses. So this reads the text
//! that clang prints for the function, in which macros and `_Pragma` are resolved.

use super::tokens::{END_OF_DIRECTIVE, Tokens};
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

    fn is_standalone(&self) -> bool {
        let word = self.word(usize::from(self.is_target() || self.word(0) == "ordered"));
        (STANDALONE.contains(&word) && !self.is_region())
            || (self.word(0) == "ordered" && self.has("depend"))
    }
}

pub(super) struct Body {
    pub tokens: Tokens,
    /// The position of the function's opening brace.
    start: usize,
    /// Those outside regions, and the regions' own, in order.
    pub directives: Vec<Directive>,
    loops: Vec<Range<usize>>,
    /// Whether a `goto` or a lambda may run statements out of their order.
    jumps: bool,
}

impl Body {
    pub(super) fn new(definition: &str) -> Self {
        let tokens = Tokens::new(definition);
        let start = tokens.find(0, &["{"]);
        let (mut directives, mut loops, mut jumps) = (Vec::new(), Vec::new(), false);
        let mut at = start;
        while at < tokens.len() {
            match tokens.at(at) {
                "#" => {
                    let directive = directive(&tokens, at);
                    at = if directive.is_region() {
                        directive.statement.end
                    } else {
                        directive.line.end
                    };
                    directives.push(directive);
                    continue;
                }
                "for" | "while" | "do" => loops.push(at..statement_end(&tokens, at)),
                "goto" => jumps = true,
                "]" => jumps |= matches!(tokens.at(at + 1), "(" | "{"),
                _ => {}
            }
            at += 1;
        }
        Self {
            tokens,
            start,
            directives,
            loops,
            jumps,
        }
    }

    /// A directive as the user would write it.
    pub(super) fn quote(&self, directive: &Directive) -> String {
        self.tokens
            .text(directive.line.start..directive.line.end - 1)
            .to_owned()
    }

    pub(super) fn is_in_region(&self, position: usize) -> bool {
        self.directives
            .iter()
            .any(|d| d.is_region() && d.statement.contains(&position))
    }

    /// Whether `position` is in a part of a region that the host also evaluates, to size the launch.
    pub(super) fn sizes_launch(&self, position: usize) -> bool {
        let tokens = &self.tokens;
        let Some(region) = self
            .directives
            .iter()
            .find(|d| d.is_region() && d.statement.contains(&position))
        else {
            return false;
        };
        // Clang looks through the directives that follow with nothing but braces in between.
        let (mut at, mut loops, mut in_teams) = (region.line.start, 0, false);
        loop {
            match tokens.at(at) {
                "{" => at += 1,
                "#" if loops == 0 => {
                    let nested = directive(tokens, at);
                    let is_count = |c: &&Clause| {
                        ["num_teams", "thread_limit", "num_threads", "if"].contains(&&*c.name)
                    };
                    if nested
                        .clauses
                        .iter()
                        .filter(is_count)
                        .any(|c| c.arguments.contains(&position))
                    {
                        return true;
                    }
                    in_teams |= nested.has("teams");
                    if nested.has("distribute") || (in_teams && nested.has("loop")) {
                        let collapse = nested
                            .clauses
                            .iter()
                            .find(|clause| clause.name == "collapse");
                        loops = collapse.map_or(1, |c| {
                            tokens
                                .text(c.arguments.clone())
                                .parse()
                                .unwrap_or(usize::MAX)
                        });
                    }
                    at = nested.line.end;
                }
                "for" if loops > 0 => {
                    let header = at..tokens.skip(at + 1);
                    if header.contains(&position) || loops == 1 {
                        return header.contains(&position);
                    }
                    (at, loops) = (header.end, loops - 1);
                }
                _ => return false,
            }
        }
    }

    /// The clause whose arguments hold `position`.
    pub(super) fn clause_at(&self, position: usize) -> Option<(&Directive, &Clause)> {
        let directive = self
            .directives
            .iter()
            .find(|d| d.line.contains(&position))?;
        let clause = directive
            .clauses
            .iter()
            .find(|c| c.arguments.contains(&position))?;
        Some((directive, clause))
    }

    /// The positions at which `name` means a variable or a function.
    pub(super) fn mentions(&self, name: &str) -> Vec<usize> {
        let tokens = &self.tokens;
        let is_keyword = |at: usize| {
            self.directives.iter().any(|d| d.line.contains(&at)) && self.clause_at(at).is_none()
        };
        (self.start..tokens.len())
            .filter(|at| tokens.at(*at) == name)
            .filter(|at| {
                !matches!(tokens.before(*at), "." | "->" | "::") && tokens.at(at + 1) != "::"
            })
            .filter(|at| !is_keyword(*at))
            .collect()
    }

    /// Whether what is at `first` can run before what is at `second`.
    pub(super) fn may_precede(&self, first: usize, second: usize) -> bool {
        let repeats = |span: &Range<usize>| span.contains(&first) && span.contains(&second);
        first < second || self.jumps || self.loops.iter().any(repeats)
    }

    /// Whether the task that `directive` starts has ended by the time that the function returns.
    pub(super) fn waits_for(&self, directive: &Directive) -> bool {
        let (tokens, at) = (&self.tokens, directive.line.start);
        self.directives.iter().any(|other| match other.word(0) {
            "taskgroup" | "parallel" => other.statement.contains(&at),
            "taskwait" if other.clauses.len() == 1 && other.line.start > at => {
                let wait = other.line.start;
                let leaves = |at| {
                    matches!(tokens.at(at), "return" | "goto" | "throw") && !self.is_in_region(at)
                };
                let is_nested = self
                    .directives
                    .iter()
                    .any(|d| d.word(0) == "task" && d.statement.contains(&at));
                let block = tokens.opener(wait).filter(|block| *block < at);
                let is_unconditional = matches!(tokens.before(wait), ";" | "}" | END_OF_DIRECTIVE);
                block.is_some()
                    && is_unconditional
                    && !is_nested
                    && !(directive.statement.end..wait).any(leaves)
            }
            _ => false,
        })
    }
}

fn directive(tokens: &Tokens, start: usize) -> Directive {
    let end = tokens.find(start, &[END_OF_DIRECTIVE]);
    let mut clauses: Vec<Clause> = Vec::new();
    for at in tokens.top_level(start + 1..end) {
        match clauses.last_mut() {
            Some(clause) if tokens.at(at) == "(" => {
                clause.arguments = at + 1..tokens.skip(at) - 1;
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
fn statement_end(tokens: &Tokens, start: usize) -> usize {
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
