//! From the user's `no_std` Rust to C headers, the loops and the interface of its kernels, an object
//! for the host and code for each device.

mod cargo;
mod debug_info;
mod features;
mod gpu;
mod header;
mod kernels;
mod loops;
mod settings;
mod signature;
mod wide;

pub(super) use gpu::needs;
pub(super) use wide::for_version;

use super::{Module, Parts};
use crate::engine::{File, Input, Job, Output, Plan, Untracked, inputs, value};
use crate::resolve::rust::RustCode;
use crate::resolve::{Goal, INCLUDE_DIR, Library};
use cargo::Nested;
use offload_bindings::RustKernel;
use offload_toolchain::{Arch, Diagnostic, Result, Rustc, Tool};
use std::collections::BTreeSet;

pub(super) fn bitcode(arch: Arch) -> File {
    File::built(format!("rust/{}.bc", Rustc::variant(arch)))
}

/// The same as text, ready to be linked with C.
pub(super) fn text(arch: Arch) -> File {
    bitcode(arch).with_ending("ll")
}

/// Machine code, which only the host's processor has.
pub(super) fn object() -> File {
    bitcode(Arch::CPU).with_ending("o")
}

/// The library's Rust, unless it is one of an architecture's modules. Only the user's passes gain
/// from that, and only an LLVM as new as rustc's can do it.
pub(super) fn linked_late<'a>(library: &'a Library<'_>, arch: Arch) -> Option<&'a RustCode> {
    let has_passes = library.has_passes(Some(arch)) || !library.plugins.is_empty();
    // A dependent's own Rust would define the panic handler again.
    let is_wanted = has_passes && library.settings.share.is_none();
    (library.rust.as_deref()).filter(|code| !(is_wanted && code.suits_toolchain))
}

/// What the Rust code adds to an architecture's modules.
pub(super) fn modules(library: &Library<'_>, arch: Arch) -> Option<Module> {
    let file = match (&library.rust, linked_late(library, arch)) {
        (Some(_), None) => text(arch),
        (_, Some(_)) if arch.is_gpu() => needs(arch),
        _ => return None,
    };
    Some(Module::new(file, "the Rust code".into()))
}

// Cargo is the cache of the steps that run it. Those after them are cached by their results.
pub(super) fn plan(plan: &mut Plan, library: &Library<'_>, parts: &mut Parts) {
    let Some(code) = &library.rust else {
        return;
    };
    let nested = |arch| Untracked(Nested::new(library, code, arch, None));
    // The ending keeps a crate named `math` from hiding `math.h`.
    let names = (code.packages.iter()).map(|it| format!("{INCLUDE_DIR}/{}.rs.h", it.lib_name));
    let headers = Vec::from_iter(names.map(File::built));
    let kernels = File::built("rust/kernels");
    let describe = Describe {
        nested: nested(Arch::CPU),
        headers: headers.iter().map(File::output).collect(),
        kernels: kernels.output(),
    };
    (plan.step("read the Rust code")).call(describe, Describe::run);
    parts.headers.extend_from_slice(&headers);
    if code.has_kernels() {
        plan_kernels(plan, &kernels, parts);
    }
    if library.goal == Goal::Bindings {
        return;
    }

    let mut variants = BTreeSet::new();
    let archs = [Arch::CPU].into_iter().chain(library.archs());
    for arch in archs.filter(|arch| variants.insert(Rustc::variant(*arch))) {
        let compile = Compile {
            nested: nested(arch),
            headers: inputs(&headers),
            kernels: kernels.input(),
            bitcode: bitcode(arch).output(),
            object: (!arch.is_gpu()).then(|| object().output()),
        };
        let task = format!("compile Rust for {arch}");
        plan.step(&task).arch(arch).call(compile, Compile::run);
        if arch.is_gpu() {
            gpu::plan(plan, code, arch);
        } else if linked_late(library, arch).is_none() {
            let opt = library.tool(Tool::Opt).arg("-S").arg(bitcode(arch).input());
            plan.step(task).arch(arch).run(opt.writing(&text(arch)));
        }
    }
    wide::plan(plan, library);
    // A region's code is in the host's object too, and the host's C may call the same functions.
    parts.host_objects.push(object());
}

fn plan_kernels(plan: &mut Plan, kernels: &File, parts: &mut Parts) {
    let [source, interface] = ["rust/kernels.c", "rust/interface"].map(File::built);
    let data = (kernels.input(), source.output(), interface.output());
    let step = plan.step("make bindings for the Rust kernels");
    step.call(data, |(kernels, source, interface), job| {
        let kernels: Vec<RustKernel> = job.load(kernels)?;
        job.write(interface, offload_bindings::of_rust(&kernels)?)?;
        job.write(source, loops::write(&kernels))
    });
    parts.interfaces.push(interface);
    parts.loops = Some(source);
}

/// The header of each package, and the kernels of all.
fn interface(
    nested: &Nested,
    job: &mut Job<'_>,
    used: &mut Vec<String>,
) -> Result<(Vec<String>, Vec<RustKernel>)> {
    let (mut headers, mut all) = (Vec::new(), Vec::<RustKernel>::new());
    for (package, ir) in nested.code.packages.iter().zip(nested.describe(job, used)?) {
        let (interface, kernels) = (signature::read(&ir)?, kernels::read(&ir)?);
        if interface.functions.is_empty() && kernels.is_empty() {
            return Err(match package.files {
                Some(_) => Diagnostic::new("the library's Rust files have no kernel")
                    .help("mark a function with `#[offload_kernel::kernel]`, under no `cfg` that hides it from a device"),
                None => Diagnostic::new(format!("`{}` exports no function", package.name)).help(
                    "write `#[unsafe(no_mangle)] pub extern \"C\" fn` for each that C calls, or mark one `#[offload_kernel::kernel]`",
                ),
            });
        }
        if !nested.arch.is_gpu() {
            signature::require_c_abi(&ir)?;
        }
        headers.push(header::write(&package.name, &interface)?);
        for kernel in kernels {
            if let Some(other) = all.iter().find(|it| it.id == kernel.id) {
                let (name, files) = (&kernel.name, [&other.file, &kernel.file]);
                let message = format!("{} and {} both have a kernel `{name}`", files[0], files[1]);
                return Err(
                    Diagnostic::new(message).help("rename one, or build them as two libraries")
                );
            }
            all.push(kernel);
        }
    }
    Ok((headers, all))
}

value! {
    struct Describe {
        nested: Untracked<Nested>,
        headers: Vec<Output>,
        kernels: Output,
    }
}

impl Describe {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        let (nested, mut used) = (&self.nested.0, Vec::new());
        let (headers, kernels) = interface(nested, job, &mut used)?;
        if !used.is_empty() {
            nested.compare_features(job);
        }
        for (file, text) in self.headers.iter().zip(headers) {
            job.write(file, text)?;
        }
        job.store(&self.kernels, &kernels)
    }
}

value! {
    struct Compile {
        nested: Untracked<Nested>,
        headers: Vec<Input>,
        kernels: Input,
        bitcode: Output,
        object: Option<Output>,
    }
}

impl Compile {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        let nested = &self.nested.0;
        if nested.arch.is_gpu() {
            // `core` would be built for nothing if no LLVM can read it, so that is checked first.
            nested.code.reader(Tool::Opt)?;
            self.compare_with_host(job)?;
        }
        nested.compile(job, &self.bitcode, self.object.as_deref())
    }

    /// `#[cfg]` can give a GPU other signatures or layouts than the headers and the wrappers have.
    fn compare_with_host(&self, job: &mut Job<'_>) -> Result<()> {
        let nested @ Nested { code, arch, .. } = &self.nested.0;
        let (headers, kernels) = interface(nested, job, &mut Vec::new())?;
        for ((package, file), there) in code.packages.iter().zip(&self.headers).zip(headers) {
            let differences = header::differences(&job.read_text(file)?, &there, *arch);
            if !differences.is_empty() {
                let message = format!("`{}` has another interface on {arch}", package.name);
                return Err(Diagnostic::new(message).note(differences).help(
                    "make the signatures of its exported functions, and their types, the same under every `#[cfg]`",
                ));
            }
        }
        for own in job.load::<Vec<RustKernel>>(&self.kernels)? {
            let problem = match kernels.iter().find(|it| it.is_called_like(&own)) {
                None => format!("is missing on {arch}, or has another signature there"),
                Some(there) => match own.misread_by(there) {
                    None => continue,
                    Some(it) => format!(
                        "takes `{}` as `{}`, which has another layout on {arch}",
                        it.name, it.element.path
                    ),
                },
            };
            let (file, line, name) = (own.file, own.line, own.name);
            return Err(Diagnostic::new(format!("{file}:{line}: the kernel `{name}` {problem}")).help(
                "make the kernel, and the types of its parameters, the same under every `#[cfg]`; in place of another crate's type, take an array",
            ));
        }
        Ok(())
    }
}
