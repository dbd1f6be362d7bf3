//! `cargo offload setup`: finds what is missing, says so, and installs it.

mod plan;
mod rust;
mod system;
mod unprivileged;

use crate::{process, ui};
use offload_toolchain::{Cuda, Diagnostic, Host, Llvm, Result, Rocm, Rustc, env};
use plan::Plan;
use system::System;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also install ptxas and libdevice, for NVIDIA GPUs (needs no root)
    #[arg(long)]
    cuda: bool,
    /// Also install the device libraries for AMD GPUs
    #[arg(long)]
    amd: bool,
    /// Also install what `rust_crate` needs to build for GPUs
    #[arg(long)]
    rust: bool,
    /// Install this major version of LLVM, even if another one works
    #[arg(long, value_name = "N")]
    llvm: Vec<u32>,
    /// Say what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let needs = Needs {
            llvm: self.llvm,
            cuda: self.cuda,
            amd: self.amd,
            rust: self.rust,
            packages: Vec::new(),
        };
        let mode = match (self.dry_run, self.yes) {
            (true, _) => Mode::DryRun,
            (_, true) => Mode::Install,
            _ => Mode::Ask,
        };
        if !needs.satisfy(mode)? {
            ui::status("Ready", "nothing is missing");
        }
        Ok(())
    }
}

/// What a machine should have.
#[derive(Debug, Default)]
pub struct Needs {
    /// Major versions of LLVM. With none, the one that builds would choose is enough.
    pub llvm: Vec<u32>,
    /// NVIDIA's assembler and math library.
    pub cuda: bool,
    /// AMD's device libraries.
    pub amd: bool,
    /// What rustc needs to build for GPUs.
    pub rust: bool,
    /// More Debian packages.
    pub packages: Vec<String>,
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
        let host = Host::current()?;
        let system = System::detect();
        let mut plan = Plan::new(&self.missing(host, &system)?, &system)?;
        if self.rust {
            plan.rust = rust::Missing::find(self.cuda, self.amd)?;
        }
        if plan.is_empty() {
            // A fault that no package mends, such as tools of mixed versions, is still reported.
            return self.verify(host).map(|()| false);
        }
        ui::print(&plan)?;
        match mode {
            Mode::DryRun => return Ok(true),
            Mode::Ask if plan.has_work() => agree()?,
            _ => {}
        }
        plan.carry_out()?;
        self.verify(host)
            .map_err(|error| error.context("setup did not help"))?;
        ui::status("Ready", "everything is installed");
        Ok(true)
    }

    /// The part of these needs that the machine does not meet.
    fn missing(&self, host: Host, system: &System) -> Result<Self> {
        let mut llvm = Vec::new();
        let found = self.toolchains(host);
        for (major, result) in &found {
            match (major, result) {
                (_, Ok(_)) => {}
                (Some(major), _) if *major >= Llvm::BASELINE => llvm.push(*major),
                (_, Err(error)) => return Err(error.clone()),
            }
        }
        let has_cuda = |(_, llvm): &(_, Result<Llvm>)| match llvm {
            Ok(llvm) => Cuda::find(llvm).is_ok(),
            // Without an LLVM to judge a toolkit by, only our own is known to fit.
            Err(_) => Cuda::setup_prefix().is_some_and(|prefix| prefix.join("bin/ptxas").is_file()),
        };
        let cuda = self.cuda && !found.iter().all(has_cuda);
        if let (true, Some(_), Some((_, Ok(llvm)))) =
            (cuda, env::var("OFFLOAD_CUDA"), found.first())
        {
            let help = "unset OFFLOAD_CUDA, since it overrides what setup installs";
            Cuda::find(llvm).map_err(|error| error.help(help))?;
        }
        let mut packages = self.packages.clone();
        if cuda && process::output(unprivileged::pip().arg("--version")).is_err() {
            packages.push(system.pip_package().to_owned());
        }
        for (_, llvm) in found.iter().filter(|_| self.rust) {
            packages.extend(rust::reader_packages(llvm)?);
        }
        let amd = self.amd && Rocm::find(&host).is_err();
        Ok(Self {
            llvm,
            cuda,
            amd,
            rust: self.rust,
            packages,
        })
    }

    /// Each LLVM that is needed: the version that would supply it, and how the search ended.
    fn toolchains(&self, host: Host) -> Vec<(Option<u32>, Result<Llvm>)> {
        if self.llvm.is_empty() {
            let major = env::text("OFFLOAD_LLVM")
                .map_or(Some(Llvm::BASELINE), |text| text.trim().parse().ok());
            let found = Llvm::find(host);
            let builds_for_gpus = |llvm: &Llvm| {
                llvm.has_device_runtime(offload_toolchain::Backend::Nvidia)
                    || llvm.has_device_runtime(offload_toolchain::Backend::Amd)
            };
            let may_choose = env::var("OFFLOAD_LLVM").is_none();
            if may_choose && (self.cuda || self.amd) && !found.as_ref().is_ok_and(builds_for_gpus) {
                return vec![(major, Llvm::find_major(Llvm::BASELINE, host))];
            }
            return vec![(major, found)];
        }
        self.llvm
            .iter()
            .map(|major| (Some(*major), Llvm::find_major(*major, host)))
            .collect()
    }

    fn verify(&self, host: Host) -> Result<()> {
        for (_, llvm) in self.toolchains(host) {
            let llvm = llvm?;
            if self.cuda {
                Cuda::find(&llvm)?;
            }
            if self.rust {
                Rustc::find()?.reader(&llvm)?;
            }
        }
        if self.amd {
            Rocm::find(&host)?;
        }
        Ok(())
    }
}

fn agree() -> Result<()> {
    match ui::confirm("Go ahead?") {
        Some(true) => Ok(()),
        Some(false) => Err(Diagnostic::new("nothing was installed")),
        None => Err(
            Diagnostic::new("nothing was installed, since there is no terminal to ask at")
                .help("pass --yes"),
        ),
    }
}
