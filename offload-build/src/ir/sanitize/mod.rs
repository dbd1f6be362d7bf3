//! Makes code for the host-offload device call the sanitizer, which is in `offload-sys/sanitizer`.

mod function;
mod host;
mod layout;
mod origin;
mod tables;

pub(crate) use host::instrument_host;

use super::symbols;
use crate::ir::lines::Lines;
use crate::ir::syntax;
use layout::Layouts;
use offload_toolchain::{Diagnostic, Result};
use std::collections::{HashMap, HashSet};
use tables::Tables;

/// The start of the name of each function that the sanitizer has.
pub(crate) const PREFIX: &str = "offload_sanitizer_";
const FORKS: [&str; 2] = ["__kmpc_fork_call", "__kmpc_fork_teams"];

/// What is known about a module before any of it is changed.
struct Module<'a> {
    layouts: Layouts<'a>,
    lines: Lines<'a>,
    /// By name, with its `@`: the type of each variable that is defined, and whether it is constant.
    variables: HashMap<&'a str, (&'a str, bool)>,
    /// The functions in which a finding is better shown at their call.
    library_functions: HashSet<&'a str>,
}

impl<'a> Module<'a> {
    fn read(ir: &'a str) -> Self {
        let lines = Lines::read(ir);
        let mut variables = HashMap::new();
        let mut library_functions = HashSet::from([
            "@free", "@realloc", "@_ZdlPv", "@_ZdaPv", "@_ZdlPvm", "@_ZdaPvm",
        ]);
        for symbol in symbols::all(ir).iter().filter(|symbol| symbol.is_defined) {
            let name = syntax::first_symbol(symbol.line).unwrap_or_default();
            if !symbol.is_function {
                let words = syntax::words(symbol.line);
                let mut rest = words
                    .iter()
                    .skip_while(|it| !matches!(**it, "global" | "constant"));
                if let (Some(kind), Some(ty)) = (rest.next(), rest.next()) {
                    variables.insert(name, (*ty, *kind == "constant"));
                }
            } else if lines.place(symbol.line).is_in_library {
                library_functions.insert(name);
            }
        }
        Self {
            layouts: Layouts::read(ir),
            lines,
            variables,
            library_functions,
        }
    }
}

/// `provided` has the names, without [`PREFIX`], of the sanitizer's functions.
pub(crate) fn instrument(ir: &str, provided: &HashSet<&str>) -> Result<String> {
    let mut replaced = HashSet::new();
    for symbol in symbols::all(ir) {
        let name = &*symbol.name;
        if !symbol.is_function || symbol.is_defined || FORKS.contains(&name) {
        } else if let Some(name) = provided.get(name).filter(|it| !tables::HOOKS.contains(it)) {
            replaced.insert(*name);
        } else if name.starts_with("__kmpc_") {
            let users = symbols::users(ir, name);
            let user = users
                .first()
                .map_or(String::new(), |it| super::names::describe(it));
            return Err(Diagnostic::new(format!(
                "the sanitizer has no `{name}`, which {user} needs"
            ))
            .help("LLVM's GPU runtimes lack it too: do without the construct that it stands for"));
        }
    }
    let (module, mut tables) = (Module::read(ir), Tables::default());
    let (mut lines, mut result) = (ir.lines(), String::new());
    let mut add = |text: &str| result.extend([&syntax::rename(text, &replaced, PREFIX), "\n"]);
    while let Some(line) = lines.next() {
        if line.starts_with("define ") {
            let body = Vec::from_iter(lines.by_ref().take_while(|line| *line != "}"));
            add(line);
            function::instrument(line, &body, &module, &mut tables)
                .iter()
                .for_each(|it| add(it));
            add("}");
        } else if line.starts_with("attributes #") {
            add(&without_memory_effects(line));
        } else {
            add(line);
        }
    }
    Ok(result + &tables.finish(ir))
}

/// A function that only read memory now writes the sanitizer's too.
fn without_memory_effects(line: &str) -> String {
    match line.split_once(" memory(") {
        // A group may not be empty.
        Some((before, rest)) => {
            let after = rest.split_once(')').map_or(rest, |it| it.1);
            format!("{before} \"offload-checked\"{after}")
        }
        None => line.to_owned(),
    }
}
