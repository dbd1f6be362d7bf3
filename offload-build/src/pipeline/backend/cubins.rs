//! NVIDIA's machine code from imports, which `nvlink` joins to the library's own.

use super::{Checks, Device};
use crate::engine::{File, Input, Invocation, Job, Plan, inputs};
use offload_image::elf;
use offload_toolchain::{Diagnostic, Result};

/// The names of the symbols that some cubins need, or with `are_defined`, define.
pub(super) fn symbols(job: &Job<'_>, cubins: &[Input], are_defined: bool) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for cubin in cubins {
        let bytes = job.read(cubin)?;
        let all = elf::symbols(&bytes)
            .map_err(|error| Diagnostic::new(format!("cannot read an imported cubin: {error}")))?;
        let wanted = all.iter().filter(|it| it.is_defined == are_defined);
        names.extend(wanted.map(|symbol| symbol.name.to_owned()));
    }
    Ok(names)
}

/// Plans the image, from the library's `own` relocatable cubin and the imported ones.
pub(super) fn plan_link(plan: &mut Plan, device: &Device<'_>, nvlink: &Invocation, own: &File) {
    let (image, imported) = (device.image(), device.objects.iter().map(|it| &it.file));
    let nvlink = (nvlink.clone().args(["--arch", device.arch.name()]))
        .args(inputs([own].into_iter().chain(imported)))
        .writing(&image);
    let data = (nvlink, image.output(), Checks::new(device));
    device.step(plan, "link").call(data, |(nvlink, image, checks), job| {
        job.run(nvlink).map_err(|error| {
            error.help("make the imports again with `-foffload-lto`, which keeps the IR. A cubin must hold the math and the C library that it calls, and come from a CUDA that is no newer than this nvlink")
        })?;
        checks.image(job, image)
    });
}
