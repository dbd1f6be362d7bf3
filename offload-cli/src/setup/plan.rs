//! From what is missing to the steps that supply it.

use super::data_folder::DataFolder;
use super::system::{Privilege, System};
use super::{download, pins, portable, rust, unprivileged};
use crate::{process, ui};
use offload_toolchain::{Cuda, Diagnostic, Host, Llvm, Result, Rocm, advice};
use std::fmt;
use std::path::PathBuf;
use std::process::Command;

const WITHOUT_ROOT: &str = "`cargo offload setup --portable` installs LLVM 22 without root";

/// What a machine lacks.
#[derive(Debug, Default)]
pub(super) struct Missing {
    /// Major versions of the system's LLVM.
    pub(super) llvm: Vec<u32>,
    /// The hosts that the portable toolchain does not serve yet, this one first.
    pub(super) portable: Vec<Host>,
    pub(super) cuda: bool,
    pub(super) nvlink: bool,
    /// AMD's libraries, in the data folder.
    pub(super) rocm: bool,
    pub(super) rust: Option<rust::Missing>,
    /// More Debian packages.
    pub(super) packages: Vec<String>,
}

#[derive(Debug)]
pub(super) struct Plan {
    missing: Missing,
    /// Debian packages to install.
    packages: Vec<String>,
    privilege: Privilege,
    /// What the user has to do, because this program cannot.
    by_hand: Option<String>,
    /// The LLVM versions whose `omp.h` is to be unpacked.
    headers: Vec<u32>,
}

impl Plan {
    pub(super) fn new(mut missing: Missing, system: &System) -> Result<Self> {
        if (missing.rocm || missing.nvlink || !missing.portable.is_empty()) && !system.has_conda {
            return Err(download::no_conda_client());
        }
        if (missing.cuda || !missing.portable.is_empty()) && !(system.has_pip)() {
            match system.can_install() && missing.portable.is_empty() {
                true => missing.packages.push("python3-pip".to_owned()),
                false => return Err(download::no_pip()),
            }
        }
        let mut plan = Self {
            missing,
            packages: Vec::new(),
            privilege: system.privilege,
            by_hand: None,
            headers: Vec::new(),
        };
        if !system.has_apt {
            // The other packages have Debian's names, and whether they are here cannot be told.
            plan.by_hand = plan.missing.llvm.first().map(|major| {
                format!("install LLVM {major} with clang, lld, libomp and libomptarget")
            });
            return Ok(plan);
        }
        let mut wanted = Vec::new();
        for &major in &plan.missing.llvm {
            let (omp, runtime) = (
                format!("libomp-{major}-dev"),
                (system.runtime_package)(major),
            );
            let is_in_omp = omp == runtime;
            let mut packages = advice::packages(major, runtime);
            // Only one libomp-N-dev can be installed. Its place is kept for the version whose
            // runtime is in it. Later versions need nothing from theirs but headers.
            if is_in_omp {
                refuse_conflict(&omp, system)?;
            } else if !system.installed.contains(&omp) {
                packages.retain(|package| *package != omp);
                plan.headers.push(major);
            }
            wanted.extend(packages);
        }
        wanted.extend(plan.missing.packages.iter().cloned());
        for package in wanted {
            if !system.installed.contains(&package) && !plan.packages.contains(&package) {
                plan.packages.push(package);
            }
        }
        if plan.privilege == Privilege::None && !plan.packages.is_empty() {
            plan.by_hand = Some(format!(
                "as root, run `apt-get update && {}`",
                process::display(&plan.install())
            ));
            plan.packages.clear();
            // The package lists may be missing until then.
            plan.headers.clear();
        }
        Ok(plan)
    }

    pub(super) fn has_work(&self) -> bool {
        !self.packages.is_empty() || self.changes_data_folder()
    }

    fn changes_data_folder(&self) -> bool {
        let Missing {
            portable,
            cuda,
            nvlink,
            rocm,
            rust,
            ..
        } = &self.missing;
        *cuda
            || *nvlink
            || *rocm
            || rust.is_some()
            || !portable.is_empty()
            || !self.headers.is_empty()
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.has_work() && self.by_hand.is_none()
    }

    pub(super) fn carry_out(&self) -> Result<()> {
        if !self.packages.is_empty() {
            self.update();
            ui::status("Installing", self.packages.join(" "));
            process::run(&mut self.install()).map_err(|error| {
                error.help(format!(
                    "if apt does not know this LLVM, or you may not run it: {WITHOUT_ROOT}"
                ))
            })?;
        }
        if self.changes_data_folder() {
            self.fill(&DataFolder::lock()?)?;
        }
        let Some(task) = &self.by_hand else {
            return Ok(());
        };
        let error = Diagnostic::new("setup cannot install system packages here");
        let error = error.help(format!("{task}, then run setup again"));
        Err(if self.missing.llvm.is_empty() {
            error
        } else {
            error.note(WITHOUT_ROOT)
        })
    }

    fn fill(&self, data: &DataFolder) -> Result<()> {
        for &major in &self.headers {
            let unpacked = unprivileged::unpack_omp_headers(data, major);
            if unpacked.is_err() && self.packages.is_empty() && self.privilege != Privilege::None {
                self.update();
                unprivileged::unpack_omp_headers(data, major)?;
            } else {
                unpacked?;
            }
        }
        for &host in &self.missing.portable {
            portable::install(data, host)?;
        }
        if self.missing.cuda {
            unprivileged::install_cuda(data)?;
        }
        if self.missing.nvlink {
            unprivileged::install_nvlink(data)?;
        }
        if self.missing.rocm {
            unprivileged::install_rocm(data)?;
        }
        self.missing
            .rust
            .iter()
            .try_for_each(|rust| rust.install(data))
    }

    /// Lists that are absent or stale make downloads fail. One dead repository need not.
    fn update(&self) {
        ui::status("Updating", "the package lists");
        if let Err(error) = process::run(self.apt().arg("update")) {
            ui::warn(error);
        }
    }

    fn install(&self) -> Command {
        let mut apt = self.apt();
        apt.args(["install", "--yes", "--no-install-recommends", "--no-remove"])
            .args(&self.packages);
        apt
    }

    fn apt(&self) -> Command {
        let mut command = Command::new(if self.privilege == Privilege::Sudo {
            "sudo"
        } else {
            "apt-get"
        });
        if self.privilege == Privilege::Sudo {
            command.arg("apt-get");
        }
        command
            .arg("--quiet")
            .env("DEBIAN_FRONTEND", "noninteractive");
        command
    }
}

fn refuse_conflict(omp: &str, system: &System) -> Result<()> {
    let is_rival = |name: &&String| {
        let version = name
            .strip_prefix("libomp-")
            .and_then(|rest| rest.strip_suffix("-dev"));
        *name != omp && version.is_some_and(|version| version.parse::<u32>().is_ok())
    };
    match system.installed.iter().find(is_rival) {
        Some(rival) => Err(Diagnostic::new(format!(
            "installing {omp} would remove {rival}, and setup removes nothing"
        ))
        .help(format!(
            "if you can do without {rival}, run `apt-get install {omp}` as root, then setup again; {WITHOUT_ROOT}"
        ))),
        None => Ok(()),
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.has_work() {
            writeln!(f, "Setup will:")?;
        }
        if !self.packages.is_empty() {
            writeln!(f, "  run `{}`", process::display(self.apt().arg("update")))?;
            writeln!(f, "  run `{}`", process::display(&self.install()))?;
        }
        let shown = |place: Option<PathBuf>| place.unwrap_or_default().display().to_string();
        for &major in &self.headers {
            let place = shown(Llvm::unpacked_omp_include(major));
            writeln!(f, "  unpack the headers of libomp-{major}-dev into {place}")?;
        }
        for host in &self.missing.portable {
            if Host::current().is_ok_and(|own| own == *host) {
                let place = shown(offload_toolchain::portable::prefix());
                writeln!(
                    f,
                    "  put LLVM 22, from conda-forge, into {place} (a download of 300 MB)"
                )?;
            }
            writeln!(
                f,
                "  add its offload runtime for {}, from PyPI's {}: a third party's build, not LLVM's own",
                host.processor(),
                pins::RUNTIME.requirement
            )?;
        }
        if self.missing.cuda {
            writeln!(
                f,
                "  put ptxas and libdevice, from NVIDIA's {} and under its licence, into {}",
                pins::CUDA.requirement,
                shown(Cuda::setup_prefix())
            )?;
        }
        if self.missing.nvlink {
            let place = shown(Cuda::nvlink_prefix());
            writeln!(
                f,
                "  put nvlink, from conda-forge and under NVIDIA's licence, into {place}"
            )?;
        }
        if self.missing.rocm {
            let place = shown(Rocm::setup_prefix());
            writeln!(
                f,
                "  put AMD's device libraries, from conda-forge, into {place}"
            )?;
        }
        self.missing.rust.iter().try_for_each(|rust| rust.fmt(f))?;
        match &self.by_hand {
            Some(task) => writeln!(f, "Left to you: {task}"),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(llvm: &[u32], has_apt: bool, privilege: Privilege, installed: &[&str]) -> Result<Plan> {
        let installed = installed.iter().map(|name| (*name).to_owned()).collect();
        let missing = Missing {
            llvm: llvm.to_vec(),
            ..Missing::default()
        };
        Plan::new(
            missing,
            &System {
                has_apt,
                privilege,
                installed,
                runtime_package: |major| match major {
                    19 => "libomp-19-dev".to_owned(),
                    _ => format!("liboffload-{major}-dev"),
                },
                has_pip: || true,
                has_conda: true,
            },
        )
    }

    #[test]
    fn the_baseline_keeps_libomp_in_any_order() {
        for order in [&[19, 22][..], &[22, 19], &[22]] {
            let plan = plan(order, true, Privilege::Root, &[]).unwrap();
            let omp: Vec<_> = plan
                .packages
                .iter()
                .filter(|name| name.starts_with("libomp-"))
                .collect();
            assert_eq!(omp, ["libomp-19-dev"][..order.len() - 1]);
            assert_eq!(plan.headers, [22]);
        }
    }

    #[test]
    fn another_libomp_is_never_removed() {
        let error = plan(
            &[19],
            true,
            Privilege::Root,
            &["libomp-14-dev", "libomp-dev"],
        )
        .unwrap_err();
        assert_eq!(
            error.message,
            "installing libomp-19-dev would remove libomp-14-dev, and setup removes nothing"
        );
    }

    #[test]
    fn sudo_is_for_those_who_need_it_and_have_it() {
        let text = |privilege| {
            plan(&[19], true, privilege, &["clang-19", "llvm-19"])
                .unwrap()
                .to_string()
        };
        let install = "apt-get --quiet install --yes --no-install-recommends --no-remove lld-19 libomp-19-dev`\n";
        assert!(text(Privilege::Root).ends_with(&format!("run `{install}")));
        assert!(text(Privilege::Sudo).ends_with(&format!("run `sudo {install}")));
        assert_eq!(
            text(Privilege::None),
            format!("Left to you: as root, run `apt-get update && {install}")
        );
    }

    #[test]
    fn other_distributions_are_told_the_version() {
        let plan = plan(&[19], false, Privilege::Root, &[]).unwrap();
        assert!(!plan.has_work());
        assert_eq!(
            plan.to_string(),
            "Left to you: install LLVM 19 with clang, lld, libomp and libomptarget\n"
        );
    }
}
