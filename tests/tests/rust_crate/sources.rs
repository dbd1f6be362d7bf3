//! The Cargo inside the build script sees what the outer one does, wherever the project lies.

use offload_tests::Project;
use std::fs;

const VENDORING: &str = r#"
[registries.private]
index = "sparse+https://registry.invalid/"
[source.private]
registry = "sparse+https://registry.invalid/"
replace-with = "vendor"
[source.vendor]
directory = "vendor"
"#;

const DEVICE_CRATE: &str = r#"#![no_std]
const DIGIT: u32 = (env!("DIGIT").as_bytes()[0] - b'0') as u32;
static TABLE: [u32; 2] = [vendored::VALUE, patched::VALUE];
#[inline(never)]
fn look_up(index: usize) -> u32 { TABLE[index] }
#[unsafe(no_mangle)]
pub extern "C" fn total(index: usize) -> u32 {
    look_up(index) + look_up(index + 1) + DIGIT + if cfg!(feature = "more") { 1000 } else { 0 }
}
"#;

const KERNEL: &str = r#"#include <offload.h>
#include <omp.h>
#include "math.rs.h"
OFFLOAD_SAFE uint32_t run(size_t index) {
  uint32_t result = 0;
#pragma omp target map(from : result)
  result = omp_is_initial_device() ? 0 : total(index);
  return result;
}
"#;

const MAIN: &str = r#"mod kernels { offload_runtime::include_kernels!("sum"); }
fn main() { print!("{}", kernels::run(&offload_runtime::Device::cpu().unwrap(), 0).unwrap()) }
"#;

fn package(name: &str) -> String {
    format!("[package]\nname = {name:?}\nversion = \"1.0.0\"\nedition = \"2024\"\n")
}

fn device_manifest(default_features: &str) -> String {
    format!(
        "{}[features]\ndefault = [{default_features}]\nmore = []\n[dependencies]\n\
         vendored = {{ version = \"1\", registry = \"private\" }}\npatched = {{ version = \"1\", registry = \"private\" }}",
        package("math")
    )
}

/// The program does not depend on the crate.
fn project(folder: &str) -> Project {
    let project = Project::in_folder("rust-sources", folder);
    project
        .manifest("[patch.private]\npatched = { path = \"patched\" }")
        .write(".cargo/config.toml", VENDORING)
        .write("math/Cargo.toml", device_manifest(""))
        .write("math/src/lib.rs", format!("\u{feff}{}", DEVICE_CRATE.replace('\n', "\r\n")))
        .write("kernels/sum.c", KERNEL)
        .write("src/main.rs", MAIN)
        .build_script(r#"Build::new().file("kernels/sum.c").rust_crate("math").archs(["sm_90", "cpu"]).compile("sum");"#);
    for (dir, name, value) in [
        ("vendor/vendored", "vendored", 100),
        ("patched", "patched", 20),
    ] {
        project
            .write(&format!("{dir}/Cargo.toml"), package(name))
            .write(&format!("{dir}/.cargo-checksum.json"), r#"{"files":{}}"#)
            .write(
                &format!("{dir}/src/lib.rs"),
                format!("#![no_std] pub const VALUE: u32 = {value};"),
            );
    }
    // If the inner Cargo took this folder too, it would wait for ever for the outer one's lock.
    project
        .env(
            "CARGO_BUILD_BUILD_DIR",
            project.target_dir().to_str().unwrap(),
        )
        .env("DIGIT", "3")
}

#[test]
fn vendored_and_patched_crates_give_the_same_bytes_in_any_folder() {
    let archive =
        |project: &Project| fs::read(project.library_dir("sum").join("libsum.a")).unwrap();
    let plain = project("rust-sources");
    assert_eq!(plain.run(&[]).ok().stdout, "123");
    let first = archive(&plain);
    assert_eq!(plain.env("DIGIT", "4").run(&[]).ok().stdout, "124");
    // The second change finds an old build that is still fresh.
    for (features, total) in [("\"more\"", "1124"), ("", "124")] {
        plain.write("math/Cargo.toml", device_manifest(features));
        assert_eq!(plain.env("DIGIT", "4").run(&[]).ok().stdout, total);
    }
    let elsewhere = project("rust sources, é/deeper");
    assert!(first == archive(&elsewhere), "the libraries differ");
}

#[test]
fn a_dependency_that_the_workspace_excludes_gets_its_patches() {
    let project = project("rust-excluded");
    let root =
        "[workspace]\nexclude = [\"libs\"]\n[patch.private]\npatched = { path = \"patched\" }\n";
    let own = format!(
        "{}[dependencies]\nexcluded = {{ path = \"libs/excluded\" }}",
        package("rust-excluded")
    );
    project
        .write("Cargo.toml", format!("{root}{}{own}", Project::PROFILE))
        .write("libs/excluded/Cargo.toml", Project::package("excluded"))
        .write(
            "libs/excluded/src/lib.rs",
            MAIN.replace("fn main", "pub fn main"),
        )
        .write("src/main.rs", "fn main() { excluded::main() }");
    for name in ["build.rs", "kernels", "math"] {
        let moved = project.dir().join("libs/excluded").join(name);
        fs::rename(project.dir().join(name), moved).unwrap();
    }
    let outcome = offload_tests::run(project.cargo("run").env("CUDA_VISIBLE_DEVICES", ""));
    assert_eq!(outcome.ok().stdout, "123");
}
