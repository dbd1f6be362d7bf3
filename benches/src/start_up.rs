//! A program that has kernels and runs none, against an empty Rust program.

use crate::measure::{compare, time};
use offload_tests::{Profile, Project};

pub(crate) fn run() {
    let [with_kernels, empty] =
        ["bench-idle", "bench-empty"].map(|name| Project::new(name).profile(Profile::Release));
    with_kernels
        .copy("examples/vector-add/kernels", "kernels")
        .build_script(
            r#"Build::new().file("kernels/vector.c").archs(["sm_90", "cpu"]).compile("vector");"#,
        );
    let main = r#"fn main() { if std::env::args().len() > 1 { println!("{:?}", offload_runtime::Device::best()) } }"#;
    with_kernels.write("src/main.rs", main).build().ok();
    empty.write("src/main.rs", "fn main() {}").build().ok();
    let start = |project: &Project| {
        let mut program = project.program();
        time(|| assert!(program.status().unwrap().success()))
    };
    compare(
        "a program that runs no kernel",
        "empty Rust program",
        500,
        || start(&with_kernels),
        || start(&empty),
    );
}
