//! Tells Cargo what the build script depends on.

use crate::resolve::Library;
use offload_toolchain::{Result, cargo};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Tells Cargo to run the build script again if an input changes, or a new one could have appeared.
pub(crate) fn inputs(library: &Library<'_>, files: &BTreeSet<PathBuf>) -> Result<()> {
    let places = &library.context.places;
    // The build script made these, so they are always newer than its start.
    for file in files
        .iter()
        .chain(&library.imports.files)
        .chain(&library.project_files)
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
    for dir in library.header_dirs() {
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
