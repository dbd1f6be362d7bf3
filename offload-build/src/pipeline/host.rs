//! From host IR to an object. The host-offload device's code is compiled the same way.

use super::passes::{Passes, When};
use super::{Module, plugins};
use crate::engine::{Arg, File, Invocation, Plan};
use crate::ir::summary::Summary;
use crate::ir::{sanitize, spare_regions};
use crate::resolve::{Flags, Language, Library};
use offload_toolchain::Tool;

/// The host side of one source.
pub(super) struct HostModule {
    pub(super) ir: Module,
    pub(super) summary: File,
}

/// Whether the host's copies of regions may stay unoptimised. Another program may run an export's.
pub(super) fn spares_regions(library: &Library<'_>) -> bool {
    library.link_flags(None).is_optimised()
        && library.settings.export.is_none()
        && !library.has_passes(None)
}

/// `whole` is the summary of the library.
pub(super) fn plan(
    plan: &mut Plan,
    library: &Library<'_>,
    module: &HostModule,
    whole: &File,
) -> File {
    let passes = Passes {
        library,
        arch: None,
        origin: module.ir.origin.clone(),
        summary: &module.summary,
    };
    let mut ir = module.ir.file.clone();
    // An exported object must not need the loader.
    if library.sanitizer.is_some() && library.settings.export.is_none() {
        let located = ir.with_ending("located.ll");
        let step = plan.step(format!("sanitize {}", module.ir.origin));
        step.call((ir.input(), located.output()), |(ir, located), job| {
            job.write(located, sanitize::instrument_host(&job.read_text(ir)?))
        });
        ir = located;
    }
    let flags = library.flags(module.ir.flags.unwrap_or(Language::C.into()), None);
    let (object, optimised) = (ir.with_ending("o"), optimised(&ir));
    if spares_regions(library) {
        let spared = ir.with_ending("spared.ll");
        let step = plan.step(format!("prepare {}", module.ir.origin));
        step.call(
            (ir.input(), whole.input(), spared.output()),
            |(ir, whole, spared), job| {
                let ir = job.read_text(ir)?;
                match job.load::<Summary>(whole)?.chooses_device {
                    true => job.write(spared, ir),
                    false => job.write(spared, spare_regions::leave_unoptimised(ir)),
                }
            },
        );
        ir = spared;
    }
    let (ir, clang) = (
        passes.plan(plan, &ir, When::Early),
        code_generator(library, flags),
    );
    let (ir, clang) = plan_optimisation(plan, &passes, [&ir, &optimised], (clang, flags));
    plan.step(format!("generate code for {}", passes.origin))
        .run(clang.arg("-c").arg(ir.input()).writing(&object));
    object
}

/// Where [`plan_optimisation`] leaves the IR that late passes get.
pub(super) fn optimised(ir: &File) -> File {
    ir.with_ending("optimized.ll")
}

/// Optimises `ir` in a step of its own, if something must see the result. Returns what the code
/// generator is to be given, and that tool.
pub(super) fn plan_optimisation(
    plan: &mut Plan,
    passes: &Passes<'_>,
    [ir, optimised]: [&File; 2],
    (clang, flags): (Invocation, &Flags),
) -> (File, Invocation) {
    // A plugin may add its passes to the standard pipeline, instead of giving them names.
    let plugins = passes.arch.map_or(Vec::new(), |_| {
        plugins::options(passes.library, "-fpass-plugin=")
    });
    if !passes.any(When::Late) && plugins.is_empty() && !flags.explains {
        return (ir.clone(), clang);
    }
    let mut optimise = clang.clone().args(plugins);
    if flags.explains {
        let remarks = Arg::option(
            "-foptimization-record-file=",
            optimised.with_ending("remarks").output(),
        );
        optimise = optimise
            .arg(remarks)
            .arg("-foptimization-record-passes=openmp-opt");
    }
    let step = plan
        .step(format!("optimise {}", passes.origin))
        .arch(passes.arch);
    step.run(
        optimise
            .args(["-S", "-emit-llvm"])
            .arg(ir.input())
            .writing(optimised),
    );
    let ir = passes.plan(plan, optimised, When::Late);
    (ir, clang.args(["-Xclang", "-disable-llvm-passes"]))
}

/// clang, ready for a file of IR.
pub(super) fn code_generator(library: &Library<'_>, flags: &Flags) -> Invocation {
    (library
        .tool(Tool::Clang)
        .args(flags.without_preprocessor())
        .arg(flags.level_flag()))
    .args([
        "-Qunused-arguments",
        "-Wno-override-module",
        "-fno-addrsig",
        "-x",
        "ir",
    ])
}

/// Compiles IR that the build itself has written, and returns the object.
pub(super) fn plan_glue(plan: &mut Plan, library: &Library<'_>, ir: &File) -> File {
    let (llc, object) = (library.tool(Tool::Llc), ir.with_ending("o"));
    let llc = llc
        .args(["-O1", "-filetype=obj", "-relocation-model=pic"])
        .arg(ir.input());
    plan.step(link_task(library)).run(llc.writing(&object));
    object
}

pub(super) fn link_task(library: &Library<'_>) -> String {
    format!("link the host code of `{}`", library.name)
}

/// lld, ready to join objects into one.
pub(super) fn joiner(library: &Library<'_>, output: &File) -> Invocation {
    library
        .tool(Tool::Lld)
        .args(["-r", "--threads=1"])
        .writing(output)
}
