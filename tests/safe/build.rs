//! Builds the kernels twice, because only optimised libraries work on slices in place.

use offload_build::Build;

fn main() {
    for (name, level) in [("copying", 0), ("in_place", 2)] {
        Build::new()
            .files([
                "kernels/shapes.c",
                "kernels/clauses.c",
                "kernels/classes.cpp",
            ])
            .opt_level(level)
            .compile(name);
    }
    Build::new()
        .files(["kernels/raw.c", "kernels/raw_other.cpp"])
        .arch("cpu")
        .compile("raw");
}
