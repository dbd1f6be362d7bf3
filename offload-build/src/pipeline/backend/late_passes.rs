//! The user's passes on a GPU's optimised code, and the functions that are kept for them to call.

use super::checks::PASS_RUNTIME;
use super::gpu::Dialect;
use super::{Checks, Device};
use crate::engine::{File, Input, Job, Plan, inputs};
use crate::ir::{amd_attributes, symbols};
use crate::pipeline::passes::When;
use offload_toolchain::{Diagnostic, Result};

/// The modules of `pass_runtime`, if a late pass could use them.
pub(super) fn runtimes(device: &Device<'_>) -> Vec<Input> {
    let is_used = device.passes().any(When::Late);
    let modules = device
        .modules
        .iter()
        .filter(|it| it.serves_passes && is_used);
    inputs(modules.map(|module| &module.file))
}

pub(super) fn runtime_symbols(job: &Job<'_>, runtimes: &[Input]) -> Result<Vec<String>> {
    let of_one = |file: &Input| Ok(symbols::exported(&job.read_text(file)?));
    Ok(runtimes
        .iter()
        .map(of_one)
        .collect::<Result<Vec<_>>>()?
        .concat())
}

/// Returns the text IR after the passes.
pub(super) fn plan(plan: &mut Plan, device: &Device<'_>, dialect: &Dialect, ir: &File) -> File {
    let changed = device.passes().plan(plan, ir, When::Late);
    if changed == *ir {
        return changed;
    }
    let finished = device.file("after-passes.ll");
    // Rust may still define what is missing, and its own step checks.
    let checks = device.late_rust().is_none().then(|| Checks::new(device));
    let data = (
        changed.input(),
        finished.output(),
        checks,
        dialect.supplied.clone(),
    );
    device.step(plan, "check the passes on").call(
        data,
        |(changed, finished, checks, supplied), job| {
            job.write(
                finished,
                amd_attributes::forget_unused_inputs(job.read_text(changed)?),
            )?;
            let result = checks
                .iter()
                .try_for_each(|it| it.module(job, finished, supplied));
            // The code was whole before the passes, so the sources are not to blame.
            result.map_err(|error| Diagnostic::new(error.message).help(PASS_RUNTIME))
        },
    );
    finished
}
