//! Takes fat objects, bundles and archives of them apart.

use super::{Code, Device, ImportedSource, Reader};
use offload_image::{Kind, Role, archive, fat};
use offload_toolchain::{Diagnostic, Result};
use std::path::Path;

const WANTED: &str = "a fat object, an archive of them or a bundle";

impl Reader<'_> {
    pub(super) fn import(&mut self, path: &Path) -> Result<Vec<ImportedSource>> {
        let file = self.read(path)?;
        let sources = match file.kind {
            Kind::Archive { .. } => self
                .members(path, &file)?
                .iter()
                .map(|member| self.source(member))
                .collect::<Result<_>>()?,
            _ => vec![self.source(&file)?],
        };
        if !sources.iter().any(ImportedSource::has_device_code) {
            return Err(Diagnostic::new(format!("{} is {} with no device code in it", file.origin, file.kind)).help(match file.is_ir() {
                true => "IR for one side goes to `ir_pair` or `device_library`",
                false => "compile it with `-fopenmp`, and `--offload-arch` or `-fopenmp-targets`; link plain host code with `cargo::rustc-link-lib`",
            }));
        }
        Ok(sources)
    }

    fn members(&mut self, path: &Path, file: &Code) -> Result<Vec<Code>> {
        let members = archive::read(&file.bytes).map_err(|error| file.unusable(&error))?;
        let mut codes = Vec::new();
        for (index, member) in members.iter().enumerate() {
            let earlier = members[..index]
                .iter()
                .filter(|other| other.name == member.name)
                .count();
            let ordinal = if earlier == 0 {
                String::new()
            } else {
                format!(", number {}", earlier + 1)
            };
            let origin = format!("{}({}{ordinal})", file.origin, member.name);
            codes.push(match member.contents {
                Some(bytes) => Code::new(origin, bytes),
                None => {
                    let code = self.read(&path.parent().unwrap_or(path).join(member.name));
                    Code {
                        origin,
                        ..code.map_err(|error| {
                            error.note(format!(
                                "it is a member of the thin archive {}",
                                file.origin
                            ))
                        })?
                    }
                }
            });
        }
        Ok(codes)
    }

    fn source(&self, file: &Code) -> Result<ImportedSource> {
        match &file.kind {
            Kind::Ir(_) | Kind::Bundle | Kind::CompressedBundle | Kind::OffloadBinary => {}
            Kind::Elf {
                machine,
                role: Role::Object,
            } if !machine.is_gpu() => {}
            Kind::Unreadable(_) | Kind::Empty => {
                return Err(file.is_not(WANTED).help("make it again"));
            }
            _ => {
                return Err(file
                    .is_not(WANTED)
                    .help("import what `clang -fopenmp -c` writes, before any link"));
            }
        }
        let contents = fat::read(&file.bytes).map_err(|error| file.unusable(&error))?;
        let host = contents.host.map(|bytes| match file.kind {
            Kind::Bundle => Code::new(format!("the host's part of {}", file.origin), bytes),
            _ => file.clone(),
        });
        if let Some(host) = &host {
            let is_host_ir =
                matches!(&host.kind, Kind::Ir(module) if self.llvm.host.is(&module.triple));
            if !is_host_ir && !host.is_native_object(self.llvm) {
                let wanted = format!("a host object or host IR for {}", self.llvm.host.triple);
                return Err(host.is_not(&wanted).help(
                    "a device's IR alone goes to `device_library`, or with its host's to `ir_pair`",
                ));
            }
            host.require_readable(self.llvm)?;
        }

        let mut source = ImportedSource {
            origin: file.origin.clone(),
            host,
            devices: Vec::new(),
        };
        for image in &contents.images {
            if image.language != "openmp" {
                return Err(Diagnostic::new(format!("{} holds {} code, and only OpenMP's can be imported", file.origin, image.language))
                    .help("to call `__device__` functions from a region, compile them with `--offload-device-only -emit-llvm` and use `device_library`"));
            }
            let code = Code::new(format!("the device code in {}", file.origin), &image.bytes);
            source
                .devices
                .push((Device::of(&code, &image.triple, &image.arch), code));
        }
        if source.has_device_code() {
            source.require_same_llvm(self.llvm)?;
        }
        Ok(source)
    }
}
