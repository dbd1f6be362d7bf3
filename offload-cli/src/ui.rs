//! What a person sees. Results go to standard output, and all else to standard error in Cargo's
//! style. Colour is dropped under `NO_COLOR`, and when a stream is not a terminal.

use anstyle::{AnsiColor, Style};
use offload_toolchain::{Diagnostic, Result};
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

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
