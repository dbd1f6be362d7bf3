//! What the builder's settings, Cargo's profile and the environment do, and how mistakes are told.

use offload_tests::{LLVMS, Profile, Project, Script, llvm, run};
use std::fs;
use std::os::unix::fs::PermissionsExt;

/// Reports, for each side, which of some macros were defined.
const PROBE: &str = "\u{feff}#include <omp.h>\r\n#include \"héader, #1.h\"\r\n\
    static int macros(void) {\r\n  int unused, bits = FROM_HEADER + sizeof(TEXT) * 1000000;\r\n\
    #ifdef __AVX2__\r\n bits += 1;\r\n#endif\r\n\
    #ifdef __FMA__\r\n bits += 2;\r\n#endif\r\n\
    #ifdef HOST\r\n bits += 10;\r\n#endif\r\n\
    #ifdef DEVICE\r\n bits += 20;\r\n#endif\r\n\
    #if __STDC_VERSION__ == 199901L\r\n bits += 100;\r\n#endif\r\n\
    #ifdef __OPTIMIZE__\r\n bits += 1000;\r\n#endif\r\n\
    return bits + FROM_CFLAGS; }\r\n\
    int on_host(void) { return macros(); }\r\n\
    int on_device(void) {\r\n int bits = 0;\r\n#pragma omp target map(from : bits)\r\n bits = omp_is_initial_device() ? -1 : macros();\r\n return bits; }\r\n";

#[test]
fn flags_reach_the_sides_that_they_should_in_a_folder_with_an_awkward_name() {
    let project = Project::in_folder("settings-flags", "sé tings, a=b $x");
    project
        .write("my kernels/-prøbe, 1.c", PROBE)
        .write("in clude/héader, #1.h", "#define FROM_HEADER 10000\r\n");
    project.write("my kernels/standard.cpp", "static_assert(__cplusplus == 202002L && FROM_CXXFLAGS);\n#ifdef FROM_CFLAGS\n#error\n#endif\n");
    project.build_script(
        r#"Build::new().files(["my kernels/-prøbe, 1.c", "my kernels/standard.cpp"]).include("in clude").define("TEXT", "\"a $b\\\"\"")
            .std("c99").std("c++20").host_flag("-DHOST").device_flag("-DDEVICE").flag("-mavx2").compile("probe");"#,
    );
    let main = r#"mod probe { offload_runtime::include_kernels!("probe"); }
        fn main() { offload_runtime::Device::cpu().unwrap().run(|| unsafe { println!("{} {}", probe::sys::on_host(), probe::sys::on_device()) }).unwrap() }"#;
    project.write("src/main.rs", main);
    let project = project
        .env("CFLAGS", "-DFROM_CFLAGS=1 -Wall -flto -fcf-protection -g")
        .env("CXXFLAGS", "-DFROM_CXXFLAGS");
    let project = project.env(
        "CFLAGS_x86_64_unknown_linux_gnu",
        "-UFROM_CFLAGS -DFROM_CFLAGS=100000",
    );

    let everywhere = project.env("OFFLOAD_ARCH", "sm_80,sm_90,gfx90a,cpu");
    assert_eq!(everywhere.run(&[]).ok().stdout, "6110111 6110121\n");
    let build = everywhere.build();
    assert_eq!(
        build
            .stderr
            .matches("warning: unused variable 'unused'")
            .count(),
        1,
        "{build}"
    );

    let project = project
        .llvm(LLVMS[1])
        .profile(Profile::Release)
        .env("OFFLOAD_ARCH", "cpu")
        .env("HOST_CFLAGS", "-march=x86-64-v3");
    assert_eq!(project.run(&[]).ok().stdout, "6111113 6111123\n");
}

const CASES: &str = r#"
    let mut build = Build::new();
    build.arch("cpu");
    let name = match &*case {
        "" => return,
        "no-sources" => "k",
        "bad-name" => "a/b",
        "misspelt-file" => { build.file("kernel/good.c"); "k" }
        "glob" => { build.file("kernels/*.c"); "k" }
        "header" => { build.file("kernels/a.h"); "k" }
        "conflicting-flag" => { build.file("kernels/good.c").flag("--offload-arch=sm_90"); "k" }
        "twice" => { build.file("kernels/good.c").compile("k"); "k" }
        "recovered" => return println!("cargo::warning={}", build.file("kernels/syntax.c").try_compile("k").unwrap_err().to_string().lines().count()),
        "for-docs" => { build.file("kernels/good.c").saved_bindings("src/saved.rs"); "k" }
        file => { build.file(format!("kernels/{file}")); "k" }
    };
    build.compile(name);
"#;

fn project_with_cases(name: &str) -> (Project, Script) {
    let project = Project::new(name);
    let region = |body: &str| {
        format!(
            "int run(void) {{\n  int x = 0;\n#pragma omp target map(from : x)\n  x = {body};\n  return x;\n}}\n"
        )
    };
    project
        .write("src/main.rs", "fn main() {}")
        .write("kernels/a.h", "")
        .write("kernels/good.c", format!("/// Runs.\n{}", region("1")));
    project.write("kernels/syntax.c", region("1 +")).write(
        "kernels/undefined.cpp",
        format!("int helper(int);\n{}", region("helper(1)")),
    );
    project.write(
        "kernels/math.c",
        format!("#include <math.h>\n{}", region("sin(x)")),
    );
    project.write(
        "kernels/one-sided.c",
        format!("#ifndef __NVPTX__\n{}#endif\n", region("1")),
    );
    project.write("kernels/avx.c", format!("#if defined __AVX2__ == defined __NVPTX__ || defined __BMI__ == defined __NVPTX__\n#error\n#endif\n{}", region("1")));
    project.write(
        "kernels/ordered.c",
        region("__atomic_load_n(&x, __ATOMIC_SEQ_CST)"),
    );
    let script = Script::new(&project, CASES);
    (project, script)
}

#[test]
fn mistakes_are_errors_with_a_cause_and_a_fix() {
    let (project, script) = project_with_cases("settings-errors");
    let cuda = project.dir().join("cuda");
    let real = offload_toolchain::Cuda::find(&llvm(LLVMS[0])).unwrap();
    // One says that it is too new. The other says that it is not, and writes a cubin that is.
    let patched = format!(
        "[ $1 = --version ] && echo release 12.9 && exit\n[ $1 = --help ] && exec {0:?} $1\n{0:?} \"$@\" && printf '\\10' | dd of=sm_90/image bs=1 seek=8 conv=notrunc status=none",
        real.ptxas
    );
    for (version, body) in [("13", "echo release 13.0, V13.0.48"), ("12", &patched)] {
        project.write(
            &format!("cuda{version}/bin/ptxas"),
            format!("#!/bin/sh\n{body}\n"),
        );
        project.write(
            &format!("cuda{version}/nvvm/libdevice/libdevice.10.bc"),
            fs::read(&real.libdevice).unwrap(),
        );
        fs::set_permissions(
            project.dir().join(format!("cuda{version}/bin/ptxas")),
            fs::Permissions::from_mode(0o755),
        )
        .unwrap();
    }
    let [cuda, cuda_12, cuda_13] =
        ["", "12", "13"].map(|version| format!("{}{version}", cuda.display()));
    let arch = |list| ("OFFLOAD_ARCH", list);
    let cases: &[(&str, &[(&str, &str)])] = &[
        ("no-sources", &[]),
        ("bad-name", &[]),
        ("misspelt-file", &[]),
        ("glob", &[]),
        ("header", &[]),
        ("conflicting-flag", &[]),
        ("twice", &[]),
        ("syntax.c", &[]),
        ("undefined.cpp", &[]),
        ("undefined.cpp", &[arch("sm_90")]),
        ("undefined.cpp", &[arch("gfx90a")]),
        ("one-sided.c", &[arch("sm_90")]),
        ("math.c", &[arch("gfx942"), ("XDG_DATA_HOME", &cuda)]),
        ("good.c", &[("CFLAGS", "-save-temps")]),
        ("good.c", &[arch("sm90,cpu")]),
        ("good.c", &[arch("sm_100")]),
        ("good.c", &[arch("sm_90"), ("OFFLOAD_CUDA", &cuda)]),
        ("good.c", &[arch("sm_90"), ("OFFLOAD_CUDA", &cuda_13)]),
        ("good.c", &[arch("sm_90"), ("OFFLOAD_CUDA", &cuda_12)]),
        ("good.c", &[("TARGET", "wasm32-unknown-unknown")]),
        ("good.c", &[("DEP_OFFLOAD_RUNTIME_VERSION", "")]),
        ("good.c", &[("OFFLOAD_CACHE", "relative")]),
        ("good.c", &[("DOCS_RS", "1")]),
    ];
    let errors = cases.iter().map(|(case, variables)| {
        script
            .run(&project, case, variables)
            .failed()
            .stderr
            .trim()
            .to_owned()
    });
    let errors = Vec::from_iter(errors)
        .join("\n\n")
        .replace(llvm(LLVMS[0]).prefix.to_str().unwrap(), "$LLVM");
    insta::assert_snapshot!(errors);

    script.run(&project, "recovered", &[]).ok().says(&[
        "cargo::warning=5",
        "rerun-if-changed=$PACKAGE/kernels/syntax.c",
    ]);
    script
        .run(&project, "ordered.c", &[arch("sm_90")])
        .failed()
        .says(&[
            "the region in `run` at line 3 in kernels/ordered.c has an operation",
            "help: use `relaxed` atomics",
        ]);
    // A toolkit that cannot be used is passed over, unless it was asked for by name.
    script
        .run(
            &project,
            "good.c",
            &[arch("sm_90"), ("CUDA_HOME", &cuda_13)],
        )
        .ok();
    script
        .run(
            &project,
            "avx.c",
            &[
                arch("sm_90,cpu"),
                ("CARGO_ENCODED_RUSTFLAGS", "-C\x1ftarget-cpu=haswell"),
            ],
        )
        .ok();
    script
        .run(
            &project,
            "avx.c",
            &[
                arch("sm_90,cpu"),
                ("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+avx2,+bmi1"),
            ],
        )
        .ok();
    script.run(&project, "avx.c", &[]).failed();
}

#[test]
fn the_toolchain_is_checked_before_anything_is_built() {
    let project = Project::new("settings-toolchain");
    project
        .write("src/main.rs", "fn main() {}")
        .write("kernel.c", "")
        .build_script(r#"Build::new().file("kernel.c").compile("k");"#);
    let broken = project.dir().join("llvm");
    let link = |major, tool: &str| {
        fs::create_dir_all(broken.join("bin")).unwrap();
        std::os::unix::fs::symlink(llvm(major).program(tool), broken.join("bin").join(tool))
            .unwrap();
    };
    // A target folder of its own, since each of these runs offload-sys's build script again.
    let with = |llvm: &str| {
        run(project
            .cargo("build")
            .args(["-p", "offload-sys", "--target-dir"])
            .arg(offload_tests::scratch().join("toolchain"))
            .env("OFFLOAD_LLVM", llvm))
        .failed()
    };
    with("14").says(&["LLVM 14 is too old", "OFFLOAD_LLVM=14"]);
    with("99").says(&[
        "cannot find LLVM 99",
        "found LLVM 19.",
        "apt-get install clang-99",
    ]);
    with("/nowhere").says(&["there is no LLVM at /nowhere"]);
    link(LLVMS[0], "clang");
    with(broken.to_str().unwrap()).says(&[
        "is incomplete",
        "bin/ld.lld is missing (package lld-19)",
        "libomptarget.so.19.1 is missing (package libomp-19-dev)",
    ]);
    link(LLVMS[1], "opt");
    with(broken.to_str().unwrap())
        .says(&["are from different LLVM versions", "opt is version 22."]);
    project
        .llvm(LLVMS[1])
        .env("OFFLOAD_ARCH", "sm_90")
        .build()
        .failed()
        .says(&[
            "LLVM 22 has no OpenMP device runtime for sm_90",
            "OFFLOAD_LLVM=portable",
        ]);
}

#[test]
fn editors_and_docs_rs_get_what_they_need() {
    let (project, script) = project_with_cases("settings-tools");
    script
        .run(&project, "for-docs", &[])
        .ok()
        .says(&["src/saved.rs does not match the bindings of `k`"]);
    script
        .run(&project, "for-docs", &[("OFFLOAD_SAVE_BINDINGS", "1")])
        .ok();
    assert!(
        !script
            .run(
                &project,
                "for-docs",
                &[("OPT_LEVEL", "3"), ("CARGO_PKG_VERSION", "2.0.0")]
            )
            .ok()
            .stdout
            .contains("warning")
    );

    let database = project.dir().join("compile_commands.json");
    let variables = [
        ("OFFLOAD_COMPILE_COMMANDS", project.dir().to_str().unwrap()),
        ("CFLAGS", "-DQUOTED=\"a\\b\""),
    ];
    script.run(&project, "math.c", &variables).ok();
    script.run(&project, "good.c", &variables).ok();
    let entries: Vec<serde_json::Value> =
        serde_json::from_str(&fs::read_to_string(&database).unwrap()).unwrap();
    assert_eq!(
        Vec::from_iter(entries.iter().map(|entry| &entry["file"])),
        ["kernels/good.c"]
    );
    // clang-check reads the database as clangd does, and needs `-fopenmp` to see this mistake.
    project.write("kernels/good.c", "#include <offload.h>\n#include <omp.h>\nvoid f(void) {\n#pragma omp target map(absent)\n;\n}\n");
    let check = run(Project::command(llvm(LLVMS[0]).program("clang-check"))
        .arg(project.dir().join("kernels/good.c")));
    assert_eq!(
        check
            .says(&["undeclared identifier 'absent'"])
            .stderr
            .matches("error:")
            .count(),
        1
    );
    fs::write(&database, "[{\"by\": \"cmake\"}]").unwrap();
    script
        .run(&project, "math.c", &variables)
        .failed()
        .says(&["another tool wrote it"]);

    project.build_script(r#"Build::new().file("kernels/math.c").saved_bindings("src/saved.rs").arch("sm_90").compile("k");"#);
    project.write("src/main.rs", "pub mod k { offload_runtime::include_kernels!(\"k\"); }\nfn main() { unsafe { k::sys::run() }; }");
    let checking = project.env("OFFLOAD_CHECK", "1");
    run(&mut checking.cargo("check")).ok();
    checking
        .build()
        .failed()
        .says(&["OFFLOAD_CHECK_is_set_so_no_kernels_were_built"]);

    let target_dir = offload_tests::scratch().join("toolchain");
    run(project
        .cargo("doc")
        .args(["--no-deps", "--target-dir"])
        .arg(&target_dir)
        .env("DOCS_RS", "1")
        .env("OFFLOAD_LLVM", "/nowhere"))
    .ok();
    assert!(
        fs::read_to_string(target_dir.join("doc/settings_tools/k/sys/fn.run.html"))
            .unwrap()
            .contains("Runs.")
    );
}

#[test]
fn unified_shared_memory_works_and_a_mix_is_reported() {
    let project = Project::new("settings-requires");
    let source = "#ifdef SHARED\n#pragma omp requires unified_shared_memory\n#endif\n#include <omp.h>\nint global = 1;\n#pragma omp declare target(global)\n\
                  int run(void) {\n int x = 0;\n global = 5;\n#pragma omp target map(to : x)\n x = omp_is_initial_device() ? -1 : global;\n return x; }";
    project.write("kernel.c", source).write("src/main.rs", r#"mod k { offload_runtime::include_kernels!("shared"); } fn main() { println!("{}", unsafe { k::sys::run() }) }"#);
    let shared =
        r#"Build::new().file("kernel.c").arch("cpu").define("SHARED", None).compile("shared");"#;
    project.build_script(shared);
    for major in LLVMS {
        let outcome = project.llvm(major).run(&[]).ok();
        assert_eq!((&*outcome.stdout, &*outcome.stderr), ("5\n", ""));
    }
    project.build_script(&format!(
        r#"{shared} Build::new().file("kernel.c").arch("cpu").compile("plain");"#
    ));
    project
        .run(&[])
        .ok()
        .says(&["`shared` requires unified_shared_memory, so `plain` no longer copies"]);
}

#[test]
fn settings_and_variables_mean_what_they_do_to_cc() {
    let project = Project::new("settings-cc");
    project
        .write("src/main.rs", "fn main() {}")
        .write("k.cpp", "extern \"C\" int *make() { return new int; }\n");
    project.write(
        "small.c",
        "#if !defined __OPTIMIZE_SIZE__ || !defined __CHAR_UNSIGNED__\n#error\n#endif\n\
         void f(void) {\n#ifdef WARN\nint unused;\n#endif\n}\n",
    );
    let script = Script::new(
        &project,
        r#"let mut build = Build::new();
        match &*case {
            "" => return,
            "c++" => build.file("k.cpp"),
            "two" => { Build::new().file("k.cpp").arch("cpu").compile("other"); build.file("k.cpp") }
            level => build.file("small.c").opt_level_str(level).flag_if_supported("-funsigned-char").flag_if_supported("-fno-such-flag"),
        };
        build.archs(["cpu", "sm_90"]).compile("k");"#,
    );
    let linked = |variables: &[(&str, &str)]| {
        let outcome = script.run(&project, "c++", variables).ok();
        let names = outcome.stdout.lines();
        let names =
            names.filter_map(|line| line.split_once("rustc-link-lib=")?.1.rsplit('=').next());
        Vec::from_iter(names.filter(|name| name.contains("++")).map(str::to_owned))
    };
    assert_eq!(linked(&[]), ["stdc++"]);
    assert_eq!(linked(&[("HOST_CXXSTDLIB", "c++")]), ["c++"]);
    let empty = script.run(&project, "c++", &[("CXXSTDLIB", "")]).ok();
    assert!(
        !empty.stdout.contains("++\n") && !empty.stdout.contains("=\n"),
        "{empty}"
    );

    let two = script.run(&project, "two", &[("CXXSTDLIB_STATIC", "1")]);
    assert_eq!(two.ok().stdout.matches("-bundle=stdc++").count(), 1);

    script.run(&project, "z", &[]).ok();
    script
        .run(&project, "z", &[("CFLAGS", "-Wlogical-op")])
        .ok();
    let preprocessed = script.run(&project, "z", &[("CPPFLAGS", "-DWARN")]);
    preprocessed.ok().says(&["unused variable 'unused'"]);
    let unclosed = [("CC_SHELL_ESCAPED_FLAGS", "1"), ("CFLAGS", "-DA=\"x")];
    let outcome = script.run(&project, "z", &unclosed).failed();
    outcome.says(&["CFLAGS has a quote that is not closed"]);
    script
        .run(&project, "fastest", &[])
        .failed()
        .says(&["fastest"]);
    let old_runtime = [("DEP_OFFLOAD_RUNTIME_INTERFACE", "0")];
    let outcome = script.run(&project, "z", &old_runtime).failed();
    outcome.says(&["offload-runtime is too old", "cargo update offload-runtime"]);
}
