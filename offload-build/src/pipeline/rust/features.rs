//! Warns of a feature that a crate has in the program, and lacks on a device.
//!
//! Cargo gives the program's crates every feature that any package asks for. A device cannot have
//! them all, since `std` is usually one. Most only add items, so the only ones that matter are those
//! for whose absence a crate has code.

use crate::engine::{Invocation, Job};
use std::collections::BTreeSet;
use std::path::Path;

/// `results` is the folder in which the package at `manifest` has been built for a device.
pub(super) fn compare(
    job: &mut Job<'_>,
    cargo: &Invocation,
    [workspace, manifest, results]: [&Path; 3],
) {
    let tree = |manifest: &Path| {
        let cargo = (cargo.clone().in_package())
            .args([
                "tree",
                "--frozen",
                "--quiet",
                "--workspace",
                "--prefix=none",
            ])
            .args(["--edges=normal,no-proc-macro", "--format={lib}|{f}|{p}"])
            .arg(format!("--manifest-path={}", manifest.display()));
        // It fails if a member that is not being built has crates that nobody has downloaded.
        job.ask(&cargo).unwrap_or_default()
    };
    let [program, device] = [&workspace.join("Cargo.toml"), manifest].map(tree);
    let [program, device] = [&program, &device].map(|tree| crates(tree));
    for (library, features, package) in &program {
        // An edit of another member can turn a feature on.
        let folder = package
            .split_once(" (")
            .and_then(|it| it.1.strip_suffix(')'));
        if let Some(folder) = folder.filter(|it| Path::new(it).starts_with(workspace)) {
            job.depend_on(format!("{folder}/Cargo.toml"));
        }
        let Some((_, own, _)) = device.iter().find(|it| it.2 == *package) else {
            continue;
        };
        let needs_host = |name: &&&str| name.contains("std") || name.contains("alloc");
        let lacked = Vec::from_iter(features.difference(own).filter(|it| !needs_host(it)));
        if lacked.is_empty() {
            continue;
        }
        let source = source_of(job, &results.join("deps"), &format!("{library}-"));
        let name = package.split(' ').next();
        let (changing, name) = (with_alternatives(&source), name.unwrap_or(library));
        for feature in lacked.into_iter().filter(|it| changing.contains(**it)) {
            job.tell(format!(
                "the workspace builds `{name}` with the feature `{feature}`, and device code has it without, which may change results\n\
                 help: list `{name}` under this package's [dependencies] with that feature; if no kernel's file names the crate, add `use {library} as _;` to one"
            ));
        }
    }
}

/// Each crate's name in Rust, its features, and its package with the version and the source.
fn crates(tree: &str) -> BTreeSet<(&str, BTreeSet<&str>, &str)> {
    BTreeSet::from_iter(tree.lines().filter_map(|line| {
        let (library, rest) = line.split_once('|')?;
        let (features, package) = rest.split_once('|')?;
        let features = features.split_terminator(',').collect();
        Some((library, features, package.trim_end_matches(" (*)")))
    }))
}

/// The text of all the files that rustc has read for the crates in `folder` whose names have this `start`.
pub(super) fn source_of(job: &Job<'_>, folder: &Path, start: &str) -> String {
    let rules = job.files_under(folder).into_iter();
    let rules = rules.filter(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(start) && name.ends_with(".d")
    });
    let files = rules.flat_map(|rule| job.read_rule(&job.places().file(rule)));
    let files = BTreeSet::from_iter(files.flatten());
    String::from_iter((files.iter()).flat_map(|file| job.read_text(&job.places().file(file))))
}

/// The features that `source` asks about in a `not`, a `cfg!` or a branch of `cfg_if!`.
fn with_alternatives(source: &str) -> BTreeSet<&str> {
    let starts = ["not(", "cfg!(", "if #[cfg("].map(|start| source.match_indices(start));
    let conditions = starts.into_iter().flatten().filter_map(|(place, start)| {
        let (rest, mut depth) = (&source[place + start.len()..], 1);
        let end = rest.find(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        });
        Some(&rest[..end?])
    });
    let named = conditions.flat_map(|condition| condition.split("feature").skip(1));
    BTreeSet::from_iter(named.filter_map(|rest| {
        let value = rest.trim_start().strip_prefix('=')?;
        value.split('"').nth(1)
    }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_feature_that_only_adds_has_no_alternative() {
        let source = r#"
            #[cfg(all(not(unix), feature = "adds"))] fn f() {}
            #[cfg(not(any(target_os = "é",
                feature="a", feature = "b-c")))] fn g() {}
            const N: u32 = if cfg!(feature = "d") { 1 } else { 2 };
            cfg_if! { if #[cfg(feature = "e")] {} else {} }
            // cannot(feature"#;
        assert_eq!(
            Vec::from_iter(super::with_alternatives(source)),
            ["a", "b-c", "d", "e"]
        );
    }
}
