//! The runtime does less where a library cannot give a thread a state of its own, and only there.

use offload_tests::{FakeGpus, Project};

/// The others nest regions through a pointer, have a false `if`, and change a setting in a task.
const BUILD: &str = r#"
    for name in ["plain", "nested", "if_clause", "task"] {
        let uses = format!("'{}'", &name[..1]);
        Build::new().file("thread_state.c").define("USES", &*uses).arch("sm_90").compile(name);
    }"#;

const MAIN: &str = r#"
mod plain { offload_runtime::include_kernels!("plain"); }
mod nested { offload_runtime::include_kernels!("nested"); }
mod if_clause { offload_runtime::include_kernels!("if_clause"); }
mod task { offload_runtime::include_kernels!("task"); }
fn main() -> offload_runtime::Result<()> {
    let is_right = match &*std::env::args().nth(1).unwrap() {
        "plain" => plain::sys::is_right,
        "nested" => nested::sys::is_right,
        "if_clause" => if_clause::sys::is_right,
        _ => task::sys::is_right,
    };
    assert_eq!(offload_runtime::Device::gpu()?.run(|| unsafe { is_right(0) })?, 1);
    Ok(())
}"#;

#[test]
fn only_a_library_without_one_is_spared_the_search_for_it() {
    let project = Project::new("thread-state").emulated();
    project
        .write("thread_state.c", include_str!("thread_state.c"))
        .write("src/main.rs", MAIN)
        .build_script(BUILD);
    for project in [project.clone(), project.portable()] {
        project.build().ok();
        let [plain, others @ ..] = ["plain", "nested", "if_clause", "task"].map(|library| {
            let gpus = FakeGpus::h100();
            // The runtime has races of its own where threads get a state.
            let checks_races = if library == "plain" { "1" } else { "0" };
            let mut program = project.program();
            gpus.compute(
                program
                    .arg(library)
                    .env("FAKE_CUDA_CHECK_RACES", checks_races),
            );
            gpus.instructions("_probe_l")
        });
        println!("{plain} instructions against {others:?}");
        assert!(others.iter().all(|other| plain < *other));
    }
}
