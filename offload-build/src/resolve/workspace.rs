//! Where a package lies in its workspace. Cargo does not tell a build script, and asking takes a process.

use super::rust::{manifest, normal};
use std::path::{Path, PathBuf};
use toml::{Table, Value};

/// The way from the workspace's root to `package`. It is empty if they are the same.
pub(super) fn way_to(package: &Path) -> PathBuf {
    let root = root(package).unwrap_or_else(|| package.to_owned());
    let shared = root.components().zip(package.components());
    let shared = shared.take_while(|(one, other)| one == other).count();
    let up = root.components().skip(shared).map(|_| "..".as_ref());
    up.chain(package.iter().skip(shared)).collect()
}

/// By Cargo's rules. A package that no workspace has belongs to the nearest one that has been built,
/// which is itself unless it is a dependency.
pub(super) fn root(package: &Path) -> Option<PathBuf> {
    let own = manifest(package).ok()?;
    if own.contains_key("workspace") {
        return None;
    }
    let named = own.get("package").and_then(|table| table.get("workspace"));
    if let Some(root) = named.and_then(Value::as_str) {
        return Some(normal(&package.join(root)));
    }
    let is_root = |dir: &&Path| manifest(dir).is_ok_and(|table| includes(&table, dir, package));
    let is_built = |dir: &&Path| dir.join("Cargo.lock").is_file();
    let root = package.ancestors().skip(1).find(is_root);
    root.or_else(|| package.ancestors().find(is_built))
        .map(Path::to_owned)
}

fn includes(manifest: &Table, dir: &Path, package: &Path) -> bool {
    manifest.get("workspace").is_some_and(|workspace| {
        let lists = |key: &str| {
            let paths = workspace.get(key).and_then(Value::as_array);
            let mut paths = paths.into_iter().flatten().filter_map(Value::as_str);
            paths.any(|path| package.starts_with(dir.join(path)))
        };
        lists("members") || !lists("exclude")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    #[test]
    fn finds_the_root_that_cargo_would() {
        let top = tempfile::tempdir().unwrap();
        let files = [
            ("w/Cargo.toml", "[workspace]\nexclude = ['apart']"),
            ("w/Cargo.lock", ""),
            ("w/crates/a/Cargo.toml", "package.version.workspace = true"),
            ("w/crates/a/Cargo.lock", ""),
            ("w/inner/Cargo.toml", "[workspace]"),
            ("w/apart/alone/Cargo.toml", ""),
            ("w/apart/alone/Cargo.lock", ""),
            ("w/apart/alone/dependency/Cargo.toml", ""),
            ("beside/Cargo.toml", "package.workspace = '../w'"),
        ];
        for (path, text) in files {
            let path = top.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        for (package, way) in [
            ("w", ""),
            ("w/crates/a", "crates/a"),
            ("w/inner", ""),
            ("w/apart/alone", ""),
            ("w/apart/alone/dependency", "dependency"),
            ("beside", "../beside"),
        ] {
            assert_eq!(way_to(&top.path().join(package)), Path::new(way));
        }
    }
}
