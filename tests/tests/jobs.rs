//! Steps run in parallel, and no more of them than Cargo's `-j` allows, across crates.

use offload_tests::{LLVMS, Project, llvm, run};
use offload_toolchain::Cuda;
use std::fs;
use std::os::unix::fs::PermissionsExt;

/// Logs when it starts and ends. In between it waits a while for `$COMPANY` others to have started.
const PTXAS: &str = r#"#!/bin/sh
case $1 in --version | --help) exec "$REAL_PTXAS" "$@" ;; esac
echo start >> "$PTXAS_LOG"
for _ in $(seq "$PATIENCE"); do
  [ "$(grep -c start "$PTXAS_LOG")" -gt "$COMPANY" ] && break
  sleep 0.1
done
echo end >> "$PTXAS_LOG"
exec "$REAL_PTXAS" "$@"
"#;

#[test]
fn the_jobserver_sets_how_many_steps_run_at_once() {
    let (project, cuda) = (Project::new("jobs"), Cuda::find(&llvm(LLVMS[0])).unwrap());
    let script = r#"fn main() { offload_build::Build::new().file(KERNEL).archs(["sm_80", "sm_86", "sm_90"]).compile("k") }"#;
    project
        .manifest("jobs-other = { path = \"other\" }")
        .write("src/lib.rs", "")
        .write("build.rs", script.replace("KERNEL", "\"k.c\""));
    project
        .write("other/Cargo.toml", Project::package("jobs-other"))
        .write("other/src/lib.rs", "")
        .write("other/build.rs", script.replace("KERNEL", "\"../k.c\""));
    project.write("cuda/bin/ptxas", PTXAS).write(
        "cuda/nvvm/libdevice/libdevice.10.bc",
        fs::read(&cuda.libdevice).unwrap(),
    );
    fs::set_permissions(
        project.dir().join("cuda/bin/ptxas"),
        fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    let log = project.dir().join("log");

    let most_at_once = |jobs: u32, company: u32, patience: u32| {
        project.write("log", "").write(
            "k.c",
            format!(
                "int x = {jobs};\nvoid f(void) {{\n#pragma omp target map(x)\nx += {jobs};\n}}"
            ),
        );
        let mut cargo = project.cargo("build");
        cargo
            .arg(format!("-j{jobs}"))
            .env("OFFLOAD_CUDA", project.dir().join("cuda"))
            .env("REAL_PTXAS", &cuda.ptxas)
            .env("PTXAS_LOG", &log);
        run(cargo
            .env("COMPANY", company.to_string())
            .env("PATIENCE", patience.to_string()))
        .ok();
        let events = fs::read_to_string(&log).unwrap();
        let running = events.lines().scan(0, |running, event| {
            *running += if event == "start" { 1 } else { -1 };
            Some(*running)
        });
        assert_eq!(events.lines().count(), 12);
        running.max().unwrap()
    };
    assert_eq!(most_at_once(6, 5, 600), 6);
    assert!(most_at_once(2, 2, 20) <= 2);
}
