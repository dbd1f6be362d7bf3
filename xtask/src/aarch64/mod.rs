//! Cross-compiles for AArch64 and runs the results under qemu.

mod sysroots;

use crate::{announce, cargo, needs, workspace};
use offload_cli::setup::Mode;
use offload_toolchain::{Host, Llvm, Result, Tool};
use std::ffi::OsString;
use std::process::Command;

const TRIPLE: &str = "aarch64-unknown-linux-gnu";

const CHECKS: [&str; 3] = [
    "run --package vector-add --target aarch64-unknown-linux-gnu",
    "test --package offload-safe-tests --test calls --test threads --target aarch64-unknown-linux-gnu",
    "test --package offload-tests --features aarch64 --test aarch64",
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run this instead, such as `cargo run --target aarch64-unknown-linux-gnu`
    #[arg(trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        needs::of_aarch64(Host::for_target(TRIPLE)?).satisfy(Mode::Install)?;
        let variables = variables()?;
        let mut commands = match self.command.split_first() {
            Some((program, args)) => {
                let mut command = Command::new(program);
                command.args(args);
                vec![command]
            }
            None => CHECKS.map(cargo).into(),
        };
        (commands.iter_mut()).try_for_each(|command| announce(command.envs(variables.clone())))
    }
}

/// What a user sets to cross-compile, and to have Cargo run the programs.
fn variables() -> Result<Vec<(String, OsString)>> {
    let home = workspace().join("target/aarch64");
    let llvm = Llvm::find_system(Llvm::BASELINE, Host::current()?)?;
    let (system, rust) = (sysroots::of_system(&home)?, sysroots::of_rust(&home)?);
    let for_target = |key| format!("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_{key}");
    let rustflags = format!(
        "--sysroot={} -Clink-arg=--target={TRIPLE} -Clink-arg=--sysroot={} -Clink-arg=-fuse-ld=lld",
        rust.display(),
        system.display()
    );
    Ok(vec![
        (for_target("LINKER"), llvm.tool(Tool::Clang).into()),
        (for_target("RUSTFLAGS"), rustflags.into()),
        (for_target("RUNNER"), "qemu-aarch64".into()),
        ("QEMU_LD_PREFIX".into(), system.clone().into()),
        // qemu 7 keeps a record of each page that was ever reserved, so addresses must be reused.
        ("QEMU_RESERVED_VA".into(), "32G".into()),
        ("OFFLOAD_SYSROOT".into(), system.into()),
    ])
}
