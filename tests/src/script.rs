//! A project's build script, run by hand with what Cargo gave it. A test can then try many settings
//! for the price of one Rust build, and can kill a build in the middle of the pipeline.

use crate::{Outcome, Project, run};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A compiled build script, and the environment that Cargo ran it in.
pub struct Script {
    program: PathBuf,
    variables: Vec<(String, String)>,
}

impl Script {
    /// Builds `project` with a build script that has this body. The body can tell runs apart by
    /// `case`, which is empty under Cargo.
    pub fn new(project: &Project, body: &str) -> Self {
        let record = r#"
            let case = std::env::args().nth(1).unwrap_or_default();
            if case.is_empty() {
                let out_dir = std::env::var("OUT_DIR").unwrap();
                let variables = String::from_iter(std::env::vars().map(|(name, value)| format!("{name}={value}\0")));
                std::fs::write(format!("{out_dir}/variables"), variables).unwrap();
                std::fs::write(format!("{out_dir}/program"), std::env::current_exe().unwrap().to_str().unwrap()).unwrap();
            }"#;
        project.build_script(&format!("{record}\n{body}"));
        let out_dir = project.out_dir();
        let program = fs::read_to_string(out_dir.join("program")).unwrap().into();
        let variables = fs::read_to_string(out_dir.join("variables")).unwrap();
        let variables = variables
            .split('\0')
            .filter_map(|pair| pair.split_once('='))
            .filter(|(name, _)| *name != "CARGO_MAKEFLAGS");
        Self {
            program,
            variables: variables
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        }
    }

    /// The script, for the package in `package` and with `out_dir` as `OUT_DIR`.
    pub fn command(&self, case: &str, package: &Path, out_dir: &Path) -> Command {
        fs::create_dir_all(out_dir).unwrap();
        let mut command = Command::new(&self.program);
        command
            .arg(case)
            .current_dir(package)
            .env_clear()
            .envs(self.variables.iter().cloned());
        command
            .env("CARGO_MANIFEST_DIR", package)
            .env("OUT_DIR", out_dir);
        command
    }

    /// Runs it in the project's folder, with these variables and an `OUT_DIR` for this case alone.
    pub fn run(&self, project: &Project, case: &str, variables: &[(&str, &str)]) -> Outcome {
        let out_dir = project
            .target_dir()
            .join("by-hand")
            .join(project.dir().file_name().unwrap())
            .join(case);
        let _ = fs::remove_dir_all(&out_dir);
        let mut outcome = run(self
            .command(case, project.dir(), &out_dir)
            .envs(variables.iter().copied()));
        for text in [&mut outcome.stdout, &mut outcome.stderr] {
            *text = text
                .replace(out_dir.to_str().unwrap(), "$OUT_DIR")
                .replace(project.dir().to_str().unwrap(), "$PACKAGE");
        }
        outcome
    }
}
