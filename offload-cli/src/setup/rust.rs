//! What rustc needs to build for GPUs: rustup's target, or else a `core` built from `rust-src`.

use super::data_folder::DataFolder;
use super::download;
use crate::{process, ui};
use offload_toolchain::{Arch, Core, Diagnostic, Llvm, Result, Rustc};
use std::fmt;
use std::path::PathBuf;
use std::process::Command;

/// What is missing.
#[derive(Debug)]
pub(super) struct Missing {
    rustc: Rustc,
    /// `core` for NVIDIA.
    nvidia: bool,
    /// `rust-src`, from which a build makes `core` for each of AMD's architectures.
    amd: bool,
}

impl Missing {
    /// NVIDIA is provided for unless AMD alone was asked for.
    pub(super) fn find(cuda: bool, amd: bool) -> Result<Option<Self>> {
        let rustc = Rustc::find()?;
        let nvidia =
            (cuda || !amd) && !matches!(rustc.core(nvidia()), Ok(Core::Installed | Core::Built(_)));
        let amd = amd && rustc.core_source().is_none();
        Ok((nvidia || amd).then_some(Self { rustc, nvidia, amd }))
    }

    pub(super) fn install(&self, data: &DataFolder) -> Result<()> {
        let lacks_target = || !matches!(self.rustc.core(nvidia()), Ok(Core::Installed));
        if self.nvidia {
            rustup("target", Rustc::gpu_target(nvidia()).unwrap_or_default());
        }
        let builds_core = self.nvidia && lacks_target();
        if !builds_core && !self.amd {
            return Ok(());
        }
        let source = self.source(data)?;
        if !builds_core {
            return Ok(());
        }
        data.install(self.rustc.setup_sysroot(nvidia()), |_, staged| {
            ui::busy("Compiling", "Rust's core for NVIDIA GPUs", || {
                self.rustc.build_core(&source, nvidia(), staged)
            })
        })
    }

    fn source(&self, data: &DataFolder) -> Result<PathBuf> {
        if self.rustc.core_source().is_none() {
            rustup("component", "rust-src");
        }
        if let (None, Some(client)) = (self.rustc.core_source(), download::conda_client()) {
            data.install(self.rustc.setup_source(), |_, staged| {
                let package = format!("rust-src=={}", self.rustc.release);
                ui::status("Downloading", format_args!("{package} from conda-forge"));
                process::output(download::conda_create(&client, staged).arg(package)).map(drop)
            })?;
        }
        self.rustc.core_source().ok_or_else(|| {
            Diagnostic::new(format!(
                "cannot get rust-src for Rust {}",
                self.rustc.release
            ))
            .help(
                "install your distribution's rust-src package, or micromamba, and run setup again",
            )
        })
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.rustc.setup_dir().unwrap_or_default();
        if self.nvidia {
            let target = Rustc::gpu_target(nvidia()).unwrap_or_default();
            writeln!(
                f,
                "  run `rustup target add {target}`, or if that fails, build that target's core into {}",
                place.display()
            )?;
        }
        let when = if self.amd { "" } else { "in that case, " };
        if self.rustc.core_source().is_none() {
            writeln!(
                f,
                "  {when}get rust-src from rustup, or else from conda-forge"
            )?;
        }
        Ok(())
    }
}

/// The Debian packages that are missing for rustc's bitcode to be read beside `llvm`.
pub(super) fn reader_packages(llvm: &Result<Llvm>) -> Result<Vec<String>> {
    let rustc = Rustc::find()?;
    let has_reader = llvm.as_ref().is_ok_and(|llvm| rustc.reader(llvm).is_ok());
    Ok(if has_reader {
        Vec::new()
    } else {
        rustc.reader_packages()
    })
}

/// One of NVIDIA's architectures, which all share a `core`.
fn nvidia() -> Arch {
    let first = offload_toolchain::Backend::Nvidia.archs().next();
    first.expect("NVIDIA has architectures")
}

/// There is another way if it fails.
fn rustup(kind: &str, name: &str) {
    ui::status("Running", format_args!("rustup {kind} add {name}"));
    let mut rustup = Command::new("rustup");
    if let Err(error) = process::output(rustup.args([kind, "add", name]).env("RUST_BACKTRACE", "0"))
    {
        ui::warn(format_args!("{}; trying another way", error.message));
    }
}
