//! Runs other programs, never through a shell.

use offload_toolchain::{Diagnostic, Result, env};
use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

/// The Cargo that started this program, else the one on `PATH`.
pub fn cargo() -> Command {
    Command::new(env::untracked("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// Runs a command with this program's streams.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command
        .status()
        .map_err(|error| cannot_start(command, &error))?;
    if status.success() {
        Ok(())
    } else {
        Err(failure(command, status))
    }
}

/// What a command prints. If it fails, the error holds its complaint.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command
        .stdin(Stdio::null())
        .output()
        .map_err(|error| cannot_start(command, &error))?;
    if !output.status.success() {
        return Err(failure(command, output.status).note(String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// A command as one would type it.
pub fn display(command: &Command) -> String {
    let name = Path::new(command.get_program())
        .file_name()
        .unwrap_or_default();
    let words = [name].into_iter().chain(command.get_args());
    words.map(quote).collect::<Vec<_>>().join(" ")
}

/// A word as a shell needs it.
pub(crate) fn quote(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=+:,./".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into_owned();
    }
    shlex::try_quote(&word).map_or_else(|_| word.to_string(), |quoted| quoted.into_owned())
}

pub(crate) fn cannot_start(command: &Command, error: &std::io::Error) -> Diagnostic {
    Diagnostic::io("run", Path::new(command.get_program()), error)
}

pub(crate) fn failure(command: &Command, status: ExitStatus) -> Diagnostic {
    Diagnostic::new(format!("`{}` failed ({status})", display(command)))
}
