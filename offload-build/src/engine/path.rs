//! Paths, which alone are made independent of where the checkout lies.

use super::Arg;
use offload_toolchain::{Result, cargo};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::{Component, Path, PathBuf};

/// The two folders that differ between checkouts.
#[derive(Clone, Debug)]
pub(crate) struct Places {
    pub(crate) package: PathBuf,
    pub(crate) out_dir: PathBuf,
}

/// What stands for each of the two in keys and in cached text.
const MARKS: [&str; 2] = ["\u{1}out\u{1}", "\u{1}package\u{1}"];

impl Places {
    /// The folder in which a library is built.
    pub(crate) fn work_dir(&self, library: &str) -> PathBuf {
        self.out_dir.join("offload").join(library)
    }

    /// `OUT_DIR` comes first, since it is often inside the package.
    pub(super) fn marked(&self) -> impl Iterator<Item = (&str, &'static str)> {
        [&self.out_dir, &self.package]
            .into_iter()
            .filter_map(|dir| dir.to_str())
            .zip(MARKS)
    }

    /// `text`, with marks in place of the two folders.
    pub(crate) fn portable(&self, text: &str) -> String {
        self.marked().fold(text.to_owned(), |text, (dir, mark)| {
            if text.len() < dir.len() {
                text
            } else {
                text.replace(dir, mark)
            }
        })
    }

    /// Undoes [`portable`](Self::portable).
    pub(crate) fn local(&self, text: &str) -> String {
        if !text.as_bytes().contains(&1) {
            return text.to_owned();
        }
        self.marked()
            .fold(text.to_owned(), |text, (dir, mark)| text.replace(mark, dir))
    }

    /// The file at a path that is absolute, or starts at the package's folder.
    pub(crate) fn file(&self, path: impl AsRef<Path>) -> File {
        let path = self.package.join(path);
        let folder = self.marked().find(|(dir, _)| path.starts_with(dir));
        File {
            path: path.display().to_string(),
            folder: folder.map_or((0, ""), |(dir, mark)| (dir.len(), mark)),
        }
    }

    /// A path exactly as the user wrote it.
    pub(crate) fn as_written(&self, path: &str) -> Arg {
        match path.starts_with('/') {
            true => self.file(path).mention(),
            false => path.into(),
        }
    }

    /// A path as the compiler is given it: from the package's folder where that is possible, so
    /// that the output does not say where the package lies.
    pub(crate) fn argument(&self, path: &Path) -> Result<Arg> {
        let full = self.package.join(path);
        let shown = if full.starts_with(&self.out_dir) {
            &full
        } else {
            full.strip_prefix(&self.package).unwrap_or(&full)
        };
        let shown: PathBuf = shown
            .components()
            .filter(|part| *part != Component::CurDir)
            .collect();
        Ok(match cargo::path_text(&shown)? {
            "" => ".".into(),
            // It would be taken for an option, or for a file of options.
            text if text.starts_with(['-', '@', '=']) => format!("./{text}").into(),
            text => self.as_written(text),
        })
    }
}

/// A file in the library's folder, or one outside it, which has an absolute path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct File {
    path: String,
    /// How much of the path is one of the [`Places`], and that folder's mark.
    folder: (usize, &'static str),
}

impl File {
    pub(crate) fn built(name: impl Into<String>) -> Self {
        Self {
            path: name.into(),
            folder: (0, ""),
        }
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.path
    }

    pub(super) fn is_outside(&self) -> bool {
        self.path.starts_with('/')
    }

    /// The built file whose name is this one's with `ending` in place of its extension.
    pub(crate) fn with_ending(&self, ending: &str) -> Self {
        let stem = self.path.rsplit_once('.');
        Self::built(format!(
            "{}.{ending}",
            stem.map_or(&*self.path, |(stem, _)| stem)
        ))
    }
}

impl Hash for File {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (length, mark) = self.folder;
        (mark, self.path.get(length..)).hash(state);
    }
}

impl fmt::Display for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)
    }
}
