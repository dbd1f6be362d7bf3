//! What a machine should have, and which part of that it lacks.

use super::plan::Missing;
use super::system::System;
use super::{pins, portable, rust};
use offload_toolchain::{
    Arch, Backend, Cuda, Diagnostic, Host, Llvm, Result, Rocm, Rustc, advice, env, wanted_gpus,
};

/// What a machine should have.
#[derive(Debug, Default)]
pub struct Needs {
    /// Major versions of LLVM. With none, the one that builds would choose is enough.
    pub llvm: Vec<u32>,
    /// The portable toolchain.
    pub portable: bool,
    /// Other hosts, whose runtimes the portable toolchain should have.
    pub targets: Vec<Host>,
    /// NVIDIA's assembler and math library.
    pub cuda: bool,
    /// NVIDIA's linker.
    pub nvlink: bool,
    /// AMD's device libraries.
    pub amd: bool,
    /// What rustc needs to build for GPUs.
    pub rust: bool,
    /// More Debian packages.
    pub packages: Vec<String>,
}

/// Where an LLVM that is needed comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    /// Whichever builds choose. Setup cannot supply it.
    Chosen,
    System(u32),
    Portable,
}

/// Needs, for one machine.
pub(super) struct Survey<'a> {
    needs: &'a Needs,
    host: Host,
    gpus: Vec<Arch>,
    sources: Vec<Source>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(needs: &'a Needs, system: &System) -> Result<Self> {
        let mut survey = Self {
            needs,
            host: Host::current()?,
            gpus: wanted_gpus(),
            sources: needs.llvm.iter().copied().map(Source::System).collect(),
        };
        survey
            .sources
            .extend(needs.portable.then_some(Source::Portable));
        if survey.sources.is_empty() {
            survey.sources.push(survey.default_source(system));
        }
        Ok(survey)
    }

    fn default_source(&self, system: &System) -> Source {
        if let Some(setting) = env::text("OFFLOAD_LLVM") {
            return match setting.trim().parse() {
                _ if offload_toolchain::portable::is_asked_for() => Source::Portable,
                Ok(major) if Llvm::find(self.host).is_err() => Source::System(major),
                _ => Source::Chosen,
            };
        }
        let wants_gpus = self.needs.cuda || self.needs.amd;
        let is_enough = |llvm: &Llvm| {
            (!wants_gpus || llvm.builds_for_gpus())
                && self.gpus.iter().all(|arch| llvm.serves(*arch))
        };
        let baseline_would_do = || {
            system.can_install()
                && self.gpus.iter().all(|arch| Llvm::baseline_serves(*arch))
                && Llvm::find_major(Llvm::BASELINE, self.host).is_err()
        };
        match Llvm::find(self.host) {
            Ok(llvm) if llvm.is_portable() => Source::Portable,
            Ok(llvm) if is_enough(&llvm) => Source::Chosen,
            _ if baseline_would_do() || system.has_apt && portable::runs_here().is_err() => {
                Source::System(Llvm::BASELINE)
            }
            _ => Source::Portable,
        }
    }

    fn find(&self, source: Source) -> Result<Llvm> {
        match source {
            Source::Chosen => Llvm::find(self.host),
            Source::System(major) => Llvm::find_system(major, self.host),
            Source::Portable => Llvm::find_portable(self.host),
        }
    }

    pub(super) fn missing(&self, system: &System) -> Result<Missing> {
        let needs = self.needs;
        let mut missing = Missing {
            packages: needs.packages.clone(),
            ..Missing::default()
        };
        let has_portable = self.sources.contains(&Source::Portable);
        for &source in &self.sources {
            let llvm = self.find(source);
            match (source, &llvm) {
                (Source::Portable, _) => {
                    portable::runs_here()?;
                    let hosts = [self.host].into_iter().chain(
                        needs
                            .targets
                            .iter()
                            .copied()
                            .filter(|target| *target != self.host),
                    );
                    missing.portable = hosts
                        .filter(|host| !portable::is_installed(*host))
                        .collect();
                }
                (_, Ok(_)) => {}
                (Source::System(major), _) if major >= Llvm::BASELINE => missing.llvm.push(major),
                (_, Err(error)) => return Err(error.clone()),
            }
            missing.cuda |= needs.cuda && self.lacks_cuda(&llvm)?;
            missing.nvlink |= needs.nvlink && lacks_nvlink(&llvm)?;
            if needs.amd {
                self.add_rocm(source, &llvm, system, &mut missing);
            }
            if needs.rust && (!has_portable || !needs.llvm.is_empty()) {
                missing.packages.extend(rust::reader_packages(&llvm)?);
            }
        }
        if needs.rust {
            missing.rust = rust::Missing::find(needs.cuda, needs.amd)?;
        }
        Ok(missing)
    }

    fn add_rocm(&self, source: Source, llvm: &Result<Llvm>, system: &System, to: &mut Missing) {
        // Debian 12's libraries know no current card, so the portable toolchain gets its own.
        let major = match (source, llvm) {
            (Source::Portable, _) => None,
            (_, Ok(llvm)) if self.rocm(llvm).is_ok() => return,
            (_, Ok(llvm)) => Some(llvm.version.major),
            (Source::System(major), _) => Some(major),
            (Source::Chosen, _) => None,
        };
        let package = major.filter(|_| system.has_apt);
        match package.and_then(advice::rocm_package) {
            Some(package) if system.installed.contains(&package) && llvm.is_err() => {}
            Some(package) if system.can_install() && !system.installed.contains(&package) => {
                to.packages.push(package);
            }
            _ => to.rocm |= !Rocm::setup_prefix().is_some_and(|prefix| prefix.is_dir()),
        }
    }

    fn lacks_cuda(&self, llvm: &Result<Llvm>) -> Result<bool> {
        match llvm.as_ref().map(|llvm| self.cuda(llvm)) {
            Ok(Ok(())) => Ok(false),
            Ok(Err(error)) if env::var("OFFLOAD_CUDA").is_some() => {
                Err(error.help("unset OFFLOAD_CUDA, since it overrides what setup installs"))
            }
            // Without an LLVM to judge a toolkit by, only our own is known to fit.
            _ => Ok(!Cuda::setup_prefix().is_some_and(|prefix| prefix.join("bin/ptxas").is_file())),
        }
    }

    /// The wanted GPUs of one vendor that `llvm` builds for.
    fn gpus(&self, llvm: &Llvm, backend: Backend) -> Vec<Arch> {
        let is_built =
            |arch: &Arch| arch.backend() == backend && llvm.device_runtime(*arch).is_ok();
        self.gpus.iter().copied().filter(is_built).collect()
    }

    fn cuda(&self, llvm: &Llvm) -> Result<()> {
        Cuda::find(llvm)?;
        let mut gpus = self.gpus(llvm, Backend::Nvidia).into_iter();
        gpus.try_for_each(|arch| Cuda::find_for(llvm, arch).map(drop))
    }

    fn rocm(&self, llvm: &Llvm) -> Result<Rocm> {
        Rocm::find(llvm, &self.gpus(llvm, Backend::Amd))
    }

    pub(super) fn verify(&self) -> Result<()> {
        for &source in &self.sources {
            let llvm = self.find(source)?;
            if source == Source::Chosen {
                (self.gpus.iter()).try_for_each(|arch| llvm.device_runtime(*arch).map(drop))?;
            }
            if self.needs.cuda {
                self.cuda(&llvm)?;
            }
            if self.needs.amd {
                self.rocm(&llvm)?;
            }
            if self.needs.rust {
                Rustc::find()?.reader(&llvm)?;
            }
        }
        Ok(())
    }
}

fn lacks_nvlink(llvm: &Result<Llvm>) -> Result<bool> {
    let cuda = llvm.as_ref().ok().and_then(|llvm| Cuda::find(llvm).ok());
    let has_own = Cuda::nvlink_prefix().is_some_and(|prefix| prefix.is_dir());
    let is_lacking = !has_own && cuda.is_none_or(|cuda| cuda.nvlink().is_none());
    if is_lacking && std::env::consts::ARCH != pins::LLVM_PROCESSOR {
        return Err(Diagnostic::new(format!(
            "setup has an nvlink only for {}",
            pins::LLVM_PROCESSOR
        ))
        .help("install a CUDA 12 toolkit, and point OFFLOAD_CUDA at it"));
    }
    Ok(is_lacking)
}
