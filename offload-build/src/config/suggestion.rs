//! What a path that does not exist was meant to be.

use offload_toolchain::nearest;
use std::fs;
use std::path::{Path, PathBuf};

/// `path` with its first part that does not exist replaced by a similar name that does.
pub(crate) fn similar_path(path: &Path, base: &Path) -> Option<PathBuf> {
    let missing = path
        .ancestors()
        .take_while(|part| !base.join(part).exists())
        .last()?;
    let entries = fs::read_dir(base.join(missing).parent()?).ok()?;
    let mut names: Vec<_> = entries
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    names.sort();
    let meant = nearest(
        missing.file_name()?.to_str()?,
        names.iter().map(String::as_str),
    )?;
    Some(
        missing
            .with_file_name(meant)
            .components()
            .chain(path.strip_prefix(missing).ok()?.components())
            .collect(),
    )
}
