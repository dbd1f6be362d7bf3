//! The code of `cargo offload`, which this repository's `xtask` shares.
//!
//! This library is internal to offload and has no stable interface. Use the program.

pub mod files;
pub mod process;
pub mod setup;
pub mod ui;

use clap::{Parser, Subcommand};
use offload_toolchain::Result;
use std::process::ExitCode;

/// Set up, diagnose, look inside, profile and ship OpenMP offload projects
#[derive(Parser)]
#[command(name = "cargo-offload", bin_name = "cargo offload", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Install what builds need
    Setup(setup::Args),
}

impl Command {
    fn run(self) -> Result<ExitCode> {
        match self {
            Self::Setup(args) => args.run(),
        }
        .map(|()| ExitCode::SUCCESS)
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let mut args: Vec<_> = std::env::args_os().collect();
    // Cargo passes the subcommand's name on.
    if args.get(1).is_some_and(|word| word == "offload") {
        args.remove(1);
    }
    Cli::parse_from(args).command.run().unwrap_or_else(ui::fail)
}
