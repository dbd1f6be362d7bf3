//! What a node with several GPUs shows on its first day, on emulated ones.

mod failures;
mod numbers;
mod sharing;
mod tasks;

use offload_tests::{FakeGpus, Outcome, Project, run};
use std::sync::LazyLock;

const TWO: &str = "A:90:256,B:90:256";

fn built(name: &str, archs: &str, prelude: &str) -> Project {
    let project = Project::new(name).env("OFFLOAD_ARCH", archs);
    project
        .write("kernels.c", [prelude, include_str!("kernels.c")].concat())
        .write("src/main.rs", include_str!("program.rs.in"))
        .build_script(r#"Build::new().file("kernels.c").compile("kernels");"#)
        .build()
        .ok();
    project
}

static PROJECT: LazyLock<Project> = LazyLock::new(|| built("nodes", "sm_80,sm_90,cpu", ""));

/// Runs the program with `steps`, and with `variables` as a shell would write them.
fn steps_of(project: &Project, gpus: &FakeGpus, variables: &str, steps: &str) -> Outcome {
    let variables = variables.split_whitespace();
    run(gpus
        .attach(&mut project.program())
        .envs(variables.map(|variable| variable.split_once('=').unwrap()))
        .args(steps.split(' ')))
}

/// Like [`steps_of`], for the usual program, which must come to its end.
#[track_caller]
fn on(gpus: &FakeGpus, variables: &str, steps: &str) -> Outcome {
    steps_of(&PROJECT, gpus, variables, steps).ok()
}

/// The GPUs in the events of one kind, in order.
fn ordinals(gpus: &FakeGpus, kind: &str) -> Vec<u32> {
    let ordinal = |event: &String| event["device=".len()..][..1].parse().unwrap();
    gpus.events(kind).iter().map(ordinal).collect()
}
