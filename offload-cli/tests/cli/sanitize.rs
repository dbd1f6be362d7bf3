//! `sanitize` on a program with mistakes, and on this repository's safe API and examples.

use crate::support::{Home, json};
use offload_tests::{Project, root, run};

const KERNELS: &str = "#include <offload.h>
OFFLOAD_SAFE void wasted(int a[1]) {
#pragma omp target map(to : a[0 : 1])
  a[0] = 1;
}
OFFLOAD_SAFE void early(int a[1]) {
#pragma omp target map(from : a[0 : 1])
  a[0]++;
}
";

/// It handles its own errors.
const MAIN: &str = r#"mod k { offload_runtime::include_kernels!("k"); }
fn main() {
    let device = offload_runtime::Device::best().unwrap();
    k::wasted(&device, &mut 0).unwrap();
    if std::env::args().len() > 1 {
        println!("failed: {}", k::early(&device, &mut 0).is_err());
    }
}"#;

#[test]
fn findings_decide_the_status_and_come_as_json() {
    let (home, project) = (Home::new(), Project::new("cli-sanitize"));
    project
        .write("é, k.c", KERNELS)
        .write("src/main.rs", MAIN)
        .build_script("Build::new().file(\"é, k.c\").compile(\"k\");");
    let sanitize = |args: &str| run(home.offload(args).current_dir(project.dir()));
    sanitize("sanitize -- cargo run")
        .ok()
        .says(&["Sanitized 0 errors and 1 warning"]);
    assert!(project.sanitized().artifact("cli-sanitize").is_file());
    assert!(!project.artifact("cli-sanitize").exists());

    let outcome = sanitize("sanitize --json -- cargo run -- more").failed();
    home.pin("sanitize_json", &outcome.stdout);
    assert_eq!(json(&outcome)["errors"], 1);
    outcome.says(&["failed: true", "Found uninitialised at é, k.c:8"]);

    sanitize("sanitize true")
        .ok()
        .says(&["warning: nothing was checked"]);
    assert_eq!(
        sanitize("sanitize cargo no-such-command").status.code(),
        Some(101)
    );
}

#[test]
fn the_safe_api_and_the_examples_are_clean() {
    let home = Home::new();
    let packages = "-p offload-safe-tests -p offload-kernel-check -p fractal -p heat -p stream -p vector-add -p custom-pass -p conjugate-gradients";
    let sanitize = |args: &str| {
        let outcome = run(home
            .offload(&format!("sanitize -- {args}"))
            .env("TEST_CALLS", "25000")
            .current_dir(root()));
        assert!(!outcome.stderr.contains("offload: "), "{outcome}");
        outcome.ok().says(&["Sanitized 0 errors and 0 warnings"])
    };
    let tests = "--test calls --test threads --test devices --test run --test solve --bin fractal --bin offload-kernel-check";
    let tested = sanitize(&format!("cargo test {packages} {tests} -- --format=pretty"));
    tested.says(&[
        "buffers_behave_as_vectors ... ok",
        "without_failure_or_growth ... ok",
        "a_panic_is_an_error_and_the_device_goes_on ... ok",
        "the_device_draws_what_the_host_does ... ok",
    ]);
    // With other packages, Cargo would choose other features, and compile everything again.
    let build = format!("sanitize -- cargo build {packages} {tests} --bins");
    run(home.offload(&build).current_dir(root())).ok();
    let built = offload_tests::scratch().join("llvm-19/offload-sanitize/debug");
    for (example, line) in [
        ("vector-add", "verified"),
        ("custom-pass", "smooth     2996   1000"),
    ] {
        let program = built.join(example);
        sanitize(program.to_str().unwrap()).says(&[line]);
    }
}
