//! How to get an LLVM on this system.

use crate::{Diagnostic, Llvm, Tool, portable, tool};
use std::path::Path;

pub(crate) const REINSTALL_PORTABLE: &str =
    "run `cargo offload setup --portable --remove`, then `cargo offload setup --portable`";

/// Whether this system installs Debian's packages.
pub fn has_apt() -> bool {
    which::which("apt-get").is_ok()
}

/// The Debian packages that make a major version complete.
pub fn packages(major: u32, runtime_package: String) -> Vec<String> {
    let tools = [Tool::Clang, Tool::Lld, Tool::Opt].map(|tool| tool.package(major));
    let mut packages = [
        &tools[..],
        &[format!("libomp-{major}-dev"), runtime_package],
    ]
    .concat();
    packages.dedup();
    packages
}

/// The Debian package that has libomptarget. Releases differ in where they keep LLVM 19's.
pub fn runtime_package(major: u32) -> String {
    let own = format!("liboffload-{major}-dev");
    let is_known = || {
        tool::output(Path::new("apt-cache"), &["pkgnames", &own])
            .is_ok_and(|names| names.trim() == own)
    };
    match major > Llvm::BASELINE || is_known() {
        true => own,
        false => format!("libomp-{major}-dev"),
    }
}

/// How to build with the portable toolchain.
pub fn use_portable() -> String {
    let is_installed = portable::prefix().is_some_and(|prefix| portable::is_at(&prefix));
    match is_installed {
        true => "set OFFLOAD_LLVM=portable".to_owned(),
        false => "run `cargo offload setup --portable`, and set OFFLOAD_LLVM=portable".to_owned(),
    }
}

/// How to get a complete LLVM, for which `packages` are missing.
pub(crate) fn install(major: u32, packages: &[String]) -> String {
    match has_apt() {
        true => format!(
            "run `cargo offload setup --llvm {major}` or `apt-get install {}`; without root, {}",
            packages.join(" "),
            use_portable()
        ),
        false => format!(
            "{}, or point OFFLOAD_LLVM at a complete LLVM",
            use_portable()
        ),
    }
}

/// How to get an LLVM of which nothing is installed.
pub(crate) fn install_all(major: u32) -> String {
    install(major, &packages(major, runtime_package(major)))
}

pub(crate) fn too_old(major: u32) -> Diagnostic {
    Diagnostic::new(format!(
        "LLVM {major} is too old: offload needs {} or later",
        Llvm::BASELINE
    ))
    .help(install_all(Llvm::BASELINE))
}
