//! Notices changes that no step can report: files that do not exist yet.
//!
//! A new header can take the place of one further down the search path, and a new source can match
//! a glob. So folders are watched too, and the names of their headers are part of the keys.

use crate::exec::short_hash;
use crate::stages::Library;
use offload_toolchain::{Result, cargo};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

const HEADER_EXTENSIONS: [&str; 12] = [
    "h", "hpp", "hh", "hxx", "h++", "H", "cuh", "inc", "inl", "def", "ipp", "tcc",
];

fn include_dirs<'a>(library: &'a Library<'_>) -> BTreeSet<&'a Path> {
    library
        .all_flags()
        .flat_map(|flags| flags.include_dirs())
        .map(Path::new)
        .collect()
}

fn source_dirs<'a>(library: &'a Library<'_>) -> BTreeSet<&'a Path> {
    library
        .sources
        .iter()
        .filter_map(|source| Path::new(&source.path).parent())
        .collect()
}

/// A hash of the names of the headers that the sources could find before the system's.
pub(crate) fn header_names(library: &Library<'_>) -> String {
    fn list(dir: &Path, ours: &Path, names: &mut Vec<PathBuf>) {
        for entry in fs::read_dir(dir)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                // Cargo marks its target folders so.
                if path != ours && !path.join("CACHEDIR.TAG").exists() {
                    list(&path, ours, names);
                }
            } else if path
                .extension()
                .is_none_or(|extension| HEADER_EXTENSIONS.iter().any(|header| extension == *header))
            {
                names.push(path);
            }
        }
    }
    let places = &library.context.places;
    let mut names = Vec::new();
    let dirs = &include_dirs(library) | &source_dirs(library);
    for dir in dirs
        .iter()
        .map(|dir| places.package.join(dir))
        .filter(|dir| !dir.starts_with(library.work_dir()))
    {
        list(&dir, &places.out_dir.join("offload"), &mut names);
    }
    let names: BTreeSet<_> = names
        .iter()
        .map(|name| places.portable(&name.to_string_lossy()))
        .collect();
    short_hash(&Vec::from_iter(names).join("\0"))
}

/// Tells Cargo to run the build script again if an input changes, or a new one could have appeared.
pub(crate) fn inputs(library: &Library<'_>, files: &BTreeSet<PathBuf>) -> Result<()> {
    let places = &library.context.places;
    // The build script made these, so they are always newer than its start.
    for file in files
        .iter()
        .chain(&library.foreign.files)
        .chain(BTreeSet::from_iter(
            library.all_flags().flat_map(|flags| &flags.files),
        ))
        .filter(|file| !file.starts_with(&places.out_dir))
    {
        cargo::watch(file)?;
    }
    // Cargo scans a folder to any depth, and one that holds its own output is never unchanged.
    let out_dir = places.out_dir.canonicalize().unwrap_or_default();
    let is_quiet = |dir: &Path| {
        dir.canonicalize().is_ok_and(|dir| {
            !out_dir.starts_with(&dir)
                && !dir.starts_with(&out_dir)
                && !dir.join("Cargo.toml").exists()
        })
    };
    for dir in &include_dirs(library) | &source_dirs(library) {
        // A folder that does not exist yet will appear in its parent.
        let full = places.package.join(dir);
        match full
            .ancestors()
            .find(|dir| dir.exists())
            .filter(|_| full.exists() || dir.is_relative())
        {
            Some(existing) if is_quiet(existing) => cargo::watch(existing)?,
            Some(existing) if existing != full => {
                cargo::warn(&format!(
                    "the include folder {} does not exist, so the build script runs on every build\nhelp: create it, or leave it out",
                    dir.display()
                ));
                cargo::watch(&full)?;
            }
            _ => {}
        }
    }
    for root in &library.settings.glob_roots {
        if out_dir.starts_with(
            places
                .package
                .join(root)
                .canonicalize()
                .unwrap_or_else(|_| root.clone()),
        ) {
            cargo::warn(&format!(
                "a glob of `{}` starts in a folder that also holds Cargo's output, so the build script runs on every build\n\
                 help: move the sources into a folder of their own",
                library.name
            ));
        }
        cargo::watch(&places.package.join(root))?;
    }
    Ok(())
}
