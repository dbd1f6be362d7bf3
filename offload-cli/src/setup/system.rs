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
        let privilege = match unsafe { libc::geteuid() } {
            0 => Privilege::Root,
            _ if may_use_sudo() => Privilege::Sudo,
            _ => Privilege::None,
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

/// A shared machine has `sudo`, and refuses most users. It says so without asking for a password.
fn may_use_sudo() -> bool {
    let mut sudo = Command::new("sudo");
    let answer = sudo.args(["-n", "-v"]).env("LC_ALL", "C").output();
    answer.is_ok_and(|answer| !String::from_utf8_lossy(&answer.stderr).contains("may not run sudo"))
}
