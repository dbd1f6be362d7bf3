//! `cargo xtask bench [GROUP]...`. Each line gives what was measured and its median, the peer and
//! its median, and the ratio of the two with its quartiles.

mod builds;
mod calls;
mod code_quality;
mod driver;
mod measure;
mod rust_kernels;
mod rust_on_device;
mod sanitizer;
mod start_up;
mod workloads;

use std::process::ExitCode;

/// Each group builds what it needs as a user's project, with the harness of the tests.
const GROUPS: &[(&str, fn())] = &[
    ("builds", builds::run),
    ("large-builds", builds::large),
    ("first-build", builds::first_build),
    ("code-quality", code_quality::run),
    ("calls", calls::run),
    ("start-up", start_up::run),
    ("rust", rust_on_device::run),
    ("rust-kernels", rust_kernels::run),
    ("stream", workloads::stream),
    ("elementwise", workloads::elementwise),
    ("launches", workloads::launches),
    ("heat", workloads::heat),
    ("sanitizer", sanitizer::run),
];

fn main() -> ExitCode {
    let wanted = Vec::from_iter(std::env::args().skip(1));
    let names = Vec::from_iter(GROUPS.iter().map(|(name, _)| *name));
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!(
            "error: there is no benchmark `{unknown}`\nhelp: the groups are {}",
            names.join(", ")
        );
        return ExitCode::FAILURE;
    }
    for (name, run) in GROUPS
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
    {
        println!("\n# {name}");
        run();
    }
    ExitCode::SUCCESS
}
