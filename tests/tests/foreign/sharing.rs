use crate::elsewhere::{Elsewhere, caller, ptx, region};
use offload_tests::{FakeGpus, LLVMS, Project};

const PROVIDER: &str = r#"
#include "geometry.h"
#pragma omp begin declare target
static const int sides[] = {3, 4, 5};
static int calls;
int perimeter(int shape, int length) { return sides[shape] * length * 1111; }
int count(void) { return ++calls; }
#pragma omp end declare target
"#;
const HEADER: &str = "#pragma omp begin declare target\nint perimeter(int shape, int length);\nint count(void);\n#pragma omp end declare target\n";

#[test]
fn a_region_inlines_a_dependency_s_functions_but_never_copies_its_state() {
    for major in LLVMS {
        let project = Project::new(&format!("sharing-{major}"))
            .llvm(major)
            .emulated();
        let elsewhere = Elsewhere::new(&project, major);
        let archs = elsewhere.archs();

        let manifest = Project::package("geometry").replacen(
            "[package]\n",
            "[package]\nlinks = \"my-geometry\"\n",
            1,
        );
        let keys = format!(
            "[package.metadata.offload.libs.geometry]\nfiles = [\"g.c\"]\nshare = \"include\"\nopt-level = 2\narchs = {archs}\n"
        );
        project.write(
            "geometry/Cargo.toml",
            manifest.clone() + &keys.replace("sm_90", "sm_80"),
        );
        project.write(
            "geometry/build.rs",
            "fn main() { offload_build::from_manifest() }",
        );
        project
            .write("geometry/src/lib.rs", "use offload_runtime as _;")
            .write("geometry/include/geometry.h", HEADER);
        project.write(
            "geometry/g.c",
            format!("{PROVIDER}{}", region("tally", "count() + x")),
        );

        project.manifest(&format!(
            "geometry = {{ path = \"geometry\" }}\n[package.metadata.offload.libs.user]\n\
             files = [\"user.c\", \"user.cpp\"]\nopt-level = 2\narchs = {archs}\ndevice-dependencies = [\"my-geometry\"]"
        ));
        project.build_script("offload_build::from_manifest();");
        let source = |body| {
            format!(
                "#include <geometry.h>\n{}int on_host(int x) {{ return perimeter(0, x); }}\n",
                region("square", body)
            )
        };
        project
            .write("user.c", source("perimeter(x, 2)"))
            .write("user.cpp", "");
        project.write(
            "src/main.rs",
            caller(&["square", "on_host", "tally"]) + "use geometry as _;",
        );
        assert_eq!(
            project.run(&[]).ok().stdout,
            "square 8888\non_host 3333\ntally 2\n"
        );
        let image = std::fs::read(project.library_dir("user").join("cpu/image")).unwrap();
        project.write("image.so", image);
        let symbols = elsewhere
            .run("llvm-nm image.so")
            .says(&["_square_l"])
            .stdout;
        assert!(
            !symbols.contains("perimeter"),
            "it was not inlined: {symbols}"
        );
        if elsewhere.has_gpu() {
            let ptx = ptx(&project.library_dir("user"));
            assert!(
                ptx.contains("2222") && !ptx.contains("perimeter") && !ptx.contains("tally"),
                "{ptx}"
            );
        }

        project.write(
            "geometry/g.c",
            format!("{}{}", PROVIDER.replace("1111", "10"), region("tally", "x")),
        );
        // Regions need nothing of the provider's host code, which rustc now leaves out.
        project.write("src/main.rs", caller(&["square"]));
        project.run(&[]).ok().says(&["square 80\n"]);
        if elsewhere.has_gpu() {
            assert_eq!(
                FakeGpus::h100().compute(&mut project.program()).stdout,
                "square 80\n"
            );
        }

        project.write("user.c", source("count() + x"));
        project.build().failed().says(&[
            "the device global `calls` would be duplicated",
            "it is used by `count`",
            "help: make it `const`",
        ]);

        // Here both crates define the variable themselves.
        let header = "#pragma omp begin declare target\ninline int &total() { static int sum; return sum; }\n#pragma omp end declare target\n";
        project
            .write("geometry/include/total.h", header)
            .write("user.c", source("x"));
        project.write(
            "geometry/g.cpp",
            format!("#include <total.h>\n{}", region("add", "total() += x")),
        );
        project.write(
            "user.cpp",
            format!("#include <total.h>\n{}", region("read", "total() + x")),
        );
        project.write(
            "geometry/Cargo.toml",
            manifest + &keys.replace("g.c", "g.cpp"),
        );
        project
            .build()
            .failed()
            .says(&["the device global `_ZZ5totalvE3sum` would be duplicated"]);
    }
}
