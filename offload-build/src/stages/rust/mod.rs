//! From the user's `no_std` crates to C headers, an object for the host and code for each device.

mod cargo;
mod debug_info;
mod header;
mod packages;
mod signature;

use super::library::INCLUDE_DIR;
use super::{Library, Parts, Wanted};
use crate::exec::Job;
use crate::identity;
use crate::plan::{File, Invocation, Plan};
use cargo::Nested;
use offload_toolchain::{Arch, Candidate, Diagnostic, Result, Rustc, Tool};
use packages::Package;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The Rust code of one architecture.
#[derive(Clone)]
pub(super) struct Code {
    pub(super) bitcode: File,
    /// Machine code. Only the host's processor has it.
    pub(super) object: File,
    /// The LLVM whose tools can read the bitcode.
    pub(super) reader: Result<Candidate>,
}

impl Code {
    /// One of the reader's tools. A step that uses it has [`reader_key`](Self::reader_key) in its key.
    pub(super) fn tool(&self, tool: Tool) -> Result<Invocation> {
        Ok(Invocation::new(self.reader.clone()?.tool(tool)))
    }

    pub(super) fn reader_key(&self) -> Vec<String> {
        let tools =
            |reader: &Candidate| Tool::ALL.map(|tool| identity::program(&reader.tool(tool)));
        self.reader.iter().flat_map(tools).collect()
    }
}

/// What all the steps share.
struct Crates<'a> {
    library: &'a Library<'a>,
    rustc: Rustc,
    packages: Vec<Package>,
}

pub(super) fn plan<'a>(
    plan: &mut Plan<'a>,
    library: &'a Library<'a>,
    parts: &mut Parts,
) -> Result<()> {
    if library.settings.rust_crates.is_empty() {
        return Ok(());
    }
    if library.settings.export.is_some() {
        return Err(Diagnostic::new(format!(
            "`{}` has both `rust_crate` and `export`, and clang's link step cannot take Rust code",
            library.name
        ))
        .help("export a library that holds only C and C++"));
    }
    let crates = Arc::new(Crates {
        library,
        packages: packages::resolve(&library.settings.rust_crates, &library.context.places)?,
        rustc: Rustc::find()?,
    });
    let (own, headers) = (Arc::clone(&crates), crates.headers());
    // Cargo is the cache of these steps. Those after them are cached by their results.
    plan.step("make a C header from Rust")
        .writes(&headers)
        .uncached()
        .call(move |job| {
            let nested = Nested::prepare(job, &own, Arch::CPU)?;
            for (package, file) in own.packages.iter().zip(own.headers()) {
                let ir = nested.describe(job, package)?;
                let interface = signature::read(&ir)?;
                signature::require_c_abi(&ir)?;
                job.write(&file, header::write(&package.name, &interface)?)?;
            }
            Ok(())
        });
    parts.headers.extend(headers);
    if library.wanted == Wanted::Bindings {
        return Ok(());
    }

    let reader = crates.rustc.reader(&library.context.llvm);
    let mut variants = BTreeMap::new();
    let archs = library.targets.iter().map(|target| target.arch);
    for arch in [Arch::CPU].into_iter().chain(archs) {
        let code = variants
            .entry(Rustc::variant(arch))
            .or_insert_with(|| plan_code(plan, &crates, arch, reader.clone()));
        parts.rust.insert(arch, code.clone());
    }
    // A region's code is in the host's object too, and the host's C may call the same functions.
    parts
        .host_objects
        .push(parts.rust[&Arch::CPU].object.clone());
    Ok(())
}

fn plan_code<'a>(
    plan: &mut Plan<'a>,
    crates: &Arc<Crates<'a>>,
    arch: Arch,
    reader: Result<Candidate>,
) -> Code {
    let file = |ending| File(format!("rust/{}.{ending}", Rustc::variant(arch)));
    let code = Code {
        bitcode: file("bc"),
        object: file("o"),
        reader,
    };
    let (own, result) = (Arc::clone(crates), code.clone());
    let step = plan
        .step(format!("compile Rust for {arch}"))
        .arch(arch)
        .reads(&crates.headers())
        .writes([&code.bitcode])
        .writes((!arch.is_gpu()).then_some(&code.object));
    step.uncached().call(move |job| {
        if arch.is_gpu() {
            // Before `core` is built for nothing.
            code.reader.clone()?;
        }
        let nested = Nested::prepare(job, &own, arch)?;
        if arch.is_gpu() {
            own.check_headers(job, &nested, arch)?;
        }
        nested.compile(job, &code)
    });
    result
}

impl Crates<'_> {
    /// The ending keeps a crate named `math` from hiding `math.h`.
    fn headers(&self) -> Vec<File> {
        let header = |package: &Package| File(format!("{INCLUDE_DIR}/{}.rs.h", package.lib_name));
        self.packages.iter().map(header).collect()
    }

    /// `#[cfg]` can give a GPU other signatures or layouts than the header has.
    fn check_headers(&self, job: &mut Job<'_>, nested: &Nested<'_>, arch: Arch) -> Result<()> {
        for (package, file) in self.packages.iter().zip(self.headers()) {
            let interface = signature::read(&nested.describe(job, package)?)?;
            let there = header::write(&package.name, &interface)?;
            let here = job.read_text(&file)?;
            let differences = header::differences(&here, &there, arch);
            if !differences.is_empty() {
                let message = format!("`{}` has another interface on {arch}", package.name);
                return Err(Diagnostic::new(message).note(differences).help(
                    "make the signatures of its exported functions, and their types, the same under every `#[cfg]`",
                ));
            }
        }
        Ok(())
    }
}
