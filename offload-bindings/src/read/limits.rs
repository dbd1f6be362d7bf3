//! The values in clauses that the runtime would abort on, where a wrapper can compute them.
//!
//! The pipeline makes the others harmless in the IR.

use super::body::Body;
use super::directive::{Clause, Directive};
use super::expression::Scope;
use super::reach::Reach;
use crate::model::{Limit, Rule};

pub(super) fn of_clauses(body: &Body, scope: Scope, reach: &Reach, limits: &mut Vec<Limit>) {
    let tokens = &body.tokens;
    for directive in body.all_directives() {
        for clause in &directive.clauses {
            let (Some(rule), items) = (
                rule(body, directive, clause),
                tokens.list(clause.arguments.clone()),
            ) else {
                continue;
            };
            let kind = if clause.name.ends_with("schedule") {
                "static, "
            } else {
                ""
            };
            if let Some(item) = items.get(usize::from(!kind.is_empty()))
                && let Ok(value) = scope.read(tokens, item.clone())
                && value.value().is_none()
                && let Some(is_reached) = reach.exactly_if(directive.line.start)
            {
                let text = format!("{}({kind}{})", clause.name, value.text);
                Limit {
                    rule,
                    text,
                    value,
                    is_reached,
                }
                .add_to(limits);
            }
        }
    }
}

fn rule(body: &Body, directive: &Directive, clause: &Clause) -> Option<Rule> {
    // There, libomp takes its own chunks and bounds the threads.
    let is_in_teams = || {
        let region = body.region_at(directive.line.start);
        directive.has("teams")
            || region.is_some_and(|it| body.within(it).iter().take(2).any(|d| d.has("teams")))
    };
    let is_static = body.tokens.at(clause.arguments.start) == "static";
    match &*clause.name {
        "dist_schedule" | "grainsize" | "num_tasks" => Some(Rule::Divisor),
        "schedule" if is_static && !directive.has("distribute") && !directive.has("ordered") => {
            Some(Rule::Divisor)
        }
        "num_threads" if !is_in_teams() => Some(Rule::Threads),
        _ => None,
    }
}
