//! `cargo offload`, the tool for projects that use `offload-build` and `offload-runtime`.
//!
//! ```sh
//! cargo offload setup --cuda            # installs LLVM and NVIDIA's tools
//! cargo offload doctor                  # runs a kernel on each device
//! cargo offload new hello && cd hello   # a project that runs at once
//! cargo offload sanitize -- cargo run   # finds what would go wrong on a GPU
//! cargo offload bundle --archive        # packs it for a machine without LLVM
//! ```
//!
//! `cargo offload --help` lists the other commands.
//!
//! This library is the program's code, which the repository's `xtask` shares. It is internal to
//! offload and has no stable interface. Use the program.

pub mod bundle;
mod doctor;
pub mod files;
mod inspect;
mod ir;
mod kernel;
mod libraries;
mod new;
pub mod process;
mod profile;
pub mod project;
mod sanitize;
pub mod setup;
mod table;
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
    /// Check the toolchain and the GPUs, and run a region on every device
    Doctor(doctor::Args),
    /// Install what builds need
    Setup(setup::Args),
    /// Create a project that runs at once
    New(new::Args),
    /// List the device images in a file, and their kernels
    Inspect(inspect::Args),
    /// Write the device images in a file to a folder
    Extract(inspect::ExtractArgs),
    /// Show the package's device code at any stage, or what LLVM says about it
    Ir(ir::Args),
    /// Run a command, and time its kernels and copies
    Profile(profile::Args),
    /// Run a command, and report what its regions would get wrong on a GPU
    Sanitize(sanitize::Args),
    /// Pack programs with their runtime, for a machine that has no LLVM
    Bundle(bundle::Args),
}

impl Command {
    fn run(self) -> Result<ExitCode> {
        match self {
            Self::Doctor(args) => return args.run(),
            Self::Profile(args) => return args.run(),
            Self::Sanitize(args) => return args.run(),
            Self::Setup(args) => args.run()?,
            Self::New(args) => args.run()?,
            Self::Inspect(args) => args.run()?,
            Self::Extract(args) => args.run()?,
            Self::Ir(args) => args.run()?,
            Self::Bundle(args) => args.run()?,
        }
        Ok(ExitCode::SUCCESS)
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
