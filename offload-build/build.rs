//! Fingerprints the code that makes a step's outputs. Cached steps depend on it, and a version
//! number does not change with every commit.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

/// This crate's folders, and those of the internal crates that its steps call. From a registry the
/// others are not beside it, but there the version says what they hold.
const FOLDERS: [&str; 6] = [
    "src",
    "include",
    "../offload-bindings/src",
    "../offload-gpu/src",
    "../offload-image/src",
    "../offload-toolchain/src",
];

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    for folder in FOLDERS.map(Path::new).iter().filter(|path| path.is_dir()) {
        hash(folder, &mut hasher)?;
        println!("cargo::rerun-if-changed={}", folder.display());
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
