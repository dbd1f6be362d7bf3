//! `header`, `marks` and `main_as`, on a source and an import that know nothing of them.

use offload_tests::{FakeGpus, LLVMS, Project, llvm, run};
use offload_toolchain::Tool;
use std::fs;

const SETTINGS: &str = "[package.metadata.offload.libs.grid]
files = ['project/grid.c']
imports = ['imported.o']
headers = ['project/grid.h', 'project/extras.hpp']
marks = ['project/marks.h']
main-as = 'run'
archs = ['sm_90', 'cpu']";

#[test]
fn give_rust_all_that_a_project_declares() {
    let project = Project::new("headers").emulated();
    project
        .copy("tests/tests/existing/headers", ".")
        .manifest(SETTINGS);
    let manifest = fs::read_to_string(project.dir().join("Cargo.toml")).unwrap();
    let with_feature = manifest.replace(
        "offload-build\" }",
        "offload-build\", features = ['bindgen'] }",
    );
    (project.write("Cargo.toml", with_feature)).build_script("offload_build::from_manifest();");
    let flags = "-c project/imported.c -O2 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu,nvptx64-nvidia-cuda \
        -Xopenmp-target=nvptx64-nvidia-cuda -march=sm_90 -nogpulib --cuda-feature=+ptx80 -foffload-lto";
    let mut clang = Project::command(llvm(LLVMS[0]).tool(Tool::Clang));
    run(clang
        .args(flags.split_whitespace())
        .current_dir(project.dir()))
    .ok();

    let build = project.build().ok();
    build.says(&["left out of `sys`: `tuning::overloaded`"]);
    let expected = "before; run, call 1: 8; run, call 2: 3; run, call 3: 1; 3 calls\n";
    let on_cpu = run(project.program().env("LIBOMPTARGET_INFO", "16")).ok();
    assert_eq!(on_cpu.says(&["Launching kernel"]).stdout, expected);
    assert_eq!(
        FakeGpus::h100().compute(&mut project.program()).stdout,
        expected
    );

    let constants = fs::read_to_string(project.dir().join("project/constants.h")).unwrap();
    project.write("project/constants.h", constants.replace("0.25", "0.75"));
    project.run(&[]).failed().says(&["left: (16, 0.75,"]);
}

#[test]
fn only_those_who_ask_for_headers_compile_bindgen() {
    let project = Project::new("without-bindgen");
    project.write("src/main.rs", "");
    let mut tree = Project::command(env!("CARGO"));
    let tree = run(tree.args(["tree", "--offline"]).current_dir(project.dir())).ok();
    assert!(
        !tree
            .says(&["offload-bindings"])
            .stdout
            .contains(" bindgen ")
    );
}
