//! Target regions that call Rust. The project is `tests/rust`.

mod gpus;
mod refusals;
mod sources;

use offload_tests::{LLVMS, Project, llvm, root, run};
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

/// A copy of the project. `settings` are more keys of its library.
fn fixture(name: &str, settings: &str) -> Project {
    let project = Project::new(name);
    configure(project.copy("tests/rust", "."), settings);
    project
}

fn configure(project: &Project, settings: &str) {
    let manifest = read(root().join("tests/rust/Cargo.toml"));
    let (_, rest) = manifest
        .split_once("offload-runtime.workspace = true\n")
        .unwrap();
    project.manifest(&format!("{rest}{settings}"));
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

fn defines(file: &Path, symbol: &str) -> bool {
    let listing = run(Command::new(llvm(LLVMS[0]).program("llvm-nm"))
        .args(["--defined-only", "-j"])
        .arg(file));
    listing.ok().stdout.lines().any(|line| line == symbol)
}

fn runs_and_follows_edits(major: u32) {
    let project = fixture(&format!("rust-runs-{major}"), "").llvm(major);
    project.run(&[]).ok().says(&["mix(1) = 1003"]);
    let again = project.build().ok();
    assert!(!again.stderr.contains("Compiling"), "{again}");

    let stopped = run(project.program().arg("panic")).says(&[
        "Rust device code panicked at maths/src/lib.rs:",
        "13 is unlucky",
    ]);
    assert_eq!((stopped.status.signal(), &*stopped.stdout), (Some(6), ""));

    // The library's copy must not stand in for the program's own.
    let dir = project.library_dir("mixed");
    assert!(
        defines(&dir.join("libmixed.a"), "compute") && !defines(&dir.join("libmixed.a"), "mix")
    );

    let source = read(project.dir().join("bits/src/lib.rs"));
    project.write("bits/src/lib.rs", source.replace("1000", "2000"));
    project.run(&[]).ok().says(&["mix(1) = 2003"]);

    assert!(defines(&dir.join("cpu/image"), "mix"));
    configure(&project, "opt-level = 3");
    project.run(&[]).ok().says(&["mix(1) = 2003"]);
    assert!(
        !defines(&dir.join("cpu/image"), "mix"),
        "it was not inlined"
    );
}

#[test]
fn runs_and_follows_edits_on_the_first_llvm() {
    runs_and_follows_edits(LLVMS[0]);
}

#[test]
fn runs_and_follows_edits_on_the_second_llvm() {
    runs_and_follows_edits(LLVMS[1]);
}

#[test]
fn without_an_llvm_that_reads_rust_the_cpu_links_objects_and_a_gpu_is_refused() {
    let project = fixture("rust-no-reader", "opt-level = 3").env("OFFLOAD_RUST_LLVM", "19");
    project.run(&[]).ok().says(&["mix(1) = 1003"]);
    let dir = project.library_dir("mixed");
    assert!(defines(&dir.join("cpu/image"), "mix"));
    insta::assert_snapshot!("header", read(dir.join("include/maths.rs.h")));

    let refused = project.env("OFFLOAD_ARCH", "sm_90").build().failed();
    refused.says(&[
        "cannot compile Rust for sm_90",
        "or later can read",
        "help: unset OFFLOAD_RUST_LLVM",
    ]);
}
