//! `cargo offload profile`: runs a command with an OMPT tool in it, and sums up what that records.

mod event;
mod summary;
mod trace;

use crate::{files, process, ui};
use event::Event;
use offload_toolchain::{Diagnostic, Result};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};
use summary::Summary;
use trace::Trace;

const RECORDER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/recorder.so"));

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also write a trace that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Print JSON, and send the command's own output to standard error
    #[arg(long)]
    json: bool,
    /// The command, such as `cargo run --release`
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        // A path that cannot be written should not cost a long run.
        let mut trace = self.trace.as_deref().map(Trace::create).transpose()?;
        let scratch = files::scratch()?;
        let log = scratch.path().join("events");
        let status = self.record(&scratch.path().join("recorder.so"), &log)?;

        let mut summary = Summary::default();
        let unreadable = |error| Diagnostic::io("read", &log, &error);
        for line in BufReader::new(File::open(&log).map_err(unreadable)?).split(b'\n') {
            let line = line.map_err(unreadable)?;
            let line = String::from_utf8_lossy(&line);
            let Some(event) = Event::parse(&line) else {
                ui::warn(format!(
                    "an event was recorded only in part: {}",
                    ui::printable(&line)
                ));
                continue;
            };
            summary.add(&event);
            trace.as_mut().map(|trace| trace.add(&event)).transpose()?;
        }
        let report = summary.finish();
        if self.json {
            ui::print_json(&report)?;
        } else {
            ui::print(&report)?;
        }
        if report.is_empty() {
            ui::warn(
                "no kernel or copy was recorded; if the command has some, run `cargo offload doctor`",
            );
        }
        trace.map(Trace::finish).transpose()?;
        if !status.success() {
            ui::warn(format!("the command failed ({status})"));
        }
        Ok(process::exit_code(status))
    }

    fn record(&self, recorder: &Path, log: &Path) -> Result<ExitStatus> {
        files::write(recorder, RECORDER)?;
        files::write(log, "")?;
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        command
            .env("OMP_TOOL", "enabled")
            .env("OMP_TOOL_LIBRARIES", recorder)
            .env("OFFLOAD_PROFILE_EVENTS", log);
        // Otherwise a kernel's time would be counted to the copy that waits for it.
        command.env("CUDA_LAUNCH_BLOCKING", "1");
        if self.json {
            command.stdout(io::stderr());
        }
        process::outlive(&mut command)
    }
}
