//! `examples/existing-project`, with real CMake.

use offload_tests::{FakeGpus, Project, root, run};
use std::fs;

#[test]
fn runs_unchanged_and_follows_each_edit() {
    let script = fs::read_to_string(root().join("examples/existing-project/build.rs")).unwrap();
    assert!(script.lines().count() <= 10);
    let project = Project::in_folder("existing-project", "an existing projéct, moved");
    let project = project.emulated().env("OFFLOAD_ARCH", "sm_90,cpu");
    project.copy("examples/existing-project", ".").manifest("");
    let build = project.build().ok();
    assert!(!build.stderr.contains("warning"), "{build}");

    let expected = [
        "poisson 1.2: 5 x 5 points, error 5.3e-02\nIts solver",
        "3.7  7.6  3.7",
    ];
    let mut on_cpu = project.program();
    let on_cpu = run(on_cpu.args(["-n", "5"]).env("LIBOMPTARGET_INFO", "16"));
    on_cpu.ok().says(&expected).says(&["Launching kernel"]);
    let on_gpu = FakeGpus::h100().compute(project.program().args(["-n", "5"]));
    on_gpu.says(&expected);
    let refused = run(project.program().args(["-n", "1"])).says(&["usage: run "]);
    assert_eq!(refused.status.code(), Some(2));

    let edit = |file: &str, old: &str, new: &str| {
        let text = fs::read_to_string(project.dir().join(file)).unwrap();
        project.write(file, text.replace(old, new));
    };
    edit("poisson/CMakeLists.txt", "SIDE=64", "SIDE=7");
    edit("poisson/CMakeLists.txt", "1.2", "1.3");
    project.run(&[]).ok().says(&["poisson 1.3: 7 x 7 points"]);
    edit("poisson/src/main.c", " points", " nodes");
    project.run(&[]).ok().says(&["7 x 7 nodes"]);
}
