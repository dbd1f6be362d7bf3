//! The machine's package manager, and whether this user may run it.

use crate::process;
use std::collections::BTreeSet;
use std::process::Command;

/// A way to install packages. Only `Apt` is run; the others' commands are printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Manager {
    Apt,
    Dnf,
    Pacman,
    Zypper,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Privilege {
    Root,
    Sudo,
    None,
}

pub(super) struct System {
    pub(super) manager: Manager,
    pub(super) privilege: Privilege,
    /// The Debian packages that are installed.
    pub(super) installed: BTreeSet<String>,
}

impl System {
    pub(super) fn detect() -> Self {
        let managers = [
            ("apt-get", Manager::Apt),
            ("dnf", Manager::Dnf),
            ("pacman", Manager::Pacman),
            ("zypper", Manager::Zypper),
        ];
        let manager = managers
            .into_iter()
            .find(|(program, _)| which::which(program).is_ok());
        // SAFETY: `geteuid` has no preconditions.
        let privilege = match (unsafe { libc::geteuid() }, which::which("sudo").ok()) {
            (0, _) => Privilege::Root,
            (_, Some(_)) => Privilege::Sudo,
            (_, None) => Privilege::None,
        };
        let listing = process::output(
            Command::new("dpkg-query")
                .args(["--show", "--showformat=${db:Status-Status} ${Package}\n"]),
        );
        let installed = listing
            .unwrap_or_default()
            .lines()
            .filter_map(|line| line.strip_prefix("installed "))
            .map(str::to_owned)
            .collect();
        Self {
            manager: manager.map_or(Manager::Unknown, |(_, manager)| manager),
            privilege,
            installed,
        }
    }

    pub(super) fn pip_package(&self) -> &'static str {
        if self.manager == Manager::Pacman {
            "python-pip"
        } else {
            "python3-pip"
        }
    }
}

impl Manager {
    /// The words before the packages, and the packages that make up LLVM, outside Debian.
    pub(super) fn foreign_install(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Dnf => Some(("dnf install", "clang clang-devel lld llvm libomp-devel")),
            Self::Pacman => Some(("pacman -S --needed", "clang lld llvm openmp")),
            Self::Zypper => Some(("zypper install", "clang clang-devel lld llvm libomp-devel")),
            Self::Apt | Self::Unknown => None,
        }
    }
}
