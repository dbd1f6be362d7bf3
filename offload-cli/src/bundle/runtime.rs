//! The folder of libraries that the loader looks for beside a program.

use super::notices;
use crate::{files, libraries, ui};
use offload_image::{Kind, Machine, Role, fat, identify};
use offload_toolchain::{Diagnostic, Host, Llvm, Result, Version};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub(super) const FOLDER: &str = "offload-runtime";
/// Names the libraries that the loader opens first, in order. That stands in for an rpath.
pub(super) const PRELOAD: &str = "preload";

/// libomptarget and all that it, and some programs' host-offload images, need.
pub struct Runtime {
    /// The LLVM that it comes from.
    pub llvm: Llvm,
    /// The other libraries by name and path, each after those that it needs.
    pub libraries: Vec<(String, PathBuf)>,
}

impl Runtime {
    /// The runtime that these programs were built for.
    pub fn of(programs: &[PathBuf]) -> Result<Self> {
        let (mut chosen, mut majors, mut cpu_images) = (None, BTreeSet::new(), Vec::new());
        for program in programs {
            let bytes = files::read(program)?;
            let cannot = |why: &dyn std::fmt::Display| {
                Diagnostic::new(format!("cannot bundle {}: {why}", program.display()))
            };
            let host = match identify(&bytes) {
                Kind::Elf {
                    role: Role::Program | Role::SharedLibrary,
                    machine: Machine::Processor(name),
                } if let Ok(host) = Host::with_processor(name) => host,
                other => return Err(cannot(&format_args!("it is {other}"))),
            };
            if *chosen.get_or_insert(host) != host {
                return Err(
                    cannot(&"the other files are for another processor").help("bundle them apart")
                );
            }
            for binary in fat::binaries(&bytes).map_err(|error| cannot(&error))? {
                majors.extend(
                    binary
                        .get("offload.llvm")
                        .and_then(Version::find)
                        .map(|version| version.major),
                );
                if binary.get("triple").is_some_and(|triple| host.is(triple)) {
                    cpu_images.push(binary.image.to_vec());
                }
            }
        }
        let host = chosen.map_or_else(Host::current, Ok)?;
        let llvm = choose_llvm(&Vec::from_iter(majors), host)?;
        let mut libraries = Vec::new();
        libraries::collect(&llvm.libomptarget, &llvm, &mut libraries)?;
        let scratch = files::scratch()?;
        for image in cpu_images {
            let is_known = |name: &String| {
                libraries::is_base_system(name) || libraries.iter().any(|(known, _)| known == name)
            };
            if !libraries::needed(&image).iter().all(is_known) {
                let path = scratch.path().join("host-offload-image");
                files::write(&path, image)?;
                libraries::collect(&path, &llvm, &mut libraries)?;
            }
        }
        Ok(Self { llvm, libraries })
    }

    /// Makes the runtime's folder in `bundle`.
    pub fn copy_into(&self, bundle: &Path) -> Result<()> {
        let folder = bundle.join(FOLDER);
        let name = self
            .llvm
            .libomptarget
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let mut all = self.libraries.clone();
        all.push((name.to_string(), self.llvm.libomptarget.clone()));
        for (name, path) in &all {
            files::copy(path, &folder.join(name))?;
        }
        // libomp finds libomptarget's functions only if it is loaded as a dependency of that.
        let resolved = libraries::resolve(&folder.join(&*name), &self.llvm)?;
        let real_folder = folder
            .canonicalize()
            .map_err(|error| Diagnostic::io("read", &folder, &error))?;
        let is_found_beside = |name: &str| {
            resolved
                .get(name)
                .and_then(|path| path.as_ref()?.canonicalize().ok())
                .is_some_and(|path| path.starts_with(&real_folder))
        };
        let names = self.libraries.iter().map(|(name, _)| name);
        let preload = names.filter(|name| !(name.starts_with("libomp.") && is_found_beside(name)));
        files::write(
            &folder.join(PRELOAD),
            String::from_iter(preload.map(|name| format!("{name}\n"))),
        )?;
        notices::write(&all, &folder.join("licenses"))
    }
}

fn choose_llvm(majors: &[u32], host: Host) -> Result<Llvm> {
    match majors {
        [] => {
            ui::warn("there is no device code from offload-build in what is bundled");
            Llvm::find(host)
        }
        // The usual choice comes first, since OFFLOAD_LLVM may name one of several of a version.
        [major] => Llvm::find(host)
            .ok()
            .filter(|llvm| llvm.version.major == *major)
            .map_or_else(|| Llvm::find_major(*major, host), Ok),
        [first, second, ..] => Err(Diagnostic::new(format!(
            "the programs were built with both LLVM {first} and LLVM {second}"
        ))
        .help("build them with one, or bundle them apart")),
    }
}
