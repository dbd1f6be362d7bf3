//! Rust in GPU code. `cargo xtask gpu-check` runs the same project on a real GPU.

use crate::{fixture, read};
use offload_tests::{FakeGpus, run};

/// The text of the kernel in the C function `name`, which ends at the first `}` that starts a line.
fn kernel<'a>(text: &'a str, start: &str, name: &str) -> &'a str {
    let line = text
        .lines()
        .find(|line| line.contains(start) && line.contains(&format!("_{name}_l")));
    let rest = &text[text.find(line.unwrap()).unwrap()..];
    rest.split_once("\n}").unwrap().0
}

#[test]
fn rust_is_inlined_into_kernels_that_compute_and_panic() {
    let project = fixture(
        "rust-gpus",
        r#"archs = ["sm_80", "sm_90", "gfx90a", "cpu"]"#,
    )
    .emulated();
    let dir = project.library_dir("mixed");

    for arch in ["sm_80", "sm_90"] {
        let ptx = read(dir.join(arch).join("device.ptx"));
        let compute = kernel(&ptx, ".entry", "compute");
        assert!(
            compute.contains("div.rn.f64"),
            "`advance` is not in it: {compute}"
        );
        // Locals that Rust borrows stay in registers, and its arithmetic is not contracted.
        for unwanted in ["call", ".local", ".shared", "fma."] {
            assert!(!compute.contains(unwanted), "{unwanted}: {compute}");
        }
        assert!(!ptx.contains("panic_nounwind"), "the handler can panic");
        assert!(
            ptx.contains("__assertfail") && ptx.contains("trap;"),
            "{ptx}"
        );
    }
    let amd = read(dir.join("gfx90a/with-rust.optimized.ll"));
    let compute = kernel(&amd, "define ", "compute");
    let is_real_call = |line: &&str| line.contains(" call ") && !line.contains("@llvm.");
    assert_eq!(compute.lines().find(is_real_call), None);
    assert!(compute.contains("fdiv double") && amd.contains("@llvm.trap"));

    let gpus = FakeGpus::h100();
    gpus.compute(&mut project.program())
        .says(&["mix(1) = 1003"]);
    assert!(gpus.events("ran")[0].contains("_compute_l"));

    let stopped = run(gpus.attach(project.program().arg("panic"))).says(&[
        "maths/src/lib.rs:",
        "13 is unlucky",
        ",0,0] Assertion",
    ]);
    assert!(
        !stopped.status.success() && !stopped.stdout.contains("went on with Ok"),
        "{stopped}"
    );
    assert_eq!(gpus.events("error"), ["device=0 code=710"]);
}
