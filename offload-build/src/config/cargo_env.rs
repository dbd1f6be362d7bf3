//! The variables of a build script.

use crate::engine::Places;
use offload_toolchain::{Diagnostic, Result, cargo, env};
use std::path::Path;

pub(crate) fn places() -> Result<Places> {
    Ok(Places {
        package: from_cargo("CARGO_MANIFEST_DIR")?.into(),
        out_dir: from_cargo("OUT_DIR")?.into(),
    })
}

/// A variable that Cargo sets for build scripts, and tracks itself.
pub(crate) fn from_cargo(name: &str) -> Result<String> {
    let value = env::untracked(name).ok_or_else(|| {
        Diagnostic::new(format!("{name} is not set")).help("call offload-build from a build script")
    })?;
    cargo::path_text(Path::new(&value)).map(String::from)
}
