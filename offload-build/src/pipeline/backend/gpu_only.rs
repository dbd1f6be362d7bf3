//! Lists the kernels that use LLVM's extensions for GPUs. On `cpu` they would compute something
//! else, so the loader refuses to launch them there.

use super::Device;
use super::origins::Origins;
use crate::engine::{File, Input, Job, Output, Plan, inputs};
use crate::ir::contains;
use crate::ir::trail::Program;
use offload_toolchain::Result;

/// Each line of it is a kernel's name, a space, and why it needs a GPU.
pub(in crate::pipeline) const GPU_ONLY: &str = "gpu-only";

/// What shows an extension in the IR, and its name in the source.
const EXTENSIONS: [(&str, &str); 9] = [
    ("offload_bare_kernel", "ompx_bare"),
    ("ompx_thread_id", "ompx_thread_id"),
    ("ompx_block_id", "ompx_block_id"),
    ("ompx_block_dim", "ompx_block_dim"),
    ("ompx_grid_dim", "ompx_grid_dim"),
    ("ompx_sync_block", "ompx_sync_block"),
    ("ompx_ballot_sync", "ompx_ballot_sync"),
    ("ompx_shfl_down_sync", "ompx_shfl_down_sync"),
    (
        "_dynamic_shared_alloc",
        "llvm_omp_target_dynamic_shared_alloc",
    ),
];

pub(super) fn plan(plan: &mut Plan, device: &Device<'_>) {
    let modules = inputs(device.modules.iter().map(|module| &module.file));
    let data = (
        modules,
        Origins::new(device),
        File::built(GPU_ONLY).output(),
    );
    device.step(plan, "check").call(data, list);
}

fn list(
    (modules, origins, output): &(Vec<Input>, Origins, Output),
    job: &mut Job<'_>,
) -> Result<()> {
    let extension = |text: &str| EXTENSIONS.iter().find(|(trace, _)| contains(text, trace));
    let modules = (modules.iter().map(|it| job.read_text(it))).collect::<Result<Vec<_>>>()?;
    let mut lines = String::new();
    if modules.iter().any(|text| extension(text).is_some()) {
        // A string is a variable's line, and may hold any word.
        let used = |line: &str| extension(line).filter(|_| line.starts_with(' '));
        for trail in Program::new(&modules).trails(|line| used(line).is_some()) {
            let (kernel, way) = (&trail.functions[0], origins.way(job, &trail));
            let name = used(&trail.instruction).map_or("", |(_, name)| name);
            lines += &format!("{kernel} only a GPU has `{name}`, which is used by {way}\n");
        }
    }
    job.write(output, lines)
}
