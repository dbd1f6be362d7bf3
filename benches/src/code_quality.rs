//! What kernels for sm_90 take of a GPU, beside the driver's. They run on the emulator.

use object::{Object, ObjectSection};
use offload_image::binary::{self, OffloadBinary};
use offload_tests::{FakeGpus, LLVMS, Profile, Project, llvm, root};
use offload_toolchain::Tool;
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

const SOURCES: [&str; 6] = [
    "stream.c",
    "grid.c",
    "smoothstep.c",
    "heat.c",
    "twins.c",
    "run.c",
];

const MAIN: &str = r#"
mod kernels { offload_runtime::include_kernels!("k"); }
fn main() -> offload_runtime::Result<()> {
    let side = std::env::args().nth(1).unwrap().parse().unwrap();
    offload_runtime::Device::gpu()?.run(|| unsafe { kernels::sys::run_each_kernel(side) })
}"#;

/// With the first, the runtime launches small teams. With the second, threads get several iterations.
const SIDES: [u32; 2] = [160, 1280];

pub(crate) fn run() {
    let project = build("bench-code-quality");
    let programs = [
        Program::new(project.artifact("bench-code-quality")),
        build_with_driver(&project, "-fno-offload-lto"),
        build_with_driver(&project, "-foffload-lto"),
    ];
    for side in SIDES {
        let executed = run_all(&programs, side);
        println!(
            "{side} x {side}: registers / bytes of spills and stack / PTX instructions executed for each cell"
        );
        println!(
            "{:<14}{:>18}{:>18}{:>22}{:>8}",
            "", "offload", "driver", "driver -foffload-lto", "ratio"
        );
        for kernel in executed[0].keys() {
            let counts = executed.each_ref().map(|counts| counts[kernel] as f64);
            let [ours, plain, lto] = [0, 1, 2].map(|column| {
                let Figures {
                    registers,
                    local_bytes,
                    ..
                } = programs[column].kernels[kernel];
                let each = counts[column] / f64::from(side * side);
                format!("{registers} / {local_bytes} / {each:.1}")
            });
            let ratio = counts[0] / counts[2];
            println!("{kernel:<14}{ours:>18}{plain:>18}{lto:>22}{ratio:>8.2}");
        }
    }
}

struct Program {
    file: PathBuf,
    kernels: BTreeMap<String, Figures>,
}

impl Program {
    fn new(file: PathBuf) -> Self {
        let kernels = kernels_of(&file);
        Self { file, kernels }
    }

    /// What it prints, and how many instructions the threads of each kernel execute in all.
    fn run(&self, side: u32) -> (String, BTreeMap<String, u64>) {
        let (gpus, mut command) = (FakeGpus::h100(), Project::command(&self.file));
        command
            .arg(side.to_string())
            .env("OMP_TARGET_OFFLOAD", "mandatory");
        let printed = gpus.compute(&mut command).stdout;
        let executed = self
            .kernels
            .iter()
            .map(|(function, figures)| (function.clone(), gpus.instructions(&figures.symbol)));
        (printed, executed.collect())
    }
}

/// Runs programs that must give the same results, and returns what their kernels execute.
fn run_all<const N: usize>(programs: &[Program; N], side: u32) -> [BTreeMap<String, u64>; N] {
    let runs = programs.each_ref().map(|program| program.run(side));
    for (printed, _) in &runs {
        assert_eq!(*printed, runs[0].0, "the results differ");
    }
    runs.map(|(_, executed)| executed)
}

/// The C kernels of all the benchmarks, built by offload.
fn build(name: &str) -> Project {
    let project = Project::new(name).profile(Profile::Release).emulated();
    let twins = std::fs::read(root().join("benches/rust-kernels/src/twins.c")).unwrap();
    project
        .copy("benches/kernels/code-quality", ".")
        .copy("examples/heat/kernels", ".")
        .write("twins.c", twins)
        .write("src/main.rs", MAIN)
        .build_script(&format!(
            r#"Build::new().files({SOURCES:?}).arch("sm_90").compile("k");"#
        ))
        .build()
        .ok();
    project
}

/// The driver gets the emulator's `ptxas` and `nvlink`, which keep the PTX.
fn build_with_driver(project: &Project, lto: &str) -> Program {
    let (llvm, file) = (llvm(LLVMS[0]), project.dir().join(format!("driver{lto}")));
    let libraries = llvm.libomptarget.parent().unwrap().display();
    let mut clang = Project::command(llvm.tool(Tool::Clang));
    clang
        .current_dir(project.dir())
        .args([
            "-O3",
            "-fopenmp",
            "--offload-arch=sm_90",
            "-fuse-ld=lld",
            lto,
        ])
        .args([
            format!("-I{}", root().join("offload-build/include").display()),
            format!("--cuda-path={}", FakeGpus::cuda_dir().display()),
            format!("--libomptarget-nvptx-bc-path={libraries}"),
            format!("-L{libraries}"),
            format!("-Wl,-rpath,{libraries}"),
        ])
        .args(SOURCES)
        .args(["main.c", "-o"])
        .arg(&file);
    offload_tests::run(&mut clang).ok();
    Program::new(file)
}

/// What an image says of a kernel.
pub(crate) struct Figures {
    symbol: String,
    registers: u64,
    local_bytes: u64,
    /// In the kernel's own section. That leaves out routines that the driver's kernels call, so it
    /// compares only offload's with each other.
    instructions: usize,
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!(
            "{} / {} / {}",
            self.registers, self.local_bytes, self.instructions
        ))
    }
}

/// The figures of each kernel in a program, by the name of its function.
pub(crate) fn kernels_of(program: &Path) -> BTreeMap<String, Figures> {
    let (bytes, file) = (cubin_of(program), program.with_extension("cubin"));
    std::fs::write(&file, &bytes).unwrap();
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
        .arg(file);
    let report: serde_json::Value =
        serde_json::from_str(&offload_tests::run(&mut inspect).ok().stdout).unwrap();
    let cubin = object::File::parse(&*bytes).unwrap();
    let figures = |kernel: &serde_json::Value| {
        let symbol = kernel["symbol"].as_str().unwrap().to_owned();
        let code = cubin.section_by_name(&format!(".text.{symbol}")).unwrap();
        // An instruction is 16 bytes. A kernel is padded with NOPs.
        let instructions = code
            .data()
            .unwrap()
            .chunks(16)
            .filter(|instruction| !instruction.starts_with(&[0x18, 0x79]))
            .count();
        (
            kernel["function"].as_str().unwrap().to_owned(),
            Figures {
                symbol,
                registers: kernel["registers"].as_u64().unwrap(),
                local_bytes: kernel["local_bytes"].as_u64().unwrap(),
                instructions,
            },
        )
    };
    report["images"][0]["kernels"]
        .as_array()
        .unwrap()
        .iter()
        .map(figures)
        .collect()
}

/// A program's first image, as NVIDIA's tools wrote it.
fn cubin_of(program: &Path) -> Vec<u8> {
    let section = |file: &[u8], name| {
        let file = object::File::parse(file).unwrap();
        Some(file.section_by_name(name)?.data().unwrap().to_vec())
    };
    let images = section(&std::fs::read(program).unwrap(), binary::SECTION).unwrap();
    let image = OffloadBinary::parse_all(&images).unwrap()[0].image;
    section(image, ".emulator.original").unwrap_or_else(|| image.to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_kernel_takes_more_than_under_the_driver_with_lto() {
        let project = build("code-quality");
        let programs = [
            Program::new(project.artifact("code-quality")),
            build_with_driver(&project, "-foffload-lto"),
        ];
        let [ours, drivers] = programs.each_ref().map(|program| &program.kernels);
        assert!(ours.keys().eq(drivers.keys()) && ours.contains_key("dot"));
        let [executed, drivers_executed] = run_all(&programs, SIDES[0]);
        for kernel in ours.keys() {
            let mine = (ours[kernel].registers, executed[kernel]);
            let peers = (drivers[kernel].registers, drivers_executed[kernel]);
            assert!(
                mine.0 <= peers.0 && mine.1 <= peers.1,
                "{kernel} takes {mine:?} registers and instructions, and the driver's {peers:?}"
            );
        }
    }
}
