//! How a finding reaches the program, for each way to call a region. The project is `calls/`.

use offload_tests::{LLVMS, Project, llvm, run};
use offload_toolchain::Tool;

const MANIFEST: &str = r#"
[package.metadata.offload.libs.k]
files = ["k.c"]
imports = ["imported.o"]
rust-crates = ["device"]
sanitize-allow = { intended = "race" }
"#;

/// `flags` are those of the imported object.
fn project(name: &str, major: u32, flags: &[&str]) -> Project {
    let project = Project::new(name).llvm(major).sanitized();
    let device =
        "[package]\nname = \"device\"\nversion = \"0.1.0\"\nedition = \"2024\"\n[workspace]\n";
    project
        .copy("tests/tests/sanitizer/calls", ".")
        .manifest(MANIFEST)
        .write("device/Cargo.toml", device)
        .build_script("offload_build::from_manifest();");
    let llvm = llvm(major);
    let mut clang = Project::command(llvm.tool(Tool::Clang));
    clang.current_dir(project.dir()).args(flags);
    clang.arg(format!("-fopenmp-targets={}", llvm.host.triple));
    run(clang.args(["-fopenmp", "-fPIC", "-c", "imported.c"])).ok();
    project
}

fn transcript(project: &Project) -> String {
    project.build().ok();
    let parts = ["slices", "buffers", "scope", "others", "foreign", "outside"].map(|part| {
        let outcome = run(project.program().arg(part));
        format!(
            "# {part}: {}\n{}{}",
            outcome.status, outcome.stdout, outcome.stderr
        )
    });
    parts.join("\n")
}

#[test]
fn each_kind_of_call_gets_its_findings() {
    let flags = ["-g", "-O2", "-foffload-lto"];
    let unoptimised = transcript(&project("sanitizer-calls", LLVMS[0], &flags));
    insta::assert_snapshot!(unoptimised);
    // Optimised wrappers would otherwise work in place, and optimised Rust has no names.
    let optimised = project("sanitizer-calls", LLVMS[1], &flags);
    optimised.manifest(&format!("{MANIFEST}flags = [\"-O2\"]"));
    for optimised in [optimised.portable(), optimised] {
        assert_eq!(transcript(&optimised), unoptimised);
    }
}

#[test]
fn machine_code_is_not_checked_and_the_build_says_so() {
    let project = project("sanitizer-machine-code", LLVMS[0], &["-O2"]);
    project.build().ok().says(&[
        "the sanitizer cannot check `k`, since imported.o holds only machine code for cpu",
        "-foffload-lto",
    ]);
    let outcome = run(project.program().arg("correct")).ok();
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("()\n", ""));
}
