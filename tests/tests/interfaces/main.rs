//! Handles, structs and templates where `tests/safe` cannot take them: across sources, from a header
//! of marks, and on a GPU that is too small.

use offload_tests::{FakeGpus, Project, run};

#[test]
fn marks_reach_across_files_and_no_failure_aborts() {
    let project = Project::new("interfaces").emulated();
    // An exception that met a frame of Rust's would abort even if that allowed unwinding.
    project
        .copy("tests/tests/interfaces/project", ".")
        .manifest(
            "[package.metadata.offload.libs.k]
            files = ['kernels/*.cpp']
            marks = ['kernels/marks.hpp']
            main-as = 'run'
            archs = ['sm_90', 'gfx90a', 'cpu']",
        )
        .build_script("offload_build::from_manifest();");
    let mut build = project.cargo("rustc");
    let build = run(build.args(["--", "-Cpanic=abort"])).ok();
    assert!(!build.stderr.contains("warning"), "{build}");

    let start = "its own buffer\n`run` failed: it threw: bad input\n[11, 12] 12 42\nException\n";
    let on_cpu = run(project.program().env("LIBOMPTARGET_INFO", "16")).ok();
    assert_eq!(
        on_cpu.stdout,
        format!("{start}Ok(104857600)\nOk(1048576)\n")
    );
    assert_eq!(on_cpu.stderr.matches("Launching kernel").count(), 3);

    let small = FakeGpus::new("Small:90:64");
    let on_gpu = small.compute(&mut project.program());
    assert_eq!(
        on_gpu.stdout,
        format!("{start}Err(OutOfMemory)\nOk(1048576)\n")
    );
    assert_eq!((small.events("ran").len(), &*on_gpu.stderr), (3, ""));
}
