//! The shared libraries that a file needs, as the dynamic linker finds them.

use crate::{files, process};
use object::Endianness;
use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH, DynamicTag, FileHeader64};
use object::read::elf::{Dyn, FileHeader};
use offload_toolchain::{Diagnostic, Llvm, Result};
use std::collections::btree_map::{BTreeMap, Entry};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The names of the libraries that an ELF file itself asks for.
pub(crate) fn needed(elf: &[u8]) -> Vec<String> {
    dynamic_texts(elf, &[DT_NEEDED])
}

fn dynamic_texts(elf: &[u8], tags: &[DynamicTag]) -> Vec<String> {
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
            .filter(|entry| tags.contains(&entry.d_tag(endian)));
        names
            .map(|entry| Ok(String::from_utf8_lossy(entry.string(endian, strings)?).into_owned()))
            .collect()
    };
    read().unwrap_or_default()
}

/// Libraries by name, each with its path if it is found.
type Places = BTreeMap<String, Option<PathBuf>>;

/// Every library that loading `file` would load on `llvm`'s host.
pub(crate) fn resolve(file: &Path, llvm: &Llvm) -> Result<Places> {
    if llvm.host.is_foreign() {
        let mut places = Places::new();
        return search(file, llvm, &mut places).map(|()| places);
    }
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

/// Does what another host's dynamic linker would, since that cannot be run.
fn search(file: &Path, llvm: &Llvm, places: &mut Places) -> Result<()> {
    let elf = files::read(file)?;
    let origin = file.parent().unwrap_or(file).to_string_lossy();
    let root = llvm.sysroot.as_deref().unwrap_or(Path::new("/"));
    let lists = dynamic_texts(&elf, &[DT_RUNPATH, DT_RPATH]);
    let own =
        (lists.iter().flat_map(|list| list.split(':'))).map(|dir| match dir.strip_prefix('/') {
            Some(absolute) => root.join(absolute),
            None => dir.replace("$ORIGIN", &origin).into(),
        });
    let dirs = Vec::from_iter(own.chain(llvm.system_library_dirs()));
    for name in needed(&elf) {
        if let Entry::Vacant(place) = places.entry(name) {
            let path = (dirs.iter().map(|dir| dir.join(place.key()))).find(|path| path.is_file());
            place.insert(path.clone());
            path.map_or(Ok(()), |path| search(&path, llvm, places))?;
        }
    }
    Ok(())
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
pub(crate) fn collect(file: &Path, llvm: &Llvm, found: &mut Vec<(String, PathBuf)>) -> Result<()> {
    let paths = resolve(file, llvm)?;
    let mut visited = Vec::from_iter(found.iter().map(|(name, _)| name.clone()));
    visit(file, &paths, &mut visited, found)
}

fn visit(
    file: &Path,
    paths: &Places,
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
