//! For which values of its parameters a function gets to a statement.

use super::body::Body;
use super::declarations::statement_start;
use super::directive::statement_end;
use super::expression::Scope;
use super::lexer::END_OF_DIRECTIVE;
use crate::model::{Bound, Operator};
use std::cell::OnceCell;
use std::ops::Range;

/// Further conditions are taken to hold, which keeps a wrapper small.
const MOST_CONDITIONS: usize = 16;

/// An `if`, and the statements that run only for one of its outcomes.
struct Guard {
    statements: Range<usize>,
    condition: Range<usize>,
    outcome: bool,
    /// The jump that keeps the other outcome away from `statements`.
    exit: Option<usize>,
    /// What is known to hold in `statements`, and whether that is all.
    known: OnceCell<(Vec<Bound>, bool)>,
}

pub(super) struct Reach<'a, 'u> {
    body: &'a Body,
    scope: Scope<'a, 'u>,
    guards: Vec<Guard>,
    /// Each word that makes the order of statements other than the guards say.
    exits: Vec<usize>,
}

impl<'a, 'u> Reach<'a, 'u> {
    pub(super) fn new(body: &'a Body, scope: Scope<'a, 'u>) -> Self {
        let (tokens, mut guards) = (&body.tokens, Vec::new());
        let labels = [body.mentions("case"), body.mentions("default")].concat();
        let has_goto = !body.mentions("goto").is_empty();
        for &at in body.mentions("if").iter().filter(|_| !has_goto) {
            let open = tokens.find(at, &["("]);
            let then = tokens.skip(open)..statement_end(tokens, tokens.skip(open));
            let mut add = |statements: Range<usize>, outcome, exit| {
                if !labels.iter().any(|label| statements.contains(label)) {
                    let (condition, known) = (tokens.inside(open), OnceCell::new());
                    guards.push(Guard {
                        statements,
                        condition,
                        outcome,
                        exit,
                        known,
                    });
                }
            };
            add(then.clone(), true, None);
            let mut end = then.end;
            if tokens.at(end) == "else" {
                end = statement_end(tokens, end + 1);
                add(then.end..end, false, None);
            }
            let last = match tokens.at(then.start) {
                "{" if then.len() > 2 => statement_start(tokens, then.end - 2),
                _ => then.start,
            };
            if matches!(tokens.at(last), "return" | "throw" | "break" | "continue")
                && matches!(tokens.before(at), "{" | ";" | "}" | END_OF_DIRECTIVE)
                && let Some(block) = tokens.opener(at)
            {
                add(end..tokens.skip(block), false, Some(last));
            }
        }
        let exits = ["return", "throw", "break", "continue", "goto", "switch"];
        let exits = exits.map(|word| body.mentions(word)).concat();
        Self {
            body,
            scope,
            guards,
            exits,
        }
    }

    fn known<'g>(&self, guard: &'g Guard) -> &'g (Vec<Bound>, bool) {
        guard.known.get_or_init(|| {
            let (tokens, whole) = (&self.body.tokens, guard.condition.clone());
            let read = |part: &Range<usize>| {
                let value = self.scope.read(tokens, part.clone()).ok()?;
                Some(if guard.outcome {
                    value
                } else {
                    value.unary("!")
                })
            };
            if let Some(value) = read(&whole) {
                return (vec![value], true);
            }
            // Each part of `a && b` holds if the whole does, and none of `a || b` if that does not.
            let (joint, looser): (_, &[_]) = match guard.outcome {
                true => ("&&", &["||", "?", ",", ";", "="]),
                false => ("||", &["?", ",", ";", "="]),
            };
            let is_plain = !tokens
                .top_level(whole.clone())
                .any(|at| looser.contains(&tokens.at(at)));
            let parts = tokens.split(whole, joint);
            (
                parts.iter().filter(|_| is_plain).filter_map(read).collect(),
                false,
            )
        })
    }

    fn around(&self, position: usize) -> impl Iterator<Item = &Guard> {
        self.guards
            .iter()
            .filter(move |guard| guard.statements.contains(&position))
    }

    /// A condition without which `position` is not reached, if one is known.
    pub(super) fn only_if(&self, position: usize) -> Option<Bound> {
        let guards = self.around(position).take(MOST_CONDITIONS);
        let conditions = guards.flat_map(|guard| self.known(guard).0.clone());
        conditions.reduce(|all, next| all.binary(Operator::And, next))
    }

    /// The condition under which `position` is reached, if that is known and each loop runs.
    pub(super) fn exactly_if(&self, position: usize) -> Option<Bound> {
        let guards = Vec::from_iter(self.around(position).take(MOST_CONDITIONS + 1));
        let is_explained =
            |at: &usize| *at > position || guards.iter().any(|it| it.exit == Some(*at));
        let is_known = !self.body.jumps
            && guards.len() <= MOST_CONDITIONS
            && guards.iter().all(|guard| self.known(guard).1)
            && self.exits.iter().all(is_explained);
        is_known.then(|| self.only_if(position).unwrap_or(Bound::int(1)))
    }

    /// A condition without which none of `positions` is reached, if one is known.
    pub(super) fn any_only_if(&self, positions: &[usize]) -> Option<Bound> {
        let mut conditions = Vec::new();
        for position in positions {
            let condition = self
                .only_if(*position)
                .filter(|_| conditions.len() < MOST_CONDITIONS)?;
            if !conditions.contains(&condition) {
                conditions.push(condition);
            }
        }
        conditions
            .into_iter()
            .reduce(|all, next| all.binary(Operator::Or, next))
    }
}
