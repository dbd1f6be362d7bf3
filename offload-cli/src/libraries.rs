//! The shared libraries that a file needs, as this machine's dynamic linker finds them.

use crate::{files, process};
use object::Endianness;
use object::elf::{DT_NEEDED, FileHeader64};
use object::read::elf::{Dyn, FileHeader};
use offload_toolchain::{Diagnostic, Result};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The names of the libraries that an ELF file itself asks for.
pub(crate) fn needed(elf: &[u8]) -> Vec<String> {
    let read = || -> object::Result<Vec<String>> {
        let header = FileHeader64::<Endianness>::parse(elf)?;
        let endian = header.endian()?;
        let sections = header.sections(endian, elf)?;
        let Some((entries, strings)) = sections.dynamic(endian, elf)? else {
            return Ok(Vec::new());
        };
        let strings = sections.strings(endian, elf, strings)?;
        let names = entries
            .iter()
            .filter(|entry| entry.d_tag(endian) == DT_NEEDED);
        names
            .map(|entry| Ok(String::from_utf8_lossy(entry.string(endian, strings)?).into_owned()))
            .collect()
    };
    read().unwrap_or_default()
}

/// Every library that loading `file` would load, by name, with its path if it is found.
pub(crate) fn resolve(file: &Path) -> Result<BTreeMap<String, Option<PathBuf>>> {
    let listing = process::output(Command::new("ldd").arg(file).env("LC_ALL", "C"))?;
    let entry = |line: &str| {
        let (name, place) = line.trim().split_once(" => ")?;
        Some((
            name.to_owned(),
            place.rsplit_once(" (0x").map(|(path, _)| path.into()),
        ))
    };
    Ok(listing.lines().filter_map(entry).collect())
}

/// Whether a library comes with the C library, and so is on every machine. Rust programs need
/// libgcc_s to start at all, and glibc loads it too.
pub(crate) fn is_base_system(name: &str) -> bool {
    let stem = name.split(".so").next().unwrap_or(name);
    stem.starts_with("ld-linux")
        || [
            "libc",
            "libm",
            "libmvec",
            "libdl",
            "libpthread",
            "librt",
            "libresolv",
            "libutil",
            "libgcc_s",
        ]
        .contains(&stem)
}

/// Adds what `file` needs beyond the base system to `found`, each library after its own needs.
pub(crate) fn collect(file: &Path, found: &mut Vec<(String, PathBuf)>) -> Result<()> {
    let paths = resolve(file)?;
    let mut visited = Vec::from_iter(found.iter().map(|(name, _)| name.clone()));
    visit(file, &paths, &mut visited, found)
}

fn visit(
    file: &Path,
    paths: &BTreeMap<String, Option<PathBuf>>,
    visited: &mut Vec<String>,
    found: &mut Vec<(String, PathBuf)>,
) -> Result<()> {
    for name in needed(&files::read(file)?) {
        if is_base_system(&name) || visited.contains(&name) {
            continue;
        }
        let path = paths.get(&name).cloned().flatten().ok_or_else(|| {
            Diagnostic::new(format!("{} needs {name}, which is missing", file.display())).help(
                format!(
                    "install the package that has {name}, or add its folder to LD_LIBRARY_PATH"
                ),
            )
        })?;
        visited.push(name.clone());
        visit(&path, paths, visited, found)?;
        found.push((name, path));
    }
    Ok(())
}
