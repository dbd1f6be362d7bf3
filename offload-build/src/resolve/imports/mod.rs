//! Reads and checks device code that was built elsewhere.

mod code;
mod containers;
pub(crate) mod dependency;
mod source;

pub(crate) use code::{Code, Device, Fit};
pub(crate) use source::ImportedSource;

use super::Context;
use super::sources::existing_file;
use crate::config::{IrPair, Settings};
use crate::engine::Places;
use offload_toolchain::{Arch, Diagnostic, Llvm, Result};
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Debug, Default)]
pub(crate) struct Imports {
    /// From `import` and `ir_pair`.
    pub(crate) sources: Vec<ImportedSource>,
    libraries: Vec<(Device, Code)>,
    /// From `device_dependency`.
    pub(crate) dependencies: Vec<dependency::Dependency>,
    /// Every file that was read.
    pub(crate) files: Vec<PathBuf>,
}

impl Imports {
    pub(super) fn read(settings: &Settings, context: &Context) -> Result<Self> {
        let mut reader = Reader {
            places: &context.places,
            llvm: &context.llvm,
            files: Vec::new(),
        };
        let mut imports = Self::default();
        for path in reader.distinct(&settings.imports)? {
            imports.sources.append(&mut reader.import(path)?);
        }
        imports
            .sources
            .append(&mut reader.pairs(&settings.ir_pairs)?);
        for path in reader.distinct(&settings.device_libraries)? {
            imports.libraries.push(reader.library(path)?);
        }
        for links in &settings.device_dependencies {
            imports
                .dependencies
                .append(&mut dependency::published_by(links)?);
        }
        imports.files = reader.files;
        Ok(imports)
    }

    /// The device libraries that fit an architecture, the closest first.
    pub(crate) fn libraries_for(&self, arch: Arch, llvm: &Llvm) -> Vec<(Fit, &Code)> {
        let mut fitting = Vec::from_iter(
            self.libraries
                .iter()
                .filter_map(|(device, code)| Some((device.fit(arch, llvm)?, code))),
        );
        fitting.sort_by_key(|(fit, _)| std::cmp::Reverse(*fit));
        fitting
    }

    /// Refuses a device library that would be left out of every image.
    pub(crate) fn require_use(&self, archs: &[Arch], llvm: &Llvm) -> Result<()> {
        let fits = |device: &Device| archs.iter().any(|arch| device.fit(*arch, llvm).is_some());
        let Some((device, code)) = self.libraries.iter().find(|(device, _)| !fits(device)) else {
            return Ok(());
        };
        let built = Vec::from_iter(archs.iter().map(|arch| arch.name())).join(", ");
        Err(Diagnostic::new(format!(
            "the device library {} fits no architecture being built",
            code.origin
        ))
        .note(format!(
            "it is for: {}\nbuilding:  {built}",
            device.describe(llvm)
        ))
        .help("add its architecture with `arch`, or compile it for one of these"))
    }
}

struct Reader<'a> {
    places: &'a Places,
    llvm: &'a Llvm,
    files: Vec<PathBuf>,
}

impl Reader<'_> {
    /// Drops a file that is named twice, as overlapping globs do.
    fn distinct<'p>(&self, paths: &'p [PathBuf]) -> Result<Vec<&'p Path>> {
        let (mut distinct, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for path in paths {
            if seen.insert(existing_file(path, self.places)?) {
                distinct.push(path.as_path());
            }
        }
        Ok(distinct)
    }

    fn read(&mut self, path: &Path) -> Result<Code> {
        let bytes = fs::read(existing_file(path, self.places)?)
            .map_err(|error| Diagnostic::io("read", path, &error))?;
        self.files.push(self.places.package.join(path));
        Ok(Code::new(path.display().to_string(), &bytes))
    }

    fn library(&mut self, path: &Path) -> Result<(Device, Code)> {
        let code = self.read(path)?;
        if !code.is_ir() {
            return Err(code.is_not("LLVM IR").help("make a device library with `-emit-llvm`; fat objects, archives and bundles go to `import`"));
        }
        code.require_readable(self.llvm)?;
        Ok((Device::of(&code, "", ""), code))
    }

    /// Pairs with the same host file become one source with code for several devices.
    fn pairs(&mut self, pairs: &[IrPair]) -> Result<Vec<ImportedSource>> {
        const HELP: &str = "`clang -fopenmp --save-temps` leaves NAME-host-TRIPLE.bc and NAME-openmp-TRIPLE.bc: give them in that order";
        let mut sources: Vec<ImportedSource> = Vec::new();
        for IrPair { host, device } in pairs {
            let (host, device) = (self.read(host)?, self.read(device)?);
            if !matches!(&host.kind, offload_image::Kind::Ir(module) if self.llvm.host.is(&module.triple))
            {
                return Err(host.is_not("the host's IR").help(HELP));
            }
            if !device.is_ir() {
                return Err(device.is_not("a device's IR").help(HELP));
            }
            let device = (Device::of(&device, "", ""), device);
            match sources.iter_mut().find(|source| {
                source
                    .host
                    .as_ref()
                    .is_some_and(|known| known.bytes == host.bytes)
            }) {
                Some(source)
                    if source
                        .devices
                        .iter()
                        .any(|(_, known)| known.bytes == device.1.bytes) => {}
                Some(source) => source.devices.push(device),
                None => sources.push(ImportedSource {
                    origin: host.origin.clone(),
                    host: Some(host),
                    devices: vec![device],
                }),
            }
        }
        sources
            .iter()
            .try_for_each(|source| source.require_same_llvm(self.llvm))?;
        Ok(sources)
    }
}
