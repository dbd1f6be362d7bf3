//! A library's settings. Each field is also a key of the manifest.

use super::manifest::values;
use super::{CompileCommands, Pass, RustCrate};
use serde::Deserialize;
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Settings {
    pub(crate) files: Vec<PathBuf>,
    #[serde(deserialize_with = "values::compile_commands")]
    pub(crate) compile_commands: Vec<CompileCommands>,
    pub(crate) includes: Vec<PathBuf>,
    #[serde(deserialize_with = "values::defines")]
    pub(crate) defines: Vec<(String, Option<String>)>,
    #[serde(deserialize_with = "values::flags")]
    pub(crate) flags: Vec<OsString>,
    #[serde(deserialize_with = "values::flags")]
    pub(crate) flags_if_supported: Vec<OsString>,
    #[serde(deserialize_with = "values::flags")]
    pub(crate) host_flags: Vec<OsString>,
    #[serde(deserialize_with = "values::flags")]
    pub(crate) device_flags: Vec<OsString>,
    #[serde(rename = "std", deserialize_with = "values::one_or_many")]
    pub(crate) standards: Vec<String>,
    #[serde(deserialize_with = "values::opt_level")]
    pub(crate) opt_level: Option<String>,
    pub(crate) debug: Option<bool>,
    pub(crate) warnings: Option<bool>,
    pub(crate) archs: Vec<String>,
    pub(crate) cpu_levels: Option<Vec<String>>,
    pub(crate) vector_math: bool,
    #[serde(deserialize_with = "values::passes::<_, false>")]
    pub(crate) passes: Vec<Pass>,
    /// Only the manifest has these apart, and they join the others once it is read.
    #[serde(deserialize_with = "values::passes::<_, true>")]
    pub(crate) host_passes: Vec<Pass>,
    pub(crate) pass_plugins: Vec<PathBuf>,
    pub(crate) pass_runtimes: Vec<PathBuf>,
    pub(crate) imports: Vec<PathBuf>,
    pub(crate) ir_pairs: Vec<IrPair>,
    pub(crate) device_libraries: Vec<PathBuf>,
    /// The `links` names of dependencies.
    pub(crate) device_dependencies: Vec<String>,
    /// The folder of the headers to share.
    pub(crate) share: Option<PathBuf>,
    pub(crate) export: Option<PathBuf>,
    #[serde(deserialize_with = "values::rust_crates")]
    pub(crate) rust_crates: Vec<RustCrate>,
    pub(crate) main_as: Option<String>,
    pub(crate) headers: Vec<PathBuf>,
    pub(crate) marks: Vec<PathBuf>,
    pub(crate) saved_bindings: Option<PathBuf>,
    /// Pairs of a function and a kind of finding.
    #[serde(deserialize_with = "values::lists_by_key")]
    pub(crate) sanitize_allow: Vec<(String, String)>,
    /// Folders in which a new file would match a glob.
    #[serde(skip)]
    pub(crate) glob_roots: Vec<PathBuf>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a host file and a device file")]
pub(crate) struct IrPair {
    pub(crate) host: PathBuf,
    pub(crate) device: PathBuf,
}
