//! Where the toolchain that `cargo offload setup --portable` installs is.

use crate::env;
use std::path::{Path, PathBuf};

/// Its name in `OFFLOAD_LLVM`.
pub const NAME: &str = "portable";

/// Its major version of LLVM.
pub const MAJOR: u32 = 22;

/// The file in its prefix that lists what was downloaded.
pub const RECEIPT: &str = "offload-receipt.txt";

/// The folder that it is installed in. Nodes with different processors may share a home.
pub fn prefix() -> Option<PathBuf> {
    Some(env::data_dir()?.join(format!("portable-{}", std::env::consts::ARCH)))
}

/// Whether `OFFLOAD_LLVM` asks for it.
pub fn is_asked_for() -> bool {
    env::text("OFFLOAD_LLVM").is_some_and(|text| text.trim() == NAME)
}

/// It may have been copied anywhere.
pub(crate) fn is_at(prefix: &Path) -> bool {
    prefix.join(RECEIPT).is_file()
}
