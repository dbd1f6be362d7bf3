//! What every GPU's code goes through: the user's passes, the device libraries, and optimisation
//! of the whole.

use super::{Device, undefined};
use crate::exec::Job;
use crate::ir::{self, names, symbols};
use crate::plan::{File, Invocation, Plan};
use crate::targets::GpuTools;
use offload_toolchain::{Backend, Diagnostic, Result, Tool};

/// Replaces the runtime's, which prints, where nothing can. A failed assertion still stops the kernel.
const ASSERT_WITHOUT_MESSAGE: &str = "declare void @llvm.trap()
define hidden void @__assert_fail(ptr, ptr, i32, ptr) noreturn nounwind {
  call void @llvm.trap()
  unreachable
}";

/// Returns text IR that is ready for code generation.
pub(super) fn plan<'a>(plan: &mut Plan<'a>, device: &Device<'a>, tools: &'a GpuTools) -> File {
    let linked = device.plan_link(plan);
    let after_passes = device.subject().plan_passes(plan, &linked, false);
    device.plan_share(plan, &after_passes);

    // Kernels are simplified before they meet the runtime, as under clang's driver. A plugin may
    // add its passes to this pipeline.
    let simplified = device.file("simplified.bc");
    let plugins = device
        .plugins
        .iter()
        .map(|plugin| format!("-load-pass-plugin={}", plugin.argument()));
    let remarks = remarks_beside(device, &simplified);
    let simplify = opt(device)
        .args(remark_options(&remarks))
        .args(plugins)
        .args([
            &format!("-passes=lto-pre-link<O{}>", level(device)),
            &after_passes.0,
            "-o",
            &simplified.0,
        ]);
    let step = device
        .step(plan, "optimise")
        .reads(device.plugins.iter().map(|plugin| &plugin.file));
    step.reads([&after_passes])
        .writes([&simplified])
        .writes(&remarks)
        .run(simplify);

    let optimised = device.file("linked.optimized.ll");
    let runtime = File::outside(&tools.device_runtime);
    let math = Vec::from_iter(
        tools
            .math_libraries
            .iter()
            .flatten()
            .map(|path| File::outside(path)),
    );
    let remarks = remarks_beside(device, &optimised);
    let (own, output, unlinked) = (device.clone(), optimised.clone(), simplified.clone());
    let step = device
        .step(plan, "link")
        .reads([&simplified, &device.summary, &runtime])
        .reads(&math)
        .writes(&remarks)
        .writes([&optimised]);
    step.key(opt(device).args)
        .key([level(device)])
        .key([device.rust.is_some()])
        .call(move |job| {
            let whole = link_libraries(job, &own, tools, &simplified)?;
            // The host finds the entries by name, and the runtime's plugin finds what is protected.
            let (kept, text) = (job.scratch("kept-symbols"), job.read_text(&whole)?);
            let protected = symbols::all(&text)
                .into_iter()
                .filter(|symbol| symbol.has("protected"))
                .map(|symbol| symbol.name.into_owned());
            job.write(
                &kept,
                Vec::from_iter(protected.chain(own.entries(job)?.entries)).join("\n"),
            )?;
            // A `globaldce` before this would remove runtime functions that it adds calls to.
            // libdevice asks for its settings through calls that only this pass answers.
            let reflect = if tools.cuda.is_some() {
                own.library.context.llvm.nvvm_reflect_pass()
            } else {
                "no-op-module"
            };
            let passes = [
                format!("-passes=internalize,{reflect},lto<O{}>", level(&own)),
                format!("-internalize-public-api-file={kept}"),
            ];
            job.run(
                &opt(&own)
                    .args(passes)
                    .args(remark_options(&remarks))
                    .args(["-S", &whole.0, "-o", &output.0]),
            )?;
            if own.rust.is_some() {
                // The rest of the code is still to come.
                return Ok(());
            }
            undefined::check_module(job, &own, &job.read_text(&output)?)
        });
    let finished = device.subject().plan_passes(plan, &optimised, true);
    // Clang's link step adds the device runtime itself, and optimises the program as a whole.
    let exported = if finished == optimised {
        &unlinked
    } else {
        &finished
    };
    device.plan_export_ir(plan, exported, &math);
    finished
}

/// Below 2, AMD's code does not link and ptxas rejects some kernels, so debug builds get 2 as well.
pub(super) fn level(device: &Device<'_>) -> u32 {
    if device.flags().level == "3" { 3 } else { 2 }
}

fn remarks_beside(device: &Device<'_>, output: &File) -> Option<File> {
    device
        .flags()
        .explains
        .then(|| output.with_ending("remarks"))
}

fn remark_options(file: &Option<File>) -> impl Iterator<Item = String> {
    file.iter().flat_map(|file| {
        [
            format!("-pass-remarks-output={file}"),
            "-pass-remarks-filter=openmp-opt".into(),
        ]
    })
}

pub(super) fn opt(device: &Device<'_>) -> Invocation {
    device
        .library
        .tool(Tool::Opt)
        .arg(format!("-mcpu={}", device.target.arch))
        .args(device.flags().llvm_options())
}

pub(super) fn llc(device: &Device<'_>) -> Invocation {
    device
        .last_tool(Tool::Llc)
        .args([
            format!("-mcpu={}", device.target.arch),
            format!("-O{}", level(device)),
        ])
        .args(device.flags().llvm_options())
}

/// Runs `llc`, which aborts on an operation that it has no instruction for.
pub(super) fn generate(job: &mut Job<'_>, llc: &Invocation) -> Result<()> {
    let output = job.attempt(llc)?;
    let after = |start| {
        output
            .text
            .lines()
            .find_map(|line| line.strip_prefix(start))
    };
    let Some(operation) = after("LLVM ERROR: Cannot select: ") else {
        return job.accept(llc, &output);
    };
    let place = after("In function: ").map_or("the code".into(), names::describe);
    let help = if operation.to_lowercase().contains("atomic") {
        "use `relaxed` atomics of at most 64 bits, with `#pragma omp flush` where their order matters"
    } else {
        "keep it out of regions; `long double` and 128-bit division are usual causes"
    };
    Err(Diagnostic::new(format!(
        "{place} has an operation that this LLVM cannot express on this GPU"
    ))
    .note(operation)
    .help(help))
}

/// Adds the device runtime, and as much of the vendor's math library as the code calls.
fn link_libraries(
    job: &mut Job<'_>,
    device: &Device<'_>,
    tools: &GpuTools,
    code: &File,
) -> Result<File> {
    let link = |input: &File, output: &File| {
        device
            .library
            .tool(Tool::Link)
            .args(["--suppress-warnings", &input.0, "-o", &output.0])
    };
    let (with_runtime, with_math) = (job.scratch("with-runtime.ll"), job.scratch("with-math.ll"));
    let prefix = if device.target.arch.backend() == Backend::Nvidia {
        "__nv_"
    } else {
        "__ocml_"
    };
    let uses_math = ir::find(&job.read(code)?, prefix).is_some();
    let mut first = link(code, &with_runtime).arg(tools.device_runtime.display());
    if !device
        .library
        .context
        .llvm
        .has_device_printf(device.target.arch.backend())
    {
        let assert = job.scratch("assert.ll");
        job.write(&assert, ASSERT_WITHOUT_MESSAGE)?;
        first = first.arg(assert);
    }
    job.run(&first.args((!uses_math).then_some("-S")))?;
    if !uses_math {
        return Ok(with_runtime);
    }
    let libraries = tools
        .math_libraries
        .clone()
        .map_err(|error| error.context("it calls math functions"))?;
    job.run(
        &link(&with_runtime, &with_math)
            .args(["-S", "--only-needed", "--internalize"])
            .args(libraries.iter().map(|path| path.display())),
    )?;
    Ok(with_math)
}
