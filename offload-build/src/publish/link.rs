//! Tells Cargo how to link the library.

use crate::engine::read_text;
use crate::pipeline::{SYSTEM_LIBRARIES, SystemLibraries};
use crate::resolve::{Goal, Library, cc_rules};
use offload_toolchain::{Diagnostic, Result, cargo};
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

pub(super) fn announce(library: &Library<'_>) -> Result<()> {
    if library.goal == Goal::Bindings {
        // `cargo check` links nothing. Anything else stops here, with the reason as the name.
        return cargo::directive(
            "rustc-link-lib",
            "dylib=OFFLOAD_CHECK_is_set_so_no_kernels_were_built",
        );
    }
    let (work_dir, archive) = (library.work_dir(), library.archive());
    let needs: SystemLibraries =
        serde_json::from_str(&read_text(&work_dir.join(SYSTEM_LIBRARIES))?)
            .map_err(|error| Diagnostic::new(format!("cannot read {SYSTEM_LIBRARIES}: {error}")))?;
    cargo::directive(
        "rustc-link-search",
        &format!("native={}", cargo::path_text(&work_dir)?),
    )?;
    // rustc unpacks all whole archives into one folder, where two of one name would collide.
    let unique = format!("{}{}", library.name, library.symbol_suffix());
    let alias = work_dir.join(format!("lib{unique}.a"));
    std::os::unix::fs::symlink(archive.as_str(), &alias)
        .map_err(|error| Diagnostic::io("create", &alias, &error))?;
    // Whole, or a library that nobody calls would not register.
    cargo::directive("rustc-link-lib", &format!("static:+whole-archive={unique}"))?;
    // Cargo gives that to the package's library target alone, if it has one. This serves its
    // programs and tests that include the kernels without using that target.
    cargo::directive(
        "rustc-link-arg",
        cargo::path_text(&work_dir.join(archive.as_str()))?,
    )?;

    let cxx = needs
        .cxx
        .then(|| cc_rules::cxx_library(library))
        .transpose()?;
    let atomic = needs.atomic.then(|| "atomic".to_owned());
    // The linker drops libm if nothing calls it.
    for library in [atomic, Some("m".to_owned()), cxx.flatten()]
        .into_iter()
        .flatten()
    {
        let (kind, name) = library.split_once('=').unwrap_or(("dylib", &library));
        if !kind.contains(':') || is_first_mention(name) {
            cargo::directive("rustc-link-lib", &format!("{kind}={name}"))?;
        }
        let file = if kind.starts_with("static") {
            format!(":lib{name}.a")
        } else {
            name.to_owned()
        };
        cargo::directive("rustc-link-arg", &format!("-l{file}"))?;
    }
    Ok(())
}

/// rustc refuses a library with modifiers that one build script names twice.
fn is_first_mention(name: &str) -> bool {
    static NAMED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut named = NAMED.lock().unwrap_or_else(PoisonError::into_inner);
    named.insert(name.to_owned())
}
