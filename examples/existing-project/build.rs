fn main() {
    let dir = std::env::var("OUT_DIR").unwrap() + "/cmake";
    let mut cmake = std::process::Command::new("cmake");
    cmake.args(["-Spoisson", "-B", &dir, "-DCMAKE_EXPORT_COMPILE_COMMANDS=1"]);
    assert!(cmake.status().expect("cmake is not installed").success());
    println!("cargo::rerun-if-changed=poisson");
    let mut build = offload_build::Build::new();
    build.compile_commands(dir).main_as("run").marks("marks.h");
    build.compile("poisson");
}
