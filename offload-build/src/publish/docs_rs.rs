//! docs.rs has no LLVM, so a crate publishes a copy of its bindings for it.

use crate::config::Settings;
use crate::engine::{Places, read, read_text, write_with_folder};
use crate::pipeline;
use crate::resolve::Library;
use offload_toolchain::env::switch;
use offload_toolchain::{Diagnostic, Result, cargo};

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
    let code = read(&saved).map_err(|error| error.help(HOW_TO_SAVE))?;
    write_with_folder(&places.work_dir(name).join(pipeline::BINDINGS), &code)
}

/// Writes the copy if that was asked for, and otherwise checks it.
pub(super) fn save(library: &Library<'_>) -> Result<()> {
    let Some(shown) = &library.settings.saved_bindings else {
        return Ok(());
    };
    let saved = library.context.places.package.join(shown);
    let fresh = read_text(&library.work_dir().join(pipeline::BINDINGS_FOR_DOCS))?;
    let old = read_text(&saved).ok();
    if switch("OFFLOAD_SAVE_BINDINGS") {
        if old.is_some_and(|old| !old.starts_with(pipeline::DOCS_HEADING)) {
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
