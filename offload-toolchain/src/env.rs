//! The only way to read the environment, so that Cargo hears of every variable that mattered.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

static READ: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Reads a variable and remembers that the result depends on it. Empty counts as unset.
pub fn var(name: &str) -> Option<OsString> {
    READ.lock()
        .unwrap_or_else(PoisonError::into_inner)
        .insert(name.to_owned());
    untracked(name)
}

/// Like [`var`], for a value that is text rather than a path.
pub fn text(name: &str) -> Option<String> {
    var(name).map(|value| value.to_string_lossy().into_owned())
}

/// Whether a variable that is a switch is on.
pub fn switch(name: &str) -> bool {
    let is_off = |value: &str| matches!(value, "0" | "false" | "no" | "off");
    text(name).is_some_and(|value| !is_off(&value.trim().to_lowercase()))
}

/// Reads a variable that Cargo sets itself, or one such as `PATH` that differs between a terminal
/// and an editor and would rebuild everything on each switch.
#[allow(clippy::disallowed_methods)]
pub fn untracked(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// The names of all variables that are set, even to nothing. Like [`untracked`], it is for Cargo's own.
#[allow(clippy::disallowed_methods)]
pub fn names() -> Vec<String> {
    std::env::vars_os()
        .filter_map(|(name, _)| name.into_string().ok())
        .collect()
}

/// The names that [`var`] was asked for.
pub fn tracked() -> Vec<String> {
    READ.lock()
        .unwrap_or_else(PoisonError::into_inner)
        .iter()
        .cloned()
        .collect()
}

/// The folders of `PATH`.
pub fn search_path() -> Vec<PathBuf> {
    untracked("PATH")
        .map(|path| std::env::split_paths(&path).collect())
        .unwrap_or_default()
}

/// Where `cargo offload setup` puts what it installs without root.
pub fn data_dir() -> Option<PathBuf> {
    let base = untracked("XDG_DATA_HOME")
        .map(PathBuf::from)
        // As its standard says. Each build script runs in another folder.
        .filter(|dir| dir.is_absolute())
        .or_else(|| Some(std::env::home_dir()?.join(".local/share")))?;
    Some(base.join("offload"))
}
