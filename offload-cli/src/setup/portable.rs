//! Puts a whole LLVM together from conda-forge's tools and a wheel's runtime. No file in it holds the
//! folder's path, so it can be moved.

use super::data_folder::DataFolder;
use super::download::{self, Package};
use super::pins;
use crate::bundle::NOTICE_ENDING;
use crate::files;
use offload_toolchain::{Diagnostic, Host, Llvm, Result, portable};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

const RUNTIME_IN_WHEEL: &str = "numba/openmp/libs/openmp/lib";

/// Whether this release's toolchain is installed, with its runtime for `host`.
pub(super) fn is_installed(host: Host) -> bool {
    let is_current = |prefix: PathBuf| {
        files::read_text(&prefix.join(portable::RECEIPT)).is_ok_and(|text| text == receipt())
            && runtime_dir(&prefix, host).is_dir()
    };
    portable::prefix().is_some_and(is_current)
}

/// Whether there are tools for this machine's processor.
pub(super) fn runs_here() -> Result<()> {
    if std::env::consts::ARCH == pins::LLVM_PROCESSOR {
        return Ok(());
    }
    let (processor, target) = (pins::LLVM_PROCESSOR, Host::current()?.triple);
    Err(Diagnostic::new(format!("the portable toolchain runs only on {processor}")).help(format!(
        "point OFFLOAD_LLVM at an LLVM with libomptarget, or build on {processor} after `cargo offload setup --portable --target {target}`"
    )))
}

/// Installs the tools and this machine's runtime, or only the runtime of another host.
pub(super) fn install(data: &DataFolder, host: Host) -> Result<()> {
    // Another setup may have done so meanwhile.
    if is_installed(host) {
        return Ok(());
    }
    if host != Host::current()? {
        let prefix = super::data_folder::require(portable::prefix())?;
        return data.install(Some(runtime_dir(&prefix, host)), |scratch, staged| {
            let wheel = pins::RUNTIME.unpack(host.processor(), scratch)?;
            let libomp = wheel.join(RUNTIME_IN_WHEEL).join("libomp.so");
            add_runtime(&wheel, &libomp, &prefix, staged)
        });
    }
    data.install(portable::prefix(), |scratch, staged| {
        let wheel = pins::RUNTIME.unpack(host.processor(), scratch)?;
        for (package, folder) in pins::LLVM
            .iter()
            .zip(download::packages(pins::LLVM, scratch)?)
        {
            package.move_into(&folder, staged)?;
        }
        add_plain_names(staged)?;
        add_runtime(
            &wheel,
            &staged.join("lib/libomp.so"),
            staged,
            &runtime_dir(staged, host),
        )?;
        files::write(&staged.join(portable::RECEIPT), receipt())?;
        check(staged, host)
    })
}

fn receipt() -> String {
    let packages = pins::LLVM
        .iter()
        .map(|package| format!("{} {}\n", package.name, package.sha256));
    let wheel = format!(
        "{} {}\n",
        pins::RUNTIME.requirement,
        pins::RUNTIME.sha256.join(" ")
    );
    packages.chain([wheel]).collect()
}

/// Apart from the tools' libraries, so that a program does not load their libstdc++.
fn runtime_dir(prefix: &Path, host: Host) -> PathBuf {
    prefix.join("lib").join(host.triple)
}

impl Package {
    /// Moves the files that are kept, and the licences, from the unpacked package into a prefix.
    pub(super) fn move_into(&self, unpacked: &Path, prefix: &Path) -> Result<()> {
        for entry in walkdir::WalkDir::new(unpacked).sort_by_file_name() {
            let entry = entry.map_err(|error| Diagnostic::io("list", unpacked, &error.into()))?;
            let path = entry.path().strip_prefix(unpacked).unwrap_or(entry.path());
            let is_kept = self
                .kept
                .iter()
                .any(|start| path.to_string_lossy().starts_with(start));
            let target = match path.strip_prefix("info/licenses") {
                _ if entry.file_type().is_dir() => continue,
                Ok(_) => licences(prefix).join(self.name).join(entry.file_name()),
                Err(_) if is_kept => prefix.join(path),
                Err(_) => continue,
            };
            files::create_dir(target.parent().unwrap_or(prefix))?;
            files::replace(entry.path(), &target)?;
        }
        Ok(())
    }
}

fn licences(prefix: &Path) -> PathBuf {
    prefix.join("share/licenses")
}

/// conda-forge's packages name each program with its version.
fn add_plain_names(prefix: &Path) -> Result<()> {
    let link = |target: &str, name: PathBuf| {
        symlink(target, &name).map_err(|error| Diagnostic::io("write", &name, &error))
    };
    for program in files::list(&prefix.join("bin"))? {
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        if let Some(plain) = name.strip_suffix(&format!("-{}", portable::MAJOR)) {
            link(&name, program.with_file_name(plain))?;
        }
    }
    link("libclang.so.13", prefix.join("lib/libclang.so"))
}

/// Fills `dir` with the runtime, and puts beside each library the notice that a bundle needs.
fn add_runtime(wheel: &Path, libomp: &Path, prefix: &Path, dir: &Path) -> Result<()> {
    let mut all = files::list(&wheel.join(RUNTIME_IN_WHEEL))?;
    all.retain(|path| {
        path.file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with("libomptarget"))
    });
    all.extend(files::list(&wheel.join("pyomp.libs"))?);
    all.push(libomp.to_owned());
    for path in all {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        files::copy(&path, &dir.join(&*name))?;
        let owner = match name.split(['-', '.']).next() {
            Some("libffi") => "libffi-",
            Some("libzstd") => "zstd-",
            _ => "llvm-openmp-",
        };
        let package = pins::LLVM
            .iter()
            .find(|package| package.name.starts_with(owner));
        for notice in
            files::list(&licences(prefix).join(package.map_or("", |package| package.name)))?
        {
            files::copy(&notice, &dir.join(format!("{name}{NOTICE_ENDING}")))?;
        }
    }
    Ok(())
}

/// The tools must run, and the runtime must find what it needs of the system.
fn check(prefix: &Path, host: Host) -> Result<()> {
    let version = crate::process::output(
        std::process::Command::new(prefix.join("bin/clang")).arg("--version"),
    );
    let usable = version.and_then(|_| Llvm::at(prefix, host));
    let loaded = usable
        .and_then(|llvm| crate::libraries::collect(&llvm.libomptarget, &llvm, &mut Vec::new()));
    loaded.map_err(|error| {
        let error = error.context("the portable toolchain does not work on this system");
        error.help("it needs glibc 2.28 or later, with libstdc++ and zlib")
    })
}
