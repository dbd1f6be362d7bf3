//! What turns the sanitizer on, and what it leaves alone.

use offload_tests::{FakeGpus, Project, run};
use std::fs;

const KERNEL: &str = "#include <offload.h>
OFFLOAD_SAFE int flag(void) {
  int found = 0;
#pragma omp target teams distribute parallel for map(found)
  for (int i = 0; i < 64; i++)
    found = 1;
  return found;
}";

const MAIN: &str = r#"mod k { offload_runtime::include_kernels!("k"); }
fn main() -> offload_runtime::Result<()> {
    let device = offload_runtime::Device::best()?;
    println!("{} on {device}", k::flag(&device)?);
    Ok(())
}"#;

/// `calls` go between the builder's `file` and `compile`.
fn project(name: &str, calls: &str) -> Project {
    let project = Project::new(name);
    project.write("k.c", KERNEL).write("src/main.rs", MAIN);
    project.build_script(&format!(
        "Build::new().file(\"k.c\"){calls}.compile(\"k\");"
    ));
    project
}

fn read(project: &Project, file: &str) -> Vec<u8> {
    fs::read(project.library_dir("k").join(file)).unwrap()
}

fn mentions_the_sanitizer(bytes: &[u8]) -> bool {
    String::from_utf8_lossy(bytes).contains("offload_sanitizer")
}

#[test]
fn it_leaves_no_trace_once_it_is_off() {
    let plain = read(
        &project("sanitizer-off", "").env("OFFLOAD_ARCH", "cpu"),
        "libk.a",
    );
    assert!(!mentions_the_sanitizer(&plain));

    // Each of these builds in the folder of the one before.
    let on = project("sanitizer-off", ".sanitize_allow(\"flag\", \"Lost Write\")").sanitized();
    assert!(mentions_the_sanitizer(&read(&on, "libk.a")));
    on.run(&[]).failed().says(&["`flag` failed: race at k.c:6"]);
    let off = on.env("OFFLOAD_SANITIZE", "0");
    assert!(read(&off, "libk.a") == plain);
    assert_eq!(off.run(&[]).ok().stderr, "");
}

#[test]
fn a_gpu_runs_its_usual_code_and_the_program_says_so() {
    let for_gpu = |project: Project| project.emulated().env("OFFLOAD_ARCH", "sm_90,cpu");
    let project = project("sanitizer-gpu", "");
    let usual = read(&for_gpu(project.clone()), "sm_90/image");
    let project = for_gpu(project.sanitized());
    assert!(read(&project, "sm_90/image") == usual);

    let gpus = FakeGpus::h100();
    gpus.compute(&mut project.program()).says(&[
        "1 on Fake H100",
        "the sanitizer does not check regions on Fake H100 (sm_90); set OFFLOAD_DEVICE=cpu",
    ]);
    let on_cpu = run(gpus
        .attach(&mut project.program())
        .env("OFFLOAD_DEVICE", "cpu"));
    on_cpu.failed().says(&["race at k.c:6"]);

    let built = project.env("OFFLOAD_ARCH", "sm_90").build().ok();
    built.says(&["OFFLOAD_SANITIZE checks only code for cpu, and `k` has none"]);
}

#[test]
fn it_refuses_to_run_blind() {
    let project = project("sanitizer-blind", ".sanitize_allow(\"flag\", \"race\")").sanitized();
    assert_eq!(project.run(&[]).ok().stderr, "");
    let blind = run(project.program().env("OMP_TOOL", "disabled"));
    blind
        .failed()
        .says(&["the sanitizer cannot watch", "help: unset OMP_TOOL"]);
}

#[test]
fn a_misspelt_kind_is_an_error_in_every_build() {
    let built = project("sanitizer-typo", ".sanitize_allow(\"flag\", \"races\")").build();
    built
        .failed()
        .says(&["no kind of finding named \"races\"", "did you mean `race`?"]);
}
