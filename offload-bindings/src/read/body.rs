//! The OpenMP directives of a function, and the statements that they govern.
//!
//! libclang has no cursors for clauses or for what a directive encloses. So this reads the text
//! that clang prints for the function, in which macros and `_Pragma` are resolved.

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
        self.region_at(position).is_some()
    }

    /// The directives in the text of `outer`, starting with itself.
    fn within(&self, outer: &Directive) -> Vec<Directive> {
        (outer.line.start..outer.statement.end)
            .filter(|at| self.tokens.at(*at) == "#")
            .map(|at| directive(&self.tokens, at))
            .collect()
    }

    pub(super) fn region_at(&self, position: usize) -> Option<&Directive> {
        self.directives
            .iter()
            .find(|d| d.is_region() && d.statement.contains(&position))
    }

    /// Whether `position` is in a part of a region that the host may evaluate, to size the launch.
    ///
    /// Clang does so when it finds the statements around a directive trivial. This takes them all
    /// to be.
    pub(super) fn sizes_launch(&self, position: usize) -> bool {
        let Some(region) = self.region_at(position) else {
            return false;
        };
        let all = self.within(region);
        let is_count = |c: &Clause| {
            ["num_teams", "thread_limit", "num_threads", "if"].contains(&&*c.name)
                && c.arguments.contains(&position)
        };
        let binds_to_teams = |inner: &Directive| {
            let takes_it = |outer: &Directive| {
                outer.statement.contains(&inner.line.start)
                    && ["distribute", "loop", "parallel"]
                        .iter()
                        .any(|word| outer.has(word))
            };
            all.iter().any(|d| d.has("teams")) && !all.iter().any(takes_it)
        };
        all.iter().any(|d| {
            let is_shared_out = d.has("distribute") || (d.has("loop") && binds_to_teams(d));
            d.clauses.iter().any(is_count) || (is_shared_out && self.is_in_header(d, position))
        })
    }

    /// Whether `position` is in the header of one of the loops that `directive` applies to.
    fn is_in_header(&self, directive: &Directive, position: usize) -> bool {
        let tokens = &self.tokens;
        let collapse = directive.clauses.iter().find(|c| c.name == "collapse");
        let mut loops = collapse.map_or(1, |c| {
            tokens
                .text(c.arguments.clone())
                .parse()
                .unwrap_or(usize::MAX)
        });
        for at in directive.statement.clone() {
            match (tokens.at(at), tokens.at(at + 1)) {
                _ if loops == 0 => break,
                // These make their loops out of any number of those below.
                ("#", "tile" | "stripe" | "interchange" | "fuse") => loops = usize::MAX,
                ("for", "(") if (at..tokens.skip(at + 1)).contains(&position) => return true,
                ("for", "(") => loops -= 1,
                _ => {}
            }
        }
        false
    }

    /// The items of every reduction, in regions too.
    pub(super) fn reduced(&self) -> Vec<Range<usize>> {
        let all = self.directives.iter().flat_map(|d| self.within(d));
        all.flat_map(|d| d.clauses)
            .filter(|clause| clause.name.ends_with("reduction"))
            .flat_map(|clause| self.tokens.list(clause.arguments))
            .collect()
    }

    /// The positions outside directives and regions.
    pub(super) fn host_code(&self) -> impl Iterator<Item = usize> {
        (self.start..self.tokens.len()).filter(|at| {
            !self.is_in_region(*at) && !self.directives.iter().any(|d| d.line.contains(at))
        })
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
