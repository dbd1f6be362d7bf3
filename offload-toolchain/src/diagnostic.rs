//! The one shape of a build-time error: what failed, the evidence, and what to do.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

/// The result of anything that can fail at build time.
pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// An error for a person to read.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    /// What failed, on one line.
    pub message: String,
    /// The evidence. A note may span lines.
    pub notes: Vec<String>,
    /// What to type or change.
    pub help: Option<String>,
}

impl Diagnostic {
    /// Starts an error with what failed.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            notes: Vec::new(),
            help: None,
        }
    }

    /// A failed file operation. `action` is a verb such as "read".
    pub fn io(action: &str, path: &Path, error: &io::Error) -> Self {
        Self::new(format!("cannot {action} {}: {error}", path.display()))
    }

    /// Adds evidence.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Says what to do.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Puts the larger task in front of the message.
    #[must_use]
    pub fn context(mut self, task: impl Display) -> Self {
        self.message = format!("{task}: {}", self.message);
        self
    }
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        for line in self.notes.iter().flat_map(|note| note.lines()) {
            write!(f, "\n  {line}")?;
        }
        match &self.help {
            Some(help) => write!(f, "\nhelp: {help}"),
            None => Ok(()),
        }
    }
}

// `main` and `unwrap` print with `Debug`, and their reader is a person too.
impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostic {}

/// The choice that `typed` was most likely meant to be, if one is close.
pub fn nearest<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    choices
        .into_iter()
        .map(|choice| {
            (
                strsim::damerau_levenshtein(&typed, &choice.to_lowercase()),
                choice,
            )
        })
        .filter(|(distance, choice)| *distance <= typed.len().max(choice.len()).div_ceil(3))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, choice)| choice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_message_evidence_and_help() {
        let error = Diagnostic::new("it broke")
            .note("one\ntwo")
            .help("mend it")
            .context("task");
        assert_eq!(
            error.to_string(),
            "task: it broke\n  one\n  two\nhelp: mend it"
        );
    }

    #[test]
    fn suggests_only_what_is_close() {
        assert_eq!(nearest("fiels", ["flags", "files"]), Some("files"));
        assert_eq!(nearest("zebra", ["flags", "files"]), None);
    }
}
