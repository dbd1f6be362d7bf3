//! `cargo xtask gpu-check`: one file that proves the project on a machine with only a GPU's driver.

mod driver;

use crate::{announce, cargo, workspace};
use offload_cli::bundle::{self, Runtime};
use offload_cli::project::Built;
use offload_cli::setup::{Mode, Needs};
use offload_cli::{files, ui};
use offload_toolchain::{Arch, Backend, Diagnostic, Result};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Cargo's flags for each set of tests that run on `Device::best()` and need no compiler.
const DEVICE_TESTS: &[&str] = &[
    "--package offload-safe-tests --test calls --test threads",
    "--package offload-rust-check --package offload-kernel-check --package fractal --package galaxies --bins",
];

/// The examples, each of which checks its own result.
const EXAMPLES: &str = "--package heat --package stream";

const PACKAGE: &str = "xtask/gpu-check";
const FOLDER: &str = "gpu-check";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The other machine's GPU
    #[arg(long, default_value = "sm_90")]
    arch: Arch,
    /// Then run the check here, on the host-offload device
    #[arg(long)]
    run_on_cpu: bool,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        if !self.arch.is_gpu() {
            return Err(
                Diagnostic::new("--arch names a GPU").help("every check has code for cpu too")
            );
        }
        let backend = self.arch.backend();
        Needs {
            cuda: backend == Backend::Nvidia,
            amd: backend == Backend::Amd,
            ..crate::needs::of_gpu_check()
        }
        .satisfy(Mode::Install)?;

        let dir = workspace().join("target").join(FOLDER);
        let output = dir.join("gpu-check.run");
        let scratch = files::scratch_beside(&output)?;
        let folder = scratch.path().join(FOLDER);
        let runtime = Runtime::of(&self.build(&dir, &folder)?)?;
        let sources = workspace().join(PACKAGE).join("stream");
        driver::build(&runtime.llvm, self.arch, &sources, &folder)?;
        for source in files::list(&sources)? {
            files::copy(
                &source,
                &folder
                    .join("stream")
                    .join(source.file_name().unwrap_or_default()),
            )?;
        }
        let programs = scratch.path().join("programs.tar.xz");
        ui::busy("Compressing", "the programs", || {
            bundle::pack(scratch.path(), FOLDER, &programs)
        })?;

        let whole = [
            include_bytes!("start.sh").to_vec(),
            files::read(&packed(&runtime, &dir)?)?,
            files::read(&programs)?,
        ]
        .concat();
        files::write(&output, &whole)?;
        ui::status(
            "Wrote",
            format_args!(
                "{} ({}): copy it over and run `sh gpu-check.run`",
                output.display(),
                ui::size(whole.len() as u64)
            ),
        );
        if self.run_on_cpu {
            announce(Command::new("sh").arg(output).arg("--cpu"))?;
        }
        Ok(())
    }

    /// Builds the checker and the tests into `folder`.
    fn build(&self, dir: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
        let build = |args: &str| {
            let mut cargo = cargo(args);
            // A folder of its own keeps other architectures from rebuilding the usual one.
            cargo
                .arg("--release")
                .arg("--target-dir")
                .arg(dir.join("build"));
            Built::by(cargo.env("OFFLOAD_ARCH", format!("{},cpu", self.arch)))
        };
        let mut named = Vec::from_iter(
            build("build --package offload-gpu-check --features cases")?
                .programs()
                .into_iter()
                .map(|path| ("offload-gpu-check".to_owned(), path)),
        );
        for path in build(&format!("build {EXAMPLES}"))?.programs() {
            let name = path.file_name().unwrap_or_default().display().to_string();
            named.push((format!("example-{name}"), path));
        }
        for flags in DEVICE_TESTS {
            for test in build(&format!("test --no-run {flags}"))?
                .artifacts
                .into_iter()
                .filter(|artifact| artifact.profile.test)
            {
                let package = test
                    .manifest_path
                    .parent()
                    .and_then(|dir| dir.file_name())
                    .unwrap_or_default();
                named.extend(
                    test.executable
                        .as_ref()
                        .map(|path| (format!("test-{package}-{}", test.target.name), path.into())),
                );
            }
        }
        named
            .into_iter()
            .map(|(name, path)| files::copy(&path, &folder.join(&name)).map(|()| folder.join(name)))
            .collect()
    }
}

/// The runtime as an archive. Compressing it takes minutes, so it is kept.
fn packed(runtime: &Runtime, dir: &Path) -> Result<PathBuf> {
    let mut key = DefaultHasher::new();
    for path in runtime
        .libraries
        .iter()
        .map(|(_, path)| path)
        .chain([&runtime.llvm.libomptarget])
    {
        let file = path
            .metadata()
            .map_err(|error| Diagnostic::io("read", path, &error))?;
        (path, file.len(), file.modified().ok()).hash(&mut key);
    }
    let archive = dir.join(format!("runtime-{:016x}.tar.xz", key.finish()));
    if !archive.is_file() {
        let scratch = files::scratch_beside(&archive)?;
        let fresh = scratch.path().join("runtime.tar.xz");
        runtime.copy_into(&scratch.path().join(FOLDER))?;
        ui::busy("Compressing", "the runtime", || {
            bundle::pack(scratch.path(), FOLDER, &fresh)
        })?;
        files::replace(&fresh, &archive)?;
    }
    Ok(archive)
}
