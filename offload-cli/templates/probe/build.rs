fn main() {
    offload_build::Build::new().file("probe.c").compile("probe");
}
