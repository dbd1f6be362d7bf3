//! Runs other programs, never through a shell.

use offload_toolchain::{Diagnostic, Result, env};
use std::ffi::OsStr;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus, Stdio};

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

/// Runs a command that Ctrl-C stops alone, so that what it did until then can still be reported.
pub(crate) fn outlive(command: &mut Command) -> Result<ExitStatus> {
    // SAFETY: neither disposition runs any code, and `signal` may be called after a fork.
    unsafe {
        let previous = libc::signal(libc::SIGINT, libc::SIG_IGN);
        command.pre_exec(move || {
            libc::signal(libc::SIGINT, previous);
            Ok(())
        });
        let status = command.status();
        libc::signal(libc::SIGINT, previous);
        status.map_err(|error| cannot_start(command, &error))
    }
}

/// A command's status as this program's own. A signal is reported as a shell would.
pub fn exit_code(status: ExitStatus) -> ExitCode {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    ExitCode::from(code.unwrap_or(1) as u8)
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
