//! The emulated GPU: what it computes, what it catches, and the command that runs a project on it.

mod examples;
mod faults;
mod ordinary;
mod thread_state;

use offload_tests::{Profile, Project};
use std::process::Command;
use std::sync::LazyLock;

const MAIN: &str = r#"
mod kernels { offload_runtime::include_kernels!("kernels"); }
fn main() -> offload_runtime::Result<()> {
    let name = std::ffi::CString::new(std::env::args().nth(1).unwrap()).unwrap();
    let result = offload_runtime::Device::best()?.run(|| unsafe { kernels::sys::run_named(name.as_ptr().cast()) })?;
    std::process::exit(result)
}"#;

/// A program that runs the function of `kernels/` that its argument names, and exits with its result.
fn built(name: &str, profile: Profile) -> Project {
    let project = Project::new(name).profile(profile).emulated();
    project
        .copy("tests/tests/emulated/kernels", "kernels")
        .manifest("[package.metadata.offload.libs.kernels]\nfiles = [\"kernels/*.c\"]\narchs = [\"sm_90\"]")
        .build_script("offload_build::from_manifest();")
        .write("src/main.rs", MAIN)
        .build()
        .ok();
    project
}

static DEBUG: LazyLock<Project> = LazyLock::new(|| built("emulated-debug", Profile::Debug));
static RELEASE: LazyLock<Project> = LazyLock::new(|| built("emulated-release", Profile::Release));

fn command(project: &Project, function: &str) -> Command {
    let mut program = project.program();
    // libomptarget would round small allocations up, and so hide their ends.
    program
        .arg(function)
        .env("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "0");
    program
}
