//! AArch64 programs under qemu. `cargo xtask aarch64` prepares for these, and runs them.

use offload_tests::{FakeGpus, Outcome, Profile, Project, cases, root, run};
use std::process::Command;

const TRIPLE: &str = "aarch64-unknown-linux-gnu";

/// Runs on an emulated H100, as a Grace Hopper machine has.
fn on_a_gpu(program: &mut Command) -> (Outcome, usize) {
    let (gpus, driver) = (
        FakeGpus::h100(),
        offload_emulator_setup::driver_dir_for(Some(TRIPLE)),
    );
    let outcome = run(gpus.attach(program).env("LD_LIBRARY_PATH", driver.unwrap())).ok();
    (outcome, gpus.events("ran").len())
}

#[test]
fn the_cases_pass_with_each_toolchain_on_cpu_and_a_gpu() {
    let project = Project::of_cases("cases-aarch64").aarch64().emulated();
    let project = project.env("OFFLOAD_ARCH", "sm_90,gfx90a,cpu");
    for project in [project.portable().profile(Profile::Release), project] {
        project.build().ok();
        for case in cases() {
            let has_region = case != "no-device-code";
            let outcome = run(project.program().arg(&case).env("LIBOMPTARGET_INFO", "16")).ok();
            assert_eq!(outcome.stderr.contains("Launching kernel"), has_region);
            outcome.says(&["right on host-offload device"]);
            let (outcome, kernels) = on_a_gpu(project.program().arg(&case));
            assert!(kernels > 0 || !has_region, "{outcome}");
            outcome.says(&["right on Fake H100"]);
        }
    }
}

const SHAPES: &str = "
#include <offload.h>
#include <stdalign.h>
typedef struct { double a, b, c, d; } Floats;
typedef struct { long a, b, c; } Large;
typedef struct { float a; long b; } Mixed;
typedef struct __attribute__((aligned(16))) { long a, b; } Whole;
typedef struct { alignas(16) long a; long b; } Member;
double shapes(int n, Whole w, Floats f, Large l, Mixed m) { return n + w.a * w.b + f.a * f.d + l.a * l.c + m.a * m.b; }
Large large(long n) { return (Large){n, n + 1, n + 2}; }
long member(int n, Member m) { return n + m.a + m.b; }
OFFLOAD_SAFE void widen(int n, const char *in, int *out) {
#pragma omp target map(to : in[0 : (char)n]) map(from : out[0 : (char)n])
  for (int i = 0; i < (char)n; i++) out[i] = in[i];
}";

const MAIN: &str = r#"
mod k { offload_runtime::include_kernels!("k"); }
use k::sys::*;
fn main() -> offload_runtime::Result<()> {
    let (whole, floats) = (Whole { a: 2, b: 3 }, Floats { a: 4.0, b: 0.0, c: 0.0, d: 5.0 });
    assert_eq!(unsafe { shapes(1, whole, floats, large(10), Mixed { a: 0.5, b: 8 }) }, 151.0);
    let (device, mut out) = (offload_runtime::Device::best()?, [0; 200]);
    k::widen(&device, 200, &[250_u8; 200], &mut out)?;
    assert_eq!(out, [250; 200]);
    println!("right on {device}");
    Ok(())
}"#;

fn shapes(name: &str) -> Project {
    let project = Project::new(name)
        .aarch64()
        .env("OFFLOAD_ARCH", "sm_90,cpu");
    project.write("k.c", SHAPES).write("src/main.rs", MAIN);
    project.build_script(r#"Build::new().file("k.c").compile("k");"#);
    project
}

#[test]
fn chars_and_structs_follow_the_target() {
    let project = shapes("aarch64-shapes").emulated();
    project
        .build()
        .ok()
        .says(&["`member`", "Rust cannot pass `Member` by value"]);
    run(&mut project.program())
        .ok()
        .says(&["right on host-offload"]);
    let (outcome, kernels) = on_a_gpu(&mut project.program());
    assert_eq!(
        (&*outcome.stdout, kernels),
        ("right on Fake H100 (sm_90)\n", 1)
    );
}

#[test]
fn the_sanitizer_finds_a_race() {
    let project = shapes("aarch64-sanitized").sanitized();
    for project in [&project.portable(), &project] {
        assert_eq!(project.run(&[]).ok().stderr, "");
    }
    let racy = SHAPES
        .replace("target map", "target parallel for map")
        .replace("out[i] =", "out[0] = out[i] =");
    project
        .write("k.c", racy)
        .run(&[])
        .failed()
        .says(&["race", "k.c:"]);
}

#[test]
fn a_bundle_has_the_targets_runtime() {
    for project in [
        shapes("aarch64-bundled"),
        shapes("aarch64-bundled").portable(),
    ] {
        let (build, bundle) = (project.cargo("build"), project.dir().join("bundle"));
        project.build().ok();
        let settings = build
            .get_envs()
            .filter(|(name, _)| name.to_string_lossy().starts_with("OFFLOAD_"));
        run(Project::command(env!("CARGO"))
            .current_dir(root())
            .envs(settings.filter_map(|(name, value)| Some((name, value?))))
            .args([
                "run",
                "--package=offload-cli",
                "--",
                "offload",
                "bundle",
                "--output",
            ])
            .args([&bundle, &project.artifact("aarch64-bundled")]))
        .ok();
        let outcome = run(Project::command("qemu-aarch64")
            .args(["-E", "LD_DEBUG=files"])
            .arg(bundle.join("aarch64-bundled")));
        let outcome = outcome.ok().says(&["right on host-offload"]);
        for name in ["libomptarget.so", "libomp.so"] {
            let init = format!("calling init: {}/offload-runtime/{name}", bundle.display());
            assert!(outcome.stderr.contains(&init), "{outcome}");
        }
    }
}

#[test]
fn a_missing_runtime_or_sysroot_is_explained() {
    let project = shapes("aarch64-refused");
    for (sysroot, text) in [
        (
            "",
            "LLVM 19 has no offload runtime for aarch64-unknown-linux-gnu",
        ),
        ("/nowhere", "there is no sysroot at /nowhere"),
    ] {
        // It would rebuild what the other tests share.
        let mut check = project.env("OFFLOAD_SYSROOT", sysroot).cargo("check");
        run(check.env("CARGO_TARGET_DIR", project.dir().join("target")))
            .failed()
            .says(&[text, "OFFLOAD_SYSROOT"]);
    }
}
