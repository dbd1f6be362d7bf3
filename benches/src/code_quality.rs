//! What kernels for sm_90 take of a GPU, beside the driver's. No GPU is needed.

use crate::driver;
use object::{Object, ObjectSection};
use offload_image::binary::{self, OffloadBinary};
use offload_tests::{Profile, Project, root};
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

const SOURCES: [&str; 3] = ["stream.c", "grid.c", "smoothstep.c"];
const KERNELS: [&str; 7] = [
    "copy",
    "mul",
    "add",
    "triad",
    "dot",
    "stencil",
    "cross_file",
];

pub(crate) fn run() {
    let project = Project::new("bench-code-quality").profile(Profile::Release);
    project
        .copy("benches/kernels/code-quality", ".")
        .write("src/main.rs", "use offload_runtime as _; fn main() {}");
    project
        .build_script(&format!(
            r#"Build::new().files({SOURCES:?}).arch("sm_90").compile("k");"#
        ))
        .build()
        .ok();
    let mut columns = vec![kernels_of(&project.artifact("bench-code-quality"))];
    for lto in ["-fno-offload-lto", "-foffload-lto"] {
        offload_tests::run(
            driver::command("sm_90")
                .current_dir(project.dir())
                .args([lto, "-shared", "-o", "driver.so"])
                .args(SOURCES),
        )
        .ok();
        columns.push(kernels_of(&project.dir().join("driver.so")));
    }
    println!("registers / bytes of spills and stack / instructions");
    println!(
        "{:<12}{:>16}{:>16}{:>22}",
        "", "offload", "driver", "driver -foffload-lto"
    );
    for kernel in KERNELS {
        let [ours, plain, lto] = [0, 1, 2].map(|column| &columns[column][kernel]);
        println!("{kernel:<12}{ours:>16}{plain:>16}{lto:>22}");
    }
}

/// The figures of each kernel in a program, by the name of its function.
pub(crate) fn kernels_of(program: &Path) -> BTreeMap<String, String> {
    let mut inspect = Command::new(env!("CARGO"));
    inspect
        .current_dir(root())
        .args([
            "run",
            "--quiet",
            "--package",
            "offload-cli",
            "--",
            "inspect",
            "--json",
        ])
        .arg(program);
    let report: serde_json::Value =
        serde_json::from_str(&offload_tests::run(&mut inspect).ok().stdout).unwrap();
    let bytes = std::fs::read(program).unwrap();
    let images = object::File::parse(&*bytes)
        .unwrap()
        .section_by_name(binary::SECTION)
        .unwrap()
        .data()
        .unwrap();
    let cubin = object::File::parse(OffloadBinary::parse_all(images).unwrap()[0].image).unwrap();
    let figures = |kernel: &serde_json::Value| {
        let code = cubin
            .section_by_name(&format!(".text.{}", kernel["symbol"].as_str().unwrap()))
            .unwrap();
        // An instruction is 16 bytes. A kernel is padded with NOPs.
        let instructions = code
            .data()
            .unwrap()
            .chunks(16)
            .filter(|instruction| !instruction.starts_with(&[0x18, 0x79]))
            .count();
        (
            kernel["function"].as_str().unwrap().to_owned(),
            format!(
                "{} / {} / {instructions}",
                kernel["registers"], kernel["local_bytes"]
            ),
        )
    };
    report["images"][0]["kernels"]
        .as_array()
        .unwrap()
        .iter()
        .map(figures)
        .collect()
}
