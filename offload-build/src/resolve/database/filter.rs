//! Picks the entries that `only` and `except` ask for.

use super::Entry;
use crate::config::CompileCommands;
use glob::{MatchOptions, Pattern};
use offload_toolchain::{Diagnostic, Result};
use std::path::{Path, PathBuf};

pub(super) fn apply(
    database: &CompileCommands,
    entries: Vec<Entry>,
    package: &Path,
) -> Result<Vec<Entry>> {
    // The folders above the project's must not match, whatever they are called.
    let holds_all = |dir: &&Path| entries.iter().all(|entry| entry.path.starts_with(dir));
    let shared = entries[0].path.ancestors().skip(1).find(holds_all);
    let above = shared.and_then(Path::parent).unwrap_or("/".as_ref());
    let names = Vec::from_iter(entries.iter().map(|entry| names(entry, above, package)));
    let matching = |pattern: &String| {
        let glob = |text: &str| {
            Pattern::new(text).map_err(|error| {
                Diagnostic::new(format!("`{pattern}` is not a glob: {}", error.msg))
            })
        };
        let plain = pattern.trim_start_matches("./").trim_end_matches('/');
        let globs = [glob(plain)?, glob(&format!("{plain}/**"))?];
        let options = MatchOptions {
            require_literal_separator: true,
            ..MatchOptions::new()
        };
        let matches = |name: &PathBuf| globs.iter().any(|it| it.matches_path_with(name, options));
        Ok(Vec::from_iter(
            names.iter().map(|all| all.iter().any(matches)),
        ))
    };
    let first = entries
        .iter()
        .take(3)
        .map(|it| it.path.strip_prefix(above).unwrap_or(&it.path));
    let first = Vec::from_iter(first.map(|path| format!("`{}`", path.display()))).join(", ");
    let help = format!("a pattern is matched against the ends of paths such as {first}");

    let mut is_taken = vec![database.only.is_empty(); entries.len()];
    for pattern in &database.only {
        let matches = matching(pattern)?;
        if !matches.contains(&true) {
            return Err(Diagnostic::new(format!("`{pattern}` matches no source")).help(help));
        }
        (is_taken.iter_mut().zip(matches)).for_each(|(is_taken, it)| *is_taken |= it);
    }
    for pattern in &database.except {
        (is_taken.iter_mut().zip(matching(pattern)?)).for_each(|(is_taken, it)| *is_taken &= !it);
    }
    if !is_taken.contains(&true) {
        return Err(Diagnostic::new("`except` leaves no source").help(help));
    }
    let taken = entries.into_iter().zip(is_taken).filter(|it| it.1);
    Ok(taken.map(|(entry, _)| entry).collect())
}

/// Each way in which a user may name an entry.
fn names(entry: &Entry, above: &Path, package: &Path) -> Vec<PathBuf> {
    let ends = |path: &Path| {
        let count = path.components().count();
        Vec::from_iter((0..count).map(|skipped| path.components().skip(skipped).collect()))
    };
    let mut names = ends(entry.path.strip_prefix(above).unwrap_or(&entry.path));
    let outputs = entry.command.output.iter().filter(|it| it.is_relative());
    names.extend(outputs.flat_map(|output| ends(output)));
    names.extend(entry.path.strip_prefix(package).map(PathBuf::from));
    names.push(entry.path.clone());
    names
}
