//! The keys of one library. Each calls the builder's method of the same name.

use super::value::Value;
use crate::{Build, Pass, RustCrate, sources};
use offload_toolchain::{Arch, Result};
use std::path::{Path, PathBuf};

type Setter = for<'b> fn(&'b mut Build, &Value<'_>) -> Result<&'b mut Build>;

const KEYS: &[(&str, Setter)] = &[
    ("files", |build, value| {
        paths(build, value).map(|paths| build.files(paths))
    }),
    ("includes", |build, value| {
        Ok(build.includes(value.strings()?))
    }),
    ("defines", |build, value| {
        value.entries()?.iter().try_fold(build, define)
    }),
    ("flags", |build, value| Ok(build.flags(value.strings()?))),
    ("host-flags", |build, value| {
        Ok(value.strings()?.into_iter().fold(build, Build::host_flag))
    }),
    ("device-flags", |build, value| {
        Ok(value.strings()?.into_iter().fold(build, Build::device_flag))
    }),
    ("std", |build, value| {
        Ok(if value.value.is_array() {
            value.strings()?
        } else {
            vec![value.string()?]
        }
        .into_iter()
        .fold(build, Build::std))
    }),
    ("opt-level", opt_level),
    ("debug", |build, value| Ok(build.debug(value.boolean()?))),
    ("warnings", |build, value| {
        Ok(build.warnings(value.boolean()?))
    }),
    ("archs", |build, value| {
        value.items()?.iter().try_fold(build, arch)
    }),
    ("passes", |build, value| {
        value.items()?.iter().try_fold(build, |build, item| {
            Ok(build.pass(pass(item, |text| Pass::device(text))?))
        })
    }),
    ("host-passes", |build, value| {
        value.items()?.iter().try_fold(build, |build, item| {
            Ok(build.pass(pass(item, |text| Pass::host(text))?))
        })
    }),
    ("pass-plugins", |build, value| {
        paths(build, value).map(|paths| paths.into_iter().fold(build, Build::pass_plugin))
    }),
    ("imports", |build, value| {
        paths(build, value).map(|paths| paths.into_iter().fold(build, Build::import))
    }),
    ("ir-pairs", |build, value| {
        value.items()?.iter().try_fold(build, ir_pair)
    }),
    ("device-libraries", |build, value| {
        paths(build, value).map(|paths| paths.into_iter().fold(build, Build::device_library))
    }),
    ("device-dependencies", |build, value| {
        Ok(value
            .strings()?
            .into_iter()
            .fold(build, Build::device_dependency))
    }),
    ("share", |build, value| Ok(build.share(value.string()?))),
    ("export", |build, value| Ok(build.export(value.string()?))),
    ("rust-crates", |build, value| {
        value
            .items()?
            .iter()
            .try_fold(build, |build, item| Ok(build.rust_crate(rust_crate(item)?)))
    }),
    ("saved-bindings", |build, value| {
        Ok(build.saved_bindings(value.string()?))
    }),
];

pub(super) fn build(library: &Value<'_>) -> Result<Build> {
    let mut build = Build::new();
    for entry in library.entries()? {
        let known = KEYS.iter().find(|(key, _)| *key == entry.key);
        let (_, set) = known
            .ok_or_else(|| entry.unknown_key(&Vec::from_iter(KEYS.iter().map(|(key, _)| *key))))?;
        set(&mut build, &entry)?;
    }
    Ok(build)
}

fn define<'b>(build: &'b mut Build, entry: &Value<'_>) -> Result<&'b mut Build> {
    Ok(match entry.value.as_bool() {
        Some(true) => build.define(entry.key, None),
        Some(false) => build,
        None => build.define(entry.key, entry.string_or_number()?.as_str()),
    })
}

fn opt_level<'b>(build: &'b mut Build, value: &Value<'_>) -> Result<&'b mut Build> {
    let level = value
        .string_or_number()
        .ok()
        .filter(|level| ["0", "1", "2", "3", "s", "z"].contains(&level.as_str()));
    build.settings.opt_level = Some(level.ok_or_else(|| {
        value
            .error("this is not an optimisation level")
            .help("use 0, 1, 2, 3, \"s\" or \"z\"")
    })?);
    Ok(build)
}

fn arch<'b>(build: &'b mut Build, item: &Value<'_>) -> Result<&'b mut Build> {
    let name = item.string()?;
    if name != "native" {
        name.parse::<Arch>().map_err(|error| item.locate(error))?;
    }
    Ok(build.arch(name))
}

fn ir_pair<'b>(build: &'b mut Build, item: &Value<'_>) -> Result<&'b mut Build> {
    const KEYS: [&str; 2] = ["host", "device"];
    let entries = item.entries().unwrap_or_default();
    if let Some(unknown) = entries.iter().find(|entry| !KEYS.contains(&entry.key)) {
        return Err(unknown.unknown_key(&KEYS));
    }
    match (
        KEYS.map(|key| entries.iter().find(|entry| entry.key == key)),
        item.strings().as_deref(),
    ) {
        ([Some(host), Some(device)], _) => Ok(build.ir_pair(host.string()?, device.string()?)),
        (_, Ok([host, device])) => Ok(build.ir_pair(host, device)),
        _ => Err(item
            .error("a pair needs a host file and a device file")
            .help(r#"write it like ir-pairs = [{ host = "host.bc", device = "device.bc" }]"#)),
    }
}

fn pass(item: &Value<'_>, new: fn(&str) -> Pass) -> Result<Pass> {
    const KEYS: [&str; 4] = ["pipeline", "options", "only", "after-optimization"];
    let entries = if item.value.is_table() {
        item.entries()?
    } else {
        Vec::new()
    };
    if let Some(unknown) = entries.iter().find(|entry| !KEYS.contains(&entry.key)) {
        return Err(unknown.unknown_key(&KEYS));
    }
    let [pipeline, options, only, is_late] =
        KEYS.map(|key| entries.iter().find(|entry| entry.key == key));
    if pipeline.is_none() && item.value.is_table() {
        return Err(item
            .error("this pass has no `pipeline`")
            .help("add one, such as pipeline = \"mem2reg\""));
    }
    let strings = |list: Option<&Value<'_>>| {
        list.map_or(Ok(Vec::new()), |list| {
            list.strings()
                .map(|all| Vec::from_iter(all.into_iter().map(String::from)))
        })
    };
    let mut pass = new(pipeline.unwrap_or(item).string()?);
    (pass.options, pass.only) = (strings(options)?, strings(only)?);
    pass.is_late = is_late.map_or(Ok(false), Value::boolean)?;
    pass.validate().map_err(|error| item.locate(error))?;
    Ok(pass)
}

fn rust_crate(item: &Value<'_>) -> Result<RustCrate> {
    const KEYS: [&str; 3] = ["path", "features", "default-features"];
    if !item.value.is_table() {
        return Ok(RustCrate::new(item.string()?));
    }
    let entries = item.entries()?;
    if let Some(unknown) = entries.iter().find(|entry| !KEYS.contains(&entry.key)) {
        return Err(unknown.unknown_key(&KEYS));
    }
    let [path, features, defaults] = KEYS.map(|key| entries.iter().find(|entry| entry.key == key));
    let path = path.ok_or_else(|| {
        item.error("this crate has no `path`")
            .help("add the folder of its Cargo.toml, such as path = \"shade\"")
    })?;
    Ok(RustCrate::new(path.string()?)
        .features(features.map_or(Ok(Vec::new()), Value::strings)?)
        .default_features(defaults.map_or(Ok(true), Value::boolean)?))
}

/// The files that a list of paths and globs names. Each item must name at least one.
fn paths(build: &mut Build, list: &Value<'_>) -> Result<Vec<PathBuf>> {
    let package = list.document.package;
    let is_glob = |text: &str| text.contains(['*', '?', '[']);
    let mut all = Vec::new();
    for item in list.items()? {
        let pattern = item.string()?;
        if package.join(pattern).is_file() {
            all.push(pattern.into());
            continue;
        }
        let root: PathBuf = Path::new(pattern)
            .components()
            .take_while(|part| !is_glob(&part.as_os_str().to_string_lossy()))
            .collect();
        let anchored = Path::new(&glob::Pattern::escape(&package.to_string_lossy())).join(pattern);
        // Editors leave hidden files such as `.#kernel.c` beside the ones that they have open.
        let is_hidden = |path: &Path| {
            path.strip_prefix(package.join(&root)).is_ok_and(|rest| {
                rest.iter()
                    .any(|part| part.as_encoded_bytes().starts_with(b"."))
            })
        };
        let matches = glob::glob(&anchored.to_string_lossy())
            .map_err(|error| item.error(format!("this is not a glob: {}", error.msg)))?;
        let matches = matches
            .collect::<Result<Vec<_>, _>>()
            .map_err(|error| item.error(format!("cannot follow this glob: {error}")))?;
        let count = all.len();
        all.extend(
            matches
                .into_iter()
                .filter(|path| path.is_file() && !is_hidden(path)),
        );
        if all.len() == count {
            return Err(item
                .error(format!("`{pattern}` matches no file"))
                .help(suggestion(pattern, &root, package)));
        }
        build.settings.glob_roots.push(root);
    }
    Ok(all)
}

fn suggestion(pattern: &str, root: &Path, package: &Path) -> String {
    if let Some(meant) = sources::similar(root, package) {
        return format!(
            "did you mean `{}`?",
            pattern.replacen(&*root.to_string_lossy(), &meant.to_string_lossy(), 1)
        );
    }
    let entries = std::fs::read_dir(package.join(root))
        .into_iter()
        .flatten()
        .flatten();
    let mut names: Vec<_> = entries
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    names.sort();
    names.truncate(5);
    if names.is_empty() || root.as_os_str().is_empty() {
        return "paths start at the folder of Cargo.toml".into();
    }
    format!("{} holds `{}`", root.display(), names.join("`, `"))
}
