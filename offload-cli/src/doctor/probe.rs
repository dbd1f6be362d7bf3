//! Builds a small project as any user's is built, and runs its region on every device.

use super::check::Check;
use super::gpus::Gpus;
use crate::project::Built;
use crate::{files, new, process, ui};
use offload_toolchain::{Diagnostic, Result, env};
use std::path::{Path, PathBuf};
use std::process::Command;

const SUBJECT: &str = "probe";
const PACKAGE: &str = "[workspace]\n\n[package]\nname = \"offload-probe\"\nedition = \"2024\"\n\n";
const FILES: [(&str, &str); 3] = [
    ("build.rs", include_str!("../../templates/probe/build.rs")),
    ("probe.c", include_str!("../../templates/probe/probe.c")),
    ("src/main.rs", include_str!("../../templates/probe/main.rs")),
];

pub(super) fn checks(gpus: &Gpus) -> Vec<Check> {
    run_everywhere(gpus).unwrap_or_else(|error| vec![Check::error(SUBJECT, error)])
}

fn run_everywhere(gpus: &Gpus) -> Result<Vec<Check>> {
    let program = build(gpus)?;
    let listing = run(&program, None).map_err(|error| error.context("cannot list the devices"))?;
    let devices: Vec<_> = listing
        .lines()
        .filter_map(|line| line.split_once(' '))
        .collect();
    let mut checks = Vec::new();
    for alike in devices.chunk_by(|a, b| a.1 == b.1) {
        let (name, mut passed) = (alike[0].1, Vec::new());
        // Each has a process of its own, since the runtime aborts when a launch fails.
        for (id, _) in alike {
            match run(&program, Some(id)) {
                Ok(_) => passed.push(*id),
                Err(error) => checks.push(Check::error(
                    SUBJECT,
                    error.context(format_args!("device {id}, {name}")),
                )),
            }
        }
        if !passed.is_empty() {
            checks.push(Check::ok(
                SUBJECT,
                format!("a region ran on {name}: device {}", passed.join(", ")),
            ));
        }
    }
    let mut listed: Vec<_> = devices.iter().map(|(_, name)| *name).collect();
    for gpu in gpus.all().map(ToString::to_string) {
        match listed.iter().position(|name| *name == gpu) {
            Some(index) => drop(listed.remove(index)),
            None => checks.push(Check::error(
                SUBJECT,
                Diagnostic::new(format!("the runtime did not open {gpu}"))
                    .help("check that the GPU is free, and that its driver works"),
            )),
        }
    }
    Ok(checks)
}

/// The project is kept, so that only the first run compiles its dependencies.
fn build(gpus: &Gpus) -> Result<PathBuf> {
    let dir = env::data_dir()
        .ok_or_else(|| {
            Diagnostic::new("there is no home folder to build the probe in")
                .help("set HOME or XDG_DATA_HOME")
        })?
        .join("probe");
    let checkout = new::own_checkout();
    files::write(
        &dir.join("Cargo.toml"),
        format!("{PACKAGE}{}", new::dependencies(checkout.as_deref())?),
    )?;
    for (name, text) in FILES {
        files::write(&dir.join(name), text)?;
    }
    // The checkout's versions are downloaded already.
    if let Some(lock) = checkout
        .map(|checkout| checkout.join("Cargo.lock"))
        .filter(|lock| lock.is_file())
    {
        files::copy(&lock, &dir.join("Cargo.lock"))?;
    }
    ui::status("Building", "a probe");
    // Spelt out, so that a change of GPUs is seen and no architecture is left out with a warning.
    let mut cargo = process::cargo();
    cargo
        .arg("build")
        .current_dir(&dir)
        .env("OFFLOAD_ARCH", gpus.arch_names().join(","));
    let built = Built::by(&mut cargo)
        .ok()
        .and_then(|built| built.programs().pop());
    built.ok_or_else(|| {
        Diagnostic::new(format!("the probe in {} does not build", dir.display()))
            .help("see Cargo's errors, on standard error")
    })
}

/// What the probe prints, or its complaint.
fn run(program: &Path, device: Option<&str>) -> Result<String> {
    process::output(Command::new(program).args(device)).map_err(|error| {
        let complaint = error.notes.concat();
        let (mut lines, mut help) = (
            Vec::new(),
            "run the program with LIBOMPTARGET_INFO=-1 to see what the runtime does",
        );
        for line in complaint.lines() {
            match line.strip_prefix("help: ") {
                Some(own) => help = own,
                // The loader's notices repeat what other checks say.
                None if line.starts_with("offload: using ") => {}
                None => lines.push(line),
            }
        }
        let mut lines = lines.into_iter();
        let message = lines.next().unwrap_or(&error.message);
        lines.fold(Diagnostic::new(message).help(help), Diagnostic::note)
    })
}
