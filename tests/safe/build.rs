//! Builds the kernels twice, because only optimised libraries work on slices in place.

use offload_build::Build;

fn main() {
    for (name, level) in [("copying", 0), ("in_place", 2)] {
        Build::new()
            .files([
                "kernels/shapes.c",
                "kernels/clauses.c",
                "kernels/classes.cpp",
                "kernels/copies.cpp",
                "kernels/handles.c",
                "kernels/structs.c",
                "kernels/templates.cpp",
            ])
            .opt_level(level)
            // These show that data moves only as the clauses say.
            .sanitize_allow("scratch", "lost-write")
            .sanitize_allow("repeat", "lost-write")
            .sanitize_allow("converse", "lost-write")
            .sanitize_allow("converse", "stale")
            .compile(name);
    }
    Build::new()
        .files(["kernels/raw.c", "kernels/raw_other.cpp"])
        .arch("cpu")
        .sanitize_allow("meet", "unmapped")
        .compile("raw");
}
