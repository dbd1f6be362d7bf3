//! Looks for LLVM installations.

use crate::{Tool, Version, env, portable, tool};
use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

/// A folder that holds some of an LLVM.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The folder that holds `bin`.
    pub prefix: PathBuf,
    /// The version of its first tool.
    pub version: Version,
}

/// Every LLVM on `PATH`, in a usual place or in the data folder, complete or not, newest first.
pub fn candidates() -> Vec<Candidate> {
    let is_clang = |name: &str| {
        name.strip_prefix("clang").is_some_and(|rest| {
            rest.trim_start_matches('-')
                .chars()
                .all(|c| c.is_ascii_digit())
        })
    };
    let on_path = env::search_path()
        .into_iter()
        .flat_map(|dir| entries(&dir, is_clang))
        .filter_map(|clang| Some(clang.canonicalize().ok()?.parent()?.parent()?.to_owned()));
    let usual = [
        "/usr/lib",
        "/usr/lib64",
        "/usr/lib/llvm",
        "/usr/local",
        "/opt",
    ]
    .into_iter()
    .flat_map(|dir| {
        entries(Path::new(dir), |name| {
            name.starts_with("llvm") || name.parse::<u32>().is_ok()
        })
    });
    let mut prefixes = Vec::new();
    for prefix in on_path
        .chain(usual)
        .chain(portable::prefix())
        .filter_map(|prefix| prefix.canonicalize().ok())
    {
        if !prefixes.contains(&prefix) {
            prefixes.push(prefix);
        }
    }
    let mut found: Vec<_> = prefixes
        .iter()
        .filter_map(|prefix| Candidate::at(prefix))
        .collect();
    found.sort_by_key(|candidate| Reverse(candidate.version));
    found
}

impl Candidate {
    /// The path that a tool would have.
    pub fn tool(&self, tool: Tool) -> PathBuf {
        self.prefix.join("bin").join(tool.file_name())
    }

    /// Whether `cargo offload setup --portable` made it.
    pub fn is_portable(&self) -> bool {
        portable::is_at(&self.prefix)
    }

    pub(crate) fn at(prefix: &Path) -> Option<Self> {
        let version = Tool::ALL
            .iter()
            .find_map(|tool| tool::version(&prefix.join("bin").join(tool.file_name())).ok())?;
        Some(Self {
            prefix: prefix.to_owned(),
            version,
        })
    }
}

/// The entries of a folder whose names pass `wanted`, sorted.
pub(crate) fn entries(dir: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let all = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut found: Vec<_> = all
        .filter(|entry| entry.file_name().to_str().is_some_and(&wanted))
        .map(|entry| entry.path())
        .collect();
    found.sort();
    found
}
