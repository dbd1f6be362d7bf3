//! Launches on `cpu` that need neither libomptarget nor a league of teams, and regions on the host.

use offload_tests::{FakeGpus, LLVMS, Project, run};

#[test]
fn take_the_short_route_unless_something_needs_the_long_one() {
    let project = Project::new("launches");
    // Only an optimised library works on slices in place.
    project
        .copy("tests/tests/speed/launches-project", "src")
        .build_script(
            r#"for (name, file) in [("k", "src/kernels.c"), ("chooser", "src/chooser.c")] {
            Build::new().file(file).opt_level(1).compile(name);
        }"#,
        );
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

        let outcome = run(project.program().env("OFFLOAD_DEVICE", "cpu").arg("host")).ok();
        assert_eq!(outcome.stdout, "[1, 1] [1, 0, 0] 1\n");
        assert_eq!(outcome.stderr.lines().count(), 1, "{outcome}");
        outcome.says(&["the regions of `k` are not optimised"]);
    }
    (FakeGpus::h100().compute(&mut with_gpu.program())).says(&["[0, 0, 0, 0, 0]"]);
}
