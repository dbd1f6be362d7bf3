//! Kernels in Rust, against their twins in C and against rayon. The program is in
//! `benches/rust-kernels`.

use crate::code_quality::kernels_of;
use crate::workloads::compare_programs;
use offload_tests::{Profile, Project};

const PARTS: [&str; 4] = ["saxpy", "dot", "cells", "rows"];

pub(crate) fn run() {
    // Rayon is no dependency of the workspace, so Cargo may have to fetch it.
    let project = Project::new("bench-rust-kernels")
        .profile(Profile::Release)
        .env("CARGO_NET_OFFLINE", "false");
    project
        .manifest(&(Project::dependency("offload-kernel") + "rayon = \"1\""))
        .build_script(r#"Build::new().files(["src/loops.rs", "src/twins.c"]).arch("sm_90").arch("cpu").compile("k");"#)
        .copy("benches/rust-kernels", "")
        .build()
        .ok();
    for (side, repeats) in [(512, 2000), (4096, 40)] {
        let program = |name| {
            let mut program = project.program();
            program.args([name, &*side.to_string(), &*repeats.to_string()]);
            (name, program)
        };
        let parts = PARTS.map(|part| format!("{part} in Rust, {side} x {side}"));
        compare_programs(&mut ["Rust", "C", "rayon"].map(program), &parts);
    }
    let figures = kernels_of(&project.artifact("bench-rust-kernels"));
    println!("sm_90: registers / bytes of spills and stack / instructions");
    for part in PARTS {
        let [ours, twin] = [format!("rust_{part}"), format!("{part}_twin")].map(|it| &figures[&it]);
        println!("{part:<12}Rust {ours:<18}C {twin}");
    }
}
