//! From what is missing to the steps that supply it. Making a plan does no I/O.

use super::system::{Manager, Privilege, System};
use super::{Needs, unprivileged};
use crate::{process, ui};
use offload_toolchain::{Diagnostic, Llvm, Result};
use std::fmt;
use std::process::Command;

const AMD_PACKAGE: &str = "rocm-device-libs";

#[derive(Debug)]
pub(super) struct Plan {
    /// Debian packages to install.
    packages: Vec<String>,
    privilege: Privilege,
    /// What the user has to do, because this program cannot.
    by_hand: Option<String>,
    /// The LLVM versions whose `omp.h` is to be unpacked.
    headers: Vec<u32>,
    cuda: bool,
    pub(super) rust: Option<super::rust::Missing>,
}

impl Plan {
    pub(super) fn new(missing: &Needs, system: &System) -> Result<Self> {
        let mut plan = Self {
            packages: Vec::new(),
            privilege: system.privilege,
            by_hand: None,
            headers: Vec::new(),
            cuda: missing.cuda,
            rust: None,
        };
        if system.manager != Manager::Apt {
            plan.by_hand = foreign_advice(missing, system);
            return Ok(plan);
        }
        let mut wanted = Vec::new();
        for &major in &missing.llvm {
            let omp = format!("libomp-{major}-dev");
            let mut packages = Llvm::packages(major);
            // Only one libomp-N-dev can be installed. Its place is kept for the version whose
            // runtime is in it. Later versions need nothing from theirs but headers.
            if omp == Llvm::runtime_package(major) {
                refuse_conflict(&omp, system)?;
            } else if !system.installed.contains(&omp) {
                packages.retain(|package| *package != omp);
                plan.headers.push(major);
            }
            wanted.extend(packages);
        }
        wanted.extend(missing.amd.then(|| AMD_PACKAGE.to_owned()));
        wanted.extend(missing.packages.iter().cloned());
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
        self.cuda || self.rust.is_some() || !self.packages.is_empty() || !self.headers.is_empty()
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.has_work() && self.by_hand.is_none()
    }

    pub(super) fn carry_out(&self) -> Result<()> {
        if !self.packages.is_empty() {
            self.update();
            ui::status("Installing", self.packages.join(" "));
            process::run(&mut self.install()).map_err(|error| {
                error.help("if apt does not know this version of LLVM, add the LLVM project's apt repository")
            })?;
        }
        for &major in &self.headers {
            let unpacked = unprivileged::unpack_omp_headers(major);
            if unpacked.is_err() && self.packages.is_empty() && self.privilege != Privilege::None {
                self.update();
                unprivileged::unpack_omp_headers(major)?;
            } else {
                unpacked?;
            }
        }
        let cuda = if self.cuda {
            unprivileged::install_cuda()
        } else {
            Ok(())
        };
        self.rust.iter().try_for_each(|rust| rust.install())?;
        match &self.by_hand {
            Some(task) => Err(Diagnostic::new("setup cannot install system packages here")
                .help(format!("{task}, then run setup again"))),
            None => cuda,
        }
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
            "if you can do without {rival}, run `apt-get install {omp}` as root, then setup again"
        ))),
        None => Ok(()),
    }
}

fn foreign_advice(missing: &Needs, system: &System) -> Option<String> {
    let install = system.manager.foreign_install();
    let mut packages = Vec::new();
    if let Some(major) = missing.llvm.first() {
        packages.push(install.map_or_else(
            || format!("LLVM {major} (clang, lld, libomp and libomptarget)"),
            |(_, llvm)| llvm.to_owned(),
        ));
    }
    packages.extend(missing.amd.then(|| AMD_PACKAGE.to_owned()));
    // The other extra packages have Debian's names, and whether they are here cannot be told.
    packages.extend(
        missing
            .packages
            .iter()
            .filter(|name| *name == system.pip_package())
            .cloned(),
    );
    (!packages.is_empty()).then(|| match install {
        Some((command, _)) => format!("as root, run `{command} {}`", packages.join(" ")),
        None => format!("install {}", packages.join(" and ")),
    })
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
        for &major in &self.headers {
            let place = Llvm::unpacked_omp_include(major).unwrap_or_default();
            writeln!(
                f,
                "  unpack the headers of libomp-{major}-dev into {}",
                place.display()
            )?;
        }
        if self.cuda {
            let place = offload_toolchain::Cuda::setup_prefix().unwrap_or_default();
            writeln!(
                f,
                "  put ptxas and libdevice, from NVIDIA's {} and under its licence, into {}",
                unprivileged::CUDA_WHEEL,
                place.display()
            )?;
        }
        self.rust.iter().try_for_each(|rust| rust.fmt(f))?;
        match &self.by_hand {
            Some(task) => writeln!(f, "Left to you: {task}"),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(
        llvm: &[u32],
        manager: Manager,
        privilege: Privilege,
        installed: &[&str],
    ) -> Result<Plan> {
        let installed = installed.iter().map(|name| (*name).to_owned()).collect();
        let missing = Needs {
            llvm: llvm.to_vec(),
            ..Needs::default()
        };
        Plan::new(
            &missing,
            &System {
                manager,
                privilege,
                installed,
            },
        )
    }

    #[test]
    fn the_baseline_keeps_libomp_in_any_order() {
        for order in [&[19, 22][..], &[22, 19], &[22]] {
            let plan = plan(order, Manager::Apt, Privilege::Root, &[]).unwrap();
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
            Manager::Apt,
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
            plan(&[19], Manager::Apt, privilege, &["clang-19", "llvm-19"])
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
    fn other_distributions_get_their_command() {
        let plan = plan(&[19], Manager::Pacman, Privilege::Root, &[]).unwrap();
        assert!(!plan.has_work());
        assert_eq!(
            plan.to_string(),
            "Left to you: as root, run `pacman -S --needed clang lld llvm openmp`\n"
        );
    }
}
