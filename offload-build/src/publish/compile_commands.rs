//! `compile_commands.json`, from which clangd learns how each source is compiled.

use crate::resolve::Library;
use offload_toolchain::{Diagnostic, Result, Tool, env};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs::{self, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// The library's archive, which tells its entries from those of others that share the file.
    output: PathBuf,
    directory: PathBuf,
    file: String,
    arguments: Vec<String>,
}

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
    let (output, clang) = (
        package.join(library.archive().as_str()),
        library.context.llvm.tool(Tool::Clang),
    );
    let entries = library.sources.iter().map(|source| {
        let mut arguments = vec![clang.display().to_string()];
        arguments.extend(
            library
                .parse_flags(source.flags)
                .iter()
                .map(ToString::to_string),
        );
        arguments.extend(["-c".to_owned(), source.path.to_string()]);
        Entry {
            output: output.clone(),
            directory: package.clone(),
            file: source.path.to_string(),
            arguments,
        }
    });
    merge(&path, &output, entries).map_err(|error| {
        Diagnostic::io("write", &path, &error)
            .help("point OFFLOAD_COMPILE_COMMANDS at another file")
    })
}

fn merge(path: &Path, output: &Path, entries: impl Iterator<Item = Entry>) -> io::Result<()> {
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
    let is_ours = |entry: &Entry| entry.output.extension().is_some_and(|ending| ending == "a");
    let mut all = match serde_json::from_str::<BTreeSet<Entry>>(&old) {
        Ok(all) if all.iter().all(is_ours) => all,
        // A build was killed as it wrote the file.
        Err(error) if error.is_eof() => BTreeSet::new(),
        _ => return Err(io::Error::other("another tool wrote it")),
    };
    all.retain(|entry| entry.output != output);
    all.extend(entries);
    let new = serde_json::to_string_pretty(&all)? + "\n";
    if new != old {
        file.set_len(0)?;
        file.rewind()?;
        file.write_all(new.as_bytes())?;
    }
    Ok(())
}
