use crate::elsewhere::{Elsewhere, NO_TOOLKIT, NVIDIA, TRIPLE, caller, ptx, region};
use offload_tests::{FakeGpus, LLVMS, Project, run};
use std::fs;

const CHANGE: &str = r#"|ir| { ir.set_text(ir.text().replace(", 1111", ", 2222")); Ok(()) }"#;

/// Makes each kind of input that holds IR. Returns the functions in them, and the manifest's keys.
fn make_inputs(project: &Project, elsewhere: &Elsewhere<'_>) -> ([&'static str; 11], String) {
    let lto = format!("{} -foffload-lto", elsewhere.targets());
    elsewhere.compile("object", &format!("{lto} -O2 -g"));
    elsewhere.compile("fat_bitcode", &format!("{lto} -O2 -flto"));

    for name in ["first", "second", "thin"] {
        elsewhere.compile(name, &format!("{lto} -O1"));
        project.write(
            &format!("members/{name}/same.o"),
            fs::read(project.dir().join(format!("{name}.o"))).unwrap(),
        );
    }
    project.write(
        "plain.c",
        "int first(int); int plain(int x) { return first(x); }",
    );
    elsewhere.run("clang -c plain.c");
    elsewhere.run("llvm-ar qc whole.a members/first/same.o members/second/same.o plain.o");
    elsewhere.run("llvm-ar qc --thin members/thin.a members/thin/same.o");

    let ids = [
        format!("host-{TRIPLE}"),
        "openmp-x86_64-unknown-linux-gnu".into(),
        format!("openmp-{NVIDIA}--sm_90"),
    ];
    for kind in ["ll", "bc", "o"] {
        let mut files = elsewhere.save_temps(&format!("bundle_{kind}"));
        if kind == "ll" {
            files = files.iter().map(|file| elsewhere.text(file)).collect();
        } else if kind == "o" {
            elsewhere.run(&format!("clang -c {} -o host.o", files[0]));
            files[0] = "host.o".into();
        }
        let (targets, inputs) = (ids[..files.len()].join(","), files.join(" -input="));
        elsewhere.run(&format!("clang-offload-bundler -type={kind} -targets={targets} -input={inputs} -output=bundle.{kind}"));
    }

    let bitcode = elsewhere.save_temps("pair_bc");
    let text = Vec::from_iter(
        elsewhere
            .save_temps("pair_ll")
            .iter()
            .map(|file| elsewhere.text(file)),
    );
    for file in &text {
        let edited = fs::read_to_string(project.dir().join(file))
            .unwrap()
            .replace('\n', "\r\n");
        project.write(file, format!("\u{feff}{edited}"));
    }
    let pairs = [bitcode, text].map(|files| {
        String::from_iter(
            files[1..]
                .iter()
                .map(|device| format!("{{ host = {:?}, device = {device:?} }},", files[0])),
        )
    });
    let keys = format!(
        "imports = [\"object.o\", \"fat_bitcode.o\", \"whole.a\", \"members/thin.a\", \"bundle.ll\", \"bundle.bc\", \"bundle.o\"]\nir-pairs = [{}]\n",
        pairs.concat()
    );
    (
        [
            "object",
            "fat_bitcode",
            "first",
            "second",
            "plain",
            "thin",
            "bundle_ll",
            "bundle_bc",
            "bundle_o",
            "pair_bc",
            "pair_ll",
        ],
        keys,
    )
}

#[test]
fn imported_ir_runs_on_the_device_as_a_transform_left_it() {
    for major in LLVMS {
        let project = Project::new(&format!("imported-ir-{major}"))
            .llvm(major)
            .emulated();
        let elsewhere = Elsewhere::new(&project, major);
        let (functions, keys) = make_inputs(&project, &elsewhere);
        project.manifest(&format!(
            "[package.metadata.offload.libs.all]\narchs = {}\n{keys}",
            elsewhere.archs()
        ));
        project.build_script(&format!(
            r#"Build::from_manifest("all").unwrap().transform({CHANGE}).compile("all");"#
        ));
        project.write("src/main.rs", caller(&functions));
        let expected = String::from_iter(functions.map(|name| format!("{name} 2223\n")));
        assert_eq!(project.run(&[]).ok().stdout, expected);
        if elsewhere.has_gpu() {
            let gpus = FakeGpus::h100();
            assert_eq!(gpus.compute(&mut project.program()).stdout, expected);
            assert_eq!(gpus.events("ran").len(), functions.len());
            let ptx = ptx(&project.library_dir("all"));
            // `plain` has no kernel of its own.
            assert_eq!(
                (ptx.matches(", 2222;").count(), ptx.contains(", 1111;")),
                (functions.len() - 1, false)
            );
        }

        // Cargo must hear of a file that only a thin archive names.
        project.write("thin.c", region("thin", "x + 5"));
        elsewhere.run(&format!(
            "clang -c thin.c -o members/thin/same.o {} -foffload-lto",
            elsewhere.targets()
        ));
        project.run(&[]).ok().says(&["thin 6\n"]);
    }
}

#[test]
fn machine_code_links_with_sources_and_keeps_its_own_kernels() {
    for major in LLVMS {
        let project = Project::new(&format!("imported-objects-{major}")).llvm(major);
        let elsewhere = Elsewhere::new(&project, major);
        // Clang gives the two regions one name, and its own link would keep one of them.
        project.write(
            "shared.h",
            format!("static {}", region("inner", "x + STEP")),
        );
        for (name, step) in [("ten", 10), ("twenty", 20)] {
            let source = format!(
                "#define STEP {step}\n#include \"shared.h\"\nint {name}(int x) {{ return inner(x); }}\n"
            );
            project.write(&format!("{name}.c"), source);
            elsewhere.run(&format!(
                "clang -c {name}.c -fopenmp -fopenmp-targets={TRIPLE}"
            ));
        }
        project.write("data.c", "#pragma omp declare target\nint base = 300;\nint lift(int x) { return x + base; }\n#pragma omp end declare target\n");
        elsewhere.run(&format!(
            "clang -c -O2 data.c -fopenmp -fopenmp-targets={TRIPLE}"
        ));
        project.write(
            "own.c",
            format!("int lift(int);\n{}", region("own", "lift(x) + 1111")),
        );
        project.build_script(&format!(
            r#"Build::new().arch("cpu").file("own.c").import("ten.o").import("twenty.o").import("data.o").transform({CHANGE}).compile("mixed");"#
        ));
        project.write("src/main.rs", caller(&["ten", "twenty", "own"]));
        project.build().ok().says(&[
            "passes cannot apply to ten.o, which holds only machine code for cpu",
            "`-foffload-lto`",
        ]);
        assert_eq!(
            project.run(&[]).ok().stdout,
            "ten 11\ntwenty 21\nown 2523\n"
        );
    }
}

#[test]
fn a_gpu_that_nobody_asked_for_is_skipped_if_an_import_lacks_it() {
    let project = Project::new("import-without-gpu");
    Elsewhere::new(&project, LLVMS[0])
        .compile("stock", &format!("-fopenmp -fopenmp-targets={TRIPLE}"));
    project
        .build_script(r#"Build::new().import("stock.o").compile("stock");"#)
        .write("src/main.rs", caller(&["stock"]));
    let gpus = FakeGpus::new("H100:90:81920");
    run(gpus.attach(&mut project.cargo("build"))).ok().says(&[
        "stock.o has no code for sm_90",
        "will not be able to use that GPU",
    ]);
    assert_eq!(run(&mut project.program()).ok().stdout, "stock 1112\n");
}

#[test]
fn a_device_library_joins_the_architectures_that_it_fits() {
    for major in LLVMS {
        let project = Project::new(&format!("device-libraries-{major}"))
            .llvm(major)
            .emulated();
        let elsewhere = Elsewhere::new(&project, major);
        project.write("cpu.c", "int scale(int x) { return x * 100; }");
        // An older LLVM's bitcode is fine.
        Elsewhere::new(&project, LLVMS[0]).run("clang -emit-llvm -c cpu.c");
        project.write(
            "anywhere.ll",
            "define i32 @shift(i32 %x) {\n  %y = add i32 %x, 7\n  ret i32 %y\n}\n",
        );
        let mut libraries = vec!["cpu.bc", "anywhere.ll"];
        if elsewhere.has_gpu() {
            project.write("gpu.cu", r#"extern "C" __attribute__((device)) int scale(int x) { return x * FACTOR + __nvvm_read_ptx_sreg_laneid(); }"#);
            for (arch, factor) in [("sm_70", 7001), ("sm_80", 8001)] {
                let flags = format!(
                    "--cuda-device-only --offload-arch={arch} -nocudainc {NO_TOOLKIT} -DFACTOR={factor}"
                );
                elsewhere.run(&format!(
                    "clang -g -emit-llvm -c gpu.cu {flags} -o {arch}.bc"
                ));
            }
            libraries.extend(["sm_70.bc", "sm_80.bc"]);
        }
        let on_host = "int host_shift(int x) { return shift(x); }\nint host_scale(int x) { return scale(x); }\n";
        project.write(
            "k.c",
            format!(
                "int scale(int), shift(int);\n{}{on_host}",
                region("both", "shift(scale(x))")
            ),
        );
        let archs = elsewhere.archs();
        project.manifest(&format!("[package.metadata.offload.libs.k]\nfiles = [\"k.c\"]\narchs = {archs}\ndevice-libraries = {libraries:?}"));
        project.build_script("offload_build::from_manifest();");
        // The program has a host version of one function, and not of the other.
        let host_version =
            "#[unsafe(no_mangle)]\nextern \"C\" fn shift(x: i32) -> i32 { x + 50 }\n";
        project.write(
            "src/main.rs",
            caller(&["both", "host_shift", "host_scale"]) + host_version,
        );
        let outcome = project
            .run(&[])
            .says(&["the host called `scale`, which this program has only for devices"]);
        assert_eq!(outcome.stdout, "both 107\nhost_shift 51\n");
        if elsewhere.has_gpu() {
            // The program still ends at its last call, which the host cannot make.
            let gpus = FakeGpus::h100();
            let outcome =
                run(gpus.attach(&mut project.program())).says(&["the host called `scale`"]);
            assert_eq!(outcome.stdout, "both 8008\nhost_shift 51\n");
            assert_eq!(gpus.events("ran").len(), 1);
            let ptx = ptx(&project.library_dir("k"));
            assert!(
                ptx.contains("%laneid")
                    && ptx.contains("8001")
                    && !ptx.contains("7001")
                    && !ptx.contains("scale"),
                "{ptx}"
            );
        }
    }
}
