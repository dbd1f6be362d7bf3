//! What Cargo says about the build.

use super::workspace;
use crate::config::cargo_env::{self, from_cargo};
use crate::engine::Places;
use offload_toolchain::{Diagnostic, Host, Llvm, Result, env};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// The level of offload-runtime's private interface that generated code needs. Raise it, and the one
/// in that crate's build script, when generated code starts to use a new item.
const RUNTIME_INTERFACE: u32 = 5;

#[derive(Clone, Debug)]
pub(crate) struct Context {
    pub(crate) places: Places,
    /// The package's name and version.
    pub(crate) package: String,
    pub(crate) opt_level: String,
    pub(crate) debug: bool,
    pub(crate) rustflags: Vec<String>,
    pub(crate) llvm: Arc<Llvm>,
    pub(super) way_from_root: OnceLock<PathBuf>,
}

impl Context {
    pub(crate) fn from_cargo() -> Result<Self> {
        let host = Host::for_target(&from_cargo("TARGET")?)?;
        let llvm = ["OFFLOAD_RUNTIME", "OFFLOAD_SYS"].iter().find_map(|links| Llvm::published_by(links, host)).ok_or_else(|| {
            Diagnostic::new("this package does not depend on offload-runtime, which chooses the LLVM and loads the kernels")
                .help("add `offload-runtime = \"0.1\"` to [dependencies]; [dev-dependencies] and [build-dependencies] do not count")
        })?;
        if from_cargo("CARGO_CFG_TARGET_FEATURE")
            .is_ok_and(|features| features.split(',').any(|feature| feature == "crt-static"))
        {
            return Err(Diagnostic::new(
                "a statically linked program cannot load the offload runtime",
            )
            .help("remove `+crt-static`, and ship the program with `cargo offload bundle`"));
        }
        require_recent_runtime()?;
        Ok(Self {
            places: cargo_env::places()?,
            package: format!(
                "{} {}",
                from_cargo("CARGO_PKG_NAME")?,
                from_cargo("CARGO_PKG_VERSION")?
            ),
            opt_level: from_cargo("OPT_LEVEL")?,
            debug: !matches!(from_cargo("DEBUG")?.as_str(), "false" | "0" | "none"),
            rustflags: from_cargo("CARGO_ENCODED_RUSTFLAGS")
                .unwrap_or_default()
                .split('\x1f')
                .map(String::from)
                .collect(),
            llvm: Arc::new(llvm),
            way_from_root: OnceLock::new(),
        })
    }

    /// The way from the workspace's root, where debuggers are run, to the package. Only builds that
    /// record their sources' places need it.
    pub(super) fn way_from_root(&self) -> &Path {
        self.way_from_root
            .get_or_init(|| workspace::way_to(&self.places.package))
    }
}

/// Generated code calls private items of offload-runtime, and objects call those of its loader. A
/// runtime keeps serving what earlier releases generate, but cannot know what later ones do.
fn require_recent_runtime() -> Result<()> {
    let level = env::untracked("DEP_OFFLOAD_RUNTIME_INTERFACE")
        .and_then(|level| level.to_str()?.parse().ok());
    // The first release did not say its level.
    if level.unwrap_or(1) >= RUNTIME_INTERFACE {
        return Ok(());
    }
    let version = env!("CARGO_PKG_VERSION");
    Err(Diagnostic::new(format!(
        "offload-runtime is too old for the code that offload-build {version} generates"
    ))
    .help(format!(
        "require offload-runtime {version} in Cargo.toml, and run `cargo update offload-runtime`"
    )))
}
