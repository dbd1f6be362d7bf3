use crate::elsewhere::{Elsewhere, NO_TOOLKIT, NVIDIA, TRIPLE};
use offload_tests::{LLVMS, Project};
use offload_toolchain::Cuda;
use std::fs;

const SETTINGS: &[&str] = &[
    r#"import("missing.o")"#,
    r#"import("empty.o")"#,
    r#"import("cut.o")"#,
    r#"import("cut.a")"#,
    r#"import("k.cubin")"#,
    r#"import("stock.c")"#,
    r#"import("plain.o")"#,
    r#"import("plain.so")"#,
    r#"import("host-only.o")"#,
    r#"import("cubin-inside.a")"#,
    r#"import("thin.a")"#,
    r#"import("cubin-as-host.bc")"#,
    r#"import("compressed.bc")"#,
    r#"import("hip.bc")"#,
    r#"import("gpu.bc")"#,
    r#"import("newer.o")"#,
    r#"import("newer-unsigned.o")"#,
    r#"import("stock.o").arch("sm_90")"#,
    r#"import("stock.o").passes("dce")"#,
    r#"import("machine.o").arch("sm_90").export("out.o")"#,
    r#"ir_pair("device.bc", "host.bc")"#,
    r#"ir_pair("gpu.bc", "host.bc")"#,
    r#"ir_pair("k.cubin", "device.bc")"#,
    r#"ir_pair("host.bc", "host.bc")"#,
    r#"ir_pair("host.bc", "cut.bc")"#,
    r#"ir_pair("host.bc", "other-device.bc")"#,
    r#"ir_pair("host.bc", "gpu.bc")"#,
    r#"ir_pair("host.bc", "gpu.bc").arch("sm_80")"#,
    r#"file("stock.c").device_library("gpu.bc")"#,
    r#"file("stock.c").device_library("gpu.bc").arch("sm_80")"#,
    r#"file("stock.c").device_library("stock.o")"#,
    r#"file("stock.c").device_library("newer.bc")"#,
    r#"file("stock.c").device_library("invalid.ll")"#,
    r#"file("stock.c").device_dependency("nobody")"#,
    r#"file("stock.c").share("src")"#,
    r#"file("stock.c").share("stock.c")"#,
    r#"file("stock.c").export("stock.c")"#,
    r#"import("stock.o").export("stock.o")"#,
];

fn make_inputs(project: &Project) {
    let (elsewhere, newer) = (
        Elsewhere::new(project, LLVMS[0]),
        Elsewhere::new(project, LLVMS[1]),
    );
    let path = |name: &str| project.dir().join(name);
    let cpu = format!("-fopenmp -fopenmp-targets={TRIPLE}");
    elsewhere.compile("stock", &cpu);
    elsewhere.compile("plain", "");
    elsewhere.run("clang -shared plain.c -o plain.so");
    elsewhere.run(&format!(
        "clang -c stock.c {cpu} --offload-host-only -o host-only.o"
    ));
    newer.compile("newer", &cpu);
    newer.run("clang -emit-llvm -c plain.c -o newer.bc");
    newer.run(&format!(
        "clang -c newer.c {cpu} -fno-ident -o newer-unsigned.o"
    ));

    let ptxas = Cuda::find(&elsewhere.llvm).unwrap().ptxas;
    let gpu = format!(
        "-fopenmp --offload-arch=sm_90 {NO_TOOLKIT} --ptxas-path={}",
        ptxas.display()
    );
    elsewhere.compile("machine", &gpu);
    elsewhere.run(&format!(
        "clang -c machine.c {gpu} --offload-device-only -o k.cubin"
    ));

    for (from, to) in elsewhere
        .save_temps("pair")
        .iter()
        .zip(["host.bc", "device.bc", "gpu.bc"])
    {
        fs::rename(path(from), path(to)).unwrap();
    }
    fs::rename(
        path(&elsewhere.save_temps("other")[1]),
        path("other-device.bc"),
    )
    .unwrap();
    for (output, device, flags) in [
        (
            "cubin-as-host.bc",
            format!("openmp-{TRIPLE}"),
            "-input=k.cubin -input=device.bc",
        ),
        (
            "compressed.bc",
            format!("openmp-{NVIDIA}--sm_90"),
            "-input=host.bc -input=gpu.bc -compress",
        ),
        (
            "hip.bc",
            "hip-amdgcn-amd-amdhsa--gfx90a".into(),
            "-input=host.bc -input=gpu.bc",
        ),
    ] {
        elsewhere.run(&format!("clang-offload-bundler -type=bc -targets=host-{TRIPLE},{device} {flags} -output={output}"));
    }

    elsewhere.run("llvm-ar qc cubin-inside.a stock.o k.cubin");
    elsewhere.run("llvm-ar qc whole.a stock.o");
    fs::copy(path("stock.o"), path("gone.o")).unwrap();
    elsewhere.run("llvm-ar qc --thin thin.a gone.o");
    fs::remove_file(path("gone.o")).unwrap();
    for (whole, cut) in [
        ("stock.o", "cut.o"),
        ("whole.a", "cut.a"),
        ("device.bc", "cut.bc"),
    ] {
        let bytes = fs::read(path(whole)).unwrap();
        project.write(cut, &bytes[..bytes.len() / 2]);
    }
    project
        .write("empty.o", "")
        .write("invalid.ll", "define i32 @f() {\n  ret i64 0\n}\n");
}

#[test]
fn a_wrong_input_is_refused_by_name() {
    let project = Project::new("foreign-refusals");
    make_inputs(&project);
    let attempts = SETTINGS.iter().enumerate().map(|(index, setting)| {
        let arch = if setting.contains(".arch(") { "" } else { r#".arch("cpu")"# };
        format!(r#"log += &format!("{{}}\n{{}}\n\n", {setting:?}, Build::new(){arch}.{setting}.try_compile("l{index}").unwrap_err());"#)
    });
    let script = format!(
        r#"let mut log = String::new(); {} std::fs::write("errors.txt", log).unwrap();"#,
        String::from_iter(attempts)
    );
    project
        .build_script(&script)
        .write("src/main.rs", "fn main() {}")
        .build()
        .ok();

    let errors = fs::read_to_string(project.dir().join("errors.txt")).unwrap();
    let version = offload_tests::llvm(LLVMS[0]).version.to_string();
    let errors = errors
        .replace(project.dir().to_str().unwrap(), "PACKAGE")
        .replace(&version, "VERSION");
    let portable = errors.lines().map(|line| {
        line.split_inclusive("to reproduce it:")
            .next()
            .unwrap_or_default()
    });
    insta::assert_snapshot!(Vec::from_iter(portable).join("\n").replace(
        offload_tests::llvm(LLVMS[0]).prefix.to_str().unwrap(),
        "LLVM"
    ));
}
