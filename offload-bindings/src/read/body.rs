//! A function's body, indexed so that each question about it is quick.
//!
//! libclang has no cursors for clauses or for what a directive encloses. So this reads the text
//! that clang prints for the function, in which macros and `_Pragma` are resolved.

use super::declarations::is_declaration;
use super::directive::{Clause, Directive, directive, statement_end};
use super::launch;
use super::lexer::{END_OF_DIRECTIVE, Tokens, is_word};
use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

/// The positions at which one word is a variable, a function or a keyword of C.
#[derive(Default)]
struct Name {
    mentions: Vec<usize>,
    declarations: OnceCell<Vec<usize>>,
    /// Those that may declare or change it.
    events: OnceCell<Vec<usize>>,
}

pub(super) struct Body {
    pub tokens: Tokens,
    /// The position of the function's opening brace.
    pub start: usize,
    /// Those outside regions, and the regions' own, in order.
    pub directives: Vec<Directive>,
    /// Those inside regions, in order.
    inner: Vec<Directive>,
    names: HashMap<String, Name>,
    /// For each token, whether the host may evaluate it to size a launch.
    sizing: Vec<bool>,
    /// The host's loops and `switch` statements, which `break` leaves.
    loops: Vec<Range<usize>>,
    /// Whether a `goto` or a lambda may run statements out of their order.
    pub jumps: bool,
}

impl Body {
    pub(super) fn new(definition: &str) -> Self {
        let tokens = Tokens::new(definition);
        let mut body = Self {
            start: tokens.find(0, &["{"]),
            sizing: vec![false; tokens.len()],
            tokens,
            directives: Vec::new(),
            inner: Vec::new(),
            names: HashMap::new(),
            loops: Vec::new(),
            jumps: false,
        };
        let (tokens, mut region_end, mut line_end) = (&body.tokens, 0, 0);
        for at in body.start..tokens.len() {
            let (token, on_host) = (tokens.at(at), at >= region_end && at >= line_end);
            match token {
                "#" => {
                    let directive = directive(tokens, at);
                    line_end = directive.line.end;
                    if !on_host {
                        body.inner.push(directive);
                        continue;
                    }
                    if directive.is_region() {
                        region_end = directive.statement.end;
                    }
                    body.directives.push(directive);
                }
                "for" | "while" | "do" | "switch" if on_host => {
                    body.loops.push(at..statement_end(tokens, at))
                }
                "goto" => body.jumps |= on_host,
                "]" => body.jumps |= on_host && matches!(tokens.at(at + 1), "(" | "{"),
                _ => {}
            }
            let is_name = is_word(token)
                && !matches!(tokens.before(at), "." | "->" | "::")
                && tokens.at(at + 1) != "::"
                && (at >= line_end || body.any_clause_at(at).is_some());
            if is_name {
                body.names
                    .entry(token.to_owned())
                    .or_default()
                    .mentions
                    .push(at);
            }
        }
        let regions = body.directives.iter().filter(|d| d.is_region());
        let parts = Vec::from_iter(regions.flat_map(|d| launch::sizing(tokens, &body.within(d))));
        parts
            .into_iter()
            .for_each(|part| body.sizing[part].fill(true));
        body
    }

    /// A directive as the user would write it.
    pub(super) fn quote(&self, directive: &Directive) -> String {
        self.tokens
            .text(directive.line.start..directive.line.end - 1)
            .to_owned()
    }

    /// Every directive, in regions too.
    pub(super) fn all_directives(&self) -> Vec<&Directive> {
        let mut all = Vec::from_iter(self.directives.iter().chain(&self.inner));
        all.sort_by_key(|directive| directive.line.start);
        all
    }

    /// The directives in the text of `region`, starting with itself.
    pub(super) fn within<'b>(&'b self, region: &'b Directive) -> Vec<&'b Directive> {
        let [first, end] = [region.line.start, region.statement.end]
            .map(|at| self.inner.partition_point(|d| d.line.start < at));
        [region]
            .into_iter()
            .chain(&self.inner[first..end])
            .collect()
    }

    pub(super) fn is_in_region(&self, position: usize) -> bool {
        self.region_at(position).is_some()
    }

    pub(super) fn region_at(&self, position: usize) -> Option<&Directive> {
        last_at(&self.directives, position)
            .filter(|d| d.statement.contains(&position) && d.is_region())
    }

    /// Whether `position` is in a part of a region that the host may evaluate, to size the launch.
    pub(super) fn sizes_launch(&self, position: usize) -> bool {
        self.sizing[position]
    }

    /// Whether the host may evaluate `position`, though it is in a region.
    pub(super) fn may_run_on_host(&self, position: usize) -> bool {
        self.sizes_launch(position)
            || self
                .region_at(position)
                .is_some_and(Directive::may_run_on_host)
    }

    /// Whether the expression that starts at `position` is the operand of `sizeof`.
    pub(super) fn is_only_measured(&self, position: usize) -> bool {
        let before = (0..position).rev().map(|at| self.tokens.at(at));
        before.into_iter().find(|it| !matches!(*it, "(" | "*")) == Some("sizeof")
    }

    /// The statement or the clause that has `position`, for a person to recognise.
    pub(super) fn excerpt(&self, position: usize) -> String {
        const MOST_TOKENS: usize = 12;
        let is_inside = |at: &usize| {
            !matches!(
                self.tokens.at(*at),
                ";" | "{" | "}" | "#" | END_OF_DIRECTIVE | ""
            )
        };
        let start = (0..position)
            .rev()
            .take(MOST_TOKENS)
            .take_while(is_inside)
            .last();
        let end = (position..).take(MOST_TOKENS).take_while(is_inside).last();
        let text = self
            .tokens
            .text(start.unwrap_or(position)..end.unwrap_or(position) + 1);
        Vec::from_iter(text.split_whitespace()).join(" ")
    }

    /// Whether `position` is in the text of a directive.
    pub(super) fn is_in_directive(&self, position: usize) -> bool {
        let lists = [&self.directives, &self.inner];
        (lists.iter().filter_map(|list| last_at(list, position)))
            .any(|d| d.line.contains(&position))
    }

    /// The positions outside directives and regions.
    pub(super) fn host_code(&self) -> impl Iterator<Item = usize> {
        (self.start..self.tokens.len())
            .filter(|at| !self.is_in_region(*at) && !self.is_in_directive(*at))
    }

    /// The clause outside regions whose arguments hold `position`.
    pub(super) fn clause_at(&self, position: usize) -> Option<(&Directive, &Clause)> {
        clause_at(&self.directives, position)
    }

    /// Like [`clause_at`](Self::clause_at), in regions too.
    pub(super) fn any_clause_at(&self, position: usize) -> Option<(&Directive, &Clause)> {
        self.clause_at(position)
            .or_else(|| clause_at(&self.inner, position))
    }

    /// The positions at which `name` means a variable or a function.
    pub(super) fn mentions(&self, name: &str) -> &[usize] {
        self.names.get(name).map_or(&[], |name| &name.mentions)
    }

    /// The positions at which `name` is declared.
    pub(super) fn declarations(&self, name: &str) -> &[usize] {
        self.selected(name, |name| &name.declarations, &|at| {
            is_declaration(&self.tokens, at)
        })
    }

    /// The mentions of `name` for which `is_event` holds. Only the first call for a name asks it.
    pub(super) fn events(&self, name: &str, is_event: &dyn Fn(usize) -> bool) -> &[usize] {
        self.selected(name, |name| &name.events, is_event)
    }

    fn selected(
        &self,
        name: &str,
        cell: fn(&Name) -> &OnceCell<Vec<usize>>,
        keep: &dyn Fn(usize) -> bool,
    ) -> &[usize] {
        self.names.get(name).map_or(&[], |name| {
            cell(name).get_or_init(|| {
                name.mentions
                    .iter()
                    .copied()
                    .filter(|at| keep(*at))
                    .collect()
            })
        })
    }

    /// Whether what is at `first` can run before what is at `second`.
    pub(super) fn may_precede(&self, first: usize, second: usize) -> bool {
        let repeats = |span: &Range<usize>| {
            span.contains(&first)
                && span.contains(&second)
                && self.tokens.at(span.start) != "switch"
        };
        first < second || self.jumps || self.loops.iter().any(repeats)
    }

    /// Whether what is at `at` may jump past `later`.
    fn may_skip(&self, at: usize, later: usize) -> bool {
        let word = self.tokens.at(at);
        let is_left = |span: &&Range<usize>| {
            span.contains(&at) && (word == "break" || self.tokens.at(span.start) != "switch")
        };
        let leaves = match word {
            "return" | "goto" | "throw" => true,
            "break" | "continue" => {
                (self.loops.iter().rfind(is_left)).is_some_and(|span| span.contains(&later))
            }
            _ => false,
        };
        leaves && !self.is_in_region(at)
    }

    /// Whether the task that `directive` starts has ended by the time that the function returns.
    pub(super) fn waits_for(&self, directive: &Directive) -> bool {
        let (tokens, at) = (&self.tokens, directive.line.start);
        let (earlier, later) =
            (self.directives).split_at(self.directives.partition_point(|d| d.line.start <= at));
        let is_inside = |words: &[&str]| {
            (earlier.iter()).any(|d| d.statement.contains(&at) && words.contains(&d.word(0)))
        };
        let waits = |other: &Directive| {
            let wait = other.line.start;
            other.word(0) == "taskwait"
                && other.clauses.len() == 1
                && tokens.opener(wait).is_some_and(|block| block < at)
                && matches!(tokens.before(wait), ";" | "}" | END_OF_DIRECTIVE)
                && !(directive.statement.end..wait).any(|at| self.may_skip(at, wait))
        };
        is_inside(&["taskgroup", "parallel"]) || (!is_inside(&["task"]) && later.iter().any(waits))
    }
}

/// The last of `directives` that starts at or before `position`.
fn last_at(directives: &[Directive], position: usize) -> Option<&Directive> {
    directives[..directives.partition_point(|d| d.line.start <= position)].last()
}

fn clause_at(directives: &[Directive], position: usize) -> Option<(&Directive, &Clause)> {
    let directive = last_at(directives, position).filter(|d| d.line.contains(&position))?;
    let clause = (directive.clauses.iter()).find(|c| c.arguments.contains(&position))?;
    Some((directive, clause))
}
