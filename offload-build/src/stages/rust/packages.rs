//! The user's crates, and the manifest of the package that joins them.

use crate::RustCrate;
use crate::context::Places;
use offload_toolchain::{Diagnostic, Result, cargo};
use std::fs;
use std::path::{Path, PathBuf};
use toml::de::{DeTable, DeValue};

/// The package that depends on all of them, and its library.
pub(super) const ROOT: &str = "offload_device_code";
pub(super) const PROFILE: &str = "device";

pub(super) struct Package {
    pub(super) settings: RustCrate,
    pub(super) dir: PathBuf,
    pub(super) name: String,
    pub(super) lib_name: String,
}

pub(super) fn resolve(crates: &[RustCrate], places: &Places) -> Result<Vec<Package>> {
    let mut packages: Vec<Package> = Vec::new();
    for settings in crates {
        let shown = settings.path.display();
        let dir = places.package.join(&settings.path);
        let manifest = Manifest::read(&dir).map_err(|error| {
            error
                .context(format_args!("{shown} is not a Rust crate"))
                .help("give `rust_crate` the folder that holds the crate's Cargo.toml")
        })?;
        let name = manifest.text_at(&["package", "name"]).ok_or_else(|| {
            Diagnostic::new(format!("the Cargo.toml in {shown} has no [package]"))
                .help("give `rust_crate` the folder of one member of the workspace")
        })?;
        let dir = normal(&dir);
        if dir == normal(&places.package) {
            return Err(
                Diagnostic::new(format!("`{name}` cannot be its own device code")).help(
                    "move the functions into a `no_std` crate of their own, and depend on that",
                ),
            );
        }
        let lib_name = manifest.text_at(&["lib", "name"]);
        let lib_name = lib_name.unwrap_or_else(|| name.replace('-', "_"));
        if packages.iter().any(|other| other.lib_name == lib_name) {
            return Err(
                Diagnostic::new(format!("two Rust crates are named `{lib_name}`"))
                    .help("add each crate once, with all the features that it needs"),
            );
        }
        packages.push(Package {
            settings: settings.clone(),
            dir,
            name,
            lib_name,
        });
    }
    Ok(packages)
}

/// Removes `..` as Cargo does, without following links, so that both spell a folder alike.
fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            std::path::Component::ParentDir => _ = normal.pop(),
            part => normal.push(part),
        }
    }
    normal
}

/// The folder whose `Cargo.lock` and `[patch]` tables apply: the program's if that has the crate
/// too, else the crate's own.
pub(super) fn workspace(program: &Path, package: &Package) -> Option<PathBuf> {
    let entry = format!("name = {}", quote(&package.name));
    let has_crate = |dir: &PathBuf| {
        fs::read_to_string(dir.join("Cargo.lock"))
            .is_ok_and(|lock| lock.lines().any(|line| line == entry))
    };
    let outer = workspace_of(program);
    outer
        .clone()
        .filter(has_crate)
        .or_else(|| workspace_of(&package.dir))
        .or(outer)
}

fn workspace_of(dir: &Path) -> Option<PathBuf> {
    let has_lock = |dir: &&Path| {
        ["Cargo.lock", "Cargo.toml"]
            .iter()
            .all(|name| dir.join(name).is_file())
    };
    dir.ancestors().find(has_lock).map(Path::to_owned)
}

/// The manifest of [`ROOT`]. Its profile has a name of its own, so that no setting of the user's reaches it.
pub(super) fn root_manifest(
    packages: &[Package],
    workspace: Option<&Path>,
    profile: &str,
) -> Result<String> {
    let mut text = format!(
        "[workspace]\n[package]\nname = \"{ROOT}\"\nedition = \"2024\"\n\
         [lib]\npath = \"lib.rs\"\ncrate-type = [\"staticlib\"]\n\
         [profile.{PROFILE}]\ninherits = \"release\"\nopt-level = 3\nlto = \"fat\"\ncodegen-units = 1\n\
         panic = \"abort\"\nincremental = false\nstrip = false\nsplit-debuginfo = \"off\"\n{profile}\n[dependencies]\n"
    );
    for package in packages {
        let features = package.settings.features.iter().map(|name| quote(name));
        text += &format!(
            "{} = {{ path = {}, default-features = {}, features = [{}] }}\n",
            quote(&package.name),
            quote(cargo::path_text(&package.dir)?),
            package.settings.default_features,
            Vec::from_iter(features).join(", "),
        );
    }
    if let Some(workspace) = workspace {
        text += &Manifest::read(workspace)?.patches(workspace)?;
    }
    Ok(text)
}

/// A TOML string.
fn quote(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | '\0'..' ' | '\x7f' => format!("\\u{:04x}", u32::from(c)),
        c => c.to_string(),
    };
    format!("\"{}\"", String::from_iter(text.chars().map(escape)))
}

struct Manifest(String);

impl Manifest {
    fn read(dir: &Path) -> Result<Self> {
        let path = dir.join("Cargo.toml");
        let text =
            fs::read_to_string(&path).map_err(|error| Diagnostic::io("read", &path, &error))?;
        match DeTable::parse(&text).err() {
            Some(error) => {
                Err(Diagnostic::new(format!("cannot read {}", path.display()))
                    .note(error.to_string()))
            }
            None => Ok(Self(text)),
        }
    }

    fn value_at(&self, keys: &[&str]) -> Option<DeValue<'_>> {
        let root = DeValue::Table(DeTable::parse(&self.0).ok()?.into_inner());
        keys.iter()
            .try_fold(&root, |table, key| Some(table.get(*key)?.get_ref()))
            .cloned()
    }

    fn text_at(&self, keys: &[&str]) -> Option<String> {
        self.value_at(keys)?.as_str().map(String::from)
    }

    /// Its `[patch]` tables, with paths that hold from any folder.
    fn patches(&self, dir: &Path) -> Result<String> {
        fn entries<'v>(value: &'v DeValue<'v>) -> impl Iterator<Item = (&'v str, &'v DeValue<'v>)> {
            let entries = value.as_table().into_iter().flatten();
            entries.map(|(key, value)| (&**key.get_ref(), value.get_ref()))
        }
        let (mut text, all) = (String::new(), self.value_at(&["patch"]));
        for (source, patches) in all.iter().flat_map(entries) {
            for (name, patch) in entries(patches) {
                text += &format!("[patch.{}.{}]\n", quote(source), quote(name));
                for (key, value) in entries(patch) {
                    let value = match (key, value.as_str()) {
                        ("path", Some(path)) => quote(cargo::path_text(&dir.join(path))?),
                        (_, Some(value)) => quote(value),
                        (_, None) => continue,
                    };
                    text += &format!("{} = {value}\n", quote(key));
                }
            }
        }
        Ok(text)
    }
}
