//! `[package.metadata.offload]` in `Cargo.toml`.

mod keys;
mod value;

use crate::Build;
use crate::context::Places;
use offload_toolchain::{Diagnostic, Result, cargo, nearest};
use std::fs;
use std::path::Path;
use toml::de::{DeTable, DeValue};
use value::{Document, Value};

const EXAMPLE: &str =
    "add a table such as [package.metadata.offload.libs.kernels], with files = [\"kernels/*.c\"]";

/// Every library, in the order of the file.
pub(crate) fn libraries() -> Result<Vec<(String, Build)>> {
    let (package, text) = read()?;
    parse(&text, &package, None)
}

pub(crate) fn library(name: &str) -> Result<Build> {
    let (package, text) = read()?;
    Ok(parse(&text, &package, Some(name))?.remove(0).1)
}

fn read() -> Result<(std::path::PathBuf, String)> {
    let package = Places::from_cargo()?.package;
    let path = package.join("Cargo.toml");
    cargo::watch(&path)?;
    Ok((
        package,
        fs::read_to_string(&path).map_err(|error| Diagnostic::io("read", &path, &error))?,
    ))
}

/// The libraries, or just the one named `only`. There is at least one.
fn parse(text: &str, package: &Path, only: Option<&str>) -> Result<Vec<(String, Build)>> {
    let document = Document { text, package };
    let root = DeTable::parse(text)
        .map_err(|error| Diagnostic::new("cannot read Cargo.toml").note(error.to_string()))?;
    let (span, root) = (root.span(), DeValue::Table(root.into_inner()));
    let mut table = Value::root(&document, &root, span);
    for name in ["package", "metadata", "offload"] {
        let entries = table.entries()?;
        let Some(entry) = entries.iter().find(|entry| entry.key == name) else {
            let similar = nearest(name, entries.iter().map(|entry| entry.key))
                .map(|key| format!("did you mean `{name}` where it says `{key}`?"));
            return Err(
                Diagnostic::new("Cargo.toml has no [package.metadata.offload]")
                    .help(similar.unwrap_or_else(|| EXAMPLE.into())),
            );
        };
        table = entry.clone();
    }
    let mut libraries = Vec::new();
    for entry in table.entries()? {
        if entry.key != "libs" {
            let error = entry.unknown_key(&["libs"]);
            return Err(if nearest(entry.key, ["libs"]).is_some() {
                error
            } else {
                error.help(EXAMPLE)
            });
        }
        libraries = entry.entries()?;
    }
    let names = Vec::from_iter(libraries.iter().map(|library| library.key));
    libraries.retain(|library| only.is_none_or(|name| library.key == name));
    match only {
        _ if !libraries.is_empty() => libraries
            .iter()
            .map(|library| Ok((library.key.to_owned(), keys::build(library)?)))
            .collect(),
        Some(name) if !names.is_empty() => Err(Diagnostic::new(format!(
            "Cargo.toml describes no library `{name}`"
        ))
        .help(format!(
            "it has `{}`",
            nearest(name, names.iter().copied()).map_or_else(|| names.join("`, `"), String::from)
        ))),
        _ => Err(table.error("there is no library here").help(EXAMPLE)),
    }
}

#[cfg(test)]
mod tests;
