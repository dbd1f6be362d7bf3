//! The fractal example, whose pixels are Rust, against the same kernel with its pixels in C.

use crate::measure::compare;
use offload_tests::{LLVMS, Profile, Project};
use std::time::Duration;

const BUILD_SCRIPT: &str = r#"
Build::new().file("kernels/render.c").rust_crate("shade").arch("cpu").compile("rust");
Build::new().file("kernels/render.c").include("twin").flag("-ffp-contract=off").arch("cpu").compile("twin");
"#;

/// Draws the example's picture at a quarter of its width, and prints the nanoseconds and a hash.
const MAIN: &str = r#"
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
mod rust { offload_runtime::include_kernels!("rust"); }
mod c { offload_runtime::include_kernels!("twin"); }
fn main() {
    let (device, mut pixels) = (offload_runtime::Device::cpu().unwrap(), vec![0; 220 * 100]);
    let is_rust = std::env::args().nth(1).unwrap() == "rust";
    let mut draw = || {
        let render = if is_rust { rust::render } else { c::render };
        let start = std::time::Instant::now();
        render(&device, -0.749, 0.1143, 4e-5, 220, 100, &mut pixels).unwrap();
        start.elapsed().as_nanos()
    };
    draw();
    print!("{} {}", draw(), BuildHasherDefault::<DefaultHasher>::new().hash_one(&pixels));
}
"#;

pub(crate) fn run() {
    let project = Project::new("bench-fractal").profile(Profile::Release);
    project
        .copy("examples/fractal/kernels", "kernels")
        .copy("examples/fractal/shade/src", "shade/src")
        .copy("benches/kernels/fractal-twin", "twin")
        .write(
            "shade/Cargo.toml",
            "[package]\nname = \"shade\"\nedition = \"2024\"\n[workspace]",
        )
        .write("src/main.rs", MAIN)
        .build_script(BUILD_SCRIPT);
    for major in LLVMS {
        let project = project.llvm(major);
        project.build().ok();
        let draw = |language: &str| {
            let printed = offload_tests::run(project.program().arg(language))
                .ok()
                .stdout;
            let (nanos, hash) = printed.split_once(' ').unwrap();
            (
                Duration::from_nanos(nanos.parse().unwrap()),
                hash.to_owned(),
            )
        };
        assert_eq!(
            draw("rust").1,
            draw("c").1,
            "the twins draw different pictures"
        );
        compare(
            &format!("fractal with Rust pixels, LLVM {major}"),
            "all in C",
            21,
            || draw("rust").0,
            || draw("c").0,
        );
    }
}
