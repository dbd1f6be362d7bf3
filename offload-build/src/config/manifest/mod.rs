//! `[package.metadata.offload]` in `Cargo.toml`.

mod errors;
mod globs;
pub(super) mod values;

use super::{Pass, Settings, cargo_env};
use crate::engine::read_text;
use errors::{Value, locate};
use offload_toolchain::{Arch, Diagnostic, Host, Result, cargo, nearest};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use std::ops::Range;
use std::path::Path;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const EXAMPLE: &str =
    "add a table such as [package.metadata.offload.libs.kernels], with files = [\"kernels/*.c\"]";

/// The libraries in the order of the file, or just the one named `only`. There is at least one.
pub(crate) fn read(only: Option<&str>) -> Result<Vec<(String, Settings)>> {
    let package = cargo_env::places()?.package;
    let path = package.join("Cargo.toml");
    cargo::watch(&path)?;
    parse(&read_text(&path)?, &package, only)
}

fn parse(text: &str, package: &Path, only: Option<&str>) -> Result<Vec<(String, Settings)>> {
    let root = DeTable::parse(text)
        .map_err(|error| Diagnostic::new("cannot read Cargo.toml").note(error.to_string()))?;
    let root = Spanned::new(root.span(), DeValue::Table(root.into_inner()));
    let (mut table, mut table_name) = (&root, "");
    for name in ["package", "metadata", "offload"] {
        let entries = entries(text, table_name, table)?;
        let Some((_, _, inner)) = entries.iter().find(|(key, ..)| *key == name) else {
            let similar = nearest(name, entries.iter().map(|(key, ..)| *key))
                .map(|key| format!("did you mean `{name}` where it says `{key}`?"));
            return Err(
                Diagnostic::new("Cargo.toml has no [package.metadata.offload]")
                    .help(similar.unwrap_or_else(|| EXAMPLE.into())),
            );
        };
        (table, table_name) = (inner, name);
    }
    let mut libraries = Vec::new();
    for (key, span, value) in entries(text, table_name, table)? {
        if key != "libs" {
            let error = locate(text, span, errors::unknown_key(key, &["libs"]));
            return Err(if nearest(key, ["libs"]).is_some() {
                error
            } else {
                error.help(EXAMPLE)
            });
        }
        libraries = entries(text, key, value)?;
    }
    let names = Vec::from_iter(libraries.iter().map(|(name, ..)| *name));
    libraries.retain(|(name, ..)| only.is_none_or(|only| *name == only));
    match only {
        _ if !libraries.is_empty() => libraries
            .into_iter()
            .map(|(name, _, table)| Ok((name.to_owned(), library(text, package, name, table)?)))
            .collect(),
        Some(name) if !names.is_empty() => {
            let meant = nearest(name, names.iter().copied())
                .map_or_else(|| names.join("`, `"), String::from);
            Err(
                Diagnostic::new(format!("Cargo.toml describes no library `{name}`"))
                    .help(format!("it has `{meant}`")),
            )
        }
        _ => Err(locate(
            text,
            table.span(),
            Diagnostic::new("there is no library here").help(EXAMPLE),
        )),
    }
}

/// Each key of a table, with its place and its value, in the order of the file.
fn entries<'v>(
    text: &str,
    name: &str,
    table: &'v Value<'v>,
) -> Result<Vec<(&'v str, Range<usize>, &'v Value<'v>)>> {
    let wrong_type = || {
        locate(
            text,
            table.span(),
            errors::wrong_type(name, table.get_ref(), "", "a map"),
        )
    };
    let entries = table.get_ref().as_table().ok_or_else(wrong_type)?.iter();
    let mut entries =
        Vec::from_iter(entries.map(|(key, value)| (&**key.get_ref(), key.span(), value)));
    entries.sort_by_key(|(_, span, _)| span.start);
    Ok(entries)
}

fn library(text: &str, package: &Path, name: &str, table: &Value<'_>) -> Result<Settings> {
    refuse_lists_for_tables(text, name, table)?;
    let mut settings = Settings::deserialize(table.clone().into_deserializer())
        .map_err(|error| errors::explain(text, name, table, &error))?;
    let at = |key: &str| table.get_ref().get(key);
    let in_item = |key: &str, index: usize, error| {
        let item = at(key).and_then(|list| list.get_ref().get(index));
        locate(text, item.unwrap_or(table).span(), error)
    };
    for (index, arch) in settings
        .archs
        .iter()
        .enumerate()
        .filter(|(_, arch)| *arch != "native")
    {
        arch.parse::<Arch>()
            .map_err(|error| in_item("archs", index, error))?;
    }
    for (index, level) in settings.cpu_levels.iter().flatten().enumerate() {
        Host::check_level(level).map_err(|error| in_item("cpu-levels", index, error))?;
    }
    for (key, passes) in [
        ("passes", &settings.passes),
        ("host-passes", &settings.host_passes),
    ] {
        for (index, result) in passes.iter().map(Pass::validate).enumerate() {
            result.map_err(|error| in_item(key, index, error))?;
        }
    }
    for (key, paths) in [
        ("files", &mut settings.files),
        ("pass-plugins", &mut settings.pass_plugins),
        ("pass-runtimes", &mut settings.pass_runtimes),
        ("headers", &mut settings.headers),
        ("marks", &mut settings.marks),
        ("imports", &mut settings.imports),
        ("device-libraries", &mut settings.device_libraries),
    ] {
        for (index, pattern) in std::mem::take(paths).iter().enumerate() {
            let files = globs::expand(pattern, package, &mut settings.glob_roots);
            paths.extend(files.map_err(|error| in_item(key, index, error))?);
        }
    }
    settings.passes.append(&mut settings.host_passes);
    if let Some(headers) = &settings.share {
        // Folders are searched in the order of the file.
        let [share, includes] = ["share", "includes"].map(|key| Some(at(key)?.span().start));
        let place = if share < includes {
            0
        } else {
            settings.includes.len()
        };
        settings.includes.insert(place, headers.clone());
    }
    Ok(settings)
}

/// serde would read a list as a struct's fields in their order.
fn refuse_lists_for_tables(text: &str, name: &str, table: &Value<'_>) -> Result<()> {
    for (key, _, list) in entries(text, name, table)? {
        for item in list.get_ref().as_array().into_iter().flatten() {
            let error = match (key, item.get_ref().as_array()) {
                ("ir-pairs", Some(files)) if files.len() != 2 => Diagnostic::new(
                    "a pair is a host file and a device file",
                )
                .help(r#"write it like ir-pairs = [{ host = "host.bc", device = "device.bc" }]"#),
                ("passes" | "host-passes" | "rust-crates" | "compile-commands", Some(_)) => {
                    errors::wrong_type(key, item.get_ref(), "", "a string")
                }
                _ => continue,
            };
            return Err(locate(text, item.span(), error));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;
