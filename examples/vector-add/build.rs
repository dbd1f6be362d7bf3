fn main() {
    offload_build::Build::new()
        .file("kernels/vector.c")
        .compile("vector");
}
