//! `cargo offload bundle`: programs beside the runtime that they were built for.

mod notices;
mod runtime;

pub(crate) use notices::NOTICE_ENDING;
pub use runtime::Runtime;

use crate::project::{Built, CargoFlags};
use crate::{files, libraries, process, ui};
use offload_toolchain::{Diagnostic, Result};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

const ARCHIVE_SUFFIXES: [&str; 4] = [".tar.xz", ".tar.zst", ".tar.gz", ".tar"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Programs or shared libraries that are built already [default: build the package's]
    #[arg(value_name = "FILE", conflicts_with_all = ["bin", "example", "package"])]
    files: Vec<PathBuf>,
    /// A folder, or an archive: .tar.xz, .tar.zst, .tar.gz or .tar [default: target/bundle/NAME]
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Write target/bundle/NAME.tar.xz
    #[arg(long, conflicts_with = "output")]
    archive: bool,
    /// Bundle this binary
    #[arg(long, value_name = "NAME")]
    bin: Vec<String>,
    /// Bundle this example
    #[arg(long, value_name = "NAME")]
    example: Vec<String>,
    #[command(flatten)]
    cargo: CargoFlags,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let programs = if self.files.is_empty() {
            self.build()?
        } else {
            self.files.clone()
        };
        let output = self.output(&programs[0])?;
        let name = file_name(&output)?.to_string_lossy();
        let stem = ARCHIVE_SUFFIXES
            .iter()
            .find_map(|suffix| name.strip_suffix(suffix))
            .filter(|stem| !stem.is_empty());
        if stem.is_none() {
            refuse_to_overwrite(&output, &programs)?;
        }
        let runtime = Runtime::of(&programs)?;

        let scratch = files::scratch_beside(&output)?;
        let folder = scratch.path().join(stem.unwrap_or(&name));
        for program in &programs {
            let copy = folder.join(file_name(program)?);
            if copy.exists() {
                return Err(Diagnostic::new(format!(
                    "two files are named {}",
                    file_name(program)?.display()
                ))
                .help("rename one"));
            }
            files::copy(program, &copy)?;
            warn_of_own_needs(program)?;
        }
        runtime.copy_into(&folder)?;
        let mut summary = format!(
            "{} with LLVM {}'s runtime",
            output.display(),
            runtime.llvm.version
        );
        if let Some(stem) = stem {
            let archive = scratch.path().join(&*name);
            ui::busy("Compressing", &name, || {
                pack(scratch.path(), stem, &archive)
            })?;
            summary += &format!(
                " ({})",
                ui::size(archive.metadata().map_or(0, |file| file.len()))
            );
            files::replace(&archive, &output)?;
        } else {
            files::replace(&folder, &output)?;
        }
        ui::status("Bundled", summary);
        Ok(())
    }

    fn build(&self) -> Result<Vec<PathBuf>> {
        let mut cargo = self.cargo.command("build");
        cargo.args(self.bin.iter().map(|name| format!("--bin={name}")));
        cargo.args(self.example.iter().map(|name| format!("--example={name}")));
        let built = Built::by(&mut cargo)?;
        let mut programs = built.programs();
        if programs.is_empty() {
            let libraries = built
                .artifacts
                .iter()
                .filter(|artifact| artifact.target.is_cdylib())
                .flat_map(|artifact| &artifact.filenames);
            programs.extend(
                libraries
                    .filter(|file| file.extension() == Some("so"))
                    .map(PathBuf::from),
            );
        }
        if programs.is_empty() {
            return Err(
                Diagnostic::new("the package has no program or cdylib to bundle")
                    .help("choose one with --package, --bin or --example"),
            );
        }
        programs.sort();
        Ok(programs)
    }

    fn output(&self, first: &Path) -> Result<PathBuf> {
        if let Some(output) = &self.output {
            return Ok(output.clone());
        }
        let mut name = first.file_stem().unwrap_or_default().to_owned();
        if self.archive {
            name.push(ARCHIVE_SUFFIXES[0]);
        }
        let target = self
            .cargo
            .target_dir()
            .map_err(|error| error.help("say where the bundle goes with --output"))?;
        Ok(target.join("bundle").join(name))
    }
}

/// Writes `entry` of the folder `dir` to an archive, compressed as its name says.
pub fn pack(dir: &Path, entry: &str, archive: &Path) -> Result<()> {
    let archive =
        std::path::absolute(archive).map_err(|error| Diagnostic::io("write", archive, &error))?;
    let mut tar = Command::new("tar");
    tar.args([
        "--create",
        "--auto-compress",
        "--sort=name",
        "--owner=0",
        "--group=0",
        "--numeric-owner",
        "--file",
    ]);
    tar.arg(archive).arg("--").arg(entry).current_dir(dir);
    // The filter for machine code saves a tenth.
    let filter = if cfg!(target_arch = "x86_64") {
        "--x86"
    } else {
        ""
    };
    tar.env("XZ_OPT", format!("--threads=0 {filter} --lzma2=preset=6"));
    process::output(&mut tar)
        .map(drop)
        .map_err(|error| error.help("install GNU tar and the compressor, or bundle to a folder"))
}

fn file_name(path: &Path) -> Result<&OsStr> {
    path.file_name().ok_or_else(|| {
        Diagnostic::new(format!("{} does not end in a name", path.display()))
            .help("name a file or a new folder")
    })
}

/// Only an earlier bundle of the same programs is replaced, so that nothing else is lost.
fn refuse_to_overwrite(folder: &Path, programs: &[PathBuf]) -> Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    let entries = files::list(folder)?;
    let is_bundle = folder
        .join(runtime::FOLDER)
        .join(runtime::PRELOAD)
        .is_file();
    let is_ours = |entry: &&PathBuf| {
        is_bundle
            && (entry.ends_with(runtime::FOLDER)
                || programs
                    .iter()
                    .any(|program| program.file_name() == entry.file_name()))
    };
    match entries.iter().find(|entry| !is_ours(entry)) {
        Some(other) => Err(Diagnostic::new(format!(
            "{} is in the way of the bundle",
            other.display()
        ))
        .help("move it, or choose another folder with --output")),
        None => Ok(()),
    }
}

/// The dynamic linker loads these before any of our code could point it at the bundle.
fn warn_of_own_needs(program: &Path) -> Result<()> {
    let mut needs = libraries::needed(&files::read(program)?);
    needs.retain(|name| !libraries::is_base_system(name) && !name.starts_with("libstdc++."));
    if !needs.is_empty() {
        ui::warn(format!(
            "{} links to {}, which the other machine must have",
            file_name(program)?.display(),
            needs.join(", ")
        ));
    }
    Ok(())
}
