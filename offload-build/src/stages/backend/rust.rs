//! Where Rust code joins a device's. rustc's bitcode is often too new for the toolchain's LLVM, so
//! from here on the tools are those of an LLVM that can read it.

use super::{Device, gpu, undefined};
use crate::ir::symbols;
use crate::plan::{File, Plan};
use crate::stages::rust::Code;
use offload_toolchain::{Backend, Tool};

/// What the panic handler ends with.
const TRAP: &str = "declare void @llvm.trap()
define void @__offload_rust_trap() alwaysinline noreturn nounwind {
  call void @llvm.trap()
  unreachable
}
";

/// The host-offload device's Rust, as bitcode that ThinLTO can inline.
pub(super) fn plan_thin<'a>(plan: &mut Plan<'a>, device: &Device<'a>, rust: &Code) -> File {
    let thin = device.file("rust.o");
    let (code, output) = (rust.clone(), thin.clone());
    let step = device
        .step(plan, "prepare the Rust of")
        .key(rust.reader_key());
    step.reads([&rust.bitcode])
        .writes([&thin])
        .call(move |job| {
            job.run(
                &code
                    .tool(Tool::Opt)?
                    .args(["--thinlto-bc", &code.bitcode.0, "-o", &output.0]),
            )
        });
    thin
}

/// Inlines Rust into a GPU's optimised module. Returns text IR that is ready for code generation.
pub(super) fn plan_gpu<'a>(
    plan: &mut Plan<'a>,
    device: &Device<'a>,
    rust: &Code,
    ir: &File,
) -> File {
    let joined = device.file("with-rust.optimized.ll");
    let (own, code, input, output) = (device.clone(), rust.clone(), ir.clone(), joined.clone());
    let options = gpu::opt(device).args;
    let step = device
        .step(plan, "link Rust into")
        .reads([ir, &rust.bitcode])
        .writes([&joined]);
    step.key(rust.reader_key())
        .key(&options)
        .key([gpu::level(device)])
        .call(move |job| {
            let [c, stripped, trap, whole, kept] =
                ["c.bc", "rust.bc", "trap.ll", "whole.bc", "kept-symbols"]
                    .map(|name| job.scratch(name));
            let mut text = job.read_text(&input)?;
            if own.target.arch.backend() == Backend::Amd {
                // LLVM 19 lists AMD's kernels here too, and a later LLVM would make them NVIDIA's.
                text = text.replace("\n!nvvm.annotations = ", "\n; ");
            }
            let c_text = job.scratch("c.ll");
            job.write(&c_text, &text)?;
            // A newer LLVM promises to read older bitcode, but not older text.
            job.run(&own.library.tool(Tool::Opt).args([&c_text.0, "-o", &c.0]))?;
            job.run(&code.tool(Tool::Opt)?.args([
                "--strip-debug",
                &code.bitcode.0,
                "-o",
                &stripped.0,
            ]))?;
            job.write(&trap, TRAP)?;
            let link = [
                "--suppress-warnings",
                &c.0,
                &stripped.0,
                &trap.0,
                "-o",
                &whole.0,
            ];
            job.run(&code.tool(Tool::Link)?.args(link))?;

            let public = symbols::all(&text)
                .into_iter()
                .filter(|symbol| symbol.is_defined && !symbol.is_local());
            job.write(
                &kept,
                Vec::from_iter(public.map(|symbol| symbol.name)).join("\n"),
            )?;
            let passes = [
                format!("-passes=internalize,default<O{}>", gpu::level(&own)),
                format!("-internalize-public-api-file={kept}"),
                // It has run already, and this one would expect its own version of the device runtime.
                "-openmp-opt-disable".to_owned(),
            ];
            job.run(
                &code
                    .tool(Tool::Opt)?
                    .args(&options)
                    .args(passes)
                    .args(["-S", &whole.0, "-o", &output.0]),
            )?;
            undefined::check_module(job, &own, &job.read_text(&output)?)
        });
    joined
}
