//! `cpu_levels` and `vector_math`.

use offload_image::binary::OffloadBinary;
use offload_image::{elf, fat};
use offload_tests::{LLVMS, Project, Script, run};
use std::fs;
use std::path::Path;

const BUILD: &str = r#"
    let optimised = |files: &[&str]| {
        let mut build = Build::new();
        build.files(files.iter().map(|name| format!("src/{name}.c"))).arch("cpu").opt_level(3);
        build
    };
    let (mut one, mut one_with_math) = (optimised(&["math"]), optimised(&["math"]));
    one_with_math.vector_math(true);
    let build = match &*case {
        "" => {
            optimised(&["sums", "take"]).cpu_levels(["x86-64-v2", "x86-64-v4", "x86-64-v3"]).compile("linked");
            let mut modules = 0;
            optimised(&["sums", "take"])
                .transform(move |_| {
                    modules += 1;
                    Ok(assert_eq!(modules, 1))
                })
                .compile("passed");
            optimised(&["math", "take"]).vector_math(true).compile("linked_math");
            &mut one_with_math
        }
        "unoptimised" => one.opt_level(0),
        "only" => one.cpu_levels(["x86-64"]),
        "chosen" => one.flag("-march=haswell"),
        "feature" => one.flag("-mno-avx"),
        "above" => one.flag("-march=x86-64-v3").cpu_levels(["x86-64-v2", "x86-64-v4"]),
        "ignored" => one.flag("-march=haswell").cpu_levels(["x86-64-v4"]),
        "unknown" => one.cpu_levels(["avx2"]),
        "math-chosen" => one_with_math.flag("-march=haswell"),
        "math-narrow" => one_with_math.cpu_levels(["x86-64-v2"]),
        "math-pinned" => one_with_math.define("PINNED", None),
        "math-of-c" => &mut one_with_math,
        "rust" => one.file("src/asks.rs"),
        "inlined" => one.file("src/callee.cpp").define("CALLS", None),
        "math-barred" => one_with_math.flag("-mno-avx2").cpu_levels(["x86-64-v3"]),
        _ => unreachable!(),
    };
    build.compile("math");"#;

fn project() -> Project {
    let project = Project::new("versions");
    (project.copy("tests/tests/speed/versions-project", "src"))
        .manifest(&Project::dependency("offload-kernel"));
    project
}

/// The level of each image in a library's archive, and whether it calls libmvec.
fn versions(archive: &Path) -> Vec<(String, bool)> {
    let archive = fs::read(archive).unwrap();
    let object = offload_image::archive::read(&archive).unwrap()[0].contents;
    let describe = |binary: &OffloadBinary<'_>| {
        let symbols = elf::dynamic_symbols(binary.image).unwrap();
        let level = binary.get("offload.cpu-level").unwrap_or("plain");
        let calls_libmvec = symbols.iter().any(|it| it.name.starts_with("_ZGV"));
        (level.to_owned(), calls_libmvec)
    };
    Vec::from_iter(fat::binaries(object.unwrap()).unwrap().iter().map(describe))
}

fn each_processor_gets_its_best_version_and_the_same_results(project: &Project) {
    let out_dir = project.out_dir();
    for library in ["math", "linked_math"] {
        let found = versions(&out_dir.join(format!("offload/{library}/lib{library}.a")));
        assert_eq!(found, [("x86-64-v3".into(), true), ("plain".into(), false)]);
    }
    let mut processors = vec![
        (Some("qemu64"), ["", ""]),
        (Some("Nehalem"), ["x86-64-v2", ""]),
        (Some("Haswell"), ["x86-64-v3"; 2]),
    ];
    // qemu has no AVX-512.
    if is_x86_feature_detected!("avx512vl") {
        processors.push((None, ["x86-64-v4", "x86-64-v3"]));
    }
    let mut sums = Vec::new();
    for (processor, levels) in processors {
        let mut program = project.program();
        if let Some(name) = processor {
            program = Project::command("qemu-x86_64");
            program
                .args(["-cpu", name])
                .arg(project.artifact("versions"));
        }
        sums.push(run(program.arg(project.dir())).ok().stdout);
        for (library, level) in ["linked", "passed"].into_iter().zip(levels) {
            let best = out_dir.join(format!("offload/{library}/cpu/{level}/image"));
            let [used, best] = [project.dir().join(library), best].map(|it| fs::read(it).unwrap());
            assert!(
                used == best,
                "{processor:?} has not run {level:?} of {library}"
            );
        }
    }
    assert!(sums.iter().all(|it| *it == sums[0]), "{sums:#?}");
}

#[test]
fn versions_follow_the_settings_and_agree_to_the_bit() {
    let project = project();
    let script = Script::new(&project, BUILD);
    for llvm in LLVMS {
        each_processor_gets_its_best_version_and_the_same_results(&project.llvm(llvm));
    }

    let build = |case| {
        let out_dir = project.dir().join(case);
        // The flags of C++ do not matter to a library of C.
        let flags = (case == "math-of-c").then_some(("CFLAGS", "-march=x86-64-v3"));
        let outcome = run(script.command(case, project.dir(), &out_dir).envs(flags));
        (outcome, out_dir.join("offload/math/libmath.a"))
    };
    for (case, levels, calls_libmvec, warning) in [
        ("unoptimised", "plain", false, None),
        ("only", "plain", false, None),
        ("chosen", "plain", false, None),
        ("feature", "plain", false, None),
        ("above", "x86-64-v4 plain", false, None),
        (
            "ignored",
            "plain",
            false,
            Some("for the processor `haswell` alone"),
        ),
        ("math-chosen", "plain", true, None),
        ("math-of-c", "plain", true, None),
        (
            "math-narrow",
            "x86-64-v2 plain",
            false,
            Some("add `x86-64-v3` to `cpu_levels`"),
        ),
    ] {
        let (outcome, archive) = build(case);
        let expected = levels.split(' ').map(|it| (it.to_owned(), calls_libmvec));
        let outcome = outcome.ok().says(warning.as_slice());
        assert_eq!(versions(&archive), Vec::from_iter(expected), "{case}");
        assert_eq!(
            outcome.stdout.contains("warning="),
            warning.is_some(),
            "{outcome}"
        );
    }
    (build("unknown").0.failed()).says(&["\"avx2\" is not a level of `cpu`", "`x86-64-v3`"]);
    for case in ["math-barred", "math-pinned"] {
        (build(case).0.failed()).says(&["`vector_math` needs avx2"]);
    }

    let (outcome, archive) = build("rust");
    outcome.ok();
    let read = |name| fs::read(archive.with_file_name(name)).unwrap();
    assert!(
        read("rust/wide.o") == read("rust/cpu.o"),
        "a `cfg` tells the versions apart"
    );

    let (outcome, archive) = build("inlined");
    outcome.ok();
    for image in ["cpu/image", "cpu/x86-64-v3/image"] {
        let image = fs::read(archive.with_file_name(image)).unwrap();
        let symbols = elf::symbols(&image).unwrap();
        let left = symbols.iter().find(|it| it.name.starts_with("far_"));
        assert_eq!(left.map(|it| it.name), None);
    }
}
