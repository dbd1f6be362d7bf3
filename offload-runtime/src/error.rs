//! The one error type.

use offload_sys::loader::{Cause, Problem};
use std::fmt;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong and what to do about it. Returned from `main`, it prints both.
#[derive(Clone)]
#[non_exhaustive]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: String,
}

/// The kind of an [`Error`], for a program that recovers from some.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// LLVM's runtime library is missing or cannot be used.
    Runtime,
    /// The device is absent, hidden or turned off.
    NoDevice,
    /// The program has no code for the device.
    NoImage,
    /// An environment variable has a value that makes no sense.
    Environment,
    /// A length or an integer is not what a function needs.
    Argument,
    /// A buffer or a handle is on another device than the call.
    WrongDevice,
    /// The device or the host has too little memory.
    OutOfMemory,
    /// The runtime could not copy or map memory.
    Transfer,
    /// A GPU's driver failed at a launch, or the GPU has failed before.
    Driver,
    /// The sanitizer has found a mistake in a region, or in what was mapped for it.
    Finding,
    /// A function that makes a handle has returned a null pointer.
    Null,
    /// A C++ exception has left a function.
    Exception,
    /// An iteration of a Rust kernel has panicked.
    Panic,
}

impl Error {
    pub(crate) fn new(
        kind: ErrorKind,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            help: help.into(),
        }))
    }

    /// Not a `From`, which would be public.
    pub(crate) fn from_problem(problem: Problem) -> Self {
        let kind = match problem.cause {
            Cause::Runtime => ErrorKind::Runtime,
            Cause::NoDevice => ErrorKind::NoDevice,
            Cause::NoImage => ErrorKind::NoImage,
            Cause::Environment => ErrorKind::Environment,
            Cause::Transfer => ErrorKind::Transfer,
            Cause::OutOfMemory => ErrorKind::OutOfMemory,
            Cause::Driver => ErrorKind::Driver,
            Cause::Argument => ErrorKind::Argument,
            Cause::Finding => ErrorKind::Finding,
        };
        Self::new(kind, problem.message, problem.help)
    }

    /// For the loader, which hands it back at the end of the call.
    pub(crate) fn to_problem(&self) -> Problem {
        Problem {
            cause: Cause::Transfer,
            message: self.0.message.clone(),
            help: self.0.help.clone(),
        }
    }

    /// Puts the larger task in front of the message.
    pub(crate) fn context(mut self, task: impl fmt::Display) -> Self {
        self.0.message = format!("{task}: {}", self.0.message);
        self
    }

    /// Its kind.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nhelp: {}", self.0.message, self.0.help)
    }
}

// `main` and `unwrap` print with `Debug`, and their reader is a person too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
