//! Decides which types of different sources are one type.

use super::interface::{Interface, Item, fill};
use std::collections::HashMap;
use std::hash::Hash;

/// For each source, the number of the distinct type that each of its items is.
///
/// Items are the same when their text is, and so is everything that they refer to. Types may refer
/// to each other in circles, so items start as equal by text and are split until nothing changes.
pub(super) fn classes(interfaces: &[Interface]) -> Vec<Vec<usize>> {
    let mut definitions = HashMap::new();
    for (source, interface) in interfaces.iter().enumerate() {
        for item in interface.types.iter().filter(|item| !item.incomplete) {
            definitions.entry(&item.spelling).or_insert((source, item));
        }
    }
    let resolve = |source, item| -> (usize, &Item) {
        let item: &Item = item;
        let definition = definitions.get(&item.spelling).filter(|_| item.incomplete);
        definition.copied().unwrap_or((source, item))
    };
    let mut classes = number(interfaces, |_, _| ());
    loop {
        let finer = number(interfaces, |source, item| {
            let (source, item) = resolve(source, item);
            let code = fill(&item.code, |index| format!("<{}>", classes[source][index]));
            let code: Vec<_> = code
                .lines()
                .filter(|line| !line.trim_start().starts_with("///"))
                .collect();
            (&item.name, &item.spelling, &item.constants, code.concat())
        });
        if finer == classes {
            return classes;
        }
        classes = finer;
    }
}

/// Gives items with equal keys equal numbers, counting up in the order that they are met.
fn number<'a, K: Eq + Hash>(
    interfaces: &'a [Interface],
    key: impl Fn(usize, &'a Item) -> K,
) -> Vec<Vec<usize>> {
    let mut numbers = HashMap::new();
    let mut all = Vec::new();
    for (source, interface) in interfaces.iter().enumerate() {
        let of_source = interface.types.iter().map(|item| {
            let next = numbers.len();
            *numbers.entry(key(source, item)).or_insert(next)
        });
        all.push(of_source.collect());
    }
    all
}
