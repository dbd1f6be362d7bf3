//! The shape of offload-build, as the architecture page gives it.

use offload_tests::{root, run};
use std::fs;
use std::path::Path;
use std::process::Command;

/// From the top down. The modules of one row do not use each other.
const LAYERS: [&[&str]; 7] = [
    &["builder"],
    &["compile"],
    &["publish"],
    &["pipeline"],
    &["resolve"],
    &["config"],
    &["engine", "error", "ir"],
];

/// Each file under a module, with its code but not its comments or its tests.
fn code_of(path: &Path) -> Vec<(String, String)> {
    if let Ok(entries) = fs::read_dir(path) {
        return Vec::from_iter(entries.flat_map(|entry| code_of(&entry.unwrap().path())));
    }
    let path = path.with_extension("rs");
    // The files in `root` are device code.
    if path.ends_with("tests.rs") || path.parent().unwrap().ends_with("root") || !path.exists() {
        return Vec::new();
    }
    let text = fs::read_to_string(&path).unwrap();
    let lines = text
        .split("#[cfg(test)]\nmod tests")
        .next()
        .unwrap()
        .lines();
    let code = lines.filter(|line| !line.trim_start().starts_with("//"));
    vec![(path.display().to_string(), Vec::from_iter(code).join("\n"))]
}

fn module(name: &str) -> Vec<(String, String)> {
    let files = code_of(&root().join("offload-build/src").join(name));
    assert!(!files.is_empty(), "there is no `{name}`");
    files
}

/// The names that follow `crate::`, alone or in braces.
fn roots_used(code: &str) -> Vec<String> {
    let first_word = |text: &str| {
        String::from_iter(
            text.trim()
                .chars()
                .take_while(|c| c.is_alphanumeric() || *c == '_'),
        )
    };
    let code = code.replace("_crate::", "");
    let names = code
        .split("crate::")
        .skip(1)
        .flat_map(|rest| match rest.strip_prefix('{') {
            Some(list) => list.split('}').next().unwrap().split(',').collect(),
            None => vec![rest],
        });
    names
        .map(first_word)
        .filter(|name| !name.is_empty())
        .collect()
}

#[test]
fn a_layer_uses_only_those_below_it() {
    let lib = fs::read_to_string(root().join("offload-build/src/lib.rs")).unwrap();
    for name in lib
        .lines()
        .filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';'))
    {
        assert!(LAYERS.concat().contains(&name), "`{name}` is in no layer");
    }
    for (row, names) in LAYERS.iter().enumerate() {
        let below = LAYERS[row + 1..].concat();
        for name in *names {
            for (path, code) in module(name) {
                for used in roots_used(&code) {
                    assert!(
                        used == *name || below.contains(&&*used),
                        "{path} uses `{used}`"
                    );
                }
                let is_top = [".rs", "/mod.rs"]
                    .iter()
                    .any(|ending| path.ends_with(&format!("src/{name}{ending}")));
                assert!(
                    !code.contains(if is_top { "super::" } else { "super::super::" }),
                    "{path} goes round `crate::`"
                );
            }
        }
    }
}

/// offload-build's own tests show that planning does no I/O. This covers the steps.
#[test]
fn a_step_reaches_files_and_processes_only_through_its_job() {
    let ways = [
        "fs::",
        "process::",
        "Command",
        "env::",
        "libc::",
        "std::io",
        ".exists()",
        ".is_file()",
        ".is_dir()",
        ".canonicalize()",
        ".read_dir()",
        ".metadata()",
        "Rustc::find",
        "Cuda::find",
        "build_core",
        "engine::read",
    ];
    for (path, code) in [module("pipeline"), module("ir")].concat() {
        let code = code.replace("libc::memmem", "");
        assert_eq!(ways.iter().find(|way| code.contains(*way)), None, "{path}");
    }
}

#[test]
fn the_cache_s_fingerprint_covers_every_internal_crate() {
    let (dir, package) = (tempfile::tempdir().unwrap(), root().join("offload-build"));
    let script = dir.path().join("script");
    run(Command::new("rustc")
        .env("CARGO_PKG_VERSION", "1.0.0")
        .args(["--edition=2024", "-o"])
        .args([&script, &package.join("build.rs")]))
    .ok();
    let manifest = fs::read_to_string(package.join("Cargo.toml")).unwrap();
    let names = manifest.lines().filter(|line| line.starts_with("offload-"));
    let names = names.map(|line| line.split(['.', ' ']).next().unwrap());
    let mut fingerprints = Vec::new();
    for name in ["offload-build"].into_iter().chain(names) {
        let sources = dir.path().join(name).join("src");
        fs::create_dir_all(&sources).unwrap();
        for text in ["old", "new"] {
            fs::write(sources.join("lib.rs"), text).unwrap();
            let printed = run(Command::new(&script).current_dir(dir.path().join("offload-build")))
                .ok()
                .stdout;
            assert!(!fingerprints.contains(&printed), "{name} is left out");
            fingerprints.push(printed);
        }
    }
    assert!(fingerprints.len() >= 8);
}
