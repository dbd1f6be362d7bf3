//! A Rust crate for the device. It only collects settings.

use std::path::{Path, PathBuf};

/// A `no_std` crate with a choice of features, for [`Build::rust_crate`](crate::Build::rust_crate).
///
/// ```no_run
/// use offload_build::{Build, RustCrate};
///
/// Build::new()
///     .file("kernels/render.c")
///     .rust_crate(RustCrate::new("shade").default_features(false).features(["smooth"]))
///     .compile("render");
/// ```
#[derive(Clone, Debug)]
pub struct RustCrate {
    pub(crate) path: PathBuf,
    pub(crate) features: Vec<String>,
    pub(crate) default_features: bool,
}

impl RustCrate {
    /// The crate whose `Cargo.toml` is in this folder, with its default features.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self {
            path: path.as_ref().into(),
            features: Vec::new(),
            default_features: true,
        }
    }

    /// Turns features on.
    #[must_use]
    pub fn features(mut self, features: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let features = features.into_iter();
        self.features
            .extend(features.map(|feature| feature.as_ref().to_owned()));
        self
    }

    /// Turns the default features on or off.
    #[must_use]
    pub fn default_features(mut self, default_features: bool) -> Self {
        self.default_features = default_features;
        self
    }
}

impl<P: AsRef<Path>> From<P> for RustCrate {
    fn from(path: P) -> Self {
        Self::new(path)
    }
}
