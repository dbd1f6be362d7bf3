//! Device code that needs a symbol which nothing defines for the device.

use super::Device;
use crate::exec::Job;
use crate::ir::{self, names, symbols};
use crate::plan::Invocation;
use offload_toolchain::{Backend, Diagnostic, Result, Tool};

/// The CUDA driver supplies these when it loads a cubin.
const NVIDIA_SYSTEM_CALLS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];
const MOST_SHOWN: usize = 10;

/// Runs lld, and explains the undefined symbols that it finds.
pub(super) fn link(job: &mut Job<'_>, device: &Device<'_>, lld: &Invocation) -> Result<()> {
    let lld = lld.clone().arg("--no-demangle");
    let output = job.attempt(&lld)?;
    let missing = output.text.lines().filter_map(|line| {
        line.split_once("error: undefined ")?
            .1
            .split_once("symbol: ")
    });
    explain(job, device, &Vec::from_iter(missing.map(|(_, name)| name)))?;
    job.accept(&lld, &output)
}

/// Checks a GPU's whole optimised module.
pub(super) fn check_module(job: &Job<'_>, device: &Device<'_>, text: &str) -> Result<()> {
    let is_nvidia = device.target.arch.backend() == Backend::Nvidia;
    let is_supplied = |symbol: &symbols::Symbol<'_>| {
        symbol.name.starts_with("llvm.")
            || symbol.has("extern_weak")
            // The size of dynamic shared memory comes with the launch.
            || symbol.has("addrspace(3)")
            || is_nvidia && NVIDIA_SYSTEM_CALLS.contains(&&*symbol.name)
    };
    let all = symbols::all(text);
    let missing = all.iter().filter(|symbol| {
        !symbol.is_defined && !is_supplied(symbol) && !symbols::users(text, &symbol.name).is_empty()
    });
    // The runtime's `printf` is what needs these, and the user knows only that one.
    let as_written = |name| {
        if matches!(name, "stdout" | "rpc_fprintf") {
            "printf"
        } else {
            name
        }
    };
    let mut missing = Vec::from_iter(missing.map(|symbol| as_written(&*symbol.name)));
    missing.dedup();
    explain(job, device, &missing)
}

fn explain(job: &Job<'_>, device: &Device<'_>, missing: &[&str]) -> Result<()> {
    let Some(first) = missing.first() else {
        return Ok(());
    };
    let missing = &missing[..missing.len().min(MOST_SHOWN)];
    let mut notes = Vec::new();
    for module in &device.modules {
        let mut text = job.read_text(&module.file)?;
        if text.starts_with("BC") {
            text = job
                .attempt(&device.library.tool(Tool::Opt).args(["-S", &module.file.0]))?
                .text;
        }
        let text = text.replace("@__llvm_omp_vprintf(", "@printf(");
        for name in missing.iter().filter(|name| ir::contains(&text, name)) {
            notes.extend(symbols::users(&text, name).iter().map(|user| {
                format!(
                    "`{name}` is needed by {} in {}",
                    names::describe(user),
                    module.origin
                )
            }));
        }
    }
    let is_for_rust = notes.is_empty() && device.rust.is_some();
    notes.dedup();
    let listed = Vec::from_iter(missing.iter().map(|name| format!("`{name}`"))).join(", ");
    let mut error = Diagnostic::new(demangle(
        job,
        device,
        format!("nothing defines {listed} for the device"),
    ));
    error.notes.extend(
        notes
            .into_iter()
            .take(MOST_SHOWN)
            .map(|note| demangle(job, device, note)),
    );
    if is_for_rust {
        return Err(error.help(
            "the Rust code calls it: define it in Rust, or for mathematics, use the `libm` crate",
        ));
    }
    Err(error.help(help(device, first)))
}

/// Spells the C++ names between backquotes as the source does.
fn demangle(job: &Job<'_>, device: &Device<'_>, text: String) -> String {
    let filter = Invocation::new(device.library.context.llvm.program("llvm-cxxfilt"));
    let plain = |name: &str| {
        Some(
            job.attempt(&filter.clone().arg(name))
                .ok()
                .filter(|output| output.status.success())?
                .text
                .trim()
                .to_owned(),
        )
    };
    let parts = text.split('`').map(|part| {
        part.starts_with("_Z")
            .then(|| plain(part))
            .flatten()
            .unwrap_or_else(|| part.to_owned())
    });
    Vec::from_iter(parts).join("`")
}

fn help(device: &Device<'_>, name: &str) -> String {
    let (arch, llvm) = (device.target.arch, &device.library.context.llvm);
    let is_printing = name.contains("printf") || matches!(name, "puts" | "putchar");
    if is_printing && !llvm.has_device_printf(arch.backend()) {
        format!(
            "LLVM {} has no device printf for {arch}: put the call under `#ifndef __AMDGCN__`",
            llvm.version.major
        )
    } else if name.contains("CriticalLock") {
        format!(
            "LLVM {}'s device runtime has no `critical` for {arch}: use `atomic` or a reduction",
            llvm.version.major
        )
    } else if arch.is_gpu() && ["__muldc3", "__mulsc3", "__divdc3", "__divsc3"].contains(&name) {
        "include <complex.h> or <complex>, which define complex arithmetic for GPUs".into()
    } else if arch.is_gpu()
        && ["__cxa_", "__gxx_", "_Unwind_", "_ZSt", "_ZNSt", "_ZNKSt"]
            .iter()
            .any(|prefix| name.starts_with(prefix))
    {
        "a GPU has no C++ library and no exceptions: keep this call out of regions".into()
    } else {
        let libraries = if arch.is_gpu() {
            "; of the C library, a GPU has little but what <math.h> declares"
        } else {
            ""
        };
        format!(
            "put its definition between `#pragma omp begin declare target` and `#pragma omp end declare target`, in a source of this library{libraries}"
        )
    }
}
