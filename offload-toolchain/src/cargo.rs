//! Directives for Cargo. Each is one line, so no text from a user can start another.

use crate::{Diagnostic, Result, env};
use std::path::Path;

/// Prints `cargo::key=value`.
pub fn directive(key: &str, value: &str) -> Result<()> {
    if value.contains(['\n', '\r']) {
        return Err(Diagnostic::new(format!(
            "cannot pass {value:?} to Cargo: it has a line break"
        ))
        .help("rename the file or folder"));
    }
    println!("cargo::{key}={value}");
    Ok(())
}

/// A path as the text of a directive.
pub fn path_text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        Diagnostic::new(format!(
            "cannot pass {} to Cargo: it is not UTF-8",
            path.display()
        ))
        .help("rename the file or folder")
    })
}

/// Reruns the build script when the file, or anything in the folder, changes.
pub fn watch(path: &Path) -> Result<()> {
    directive("rerun-if-changed", path_text(path)?)
}

/// Reruns the build script when a variable that was read through [`env::var`] changes.
pub fn watch_variables() -> Result<()> {
    env::tracked()
        .iter()
        .try_for_each(|name| directive("rerun-if-env-changed", name))
}

/// Shows a warning of any number of lines.
pub fn warn(text: &str) {
    for line in text.split(['\n', '\r']).filter(|line| !line.is_empty()) {
        println!("cargo::warning={line}");
    }
}

/// Ends a build script with an error, and without the noise of a panic.
pub fn fail(error: &Diagnostic) -> ! {
    eprintln!("\nerror: {error}\n");
    std::process::exit(1)
}

/// Whether this is a documentation build on docs.rs, which has no LLVM.
pub fn on_docs_rs() -> bool {
    env::var("DOCS_RS").is_some()
}
