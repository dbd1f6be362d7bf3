//! Fetches packages with the user's own conda client and pip, and so from their mirrors.

use crate::{files, process, ui};
use offload_toolchain::{Diagnostic, Result};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::process::Command;

const CONDA_CLIENTS: [&str; 3] = ["micromamba", "mamba", "conda"];
const WRONG_HASH: &str =
    "a mirror or proxy has a damaged or different file: try again, or use another";

/// One build of a package of conda-forge's, for x86-64.
#[derive(Debug)]
pub(super) struct Package {
    /// `name-version-build`.
    pub(super) name: &'static str,
    pub(super) sha256: &'static str,
    /// How the paths start that are installed.
    pub(super) kept: &'static [&'static str],
}

/// A package of PyPI's, with the hash of its wheel for each processor.
#[derive(Debug)]
pub(super) struct Wheel {
    pub(super) requirement: &'static str,
    /// The platform's tag, without the processor.
    pub(super) platform: &'static str,
    pub(super) sha256: &'static [&'static str],
}

pub(super) fn conda_client() -> Option<PathBuf> {
    // A shell's `conda` and `micromamba` are often functions, which name the program in a variable.
    let named = ["MAMBA_EXE", "CONDA_EXE"].map(offload_toolchain::env::untracked);
    let mut names = CONDA_CLIENTS
        .map(Into::into)
        .into_iter()
        .chain(named.into_iter().flatten());
    names.find_map(|name| which::which(name).ok())
}

/// `conda create`, for these packages alone.
pub(super) fn conda_create(client: &Path, prefix: &Path) -> Command {
    let mut create = Command::new(client);
    create.args([
        "create",
        "--yes",
        "--quiet",
        "--no-deps",
        "--override-channels",
    ]);
    create
        .args(["--channel", "conda-forge", "--prefix"])
        .arg(prefix);
    create
}

pub(super) fn no_conda_client() -> Diagnostic {
    Diagnostic::new("there is no micromamba, mamba or conda to download with").help(
        "load your cluster's conda module, or put micromamba, which is one file and needs no root, on PATH",
    )
}

pub(super) fn has_pip() -> bool {
    process::output(pip().arg("--version")).is_ok()
}

pub(super) fn no_pip() -> Diagnostic {
    Diagnostic::new("there is no pip to download with").help(
        "load your cluster's Python module, or run `micromamba create -n pip pip` and activate that, or install python3-pip",
    )
}

fn pip() -> Command {
    let mut pip = Command::new("python3");
    pip.args(["-m", "pip"]);
    pip
}

/// Unpacks packages under `scratch`, and returns the folder of each. None of their scripts runs.
pub(super) fn packages(all: &[Package], scratch: &Path) -> Result<Vec<PathBuf>> {
    let cache = scratch.join("packages");
    let mut create = conda_create(
        &conda_client().ok_or_else(no_conda_client)?,
        &scratch.join("unused"),
    );
    create
        .arg("--download-only")
        .args(all.iter().map(Package::spec));
    create
        .env("CONDA_PKGS_DIRS", &cache)
        .env("CONDA_SUBDIR", "linux-64");
    let what = format!("{} from conda-forge", ui::count(all.len(), "package"));
    ui::busy("Downloading", what, || process::output(&mut create))?;
    all.iter().map(|package| package.verified(&cache)).collect()
}

impl Package {
    fn spec(&self) -> String {
        let mut parts = self.name.rsplitn(3, '-');
        let [build, version, name] = [(); 3].map(|()| parts.next().unwrap_or_default());
        format!("{name}=={version}={build}")
    }

    fn verified(&self, cache: &Path) -> Result<PathBuf> {
        let file = format!("{}.conda", self.name);
        let archive = find(cache, &file)?.ok_or_else(|| {
            Diagnostic::new(format!("the conda client did not download {file}"))
                .help("check that its settings allow `.conda` files, and `CONDA_PKGS_DIRS`")
        })?;
        let digest = Sha256::digest(files::read(&archive)?);
        let found = String::from_iter(digest.iter().map(|byte| format!("{byte:02x}")));
        if found != self.sha256 {
            return Err(Diagnostic::new(format!("{file} has the wrong hash"))
                .note(format!("expected SHA-256 {}", self.sha256))
                .note(format!("   found SHA-256 {found}"))
                .help(WRONG_HASH));
        }
        Ok(archive.with_file_name(self.name))
    }
}

/// Some clients keep a package under the address that it came from.
fn find(dir: &Path, name: &str) -> Result<Option<PathBuf>> {
    if dir.join(name).is_file() {
        return Ok(Some(dir.join(name)));
    }
    let is_unpacked_package = |dir: &PathBuf| dir.join("info").is_dir();
    for entry in files::list(dir)? {
        if entry.is_dir()
            && !is_unpacked_package(&entry)
            && let Some(found) = find(&entry, name)?
        {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

impl Wheel {
    /// Unpacks it for a processor under `scratch`, and returns the folder.
    pub(super) fn unpack(&self, processor: &str, scratch: &Path) -> Result<PathBuf> {
        let (list, folder) = (scratch.join("requirements.txt"), scratch.join("wheel"));
        let hashes = String::from_iter(
            self.sha256
                .iter()
                .map(|hash| format!(" --hash=sha256:{hash}")),
        );
        files::write(&list, format!("{}{hashes}\n", self.requirement))?;
        let mut pip = pip();
        pip.args([
            "install",
            "--no-deps",
            "--no-compile",
            "--only-binary=:all:",
            "--require-hashes",
        ]);
        // None of its Python is used, so the wheel need not suit the interpreter.
        pip.args([
            "--python-version=3.12",
            "--implementation=cp",
            "--abi=cp312",
        ]);
        pip.arg(format!("--platform={}_{processor}", self.platform));
        // With `--target`, pip leaves the system's Python alone, and so is allowed to run on Debian.
        pip.arg("--target")
            .arg(&folder)
            .arg("--requirement")
            .arg(&list);
        pip.env("PIP_USER", "0")
            .env("PIP_REQUIRE_VIRTUALENV", "0")
            .env("TMPDIR", scratch);
        match ui::busy("Downloading", self.requirement, || {
            process::output(&mut pip)
        }) {
            Ok(_) => Ok(folder),
            Err(error) if error.to_string().contains("DO NOT MATCH THE HASHES") => {
                Err(Diagnostic {
                    message: format!("{} has the wrong hash", self.requirement),
                    ..error.help(WRONG_HASH)
                })
            }
            Err(error) => Err(error),
        }
    }
}
