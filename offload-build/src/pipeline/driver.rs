//! Asks clang's driver what it would run, so that a build can run just that part, many times.

use crate::engine::{Invocation, Job};
use offload_toolchain::{Diagnostic, Result};

/// The input that a question names. It exists, and it stands out in the answer.
pub(super) const PLACEHOLDER: &str = "/dev/null";

/// The arguments of the last command that the driver would run for `question`.
pub(super) fn last_command(job: &mut Job<'_>, question: &Invocation) -> Result<Vec<String>> {
    let question = question.clone().args(["-###", "-Qunused-arguments"]);
    let mut output = job.attempt(&question)?;
    let command = output
        .text
        .lines()
        .rfind(|line| line.starts_with(" \""))
        .and_then(shlex::split);
    let diagnostics = output.text.lines().filter(|line| {
        line.starts_with("clang") && (line.contains(" warning: ") || line.contains(" error: "))
    });
    output.text = Vec::from_iter(diagnostics).join("\n");
    job.accept(&question, &output)?;
    let command = command.filter(|command| command.iter().any(|arg| arg == PLACEHOLDER));
    let mut command = command.ok_or_else(|| {
        Diagnostic::new("clang's driver would run nothing")
            .note(output.text)
            .help(job.reproduce(&question))
    })?;
    command.remove(0);
    Ok(command)
}

/// Removes an option and the value after it.
pub(super) fn remove_option(args: &mut Vec<String>, option: &str) {
    while let Some(place) = args.iter().position(|arg| arg == option) {
        args.drain(place..args.len().min(place + 2));
    }
}
