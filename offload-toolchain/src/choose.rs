//! Chooses one of the machine's LLVMs.

use crate::{Arch, Candidate, Diagnostic, Host, Llvm, Result, advice, candidates, env, portable};
use offload_gpu::Vendor;
use std::path::Path;

impl Llvm {
    /// The LLVM that `OFFLOAD_LLVM` names. Without it, a complete one: for preference one that can
    /// build for GPUs, then the newest. The portable one is taken only where it does better.
    pub fn find(host: Host) -> Result<Self> {
        let Some(wanted) = env::var("OFFLOAD_LLVM") else {
            return complete(host, None).map(best);
        };
        let setting = format!("OFFLOAD_LLVM={}", wanted.display());
        match wanted.to_str().and_then(|text| text.trim().parse().ok()) {
            Some(major) => Self::find_major(major, host),
            None if portable::is_asked_for() => Self::find_portable(host),
            None => Self::at(Path::new(&wanted), host),
        }
        .map_err(|error| error.note(format!("asked for by {setting}")))
    }

    /// A complete LLVM of one major version, which is the portable one only if there is no other.
    pub fn find_major(major: u32, host: Host) -> Result<Self> {
        let mut all = complete(host, Some(major))?;
        all.sort_by_cached_key(|llvm| (llvm.is_portable(), !llvm.builds_for_gpus()));
        Ok(all.swap_remove(0))
    }

    /// Like [`find_major`](Self::find_major), but never the portable one.
    pub fn find_system(major: u32, host: Host) -> Result<Self> {
        Some(Self::find_major(major, host)?)
            .filter(|llvm| !llvm.is_portable())
            .ok_or_else(|| {
                Diagnostic::new(format!(
                    "the only complete LLVM {major} is the portable one"
                ))
                .help(advice::install_all(major))
            })
    }

    /// The LLVM that `cargo offload setup --portable` has installed.
    pub fn find_portable(host: Host) -> Result<Self> {
        let prefix = portable::prefix().and_then(|prefix| prefix.canonicalize().ok());
        let Some(prefix) = prefix else {
            return Err(Diagnostic::new("the portable toolchain is not installed")
                .help("run `cargo offload setup --portable`"));
        };
        let is_broken = || {
            Diagnostic::new(format!("no tool in {} runs", prefix.display()))
                .help(advice::REINSTALL_PORTABLE)
        };
        Candidate::at(&prefix).ok_or_else(is_broken)?.verify(host)
    }

    /// The LLVM that is installed under `prefix`.
    pub fn at(prefix: &Path, host: Host) -> Result<Self> {
        // Each build script runs in another folder, so a relative path would mean several things.
        let candidate = prefix
            .is_absolute()
            .then(|| Candidate::at(prefix))
            .flatten();
        let not_llvm = || {
            Diagnostic::new(format!("there is no LLVM at {}", prefix.display())).help(
                "set OFFLOAD_LLVM to a major version, such as 19, to `portable`, or to the absolute path of the folder that holds bin/clang",
            )
        };
        candidate.ok_or_else(not_llvm)?.verify(host)
    }
}

/// The GPUs that `OFFLOAD_ARCH` names, and by default this machine's.
pub fn wanted_gpus() -> Vec<Arch> {
    let setting = env::text("OFFLOAD_ARCH").unwrap_or_else(|| "native".to_owned());
    let names = setting.split([',', ' ', ';']).flat_map(|name| match name {
        "native" => {
            let gpus =
                [Vendor::Nvidia, Vendor::Amd].map(|vendor| vendor.gpus().unwrap_or_default());
            Vec::from_iter(gpus.into_iter().flatten().map(|gpu| gpu.arch))
        }
        _ => vec![name.to_owned()],
    });
    let archs = names.filter_map(|name| name.parse::<Arch>().ok());
    archs.filter(|arch| arch.is_gpu()).collect()
}

fn best(mut all: Vec<Llvm>) -> Llvm {
    // Starting a driver takes time, and reading OFFLOAD_ARCH makes every dependent follow it.
    let has_choice = all.len() > 1 && all.iter().any(Llvm::is_portable);
    let gpus = if has_choice {
        wanted_gpus()
    } else {
        Vec::new()
    };
    all.sort_by_cached_key(|llvm| {
        let unserved = gpus.iter().filter(|arch| !llvm.serves(**arch)).count();
        (unserved, !llvm.builds_for_gpus(), llvm.is_portable())
    });
    all.swap_remove(0)
}

/// At least one complete LLVM, newest first.
fn complete(host: Host, major: Option<u32>) -> Result<Vec<Llvm>> {
    let wanted = major.unwrap_or(Llvm::BASELINE);
    if wanted < Llvm::BASELINE {
        return Err(advice::too_old(wanted));
    }
    let fits = |found: u32| major.map_or(found >= Llvm::BASELINE, |major| major == found);
    let (all, mut complete, mut failure) = (candidates(), Vec::new(), None);
    for candidate in all.iter().filter(|candidate| fits(candidate.version.major)) {
        match candidate.verify(host) {
            Ok(llvm) => complete.push(llvm),
            Err(error) => failure = Some(error),
        }
    }
    if !complete.is_empty() {
        return Ok(complete);
    }
    Err(failure.unwrap_or_else(|| {
        let later = if major.is_none() { " or later" } else { "" };
        let mut error = Diagnostic::new(format!("cannot find LLVM {wanted}{later}"));
        let found = |other: &Candidate| {
            format!("found LLVM {} in {}", other.version, other.prefix.display())
        };
        error.notes.extend(all.iter().map(found));
        error.help(advice::install_all(wanted))
    }))
}
