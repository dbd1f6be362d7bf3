//! Runs one program, for a limited time.

use crate::Result;
use std::process::{Command, Stdio};

const SECONDS: &str = "120";
const LINES_SHOWN: usize = 40;

/// What the program prints. If it fails, the error holds the end of that.
pub(crate) fn run(command: &mut Command) -> Result<String> {
    let mut limited = Command::new("timeout");
    limited
        .args(["--verbose", "--kill-after=5", SECONDS])
        .arg(command.get_program())
        .args(command.get_args());
    limited.envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    let output = limited.stdin(Stdio::null()).output()?;
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if output.status.success() {
        return Ok(stdout.into_owned());
    }
    let lines: Vec<_> = stdout.lines().chain(stderr.lines()).collect();
    let last = &lines[lines.len().saturating_sub(LINES_SHOWN)..];
    Err(format!("{}\n    {}", output.status, last.join("\n    ")).into())
}
