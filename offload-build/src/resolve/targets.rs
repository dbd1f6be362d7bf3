//! The architectures to build for, each with what its back end needs.

use super::Context;
use crate::engine::{File, Invocation};
use offload_gpu::{Absence, Gpu, Vendor};
use offload_toolchain::{Arch, Backend, Cuda, Diagnostic, Result, Rocm, cargo, env};
use std::collections::BTreeSet;

#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(crate) arch: Arch,
    /// Nobody asked for it by name, so failing to build it is only a warning.
    pub(crate) is_optional: bool,
    pub(crate) tools: Tools,
}

/// What a back end needs besides LLVM's own tools.
#[derive(Clone, Debug)]
pub(crate) enum Tools {
    Cpu,
    Nvidia(Box<NvidiaTools>),
    Amd(GpuLibraries),
}

#[derive(Clone, Debug)]
pub(crate) struct NvidiaTools {
    pub(crate) libraries: GpuLibraries,
    pub(crate) cuda: Cuda,
    pub(crate) ptxas: Invocation,
    /// Only imported cubins need it.
    pub(crate) nvlink: Option<Invocation>,
}

#[derive(Clone, Debug)]
pub(crate) struct GpuLibraries {
    pub(crate) device_runtime: File,
    /// An error matters only to code that uses math.
    pub(crate) math: Result<Vec<File>>,
}

/// The targets for `OFFLOAD_ARCH`, else for `requested`, else for this machine. GPUs come first.
pub(crate) fn resolve(
    library: &str,
    requested: &[String],
    context: &Context,
) -> Result<Vec<Target>> {
    let from_environment = env::text("OFFLOAD_ARCH");
    let lists = from_environment
        .as_ref()
        .map_or(requested, std::slice::from_ref);
    let mut names: Vec<_> = lists
        .iter()
        .flat_map(|list| list.split([',', ' ', ';']))
        .filter(|name| !name.is_empty())
        .collect();
    let is_default = names.is_empty();
    if is_default {
        names = vec!["native", "cpu"];
    }
    let with_origin = |error: Diagnostic| match &from_environment {
        Some(list) => error.note(format!("asked for by OFFLOAD_ARCH={list}")),
        None => error,
    };
    let cannot_build =
        |error: Diagnostic| with_origin(error).context(format_args!("cannot build `{library}`"));
    let cannot_build_for = |arch: &str, error: Diagnostic| {
        error.context(format_args!("cannot build `{library}` for {arch}"))
    };

    let mut archs = BTreeSet::new();
    for name in &names {
        if *name != "native" {
            archs.insert(name.parse::<Arch>().map_err(cannot_build)?);
            continue;
        }
        let (found, absences) = native();
        if found.is_empty() {
            let mut error = Diagnostic::new("`native` finds no GPU")
                .help("name the GPU that will run the program, such as `sm_90`");
            error.notes.extend(absences.iter().map(ToString::to_string));
            let is_surprising =
                |absence: &Absence| matches!(absence, Absence::Hidden(_) | Absence::Broken(_));
            if names.iter().all(|name| *name == "native") {
                return Err(cannot_build(error));
            } else if !is_default || absences.iter().any(is_surprising) {
                cargo::warn(&error.to_string());
            }
        }
        for name in found {
            match name
                .parse::<Arch>()
                .map_err(|error| cannot_build_for(&name, error))
            {
                Ok(arch) => _ = archs.insert(arch),
                Err(error) if is_default => warn_skipped(&error),
                Err(error) => return Err(error),
            }
        }
    }

    let mut targets = Vec::new();
    for arch in archs {
        match tools(arch, context).map_err(|error| cannot_build_for(arch.name(), error)) {
            Ok(tools) => targets.push(Target {
                arch,
                is_optional: is_default && arch.is_gpu(),
                tools,
            }),
            Err(error) if is_default => warn_skipped(&error),
            Err(error) => return Err(error),
        }
    }
    Ok(targets)
}

pub(crate) fn warn_skipped(error: &Diagnostic) {
    cargo::warn(&format!(
        "{error}\nthe program will not be able to use that GPU"
    ));
}

/// The architectures of this machine's GPUs, and why a vendor has none.
fn native() -> (Vec<String>, Vec<Absence>) {
    let (mut archs, mut absences) = (Vec::new(), Vec::new());
    for vendor in [Vendor::Nvidia, Vendor::Amd] {
        match vendor.gpus() {
            Ok(gpus) => {
                let all = gpus.into_iter().map(|gpu| gpu.arch);
                archs.extend(all.filter(|arch| arch != Gpu::UNKNOWN_ARCH));
            }
            Err(absence @ Absence::NoDriver(_)) => {
                absences.push(absence);
                continue;
            }
            Err(absence) => absences.push(absence),
        }
        // The driver reads them, so they are inputs.
        for name in vendor.variables() {
            env::var(&name);
        }
    }
    (archs, absences)
}

fn tools(arch: Arch, Context { llvm, places, .. }: &Context) -> Result<Tools> {
    let device_runtime = || llvm.device_runtime(arch).map(|path| places.file(path));
    Ok(match arch.backend() {
        Backend::Cpu => Tools::Cpu,
        Backend::Nvidia => {
            let (device_runtime, cuda) = (device_runtime()?, Cuda::find_for(llvm, arch)?);
            let math = Ok(vec![places.file(&cuda.libdevice)]);
            Tools::Nvidia(Box::new(NvidiaTools {
                libraries: GpuLibraries {
                    device_runtime,
                    math,
                },
                ptxas: Invocation::stamped(&cuda.ptxas),
                nvlink: cuda.nvlink().map(|path| Invocation::stamped(&path)),
                cuda,
            }))
        }
        Backend::Amd => Tools::Amd(GpuLibraries {
            device_runtime: device_runtime()?,
            math: Rocm::find(llvm, &[arch])
                .map(|rocm| rocm.math_libraries(arch))
                .map(|paths| paths.iter().map(|path| places.file(path)).collect()),
        }),
    })
}
