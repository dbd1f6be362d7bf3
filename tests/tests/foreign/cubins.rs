//! Fat objects as clang makes them for NVIDIA by default, with machine code.

use crate::elsewhere::{Elsewhere, NO_TOOLKIT, caller, region};
use offload_tests::{FakeGpus, LLVMS, Project, Script};
use offload_toolchain::Cuda;
use std::fs;

const BUILD: &str = r#"
    let build = || Build::new().arch("sm_90").clone();
    build().import("alone.o").compile("alone");
    build().import("calling.o").import("data.o").file("own.c").compile("mixed");"#;

const TEAMS: &str = "int alone(int x) {
#pragma omp target teams distribute parallel for reduction(+ : x)
  for (int i = 0; i < 100; i++) x += i;
  return x;
}";

#[test]
fn are_linked_with_each_other_and_with_sources() {
    let project = Project::new("import-cubins").emulated();
    let elsewhere = Elsewhere::new(&project, LLVMS[0]);
    let declared = |code: &str| {
        format!("#pragma omp declare target\n{code}\n#pragma omp end declare target\n")
    };
    let ptxas = FakeGpus::cuda_dir().join("bin/ptxas");
    let cuda = Cuda::find(&elsewhere.llvm).unwrap();
    let (libdevice, toolkit) = (
        fs::read(cuda.libdevice).unwrap(),
        project.dir().join("cuda"),
    );
    project
        .write("cuda/bin/none", "")
        .write("cuda/include/cuda.h", "#define CUDA_VERSION 12030\n")
        .write("cuda/nvvm/libdevice/libdevice.10.bc", libdevice);
    // With a toolkit, clang puts a copy of the device runtime into each cubin.
    let runtimes = elsewhere.llvm.prefix.join("lib");
    let with_runtime = &*format!(
        "--cuda-path=cuda --libomptarget-nvptx-bc-path={}",
        runtimes.display()
    );
    for (name, source, flags) in [
        ("alone", TEAMS.to_owned(), with_runtime),
        (
            "calling",
            format!("int triple(int);\n{}", region("calling", "triple(x) + 10")),
            NO_TOOLKIT,
        ),
        (
            "data",
            declared("int base = 300;\nint lift(int x) { return x + base; }"),
            with_runtime,
        ),
    ] {
        project.write(&format!("{name}.c"), source);
        let ptxas = ptxas.display();
        elsewhere.run(&format!(
            "clang -c -O2 {name}.c -fopenmp --offload-arch=sm_90 --ptxas-path={ptxas} {flags}"
        ));
    }
    let triple = declared("int triple(int x) { return 3 * x; }");
    project
        .write(
            "own.c",
            format!("int lift(int);\n{triple}{}", region("own", "lift(x)")),
        )
        .write("src/main.rs", caller(&["alone", "calling", "own"]));
    let script = Script::new(&project, BUILD);
    let printed = FakeGpus::h100().compute(&mut project.program()).stdout;
    assert_eq!(printed, "alone 4951\ncalling 13\nown 301\n");

    std::os::unix::fs::symlink(cuda.ptxas, toolkit.join("bin/ptxas")).unwrap();
    let nothing_installed =
        ["OFFLOAD_CUDA", "XDG_DATA_HOME"].map(|it| (it, toolkit.to_str().unwrap()));
    script
        .run(&project, "without nvlink", &nothing_installed)
        .failed()
        .says(&[
            "the device code in alone.o is a cubin, and there is no nvlink to link it",
            "help: run `cargo offload setup --nvlink`",
        ]);
}
