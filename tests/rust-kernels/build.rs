fn main() {
    offload_build::from_manifest();
}
