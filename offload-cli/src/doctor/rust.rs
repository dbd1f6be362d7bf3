//! Whether `rust_crate` can build for GPUs. Most projects do without it, so nothing here is an error.

use super::check::{Check, Status};
use offload_toolchain::{Arch, Backend, Core, Diagnostic, Llvm, Result, Rustc};

const SUBJECT: &str = "Rust on GPUs";

/// Checks the GPUs in `wanted`, or with none, NVIDIA's.
pub(super) fn check(llvm: &Llvm, wanted: &[Arch]) -> Check {
    let mut gpus = Vec::from_iter(wanted.iter().copied().filter(|arch| arch.is_gpu()));
    if gpus.is_empty() {
        gpus.extend(Backend::Nvidia.archs().next());
    }
    gpus.dedup_by_key(|arch| Rustc::variant(*arch));
    match describe(llvm, &gpus) {
        Ok(finding) => Check::new(SUBJECT, Status::Ok, finding),
        Err(error) => Check::new(SUBJECT, Status::Absent, error),
    }
}

fn describe(llvm: &Llvm, gpus: &[Arch]) -> Result<Diagnostic> {
    let rustc = Rustc::find()?;
    let reader = rustc.reader(llvm)?;
    let finding = Diagnostic::new(format!(
        "Rust {}, linked by LLVM {}",
        rustc.release, reader.version
    ));
    gpus.iter().try_fold(finding, |finding, arch| {
        let origin = match rustc.core(*arch)? {
            Core::Installed => "came with rustc".to_owned(),
            Core::Built(sysroot) => format!("is in {}", sysroot.display()),
            Core::Source(_) => "will be built from rust-src".to_owned(),
        };
        Ok(finding.note(format!("core for {} {origin}", Rustc::variant(*arch))))
    })
}
