use crate::elsewhere::{Elsewhere, NO_TOOLKIT, TRIPLE, caller, ptx, region};
use offload_tests::{FakeGpus, LLVMS, Project, run};
use std::fs;

const HELPER: &str = "#include <math.h>
#pragma omp declare target
int lift(int x) { return (int)cbrt(x * 28.0) + 1111; }
#pragma omp end declare target
";

const LIBRARY: &str = r#"
let mut build = Build::new();
build.files(["k.c", "helper.c"]).device_library("twice.ll").export("dist");
build.transform(|ir| { ir.set_text(ir.text().replace(", 1111", ", 2222")); Ok(()) });
build.clone().arch("cpu").compile("cpu");
"#;

const FOR_GPU: &str = r#"build.arch("sm_90").compile("gpu");"#;

#[test]
fn clang_links_an_export_into_a_c_program() {
    for major in LLVMS {
        let project = Project::new(&format!("exported-{major}")).llvm(major);
        let elsewhere = Elsewhere::new(&project, major);
        project.write("helper.c", HELPER).write(
            "k.c",
            format!(
                "int lift(int), twice(int);\n{}",
                region("exported", "twice(lift(x))")
            ),
        );
        project.write(
            "twice.ll",
            "define i32 @twice(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}\n",
        );
        project.write("src/main.rs", "use offload_runtime as _;\nfn main() {}");
        project
            .build_script(&[LIBRARY, if elsewhere.has_gpu() { FOR_GPU } else { "" }].concat())
            .build()
            .ok();

        // The program's own region must end up in the same image, and can call into the export.
        let main = "int main(void) { printf(\"%d %d\", exported(1), own(1)); }";
        project.write(
            "main.c",
            format!(
                "#include <stdio.h>\nint exported(int), lift(int);\n{}{main}",
                region("own", "lift(x)")
            ),
        );
        // Only one version's package can install this link.
        std::os::unix::fs::symlink(&elsewhere.llvm.libomp, project.dir().join("libomp.so"))
            .unwrap();
        let runtime = elsewhere.llvm.libomptarget.parent().unwrap().display();
        let link = format!("clang -fopenmp main.c -L. -Wl,-rpath,{runtime} -o main");
        elsewhere.run(&format!("{link} -fopenmp-targets={TRIPLE} dist/cpu.o -lm"));
        let mut program = Project::command(project.dir().join("main"));
        assert_eq!(
            run(program
                .env("OMP_TARGET_OFFLOAD", "mandatory")
                .env("CUDA_VISIBLE_DEVICES", ""))
            .ok()
            .stdout,
            "4450 2225"
        );

        if elsewhere.has_gpu() {
            // Clang needs nvlink to go on to a cubin, so its link stops at bitcode.
            elsewhere.run(&format!("{link} -O2 --offload-arch=sm_90 -foffload-lto {NO_TOOLKIT} -Wl,--embed-bitcode dist/gpu.o -lm"));
            let program = fs::read(project.dir().join("main")).unwrap();
            let [image] = &offload_image::fat::read(&program).unwrap().images[..] else {
                panic!("expected one image")
            };
            project.write("image.bc", &image.bytes);
            let text = elsewhere
                .run("llvm-dis image.bc -o -")
                .says(&["_exported_l", "_own_l", ", 2222"])
                .stdout;
            let is_missing = |line: &&str| {
                line.starts_with("declare")
                    && ["@__nv_", "@lift", "@twice"]
                        .iter()
                        .any(|name| line.contains(name))
            };
            assert_eq!(text.lines().find(is_missing), None);

            let importer = Project::new("exported-and-imported").emulated();
            importer
                .write("gpu.o", fs::read(project.dir().join("dist/gpu.o")).unwrap())
                .write("src/main.rs", caller(&["exported"]))
                .build_script(r#"Build::new().arch("sm_90").import("gpu.o").compile("again");"#);
            assert!(ptx(&importer.library_dir("again")).contains("_exported_l"));
            assert_eq!(
                FakeGpus::h100().compute(&mut importer.program()).stdout,
                "exported 4450\n"
            );
        }
    }
}
