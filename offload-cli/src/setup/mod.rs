//! `cargo offload setup`: finds what is missing, says so, and installs it.

mod data_folder;
mod download;
mod needs;
mod pins;
mod plan;
mod portable;
mod rust;
mod system;
mod unprivileged;

pub use needs::Needs;

use crate::ui;
use data_folder::DataFolder;
use needs::Survey;
use offload_toolchain::{Cuda, Diagnostic, Host, Result, Rocm};
use plan::Plan;
use system::System;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("removable").multiple(true)))]
pub(crate) struct Args {
    /// Install a whole LLVM 22 in the data folder (needs no root)
    #[arg(long, group = "removable")]
    portable: bool,
    /// Also install the portable runtime for another host, to cross-compile
    #[arg(long, value_name = "TRIPLE", requires = "portable")]
    target: Vec<String>,
    /// Also install ptxas and libdevice, for NVIDIA GPUs (needs no root)
    #[arg(long, group = "removable")]
    cuda: bool,
    /// Also install nvlink, to import objects that hold cubins (needs no root)
    #[arg(long, group = "removable")]
    nvlink: bool,
    /// Also install the device libraries for AMD GPUs
    #[arg(long, group = "removable")]
    amd: bool,
    /// Also install what Rust kernels and `rust_crate` need to build for GPUs
    #[arg(long)]
    rust: bool,
    /// Install this major version of LLVM, even if another one works
    #[arg(long, value_name = "N")]
    llvm: Vec<u32>,
    /// Remove from the data folder what --portable, --cuda, --nvlink or --amd put there
    #[arg(long, requires = "removable", conflicts_with_all = ["target", "rust", "llvm"])]
    remove: bool,
    /// Say what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let mode = match (self.dry_run, self.yes) {
            (true, _) => Mode::DryRun,
            (_, true) => Mode::Install,
            _ => Mode::Ask,
        };
        if self.remove {
            return self.remove(mode);
        }
        let targets = self.target.iter().map(|triple| Host::for_target(triple));
        let needs = Needs {
            targets: targets.collect::<Result<_>>()?,
            llvm: self.llvm,
            portable: self.portable,
            cuda: self.cuda,
            nvlink: self.nvlink,
            amd: self.amd,
            rust: self.rust,
            packages: Vec::new(),
        };
        if !needs.satisfy(mode)? {
            ui::status("Ready", "nothing is missing");
        }
        Ok(())
    }

    fn remove(&self, mode: Mode) -> Result<()> {
        let parts = [
            offload_toolchain::portable::prefix().filter(|_| self.portable),
            Cuda::setup_prefix().filter(|_| self.cuda),
            Cuda::nvlink_prefix().filter(|_| self.nvlink),
            Rocm::setup_prefix().filter(|_| self.amd),
        ];
        let folders = Vec::from_iter(parts.into_iter().flatten().filter(|folder| folder.exists()));
        if !folders.is_empty() {
            let lines = folders
                .iter()
                .map(|folder| format!("  remove {}\n", folder.display()));
            ui::print(format!("Setup will:\n{}", String::from_iter(lines)))?;
        }
        match mode {
            Mode::DryRun => return Ok(()),
            Mode::Ask if !folders.is_empty() => agree("removed")?,
            _ => {}
        }
        // This also clears away an interrupted download.
        let data = DataFolder::lock()?;
        folders.iter().try_for_each(|folder| data.remove(folder))?;
        ui::status("Removed", ui::count(folders.len(), "folder"));
        Ok(())
    }
}

/// How far to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Only say what would be done.
    DryRun,
    /// Install if the user agrees.
    Ask,
    /// Install.
    Install,
}

impl Needs {
    /// Installs what is missing, and returns whether anything was.
    pub fn satisfy(&self, mode: Mode) -> Result<bool> {
        let system = System::detect();
        let survey = Survey::new(self, &system)?;
        let plan = Plan::new(survey.missing(&system)?, &system)?;
        if plan.is_empty() {
            // A fault that no package mends, such as tools of mixed versions, is still reported.
            return survey.verify().map(|()| false);
        }
        ui::print(&plan)?;
        match mode {
            Mode::DryRun => return Ok(true),
            Mode::Ask if plan.has_work() => agree("installed")?,
            _ => {}
        }
        plan.carry_out()?;
        survey
            .verify()
            .map_err(|error| error.context("setup did not help"))?;
        ui::status("Ready", "everything is installed");
        Ok(true)
    }
}

fn agree(done: &str) -> Result<()> {
    match ui::confirm("Go ahead?") {
        Some(true) => Ok(()),
        Some(false) => Err(Diagnostic::new(format!("nothing was {done}"))),
        None => Err(Diagnostic::new(format!(
            "nothing was {done}, since there is no terminal to ask at"
        ))
        .help("pass --yes")),
    }
}
