//! What the inner Cargo is told, so that it builds Rust as the outer one would.

use crate::engine::Invocation;
use crate::resolve::rust::{Files, RustCode};
use offload_toolchain::Arch;
use std::panic;
use std::sync::LazyLock;
use toml::{Table, toml};

/// The package that depends on all of the user's crates, and its library.
pub(super) const ROOT: &str = "offload_device_code";
/// The folder of the package that is made of the library's files.
pub(super) const FILES: &str = "files";
/// With a name of its own, the profile is out of reach of the user's settings.
pub(super) const PROFILE: &str = "device";

/// Leaves the variables where `rustc.sh` finds them.
pub(super) fn with_variables(cargo: Invocation, files: &Files) -> Invocation {
    let names = Vec::from_iter(files.variables.keys().map(String::as_str)).join(" ");
    let cargo = cargo.env("OFFLOAD_OWN_NAMES", Some(&names));
    (files.variables.iter()).fold(cargo, |cargo, (name, value)| {
        cargo.env(&format!("OFFLOAD_OWN_{name}"), Some(value))
    })
}

/// Any other `cfg` may be one that the build script sets, for the program alone.
pub(super) fn only_known_cfgs(rustflags: &[String]) -> Table {
    let given = (rustflags.iter()).filter_map(|it| it.strip_prefix("--cfg=")?.split('=').next());
    let known = given.chain(["feature", "target_arch", "target_feature", "target_os"]);
    let known = Vec::from_iter(known.map(|name| format!("cfg({name}, values(any()))")));
    toml! { rust = { unexpected_cfgs = { level = "deny", check-cfg = known } } }
}

/// The program's `--cfg` flags, and for its own processor, what it says of that.
pub(super) fn inherited_flags(rustflags: &[String], arch: Arch) -> Vec<String> {
    let mut kept = Vec::new();
    let mut flags = rustflags.iter();
    while let Some(flag) = flags.next() {
        let flag = match flag.as_str() {
            "--cfg" | "--sysroot" => format!("{flag}={}", flags.next().map_or("", String::as_str)),
            "-C" | "--codegen" => format!("-C{}", flags.next().map_or("", String::as_str)),
            _ => flag.replacen("--codegen=", "-C", 1),
        };
        let starts = |prefix: &str| flag.replace('_', "-").starts_with(prefix);
        let is_for_cpu = ["-Ctarget-cpu=", "-Ctarget-feature=", "--sysroot="]
            .into_iter()
            .any(starts);
        let is_for_all = ["--cfg=", "-Coverflow-checks", "-Cdebug-assertions"]
            .into_iter()
            .any(starts);
        if is_for_all || is_for_cpu && !arch.is_gpu() {
            kept.push(flag);
        }
    }
    kept
}

/// Cargo does not tell a build script of this setting, but compiles it with the profile's.
fn has_overflow_checks() -> bool {
    static ANSWER: LazyLock<bool> = LazyLock::new(|| {
        let hook = panic::take_hook();
        panic::set_hook(Box::new(|_| {}));
        let sum = panic::catch_unwind(|| std::hint::black_box(u8::MAX) + 1);
        panic::set_hook(hook);
        sum.is_err()
    });
    *ANSWER
}

pub(super) fn root_manifest(code: &RustCode, has_debug_info: bool, level: u8) -> Table {
    let dependencies = Table::from_iter(code.packages.iter().map(|package| {
        let (path, features) = (
            (package.files.as_ref())
                .map_or(package.dir.display().to_string(), |_| FILES.to_owned()),
            package.settings.features.clone(),
        );
        let defaults = package.settings.default_features;
        (
            package.name.clone(),
            toml! { path = path  default-features = defaults  features = features }.into(),
        )
    }));
    let patches = code
        .workspace
        .as_ref()
        .map(|workspace| workspace.patches.clone())
        .unwrap_or_default();
    let debug = if has_debug_info { "full" } else { "none" };
    let assertions = code.has_debug_assertions;
    let overflows = assertions || has_overflow_checks();
    toml! {
        dependencies = dependencies
        patch = patches
        workspace = { exclude = [FILES] }
        package = { name = ROOT, edition = "2024" }
        lib = { path = "lib.rs", crate-type = ["staticlib"] }

        [profile.device]
        inherits = "release"
        opt-level = level
        lto = "fat"
        codegen-units = 1
        panic = "abort"
        incremental = false
        strip = false
        split-debuginfo = "off"
        debug = debug
        // Arithmetic that panics in the program panics on the device too. The panic handler has no
        // such checks, or it would call itself, and a GPU could not bound its stack.
        package = { "*" = { debug-assertions = assertions, overflow-checks = overflows } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_inherits_no_flag_of_the_processor() {
        let flags = "-C target-cpu=native --cfg fast -Clink-arg=-s --codegen=target_feature=+fma -Dwarnings";
        let flags = Vec::from_iter(flags.split(' ').map(String::from));
        assert_eq!(
            inherited_flags(&flags, Arch::CPU),
            ["-Ctarget-cpu=native", "--cfg=fast", "-Ctarget_feature=+fma"]
        );
        assert_eq!(
            inherited_flags(&flags, "sm_90".parse().unwrap()),
            ["--cfg=fast"]
        );
    }
}
