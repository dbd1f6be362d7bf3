//! Joins the PTX of the cubins that `nvlink` has linked.

use super::parse;
use std::collections::HashSet;

const LINKAGES: [&str; 4] = [".visible ", ".weak ", ".extern ", ".common "];

/// One module from the text of several, in which each keeps its local names to itself.
pub(crate) fn link(text: &str) -> Result<String, String> {
    let is_in_name = |c: char| c.is_alphanumeric() || "_$%".contains(c);
    if text.matches(".version ").count() < 2 {
        return Ok(text.to_owned());
    }
    let mut linked = String::new();
    for (index, part) in text.split(".version ").enumerate().skip(1) {
        let part = format!(".version {part}");
        let shared = (part
            .lines()
            .filter(|line| LINKAGES.iter().any(|it| line.starts_with(it))))
        .flat_map(|line| {
            line.split('=')
                .next()
                .unwrap_or(line)
                .split(|c| !is_in_name(c))
        });
        let (shared, module) = (HashSet::<&str>::from_iter(shared), parse(&part)?);
        let variables = module.variables.iter().map(|it| it.name);
        let names = variables.chain(module.functions.iter().map(|it| it.name));
        let local = HashSet::<&str>::from_iter(names.filter(|name| !shared.contains(name)));
        // Another part defines such a variable.
        let lines = part.split_inclusive('\n');
        let lines = lines.filter(|line| {
            !line.starts_with(".extern .global") && !line.starts_with(".extern .const")
        });
        for piece in lines.flat_map(|line| line.split_inclusive(|c| !is_in_name(c))) {
            let (name, after) =
                piece.split_at(piece.find(|c| !is_in_name(c)).unwrap_or(piece.len()));
            linked += &match local.contains(name) {
                true => format!("{name}${index}{after}"),
                false => piece.to_owned(),
            };
        }
    }
    Ok(linked)
}
