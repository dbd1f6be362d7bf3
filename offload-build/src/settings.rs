//! What the user asked for, by the builder or the manifest. Nothing here is checked yet.

use crate::Pass;
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub(crate) files: Vec<PathBuf>,
    pub(crate) includes: Vec<PathBuf>,
    pub(crate) defines: Vec<(String, Option<String>)>,
    pub(crate) flags: Vec<OsString>,
    pub(crate) host_flags: Vec<OsString>,
    pub(crate) device_flags: Vec<OsString>,
    pub(crate) standards: Vec<String>,
    pub(crate) opt_level: Option<String>,
    pub(crate) debug: Option<bool>,
    pub(crate) warnings: Option<bool>,
    pub(crate) archs: Vec<String>,
    pub(crate) passes: Vec<Pass>,
    pub(crate) pass_plugins: Vec<PathBuf>,
    pub(crate) imports: Vec<PathBuf>,
    /// The host's file, then the device's.
    pub(crate) ir_pairs: Vec<(PathBuf, PathBuf)>,
    pub(crate) device_libraries: Vec<PathBuf>,
    /// The `links` names of dependencies.
    pub(crate) device_dependencies: Vec<String>,
    /// The folder of the headers to share.
    pub(crate) share: Option<PathBuf>,
    pub(crate) export: Option<PathBuf>,
    pub(crate) rust_crates: Vec<crate::RustCrate>,
    pub(crate) saved_bindings: Option<PathBuf>,
    /// Folders in which a new file would match a glob.
    pub(crate) glob_roots: Vec<PathBuf>,
}
