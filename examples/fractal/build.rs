fn main() {
    offload_build::Build::new()
        .file("kernels/render.c")
        .rust_crate("shade")
        .compile("fractal");
}
