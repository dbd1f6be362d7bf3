//! What the host's compile shows of a source, which its declarations do not.

use serde::{Deserialize, Serialize};

/// Ends the symbol of the function that the build puts around a marked C++ function. That takes
/// the runtime's `Caught` after the other parameters.
pub const CATCHER: &str = ".catcher";

/// Starts the name of each variable that points to an instance of a marked template.
pub const INSTANCE: &str = "offload_instance_";

/// Facts from a source's host IR, and from the files that it was compiled from.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Compiled {
    /// Whether anything in the IR has an `annotate` attribute, as the marks give.
    pub has_marks: bool,
    /// Whether it is a header whose marks are for other sources.
    pub is_header_of_marks: bool,
    /// Whether it includes `offload.h`. A mark on what is never emitted is not in the IR.
    pub includes_marks: bool,
    /// Whether it includes Eigen.
    pub includes_eigen: bool,
    /// Whether the user's files name the clause `ompx_bare`.
    pub has_bare_kernels: bool,
    /// Whether a clause uses a `declare mapper`.
    pub has_mappers: bool,
    /// Whether it has a lambda.
    pub has_lambdas: bool,
    /// Whether a region takes a lambda that holds references.
    pub maps_references: bool,
    /// Whether clang knows a section of a `target update` to have gaps.
    pub has_gaps: bool,
    /// Whether it may have a directive that is miscompiled, which its preprocessed text would show.
    pub is_suspect: bool,
    /// Whether the user's files test a macro that differs between the host and a device.
    pub tests_the_target: bool,
    /// The most alignment that any code assumes of a pointer, where that is more than a number's.
    pub assumed_alignment: u64,
    /// Whether each of its marked functions has a catcher.
    pub has_catchers: bool,
    /// What it was compiled with after its own text, to instantiate its marked templates.
    pub instances: String,
    /// One for each function with an annotation.
    pub reaches: Vec<Reach>,
}

/// What a function and those that it calls in the same source do.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Reach {
    /// The function's symbol.
    pub symbol: String,
    /// Whether one launches a region.
    pub has_region: bool,
    /// Whether one gives a region a lambda that holds references.
    pub maps_references: bool,
    /// The other symbols that they use, unless one launches a region.
    pub unknown: Vec<String>,
}

impl Compiled {
    pub(crate) fn reach(&self, symbol: &str) -> Option<&Reach> {
        self.reaches.iter().find(|reach| reach.symbol == symbol)
    }
}
