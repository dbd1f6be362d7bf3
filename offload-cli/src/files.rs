//! File operations whose errors name the file.

use offload_toolchain::{Diagnostic, Result};
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const SCRATCH: &str = ".offload-";

/// The bytes of a file.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|error| Diagnostic::io("read", path, &error))
}

/// A file as text, with anything that is not UTF-8 replaced.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&read(path)?).into_owned())
}

/// Creates a folder and those above it.
pub fn create_dir(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|error| Diagnostic::io("create", path, &error))
}

/// Writes a file and the folders above it. One that has these bytes already keeps its time.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes.as_ref()) {
        return Ok(());
    }
    create_dir(parent(path))?;
    fs::write(path, bytes).map_err(|error| Diagnostic::io("write", path, &error))
}

/// Copies a file, following links and keeping its permissions.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    create_dir(parent(to))?;
    let task = format!("copy {} to", from.display());
    fs::copy(from, to)
        .map(drop)
        .map_err(|error| Diagnostic::io(&task, to, &error))
}

/// The entries of a folder, sorted.
pub fn list(dir: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(dir).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<_> = entries.map_err(|error| Diagnostic::io("list", dir, &error))?;
    entries.sort();
    Ok(entries)
}

/// A folder that is removed when it is dropped.
pub fn scratch() -> Result<TempDir> {
    scratch_in(&std::env::temp_dir())
}

/// A scratch folder on the same file system as `path`, so that its contents can be moved there.
pub fn scratch_beside(path: &Path) -> Result<TempDir> {
    scratch_in(parent(path))
}

/// Whether a path has the name of a scratch folder.
pub(crate) fn is_scratch(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with(SCRATCH))
}

pub(crate) fn scratch_in(dir: &Path) -> Result<TempDir> {
    create_dir(dir)?;
    tempfile::Builder::new()
        .prefix(SCRATCH)
        .tempdir_in(dir)
        .map_err(|error| Diagnostic::io("write in", dir, &error))
}

/// Moves a finished file or folder into place, over whatever is there.
pub fn replace(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() && to.is_dir() {
        fs::remove_dir_all(to).map_err(|error| Diagnostic::io("replace", to, &error))?;
    }
    fs::rename(from, to).map_err(|error| Diagnostic::io("write", to, &error))
}

fn parent(path: &Path) -> &Path {
    path.parent()
        .filter(|dir| !dir.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}
