//! Brings in code that was built elsewhere, as modules like those that the front end makes.

mod dependency;
mod edits;
pub(super) mod host_calls;
mod source;

use super::{Module, Parts, backend};
use crate::engine::{File, Invocation, Job, Plan, inputs, value};
use crate::ir::symbols;
use crate::resolve::imports::Code;
use crate::resolve::{Library, Target};
use offload_toolchain::{Arch, Backend, Diagnostic, Result, Tool};
use source::Import;
use std::collections::HashSet;

/// Their host sides come first, since the bindings need to know what those define.
pub(super) fn plan_hosts(plan: &mut Plan, library: &Library<'_>) -> Parts {
    let mut parts = Parts::default();
    for import in Import::all(library) {
        import.plan_host(plan, &mut parts);
    }
    parts
}

pub(super) fn plan_devices(plan: &mut Plan, library: &Library<'_>, parts: &mut Parts) {
    for import in Import::all(library) {
        import.plan_devices(plan, parts);
    }
    for target in &library.targets {
        let arch = target.arch;
        plan_libraries(plan, library, target, parts);
        dependency::plan(plan, library, arch, parts);
        let objects = parts.device_objects.get(&arch);
        let has_no_ir = !parts.device_modules.contains_key(&arch);
        if let Some(objects) = objects.filter(|_| has_no_ir && library.has_passes(Some(arch))) {
            let error = Diagnostic::new(source::passes_cannot_act(&objects[0].origin, arch.name()))
                .help("make it again with `-foffload-lto`, which keeps the IR, or limit the passes with `only`");
            plan_failure(plan, library, arch, error, parts);
        } else if let Some(objects) =
            objects.filter(|_| arch.is_gpu() && library.settings.export.is_some())
        {
            let error = Diagnostic::new(format!(
                "`export` writes IR for a GPU, and {} holds a cubin",
                objects[0].origin
            ))
            .help("make it again with `-foffload-lto`, which keeps the IR");
            plan_failure(plan, library, arch, error, parts);
        }
    }
}

fn plan_libraries(plan: &mut Plan, library: &Library<'_>, target: &Target, parts: &mut Parts) {
    let (arch, mut planned) = (target.arch, Vec::new());
    for (fit, code) in library.imports.libraries_for(arch, &library.context.llvm) {
        let file = File::built(format!("{}/{arch}.ll", library.folder_of(&code.origin)));
        let closer = inputs(
            planned
                .iter()
                .filter(|(other, _)| *other > fit)
                .map(|(_, file)| file),
        );
        let data = (
            ImportedIr::new(library, code, Some(target)),
            closer,
            file.output(),
        );
        let step = plan.step(format!("use the device library {} for {arch}", code.origin));
        step.arch(arch).call(data, |(ir, closer, output), job| {
            // Where a library comes in several builds, the one for the nearest GPU wins.
            let mut defined = HashSet::new();
            for file in closer {
                defined.extend(symbols::exported(&job.read_text(file)?));
            }
            job.write(output, edits::weaken(&ir.to_text(job)?, &defined))
        });
        planned.push((fit, file.clone()));
        parts.add_device_only(
            arch,
            Module::new(file, library.context.places.as_written(&code.origin)),
        );
    }
}

impl Parts {
    fn add_device_only(&mut self, arch: Arch, module: Module) {
        self.device_only.push(module.clone());
        self.device_modules.entry(arch).or_default().push(module);
    }
}

/// Stands in for a module that cannot be had. Failing in a step lets the build go on without a GPU
/// that nobody asked for.
fn plan_failure(
    plan: &mut Plan,
    library: &Library<'_>,
    arch: Arch,
    error: Diagnostic,
    parts: &mut Parts,
) {
    let modules = parts.device_modules.entry(arch).or_default();
    let file = File::built(format!("{arch}/refused-{}.ll", modules.len()));
    let step = plan
        .step(format!("build `{}` for {arch}", library.name))
        .arch(arch);
    step.call((error, file.output()), |(error, _), _| Err(error.clone()));
    modules.push(Module::new(file, "".into()));
}

value! {
    /// Code from elsewhere, with the `opt` that reads it if it is IR.
    struct ImportedIr {
        code: Code,
        opt: Invocation,
        llvm_major: u32,
    }
}

impl ImportedIr {
    /// For a device, or with `None`, for the host.
    fn new(library: &Library<'_>, code: &Code, target: Option<&Target>) -> Self {
        let llvm = &library.context.llvm;
        let triple = target
            .map_or(Backend::Cpu, |target| target.arch.backend())
            .triple(&llvm.host);
        let options = target.map_or(&[][..], |target| backend::of(target).import_options());
        let opt = library.tool(Tool::Opt).arg(format!("-mtriple={triple}"));
        Self {
            code: code.clone(),
            opt: opt.args(options.iter().copied()).arg("-S"),
            llvm_major: llvm.version.major,
        }
    }

    /// Verified text IR with our spelling of the triple.
    fn to_text(&self, job: &Job<'_>) -> Result<String> {
        let (input, output, origin) = (
            job.scratch("given"),
            job.scratch("adopted.ll"),
            &self.code.origin,
        );
        job.write(&input, &self.code.bytes)?;
        job.ask(&self.opt.clone().arg(&input).writing(&output))
            .map_err(|error| Diagnostic {
                message: format!("LLVM {} does not accept {origin}", self.llvm_major),
                notes: error
                    .notes
                    .iter()
                    .map(|note| note.replace(input.as_str(), origin))
                    .collect(),
                ..error
            })?;
        // Without a name of its own, a module is named after the scratch file.
        Ok(edits::adopt(&job.read_text(&output)?).replacen(
            &format!("\"{}\"", *input),
            "\"imported\"",
            1,
        ))
    }
}
