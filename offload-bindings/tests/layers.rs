//! The model knows no other part of the crate, and the checks and the emitter know no reader.

use std::fs;
use std::path::Path;

/// Each part, and the others that it may use.
const LAYERS: [(&str, &[&str]); 4] = [
    ("model", &[]),
    ("check", &["model"]),
    ("emit", &["model"]),
    ("read", &["model", "check"]),
];

/// Generated code finds these through `super`.
const IN_GENERATED_CODE: [&str; 3] = ["__offload", "__wrappers", "sys"];

/// The names at the crate's root that `code` reaches, from `depth` modules below that root.
fn root_names(code: &str, depth: usize) -> Vec<&str> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut paths = Vec::from_iter(code.split("crate::").skip(1));
    paths.extend(code.split(&"super::".repeat(depth)).skip(1));
    // A group or a glob gives an empty name, which no part may use.
    let names = paths
        .into_iter()
        .map(|path| path.split(|c| !is_name(c)).next());
    names.flatten().collect()
}

/// Each file of the module at `path`, with its depth and its text.
fn files(path: &Path, depth: usize) -> Vec<(String, usize, String)> {
    if path.is_dir() {
        let entries = fs::read_dir(path)
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let below = |entry: &Path| depth + usize::from(!entry.ends_with("mod.rs"));
        return entries
            .flat_map(|entry| files(&entry, below(&entry)))
            .collect();
    }
    let file = path.with_extension("rs");
    vec![(
        file.display().to_string(),
        depth,
        fs::read_to_string(file).unwrap(),
    )]
}

#[test]
fn each_part_uses_only_those_below_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for (part, below) in LAYERS {
        for (file, depth, code) in files(&src.join(part), 1) {
            for name in root_names(&code, depth) {
                assert!(
                    name == part || below.contains(&name) || IN_GENERATED_CODE.contains(&name),
                    "{file} uses `crate::{name}`"
                );
            }
        }
    }
}

#[test]
fn sees_each_way_to_reach_the_root() {
    let code = "use super::text; use crate::read::Clang; use crate::{read}; super::super::Clang";
    assert_eq!(root_names(code, 2), ["read", "", "Clang"]);
}
