//! Kernels on the host-offload device, against the same sources under clang's driver, and rayon.
//! The programs are in `benches/workloads`.

use crate::driver;
use crate::measure::compare;
use offload_tests::{Profile, Project, run};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

const ROUNDS: usize = 11;

/// The driver's programs, each with its flags for the plain library and for the one with `vector_math`.
const DRIVERS: [(&str, [&str; 2]); 2] = [
    ("driver", ["", ""]),
    (
        "driver with our flags",
        [
            "-march=x86-64-v3 -ffp-contract=off -foffload-lto",
            "-march=x86-64-v3 -ffp-contract=off -fno-math-errno -fveclib=libmvec",
        ],
    ),
];

const LIBRARIES: &str = r#"
[package.metadata.offload.libs]
workloads = { files = ["kernels/*.c", "kernels/*.cpp"], archs = ["cpu"] }
vector_math = { files = ["vector-math/wave.c"], archs = ["cpu"], vector-math = true }"#;

pub(crate) static PROJECT: LazyLock<Project> = LazyLock::new(|| {
    // Rayon is no dependency of the workspace, so Cargo may have to fetch it.
    let project = Project::new("bench-workloads")
        .profile(Profile::Release)
        .env("CARGO_NET_OFFLINE", "false");
    project
        .manifest(&format!("rayon = \"1\"{LIBRARIES}"))
        .build_script("offload_build::from_manifest();")
        .copy("benches/workloads", "")
        .copy("examples/heat/kernels", "kernels");
    project.build().ok();
    let kernels = project.dir().join("kernels").read_dir().unwrap();
    let mut sources = Vec::from_iter(kernels.map(|entry| entry.unwrap().path()));
    sources.retain(|path| path.extension().is_some_and(|extension| extension != "hpp"));
    for (name, [plain, vector_math]) in DRIVERS {
        let clang = |flags: &str| {
            let mut clang = driver::command("cpu");
            clang.current_dir(project.dir());
            clang.args(flags.split_whitespace());
            clang
        };
        run(clang(vector_math).args(["-c", "vector-math/wave.c"])).ok();
        let rest = ["main.c", "wave.o", "-lm", "-lstdc++", "-o", name];
        run(clang(plain).args(&sources).args(rest)).ok();
    }
    project
});

pub(crate) fn stream() {
    let parts = ["copy", "scale", "add", "triad", "dot"]
        .map(|kernel| format!("STREAM {kernel}, 2^24 doubles"));
    measure("stream", 1 << 24, 8, &parts);
}

pub(crate) fn elementwise() {
    for (kernel, what) in [
        ("polynomial", "a polynomial"),
        ("wave", "expf and sinf, with vector_math"),
        ("cross-file", "a call across files"),
    ] {
        measure(kernel, 1 << 18, 500, &[format!("{what}, 2^18 floats")]);
    }
}

pub(crate) fn launches() {
    measure("small", 64, 30, &["1,000 calls on 64 floats".to_owned()]);
}

pub(crate) fn heat() {
    for (width, repeats) in [(160, 40), (1024, 4)] {
        measure(
            "heat",
            width,
            repeats,
            &[format!("heat, 100 steps on {width} x {width}")],
        );
    }
}

fn measure(workload: &str, size: usize, repeats: usize, parts: &[String]) {
    let in_rust = |side| {
        let mut program = PROJECT.program();
        program.arg(side);
        (side, program)
    };
    let in_c = |(name, _)| {
        let mut program = Project::command(PROJECT.dir().join(name));
        program.env("OMP_TARGET_OFFLOAD", "mandatory");
        (name, program)
    };
    let mut sides = vec![in_rust("offload")];
    sides.extend(DRIVERS.map(in_c));
    sides.push(in_rust("rayon"));
    for (_, program) in &mut sides {
        program.args([workload, &size.to_string(), &repeats.to_string()]);
    }
    compare_programs(&mut sides, parts);
}

/// Runs the programs in turn, and compares the first with the others. Each prints the seconds of
/// every part, and a checksum. As a process of its own, it has no idle threads spinning beside it.
pub(crate) fn compare_programs(sides: &mut [(&str, Command)], parts: &[String]) {
    let mut rounds = Vec::new();
    for _ in 0..=ROUNDS {
        let round = Vec::from_iter(sides.iter_mut().map(|(_, program)| numbers(program)));
        let checksums = Vec::from_iter(round.iter().map(|numbers| numbers[parts.len()]));
        let agrees = |checksum: &f64| (checksum / checksums[0] - 1.0).abs() < 1e-6;
        assert!(
            checksums.iter().all(agrees),
            "{parts:?} gave different results: {checksums:?}"
        );
        rounds.push(round);
    }
    for (part, what) in parts.iter().enumerate() {
        let samples = |side: usize| {
            let mut rounds = rounds.iter();
            move || Duration::from_secs_f64(rounds.next().unwrap()[side][part])
        };
        for (side, (peer, _)) in sides.iter().enumerate().skip(1) {
            compare(what, peer, ROUNDS, samples(0), samples(side));
        }
    }
}

pub(crate) fn numbers(program: &mut Command) -> Vec<f64> {
    Vec::from_iter(
        run(program)
            .ok()
            .stdout
            .lines()
            .map(|line| line.parse().unwrap()),
    )
}
