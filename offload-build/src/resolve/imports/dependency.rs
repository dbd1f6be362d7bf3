//! The device code that a dependency shares, through `links` metadata.

use crate::config::cargo_env::from_cargo;
use crate::engine::Places;
use offload_toolchain::{Arch, Backend, Diagnostic, Llvm, Result};
use std::path::{Path, PathBuf};

/// In each architecture's folder: the library's device IR, after the user's passes.
pub(crate) const MODULE: &str = "shared.ll";

/// One library that a dependency shares.
#[derive(Debug)]
pub(crate) struct Dependency {
    /// The dependency's `links` name.
    pub(crate) links: String,
    pub(crate) headers: PathBuf,
    modules: Vec<(Arch, PathBuf)>,
}

impl Dependency {
    /// The module that fits an architecture best. NVIDIA's IR also fits every later GPU.
    pub(crate) fn module(&self, arch: Arch, llvm: &Llvm) -> Result<&Path> {
        let fits = self.modules.iter().filter_map(|(own, path)| {
            Some((super::Device::from_arch(*own, llvm).fit(arch, llvm)?, path))
        });
        fits.max().map(|(_, path)| &**path).ok_or_else(|| {
            Diagnostic::new(format!("the dependency that links `{}` shares no code for {arch}", self.links))
                .help(format!("add {arch} to its architectures, or name them all in OFFLOAD_ARCH, which every crate follows"))
        })
    }
}

/// Refuses a `share` that no dependent could use.
pub(crate) fn validate_share(headers: &Path, places: &Places) -> Result<()> {
    if !places.package.join(headers).is_dir() {
        return Err(Diagnostic::new(format!(
            "cannot share {}, which is not a folder",
            headers.display()
        ))
        .help("name the folder of the headers that dependents will include"));
    }
    from_cargo("CARGO_MANIFEST_LINKS").map(drop).map_err(|_| {
        let name = from_cargo("CARGO_PKG_NAME").unwrap_or_default();
        Diagnostic::new("Cargo lets only a package with a `links` key share anything")
            .help(format!("add `links = {name:?}` to [package]"))
    })
}

/// What the direct dependency with this `links` name has published.
pub(super) fn published_by(links: &str) -> Result<Vec<Dependency>> {
    let prefix = format!("DEP_{}_OFFLOAD", links.to_uppercase().replace('-', "_"));
    let library = |number: usize| {
        let [headers, work_dir] =
            ["HEADERS", "LIBRARY"].map(|key| from_cargo(&format!("{prefix}_{key}_{number}")).ok());
        let work_dir = PathBuf::from(work_dir?);
        let archs = Backend::ALL.into_iter().flat_map(Backend::archs);
        let modules = archs.map(|arch| (arch, work_dir.join(arch.name()).join(MODULE)));
        Some(Dependency {
            links: links.to_owned(),
            headers: headers?.into(),
            modules: modules.filter(|(_, path)| path.is_file()).collect(),
        })
    };
    let libraries = Vec::from_iter((0..).map_while(library));
    if libraries.is_empty() {
        return Err(Diagnostic::new(format!(
            "no dependency with `links = {links:?}` shares device code"
        ))
        .help(
            "name the `links` key of a package in [dependencies] whose build script calls `share`",
        ));
    }
    Ok(libraries)
}
