//! Collects what other code prints in this process, since Cargo hides a build script's output.

use offload_toolchain::{Diagnostic, Result};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd};
use std::sync::{Mutex, PoisonError};

/// Runs `work`, which must not unwind, and returns its value with what it printed.
pub(crate) fn capture_printing<T>(work: impl FnOnce() -> T) -> Result<(T, String)> {
    // A process has one standard output.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let capture = || {
        // SAFETY: the name ends with NUL, and a descriptor that is returned has no other owner.
        let mut sink = match unsafe { libc::memfd_create(c"printed".as_ptr(), libc::MFD_CLOEXEC) } {
            // SAFETY: as above.
            descriptor @ 0.. => unsafe { File::from_raw_fd(descriptor) },
            _ => return Err(io::Error::last_os_error()),
        };
        let (value, mut printed) = (redirected(&sink, work)?, Vec::new());
        sink.rewind()?;
        sink.read_to_end(&mut printed)?;
        Ok((value, String::from_utf8_lossy(&printed).into_owned()))
    };
    capture().map_err(|error| Diagnostic::new(format!("cannot redirect the output: {error}")))
}

fn redirected<T>(sink: &File, work: impl FnOnce() -> T) -> io::Result<T> {
    let point = |targets: [BorrowedFd<'_>; 2]| {
        io::stdout().flush()?;
        for (target, stream) in targets
            .into_iter()
            .zip([libc::STDOUT_FILENO, libc::STDERR_FILENO])
        {
            // SAFETY: both are open, and the stream stays open under its number.
            if unsafe { libc::dup2(target.as_raw_fd(), stream) } < 0 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(())
    };
    let (stdout, stderr) = (
        io::stdout().as_fd().try_clone_to_owned()?,
        io::stderr().as_fd().try_clone_to_owned()?,
    );
    let value = point([sink.as_fd(), sink.as_fd()]).map(|()| work());
    point([stdout.as_fd(), stderr.as_fd()])?;
    value
}
