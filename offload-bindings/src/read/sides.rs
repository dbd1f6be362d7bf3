//! What the host's and a device's compile of a marked function must agree on.

use super::body::Body;
use super::callees;
use super::globals::Globals;
use super::lexer::is_word;
use super::libclang::Cursor;
use crate::model::MappedItem;

/// The items that `function` and its callees map.
pub(super) fn mapped_items<'u>(function: Cursor<'u>, globals: &Globals<'u>) -> Vec<MappedItem> {
    let mut items = Vec::new();
    for function in callees::reachable(function, globals) {
        let body = Body::new(&function.printed());
        let tokens = &body.tokens;
        let meaning = |word: &str| match globals.constant(word) {
            Some((value, _)) => value.to_string(),
            None => String::from_iter(callees::named(word, globals).take(1).map(Cursor::printed)),
        };
        let targets = body.directives.iter().filter(|it| it.is_target());
        for clause in targets.flat_map(|it| &it.clauses) {
            if ["map", "to", "from", "reduction"].contains(&&*clause.name) {
                items.extend(
                    tokens
                        .list(clause.arguments.clone())
                        .into_iter()
                        .map(|item| {
                            let words = item
                                .clone()
                                .map(|at| tokens.at(at))
                                .filter(|it| is_word(it));
                            MappedItem {
                                function: function.name(),
                                text: tokens.text(item).to_owned(),
                                meanings: words.map(meaning).collect(),
                            }
                        }),
                );
            }
        }
    }
    items
}
