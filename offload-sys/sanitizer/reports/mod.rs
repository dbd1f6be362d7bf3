//! What the user is told.

mod deliver;
mod explain;
mod moves;
mod subject;

pub(crate) use deliver::{allow, give_up, log_first_kernel};
pub(crate) use explain::Trespass;

use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Unmapped,
    OutOfBounds,
    Uninitialised,
    Unwritten,
    Stale,
    LostWrite,
    Race,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Unmapped => "unmapped",
            Self::OutOfBounds => "out-of-bounds",
            Self::Uninitialised => "uninitialised",
            Self::Unwritten => "unwritten",
            Self::Stale => "stale",
            Self::LostWrite => "lost write",
            Self::Race => "race",
        }
    }

    fn is_error(self) -> bool {
        self != Self::LostWrite
    }
}

/// A line of the source. It is 0 where the code has no debug information.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub(crate) file: String,
    pub(crate) line: u32,
    pub(crate) function: String,
}

impl Place {
    fn is_known(&self) -> bool {
        self.line > 0
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, &*self.function) {
            (0, "" | "unknown") => f.write_str("an unknown line"),
            (0, function) => write!(f, "an unknown line of `{function}`"),
            (line, _) => write!(f, "{}:{line}", self.file),
        }
    }
}

struct Finding {
    kind: Kind,
    place: Place,
    /// A race has two, and is reported at the first that shows it.
    other_place: Option<Place>,
    message: String,
    notes: Vec<String>,
    help: String,
    /// Allowing the kind in any of these silences it.
    functions: Vec<String>,
}
