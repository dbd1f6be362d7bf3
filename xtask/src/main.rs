//! The chores of this repository.

mod aarch64;
mod checks;
mod emulate;
mod gpu_check;
mod needs;

use clap::Parser;
use offload_cli::setup::Mode;
use offload_cli::{process, ui};
use offload_toolchain::Result;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "The chores of this repository")]
enum Task {
    /// Install what is missing, then run vector add
    Demo,
    /// Install what is missing, then run all checks
    Test(Rest),
    /// Install everything that the checks need
    Setup {
        /// Say what would be done, and do nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Run a command so that what it builds runs on an emulated NVIDIA GPU
    Emulate(emulate::Args),
    /// Cross-compile for AArch64, and run its checks under qemu
    Aarch64(aarch64::Args),
    /// Print every benchmark as a ratio to its peer
    Bench(Rest),
    /// Make one file that checks and times everything on a machine with a GPU
    GpuCheck(gpu_check::Args),
}

#[derive(clap::Args)]
struct Rest {
    /// Passed on
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

fn main() -> ExitCode {
    run(Task::parse()).unwrap_or_else(ui::fail)
}

fn run(task: Task) -> Result<ExitCode> {
    match task {
        Task::Demo => {
            needs::of_demo().satisfy(Mode::Install)?;
            announce(&mut cargo("run --release --package vector-add"))
        }
        Task::Test(rest) => {
            needs::of_checks().satisfy(Mode::Install)?;
            checks::run(&rest.args)
        }
        Task::Setup { dry_run } => {
            let mode = if dry_run { Mode::DryRun } else { Mode::Install };
            if !needs::of_checks().satisfy(mode)? {
                ui::status("Ready", "nothing is missing");
            }
            Ok(())
        }
        Task::Emulate(args) => return args.run(),
        Task::Aarch64(args) => args.run(),
        Task::GpuCheck(args) => args.run(),
        Task::Bench(rest) => {
            needs::of_checks().satisfy(Mode::Install)?;
            announce(cargo("run --release --package offload-benches --").args(rest.args))
        }
    }
    .map(|()| ExitCode::SUCCESS)
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("xtask is in the workspace")
}

fn cargo(args: &str) -> Command {
    let mut cargo = process::cargo();
    cargo.args(args.split(' ')).current_dir(workspace());
    cargo
}

fn announce(command: &mut Command) -> Result<()> {
    ui::status("Running", process::display(command));
    process::run(command)
}
