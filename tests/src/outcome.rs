//! What a command did.

use std::fmt;
use std::process::{Command, ExitStatus, Stdio};

/// A finished command.
pub struct Outcome {
    command: String,
    /// How it ended.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

/// Runs a command to its end.
#[track_caller]
pub fn run(command: &mut Command) -> Outcome {
    let output = command
        .stdin(Stdio::null())
        .output()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    Outcome {
        command: format!("{command:?}"),
        status: output.status,
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

impl Outcome {
    /// Asserts success.
    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(self.status.success(), "expected success: {self}");
        self
    }

    /// Asserts an orderly failure: a status other than 0, and no signal.
    #[track_caller]
    pub fn failed(self) -> Self {
        assert!(
            self.status.code().is_some_and(|code| code != 0),
            "expected an error: {self}"
        );
        self
    }

    /// Asserts that each text is on one of the two streams.
    #[track_caller]
    pub fn says(self, texts: &[&str]) -> Self {
        for text in texts {
            assert!(
                self.stdout.contains(text) || self.stderr.contains(text),
                "expected {text:?}: {self}"
            );
        }
        self
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let without_cargo_chatter = |text: &str| {
            let is_chatter = |line: &str| {
                ["{\"reason\":", "cargo::rerun-if", "Compiling ", "Blocking "]
                    .iter()
                    .any(|start| line.trim_start().starts_with(start))
            };
            Vec::from_iter(text.lines().filter(|line| !is_chatter(line))).join("\n")
        };
        let [stdout, stderr] = [&self.stdout, &self.stderr].map(|text| without_cargo_chatter(text));
        write!(
            f,
            "{}\n{}\n--- stdout\n{stdout}\n--- stderr\n{stderr}",
            self.command, self.status
        )
    }
}
