//! Honest C that a safe wrapper once could crash on, get wrong or refuse.

mod random;
mod refusals;

use offload_tests::{FakeGpus, LLVMS, Profile, Project, run};

const PROFILES: [Profile; 2] = [Profile::Debug, Profile::Release];

fn project(name: &str) -> Project {
    let project = Project::new(name);
    project.copy("tests/tests/hazards/project", ".");
    project
}

fn hold_on_cpu(project: &Project) {
    let build = project.build().ok();
    assert!(!build.stderr.contains("warning"), "{build}");
    run(&mut project.program())
        .ok()
        .says(&["all hold on host-offload device"]);
    run(project.program().env("OMP_STACKSIZE", "256K")).ok();
}

#[test]
fn hold_on_the_newest_llvm() {
    let project = project("hazards").llvm(LLVMS[1]);
    for profile in PROFILES {
        hold_on_cpu(&project.profile(profile));
    }
}

#[test]
fn hold_on_the_oldest_llvm_and_on_a_gpu() {
    let project = project("hazards-emulated").emulated();
    for project in PROFILES.map(|profile| project.profile(profile)) {
        hold_on_cpu(&project);
        FakeGpus::h100()
            .compute(&mut project.program())
            .says(&["all hold on Fake H100"]);
    }
}
