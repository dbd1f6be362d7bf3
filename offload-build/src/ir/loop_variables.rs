//! Makes a debugger show the variable of an OpenMP loop.
//!
//! Clang declares it twice: first a copy that only tests whether the loop runs at all, then the one
//! that counts. LLVM describes the first, so the variable would always show its starting value.

use crate::ir;
use std::collections::BTreeMap;

/// Drops the first declaration of each variable that clang has made up and declared again.
pub(crate) fn reveal(text: String) -> String {
    let mut declarations: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for line in ir::lines_starting(&text, "    #dbg_declare(") {
        let variable = ir::find(line.as_bytes(), ", !").and_then(|place| {
            let rest = &line[place + 2..];
            Some(&rest[..ir::find(rest.as_bytes(), ",")?])
        });
        if let Some(variable) = variable {
            declarations.entry(variable).or_default().push(line);
        }
    }
    let is_artificial = |variable: &str| {
        let node = ir::lines_starting(&text, &format!("{variable} = "));
        node.iter().any(|line| line.contains("DIFlagArtificial"))
    };
    let edits = declarations
        .iter()
        .filter(|(variable, lines)| lines.len() > 1 && is_artificial(variable))
        .map(|(_, lines)| {
            let start = lines[0].as_ptr().addr() - text.as_ptr().addr();
            (start, lines[0].len() + 1, String::new())
        });
    match Vec::from_iter(edits) {
        edits if edits.is_empty() => text,
        edits => ir::names::splice(&text, edits),
    }
}
