//! Launches on `cpu` that need neither libomptarget nor a league of teams.

use offload_tests::{FakeGpus, LLVMS, Project, run};

#[test]
fn take_the_short_route_unless_something_needs_the_long_one() {
    let project = Project::new("launches");
    // Only an optimised library works on slices in place.
    project
        .copy("tests/tests/speed/launches-project", "src")
        .build_script(r#"Build::new().file("src/kernels.c").opt_level(1).compile("k");"#);
    let with_gpu = project.emulated().env("OFFLOAD_ARCH", "sm_90,cpu");
    let newest = project.llvm(LLVMS[1]).env("OFFLOAD_ARCH", "cpu");
    for project in [&with_gpu, &newest] {
        project.build().ok();
        for (variable, routes) in [
            (None, "[0, 0, 0, 0, 2]\n"),
            (Some(("LIBOMPTARGET_INFO", "0")), "[1, 1, 1, 1, 3]\n"),
            (Some(("OMP_NUM_TEAMS", "2")), "[2, 2, 2, 2, 2]\n"),
            (Some(("OMP_NUM_THREADS", "999")), "[2, 2, 2, 2, 2]\n"),
        ] {
            let outcome = run(project
                .program()
                .env("OFFLOAD_DEVICE", "cpu")
                .envs(variable));
            assert_eq!(outcome.ok().stdout, routes, "{variable:?}");
        }
    }
    (FakeGpus::h100().compute(&mut with_gpu.program())).says(&["[0, 0, 0, 0, 0]"]);
}
