//! What LLVM's runtime would abort or crash on, if the loader let it.

mod exit;
mod memory;
mod threads;
mod tmp;
mod variables;

use offload_tests::{FakeGpus, LLVMS, Outcome, Profile, Project, run};
use std::process::Command;
use std::sync::LazyLock;

/// One program, for each LLVM in debug and then in release. Only the first LLVM's has GPU code.
static BUILDS: LazyLock<Vec<Project>> = LazyLock::new(|| {
    let project = Project::new("aborts");
    project
        .write("kernels.c", include_str!("kernels.c"))
        .write("src/main.rs", include_str!("program.rs.in"))
        .build_script(r#"Build::new().file("kernels.c").compile("kernels");"#);
    let for_gpus = project.emulated().env("OFFLOAD_ARCH", "sm_90,cpu");
    let newest = project.llvm(LLVMS[1]).env("OFFLOAD_ARCH", "cpu");
    let builds = [Profile::Debug, Profile::Release]
        .map(|profile| [for_gpus.profile(profile), newest.profile(profile)]);
    for build in builds.as_flattened() {
        build.build().ok();
    }
    builds.concat()
});

/// The builds that cover each LLVM and each profile once.
fn both_llvms() -> [&'static Project; 2] {
    [&BUILDS[0], &BUILDS[3]]
}

/// The program on `cpu`, started by the words of `launcher`. A hang ends with a status of its own.
fn command(build: &Project, launcher: &[&str], args: &str) -> Command {
    let (program, mut command) = (build.program(), Project::command("timeout"));
    let variables = program.get_envs();
    command
        .args(["--signal=KILL", "30"])
        .args(launcher)
        .arg(program.get_program())
        .args(args.split(' '))
        .envs(variables.filter_map(|(name, value)| Some((name, value?))))
        .env("OFFLOAD_DEVICE", "cpu")
        // Freed memory is overwritten, so that its use shows.
        .env("MALLOC_PERTURB_", "165");
    command
}

fn on_cpu(build: &Project, args: &str) -> Outcome {
    run(&mut command(build, &[], args))
}

fn on_gpu(args: &str) -> Outcome {
    let (gpus, mut command) = (FakeGpus::h100(), command(&BUILDS[2], &[], args));
    let outcome = run(gpus.attach(&mut command).env("OFFLOAD_DEVICE", "gpu"));
    assert!(!gpus.events("ran").is_empty(), "{outcome}");
    outcome
}

/// The one number that a successful run printed.
#[track_caller]
fn number(outcome: Outcome) -> usize {
    outcome.ok().stdout.trim().parse().unwrap()
}
