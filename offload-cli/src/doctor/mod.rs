//! `cargo offload doctor`: what builds would choose and why, then proof that regions run.

mod check;
mod gpus;
mod probe;
mod rust;
mod toolchain;

use crate::ui::{self, BAD, GOOD};
use check::{Check, Status};
use gpus::Gpus;
use offload_toolchain::{Diagnostic, Host, Llvm, Result, env};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also check that this program has code for this machine's GPUs
    program: Option<PathBuf>,
    /// Do not compile and run a region
    #[arg(long)]
    no_probe: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let gpus = Gpus::survey();
        let host = Host::current().map_err(|error| ("host", error));
        let llvm = host.and_then(|host| Llvm::find(host).map_err(|error| ("LLVM", error)));
        let mut checks = match &llvm {
            Ok(llvm) => toolchain::checks(llvm, &gpus),
            Err((subject, error)) => vec![Check::error(subject, error.clone())],
        };
        checks.extend(gpus.checks(llvm.as_ref().ok()));
        if let Some(program) = &self.program {
            checks.extend(gpus.check_program(program)?);
        }
        checks.extend(environment());
        let problems = |checks: &[Check]| {
            checks
                .iter()
                .filter(|check| check.status == Status::Error)
                .count()
        };
        self.show(&checks)?;
        // After an error, the probe would take a while only to repeat it.
        if problems(&checks) == 0 && !self.no_probe {
            let probed = probe::checks(&gpus);
            self.show(&probed)?;
            checks.extend(probed);
        }

        let problems = problems(&checks);
        match problems {
            _ if self.json => {
                ui::print_json(&serde_json::json!({ "works": problems == 0, "checks": checks }))?
            }
            0 if self.no_probe => ui::print(format_args!("\n{GOOD}Found no problem.{GOOD:#}\n"))?,
            0 => ui::print(format_args!("\n{GOOD}Offload works.{GOOD:#}\n"))?,
            _ => ui::print(format_args!(
                "\n{BAD}Found {}.{BAD:#}\n",
                ui::count(problems, "problem")
            ))?,
        }
        Ok(if problems == 0 {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        })
    }

    fn show(&self, checks: &[Check]) -> Result<()> {
        checks.iter().filter(|_| !self.json).try_for_each(ui::print)
    }
}

/// The variables that steer a running program.
fn environment() -> Vec<Check> {
    let mut checks = Vec::new();
    for name in ["OMP_TARGET_OFFLOAD", "OFFLOAD_DEVICE", "OMP_DEFAULT_DEVICE"] {
        let Some(value) = env::text(name) else {
            continue;
        };
        let setting = format!("{name}={value}");
        checks.push(match name {
            "OMP_TARGET_OFFLOAD" if value.trim().eq_ignore_ascii_case("disabled") => Check::error(
                "environment",
                Diagnostic::new(format!("{setting} turns every device off"))
                    .help(format!("unset {name}")),
            ),
            "OMP_TARGET_OFFLOAD" => Check::ok("environment", setting),
            _ => Check::ok(
                "environment",
                format!("{setting} chooses the device that programs use"),
            ),
        });
    }
    checks
}
