//! AMD GPUs, whose image is a code object.

use super::gpu::{self, Dialect};
use super::support::Support;
use super::{Backend, Checks, Device};
use crate::engine::{File, Plan};
use crate::resolve::Flags;
use crate::resolve::targets::GpuLibraries;
use offload_toolchain::{Arch, Llvm, Tool};

pub(super) struct Amd<'a>(pub(super) &'a GpuLibraries);

impl Backend for Amd<'_> {
    fn driver_flags(&self, arch: Arch, _: &Flags, _: &Llvm) -> Vec<String> {
        gpu::driver_flags(arch)
    }

    fn plan_image(&self, plan: &mut Plan, device: &Device<'_>) {
        let dialect = Dialect {
            math_prefix: "__ocml_",
            first_pass: "no-op-module",
            supplied: Vec::new(),
            // LLVM 19 lists AMD's kernels here too, and a later LLVM would make them NVIDIA's.
            stale_metadata: Some("nvvm.annotations"),
            fallbacks: None,
            printing: Some(plan_printing(plan, device).input()),
            locks: None,
            open_option: Some("-amdgpu-enable-lower-module-lds=false"),
            inlines_by_value_first: false,
        };
        let native_math = [
            "sinf", "cosf", "expf", "exp2f", "exp10f", "logf", "log2f", "log10f",
        ];
        let support = Support::new(device, gpu::driver_flags(device.arch), &native_math);
        let (ir, object) = (
            gpu::plan(plan, device, self.0, &dialect, support),
            device.file("device.o"),
        );
        gpu::plan_code(plan, device, &["-filetype=obj"], &ir, &object);
        if device.flags().explains {
            gpu::plan_code(plan, device, &[], &ir, &device.file("device.s"));
        }
        let lld = device
            .library
            .tool(Tool::Lld)
            .args(["-shared", "--no-undefined", "--threads=1"]);
        let lld = lld.arg(object.input()).writing(&device.image());
        let data = (lld, device.image().output(), Checks::new(device));
        device
            .step(plan, "link")
            .call(data, |(lld, image, checks), job| {
                checks.link(job, lld.clone())?;
                checks.image(job, image)
            });
    }
}

fn plan_printing(plan: &mut Plan, device: &Device<'_>) -> File {
    let (module, triple) = (
        device.file("printing.bc"),
        device
            .arch
            .backend()
            .triple(&device.library.context.llvm.host),
    );
    let clang = (device.library.tool(Tool::Clang))
        .args([
            format!("--target={triple}"),
            format!("-mcpu={}", device.arch),
        ])
        .args([
            "-nogpulib",
            "-ffreestanding",
            "-fvisibility=hidden",
            "-Os",
            "-emit-llvm",
            "-c",
        ])
        // Clang would define the code object's version here, as it has in the library's own code.
        .args(["-Xclang", "-mcode-object-version=none"])
        .writing(&module);
    let step = device.step(plan, "compile printf for");
    step.call(clang, |clang, job| {
        let source = job.scratch("printing.c");
        job.write(&source, include_str!("amd_printing.c"))?;
        job.run(&clang.clone().arg(source))
    });
    module
}
