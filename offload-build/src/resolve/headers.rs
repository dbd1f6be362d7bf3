//! Notices a change that no step can report: a new header that takes the place of one further down
//! the search path. The names of the headers in each folder are part of the keys.

use super::Library;
use crate::engine::short_hash;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

const HEADER_EXTENSIONS: [&str; 12] = [
    "h", "hpp", "hh", "hxx", "h++", "H", "cuh", "inc", "inl", "def", "ipp", "tcc",
];

/// A hash of the names of the headers that the sources could find before the system's.
pub(super) fn names(library: &Library<'_>) -> String {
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
    let dirs = library.header_dirs();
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
