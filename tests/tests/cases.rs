//! Every library in `tests/cases`, all linked into one program.

use offload_tests::{FakeGpus, LLVMS, Outcome, Profile, Project, cases, run};

const PROFILES: [Profile; 2] = [Profile::Debug, Profile::Release];

/// Builds and runs each case, and has the runtime itself confirm that it launched a kernel.
fn check(project: &Project) -> Outcome {
    let build = project.build().ok();
    for case in cases() {
        let outcome = run(project.program().arg(&case).env("LIBOMPTARGET_INFO", "16"))
            .ok()
            .says(&["right on host-offload device"]);
        assert_eq!(
            outcome.stderr.contains("Launching kernel"),
            case != "no-device-code",
            "{outcome}"
        );
    }
    build
}

fn check_on_a_gpu(project: &Project, capability: u32, case: &str, seed: &str) {
    let gpus = FakeGpus::new(&format!("Fake:{capability}:1024"));
    let outcome = run(gpus
        .attach(project.program().arg(case))
        .env("FAKE_CUDA_SEED", seed))
    .ok()
    .says(&[&format!("right on Fake (sm_{capability})")]);
    assert_eq!(outcome.stderr, "");
    let ran = gpus.events("ran");
    assert_eq!(ran.len(), gpus.events("launch").len());
    // The runtime runs a kernel of its own for the case that has a device constructor.
    let ran_a_region = ran
        .iter()
        .any(|event| event.contains("kernel=__omp_offloading"));
    assert_eq!(ran_a_region, case != "no-device-code", "{outcome}");
    if ran_a_region {
        assert_eq!(
            gpus.events("load"),
            vec![format!("device=0 sm={capability}"); cases().len() - 1]
        );
    }
}

/// The builds for GPUs do the same with the oldest LLVM.
#[test]
fn pass_on_the_newest_llvm_in_each_profile() {
    let project = Project::of_cases("cases").env("OFFLOAD_ARCH", "cpu");
    for profile in PROFILES {
        let build = check(&project.llvm(LLVMS[1]).profile(profile));
        assert_eq!(
            build.stderr.matches("has no target regions").count(),
            1,
            "{build}"
        );
        build.says(&["`no-device-code` has no target regions"]);
    }
}

#[test]
fn are_clean_under_the_sanitizer() {
    let project = Project::of_cases("cases-sanitized").sanitized();
    for project in LLVMS.map(|llvm| project.llvm(llvm)) {
        project.build().ok();
        for case in cases() {
            let outcome = run(project.program().arg(case)).ok();
            assert_eq!(outcome.stderr, "");
        }
    }
}

#[test]
fn build_for_both_vendors_and_run_with_or_without_a_gpu() {
    let project = Project::of_cases("cases-gpus").env("OFFLOAD_ARCH", "sm_80,sm_90,gfx90a,cpu");
    for project in PROFILES.map(|profile| project.emulated().profile(profile)) {
        check(&project);
        for case in cases() {
            for seed in ["1", "2", "3"] {
                check_on_a_gpu(&project, 90, &case, seed);
            }
        }
    }
}

#[test]
fn build_for_todays_gpus_with_the_portable_toolchain_and_run() {
    let project = Project::of_cases("cases-portable").portable().emulated();
    let project = project.env("OFFLOAD_ARCH", "sm_90,sm_100,sm_120,gfx942,gfx1100,cpu");
    check(&project);
    for case in cases() {
        for (capability, seed) in [(90, "1"), (100, "2"), (120, "3"), (120, "4")] {
            check_on_a_gpu(&project, capability, &case, seed);
        }
    }
}
