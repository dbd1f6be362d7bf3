//! The machine's package manager, and whether this user may run it.

use super::download;
use crate::process;
use offload_toolchain::advice;
use std::collections::BTreeSet;
use std::process::Command;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Privilege {
    Root,
    Sudo,
    None,
}

pub(super) struct System {
    pub(super) has_apt: bool,
    pub(super) privilege: Privilege,
    /// The Debian packages that are installed.
    pub(super) installed: BTreeSet<String>,
    /// Names the Debian package that has a major version's libomptarget.
    pub(super) runtime_package: fn(u32) -> String,
    pub(super) has_pip: fn() -> bool,
    pub(super) has_conda: bool,
}

impl System {
    pub(super) fn detect() -> Self {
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
            has_apt: advice::has_apt(),
            privilege,
            installed,
            runtime_package: advice::runtime_package,
            has_pip: download::has_pip,
            has_conda: download::conda_client().is_some(),
        }
    }

    /// Whether setup can install the system's packages.
    pub(super) fn can_install(&self) -> bool {
        self.has_apt && self.privilege != Privilege::None
    }
}
