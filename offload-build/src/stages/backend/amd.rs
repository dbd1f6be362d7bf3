//! AMD GPUs, whose image is a code object.

use super::{Device, gpu, undefined};
use crate::plan::{File, Plan};
use offload_toolchain::Tool;

pub(super) fn plan<'a>(plan: &mut Plan<'a>, device: Device<'a>, ir: &File, image: File) {
    let object = device.file("device.o");
    let llc = gpu::llc(&device).args(["-filetype=obj", &ir.0, "-o", &object.0]);
    device
        .step(plan, "generate code for")
        .key(device.last_tools_key())
        .reads([ir])
        .writes([&object])
        .key(&llc.args)
        .call(move |job| gpu::generate(job, &llc));

    if device.flags().explains {
        let assembly = device.file("device.s");
        let step = device
            .step(plan, "generate code for")
            .reads([ir])
            .writes([&assembly]);
        step.run(gpu::llc(&device).args([&ir.0, "-o", &assembly.0]));
    }

    let lld = device.library.tool(Tool::Lld).args([
        "-shared",
        "--no-undefined",
        "--threads=1",
        &object.0,
        "-o",
        &image.0,
    ]);
    device
        .step(plan, "link")
        .reads([&object, &device.summary])
        .writes([&image])
        .call(move |job| {
            undefined::link(job, &device, &lld)?;
            device.check_image(job, &image)
        });
}
