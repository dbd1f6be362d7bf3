//! Checks that an LLVM is complete, and finds its parts.

use crate::{Candidate, Diagnostic, Host, Llvm, Result, Tool, Version, advice, tool};
use std::path::{Path, PathBuf};

impl Candidate {
    /// Checks that every piece is there and of one version. The error names all that are missing.
    pub fn verify(&self, host: Host) -> Result<Llvm> {
        let Version { major, minor, .. } = self.version;
        if major < Llvm::BASELINE {
            return Err(advice::too_old(major).note(format!("found in {}", self.prefix.display())));
        }
        let mut missing = Vec::new();
        for tool in Tool::ALL {
            let path = self.tool(tool);
            if path.is_file() {
                self.check_version(&path)?;
            } else {
                missing.push((format!("bin/{}", tool.file_name()), tool.package(major)));
            }
        }

        let lib_dirs = ["lib", "lib64"]
            .map(|lib| self.prefix.join(lib))
            .map(|dir| [dir.join(host.triple), dir])
            .concat();
        let system_dirs = [
            Path::new("/usr/lib").join(host.multiarch),
            "/usr/lib64".into(),
        ];
        let all_dirs = [&lib_dirs[..], &system_dirs].concat();
        let resource_dir = self.resource_dir();
        let mut include_dirs = Vec::from_iter(resource_dir.iter().map(|dir| dir.join("include")));
        include_dirs.extend(Llvm::unpacked_omp_include(major));

        let mut need = |piece: &str, package: String, found: Option<PathBuf>| {
            if found.is_none() {
                missing.push((piece.to_owned(), package));
            }
            found.unwrap_or_default()
        };
        let runtime = format!("libomptarget.so.{major}.{minor}");
        let runtime_names = [
            runtime.clone(),
            format!("{runtime}git"),
            format!("libomptarget.so.{major}"),
        ];
        let libclang_names = [
            format!("libclang-{major}.so.1"),
            format!("libclang.so.{major}.{minor}"),
            "libclang.so".into(),
        ];
        let omp_package = format!("libomp-{major}-dev");
        let omp_include = include_dirs
            .into_iter()
            .find(|dir| dir.join("omp.h").is_file());
        let libomptarget = first(&lib_dirs, &runtime_names);
        // Asking which package has it takes a moment.
        let runtime_package = (libomptarget.is_none()).then(|| advice::runtime_package(major));
        let llvm = Llvm {
            host,
            version: self.version,
            prefix: self.prefix.clone(),
            libomptarget: need(&runtime, runtime_package.unwrap_or_default(), libomptarget),
            libomp: need(
                "libomp.so",
                omp_package.clone(),
                first(&all_dirs, &["libomp.so.5", "libomp.so"]),
            ),
            libclang: need(
                "libclang",
                format!("libclang1-{major}"),
                first(&lib_dirs, &libclang_names),
            ),
            resource_dir: need(
                "clang's headers",
                format!("libclang-common-{major}-dev"),
                resource_dir,
            ),
            omp_include: need("omp.h", omp_package, omp_include),
        };
        if missing.is_empty() {
            Ok(llvm)
        } else {
            Err(self.incomplete(missing))
        }
    }

    /// Some distributions keep it outside the prefix.
    fn resource_dir(&self) -> Option<PathBuf> {
        let answer = tool::output(&self.tool(Tool::Clang), &["-print-resource-dir"]).ok()?;
        let dir = Path::new(answer.lines().next()?).canonicalize().ok()?;
        dir.join("include/stddef.h").is_file().then_some(dir)
    }

    fn check_version(&self, program: &Path) -> Result<()> {
        let reinstall = match self.is_portable() {
            true => advice::REINSTALL_PORTABLE.to_owned(),
            false => format!(
                "reinstall LLVM {}, or point OFFLOAD_LLVM at another",
                self.version.major
            ),
        };
        let found = tool::version(program).map_err(|error| error.help(&reinstall))?;
        if found.major == self.version.major {
            return Ok(());
        }
        Err(Diagnostic::new(format!(
            "the tools in {} are from different LLVM versions",
            self.prefix.display()
        ))
        .note(format!(
            "{} is version {found}, not {}",
            program.display(),
            self.version
        ))
        .help(reinstall))
    }

    fn incomplete(&self, missing: Vec<(String, String)>) -> Diagnostic {
        let mut error = Diagnostic::new(format!(
            "LLVM {} in {} is incomplete",
            self.version,
            self.prefix.display()
        ));
        let has_packages = advice::has_apt() && !self.is_portable();
        error
            .notes
            .extend(missing.iter().map(|(piece, package)| match has_packages {
                true => format!("{piece} is missing (package {package})"),
                false => format!("{piece} is missing"),
            }));
        if self.is_portable() {
            return error.help(advice::REINSTALL_PORTABLE);
        }
        let mut packages: Vec<_> = missing.into_iter().map(|(_, package)| package).collect();
        packages.sort();
        packages.dedup();
        error.help(advice::install(self.version.major, &packages))
    }
}

fn first(dirs: &[PathBuf], names: &[impl AsRef<Path>]) -> Option<PathBuf> {
    dirs.iter()
        .flat_map(|dir| names.iter().map(|name| dir.join(name)))
        .find(|path| path.exists())
}
