//! `compile_commands.json`, from which clangd learns how each source is compiled.

use crate::stages::Library;
use offload_toolchain::{Diagnostic, Result, Tool, env};
use std::collections::BTreeSet;
use std::fs::{self, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::path::Path;

/// Each entry is one line that starts so, with its library next. Libraries can then share a file.
const ENTRY_START: &str = "{\"output\": ";

/// Adds the library's sources to the file that `OFFLOAD_COMPILE_COMMANDS` names, if it is set.
pub(crate) fn write(library: &Library<'_>) -> Result<()> {
    let Some(path) = env::var("OFFLOAD_COMPILE_COMMANDS") else {
        return Ok(());
    };
    let package = &library.context.places.package;
    let path = package.join(path);
    let path = if path.is_dir() {
        path.join("compile_commands.json")
    } else {
        path
    };
    let owner = format!(
        "{ENTRY_START}{}, ",
        string(&package.join(library.archive().0).to_string_lossy())
    );
    let clang = library.context.llvm.tool(Tool::Clang).display().to_string();
    let entries = library.sources.iter().map(|source| {
        let words = [
            std::slice::from_ref(&clang),
            &library.parse_flags(source.language)[..],
            &["-c".into(), source.path.clone()],
        ]
        .concat();
        let words = Vec::from_iter(words.iter().map(|word| string(word))).join(", ");
        format!(
            "{owner}\"directory\": {}, \"file\": {}, \"arguments\": [{words}]}}",
            string(&package.to_string_lossy()),
            string(&source.path)
        )
    });
    merge(&path, &owner, entries).map_err(|error| {
        Diagnostic::io("write", &path, &error)
            .help("point OFFLOAD_COMPILE_COMMANDS at another file")
    })
}

fn merge(path: &Path, owner: &str, entries: impl Iterator<Item = String>) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = OpenOptions::new()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    file.lock()?;
    let mut old = String::new();
    file.read_to_string(&mut old)?;
    let lines: Vec<_> = old
        .lines()
        .map(|line| line.trim_end_matches(','))
        .filter(|line| !matches!(*line, "" | "[" | "]"))
        .collect();
    if lines.iter().any(|line| !line.starts_with(ENTRY_START)) {
        return Err(io::Error::other("another tool wrote it"));
    }
    let others = lines
        .into_iter()
        .filter(|line| !line.starts_with(owner) && line.ends_with("]}"))
        .map(String::from);
    let new = format!(
        "[\n{}\n]\n",
        Vec::from_iter(BTreeSet::from_iter(others.chain(entries))).join(",\n")
    );
    if new != old {
        file.set_len(0)?;
        file.rewind()?;
        file.write_all(new.as_bytes())?;
    }
    Ok(())
}

fn string(text: &str) -> String {
    let escape = |c: char| {
        if c < ' ' || c == '"' || c == '\\' {
            format!("\\u{:04x}", c as u32)
        } else {
            c.to_string()
        }
    };
    format!("\"{}\"", String::from_iter(text.chars().map(escape)))
}
