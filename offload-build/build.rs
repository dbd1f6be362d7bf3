//! Fingerprints this crate's sources. Cached steps depend on them, and a version number does not
//! change with every commit.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    // A released `offload-bindings` lies elsewhere, but then its version is pinned to this one's.
    for folder in ["src", "../offload-bindings/src"] {
        if Path::new(folder).is_dir() {
            hash(Path::new(folder), &mut hasher)?;
            println!("cargo::rerun-if-changed={folder}");
        }
    }
    println!(
        "cargo::rustc-env=OFFLOAD_BUILD_FINGERPRINT={:x}",
        hasher.finish()
    );
    Ok(())
}

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        return fs::read(path).map(|bytes| bytes.hash(hasher));
    }
    let mut entries = fs::read_dir(path)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| hash(entry, hasher))
}
