//! Sanitizer, coverage and profiling flags. Most need a runtime of their own, which no GPU has, and
//! which only sometimes works in a `cpu` image.

use crate::config::Settings;
use offload_toolchain::{Diagnostic, Llvm, Result};
use std::path::PathBuf;

const COUNTERS: &str = "-fprofile-instr-generate";

/// The options of clang's own coverage, each without its value.
const COVERAGE: [&str; 7] = [
    COUNTERS,
    "-fcoverage-mapping",
    "-fcoverage-mcdc",
    "-fcoverage-compilation-dir",
    "-fcoverage-prefix-map",
    "-fprofile-list",
    "-fprofile-update",
];

/// How the names of UndefinedBehaviorSanitizer's checks start, for those that can trap.
const TRAPPING_CHECKS: [&str; 23] = [
    "alignment",
    "array-bounds",
    "bool",
    "bounds",
    "builtin",
    "enum",
    "float-",
    "function",
    "implicit-",
    "integer",
    "local-bounds",
    "nonnull-attribute",
    "null",
    "object-size",
    "pointer-overflow",
    "return",
    "shift",
    "signed-integer-overflow",
    "undefined",
    "unreachable",
    "unsigned-integer-overflow",
    "unsigned-shift-base",
    "vla-bound",
];

pub(super) fn is_for_it(flag: &str) -> bool {
    let prefixes = [
        "-fsanitize",
        "-fprofile-",
        "-fcs-profile-",
        "-ftest-coverage",
        "-fcoverage",
        "--coverage",
        "-coverage",
        "-pg",
    ];
    prefixes.iter().any(|prefix| flag.starts_with(prefix))
}

pub(super) fn counts_lines(flag: &str) -> bool {
    flag.split('=').next() == Some(COUNTERS)
}

/// Refuses the first of the devices' own flags that would not work on `cpu`.
pub(super) fn check(flags: &[&str], settings: &Settings) -> Result<()> {
    for flag in flags.iter().filter(|flag| is_for_it(flag)) {
        let (option, value) = flag.split_once('=').unwrap_or((flag, ""));
        let (cause, help) = match option {
            COUNTERS if settings.share.is_some() => (
                "the crates that import this library's shared code would get counters that they cannot link",
                "leave `share` out of the build that measures coverage".to_owned(),
            ),
            _ if COVERAGE.contains(&option) => continue,
            "-fsanitize-trap" | "-fsanitize-ignorelist" => continue,
            "-fsanitize" => match value.split(',').find_map(|name| obstacle(name, flags)) {
                Some(obstacle) => obstacle,
                None => continue,
            },
            _ if option.starts_with("-fsanitize") => (NO_RUNTIME, SANITIZE.to_owned()),
            "-pg" => (
                "gprof sees no code that a program loads as it runs",
                "remove it, and time the kernels with `cargo offload profile`".to_owned(),
            ),
            _ if option.contains("-use") || option.contains("-sample-") => (
                "device code cannot be optimised from a profile",
                "give it to `host_flag` instead".to_owned(),
            ),
            _ => (
                "only clang's source-based coverage works in device code",
                format!("give `device_flag` `{COUNTERS}` and `-fcoverage-mapping` instead"),
            ),
        };
        let message = format!("the device flag {flag:?} cannot be used: {cause}");
        return Err(Diagnostic::new(message).help(help));
    }
    Ok(())
}

const NO_RUNTIME: &str =
    "it needs a sanitizer's runtime, which a device's image cannot bring along";
const SANITIZE: &str = "remove it, and run `cargo offload sanitize -- cargo test`";

/// Why a sanitizer cannot work beside these flags, and what to do.
fn obstacle(name: &str, flags: &[&str]) -> Option<(&'static str, String)> {
    if !TRAPPING_CHECKS.iter().any(|check| name.starts_with(check)) {
        return Some((NO_RUNTIME, SANITIZE.to_owned()));
    }
    let traps = |flag: &&str| match flag.split_once('=') {
        Some(("-fsanitize-trap", list)) => list.split(',').any(|one| one == name || one == "all"),
        _ => *flag == "-fsanitize-trap",
    };
    let help =
        "also give `device_flag` `-fsanitize-trap=all`, which stops the program at a failed check";
    (!flags.iter().any(traps)).then(|| (NO_RUNTIME, help.to_owned()))
}

/// The library that writes the counts, in either of the layouts that LLVM is installed in.
pub(super) fn profile_runtime(llvm: &Llvm) -> Result<PathBuf> {
    let dir = llvm.resource_dir.join("lib");
    let processor = llvm.host.processor();
    let by_system = dir.join(format!("linux/libclang_rt.profile-{processor}.a"));
    let by_triple = dir.read_dir().into_iter().flatten().flatten();
    let by_triple = by_triple
        .filter(|entry| llvm.host.is(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path().join("libclang_rt.profile.a"));
    let found = by_triple.chain([by_system]).find(|path| path.is_file());
    found.ok_or_else(|| {
        Diagnostic::new(format!(
            "`{COUNTERS}` needs clang's profile runtime, and {} has none",
            dir.display()
        ))
        .help(format!(
            "install libclang-rt-{}-dev, or this LLVM's compiler-rt",
            llvm.version.major
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::made_up;

    #[test]
    fn a_missing_profile_runtime_names_its_package() {
        let error = profile_runtime(&made_up::context("/p").llvm).unwrap_err();
        assert!(error.to_string().contains("install libclang-rt-19-dev"));
    }
}
