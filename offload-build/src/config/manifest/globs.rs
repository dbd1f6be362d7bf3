//! The paths and globs that name a library's files.

use crate::config::similar_path;
use offload_toolchain::{Diagnostic, Result};
use std::path::{Path, PathBuf};

/// The files that `pattern` names, of which there must be one. A glob adds its folder to `roots`.
pub(super) fn expand(
    pattern: &Path,
    package: &Path,
    roots: &mut Vec<PathBuf>,
) -> Result<Vec<PathBuf>> {
    if package.join(pattern).is_file() {
        return Ok(vec![pattern.into()]);
    }
    let is_plain = |part: &std::path::Component<'_>| {
        !part.as_os_str().to_string_lossy().contains(['*', '?', '['])
    };
    let root: PathBuf = pattern.components().take_while(is_plain).collect();
    let anchored = Path::new(&glob::Pattern::escape(&package.to_string_lossy())).join(pattern);
    // Editors leave hidden files such as `.#kernel.c` beside the ones that they have open.
    let is_hidden = |path: &Path| {
        path.strip_prefix(package.join(&root)).is_ok_and(|rest| {
            rest.iter()
                .any(|part| part.as_encoded_bytes().starts_with(b"."))
        })
    };
    let mut files = glob::glob(&anchored.to_string_lossy())
        .map_err(|error| Diagnostic::new(format!("this is not a glob: {}", error.msg)))?
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| Diagnostic::new(format!("cannot follow this glob: {error}")))?;
    files.retain(|path| path.is_file() && !is_hidden(path));
    if files.is_empty() {
        let pattern = pattern.to_string_lossy();
        return Err(Diagnostic::new(format!("`{pattern}` matches no file"))
            .help(suggestion(&pattern, &root, package)));
    }
    roots.push(root);
    Ok(files)
}

fn suggestion(pattern: &str, root: &Path, package: &Path) -> String {
    if let Some(meant) = similar_path(root, package) {
        return format!(
            "did you mean `{}`?",
            pattern.replacen(&*root.to_string_lossy(), &meant.to_string_lossy(), 1)
        );
    }
    let entries = std::fs::read_dir(package.join(root))
        .into_iter()
        .flatten()
        .flatten();
    let mut names: Vec<_> = entries
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    names.sort();
    names.truncate(5);
    if names.is_empty() || root.as_os_str().is_empty() {
        return "paths start at the folder of Cargo.toml".into();
    }
    format!("{} holds `{}`", root.display(), names.join("`, `"))
}
