//! Runs a command on emulated GPUs.

use crate::needs;
use offload_cli::setup::Mode;
use offload_toolchain::{Diagnostic, Result, env};
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{Command, ExitCode};

const GPU: &str = "Emulated H100:90:4096";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many GPUs there are [default: those of FAKE_CUDA_GPUS, else 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    gpus: Option<u8>,
    /// Varies the order in which blocks and threads run
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Such as `cargo run --release`
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        on_stderr(|| needs::of_emulation().satisfy(Mode::Install))?;
        let mut libraries = offload_emulator_setup::driver_dir()?.into_os_string();
        if let Some(callers) = env::var("LD_LIBRARY_PATH").filter(|path| !path.is_empty()) {
            libraries.extend([":".into(), callers]);
        }
        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .env("LD_LIBRARY_PATH", libraries)
            .env("OFFLOAD_CUDA", offload_emulator_setup::cuda_dir()?)
            .env("OFFLOAD_ARCH", "sm_90,cpu");
        // With this, a program that cannot use the GPU fails instead of choosing `cpu`.
        if env::text("OFFLOAD_DEVICE")
            .or(env::text("OMP_DEFAULT_DEVICE"))
            .is_none()
        {
            command.env("OFFLOAD_DEVICE", "gpu");
        }
        if self.gpus.is_some() || env::var("FAKE_CUDA_GPUS").is_none() {
            let gpus = vec![GPU; self.gpus.unwrap_or(1).into()];
            command.env("FAKE_CUDA_GPUS", gpus.join(","));
        }
        if let Some(seed) = self.seed {
            command.env("FAKE_CUDA_SEED", seed.to_string());
        }

        let status = command.status().map_err(|error| {
            Diagnostic::io("run", self.command[0].as_ref(), &error)
                .help("give a command, as in `cargo xtask emulate -- cargo run --release`")
        })?;
        Ok(offload_cli::process::exit_code(status))
    }
}

/// Does something with standard output sent to standard error, since the former is the command's.
fn on_stderr<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let failure = |error| Diagnostic::new(format!("cannot redirect standard output: {error}"));
    let stdout = rustix::io::fcntl_dupfd_cloexec(io::stdout(), 0).map_err(failure)?;
    rustix::stdio::dup2_stdout(io::stderr()).map_err(failure)?;
    let result = work();
    let _ = io::stdout().flush();
    rustix::stdio::dup2_stdout(stdout).map_err(failure)?;
    result
}
