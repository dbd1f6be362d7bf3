//! Where Rust code joins a GPU's. rustc's bitcode is often too new for the toolchain's LLVM, so
//! from here on the tools are those of an LLVM that can read it.

use super::gpu::{self, Dialect};
use super::{Checks, Device};
use crate::engine::{Arg, File, Input, Invocation, Job, Output, Plan, value};
use crate::ir::symbols;
use crate::pipeline::rust;
use offload_toolchain::{Result, Tool};

value! {
    struct Join {
        c: Input,
        rust: Input,
        /// The toolchain's own `opt`. The other two tools are the reader's.
        assembler: Invocation,
        linker: Invocation,
        optimiser: Invocation,
        joined: Output,
        dialect: Dialect,
        checks: Checks,
    }
}

/// Inlines the library's Rust, if it has any, into the optimised module `ir`. Returns text IR.
pub(super) fn plan(plan: &mut Plan, device: &Device<'_>, dialect: &Dialect, ir: File) -> File {
    if device.late_rust().is_none() {
        return ir;
    }
    let joined = device.file("with-rust.optimized.ll");
    let optimiser = gpu::for_gpu(device.last_tool(Tool::Opt), device)
        .arg(format!(
            "-passes=internalize,default<O{}>",
            gpu::level(device)
        ))
        // It has run already, and this one would expect its own version of the device runtime.
        .args(["-openmp-opt-disable", "-S"]);
    let join = Join {
        c: ir.input(),
        rust: rust::text(device.arch).input(),
        assembler: device.library.tool(Tool::Opt),
        linker: device.last_tool(Tool::Link).arg("--suppress-warnings"),
        optimiser: optimiser.writing(&joined),
        joined: joined.output(),
        dialect: dialect.clone(),
        checks: Checks::new(device),
    };
    device.step(plan, "link Rust into").call(join, Join::run);
    joined
}

impl Join {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        let [c_text, c, whole, kept] =
            ["c.ll", "c.bc", "whole.bc", "kept-symbols"].map(|name| job.scratch(name));
        let mut text = job.read_text(&self.c)?;
        if let Some(name) = self.dialect.stale_metadata {
            text = text.replace(&format!("\n!{name} = "), "\n; ");
        }
        job.write(&c_text, &text)?;
        // A newer LLVM promises to read older bitcode, but not older text.
        job.run(&self.assembler.clone().arg(c_text).writing(&c))?;
        job.run(&self.linker.clone().arg(c).arg(&self.rust).writing(&whole))?;

        // What only Rust calls of the C has been kept so far.
        let (rust, mut names) = (job.read_text(&self.rust)?, symbols::exported(&text));
        let entries = self.checks.entries(job)?;
        for called in symbols::declared(&rust).filter(|name| !entries.contains(&**name)) {
            names.retain(|name| *name != called);
        }
        job.write(&kept, names.join("\n"))?;
        let kept = Arg::option("-internalize-public-api-file=", kept);
        job.run(&self.optimiser.clone().arg(kept).arg(whole))?;
        self.checks
            .module(job, &self.joined, &self.dialect.supplied)
    }
}
