//! What a person sees. Results go to standard output, and all else to standard error in Cargo's
//! style. Colour is dropped under `NO_COLOR`, and when a stream is not a terminal.

use anstyle::{AnsiColor, Style};
use offload_toolchain::{Diagnostic, Result};
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();

/// Says what is being done.
pub fn status(verb: &str, what: impl Display) {
    anstream::eprintln!("{GOOD}{verb:>12}{GOOD:#} {what}");
}

/// Says what is wrong but does not stop the work.
pub fn warn(what: impl Display) {
    anstream::eprintln!("{DOUBTFUL}warning{DOUBTFUL:#}: {what}");
}

/// Shows the error that ends the program.
pub fn fail(error: Diagnostic) -> ExitCode {
    anstream::eprintln!("{BAD}error{BAD:#}: {error}");
    ExitCode::FAILURE
}

/// Prints a result. A reader that has seen enough, such as `head`, is no failure.
pub(crate) fn print(text: impl Display) -> Result<()> {
    match write!(anstream::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::new(format!("cannot print the result: {error}")))
        }
        _ => Ok(()),
    }
}

/// Asks a question at the terminal. `None` means that nobody is there to answer.
pub(crate) fn confirm(question: &str) -> Option<bool> {
    if !io::stdin().is_terminal() {
        return None;
    }
    eprint!("{question} [Y/n] ");
    let mut answer = String::new();
    let answered = io::stdin().read_line(&mut answer).is_ok_and(|len| len > 0);
    Some(answered && matches!(answer.trim().to_lowercase().as_str(), "" | "y" | "yes"))
}

/// Prints a result as JSON.
pub(crate) fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let text = serde_json::to_string_pretty(value)
        .map_err(|error| Diagnostic::new(format!("cannot write JSON: {error}")))?;
    print(text + "\n")
}

/// Text from a file, made harmless to a terminal and kept to one line.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// Does long and silent work, with a running clock at a terminal.
pub fn busy<T>(verb: &str, what: impl Display, work: impl FnOnce() -> T) -> T {
    status(verb, what);
    if !io::stderr().is_terminal() {
        return work();
    }
    let (running, finished) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let start = Instant::now();
            while finished.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                eprint!("{:>10} s\r", start.elapsed().as_secs());
            }
            eprint!("{:12}\r", "");
        });
        let _running = running;
        work()
    })
}

/// A number of bytes, such as `1.5 MiB`.
pub fn size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4);
    let unit = ["B", "KiB", "MiB", "GiB", "TiB"][power as usize];
    format!(
        "{:.*} {unit}",
        usize::from(power > 0),
        bytes as f64 / (1u64 << (10 * power)) as f64
    )
}

/// A count with its noun, such as `1 image` or `2 images`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
