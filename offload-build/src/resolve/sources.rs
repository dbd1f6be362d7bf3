//! The library's source files.

use crate::config::similar_path;
use crate::engine::{Arg, Places};
use offload_toolchain::{Diagnostic, Result};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Language {
    C,
    Cxx,
}

impl Language {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "c" => Some(Self::C),
            "cpp" | "cc" | "cxx" | "c++" | "cp" | "C" | "CPP" | "CC" | "CXX" => Some(Self::Cxx),
            _ => None,
        }
    }

    /// As `-x` spells it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Cxx => "c++",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// As the compiler is given it.
    pub(crate) path: Arg,
    pub(crate) language: Language,
}

/// Checks each file, and drops one that is named twice, as overlapping globs do.
pub(crate) fn resolve(files: &[PathBuf], places: &Places) -> Result<Vec<Source>> {
    let (mut sources, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for file in files {
        let real = existing_file(file, places)?;
        let language = Language::of(file).ok_or_else(|| {
            Diagnostic::new(format!("{} is not a C or C++ source", file.display()))
                .help("sources end in .c, .cpp, .cc or .cxx; a header's folder goes in `include`")
        })?;
        if seen.insert(real) {
            sources.push(Source {
                path: places.argument(file)?,
                language,
            });
        }
    }
    Ok(sources)
}

/// The real path of a file that the user named, or an error that suggests a neighbour.
pub(crate) fn existing_file(file: &Path, places: &Places) -> Result<PathBuf> {
    let full = places.package.join(file);
    let error = match full.canonicalize() {
        Ok(real) if real.is_file() => return Ok(real),
        Ok(_) => {
            return Err(
                Diagnostic::new(format!("{} is a folder, not a file", file.display()))
                    .help("name the files in it"),
            );
        }
        Err(error) => Diagnostic::io("read", file, &error),
    };
    Err(error.help(match similar_path(file, &places.package) {
        _ if file.to_string_lossy().contains('*') => {
            "the builder takes no globs; the `files` key of the manifest does".to_owned()
        }
        Some(meant) => format!("did you mean `{}`?", meant.display()),
        None => format!("relative paths start at {}", places.package.display()),
    }))
}
