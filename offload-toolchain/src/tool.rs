//! The LLVM programs that every build needs.

use crate::{Diagnostic, Result, Version};
use std::path::Path;
use std::process::{Command, Stdio};

/// One of LLVM's programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Tool {
    Clang,
    Opt,
    Llc,
    Link,
    Lld,
}

impl Tool {
    /// Every tool.
    pub const ALL: [Self; 5] = [Self::Clang, Self::Opt, Self::Llc, Self::Link, Self::Lld];

    /// Its name in LLVM's `bin` folder.
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Clang => "clang",
            Self::Opt => "opt",
            Self::Llc => "llc",
            Self::Link => "llvm-link",
            Self::Lld => "ld.lld",
        }
    }

    /// The Debian package that has it.
    pub fn package(self, major: u32) -> String {
        match self {
            Self::Clang => format!("clang-{major}"),
            Self::Lld => format!("lld-{major}"),
            Self::Opt | Self::Llc | Self::Link => format!("llvm-{major}"),
        }
    }
}

/// What a program prints, on both streams, when it succeeds.
pub(crate) fn output(program: &Path, args: &[&str]) -> Result<String> {
    run(Command::new(program).args(args))
}

/// Like [`output`], for a command that is ready.
pub(crate) fn run(command: &mut Command) -> Result<String> {
    let program = &Path::new(command.get_program()).to_owned();
    let output = command
        .stdin(Stdio::null())
        .output()
        .map_err(|error| Diagnostic::io("run", program, &error))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if !output.status.success() {
        return Err(
            Diagnostic::new(format!("{} failed ({})", program.display(), output.status)).note(text),
        );
    }
    Ok(text)
}

pub(crate) fn version(program: &Path) -> Result<Version> {
    let text = output(program, &["--version"])?;
    Version::find(&text).ok_or_else(|| {
        Diagnostic::new(format!("{} does not say its version", program.display())).note(text)
    })
}
