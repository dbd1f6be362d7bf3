//! `compile_commands.json`, as each tool writes it and as it goes wrong.

use offload_tests::{Project, Script, run};
use std::sync::LazyLock;

const REGION: &str = "int NAME(void) {\n  int value = 0;\n#pragma omp target map(from : value)\n  value = VALUE;\n  return value;\n}\n";

/// Meson's, Bear's, and CMake's for GCC with a response file, in a file that Windows has saved.
const DATABASE: &str = r#"[
{ "directory": "PACKAGE/build", "file": "../my src/a.c", "output": "a.p/a.o",
  "command": "ccache cc -Ia.p -I../include -DNAME=first '-DVALUE=(BASE + ONE)' -include base.h -include pch.h --coverage -O2 -Werror -MD -MQ a.o -MF a.d -o a.o -c '../my src/a.c'" },
{ "directory": "PACKAGE/build", "file": "../pch/pch.h", "command": "cc -x c-header -o a.p/pch.h.gch -c ../pch/pch.h" },
{ "directory": "..", "file": "my src/a.c",
  "arguments": ["clang", "-fopenmp", "-fopenmp-targets=nvptx64", "-Xopenmp-target", "-march=sm_60", "-DNAME=second", "-D", "VALUE=sizeof \"a b\" * ONE", "-include-pch", "b.p/pch.h.pch", "-c", "my src/a.c", "-lm"] },
{ "directory": "PACKAGE/build", "file": "PACKAGE/my src/b.c",
  "command": "/usr/bin/g++ @flags.rsp -fopenmp -foffload=nvptx-none -fconserve-stack -ipo -Wno-maybe-uninitialized -o b.o -c \"PACKAGE/my src/b.c\"" },
{ "directory": "PACKAGE", "file": "tests/gone.f90", "command": "gfortran -c tests/gone.f90" }
]"#;

const MAIN: &str = r#"
offload_runtime::include_kernels!("k");
fn main() {
    let values = || unsafe { [sys::first(), sys::second(), sys::third()] };
    println!("{:?}", offload_runtime::Device::best().unwrap().run(values).unwrap());
}"#;

const BUILD: &str = r#"
    use offload_build::CompileCommands;
    let (mut build, wrong) = (Build::new(), CompileCommands::new("wrong.json"));
    match &*case {
        "" => return offload_build::from_manifest(),
        "absent" => build.compile_commands("out/compile_commands.json"),
        "only" => build.compile_commands(wrong.only("source/*.c")),
        "except" => build.compile_commands(wrong.except("*.c")),
        "no main" => build.compile_commands(wrong).main_as("run"),
        "no feature" => build.compile_commands(wrong).header("include/base.h"),
        "marks" => build.compile_commands(wrong).marks("marks.h"),
        _ => build.compile_commands(wrong),
    }
    .arch("cpu")
    .compile("k");"#;

static PROJECT: LazyLock<(Project, Script)> = LazyLock::new(|| {
    let project = Project::new("databases").env("OFFLOAD_ARCH", "cpu");
    let database = DATABASE.replace("PACKAGE", project.dir().to_str().unwrap());
    let cxx = format!("extern \"C\" {REGION} void forgotten(int) {{}}");
    project
        .manifest("[package.metadata.offload.libs.k]\ncompile-commands = { path = 'build', except = 'tests' }")
        .write("build/compile_commands.json", format!("\u{feff}{}", database.replace('\n', "\r\n")))
        .write("build/flags.rsp", "-DNAME=third\r\n\"-DVALUE=sizeof('c')\"\r\n")
        .write("include/base.h", "#define BASE 40\n")
        .write("pch/pch.h", "#define ONE 1\n")
        .write("my src/a.c", REGION)
        .write("my src/b.c", cxx)
        .write("one.c", "int twice(int n) { return 2 * n; }\n")
        .write("two.c", "int twice(int n) { return n + n; }\n")
        .write("marks.h", "#include <offload.h>\nOFFLOAD_SAFE int twice(long n);\n")
        .write("src/main.rs", MAIN);
    let script = Script::new(&project, BUILD);
    (project, script)
});

#[test]
fn each_source_gets_its_own_flags_from_any_tool() {
    let project = &PROJECT.0;
    let build = project.build().ok().says(&[
        "flags of the project's, so they are left out: -fconserve-stack -ipo\n",
        "functions with C++ linkage are left out of `sys`: `forgotten`",
    ]);
    assert_eq!(build.stderr.matches("warning: ").count(), 4, "{build}");
    let outcome = run(project.program().env("LIBOMPTARGET_INFO", "16")).ok();
    assert_eq!(outcome.stdout, "[41, 4, 1]\n");
    assert_eq!(outcome.stderr.matches("Launching kernel").count(), 3);

    let path = project.dir().join("build/compile_commands.json");
    let database = std::fs::read_to_string(&path).unwrap();
    std::fs::write(path, database.replace("BASE + ONE", "BASE + 2")).unwrap();
    assert_eq!(project.run(&[]).ok().stdout, "[42, 4, 1]\n");
    project.write("build/flags.rsp", "-DNAME=third -DVALUE=7");
    assert_eq!(project.run(&[]).ok().stdout, "[42, 4, 7]\n");
    project.write("my src/meson.build", "");
    let stale = "my src/meson.build is newer than build/compile_commands.json";
    project.build().ok().says(&[stale]);
}

#[test]
fn a_wrong_database_is_an_error_with_its_place() {
    let (project, script) = &*PROJECT;
    let entry = |file: &str, more: &str| {
        format!(r#"{{"directory": ".", "file": "{file}", "command": "cc {more} -c {file}"}}"#)
    };
    let after_one = |second: &str| format!("[\n{},\n{second}\n]", entry("one.c", ""));
    let one = format!("[{}]", entry("one.c", ""));
    let cases = [
        ("absent", String::new()),
        ("empty file", String::new()),
        ("empty list", "[]\n".into()),
        ("not a list", entry("one.c", "")),
        ("cut short", after_one("{\"directory\": \".\",")),
        ("no file", after_one("{\n\"directory\": \".\"}")),
        (
            "no command",
            after_one(r#"{"directory": ".", "file": "two.c"}"#),
        ),
        ("open quote", after_one(&entry("two.c", "'-DA"))),
        ("missing source", after_one(&entry("three.c", ""))),
        ("fortran", after_one(&entry("solver.F90", ""))),
        ("two definitions", after_one(&entry("two.c", ""))),
        ("compiled twice", after_one(&entry("one.c", "-DSHARED"))),
        ("only", one.clone()),
        ("except", one.clone()),
        ("no main", one.clone()),
        ("no feature", one.clone()),
        ("marks", one),
    ];
    let error = |(case, text): (&str, String)| {
        project.write("wrong.json", text);
        format!(
            "# {case}\n{}\n",
            script.run(project, case, &[]).failed().stderr
        )
    };
    insta::assert_snapshot!(cases.map(error).concat());
}
