//! From host IR to an object. The host-offload device's code is compiled the same way.

use super::passes::Subject;
use super::plugins::Plugin;
use super::{Library, Piece};
use crate::flags::Flags;
use crate::plan::{File, Invocation, Plan};
use crate::sources::Language;
use offload_toolchain::{Arch, Tool};

/// The host side of one source.
pub(super) struct Module {
    pub(super) ir: Piece,
    pub(super) summary: File,
    /// Whose flags it is compiled with.
    pub(super) language: Language,
}

pub(super) fn plan<'a>(
    plan: &mut Plan<'a>,
    library: &'a Library<'a>,
    module: &Module,
    plugins: &[Plugin],
) -> File {
    let subject = Subject {
        library,
        arch: None,
        origin: module.ir.origin.clone(),
        summary: module.summary.clone(),
        plugins,
    };
    plan_object(
        plan,
        &subject,
        &module.ir.file,
        library.flags(module.language, None),
    )
}

/// The user's passes, optimisation and code generation for this machine's processor.
pub(super) fn plan_object<'a>(
    plan: &mut Plan<'a>,
    subject: &Subject<'a, '_>,
    ir: &File,
    flags: &Flags,
) -> File {
    let (object, optimised) = (ir.with_ending("o"), ir.with_ending("optimized.ll"));
    let task = format!("generate code for {}", subject.origin);
    let mut ir = subject.plan_passes(plan, ir, false);
    let mut clang = code_generator(subject.library, flags);
    // A plugin may add its passes to the standard pipeline, instead of giving them names.
    let plugins = if subject.arch.is_some() {
        subject.plugins
    } else {
        &[]
    };
    if subject.has_passes(true) || !plugins.is_empty() || flags.explains {
        let remarks = flags.explains.then(|| optimised.with_ending("remarks"));
        let optimise = clang.clone().args(
            plugins
                .iter()
                .map(|plugin| format!("-fpass-plugin={}", plugin.argument())),
        );
        let step = plan
            .step(format!("optimise {}", subject.origin))
            .arch(subject.arch)
            .reads(plugins.iter().map(|plugin| &plugin.file));
        let optimise = optimise.args(remarks.iter().flat_map(|file| {
            [
                format!("-foptimization-record-file={file}"),
                "-foptimization-record-passes=openmp-opt".into(),
            ]
        }));
        step.reads([&ir])
            .writes(&remarks)
            .writes([&optimised])
            .run(optimise.args(["-S", "-emit-llvm", &ir.0, "-o", &optimised.0]));
        ir = subject.plan_passes(plan, &optimised, true);
        clang = clang.args(["-Xclang", "-disable-llvm-passes"]);
    }
    if flags.explains {
        let assembly = File(format!("{}/device.s", Arch::CPU));
        let step = plan
            .step(&task)
            .arch(subject.arch)
            .reads([&ir])
            .writes([&assembly]);
        step.run(clang.clone().args(["-S", &ir.0, "-o", &assembly.0]));
    }
    plan.step(task)
        .arch(subject.arch)
        .reads([&ir])
        .writes([&object])
        .run(clang.args(["-c", &ir.0, "-o", &object.0]));
    object
}

/// clang, ready for a file of IR.
pub(super) fn code_generator(library: &Library<'_>, flags: &Flags) -> Invocation {
    let quiet = [
        "-Qunused-arguments",
        "-Wno-override-module",
        "-fno-addrsig",
        "-x",
        "ir",
    ];
    library
        .tool(Tool::Clang)
        .args(flags.without_preprocessor())
        .arg(flags.level_flag())
        .args(quiet)
}
