//! The folder that tests build in. It is kept, so that dependencies are compiled once.

use crate::{Project, root, run};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;

/// Each setting that offload-sys reads has a target folder of its own, so that tests do not undo each
/// other's builds. The first is where the others come from.
const TARGET_DIRS: [&str; 9] = [
    "llvm-19",
    SECOND_LANE,
    "llvm-22",
    "llvm-portable",
    "llvm-19/offload-sanitize",
    "llvm-22/offload-sanitize",
    "llvm-portable/offload-sanitize",
    "toolchain",
    "no-llvm",
];

/// What stands for the first in the second of the two lanes that `cargo xtask test` runs at once.
const SECOND_LANE: &str = "llvm-19-second-lane";

/// The folder of that name, as this lane has it.
pub(crate) fn target_dir(name: &str) -> PathBuf {
    let is_replaced = name == TARGET_DIRS[0] && std::env::var_os("TEST_SECOND_LANE").is_some();
    scratch().join(if is_replaced { SECOND_LANE } else { name })
}

/// The folder that tests build in.
pub fn scratch() -> PathBuf {
    static SEEDED: Once = Once::new();
    let dir = root().join("target/e2e");
    SEEDED.call_once(|| seed(&dir));
    dir
}

/// Compiles the dependencies that every project has, and copies them to each target folder.
fn seed(dir: &Path) {
    let (project, [first, others @ ..]) = (dir.join("seed"), TARGET_DIRS.map(|it| dir.join(it)));
    fs::create_dir_all(project.join("src")).unwrap();
    let lock = File::create(project.join("lock")).unwrap();
    lock.lock().unwrap();
    let done = project.join("done");
    if done.exists() {
        return;
    }
    let (profile, package) = (Project::PROFILE, Project::package("seed"));
    for (name, text) in [
        ("Cargo.toml", &*format!("[workspace]\n{profile}{package}")),
        ("build.rs", "fn main() {}"),
        ("src/lib.rs", ""),
    ] {
        fs::write(project.join(name), text).unwrap();
    }
    fs::copy(root().join("Cargo.lock"), project.join("Cargo.lock")).unwrap();
    for profile in ["dev", "release"] {
        let mut cargo = Project::command(env!("CARGO"));
        cargo.current_dir(&project).env("OFFLOAD_LLVM", "19");
        cargo.args(["build", "--offline", "--profile", profile, "--target-dir"]);
        run(cargo.arg(&first)).ok();
    }
    for other in others {
        fs::create_dir_all(&other).unwrap();
        // Cargo goes by the files' dates, which this keeps.
        let has_release = other.ends_with("llvm-22") || other.ends_with(SECOND_LANE);
        let release = has_release.then(|| first.join("release"));
        let mut copy = Command::new("cp");
        run(copy
            .arg("-a")
            .arg(first.join("debug"))
            .args(release)
            .arg(other))
        .ok();
    }
    fs::write(done, "").unwrap();
}
