//! The safe API where `tests/safe` cannot take it alone: another LLVM, and GPUs.

use offload_tests::{FakeGpus, LLVMS, MEMCHECK, Project, for_memcheck, root, run};
use std::process::Command;

/// A copy of `tests/safe` in a folder of its own.
fn fixture(folder: &str) -> Project {
    let project = Project::in_folder("offload-safe-tests", folder);
    project.copy("tests/safe", ".").manifest(
        "[dev-dependencies]\nproptest = { version = \"1\", default-features = false, features = [\"std\"] }",
    );
    project
}

#[test]
fn the_safe_api_works_on_a_gpu() {
    let project = fixture("safe-emulated")
        .emulated()
        .env("OFFLOAD_ARCH", "sm_90,cpu")
        .env("TEST_CALLS", "25000");
    for (test, line) in [
        ("calls", "in_place::model::buffers_behave_as_vectors ... ok"),
        ("threads", "without_failure_or_growth ... ok"),
    ] {
        FakeGpus::h100()
            .compute(project.cargo("test").args(["--test", test]))
            .says(&[line]);
    }
}

#[test]
fn the_safe_api_works_with_the_newest_llvm() {
    let project = fixture("offload-safe-tests").llvm(LLVMS[1]);
    let mut test = project.env("OFFLOAD_ARCH", "cpu").cargo("test");
    run(test.args(["--test", "calls"]).env("OFFLOAD_DEVICE", "cpu"))
        .ok()
        .says(&["in_place::model::buffers_behave_as_vectors ... ok"]);
}

#[test]
fn the_safe_api_makes_no_invalid_access() {
    let project = fixture("safe-valgrind").env("OFFLOAD_ARCH", "cpu");
    let runner = format!("target.'cfg(unix)'.runner={MEMCHECK:?}");
    let mut test = project.cargo("test");
    test.args(["--config", &runner, "--test", "calls"])
        .env("OFFLOAD_DEVICE", "cpu");
    run(for_memcheck(&mut test, LLVMS[0])).ok().says(&[
        "in_place::model::buffers_behave_as_vectors ... ok",
        "ERROR SUMMARY: 0 errors from 0 contexts (suppressed: 0 from 0)",
    ]);
}

const KERNEL: &str = "
#include <offload.h>
OFFLOAD_SAFE void copy(OFFLOAD_INFER long n, const char *in, char *out) {
#pragma omp target map(to : in[0 : n]) map(from : out[0 : n])
  for (long i = 0; i < n; i++) out[i] = in[i];
}
OFFLOAD_SAFE void touch(long at, char *a) {
#pragma omp target map(a[at : 3333])
  a[at]++;
}";

const MAIN: &str = r#"
use offload_runtime::{Device, ErrorKind, Result};
mod gpu { offload_runtime::include_kernels!("gpu"); }
mod cpu { offload_runtime::include_kernels!("cpu"); }
const MIB: usize = 1 << 20;

fn main() -> Result<()> {
    let [first, second] = &Device::gpus()?[..] else { panic!() };
    let (input, mut output) = (vec![1; 40 * MIB], vec![0; 40 * MIB]);
    for error in [
        first.zeroed::<u8>(65 * MIB).unwrap_err(),
        gpu::copy(first, &input, &mut output).unwrap_err(),
        first.target_data(|scope| scope.map_to(&input).and(scope.map_from(&mut output)).map(drop)).unwrap_err(),
    ] {
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
        println!("{error}");
    }
    println!("{}", cpu::copy(first, &[], &mut []).unwrap_err());

    // The failures hold on to nothing.
    let buffer = first.upload(&input)?;
    assert!(buffer.to_device(second)?.to_device(&Device::cpu()?)?.to_vec()? == input);
    gpu::copy(first, &input[..1111], &mut output[..1111])?;
    assert_eq!(output[1110..1112], [1, 0]);
    gpu::copy(first, &buffer.slice(..2222), &mut output[..2222])?;
    assert_eq!(output[2221..2223], [1, 0]);
    // Only the section needs room.
    gpu::touch(first, 39 * MIB as i64, &mut output)?;
    assert_eq!(output[39 * MIB..][..2], [1, 0]);
    assert!(first.zeroed::<u8>(3 * MIB)?.to_vec()? == vec![0; 3 * MIB]);
    Ok(())
}"#;

#[test]
fn a_full_gpu_gives_errors_and_buffers_are_not_copied() {
    let project = Project::new("safe-on-a-gpu");
    project
        .write("k.c", KERNEL)
        .write("src/main.rs", MAIN)
        .build_script(
            r#"Build::new().file("k.c").archs(["sm_90", "cpu"]).opt_level(2).compile("gpu");
           Build::new().file("k.c").arch("cpu").compile("cpu");"#,
        );
    project.build().ok();
    let gpus = FakeGpus::new("Small:90:64,Large:90:256");
    run(gpus.attach(&mut project.program())).ok().says(&[
        "cannot allocate 68157440 bytes on Small (sm_90)",
        "cannot call `copy`: `out`: cannot allocate 41943040 bytes on Small (sm_90)",
        "`cpu`",
    ]);
    let count = |kind, bytes| {
        let event = format!("device=0 bytes={bytes}");
        gpus.events(kind)
            .iter()
            .filter(|seen| **seen == event)
            .count()
    };
    assert_eq!([count("copy-to", 1111), count("copy-from", 1111)], [1, 1]);
    assert_eq!([count("copy-to", 2222), count("copy-from", 2222)], [0, 1]);
    assert_eq!([count("copy-to", 3333), count("copy-from", 3333)], [1, 1]);
    assert_eq!(gpus.events("ran").len(), 3);
    assert!(gpus.events("fault").is_empty());
}

#[test]
fn marked_code_compiles_with_the_system_compiler() {
    let mut cc = Command::new("cc");
    cc.current_dir(root()).args([
        "-fsyntax-only",
        "-std=c11",
        "-pedantic-errors",
        "-Ioffload-build/include",
    ]);
    run(cc.arg("tests/safe/kernels/clauses.c")).ok();
}
