//! From the user's `no_std` crates to C headers, an object for the host and code for each device.

mod cargo;
mod debug_info;
mod header;
mod signature;

use super::Parts;
use crate::engine::{File, Input, Job, Output, Plan, Untracked, inputs};
use crate::resolve::{Goal, INCLUDE_DIR, Library};
use cargo::Nested;
use offload_toolchain::{Arch, Diagnostic, Result, Rustc, Tool};
use std::collections::BTreeSet;

pub(super) fn bitcode(arch: Arch) -> File {
    File::built(format!("rust/{}.bc", Rustc::variant(arch)))
}

/// Machine code, which only the host's processor has.
pub(super) fn object() -> File {
    bitcode(Arch::CPU).with_ending("o")
}

// Cargo is the cache of these steps. Those after them are cached by their results.
pub(super) fn plan(plan: &mut Plan, library: &Library<'_>, parts: &mut Parts) {
    let Some(code) = &library.rust else {
        return;
    };
    let nested = |arch| Untracked(Nested::new(library, code, arch));
    // The ending keeps a crate named `math` from hiding `math.h`.
    let names = code
        .packages
        .iter()
        .map(|package| format!("{INCLUDE_DIR}/{}.rs.h", package.lib_name));
    let headers = Vec::from_iter(names.map(File::built));
    let data = (
        nested(Arch::CPU),
        Vec::from_iter(headers.iter().map(File::output)),
    );
    plan.step("make a C header from Rust")
        .call(data, write_headers);
    parts.headers.extend_from_slice(&headers);
    if library.goal == Goal::Bindings {
        return;
    }

    let mut variants = BTreeSet::new();
    for arch in [Arch::CPU].into_iter().chain(library.archs()) {
        if variants.insert(Rustc::variant(arch)) {
            let object = (!arch.is_gpu()).then(|| object().output());
            let data = (
                nested(arch),
                inputs(&headers),
                bitcode(arch).output(),
                object,
            );
            plan.step(format!("compile Rust for {arch}"))
                .arch(arch)
                .call(data, compile);
        }
    }
    // A region's code is in the host's object too, and the host's C may call the same functions.
    parts.host_objects.push(object());
}

fn write_headers(
    (Untracked(nested), headers): &(Untracked<Nested>, Vec<Output>),
    job: &mut Job<'_>,
) -> Result<()> {
    nested.prepare(job)?;
    for (package, file) in nested.code.packages.iter().zip(headers) {
        let ir = nested.describe(job, package)?;
        let interface = signature::read(&ir)?;
        signature::require_c_abi(&ir)?;
        job.write(file, header::write(&package.name, &interface)?)?;
    }
    Ok(())
}

type Compile = (Untracked<Nested>, Vec<Input>, Output, Option<Output>);

fn compile(
    (Untracked(nested), headers, bitcode, object): &Compile,
    job: &mut Job<'_>,
) -> Result<()> {
    let arch = nested.arch;
    if arch.is_gpu() {
        // `core` would be built for nothing if no LLVM can read it, so that is checked first.
        nested.code.reader(Tool::Opt)?;
    }
    nested.prepare(job)?;
    // `#[cfg]` can give a GPU other signatures or layouts than the header has.
    for (package, file) in nested
        .code
        .packages
        .iter()
        .zip(headers)
        .filter(|_| arch.is_gpu())
    {
        let there = header::write(
            &package.name,
            &signature::read(&nested.describe(job, package)?)?,
        )?;
        let differences = header::differences(&job.read_text(file)?, &there, arch);
        if !differences.is_empty() {
            let message = format!("`{}` has another interface on {arch}", package.name);
            return Err(Diagnostic::new(message).note(differences).help(
                "make the signatures of its exported functions, and their types, the same under every `#[cfg]`",
            ));
        }
    }
    nested.compile(job, bitcode, object.as_deref())
}
