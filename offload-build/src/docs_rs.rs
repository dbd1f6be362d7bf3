//! docs.rs has no LLVM, so a crate publishes a copy of its bindings for it.

use crate::context::{Places, switch};
use crate::exec::write_if_changed;
use crate::settings::Settings;
use crate::stages::{self, Library};
use offload_toolchain::{Diagnostic, Result, cargo};
use std::fs;
use std::path::Path;

const HOW_TO_SAVE: &str =
    "build once with OFFLOAD_SAVE_BINDINGS=1, and publish that file with the crate";

/// Puts the saved copy where `include_kernels!` looks.
pub(crate) fn restore(settings: &Settings, name: &str, places: &Places) -> Result<()> {
    let saved = settings.saved_bindings.as_ref().ok_or_else(|| {
        Diagnostic::new(format!(
            "cannot document `{name}` on docs.rs, which has no LLVM"
        ))
        .help(format!("name a file in `saved_bindings`, {HOW_TO_SAVE}"))
    })?;
    let saved = places.package.join(saved);
    cargo::watch(&saved)?;
    let code = fs::read(&saved)
        .map_err(|error| Diagnostic::io("read", &saved, &error).help(HOW_TO_SAVE))?;
    write_with_folder(&places.work_dir(name).join(stages::BINDINGS), &code)
}

/// Writes the copy if that was asked for, and otherwise checks it.
pub(crate) fn save(library: &Library<'_>) -> Result<()> {
    let Some(shown) = &library.settings.saved_bindings else {
        return Ok(());
    };
    let saved = library.context.places.package.join(shown);
    let fresh = library.work_dir().join(stages::BINDINGS_FOR_DOCS);
    let fresh =
        fs::read_to_string(&fresh).map_err(|error| Diagnostic::io("read", &fresh, &error))?;
    let old = fs::read_to_string(&saved).ok();
    if switch("OFFLOAD_SAVE_BINDINGS") {
        if old.is_some_and(|old| !old.starts_with(stages::DOCS_HEADING)) {
            return Err(Diagnostic::new(format!(
                "{} holds something other than saved bindings",
                shown.display()
            ))
            .help("name another file in `saved_bindings`"));
        }
        return write_with_folder(&saved, fresh.as_bytes());
    }
    // Git may have changed the line endings.
    if old.is_none_or(|old| old.lines().ne(fresh.lines())) {
        cargo::warn(&format!(
            "{} does not match the bindings of `{}`\nhelp: {HOW_TO_SAVE}",
            shown.display(),
            library.name
        ));
    }
    Ok(())
}

pub(crate) fn write_with_folder(path: &Path, bytes: &[u8]) -> Result<()> {
    path.parent().map_or(Ok(()), |dir| {
        fs::create_dir_all(dir).map_err(|error| Diagnostic::io("create", dir, &error))
    })?;
    write_if_changed(path, bytes)
}
