//! Why a region cannot run, and what to do about it.

use std::fmt;
use std::io::Write;

/// The kind of a [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// libomptarget cannot be used.
    Runtime,
    /// The device is absent, hidden or turned off.
    NoDevice,
    /// A library has no code for the device.
    NoImage,
    /// A variable has a value that the runtime cannot work with.
    Environment,
    /// Memory could not be copied or mapped.
    Transfer,
    /// What the code maps for itself does not fit on a GPU.
    OutOfMemory,
    /// A GPU's driver failed at its work.
    Driver,
    /// A clause has a value that the runtime would abort on.
    Argument,
    /// The sanitizer has found a mistake.
    Finding,
}

/// An error with its fix.
#[derive(Clone, Debug)]
pub struct Problem {
    /// Its kind.
    pub cause: Cause,
    /// What is wrong, on one line.
    pub message: String,
    /// What to do, on one line.
    pub help: String,
}

impl Problem {
    pub(super) fn new(cause: Cause, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            cause,
            message: message.into(),
            help: help.into(),
        }
    }

    /// Ends the program. This is for a call from C that no `Device::run` surrounds, which has
    /// nobody to return an error to.
    pub(super) fn exit(&self) -> ! {
        say(format_args!("error: {self}"));
        // SAFETY: neither has preconditions. Exit handlers are skipped, since they may launch again.
        unsafe {
            libc::fflush(std::ptr::null_mut());
            libc::_exit(1)
        }
    }
}

/// Prints on standard error, and does not panic if that is closed.
pub(super) fn say(text: fmt::Arguments<'_>) {
    let _ = std::io::stderr().write_all(format!("offload: {text}\n").as_bytes());
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nhelp: {}", self.message, self.help)
    }
}
