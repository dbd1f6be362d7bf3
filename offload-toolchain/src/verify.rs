//! Checks that an LLVM is complete, and finds its parts.

use crate::{Candidate, Diagnostic, Host, Llvm, Result, Tool, Version, advice, env, tool};
use std::path::{Path, PathBuf};

const SYSROOT: &str = "OFFLOAD_SYSROOT";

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

        let (has_tools, sysroot) = (missing.is_empty(), sysroot(host)?);
        let lib_dirs = library_dirs(&self.prefix, Host::current().unwrap_or(host));
        let system_dirs = system_library_dirs(host, sysroot.as_deref());
        let runtime_dirs = match host.is_foreign() {
            true => [
                &self.foreign_dirs(host, sysroot.as_deref())[..],
                &system_dirs,
            ]
            .concat(),
            false => lib_dirs.clone(),
        };
        let all_dirs = [&runtime_dirs[..], &system_dirs].concat();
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
        let libomptarget = first(&runtime_dirs, &runtime_names);
        let libomp = first(&all_dirs, &["libomp.so.5", "libomp.so"]);
        if host.is_foreign() && has_tools && (libomptarget.is_none() || libomp.is_none()) {
            return Err(self.lacks_foreign_runtime(host, sysroot.as_deref()));
        }
        // Asking which package has it takes a moment.
        let runtime_package = (libomptarget.is_none()).then(|| advice::runtime_package(major));
        let llvm = Llvm {
            host,
            version: self.version,
            prefix: self.prefix.clone(),
            libomptarget: need(&runtime, runtime_package.unwrap_or_default(), libomptarget),
            libomp: need("libomp.so", omp_package.clone(), libomp),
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
            sysroot,
        };
        if missing.is_empty() {
            Ok(llvm)
        } else {
            Err(self.incomplete(missing))
        }
    }

    /// Where another host's runtime may be: in a folder for its triple, or in the sysroot's own LLVM.
    fn foreign_dirs(&self, host: Host, sysroot: Option<&Path>) -> Vec<PathBuf> {
        let major = self.version.major;
        let prefixes = [
            self.prefix
                .strip_prefix("/")
                .unwrap_or(&self.prefix)
                .to_owned(),
            format!("usr/lib/llvm-{major}").into(),
            format!("usr/lib64/llvm{major}").into(),
        ];
        let in_sysroot = sysroot.into_iter().flat_map(|root| {
            (prefixes.iter()).flat_map(move |prefix| library_dirs(&root.join(prefix), host))
        });
        let own = ["lib", "lib64"].map(|lib| self.prefix.join(lib).join(host.triple));
        own.into_iter().chain(in_sysroot).collect()
    }

    fn lacks_foreign_runtime(&self, host: Host, sysroot: Option<&Path>) -> Diagnostic {
        let (major, triple) = (self.version.major, host.triple);
        let error = Diagnostic::new(format!("LLVM {major} has no offload runtime for {triple}"));
        let error = match sysroot {
            Some(dir) => error.note(format!(
                "{} lacks its libomptarget or libomp",
                dir.display()
            )),
            None => error,
        };
        error.help(format!(
            "run `cargo offload setup --portable --target {triple}` and set OFFLOAD_LLVM=portable, \
             or set {SYSROOT} to a folder with that system's files, LLVM {major}'s runtime among them"
        ))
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

/// It serves only a foreign host, so that what Cargo builds for this machine beside it is left alone.
fn sysroot(host: Host) -> Result<Option<PathBuf>> {
    let Some(dir) = host.is_foreign().then(|| env::var(SYSROOT)).flatten() else {
        return Ok(None);
    };
    let dir = Path::new(&dir);
    let real = dir.canonicalize().ok();
    match real.filter(|real| dir.is_absolute() && real.join("usr/include").is_dir()) {
        Some(real) => Ok(Some(real)),
        None => Err(
            Diagnostic::new(format!("there is no sysroot at {}", dir.display())).help(format!(
                "set {SYSROOT} to the absolute path of the folder that holds usr/include for {}",
                host.triple
            )),
        ),
    }
}

fn library_dirs(prefix: &Path, host: Host) -> Vec<PathBuf> {
    let dirs = ["lib", "lib64"].map(|lib| prefix.join(lib));
    dirs.map(|dir| [dir.join(host.triple), dir]).concat()
}

pub(crate) fn system_library_dirs(host: Host, sysroot: Option<&Path>) -> Vec<PathBuf> {
    let multiarch = host.multiarch;
    let mut dirs = vec![format!("usr/lib/{multiarch}"), format!("lib/{multiarch}")];
    match sysroot.is_none() && host.is_foreign() {
        // Debian's cross compilers keep theirs here.
        true => dirs.push(format!("usr/{multiarch}/lib")),
        false => dirs.extend(["usr/lib64", "lib64"].map(String::from)),
    }
    let root = sysroot.unwrap_or(Path::new("/"));
    dirs.iter().map(|dir| root.join(dir)).collect()
}

fn first(dirs: &[PathBuf], names: &[impl AsRef<Path>]) -> Option<PathBuf> {
    dirs.iter()
        .flat_map(|dir| names.iter().map(|name| dir.join(name)))
        .find(|path| path.exists())
}
