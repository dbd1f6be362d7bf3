//! The user's Rust, and the compiler and workspace that it is built with.

mod files;

pub(crate) use files::{Files, KERNEL_CRATE};

use super::{Goal, Library, sources};
use crate::config::RustCrate;
use crate::config::cargo_env::from_cargo;
use crate::engine::{Invocation, KEPT, Places, read_text};
use offload_toolchain::{Arch, Core, Diagnostic, Result, Rustc, Tool, cargo, env};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use toml::Table;

/// What the outer Cargo says of the package that is being built, which would mislead other build scripts.
const OUTER_VARIABLES: [&str; 4] = [
    "CARGO_FEATURE_",
    "CARGO_CFG_",
    "DEP_",
    "CARGO_MANIFEST_LINKS",
];

pub(crate) struct RustCode {
    pub(crate) packages: Vec<Package>,
    pub(crate) workspace: Option<Workspace>,
    /// Cargo, without what the outer one has set.
    pub(crate) cargo: Invocation,
    pub(crate) has_debug_assertions: bool,
    /// By [`Rustc::variant`]. A target that cannot be built for fails only its own steps.
    pub(crate) sysroots: BTreeMap<&'static str, Result<Option<Sysroot>>>,
    /// The tools of an LLVM that can read rustc's bitcode.
    pub(super) reader: Result<[Invocation; Tool::ALL.len()]>,
    /// Whether that LLVM is of the toolchain's own version.
    pub(crate) suits_toolchain: bool,
}

pub(crate) struct Package {
    pub(crate) settings: RustCrate,
    pub(crate) dir: PathBuf,
    /// Its folder, as panics and debug information name it.
    pub(crate) shown: PathBuf,
    pub(crate) name: String,
    pub(crate) lib_name: String,
    /// Whether it can have any.
    pub(crate) has_kernels: bool,
    /// What the build makes it of, unless it is a crate of the user's.
    pub(crate) files: Option<Files>,
}

/// The workspace whose `Cargo.lock` and `[patch]` tables apply.
pub(crate) struct Workspace {
    pub(crate) dir: PathBuf,
    /// With paths that hold from any folder.
    pub(crate) patches: Table,
}

/// Where a GPU's `core` is, if rustc does not have it.
#[derive(Clone)]
pub(crate) struct Sysroot {
    pub(crate) dir: PathBuf,
    /// What fills it, unless it is filled already.
    pub(crate) recipe: Vec<Invocation>,
}

impl RustCode {
    pub(super) fn resolve(library: &Library<'_>) -> Result<Option<Self>> {
        let (settings, context) = (library.settings, library.context);
        let paths = Vec::from_iter(settings.files.iter().filter(|it| sources::is_rust(it)));
        if settings.rust_crates.is_empty() && paths.is_empty() {
            return Ok(None);
        }
        if settings.export.is_some() {
            let rust = if paths.is_empty() {
                "`rust_crate`"
            } else {
                "a Rust file"
            };
            return Err(Diagnostic::new(format!(
                "`{}` has both {rust} and `export`, and clang's link step cannot take Rust code",
                library.name
            ))
            .help("export a library that holds only C and C++"));
        }
        // rustc has one name for a file, and a debugger looks for it from the workspace's root.
        let way = (library.link_flags(None).debug).then(|| context.way_from_root());
        let way = way.filter(|way| !way.as_os_str().is_empty());
        let of_files = (!paths.is_empty()).then(|| files::package(&paths, &context.places, way));
        let of_files = Vec::from_iter(of_files.transpose()?);
        let (packages, rustc) = (
            packages(of_files, &settings.rust_crates, &context.places, way)?,
            Rustc::find()?,
        );
        let (program, names) = (PathBuf::from(from_cargo("CARGO")?), env::names());
        let outer = names.iter().filter(|name| {
            OUTER_VARIABLES
                .iter()
                .any(|prefix| name.starts_with(prefix))
        });
        let gpus = library.archs().filter(|_| library.goal == Goal::Archive);
        let sysroot = |arch| {
            (
                Rustc::variant(arch),
                sysroot(&rustc, arch, &library.work_dir()),
            )
        };
        let (workspace, reader) = (
            workspace(&program, &context.places, &packages[0])?,
            rustc.reader(&context.llvm),
        );
        let mut cargo = outer.fold(Invocation::new(&program), |cargo, name| {
            cargo.env(name, None)
        });
        // A downloaded package is not under the folder whose configuration says where it came from.
        let beside = workspace
            .iter()
            .filter(|it| !context.places.package.starts_with(&it.dir));
        for config in beside
            .map(|it| it.dir.join(".cargo/config.toml"))
            .filter(|it| it.is_file())
        {
            cargo = cargo.args(["--config", cargo::path_text(&config)?]);
        }
        Ok(Some(Self {
            workspace,
            packages,
            cargo,
            has_debug_assertions: names
                .iter()
                .any(|name| name == "CARGO_CFG_DEBUG_ASSERTIONS"),
            sysroots: gpus.chain([Arch::CPU]).map(sysroot).collect(),
            suits_toolchain: (reader.as_ref())
                .is_ok_and(|it| it.version.major == context.llvm.version.major),
            reader: reader
                .map(|reader| Tool::ALL.map(|tool| Invocation::stamped(&reader.tool(tool)))),
        }))
    }

    pub(crate) fn files(&self) -> Option<&Files> {
        self.packages.iter().find_map(|it| it.files.as_ref())
    }

    pub(crate) fn has_kernels(&self) -> bool {
        self.packages.iter().any(|package| package.has_kernels)
    }

    /// A tool of the LLVM that can read rustc's bitcode.
    pub(crate) fn reader(&self, tool: Tool) -> Result<Invocation> {
        let tools = self.reader.as_ref().map_err(Diagnostic::clone)?;
        Ok(tools[tool as usize].clone())
    }
}

/// The folder in which an architecture's Rust is built, from one build to the next.
pub(crate) fn build_dir(work_dir: &Path, arch: Arch) -> PathBuf {
    work_dir
        .join(KEPT)
        .join(format!("rust-{}", Rustc::variant(arch)))
}

fn sysroot(rustc: &Rustc, arch: Arch, work_dir: &Path) -> Result<Option<Sysroot>> {
    let invocation = |command: Command| {
        let text = |word: &std::ffi::OsStr| word.to_string_lossy().into_owned();
        let rustc =
            Invocation::new(command.get_program().as_ref()).args(command.get_args().map(text));
        command.get_envs().fold(rustc, |rustc, (name, value)| {
            rustc.env(&text(name), value.map(text).as_deref())
        })
    };
    Ok(match rustc.core(arch)? {
        Core::Installed => None,
        Core::Built(dir) => Some(Sysroot {
            dir,
            recipe: Vec::new(),
        }),
        Core::Source(source) => {
            let dir = build_dir(work_dir, arch).join(format!("sysroot-{}", rustc.id));
            let recipe = rustc
                .core_commands(&source, arch, &dir)
                .into_iter()
                .map(invocation)
                .collect();
            Some(Sysroot { dir, recipe })
        }
    })
}

/// Adds the user's crates to `packages`.
fn packages(
    mut packages: Vec<Package>,
    crates: &[RustCrate],
    places: &Places,
    way: Option<&Path>,
) -> Result<Vec<Package>> {
    for settings in crates {
        let shown = settings.path.display();
        let dir = places.package.join(&settings.path);
        let manifest = manifest(&dir).map_err(|error| {
            error
                .context(format_args!("{shown} is not a Rust crate"))
                .help("give `rust_crate` the folder that holds the crate's Cargo.toml")
        })?;
        let name_in = |table: &str| Some(manifest.get(table)?.get("name")?.as_str()?.to_owned());
        let name = name_in("package").ok_or_else(|| {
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
        let lib_name = name_in("lib").unwrap_or_else(|| name.replace('-', "_"));
        if packages.iter().any(|other| other.lib_name == lib_name) {
            return Err(
                Diagnostic::new(format!("two Rust crates are named `{lib_name}`"))
                    .help("add each crate once, with all the features that it needs"),
            );
        }
        packages.push(Package {
            settings: settings.clone(),
            dir,
            shown: way.map_or_else(
                || settings.path.clone(),
                |way| normal(&way.join(&settings.path)),
            ),
            name,
            lib_name,
            has_kernels: files::entries(&manifest).any(|(name, _)| name == KERNEL_CRATE),
            files: None,
        });
    }
    Ok(packages)
}

/// Removes `..` as Cargo does, without following links, so that both spell a folder alike.
pub(super) fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            // A relative path keeps those that lead out of its start.
            std::path::Component::ParentDir
                if normal.has_root() || normal.file_name().is_some() =>
            {
                _ = normal.pop()
            }
            part => normal.push(part),
        }
    }
    normal
}

pub(super) fn manifest(dir: &Path) -> Result<Table> {
    let path = dir.join("Cargo.toml");
    toml::from_str(&read_text(&path)?).map_err(|error| {
        Diagnostic::new(format!("cannot read {}", path.display())).note(error.to_string())
    })
}

/// The program's workspace if that has the crate too, else the crate's own.
fn workspace(cargo: &Path, places: &Places, package: &Package) -> Result<Option<Workspace>> {
    let has = |name: &str, dir: &Path| {
        let entry = format!("name = \"{name}\"");
        read_text(&dir.join("Cargo.lock")).is_ok_and(|lock| lock.lines().any(|line| line == entry))
    };
    let dir = if places.package.join("Cargo.toml.orig").is_file() {
        // A published package's own lock file has versions that nobody has downloaded.
        let (name, mut above) = (from_cargo("CARGO_PKG_NAME")?, places.out_dir.ancestors());
        above.find(|dir| has(&name, dir)).map(Path::to_owned)
    } else {
        let outer = locked_workspace(cargo, &places.package);
        (outer
            .clone()
            .filter(|dir| package.files.is_some() || has(&package.name, dir)))
        .or_else(|| locked_workspace(cargo, &package.dir))
        .or(outer)
    };
    let Some(dir) = dir else {
        return Ok(None);
    };
    let mut patches = manifest(&dir)?
        .remove("patch")
        .and_then(|all| all.try_into::<Table>().ok())
        .unwrap_or_default();
    for (_, patch) in patches
        .iter_mut()
        .filter_map(|(_, source)| source.as_table_mut())
        .flatten()
    {
        if let Some(toml::Value::String(path)) = patch.get_mut("path") {
            *path = cargo::path_text(&dir.join(&*path))?.to_owned();
        }
    }
    Ok(Some(Workspace { dir, patches }))
}

/// The root of a package's workspace. One with no lock file is a dependency of a workspace that
/// excludes it, so Cargo is then asked about the manifests above it.
fn locked_workspace(cargo: &Path, package: &Path) -> Option<PathBuf> {
    let packages = package.ancestors();
    packages
        .filter(|dir| dir.join("Cargo.toml").is_file())
        .filter_map(|dir| workspace_root(cargo, dir))
        .find(|root| root.join("Cargo.lock").is_file())
}

/// `None` for a package that lies inside a workspace that does not list it.
fn workspace_root(cargo: &Path, package: &Path) -> Option<PathBuf> {
    let answer = Command::new(cargo)
        .args([
            "locate-project",
            "--workspace",
            "--message-format=plain",
            "--manifest-path",
        ])
        .arg(package.join("Cargo.toml"))
        .output();
    let manifest = String::from_utf8(answer.ok()?.stdout).ok()?;
    Some(Path::new(manifest.strip_suffix('\n')?).parent()?.to_owned())
}
