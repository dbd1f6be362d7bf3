//! Builds the kernels.

fn main() {
    let mut build = offload_build::Build::new();
    if cfg!(feature = "emulated") {
        // Only debug images have the PTX that the emulator runs.
        build.archs(["sm_90", "cpu"]).debug(true);
    }
    build.file("kernels.cpp").compile("ecosystem");
}
