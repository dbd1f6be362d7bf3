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
    match major > Llvm::BASELINE || known_packages(&own).contains(&own) {
        true => own,
        false => format!("libomp-{major}-dev"),
    }
}

/// The Debian package that has AMD's device libraries. Newer releases have them only for some LLVMs.
pub fn rocm_package(major: u32) -> Option<String> {
    let plain = "rocm-device-libs".to_owned();
    let (own, known) = (format!("{plain}-{major}"), known_packages(&plain));
    if known.contains(&own) {
        return Some(own);
    }
    // There may be no package lists yet.
    (known.is_empty() || known.contains(&plain)).then_some(plain)
}

fn known_packages(start: &str) -> Vec<String> {
    let names = tool::output(Path::new("apt-cache"), &["pkgnames", start]).unwrap_or_default();
    names.lines().map(str::to_owned).collect()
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
