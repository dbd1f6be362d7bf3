fn main() {
    offload_build::Build::new()
        .file("kernels/heat.c")
        .opt_level(3)
        .compile("heat");
}
