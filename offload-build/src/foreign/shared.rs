//! How a crate tells its dependents, through `links` metadata, where its device code is.

use crate::context::{Places, from_cargo};
use offload_toolchain::{Arch, Diagnostic, Llvm, Result, cargo};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// In each architecture's folder: the library's device IR, after the user's passes.
pub(crate) const MODULE: &str = "shared.ll";

/// One library that a dependency shares.
#[derive(Debug)]
pub(crate) struct Offer {
    /// The dependency's `links` name.
    pub(crate) links: String,
    pub(crate) headers: PathBuf,
    work_dir: PathBuf,
}

impl Offer {
    /// The module that fits an architecture best. NVIDIA's IR also fits every later GPU.
    pub(crate) fn module(&self, arch: Arch, llvm: &Llvm) -> Result<PathBuf> {
        let path = |arch: Arch| self.work_dir.join(arch.name()).join(MODULE);
        let built = Vec::from_iter(arch.backend().archs().filter(|own| path(*own).is_file()));
        let fits = built
            .iter()
            .filter_map(|own| Some((super::Device::from_arch(*own, llvm).fit(arch, llvm)?, *own)));
        fits.max().map(|(_, own)| path(own)).ok_or_else(|| {
            Diagnostic::new(format!("the dependency that links `{}` shares no code for {arch}", self.links))
                .help(format!("add {arch} to its architectures, or name them all in OFFLOAD_ARCH, which every crate follows"))
        })
    }
}

/// Refuses a `share` that no dependent could use.
pub(crate) fn validate(headers: &Path, places: &Places) -> Result<()> {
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

pub(crate) fn publish(library: &str, headers: &Path, places: &Places) -> Result<()> {
    static COUNT: Mutex<usize> = Mutex::new(0);
    let mut count = COUNT.lock().unwrap_or_else(PoisonError::into_inner);
    for (key, path) in [
        ("HEADERS", places.package.join(headers)),
        ("LIBRARY", places.work_dir(library)),
    ] {
        cargo::directive(
            "metadata",
            &format!("OFFLOAD_{key}_{count}={}", cargo::path_text(&path)?),
        )?;
    }
    *count += 1;
    Ok(())
}

/// What the direct dependency with this `links` name has published.
pub(super) fn offers(links: &str) -> Result<Vec<Offer>> {
    let prefix = format!("DEP_{}_OFFLOAD", links.to_uppercase().replace('-', "_"));
    let offer = |number: usize| {
        let [headers, work_dir] =
            ["HEADERS", "LIBRARY"].map(|key| from_cargo(&format!("{prefix}_{key}_{number}")).ok());
        Some(Offer {
            links: links.to_owned(),
            headers: headers?.into(),
            work_dir: work_dir?.into(),
        })
    };
    let offers = Vec::from_iter((0..).map_while(offer));
    if offers.is_empty() {
        return Err(Diagnostic::new(format!(
            "no dependency with `links = {links:?}` shares device code"
        ))
        .help(
            "name the `links` key of a package in [dependencies] whose build script calls `share`",
        ));
    }
    Ok(offers)
}
