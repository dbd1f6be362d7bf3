fn main() {
    offload_build::Build::new()
        .files(["src/camera.rs", "src/gravity.rs"])
        .compile("galaxies");
}
