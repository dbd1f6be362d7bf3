//! The values of a function's own constants.

use super::{Parser, Reading};
use crate::model::{Bound, Integer, Operator};
use crate::read::declarations::{
    enumeration, first_declarator, holds_statements, scope, statement_start,
};

impl Parser<'_, '_> {
    /// A variable that is used at `at`, and set only at `declaration`.
    pub(super) fn local(&self, name: &str, declaration: usize, at: usize) -> Reading {
        let tokens = self.tokens;
        let unknown =
            || format!("`{name}` is not an integer that is set once, where it is declared");
        if !scope(tokens, declaration).is_some_and(|scope| scope.contains(&at)) {
            return Err(unknown());
        }
        if let Some(open) = enumeration(tokens, declaration) {
            return self.enumerator(open, declaration, at).ok_or_else(unknown);
        }
        if !(tokens.opener(declaration)).is_some_and(|open| holds_statements(tokens, open)) {
            return Err(unknown());
        }
        let end = tokens.find(declaration, &[",", ";", ")"]);
        let initialiser = match (tokens.at(declaration + 1), tokens.at(declaration + 2)) {
            ("=", "{") => declaration + 3..end - 1,
            ("=", _) => declaration + 2..end,
            ("{" | "(", _) => declaration + 2..end - 1,
            _ => return Err(unknown()),
        };
        if at < end || first_declarator(tokens, declaration).is_none() {
            return Err(unknown());
        }
        let start = statement_start(tokens, declaration);
        let value = self.scope.read(tokens, initialiser)?;
        let mut parser = Parser {
            at: start,
            end: declaration,
            ..*self
        };
        if parser.accept("static") && value.value().is_none() {
            return Err(unknown());
        }
        if tokens.before(declaration) == "auto" {
            return Ok(value);
        }
        let integer = parser
            .type_name()
            .and_then(|ty| ty.integer)
            .filter(|_| tokens.before(declaration) != "&");
        Ok(value.cast(integer.ok_or_else(unknown)?))
    }

    /// The enumerator at `declaration`, of the local `enum` whose list starts at `open`.
    fn enumerator(&self, open: usize, declaration: usize, at: usize) -> Option<Bound> {
        let tokens = self.tokens;
        let mut items = tokens.list(tokens.inside(open));
        items.retain(|item| item.start <= declaration);
        // With a type of its own it is not an `int`.
        let has_type = (statement_start(tokens, open)..open).any(|at| tokens.at(at) == ":");
        if has_type || at < items.last()?.end {
            return None;
        }
        let number = |n: usize| Bound::int(n as i128);
        let steps = items
            .iter()
            .rev()
            .take_while(|item| item.len() == 1)
            .count();
        let Some(set) = items.iter().rev().nth(steps) else {
            return Some(number(steps - 1));
        };
        let value = self.scope.read(tokens, set.start + 2..set.end).ok()?;
        Some(match steps {
            0 => value.cast(Integer::INT),
            _ => value
                .cast(Integer::INT)
                .binary(Operator::Plus, number(steps)),
        })
    }
}
