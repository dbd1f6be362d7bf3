//! Collects what a user's closure prints, since Cargo hides a build script's output.

use super::Job;
use offload_toolchain::{Diagnostic, Result};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::sync::{Mutex, PoisonError};

impl Job<'_> {
    /// Runs `work`, which must not unwind, and returns what it printed. Directives still reach Cargo.
    pub(crate) fn capture_printing<T>(&self, work: impl FnOnce() -> T) -> Result<(T, String)> {
        // A process has one standard output.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let file = self.scratch("printed");
        let path = self.path(&file);
        let value = File::create(&path)
            .and_then(|sink| redirected(&sink, work))
            .map_err(|error| Diagnostic::io("write", &path, &error))?;
        let printed = self.read_text(&file)?;
        let (directives, rest): (Vec<_>, Vec<_>) =
            printed.lines().partition(|line| line.starts_with("cargo:"));
        directives
            .iter()
            .for_each(|directive| println!("{directive}"));
        Ok((value, rest.join("\n")))
    }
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
