//! Decides which types of different sources are one type.

use super::types::Types;
use crate::model::{Definition, Interface, Shape};
use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;

/// For each source, the number of the distinct type that each of its definitions is.
///
/// Types are the same when their Rust is, and so is everything that they refer to. They may refer
/// to each other in circles, so they start as equal by their Rust and are split until nothing changes.
pub(super) fn classes(interfaces: &[Interface]) -> Vec<Vec<usize>> {
    let (mut complete, mut namesakes) = (HashMap::new(), HashMap::<_, usize>::new());
    for (source, interface) in interfaces.iter().enumerate() {
        for ty in &interface.types {
            *namesakes.entry(&ty.spelling).or_default() += 1;
            if !matches!(ty.shape, Shape::Incomplete) {
                complete.entry(&ty.spelling).or_insert((source, ty));
            }
        }
    }
    let mut references = vec![Vec::new(); interfaces.len()];
    let mut classes = number(interfaces, |source, _, ty| {
        let (owner, ty) = match ty.shape {
            Shape::Incomplete => *complete.get(&ty.spelling).unwrap_or(&(source, ty)),
            _ => (source, ty),
        };
        // Most types have a name to themselves, so there is no need to compare their Rust.
        let outline = (namesakes[&ty.spelling] > 1).then(|| outline(&ty.shape));
        let (code, named) = outline.unwrap_or_default();
        references[source].push((owner, named));
        (&ty.name, &ty.spelling, ty.shape.enumerators(), code)
    });
    loop {
        let finer = number(interfaces, |source, index, _| {
            let (owner, named) = &references[source][index];
            let named = Vec::from_iter(named.iter().map(|named| classes[*owner][*named]));
            (classes[source][index], named)
        });
        if finer == classes {
            return classes;
        }
        classes = finer;
    }
}

/// The Rust of a type without comments and names of types, and the types that it names.
fn outline(shape: &Shape) -> (String, Vec<usize>) {
    let named = RefCell::new(Vec::new());
    let leave_out = |index| {
        named.borrow_mut().push(index);
        "_".to_owned()
    };
    let code = Types(&leave_out).definition("_", shape);
    let is_code = |line: &&str| !line.trim_start().starts_with("///");
    (code.lines().filter(is_code).collect(), named.take())
}

/// Gives definitions with equal keys equal numbers, counting up in the order that they are met.
fn number<'a, K: Eq + Hash>(
    interfaces: &'a [Interface],
    mut key: impl FnMut(usize, usize, &'a Definition) -> K,
) -> Vec<Vec<usize>> {
    let (mut numbers, mut all) = (HashMap::new(), Vec::new());
    for (source, interface) in interfaces.iter().enumerate() {
        let of_source = interface.types.iter().enumerate().map(|(index, ty)| {
            let next = numbers.len();
            *numbers.entry(key(source, index, ty)).or_insert(next)
        });
        all.push(of_source.collect());
    }
    all
}
