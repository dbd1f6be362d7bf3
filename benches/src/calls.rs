//! What a safe call costs on the host-offload device. The program in `benches/calls` measures it.

use offload_tests::{Profile, Project};

pub(crate) fn run() {
    let project = Project::new("bench-calls").profile(Profile::Release);
    project
        .copy("benches/calls", "src")
        .write("src/measure.rs", include_str!("measure.rs"))
        .build_script(r#"Build::new().files(["src/calls.c", "src/interfaces.c"]).arch("cpu").compile("calls");"#);
    print!("{}", project.run(&[]).ok().stdout);
}
