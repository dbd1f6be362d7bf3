//! What differs between the versions of the `cpu` image, and what must not.

use crate::engine::{File, Input, Job, Output, Plan, value};
use crate::ir::versions;
use crate::pipeline::backend::Device;
use crate::resolve::Library;
use crate::resolve::cpu_versions::CpuVersion;
use offload_toolchain::{Diagnostic, Result};

pub(super) fn clang_flags(library: &Library<'_>, version: CpuVersion) -> Vec<String> {
    let cpu_flag = library.context.llvm.host.cpu_flag;
    let level = version
        .level
        .map(|level| format!("{cpu_flag}{}", level.name));
    let vector_math = (version.has_vector_math).then(|| "-fveclib=libmvec".to_owned());
    Vec::from_iter(level.into_iter().chain(vector_math))
}

/// Returns `ir` as every version compiles it.
pub(super) fn plan_shared_ir(plan: &mut Plan, device: &Device<'_>, ir: &File) -> File {
    let (library, shared) = (device.library, ir.with_ending("versions.ll"));
    let has_vector_math = library.cpu_versions.all().any(|it| it.has_vector_math);
    let levels = library.context.llvm.host.levels;
    let share = Share {
        base: library.cpu_versions.base,
        vectors: (levels.filter(|_| has_vector_math)).map(|levels| levels.wide_vectors),
        ir: ir.input(),
        shared: shared.output(),
    };
    if share.base.is_none() && share.vectors.is_none() {
        return ir.clone();
    }
    (device.step(plan, "make the versions of")).call(share, Share::run);
    shared
}

value! {
    struct Share {
        /// The processor that the IR names, if there are several versions.
        base: Option<&'static str>,
        /// What a function needs to call libmvec, if any may.
        vectors: Option<&'static str>,
        ir: Input,
        shared: Output,
    }
}

impl Share {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        let mut ir = job.read_text(&self.ir)?;
        // LLVM would pass it vectors in the wrong registers.
        if let Some(vectors) = self.vectors.filter(|it| versions::is_ever_without(&ir, it)) {
            return Err(Diagnostic::new(format!(
                "`vector_math` needs {vectors}, which a flag or a `target` attribute turns off"
            ))
            .help("remove that, or turn `vector_math` off"));
        }
        if let Some(base) = self.base {
            ir = versions::split_multiply_adds(versions::leave_processor_open(&ir, base));
            // libmvec has no function for eight doubles, and its results differ anyway.
            if self.vectors.is_none() {
                ir = versions::fix_order_of_sums(ir);
            }
        }
        job.write(&self.shared, ir)
    }
}
