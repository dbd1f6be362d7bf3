//! `compile()` with its bindings, in the unoptimised build script that Cargo makes, beside the
//! driver's compile and link.

use crate::driver;
use crate::measure::{compare, compare_memory, peak_memory, time};
use offload_tests::{Profile, Project, Script};
use std::cell::Cell;
use std::fs;
use std::process::Command;
use std::time::Duration;

const ROUNDS: usize = 15;
const THREE_GPUS: &str = "sm_80,sm_86,sm_90";

/// Three kernels with safe wrappers. One calls a function of the first file.
fn source(file: usize, version: usize) -> String {
    let weight = if file == 0 {
        "float weight(float x) { return x * x * (3 - 2 * x); }"
    } else {
        "float weight(float x);"
    };
    format!(
        "#include <math.h>
#include <offload.h>
#include <stddef.h>
#pragma omp begin declare target
{weight}
#pragma omp end declare target
OFFLOAD_SAFE void axpy_{file}(OFFLOAD_INFER size_t n, float a, const float *x, float *y) {{
#pragma omp target teams distribute parallel for map(to : x[0 : n]) map(tofrom : y[0 : n])
  for (size_t i = 0; i < n; i++) y[i] += a * weight(x[i]) + {version};
}}
OFFLOAD_SAFE double norm_{file}(OFFLOAD_INFER size_t n, const double *x) {{
  double sum = 0;
#pragma omp target teams distribute parallel for map(to : x[0 : n]) reduction(+ : sum)
  for (size_t i = 0; i < n; i++) sum += x[i] * x[i];
  return sqrt(sum);
}}
OFFLOAD_SAFE void wave_{file}(OFFLOAD_INFER size_t n, const float *x, float *y) {{
#pragma omp target teams distribute parallel for map(to : x[0 : n]) map(from : y[0 : n])
  for (size_t i = 0; i < n; i++) y[i] = expf(-x[i]) * {file} + x[i];
}}
"
    )
}

/// One region, each line of which copies a pointer and calls a function.
fn long_function(mark: &str) -> String {
    let line = |k| format!("const float *p{k} = x + i % {k}; y[i] += fmaxf(*p{k}, x[n - 1]);\n");
    format!(
        "#include <math.h>
#include <offload.h>
{mark} void f(int n, const float *x, float *y) {{
#pragma omp target teams distribute parallel for map(to : x[0 : n]) map(y[0 : n])
  for (int i = 0; i < n; i++) {{ {} }}
}}",
        String::from_iter((1..=2000).map(line))
    )
}

struct Bench {
    project: Project,
    script: Script,
    jobs: usize,
    jobserver: jobserver::Client,
    version: Cell<usize>,
}

impl Bench {
    fn new() -> Self {
        let project = Project::new("bench-builds").profile(Profile::Release);
        project.write("src/main.rs", "fn main() {}");
        for file in 0..80 {
            project.write(&format!("kernels/{file}.c"), source(file, 0));
        }
        let body = r#"if let Ok(count) = case.parse() {
            let mut build = Build::new();
            if let Ok(level) = std::env::var("ONLY_LEVEL") {
                build.cpu_levels([level]);
            }
            build.files((0..count).map(|file: u32| format!("kernels/{file}.c"))).compile("k")
        }"#;
        let script = Script::new(&project, body);
        let jobs = std::thread::available_parallelism().unwrap().get();
        Self {
            project,
            script,
            jobs,
            jobserver: jobserver::Client::new(jobs - 1).unwrap(),
            version: Cell::new(0),
        }
    }

    fn clean(&self) -> &Self {
        let _ = fs::remove_dir_all(self.project.dir().join("out"));
        fs::create_dir(self.project.dir().join("out")).unwrap();
        self
    }

    fn edit(&self) -> &Self {
        self.version.set(self.version.get() + 1);
        self.touch()
    }

    fn touch(&self) -> &Self {
        self.project
            .write("kernels/3.c", source(3, self.version.get()));
        // A file that was written in the same tick of the clock might still be changing.
        std::thread::sleep(Duration::from_millis(20));
        self
    }

    fn offload(&self, files: usize, archs: &str) -> Command {
        let mut script = self.script.command(
            &files.to_string(),
            self.project.dir(),
            &self.project.dir().join("out"),
        );
        script
            .env("OFFLOAD_ARCH", archs)
            .env("NUM_JOBS", self.jobs.to_string());
        // As under Cargo, the script has one job by running, and the jobserver has the others.
        self.jobserver.configure(&mut script);
        script
    }

    /// For `cpu` alone, in one version, as the driver builds it.
    fn one_version(&self, files: usize) -> Command {
        let mut script = self.offload(files, "cpu");
        script.env("ONLY_LEVEL", "x86-64");
        script
    }

    /// The driver's eight compiles and its link, as a file for ninja.
    fn ninja(&self, archs: &str, jobs: usize) -> Command {
        let lto = if archs == "cpu" { "" } else { "-foffload-lto" };
        let clang = shlex::try_join(driver::command_line(archs).iter().map(String::as_str))
            .unwrap()
            .replace('$', "$$");
        let mut rules = format!(
            "builddir = out\nrule compile\n command = {clang} {lto} -c $in -o $out\nrule link\n command = {clang} {lto} -shared $in -lm -o $out\n"
        );
        rules.extend((0..8).map(|file| format!("build out/{file}.o: compile kernels/{file}.c\n")));
        rules += &format!(
            "build out/k.so: link {}\n",
            Vec::from_iter((0..8).map(|file| format!("out/{file}.o"))).join(" ")
        );
        self.project.write("build.ninja", rules);
        let mut ninja = Project::command("ninja");
        ninja
            .current_dir(self.project.dir())
            .arg(format!("-j{jobs}"));
        ninja
    }
}

fn timed(mut command: Command) -> Duration {
    time(|| offload_tests::run(&mut command).ok())
}

pub(crate) fn run() {
    let bench = Bench::new();
    let cold = |files, archs| timed(bench.clean().offload(files, archs));
    let parallel = format!("driver under ninja -j{}", bench.jobs);
    let one_version = || timed(bench.clean().one_version(8));
    let builds: [(_, _, _, &dyn Fn() -> Duration); 3] = [
        ("8 files, cold, one version", "cpu", ROUNDS, &one_version),
        ("8 files, cold, default versions", "cpu", ROUNDS, &|| {
            cold(8, "cpu")
        }),
        (
            "8 files, cold, 3 GPUs (driver with LTO)",
            THREE_GPUS,
            3,
            &|| cold(8, THREE_GPUS),
        ),
    ];
    for (what, archs, rounds, ours) in builds {
        for (peer, jobs) in [("serial driver", 1), (&parallel, bench.jobs)] {
            compare(what, peer, rounds, ours, || {
                timed(bench.clean().ninja(archs, jobs))
            });
        }
    }
    let edits: [(_, &dyn Fn() -> Command); 2] = [
        ("one version", &|| bench.edit().one_version(8)),
        ("default versions", &|| bench.edit().offload(8, "cpu")),
    ];
    for (what, ours) in edits {
        bench.clean();
        compare(
            &format!("8 files, one edited, {what}"),
            "driver's compile and link",
            ROUNDS,
            || timed(ours()),
            || timed(bench.ninja("cpu", 1)),
        );
    }
    compare(
        "8 files, one touched",
        "our cold build",
        ROUNDS,
        || timed(bench.touch().offload(8, "cpu")),
        || cold(8, "cpu"),
    );
}

/// How a build grows with its input.
pub(crate) fn large() {
    let bench = Bench::new();
    let cold = |files, archs| timed(bench.clean().offload(files, archs));
    compare(
        "80 files, cold",
        "our 8 files",
        3,
        || cold(80, "cpu"),
        || cold(8, "cpu"),
    );
    let long = |mark| {
        bench.project.write("kernels/0.c", long_function(mark));
        cold(1, "cpu")
    };
    compare(
        "a marked region of 2,000 lines",
        "the same, unmarked",
        3,
        || long("OFFLOAD_SAFE"),
        || long(""),
    );
    bench.project.write("kernels/0.c", source(0, 0));
    let many = peak_memory(bench.clean().offload(80, "cpu"));
    let few = peak_memory(bench.clean().offload(8, "cpu"));
    compare_memory("80 files, peak memory", "our 8 files", many, few);
}

/// A user's first build, which also compiles this project's crates and their dependencies.
pub(crate) fn first_build() {
    let ours = Project::new("bench-first-build");
    ours.copy("examples/vector-add/kernels", "kernels")
        .copy("examples/vector-add/src", "src");
    ours.build_script(r#"Build::new().file("kernels/vector.c").compile("vector");"#);
    let peer = Project::new("bench-first-build-peer");
    peer.write("src/main.rs", "fn main() {}")
        .write("build.rs", "fn main() {}");
    peer.write("Cargo.toml", format!("[workspace]\n{}[package]\nname = \"peer\"\nedition = \"2024\"\n[build-dependencies]\ncc = \"1\"\nbindgen = \"0.73\"", Project::PROFILE));
    let from_nothing = |project: &Project| {
        let _ = fs::remove_dir_all(project.dir().join("target"));
        let mut cargo = project.cargo("build");
        cargo
            .args(["--target-dir", "target"])
            .env_remove("CARGO_NET_OFFLINE");
        timed(cargo)
    };
    compare(
        "first `cargo build` of vector add",
        "compiling cc and bindgen",
        3,
        || from_nothing(&ours),
        || from_nothing(&peer),
    );
}
