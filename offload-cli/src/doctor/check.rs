//! One finding.

use crate::ui::{BAD, BOLD, GOOD};
use offload_toolchain::Diagnostic;
use serde::Serialize;
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Status {
    Ok,
    /// Something is absent that this machine does not need.
    Absent,
    Error,
}

#[derive(Serialize)]
pub(super) struct Check {
    subject: &'static str,
    pub(super) status: Status,
    message: String,
    notes: Vec<String>,
    help: Option<String>,
}

impl Check {
    pub(super) fn new(subject: &'static str, status: Status, finding: Diagnostic) -> Self {
        let Diagnostic {
            message,
            notes,
            help,
        } = finding;
        Self {
            subject,
            status,
            message,
            notes,
            help,
        }
    }

    pub(super) fn ok(subject: &'static str, message: impl Into<String>) -> Self {
        Self::new(subject, Status::Ok, Diagnostic::new(message))
    }

    pub(super) fn error(subject: &'static str, error: Diagnostic) -> Self {
        Self::new(subject, Status::Error, error)
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (style, word) = match self.status {
            Status::Ok => (GOOD, "ok"),
            Status::Absent => (anstyle::Style::new(), "-"),
            Status::Error => (BAD, "error"),
        };
        writeln!(
            f,
            "{style}{word:>5}{style:#}  {BOLD}{:14}{BOLD:#}  {}",
            self.subject, self.message
        )?;
        let help = self.help.iter().map(|help| format!("help: {help}"));
        let mut lines = self
            .notes
            .iter()
            .flat_map(|note| note.lines())
            .map(str::to_owned)
            .chain(help);
        lines.try_for_each(|line| writeln!(f, "{:23}{line}", ""))
    }
}
