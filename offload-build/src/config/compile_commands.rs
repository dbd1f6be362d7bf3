//! Another build system's list of sources. It only collects settings.

use std::path::{Path, PathBuf};

/// Some of the sources of a `compile_commands.json`, for
/// [`Build::compile_commands`](crate::Build::compile_commands).
///
/// A pattern is a glob for the end of a source's path or of its object's. A folder stands for all
/// that is in it.
///
/// ```no_run
/// use offload_build::{Build, CompileCommands};
///
/// let sources = CompileCommands::new("build/compile_commands.json").only("src").except("*_mpi.c");
/// Build::new().compile_commands(sources).compile("solver");
/// ```
#[derive(Clone, Debug)]
pub struct CompileCommands {
    pub(crate) path: PathBuf,
    pub(crate) only: Vec<String>,
    pub(crate) except: Vec<String>,
}

impl CompileCommands {
    /// Every source in this file, or in the `compile_commands.json` of this folder.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self {
            path: path.as_ref().into(),
            only: Vec::new(),
            except: Vec::new(),
        }
    }

    /// Takes only the sources that match this pattern, or that of another call. One must match.
    #[must_use]
    pub fn only(mut self, pattern: impl AsRef<str>) -> Self {
        self.only.push(pattern.as_ref().into());
        self
    }

    /// Leaves out the sources that match this pattern.
    #[must_use]
    pub fn except(mut self, pattern: impl AsRef<str>) -> Self {
        self.except.push(pattern.as_ref().into());
        self
    }
}

impl<P: AsRef<Path>> From<P> for CompileCommands {
    fn from(path: P) -> Self {
        Self::new(path)
    }
}
