//! Looks for LLVM installations, verifies them, and chooses one.

use crate::{Backend, Diagnostic, Host, Llvm, Result, Tool, Version, env, tool};
use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

/// A folder that holds some of an LLVM.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The folder that holds `bin`.
    pub prefix: PathBuf,
    /// The version of its first tool.
    pub version: Version,
}

impl Llvm {
    /// The LLVM that `OFFLOAD_LLVM` names. Without it, a complete one: for preference one that can
    /// build for GPUs, then the newest.
    pub fn find(host: Host) -> Result<Self> {
        let Some(wanted) = env::var("OFFLOAD_LLVM") else {
            return choose(candidates(), host, None);
        };
        let setting = format!("OFFLOAD_LLVM={}", wanted.display());
        match wanted.to_str().and_then(|text| text.trim().parse().ok()) {
            Some(major) => Self::find_major(major, host),
            None => Self::at(Path::new(&wanted), host),
        }
        .map_err(|error| error.note(format!("asked for by {setting}")))
    }

    /// A complete LLVM of one major version.
    pub fn find_major(major: u32, host: Host) -> Result<Self> {
        choose(candidates(), host, Some(major))
    }

    /// The LLVM that is installed under `prefix`.
    pub fn at(prefix: &Path, host: Host) -> Result<Self> {
        // Each build script runs in another folder, so a relative path would mean several things.
        let candidate = prefix
            .is_absolute()
            .then(|| Candidate::at(prefix))
            .flatten();
        let not_llvm = || {
            Diagnostic::new(format!("there is no LLVM at {}", prefix.display())).help(
                "set OFFLOAD_LLVM to a major version, such as 19, or to the absolute path of the folder that holds bin/clang",
            )
        };
        candidate.ok_or_else(not_llvm)?.verify(host)
    }
}

/// Every LLVM on `PATH` or in a usual place, complete or not, newest first.
pub fn candidates() -> Vec<Candidate> {
    let is_clang = |name: &str| {
        name.strip_prefix("clang").is_some_and(|rest| {
            rest.trim_start_matches('-')
                .chars()
                .all(|c| c.is_ascii_digit())
        })
    };
    let on_path = env::search_path()
        .into_iter()
        .flat_map(|dir| entries(&dir, is_clang))
        .filter_map(|clang| Some(clang.canonicalize().ok()?.parent()?.parent()?.to_owned()));
    let usual = [
        "/usr/lib",
        "/usr/lib64",
        "/usr/lib/llvm",
        "/usr/local",
        "/opt",
    ]
    .into_iter()
    .flat_map(|dir| {
        entries(Path::new(dir), |name| {
            name.starts_with("llvm") || name.parse::<u32>().is_ok()
        })
    });
    let mut prefixes = Vec::new();
    for prefix in on_path
        .chain(usual)
        .filter_map(|prefix| prefix.canonicalize().ok())
    {
        if !prefixes.contains(&prefix) {
            prefixes.push(prefix);
        }
    }
    let mut found: Vec<_> = prefixes
        .iter()
        .filter_map(|prefix| Candidate::at(prefix))
        .collect();
    found.sort_by_key(|candidate| Reverse(candidate.version));
    found
}

fn choose(all: Vec<Candidate>, host: Host, major: Option<u32>) -> Result<Llvm> {
    let wanted = major.unwrap_or(Llvm::BASELINE);
    if wanted < Llvm::BASELINE {
        return Err(too_old(wanted));
    }
    let fits = |found: u32| major.map_or(found >= Llvm::BASELINE, |major| major == found);
    let (mut complete, mut failure) = (Vec::new(), None);
    for candidate in all.iter().filter(|candidate| fits(candidate.version.major)) {
        match candidate.verify(host) {
            Ok(llvm) => complete.push(llvm),
            Err(error) => failure = Some(error),
        }
    }
    let lacks_gpus = |llvm: &Llvm| {
        ![Backend::Nvidia, Backend::Amd]
            .iter()
            .any(|gpus| llvm.has_device_runtime(*gpus))
    };
    complete.into_iter().min_by_key(lacks_gpus).ok_or_else(|| {
        failure.unwrap_or_else(|| {
            let later = if major.is_none() { " or later" } else { "" };
            let mut error = Diagnostic::new(format!("cannot find LLVM {wanted}{later}"));
            error.notes.extend(all.iter().map(|other| {
                format!("found LLVM {} in {}", other.version, other.prefix.display())
            }));
            error.help(install_help(wanted, &Llvm::packages(wanted)))
        })
    })
}

fn too_old(major: u32) -> Diagnostic {
    Diagnostic::new(format!(
        "LLVM {major} is too old: offload needs {} or later",
        Llvm::BASELINE
    ))
    .help(install_help(
        Llvm::BASELINE,
        &Llvm::packages(Llvm::BASELINE),
    ))
}

fn install_help(major: u32, packages: &[String]) -> String {
    format!(
        "run `cargo offload setup --llvm {major}` or `apt-get install {}`, or point OFFLOAD_LLVM at a complete LLVM",
        packages.join(" ")
    )
}

impl Candidate {
    /// The path that a tool would have.
    pub fn tool(&self, tool: Tool) -> PathBuf {
        self.prefix.join("bin").join(tool.file_name())
    }

    pub(crate) fn at(prefix: &Path) -> Option<Self> {
        let version = Tool::ALL
            .iter()
            .find_map(|tool| tool::version(&prefix.join("bin").join(tool.file_name())).ok())?;
        Some(Self {
            prefix: prefix.to_owned(),
            version,
        })
    }

    /// Checks that every piece is there and of one version. The error names all that are missing.
    pub fn verify(&self, host: Host) -> Result<Llvm> {
        let Version { major, minor, .. } = self.version;
        if major < Llvm::BASELINE {
            return Err(too_old(major).note(format!("found in {}", self.prefix.display())));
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
        let resource_dir = first(&lib_dirs, &[format!("clang/{major}")]);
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
        let llvm = Llvm {
            host,
            version: self.version,
            prefix: self.prefix.clone(),
            libomptarget: need(
                &runtime,
                Llvm::runtime_package(major),
                first(&lib_dirs, &runtime_names),
            ),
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

    fn check_version(&self, program: &Path) -> Result<()> {
        let reinstall = format!(
            "reinstall LLVM {}, or point OFFLOAD_LLVM at another",
            self.version.major
        );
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
        error.notes.extend(
            missing
                .iter()
                .map(|(piece, package)| format!("{piece} is missing (package {package})")),
        );
        let mut packages: Vec<_> = missing.into_iter().map(|(_, package)| package).collect();
        packages.sort();
        packages.dedup();
        error.help(install_help(self.version.major, &packages))
    }
}

fn first(dirs: &[PathBuf], names: &[impl AsRef<Path>]) -> Option<PathBuf> {
    dirs.iter()
        .flat_map(|dir| names.iter().map(|name| dir.join(name)))
        .find(|path| path.exists())
}

/// The entries of a folder whose names pass `wanted`, sorted.
pub(crate) fn entries(dir: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let all = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut found: Vec<_> = all
        .filter(|entry| entry.file_name().to_str().is_some_and(&wanted))
        .map(|entry| entry.path())
        .collect();
    found.sort();
    found
}
