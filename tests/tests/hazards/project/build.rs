use offload_build::Build;

fn main() {
    let files = [
        "sections.c",
        "memory.c",
        "values.c",
        "elsewhere.c",
        "lambdas.cpp",
    ];
    let has_gpu = std::env::var("CARGO_PKG_NAME")
        .unwrap()
        .ends_with("emulated");
    Build::new()
        .files(files.map(|file| format!("kernels/{file}")))
        .archs(has_gpu.then_some("sm_90").into_iter().chain(["cpu"]))
        .warnings(false)
        .compile("k");
    Build::new()
        .file("kernels/reduction.c")
        .arch("cpu")
        .compile("on_cpu");
}
