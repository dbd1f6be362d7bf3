//! Device code that was built elsewhere. This reads and checks the files; `stages::foreign` plans
//! the steps that bring them into a library.

mod code;
mod import;
pub(crate) mod shared;
mod unit;

pub(crate) use code::{Code, Device, Fit};
pub(crate) use unit::Unit;

use crate::context::{Context, Places};
use crate::settings::Settings;
use crate::sources::existing_file;
use offload_toolchain::{Arch, Diagnostic, Llvm, Result};
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Debug, Default)]
pub(crate) struct Foreign {
    /// From `import` and `ir_pair`.
    pub(crate) units: Vec<Unit>,
    libraries: Vec<(Device, Code)>,
    /// From `device_dependency`.
    pub(crate) offers: Vec<shared::Offer>,
    /// Every file that was read.
    pub(crate) files: Vec<PathBuf>,
}

impl Foreign {
    pub(crate) fn read(settings: &Settings, context: &Context) -> Result<Self> {
        let mut reader = Reader {
            places: &context.places,
            llvm: &context.llvm,
            files: Vec::new(),
        };
        let mut foreign = Self::default();
        for path in reader.distinct(&settings.imports)? {
            foreign.units.append(&mut reader.import(path)?);
        }
        foreign.units.append(&mut reader.pairs(&settings.ir_pairs)?);
        for path in reader.distinct(&settings.device_libraries)? {
            foreign.libraries.push(reader.library(path)?);
        }
        for links in &settings.device_dependencies {
            foreign.offers.append(&mut shared::offers(links)?);
        }
        foreign.files = reader.files;
        Ok(foreign)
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

    /// Pairs with the same host file become one unit with code for several devices.
    fn pairs(&mut self, pairs: &[(PathBuf, PathBuf)]) -> Result<Vec<Unit>> {
        const HELP: &str = "`clang -fopenmp --save-temps` leaves NAME-host-TRIPLE.bc and NAME-openmp-TRIPLE.bc: give them in that order";
        let mut units: Vec<Unit> = Vec::new();
        for (host, device) in pairs {
            let (host, device) = (self.read(host)?, self.read(device)?);
            if !matches!(&host.kind, offload_image::Kind::Ir(module) if self.llvm.host.is(&module.triple))
            {
                return Err(host.is_not("the host's IR").help(HELP));
            }
            if !device.is_ir() {
                return Err(device.is_not("a device's IR").help(HELP));
            }
            let device = (Device::of(&device, "", ""), device);
            match units.iter_mut().find(|unit| {
                unit.host
                    .as_ref()
                    .is_some_and(|known| known.bytes == host.bytes)
            }) {
                Some(unit)
                    if unit
                        .devices
                        .iter()
                        .any(|(_, known)| known.bytes == device.1.bytes) => {}
                Some(unit) => unit.devices.push(device),
                None => units.push(Unit {
                    origin: host.origin.clone(),
                    host: Some(host),
                    devices: vec![device],
                }),
            }
        }
        units
            .iter()
            .try_for_each(|unit| unit.require_same_llvm(self.llvm))?;
        Ok(units)
    }
}
