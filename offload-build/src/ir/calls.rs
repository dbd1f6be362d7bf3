//! Which functions of a module use which.

use super::{contains, find, places, rest_of_line, symbols};
use std::collections::{HashMap, HashSet};

/// The text of each function that the module defines, by its name.
pub(super) fn bodies(ir: &str) -> HashMap<String, &str> {
    HashMap::from_iter(places(ir, "\ndefine ").filter_map(|start| {
        let text = &ir[start + 1..];
        let text = &text[..find(text.as_bytes(), "\n}")?];
        Some((names_in(text).next()?, text))
    }))
}

/// Each symbol that `text` mentions.
pub(super) fn names_in(text: &str) -> impl Iterator<Item = String> {
    places(text, "@").map(|at| {
        let rest = rest_of_line(text, at + 1);
        let end = rest
            .find([',', ')', ']'])
            .filter(|_| !rest.starts_with('"'));
        symbols::name(&rest[..end.unwrap_or(rest.len())])
            .0
            .into_owned()
    })
}

/// The code of a GPU's parallel loop, from the operand that names it. With debug information, that
/// function only calls the one that has the code.
pub(super) fn region_body<'a>(operand: &str, bodies: &HashMap<String, &'a str>) -> Option<&'a str> {
    let name = names_in(operand).next()?;
    let body = bodies.get(&name)?;
    if contains(body, "@__kmpc_") {
        return Some(body);
    }
    let inner = names_in(body).find(|it| *it != name && it.contains("_outlined_debug__"))?;
    bodies.get(&inner).copied()
}

/// If a GPU's parallel region can open another, the functions other than kernels that open one.
pub(crate) fn nesting_functions(ir: &str) -> Vec<String> {
    const OPEN: &str = "call void @__kmpc_parallel_";
    let calls = Vec::from_iter(places(ir, OPEN).map(|place| rest_of_line(ir, place)));
    let mut pending = Vec::from_iter(calls.iter().flat_map(|call| names_in(call).skip(1)));
    let (bodies, mut seen) = (bodies(ir), HashSet::new());
    while let Some(name) = pending.pop() {
        match bodies.get(&name) {
            Some(body) if contains(body, OPEN) => {
                let is_kernel = |body: &str| contains(rest_of_line(body, 0), " protected ");
                let openers = bodies
                    .iter()
                    .filter(|(_, body)| contains(body, OPEN) && !is_kernel(body));
                let mut names = Vec::from_iter(openers.map(|(name, _)| name.clone()));
                names.sort();
                return names;
            }
            Some(body) if seen.insert(name) => pending.extend(names_in(body)),
            _ => {}
        }
    }
    Vec::new()
}
