//! The last edits of the IR for `cpu`, which the user's early passes do not see.

use crate::engine::{File, Input, Job, Output, Plan, value};
use crate::ir::{one_team, versions};
use crate::pipeline::backend::Device;
use offload_toolchain::{Diagnostic, Result};

/// A variable of each image. By its address on a device, the loader finds that device's copy.
pub(in crate::pipeline) const ANCHOR: &str = "offload_anchor";

/// Returns `ir` as every version compiles it.
pub(super) fn plan(plan: &mut Plan, device: &Device<'_>, ir: &File) -> File {
    let (library, prepared) = (device.library, ir.with_ending("prepared.ll"));
    let has_vector_math = library.cpu_versions.all().any(|it| it.has_vector_math);
    let levels = library.context.llvm.host.levels;
    let prepare = Prepare {
        base: library.cpu_versions.base,
        vectors: (levels.filter(|_| has_vector_math)).map(|levels| levels.wide_vectors),
        ir: ir.input(),
        prepared: prepared.output(),
    };
    (device.step(plan, "prepare")).call(prepare, Prepare::run);
    prepared
}

value! {
    struct Prepare {
        /// The processor that the IR names, if there are several versions.
        base: Option<&'static str>,
        /// What a function needs to call libmvec, if any may.
        vectors: Option<&'static str>,
        ir: Input,
        prepared: Output,
    }
}

impl Prepare {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        let mut ir = job.read_text(&self.ir)?;
        if let Some(base) = self.base {
            ir = versions::split_multiply_adds(versions::leave_processor_open(&ir, base));
        }
        // LLVM would pass it vectors in the wrong registers.
        if let Some(vectors) = self.vectors.filter(|it| versions::is_ever_without(&ir, it)) {
            return Err(Diagnostic::new(format!(
                "`vector_math` needs {vectors}, which a function lacks"
            ))
            .help("remove the flag or the `target` attribute that takes it away, or turn `vector_math` off"));
        }
        // libmvec has no function for eight doubles, and its results differ anyway.
        if self.base.is_some() && self.vectors.is_none() {
            ir = versions::fix_order_of_sums(ir);
        }
        let ir = one_team::skip_leagues(ir);
        job.write(
            &self.prepared,
            ir + &format!("\n@{ANCHOR} = weak protected global i64 0\n"),
        )
    }
}
