//! Checks of what builds use.

use super::check::{Check, Status};
use super::gpus::Gpus;
use crate::libraries;
use offload_toolchain::{
    Arch, Backend, Cuda, Diagnostic, Llvm, Result, Rocm, candidates, env, wanted_gpus,
};
use std::path::Path;

pub(super) fn checks(llvm: &Llvm, gpus: &Gpus) -> Vec<Check> {
    let mut checks = vec![
        Check::new("LLVM", Status::Ok, choice(llvm)),
        finding("runtime", true, runtime(llvm)),
    ];
    let wanted = gpus.archs_to_build().unwrap_or_else(|error| {
        checks.push(Check::error("architectures", error));
        Vec::new()
    });
    let is_needed = |backend| wanted.iter().any(|arch| arch.backend() == backend);
    for backend in [Backend::Nvidia, Backend::Amd] {
        checks.push(finding(
            "device runtime",
            is_needed(backend),
            device_runtime(llvm, backend, &wanted),
        ));
    }
    let is_built = |arch: &&Arch| arch.backend() == Backend::Nvidia && llvm.serves(**arch);
    let cuda = (wanted.iter().filter(is_built))
        .fold(Cuda::find(llvm), |found, arch| {
            found.and_then(|_| Cuda::find_for(llvm, *arch))
        })
        .map(
            |Cuda {
                 ptxas,
                 version,
                 origin,
                 ..
             }| {
                format!(
                    "{} ({}.{}, found through {origin})",
                    ptxas.display(),
                    version.major,
                    version.minor
                )
            },
        );
    checks.push(finding(
        "CUDA",
        is_needed(Backend::Nvidia) || env::var("OFFLOAD_CUDA").is_some(),
        cuda,
    ));
    let amd = Vec::from_iter(
        wanted
            .iter()
            .copied()
            .filter(|arch| arch.backend() == Backend::Amd),
    );
    let rocm = Rocm::find(llvm, &amd).map(|rocm| {
        format!(
            "{} (found through {})",
            rocm.bitcode_dir.display(),
            rocm.origin
        )
    });
    checks.push(finding("ROCm", is_needed(Backend::Amd), rocm));
    checks.push(super::rust::check(llvm, &wanted));
    checks
}

fn finding(subject: &'static str, is_needed: bool, result: Result<String>) -> Check {
    match result {
        Ok(message) => Check::ok(subject, message),
        Err(error) => Check::new(
            subject,
            if is_needed {
                Status::Error
            } else {
                Status::Absent
            },
            error,
        ),
    }
}

fn choice(llvm: &Llvm) -> Diagnostic {
    let mut finding = Diagnostic::new(format!("{} in {}", llvm.version, llvm.prefix.display()));
    if let Some(value) = env::text("OFFLOAD_LLVM") {
        return finding.note(format!("asked for by OFFLOAD_LLVM={value}"));
    }
    finding = finding.note(match (llvm.is_portable(), llvm.builds_for_gpus()) {
        (true, _) => "the portable one, since no other does as much",
        (_, true) => "the newest complete one that can build for GPUs",
        (_, false) => "the newest complete one",
    });
    let gpus = wanted_gpus();
    for other in candidates()
        .iter()
        .filter(|other| other.prefix != llvm.prefix)
    {
        let why = match other.verify(llvm.host) {
            _ if other.version.major < Llvm::BASELINE => "it is too old".to_owned(),
            Ok(other) if llvm.builds_for_gpus() && !other.builds_for_gpus() => {
                "it has no device runtime for GPUs".to_owned()
            }
            Ok(other) => match gpus
                .iter()
                .find(|arch| llvm.serves(**arch) && !other.serves(**arch))
            {
                Some(arch) => format!("it does not serve {arch}"),
                None if other.is_portable() => "OFFLOAD_LLVM=portable picks it".to_owned(),
                None => "it is no newer".to_owned(),
            },
            Err(error) => error.notes.into_iter().next().unwrap_or(error.message),
        };
        finding = finding.note(format!(
            "not {} in {}: {why}",
            other.version,
            other.prefix.display()
        ));
    }
    finding
}

/// The libomptarget that programs would load, if all that it needs is there.
fn runtime(llvm: &Llvm) -> Result<String> {
    let (path, origin) = match env::var("OFFLOAD_RUNTIME") {
        Some(dir) => (
            Path::new(&dir).join(llvm.libomptarget.file_name().unwrap_or_default()),
            " (found through OFFLOAD_RUNTIME)",
        ),
        None => (llvm.libomptarget.clone(), ""),
    };
    if !path.is_file() {
        let help = format!(
            "unset OFFLOAD_RUNTIME, or point it at the folder of LLVM {}'s runtime",
            llvm.version.major
        );
        return Err(Diagnostic::new(format!("there is no {}{origin}", path.display())).help(help));
    }
    // A bundle's folder has its own way to supply the dependencies.
    if !path.with_file_name("preload").is_file() {
        libraries::collect(&path, llvm, &mut Vec::new()).map_err(|error| match error.help {
            Some(_) => error,
            None => error.help(llvm.reinstall_runtime()),
        })?;
    }
    Ok(format!("{}{origin}", path.display()))
}

fn device_runtime(llvm: &Llvm, backend: Backend, wanted: &[Arch]) -> Result<String> {
    for arch in wanted.iter().filter(|arch| arch.backend() == backend) {
        llvm.device_runtime(*arch)?;
    }
    let vendor = if backend == Backend::Nvidia {
        "NVIDIA"
    } else {
        "AMD"
    };
    let has_runtime = |arch: &Arch| llvm.device_runtime(*arch).is_ok();
    let archs: Vec<_> = backend.archs().collect();
    match (
        archs.iter().find(|arch| has_runtime(arch)),
        archs.iter().rfind(|arch| has_runtime(arch)),
    ) {
        (Some(oldest), Some(newest)) => Ok(format!("for {vendor}, from {oldest} to {newest}")),
        _ => llvm
            .device_runtime(archs[0])
            .map(|_| String::new())
            .map_err(|error| Diagnostic {
                message: format!("LLVM {} has none for {vendor} GPUs", llvm.version.major),
                notes: Vec::new(),
                ..error
            }),
    }
}
