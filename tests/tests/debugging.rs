//! gdb, valgrind and llvm-cov on kernels, and the flags that instrument them.

use offload_tests::{Block, FakeGpus, LLVMS, Outcome, Project, Script, llvm, root, run};
use std::fs;
use std::path::Path;
use std::process::Command;

const KERNELS: &str = r#"#include <offload.h>
#include <omp.h>

OFFLOAD_SAFE void clamp(OFFLOAD_INFER long n, int limit, int *x) {
#pragma omp target teams distribute parallel for map(x[0 : n])
  for (long i = 0; i < n; i++) {
    int excess = x[i] - limit;
    if (excess > 0)
      x[i] -= excess;
    if (omp_is_initial_device())
      x[i] = -1;
  }
}

OFFLOAD_SAFE void peek(OFFLOAD_INFER long n, long at, int *x) {
#pragma omp target map(x[0 : n])
  x[0] = x[at];
}

const char *file(void) { return __FILE__; }
"#;

const MAIN: &str = r#"mod kernels { offload_runtime::include_kernels!("k"); }
fn main() {
    let device = offload_runtime::Device::best().unwrap();
    let mut x = vec![1, 2, 49, 4];
    kernels::clamp(&device, 7, &mut x).unwrap();
    println!("{x:?} from {:?}", unsafe { std::ffi::CStr::from_ptr(kernels::sys::file()) });
    if let Some(at) = std::env::args().nth(1) {
        kernels::peek(&device, at.parse().unwrap(), &mut x).unwrap();
    }
}"#;
const RESULT: &str = r#"[1, 2, 7, 4] from "kernels/clamp.c""#;

/// A workspace whose program is the member `crates/app`. `settings` continues a `Build`.
fn workspace(name: &str, settings: &str) -> Project {
    let project = Project::new(name);
    let members = "[workspace]\nresolver = \"3\"\nmembers = [\"crates/*\"]\n";
    let script = format!(
        r#"fn main() {{ offload_build::Build::new().file("kernels/clamp.c"){settings}.compile("k"); }}"#
    );
    project
        .write("Cargo.toml", members.to_owned() + Project::PROFILE)
        .write("crates/app/Cargo.toml", Project::package(name))
        .write("crates/app/build.rs", script)
        .write("crates/app/kernels/clamp.c", KERNELS)
        .write("crates/app/src/main.rs", MAIN);
    project.env("OFFLOAD_ARCH", "cpu")
}

/// The built program under a tool, in the workspace's root. A tool that hangs is ended.
fn under(tool: &[&str], project: &Project) -> Command {
    let (program, mut command) = (project.program(), Project::command("timeout"));
    let variables = program.get_envs();
    command
        .args(["--kill-after=5", "120"])
        .args(tool)
        .arg(program.get_program())
        .envs(variables.filter_map(|(name, value)| Some((name, value?))))
        .current_dir(project.dir());
    command
}

fn gdb<'a>(commands: &[&'a str]) -> Vec<&'a str> {
    let mut words = vec!["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off"];
    for command in ["set breakpoint pending on"].iter().chain(commands) {
        words.extend(["-ex", command]);
    }
    words
}

const SESSION: [&str; 8] = [
    "break clamp.c:9",
    "run",
    "info locals",
    "print x[i]",
    "backtrace",
    "list 7,7",
    "delete",
    "continue",
];

#[track_caller]
fn stopped_in_the_kernel(session: Outcome) -> Outcome {
    session.ok().says(&[
        "excess = 42",
        "\ni = 2\n",
        "$1 = 49",
        "in __omp_offloading_",
        "at kernels/clamp.c:9",
        "7\t    int excess = x[i] - limit;",
        RESULT,
        "exited normally",
    ])
}

#[test]
fn gdb_stops_in_a_kernel_of_a_member_and_reads_a_local() {
    let project = workspace("debugging-gdb", "");
    for project in LLVMS.map(|major| project.llvm(major)) {
        project.build().ok();
        stopped_in_the_kernel(run(&mut under(&gdb(&SESSION), &project)));
    }

    // Only `/tmp` itself is read-only, since the checkout may be in it.
    let script = r#"set -e; mount --rbind /tmp /tmp; mount -o remount,bind,ro /tmp; exec "$@""#;
    let unshare = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        script,
        "sh",
    ];
    let session = [&SESSION[..2], &["info symbol $pc"], &SESSION[2..]].concat();
    let tool = [&unshare[..], &gdb(&session)].concat();
    stopped_in_the_kernel(run(&mut under(&tool, &project))).says(&[".text of /proc/"]);
}

#[test]
fn gdb_runs_a_program_on_a_gpu() {
    let project = workspace("debugging-gpu", "").env("OFFLOAD_ARCH", "sm_90");
    project.emulated().build().ok();
    FakeGpus::h100()
        .compute(&mut under(&gdb(&["run"]), &project))
        .says(&[RESULT, "exited normally"]);
}

#[test]
fn gdb_stops_in_a_rust_crate() {
    let project = workspace("debugging-rust", r#".rust_crate("../maths")"#);
    let manifest = "[package]\nname = \"maths\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
    let code = r#"#![no_std]
#[unsafe(no_mangle)]
pub extern "C" fn above(value: i32, limit: i32) -> i32 {
    let difference = value.wrapping_sub(limit);
    difference.max(0)
}"#;
    let kernels = KERNELS.replace("x[i] - limit", "above(x[i], limit)");
    project
        .write("crates/maths/Cargo.toml", manifest)
        .write("crates/maths/src/lib.rs", code)
        .write(
            "crates/app/kernels/clamp.c",
            format!("#include <maths.rs.h>\n{kernels}"),
        )
        .build()
        .ok();
    let session = [
        "break crates/maths/src/lib.rs:5 if value == 49",
        "run",
        "info locals",
        "backtrace",
    ];
    run(&mut under(&gdb(&session), &project)).ok().says(&[
        "value=49, limit=7",
        "5\t    difference.max(0)",
        "difference = 42",
        "in __omp_offloading_",
    ]);
}

#[test]
fn valgrind_names_the_line_of_a_kernel() {
    let project = workspace("debugging-valgrind", "");
    project.build().ok();
    let page = fs::read_to_string(root().join("docs/debugging.md")).unwrap();
    let mut blocks = Block::all_in(&page).into_iter();
    let advice = blocks.find(|block| block.code.contains("Memcheck:"));
    project.write("glibc.supp", advice.unwrap().code);
    let tool = [
        "valgrind",
        "--error-exitcode=99",
        "--suppressions=glibc.supp",
    ];
    let valgrind = |at| {
        run(under(&tool, &project)
            .arg(at)
            .env("OMP_WAIT_POLICY", "passive"))
    };
    valgrind("3")
        .ok()
        .says(&[RESULT, "ERROR SUMMARY: 0 errors"]);
    valgrind("4").failed().says(&[
        "Invalid read of size 4",
        "(clamp.c:17)",
        "0 bytes after a block of size 16",
        "ERROR SUMMARY: 1 errors",
    ]);
}

const COVERAGE: &str = r#".device_flag("-fprofile-instr-generate").device_flag("-fcoverage-mapping").device_flag("-fprofile-update=atomic")"#;

#[test]
fn llvm_cov_counts_the_lines_of_a_region() {
    let project = workspace("debugging-coverage", COVERAGE);
    let helper = "static int above(int value, int limit) { return value - limit; }";
    let kernels = KERNELS.replacen("\n\n", &format!("\n{helper}\n"), 1);
    project.write(
        "crates/app/kernels/clamp.c",
        kernels.replace("x[i] - limit", "above(x[i], limit)"),
    );
    // A GPU's code would not link with the flags.
    let with_gpu = project.env("OFFLOAD_ARCH", "cpu,sm_90");
    for (major, project) in LLVMS.into_iter().zip([with_gpu, project]) {
        let project = project.llvm(major);
        let image = project.library_dir("k").join("cpu/image");
        let counts = project.dir().join(format!("counts-{major}"));
        run(project
            .program()
            .env("LLVM_PROFILE_FILE", counts.join("%m.profraw")))
        .ok()
        .says(&[RESULT]);
        let tool = |name| {
            let mut tool = Command::new(llvm(major).program(name));
            tool.current_dir(project.dir());
            tool
        };
        run(tool("llvm-profdata")
            .args(["merge", "-o", "k.profdata"])
            .arg(counts))
        .ok();
        run(tool("llvm-cov")
            .args([
                "show",
                "--show-instantiations=false",
                "--instr-profile=k.profdata",
            ])
            .arg(image))
        .ok()
        .says(&[
            " 3|      4|static int above",
            " 9|      1|      x[i] -= excess;",
            "11|      0|      x[i] = -1;",
        ]);
    }
}

#[test]
fn a_failed_check_traps_in_the_kernel() {
    let flags = r#".device_flag("-fsanitize=undefined").device_flag("-fsanitize-trap=all")"#;
    let project = workspace("debugging-trap", flags);
    project.run(&[]).ok().says(&[RESULT]);
    project.write("crates/app/src/main.rs", MAIN.replace("49", "i32::MIN"));
    project.build().ok();
    run(&mut under(&gdb(&["run"]), &project)).says(&["SIGILL", "at kernels/clamp.c:7"]);
}

/// A build script that takes its flags from `DEVICE` and `BOTH`.
fn script(name: &str) -> (Project, Script) {
    let project = Project::new(name);
    project
        .write("src/main.rs", "fn main() {}")
        .write("kernels/clamp.c", KERNELS);
    let body = r#"
        let words = |name| Vec::from_iter(std::env::var(name).unwrap_or_default().split_whitespace().map(String::from));
        let mut build = Build::new();
        build.file("kernels/clamp.c").arch("cpu").flags(words("BOTH"));
        for flag in words("DEVICE") { build.device_flag(flag); }
        if case == "shared" { build.share("kernels"); }
        build.compile("k");"#;
    let script = Script::new(&project, body);
    (project, script)
}

#[test]
fn a_device_flag_that_cannot_work_is_refused() {
    let (project, script) = script("debugging-refusals");
    project.write("flags.txt", "-fsanitize=address");
    let sanitize = "cargo offload sanitize -- cargo test";
    for (flags, help) in [
        ("-fsanitize=address", sanitize),
        ("-fsanitize=thread", sanitize),
        ("-fsanitize=memory", sanitize),
        ("-fsanitize=null,address -fsanitize-trap=all", sanitize),
        ("-fsanitize-coverage=trace-pc", sanitize),
        ("@flags.txt", sanitize),
        ("-fsanitize=undefined", "-fsanitize-trap=all"),
        (
            "-fsanitize=undefined -fsanitize-trap=null",
            "-fsanitize-trap=all",
        ),
        ("--coverage", "-fcoverage-mapping"),
        ("-fprofile-arcs", "-fcoverage-mapping"),
        ("-fprofile-generate", "-fcoverage-mapping"),
        ("-fprofile-use=k.profdata", "host_flag"),
        ("-pg", "cargo offload profile"),
    ] {
        let outcome = script.run(&project, "refused", &[("DEVICE", flags)]);
        outcome.failed().says(&["cannot be used", help]);
    }
    let outcome = script.run(
        &project,
        "shared",
        &[
            ("DEVICE", "-fprofile-instr-generate"),
            ("CARGO_MANIFEST_LINKS", "k"),
        ],
    );
    outcome.failed().says(&["leave `share` out"]);
}

#[test]
fn images_depend_on_their_own_flags_and_not_on_the_checkout() {
    let (project, script) = script("debugging-bytes");
    let build = |checkout: &str, variables: &[(&str, &str)]| {
        let [package, out_dir] = ["member", "out"].map(|dir| format!("{checkout}/{dir}"));
        project
            .write(&format!("{checkout}/Cargo.toml"), "[workspace]")
            .write(&format!("{package}/Cargo.toml"), "")
            .write(&format!("{package}/kernels/clamp.c"), KERNELS);
        let [package, out_dir] = [package, out_dir].map(|dir| project.dir().join(dir));
        let mut command = script.command("bytes", &package, &out_dir);
        run(command.envs(variables.iter().copied())).ok();
        out_dir.join("offload/k/cpu/image")
    };
    let same = |one: &Path, other: &Path| fs::read(one).unwrap() == fs::read(other).unwrap();
    let flags = "-fprofile-instr-generate -fcoverage-mapping";
    let counted = ["one", "some/other"].map(|dir| build(dir, &[("DEVICE", flags)]));
    assert!(same(&counted[0], &counted[1]));

    let plain = build("plain", &[]);
    let for_host = [("BOTH", flags), ("CFLAGS", "-fsanitize=address")];
    assert!(same(&plain, &build("host", &for_host)));

    let dwarf =
        |image: &Path| run(Command::new(llvm(LLVMS[0]).program("llvm-dwarfdump")).arg(image)).ok();
    dwarf(&plain).says(&["version = 0x0004", "(\"member\")"]);
    dwarf(&build("five", &[("BOTH", "-gdwarf-5")])).says(&["version = 0x0005"]);
}
