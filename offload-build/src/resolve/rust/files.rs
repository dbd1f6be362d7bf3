//! The package that the build makes of the library's Rust files.

use super::{Package, manifest, normal};
use crate::config::RustCrate;
use crate::config::cargo_env::from_cargo;
use crate::engine::Places;
use crate::resolve::{sources, workspace};
use offload_toolchain::{Diagnostic, Result, cargo, env};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml::{Table, Value, toml};

/// The package's name.
const NAME: &str = "kernel_files";
pub(crate) const KERNEL_CRATE: &str = "offload-kernel";

pub(crate) struct Files {
    /// Its `lib.rs`.
    pub(crate) root: String,
    /// Without dependencies.
    pub(crate) manifest: Table,
    /// Those of the user's package, of which the files may use any that is `no_std`.
    pub(crate) dependencies: Table,
    /// What Cargo tells `env!` of the user's package.
    pub(crate) variables: BTreeMap<String, String>,
}

pub(super) fn package(paths: &[&PathBuf], places: &Places, way: Option<&Path>) -> Result<Package> {
    let dir = normal(&places.package);
    let (own, root) = (
        manifest(&dir)?,
        workspace::root(&dir).unwrap_or(dir.clone()),
    );
    let shared = manifest(&root)?
        .remove("workspace")
        .unwrap_or(Table::new().into());
    let enabled = from_cargo("CARGO_CFG_FEATURE").unwrap_or_default();
    let enabled = Vec::from_iter(enabled.split(',').filter(|name| !name.is_empty()));
    let dependencies = dependencies(&own, &dir, (&shared, &root), &enabled)?;
    if !dependencies.contains_key(KERNEL_CRATE) {
        let file = paths[0].display();
        return Err(Diagnostic::new(format!(
            "{file} is Rust, and this package does not depend on {KERNEL_CRATE}"
        ))
        .help(format!("add `{KERNEL_CRATE} = \"0.1\"` to [dependencies]")));
    }
    let edition = match own.get("package").and_then(|it| it.get("edition")) {
        Some(Value::Table(_)) => shared.get("package").and_then(|it| it.get("edition")),
        written => written,
    };
    let edition = edition.and_then(Value::as_str).unwrap_or("2015");
    let mut features = Table::from_iter(
        enabled
            .iter()
            .map(|it| ((*it).to_owned(), Value::Array(Vec::new()))),
    );
    let others = enabled.iter().filter(|name| **name != "default");
    features.insert("default".to_owned(), Vec::from_iter(others.copied()).into());
    let mut modules = Modules::default();
    for path in paths {
        sources::existing_file(path, places)?;
        modules.add(&normal(&dir.join(path)), &dir.join("src"))?;
    }
    let is_own = |name: &String| {
        let rest = name.strip_prefix("CARGO_").unwrap_or_default();
        rest.starts_with("PKG_") || ["MANIFEST_DIR", "MANIFEST_PATH"].contains(&rest)
    };
    let variables = BTreeMap::from_iter(env::names().into_iter().filter(is_own).map(|name| {
        let value = env::untracked(&name).unwrap_or_default();
        (name, value.to_string_lossy().into_owned())
    }));
    let files = Files {
        // Only through the comment does Cargo notice another value.
        root: format!(
            "#![no_std]\n#![allow(warnings)]\n// {variables:?}\n{}",
            modules.root(&dir.join("src"))?
        ),
        manifest: toml! {
            package = { name = NAME, edition = edition }
            lib = { path = "lib.rs" }
            features = features
        },
        dependencies,
        variables,
    };
    Ok(Package {
        settings: RustCrate::new(NAME),
        dir,
        shown: way.map(Path::to_owned).unwrap_or_default(),
        name: NAME.to_owned(),
        lib_name: NAME.to_owned(),
        has_kernels: true,
        files: Some(files),
    })
}

/// A manifest's entries under `[dependencies]`, for any target.
pub(super) fn entries(manifest: &Table) -> impl Iterator<Item = (&String, &Value)> {
    let targets = manifest.get("target").and_then(Value::as_table).into_iter();
    let tables = targets
        .flat_map(Table::values)
        .map(|it| it.get("dependencies"));
    let tables = tables.chain([manifest.get("dependencies")]);
    tables.filter_map(|table| table?.as_table()).flatten()
}

/// Each entry as it holds in any folder, with what the `enabled` features of the package turn on in it.
fn dependencies(
    own: &Table,
    dir: &Path,
    (shared, root): (&Value, &Path),
    enabled: &[&str],
) -> Result<Table> {
    let list = |value: Option<&Value>| value.and_then(Value::as_array).cloned().unwrap_or_default();
    let implied = enabled
        .iter()
        .flat_map(|name| list(own.get("features").and_then(|it| it.get(name))));
    let implied = Vec::from_iter(implied);
    let whole = |(name, written): (&String, &Value)| {
        let inherited = written
            .get("workspace")
            .and_then(|_| shared.get("dependencies")?.get(name));
        let mut entry = match inherited.unwrap_or(written) {
            Value::Table(table) => table.clone(),
            version => Table::from_iter([("version".to_owned(), version.clone())]),
        };
        if let Some(Value::String(path)) = entry.get_mut("path") {
            *path = cargo::path_text(&inherited.map_or(dir, |_| root).join(&*path))?.to_owned();
        }
        let mut features = [list(written.get("features")), list(entry.get("features"))].concat();
        features.extend(implied.iter().filter_map(|it| {
            let (dependency, feature) = it.as_str()?.split_once('/')?;
            (dependency.trim_end_matches('?') == name).then(|| feature.into())
        }));
        entry.insert("features".to_owned(), features.into());
        if let Some(defaults @ Value::Boolean(true)) = written.get("default-features") {
            entry.insert("default-features".to_owned(), defaults.clone());
        }
        entry.remove("optional");
        Ok((name.clone(), entry.into()))
    };
    entries(own).map(whole).collect()
}

/// A file under `src` has the path that it has in the program, so `crate::` and `super::` hold.
#[derive(Default)]
struct Modules {
    is_file: bool,
    inner: BTreeMap<String, Modules>,
    /// The files that no `mod` of the program would find, by the names of their modules.
    elsewhere: BTreeMap<String, String>,
}

impl Modules {
    fn add(&mut self, file: &Path, src: &Path) -> Result<()> {
        let stem = file.with_extension("");
        let path = stem
            .parent()
            .filter(|_| stem.ends_with("mod"))
            .unwrap_or(&stem);
        let names = path.strip_prefix(src).unwrap_or("".as_ref()).iter();
        let names = Vec::from_iter(names.map(|name| name.to_string_lossy().into_owned()));
        if !names.is_empty() && names.iter().all(|name| *name == identifier(name)) {
            names.into_iter().fold(self, Self::inner).is_file = true;
            return Ok(());
        }
        let mut name = identifier(&path.file_name().unwrap_or_default().to_string_lossy());
        let file = cargo::path_text(file)?;
        while self.elsewhere.get(&name).is_some_and(|other| other != file) {
            name.push('_');
        }
        self.elsewhere.insert(name, file.to_owned());
        Ok(())
    }

    fn inner(&mut self, name: String) -> &mut Self {
        self.inner.entry(name).or_default()
    }

    fn root(&self, src: &Path) -> Result<String> {
        let (src, inside) = (cargo::path_text(src)?, self.declarations());
        let others = (self.elsewhere.iter())
            .map(|(name, file)| format!("#[path = {file:?}]\npub mod r#{name};\n"));
        Ok(
            format!("#[path = {src:?}]\nmod __src {{ {inside}}}\npub use __src::*;\n")
                + &String::from_iter(others),
        )
    }

    /// A file declares the modules inside it by itself.
    fn declarations(&self) -> String {
        String::from_iter(
            self.inner
                .iter()
                .map(|(name, module)| match module.is_file {
                    true => format!("pub mod r#{name}; "),
                    false => format!("pub mod r#{name} {{ {}}} ", module.declarations()),
                }),
        )
    }
}

/// The closest name that `mod` takes, which is ASCII.
fn identifier(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let is_special = ["", "_", "self", "Self", "super", "crate"].contains(&&*plain);
    match is_special || plain.starts_with(|c: char| c.is_ascii_digit()) {
        true => format!("file_{plain}"),
        false => plain,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_the_modules_that_the_program_has() {
        let mut modules = Modules::default();
        for file in [
            "src/a/b.rs",
            "src/c/mod.rs",
            "src/c/d.rs",
            "src/2 é.rs",
            "k.rs",
            "x/k.rs",
            "k.rs",
        ] {
            modules
                .add(&Path::new("/p").join(file), "/p/src".as_ref())
                .unwrap();
        }
        insta::assert_snapshot!(modules.root("/p/src".as_ref()).unwrap(), @r##"
        #[path = "/p/src"]
        mod __src { pub mod r#a { pub mod r#b; } pub mod r#c; }
        pub use __src::*;
        #[path = "/p/src/2 é.rs"]
        pub mod r#file_2__;
        #[path = "/p/k.rs"]
        pub mod r#k;
        #[path = "/p/x/k.rs"]
        pub mod r#k_;
        "##);
    }

    #[test]
    fn a_dependency_keeps_its_source_and_features() {
        let shared = toml! { dependencies = { a = { path = "a", features = ["x"] } } }.into();
        let own = toml! {
            features = { fast = ["b?/simd"], slow = ["b/tables"] }
            dependencies = { a = { workspace = true, features = ["y"] }, b = { path = "../b", optional = true } }
            target = { "cfg(unix)" = { dependencies = { c = "1" } } }
        };
        let found = dependencies(&own, "/w/p".as_ref(), (&shared, "/w".as_ref()), &["fast"]);
        let expected = toml! {
            a = { path = "/w/a", features = ["y", "x"] }
            b = { path = "/w/p/../b", features = ["simd"] }
            c = { version = "1", features = [] }
        };
        assert_eq!(found.unwrap(), expected);
    }
}
