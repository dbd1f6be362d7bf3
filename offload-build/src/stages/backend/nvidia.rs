//! NVIDIA GPUs, whose image is a cubin.

use super::{Device, gpu};
use crate::identity;
use crate::plan::{File, Invocation, Plan};
use offload_toolchain::Cuda;

/// Where an ELF file says which version of its ABI it follows.
const ABI_VERSION_BYTE: usize = 8;

pub(super) fn plan<'a>(
    plan: &mut Plan<'a>,
    device: Device<'a>,
    cuda: &'a Cuda,
    ir: &File,
    image: File,
) {
    let (arch, ptx) = (device.target.arch, device.file("device.ptx"));
    // Comments would hold paths, and ptxas rejects any that is not ASCII.
    let llc = gpu::llc(&device).args([
        &format!("-mattr=+ptx{}", cuda.ptx_version(arch)),
        "-asm-verbose=false",
        &ir.0,
        "-o",
        &ptx.0,
    ]);
    device
        .step(plan, "generate code for")
        .key(device.last_tools_key())
        .reads([ir])
        .writes([&ptx])
        .key(&llc.args)
        .call(move |job| gpu::generate(job, &llc));

    let ptxas = Invocation::new(cuda.ptxas.clone()).args([
        "-m64",
        "-O3",
        "--gpu-name",
        arch.name(),
        &ptx.0,
        "-o",
        &image.0,
    ]);
    let ptxas = ptxas.args(device.flags().debug.then_some("-lineinfo"));
    let step = device
        .step(plan, "assemble")
        .reads([&ptx, &device.summary])
        .writes([&image]);
    step.key(&ptxas.args)
        .key([identity::program(&cuda.ptxas)])
        .call(move |job| {
            job.run(&ptxas)?;
            let llvm = &device.library.context.llvm;
            if job
                .read(&image)?
                .get(ABI_VERSION_BYTE)
                .is_some_and(|version| *version >= 8)
                && !llvm.runtime_loads_cubin_abi_8()
            {
                return Err(cuda.too_new_for(llvm));
            }
            device.check_image(job, &image)
        });
}
