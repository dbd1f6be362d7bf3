//! `cargo offload sanitize`: runs a command whose regions check themselves, and sums up their findings.

use crate::project::CargoFlags;
use crate::{files, process, ui};
use offload_toolchain::{Diagnostic, Result, SANITIZE, env};
use serde::Serialize;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{fs, io};

/// What each program adds to the log when its first checked kernel starts.
const STARTED: &str = "\u{1}";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print the findings as JSON, and send the command's own output to standard error
    #[arg(long)]
    json: bool,
    /// The command, such as `cargo test`
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(Serialize)]
struct Report<'a> {
    /// Whether any kernel ran under the sanitizer.
    checked: bool,
    errors: usize,
    warnings: usize,
    findings: Vec<Finding<'a>>,
}

#[derive(Serialize)]
struct Finding<'a> {
    severity: &'a str,
    kind: &'a str,
    /// Neither is known for code without debug information.
    file: Option<&'a str>,
    line: Option<u32>,
    function: &'a str,
    message: &'a str,
    notes: Vec<&'a str>,
    help: &'a str,
}

impl<'a> Report<'a> {
    /// The sanitizer's `deliver.rs` gives the log's format. Several programs may find one mistake.
    fn read(log: &'a str, checked: bool) -> Self {
        let (fields, mut seen) = (Vec::from_iter(log.split('\0')), BTreeSet::new());
        let mut findings = Vec::new();
        for &[severity, kind, file, line, function, message, help, notes] in fields.as_chunks().0 {
            let line = line.parse().ok().filter(|line| *line > 0);
            if seen.insert((kind, file, line, line.is_none().then_some(function))) {
                let (file, notes) = (line.and(Some(file)), notes.lines().collect());
                findings.push(Finding {
                    severity,
                    kind,
                    file,
                    line,
                    function,
                    message,
                    notes,
                    help,
                });
            }
        }
        findings.sort_by_key(|finding| (finding.file, finding.line, finding.kind));
        let errors = findings.iter().filter(|it| it.severity == "error").count();
        Self {
            checked,
            errors,
            warnings: findings.len() - errors,
            findings,
        }
    }
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let scratch = files::scratch()?;
        let log = scratch.path().join("findings");
        files::write(&log, "")?;
        let (mut command, target_dir) = (Command::new(&self.command[0]), self.target_dir()?);
        command
            .args(&self.command[1..])
            .envs([
                (SANITIZE, "1"),
                ("OFFLOAD_ARCH", "cpu"),
                ("OFFLOAD_DEVICE", "cpu"),
            ])
            .env("OFFLOAD_SANITIZE_LOG", &log)
            .env("CARGO_TARGET_DIR", &target_dir)
            .env("CARGO_BUILD_BUILD_DIR", &target_dir);
        if self.json {
            command.stdout(io::stderr());
        }
        let status = process::outlive(&mut command)?;

        let bytes = fs::read(&log).map_err(|error| Diagnostic::io("read", &log, &error))?;
        let text = String::from_utf8_lossy(&bytes);
        let (is_checked, text) = (text.contains(STARTED), text.replace(STARTED, ""));
        let report = Report::read(&text, is_checked);
        if self.json {
            ui::print_json(&report)?;
        }
        for finding in &report.findings {
            let place = finding.file.zip(finding.line);
            let place = place.map_or(format!("in `{}`", finding.function), |(file, line)| {
                format!("at {file}:{line}")
            });
            ui::status("Found", ui::printable(&format!("{} {place}", finding.kind)));
        }
        if is_checked {
            let [errors, warnings] = [(report.errors, "error"), (report.warnings, "warning")];
            let counts = [errors, warnings].map(|(count, noun)| ui::count(count, noun));
            ui::status("Sanitized", counts.join(" and "));
        } else if status.success() {
            ui::warn(
                "nothing was checked: give a command that builds regions and runs them, such as `cargo test`",
            );
        }
        Ok(match status.success() && report.errors > 0 {
            // The program has handled the error, which must not hide it from CI.
            true => ExitCode::FAILURE,
            false => process::exit_code(status),
        })
    }

    /// A folder inside the usual one, so that ordinary builds stay fresh and `cargo clean` finds it.
    fn target_dir(&self) -> Result<PathBuf> {
        let words = || self.command.iter().take_while(|word| *word != "--");
        let mut after_flag = words()
            .skip_while(|word| *word != "--manifest-path")
            .skip(1);
        let joined = words().find_map(|word| word.to_str()?.strip_prefix("--manifest-path="));
        let manifest = after_flag.next().map(Path::new).or(joined.map(Path::new));
        let usual = match env::untracked("CARGO_TARGET_DIR") {
            Some(dir) => dir.into(),
            // A script may find the project by itself.
            None => CargoFlags::for_manifest(manifest)
                .target_dir()
                .unwrap_or_else(|_| "target".into()),
        };
        let dir = usual.join("offload-sanitize");
        std::path::absolute(&dir).map_err(|error| Diagnostic::io("find", &dir, &error))
    }
}
