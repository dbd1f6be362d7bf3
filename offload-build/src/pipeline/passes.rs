//! The user's passes, one step each, so that an error can name the one at fault.

use super::plugins;
use crate::config::{Action, Ir, Pass, Transform};
use crate::engine::{
    Arg, File, Input, Invocation, Job, Output, Plan, Untracked, capture_printing, value,
};
use crate::ir::summary::Summary;
use crate::ir::{names, symbols};
use crate::resolve::Library;
use offload_toolchain::{Arch, Diagnostic, Result, Tool};
use std::collections::HashSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};

const UNKNOWN_PASS: &str =
    "a pass is unknown; `opt --print-passes` lists LLVM's, and `pass_plugin` adds yours";

/// Before optimisation, or after it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum When {
    Early,
    Late,
}

/// The passes that act on one module.
pub(super) struct Passes<'a> {
    pub(super) library: &'a Library<'a>,
    /// `None` for the host.
    pub(super) arch: Option<Arch>,
    /// What the module is, for messages.
    pub(super) origin: Arg,
    /// Lists the kernels that must survive.
    pub(super) summary: &'a File,
}

impl Passes<'_> {
    fn numbered(&self, when: When) -> impl Iterator<Item = (usize, &Pass)> {
        let all = (1..).zip(&self.library.settings.passes);
        all.filter(move |(_, pass)| pass.is_late == (when == When::Late) && pass.acts_on(self.arch))
    }

    pub(super) fn any(&self, when: When) -> bool {
        self.numbered(when).next().is_some()
    }

    /// What [`plan`](Self::plan) returns.
    pub(super) fn result(&self, ir: &File, when: When) -> File {
        self.numbered(when)
            .last()
            .map_or(ir.clone(), |(number, _)| output_of(ir, number))
    }

    /// Returns the last one's text IR.
    pub(super) fn plan(&self, plan: &mut Plan, ir: &File, when: When) -> File {
        self.numbered(when)
            .fold(ir.clone(), |input, (number, pass)| {
                let output = output_of(ir, number);
                let name = match &pass.action {
                    Action::Pipeline(pipeline) => format!("`{pipeline}` on "),
                    Action::Transform(_) => format!("the transform (pass {number}) on "),
                };
                let plugins = plugins::options(self.library, "-load-pass-plugin=");
                let run = Run {
                    label: Arg::option(&name, &self.origin),
                    arch: self.arch,
                    opt: self
                        .library
                        .tool(Tool::Opt)
                        .args(plugins)
                        .args(&pass.options),
                    summary: self.summary.input(),
                    input: input.input(),
                    output: output.output(),
                };
                let step = plan.step(format!("run {}", run.label)).arch(self.arch);
                match &pass.action {
                    Action::Pipeline(pipeline) => step
                        .call((run, pipeline.clone()), |(run, pipeline), job| {
                            run.pipeline(job, pipeline)
                        }),
                    // Nothing says what a closure depends on. The steps after it are cached by its result.
                    Action::Transform(closure) => step
                        .call((run, Untracked(closure.clone())), |(run, closure), job| {
                            run.transform(job, &closure.0)
                        }),
                }
                output
            })
    }
}

fn output_of(ir: &File, number: usize) -> File {
    ir.with_ending(&format!("pass-{number}.ll"))
}

value! {
    /// One pass on one module.
    struct Run {
        label: Arg,
        arch: Option<Arch>,
        opt: Invocation,
        summary: Input,
        input: Input,
        output: Output,
    }
}

impl Run {
    fn pipeline(&self, job: &mut Job<'_>, pipeline: &str) -> Result<()> {
        let parts = top_level_passes(pipeline);
        match self.opt(job, &parts.join(","), &self.input, &self.output) {
            Err(error) if error.message == UNKNOWN_PASS && parts.len() > 1 => {}
            result => return result,
        }
        // `opt` takes every pass to be of the first one's kind, so it does not find a module pass
        // that follows a function pass. One at a time, it finds each.
        let mut from = File::clone(&self.input);
        for (number, part) in (1..).zip(&parts) {
            let to = if number == parts.len() {
                self.output.clone()
            } else {
                job.scratch(&format!("{number}.ll"))
            };
            self.opt(job, part, &from, &to)?;
            from = File::clone(&to);
        }
        Ok(())
    }

    /// Runs `opt`, and checks the `output` that it writes.
    fn opt(&self, job: &mut Job<'_>, passes: &str, input: &File, output: &File) -> Result<()> {
        let opt = &self
            .opt
            .clone()
            .args([&format!("-passes={passes}"), "-S", input.as_str()])
            .writing(output);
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
        if self.arch.is_none() {
            return Ok(());
        }
        // Imported machine code has entries that no pass sees.
        let Summary { mut entries, .. } = job.load(&self.summary)?;
        let given = HashSet::<String>::from_iter(symbols::exported(&job.read_text(&self.input)?));
        entries.retain(|entry| given.contains(entry));
        match symbols::first_missing(&entries, &job.read_text(output)?) {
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

    fn transform(&self, job: &mut Job<'_>, transform: &Mutex<Transform>) -> Result<()> {
        let mut ir = Ir {
            arch: self.arch.unwrap_or(Arch::CPU),
            text: job.read_text(&self.input)?,
        };
        let (result, printed) = capture_printing(|| {
            panic::catch_unwind(AssertUnwindSafe(|| {
                transform.lock().unwrap_or_else(PoisonError::into_inner)(&mut ir)
            }))
        })?;
        // Its directives still reach Cargo.
        let (directives, rest): (Vec<_>, Vec<_>) =
            printed.lines().partition(|line| line.starts_with("cargo:"));
        directives
            .iter()
            .for_each(|directive| println!("{directive}"));
        let (printed, input) = (
            rest.join("\n"),
            format!("its input is {}", job.absolute(&self.input)),
        );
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
        self.opt(job, "verify", &edited, &self.output)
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
