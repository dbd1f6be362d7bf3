//! The user's passes, one step each, so that an error can name the one at fault.

use super::Library;
use super::front_end::first_missing;
use super::plugins::Plugin;
use crate::exec::Job;
use crate::ir::summary::Summary;
use crate::ir::{names, symbols};
use crate::pass::{Action, Transform};
use crate::plan::{File, Invocation, Plan};
use crate::{Ir, Pass};
use offload_toolchain::{Arch, Diagnostic, Result, Tool};
use std::collections::HashSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};

const UNKNOWN_PASS: &str =
    "a pass is unknown; `opt --print-passes` lists LLVM's, and `pass_plugin` adds yours";

/// A module that passes may act on.
pub(super) struct Subject<'a, 'p> {
    pub(super) library: &'a Library<'a>,
    /// `None` for the host.
    pub(super) arch: Option<Arch>,
    /// What it is, for messages.
    pub(super) origin: String,
    /// Lists the kernels that must survive.
    pub(super) summary: File,
    pub(super) plugins: &'p [Plugin],
}

impl<'a> Subject<'a, '_> {
    fn passes(&self, is_late: bool) -> impl Iterator<Item = (usize, &'a Pass)> + use<'a> {
        let arch = self.arch;
        (1..)
            .zip(&self.library.settings.passes)
            .filter(move |(_, pass)| pass.is_late == is_late && pass.acts_on(arch))
    }

    pub(super) fn has_passes(&self, is_late: bool) -> bool {
        self.passes(is_late).next().is_some()
    }

    /// What [`plan_passes`](Self::plan_passes) returns.
    pub(super) fn after_passes(&self, ir: &File, is_late: bool) -> File {
        self.passes(is_late)
            .last()
            .map_or(ir.clone(), |(number, _)| output_of(ir, number))
    }

    /// Plans the passes that run before optimisation, or those after it. Returns the last one's text IR.
    pub(super) fn plan_passes(&self, plan: &mut Plan<'a>, ir: &File, is_late: bool) -> File {
        self.passes(is_late)
            .fold(ir.clone(), |input, (number, pass)| {
                let output = output_of(ir, number);
                let name = match &pass.action {
                    Action::Pipeline(pipeline) => format!("`{pipeline}`"),
                    Action::Transform(_) => format!("the transform (pass {number})"),
                };
                let label = format!("{name} on {}", self.origin);
                let opt = (self.library.tool(Tool::Opt)).args(
                    self.plugins
                        .iter()
                        .map(|plugin| format!("-load-pass-plugin={}", plugin.argument())),
                );
                let step = plan
                    .step(format!("run {label}"))
                    .arch(self.arch)
                    .reads([&input, &self.summary])
                    .writes([&output]);
                let step = step
                    .reads(self.plugins.iter().map(|plugin| &plugin.file))
                    .key([&label]);
                let run = Run {
                    label,
                    arch: self.arch,
                    summary: self.summary.clone(),
                    input,
                    output: output.clone(),
                };
                match &pass.action {
                    Action::Pipeline(pipeline) => {
                        let opt = opt.args(&pass.options);
                        step.key(&opt.args)
                            .call(move |job| run.pipeline(job, pipeline, &opt));
                    }
                    // Nothing says what a closure depends on. The steps after it are cached by its result.
                    Action::Transform(transform) => step
                        .uncached()
                        .call(move |job| run.transform(job, transform, opt.clone())),
                }
                output
            })
    }
}

fn output_of(ir: &File, number: usize) -> File {
    ir.with_ending(&format!("pass-{number}.ll"))
}

/// One pass on one module.
struct Run {
    label: String,
    arch: Option<Arch>,
    summary: File,
    input: File,
    output: File,
}

impl Run {
    fn pipeline(&self, job: &mut Job<'_>, pipeline: &str, opt: &Invocation) -> Result<()> {
        let command = |passes: &str, from: &File, to: &File| {
            opt.clone()
                .arg(format!("-passes={passes}"))
                .args(["-S", &from.0, "-o", &to.0])
        };
        let parts = top_level_passes(pipeline);
        match self.opt(
            job,
            &command(&parts.join(","), &self.input, &self.output),
            &self.output,
        ) {
            Err(error) if error.message == UNKNOWN_PASS && parts.len() > 1 => {}
            result => return result,
        }
        // `opt` takes every pass to be of the first one's kind, so it does not find a module pass
        // that follows a function pass. One at a time, it finds each.
        let mut from = self.input.clone();
        for (number, part) in (1..).zip(&parts) {
            let to = if number == parts.len() {
                self.output.clone()
            } else {
                job.scratch(&format!("{number}.ll"))
            };
            self.opt(job, &command(part, &from, &to), &to)?;
            from = to;
        }
        Ok(())
    }

    /// Runs `opt`, and checks the `output` that it writes.
    fn opt(&self, job: &mut Job<'_>, opt: &Invocation, output: &File) -> Result<()> {
        let result = job.attempt(opt)?;
        if !result.status.success() {
            let mut error = job.failure(opt, &result);
            let says = |texts: &[&str]| texts.iter().any(|text| result.text.contains(text));
            if says(&["Broken module", "Broken function", "module is broken"]) {
                error.message = "it left invalid IR".into();
            } else if says(&[
                "unknown pass",
                "unknown function pass",
                "unknown module pass",
                "unknown loop pass",
                "unknown cgscc pass",
            ]) {
                error.message = UNKNOWN_PASS.into();
            }
            return Err(error);
        }
        self.show(job, &result.text);
        let Some(entries) = self
            .arch
            .map(|_| job.read_text(&self.summary))
            .transpose()?
        else {
            return Ok(());
        };
        // Imported machine code has entries that no pass sees.
        let mut entries = Summary::parse(&entries).entries;
        let given = HashSet::<String>::from_iter(symbols::exported(&job.read_text(&self.input)?));
        entries.retain(|entry| given.contains(entry));
        match first_missing(&entries, &job.read_text(output)?) {
            None => Ok(()),
            Some(lost) => Err(Diagnostic::new(format!(
                "it removed {}, which the host looks up by name",
                names::describe(lost)
            ))
            .note(format!(
                "{lost} must stay defined, with its name and its linkage"
            ))
            .help(job.reproduce(opt))),
        }
    }

    fn transform(
        &self,
        job: &mut Job<'_>,
        transform: &Mutex<Transform>,
        opt: Invocation,
    ) -> Result<()> {
        let mut ir = Ir {
            arch: self.arch.unwrap_or(Arch::CPU),
            text: job.read_text(&self.input)?,
        };
        let (result, printed) = job.capture_printing(|| {
            panic::catch_unwind(AssertUnwindSafe(|| {
                transform.lock().unwrap_or_else(PoisonError::into_inner)(&mut ir)
            }))
        })?;
        let input = format!("its input is {}", job.path(&self.input).display());
        match result {
            Ok(Ok(())) => self.show(job, &printed),
            Ok(Err(error)) => {
                return Err(Diagnostic::new(error.to_string()).note(printed).help(input));
            }
            Err(_) => return Err(Diagnostic::new("it panicked").note(printed).help(input)),
        }
        // LLVM prints it again, since later steps read the IR by its usual layout.
        let edited = job.scratch("edited.ll");
        job.write(&edited, ir.text)?;
        let verify = opt.args(["-passes=verify", "-S", &edited.0, "-o", &self.output.0]);
        self.opt(job, &verify, &self.output)
            .map_err(|error| match error.message.as_str() {
                "opt failed" => Diagnostic {
                    message: "it left invalid IR".into(),
                    ..error
                },
                _ => error,
            })
    }

    fn show(&self, job: &mut Job<'_>, printed: &str) {
        if !printed.trim().is_empty() {
            job.tell(format!("{} printed:\n{}", self.label, printed.trim_end()));
        }
    }
}

/// A pipeline cut at the commas that no brackets enclose.
fn top_level_passes(pipeline: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_cut = |c: char| {
        depth += i32::from("(<".contains(c)) - i32::from(")>".contains(c));
        c == ',' && depth == 0
    };
    pipeline.split(is_cut).map(str::trim).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn cuts_a_pipeline_between_its_passes() {
        assert_eq!(
            super::top_level_passes("sroa, function(a,loop(b,c)),d<e,f>"),
            ["sroa", "function(a,loop(b,c))", "d<e,f>"]
        );
    }
}
