//! The functions of a source that one of them may call.

use super::globals::Globals;
use super::lexer::{Tokens, is_word};
use super::libclang::{Cursor, Node};
use std::collections::HashSet;

/// The user's functions that `name` may mean, if this source has their bodies.
pub(super) fn named<'u>(name: &str, globals: &Globals<'u>) -> impl Iterator<Item = Cursor<'u>> {
    let is_function = |it: &Cursor| {
        matches!(
            it.node(),
            Node::Function | Node::FunctionTemplate | Node::Method
        )
    };
    (globals.find(name).filter(is_function))
        .filter_map(Cursor::definition)
        .filter(|it| !it.is_in_system_header())
}

/// `function`, and the functions that it names at any depth. A name stands for each overload.
pub(super) fn reachable<'u>(function: Cursor<'u>, globals: &Globals<'u>) -> Vec<Cursor<'u>> {
    closure(function, globals, |it| !is_class(it))
}

/// Like [`reachable`], with the classes that they name, whose constructors and operators may run.
pub(super) fn with_classes<'u>(function: Cursor<'u>, globals: &Globals<'u>) -> Vec<Cursor<'u>> {
    closure(function, globals, |_| true)
}

fn is_class(cursor: Cursor) -> bool {
    matches!(cursor.node(), Node::Struct | Node::ClassTemplate)
}

fn closure<'u>(
    start: Cursor<'u>,
    globals: &Globals<'u>,
    is_wanted: fn(Cursor) -> bool,
) -> Vec<Cursor<'u>> {
    let (mut all, mut next, mut known) = (vec![start], 0, HashSet::from([start.identity()]));
    let mut cache = globals.mentioned.borrow_mut();
    while let Some(&user) = all.get(next) {
        next += 1;
        let used = (cache.entry(user.identity())).or_insert_with(|| mentioned(user, globals));
        all.extend((used.iter()).filter(|it| is_wanted(**it) && known.insert(it.identity())));
    }
    all
}

/// The user's functions and classes that a definition names.
fn mentioned<'u>(definition: Cursor<'u>, globals: &Globals<'u>) -> Vec<Cursor<'u>> {
    let (tokens, mut all) = (Tokens::new(&definition.printed()), Vec::new());
    let parameters = Vec::from_iter(
        definition
            .declared_parameters()
            .into_iter()
            .map(Cursor::name),
    );
    let mut words = HashSet::<&str>::from_iter(parameters.iter().map(|name| &**name));
    for word in (0..tokens.len()).map(|at| tokens.at(at)) {
        if is_word(word) && words.insert(word) {
            all.extend(named(word, globals));
            all.extend(
                (globals.find(word)).filter(|it| is_class(*it) && !it.is_in_system_header()),
            );
        }
    }
    all
}
