//! Tells dependents, through `links` metadata, where the library's device code is.

use crate::resolve::Library;
use offload_toolchain::{Result, cargo};
use std::sync::{Mutex, PoisonError};

pub(super) fn announce(library: &Library<'_>) -> Result<()> {
    let Some(headers) = &library.settings.share else {
        return Ok(());
    };
    static COUNT: Mutex<usize> = Mutex::new(0);
    let mut count = COUNT.lock().unwrap_or_else(PoisonError::into_inner);
    for (key, path) in [
        ("HEADERS", library.context.places.package.join(headers)),
        ("LIBRARY", library.work_dir()),
    ] {
        cargo::directive(
            "metadata",
            &format!("OFFLOAD_{key}_{count}={}", cargo::path_text(&path)?),
        )?;
    }
    *count += 1;
    Ok(())
}
