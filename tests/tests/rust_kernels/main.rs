//! Kernels in Rust. The project is `tests/rust-kernels`, whose own tests check the results.

mod errors;

use offload_tests::{FakeGpus, LLVMS, Profile, Project, llvm, root, run};
use std::fs;
use std::path::Path;
use std::process::Command;

const PASSED: &str = "test result: ok. 10 passed";

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

/// A copy of the project, whose build script also calls these methods of `Build`.
fn fixture(name: &str, methods: &str) -> Project {
    let project = Project::in_folder(name, &format!("{name}, é"));
    let [outer, inner] = ["Cargo.toml", "geometry/Cargo.toml"]
        .map(|file| read(root().join("tests/rust-kernels").join(file)));
    let (_, rest) = outer
        .split_once("offload-runtime.workspace = true\n")
        .unwrap();
    let inner = inner.replace("../../..", root().to_str().unwrap());
    (project.copy("tests/rust-kernels", "."))
        .manifest(&(Project::dependency("offload-kernel") + rest))
        .write("geometry/Cargo.toml", inner)
        .build_script(&format!(
            "Build::from_manifest(\"checked\").unwrap(){methods}.compile(\"checked\");"
        ));
    project.emulated()
}

fn passes_on_both_devices(project: &Project) {
    run(project.cargo("test").env("OFFLOAD_DEVICE", "cpu"))
        .ok()
        .says(&[PASSED]);
    FakeGpus::h100()
        .compute(&mut project.cargo("test"))
        .says(&[PASSED]);
}

/// What follows the kernel of the C function `name`, up to `end`.
fn part<'a>(text: &'a str, [start, name, end]: [&str; 3]) -> &'a str {
    let is_it = |line: &&str| line.contains(start) && line.contains(&format!("_{name}_l"));
    let rest = &text[text.find(text.lines().find(is_it).unwrap()).unwrap()..];
    rest.split_once(end).unwrap().0
}

#[test]
fn optimised_kernels_run_everywhere_and_cost_what_c_does() {
    let project = fixture("kernels-release", "").profile(Profile::Release);
    let project = project.env("OFFLOAD_ARCH", "sm_90,gfx90a,cpu");
    let dir = project.library_dir("checked");
    passes_on_both_devices(&project);

    #[cfg(target_arch = "x86_64")]
    for (image, is_wide) in [("cpu/image", false), ("cpu/x86-64-v3/image", true)] {
        let mut objdump = Command::new(llvm(LLVMS[0]).program("llvm-objdump"));
        let code = run(objdump.arg("-d").arg(dir.join(image))).ok().stdout;
        let is_of_blas = |it: &&str| it.split_once(">:").is_some_and(|it| it.0.contains("4blas"));
        let loops = String::from_iter(code.split("\n\n").filter(is_of_blas));
        assert!(loops.contains("mulps"), "{image}");
        assert_eq!(loops.contains("%ymm"), is_wide, "{image}");
    }

    let ptx = dir.join("sm_90/device.ptx");
    let mut ptxas = Command::new(FakeGpus::cuda_dir().join("bin/ptxas"));
    ptxas
        .args(["-v", "-O3", "--gpu-name", "sm_90", "-o"])
        .arg(project.dir().join("k.cubin"));
    let (usage, ptx) = (run(ptxas.arg(&ptx)).ok().stderr, read(ptx));
    let registers = |name: &str| -> u32 {
        let used = part(&usage, ["entry function", name, " registers"]);
        used.rsplit(' ').next().unwrap().parse().unwrap()
    };
    // A bounds check would lead to a report, which starts with this instruction.
    let report = ".exch.";
    assert!(part(&ptx, [".entry", "rust_gather", "\n}"]).contains(report));
    let amd = read(dir.join("gfx90a/with-rust.optimized.ll"));
    for name in ["saxpy", "dot"] {
        let (ours, twin) = (format!("rust_{name}"), format!("{name}_twin"));
        let code = part(&ptx, [".entry", &ours, "\n}"]);
        for unwanted in ["call", "trap", ".local", report] {
            assert!(!code.contains(unwanted), "{unwanted}: {code}");
        }
        assert!(registers(&ours) <= registers(&twin), "{name}: {usage}");
        let code = part(&amd, ["define ", &ours, "\n}"]);
        assert!(
            code.contains("fmul") && !code.contains("@offload_kernel_"),
            "{code}"
        );
    }

    // A recursion cannot be inlined, so its panic cannot return.
    let (lost, kept) = (
        "went on with Err(`recursive` failed: the driver",
        "src/panics.rs:22:5: deep enough",
    );
    run(FakeGpus::h100().attach(&mut project.program()))
        .ok()
        .says(&["[1, 3]", "deep enough", lost, "has stopped itself"]);
    run(&mut project.program()).ok().says(&["[1, 3]", kept]);
}

#[test]
fn with_an_llvm_that_reads_rust_a_pass_sees_the_kernels() {
    let pass = r#".pass(offload_build::Pass::transform(|ir| {
        println!("saxpy is in {}: {}", ir.arch(), ir.text().lines().any(|it| it.starts_with("define") && it.contains("@offload_kernel_0_saxpy(")));
        Ok(())
    }))"#;
    let project = fixture("kernels-debug", pass).portable();
    let project = project.env("OFFLOAD_ARCH", "sm_90,cpu");
    (project.build().ok()).says(&["saxpy is in cpu: true", "saxpy is in sm_90: true"]);
    passes_on_both_devices(&project);

    let file = "src/shapes/vector.rs";
    let integer = read(project.dir().join(file)).replace("x: f32", "x: i32");
    project.write(file, integer).build().failed().says(&[
        "src/shapes/vector.rs:21: the kernel `last_parts` takes `vector` as",
        "Vector`, which has another layout on sm_90",
    ]);
}
