//! Brings in code that was built elsewhere, as pieces like those that the front end makes.

mod dependency;
pub(super) mod host_calls;
mod unit;

use super::{Library, Parts, Piece};
use crate::exec::{self, Job};
use crate::foreign::Code;
use crate::ir::{self, symbols};
use crate::plan::{File, NewStep, Plan};
use offload_toolchain::{Arch, Backend, Diagnostic, Result, Tool};
use std::collections::HashSet;

pub(super) fn plan<'a>(
    plan: &mut Plan<'a>,
    library: &'a Library<'a>,
    parts: &mut Parts,
) -> Result<()> {
    let archs = Vec::from_iter(library.targets.iter().map(|target| target.arch));
    library.foreign.require_use(&archs, &library.context.llvm)?;
    for (index, own) in library.foreign.units.iter().enumerate() {
        unit::plan(plan, library, index, own, parts);
    }
    for arch in archs {
        plan_libraries(plan, library, arch, parts);
        dependency::plan(plan, library, arch, parts);
        let has_passes = library
            .settings
            .passes
            .iter()
            .any(|pass| pass.acts_on(Some(arch)));
        if let Some(object) = parts
            .cpu_objects
            .first()
            .filter(|_| has_passes && !parts.device_modules.contains_key(&arch) && !arch.is_gpu())
        {
            let error = Diagnostic::new(unit::passes_cannot_act(&object.origin, "cpu"))
                .help("make it again with `-foffload-lto`, which keeps the IR, or limit the passes with `only`");
            plan_failure(plan, library, arch, error, parts);
        }
    }
    Ok(())
}

fn plan_libraries<'a>(
    plan: &mut Plan<'a>,
    library: &'a Library<'a>,
    arch: Arch,
    parts: &mut Parts,
) {
    let mut planned = Vec::new();
    for (fit, code) in library.foreign.libraries_for(arch, &library.context.llvm) {
        let file = File(format!("{}/{arch}.ll", library.folder_of(&code.origin)));
        let closer = Vec::from_iter(
            planned
                .iter()
                .filter(|(other, _)| *other > fit)
                .map(|(_, file)| File::clone(file)),
        );
        let output = file.clone();
        let step = step(
            plan,
            format!("use the device library {} for {arch}", code.origin),
            [code],
        );
        step.arch(arch)
            .reads(&closer)
            .writes([&file])
            .call(move |job| {
                // Where a library comes in several builds, the one for the nearest GPU wins.
                let mut defined = HashSet::new();
                for file in &closer {
                    defined.extend(symbols::exported(&job.read_text(file)?));
                }
                let text = to_text(job, library, code, Some(arch))?;
                job.write(&output, ir::foreign::weaken(&text, &defined))
            });
        planned.push((fit, file.clone()));
        parts.add_device_only(
            arch,
            Piece {
                file,
                origin: code.origin.clone(),
            },
        );
    }
}

impl Parts {
    fn add_device_only(&mut self, arch: Arch, piece: Piece) {
        self.device_only.push(piece.clone());
        self.device_modules.entry(arch).or_default().push(piece);
    }
}

/// A step that works on code which was read when the plan was made.
fn step<'p, 'a>(
    plan: &'p mut Plan<'a>,
    task: String,
    codes: impl IntoIterator<Item = &'a Code>,
) -> NewStep<'p, 'a> {
    plan.step(&task)
        .key([&task])
        .key(codes.into_iter().map(|code| exec::hash(&code.bytes)))
}

/// Stands in for a module that cannot be had. Failing in a step lets the build go on without a GPU
/// that nobody asked for.
fn plan_failure(
    plan: &mut Plan<'_>,
    library: &Library<'_>,
    arch: Arch,
    error: Diagnostic,
    parts: &mut Parts,
) {
    let modules = parts.device_modules.entry(arch).or_default();
    let file = File(format!("{arch}/refused-{}.ll", modules.len()));
    let step = plan
        .step(format!("build `{}` for {arch}", library.name))
        .arch(arch)
        .writes([&file]);
    step.uncached().call(move |_| Err(error.clone()));
    modules.push(Piece {
        file,
        origin: String::new(),
    });
}

/// Verified text IR with our spelling of the triple, for a device or with `None` for the host.
fn to_text(
    job: &mut Job<'_>,
    library: &Library<'_>,
    code: &Code,
    arch: Option<Arch>,
) -> Result<String> {
    let backend = arch.map_or(Backend::Cpu, Arch::backend);
    let (input, output) = (job.scratch("given"), job.scratch("adopted.ll"));
    job.write(&input, &code.bytes)?;
    let opt = (library.tool(Tool::Opt).arg(format!(
        "-mtriple={}",
        backend.triple(&library.context.llvm.host)
    )))
    // ptxas refuses full debug information for optimised code.
    .args((backend == Backend::Nvidia).then_some("-strip-debug"))
    .args(["-S", &input.0, "-o", &output.0]);
    let result = job.attempt(&opt)?;
    if !result.status.success() {
        let mut error = job.failure(&opt, &result);
        error.message = format!(
            "LLVM {} does not accept {}",
            library.context.llvm.version.major, code.origin
        );
        error
            .notes
            .iter_mut()
            .for_each(|note| *note = note.replace(&input.0, &code.origin));
        return Err(error);
    }
    // Without a name of its own, a module is named after the scratch file.
    Ok(ir::foreign::adopt(&job.read_text(&output)?).replacen(
        &format!("\"{input}\""),
        "\"imported\"",
        1,
    ))
}
