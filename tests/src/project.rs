//! A user's Cargo project, written by a test and built with real Cargo.

use crate::{FakeGpus, LLVMS, Outcome, root, run, scratch};
use cargo_metadata::Message;
use offload_toolchain::{SANITIZE, portable};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// One of Cargo's two standard profiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Profile {
    Debug,
    Release,
}

/// A package that depends on this checkout's crates. All projects for one LLVM share a target
/// folder, so each needs a name of its own.
#[derive(Clone)]
pub struct Project {
    name: String,
    dir: PathBuf,
    /// What `OFFLOAD_LLVM` is set to.
    llvm: String,
    profile: Profile,
    /// Another host's triple.
    target: Option<&'static str>,
    variables: Vec<(String, String)>,
}

impl Project {
    /// The profile that a manifest must have to share its dependencies' builds with the others.
    /// Without the override, how a build dependency is compiled would depend on the others.
    pub const PROFILE: &str = "[profile.dev]\ndebug = \"line-tables-only\"\nincremental = false\n\
                               [profile.dev.build-override]\ndebug = false\n";

    /// An empty package with a manifest. It builds with LLVM 19, in debug, until told otherwise.
    pub fn new(name: &str) -> Self {
        Self::in_folder(name, name)
    }

    /// Like [`new`](Self::new), in a folder of another name.
    pub fn in_folder(name: &str, folder: &str) -> Self {
        let dir = scratch().join("projects").join(folder);
        let _ = fs::remove_dir_all(&dir);
        let project = Self {
            name: name.to_owned(),
            dir,
            llvm: LLVMS[0].to_string(),
            profile: Profile::Debug,
            target: None,
            variables: Vec::new(),
        };
        project.manifest("");
        // With the workspace's versions, Cargo needs no network.
        project.write("Cargo.lock", fs::read(root().join("Cargo.lock")).unwrap());
        project
    }

    /// Writes the manifest. `more` continues its `[dependencies]` table, and may start others.
    pub fn manifest(&self, more: &str) -> &Self {
        self.write(
            "Cargo.toml",
            format!(
                "[workspace]\n{}{}{more}\n",
                Self::PROFILE,
                Self::package(&self.name)
            ),
        )
    }

    /// The manifest of a package that uses offload, up to the end of its `[dependencies]` table.
    pub fn package(name: &str) -> String {
        format!(
            "[package]\nname = {name:?}\nversion = \"0.1.0\"\nedition = \"2024\"\n\
             [build-dependencies]\n{}[dependencies]\n{}",
            Self::dependency("offload-build"),
            Self::dependency("offload-runtime"),
        )
    }

    /// A manifest's line for one of this checkout's crates.
    pub fn dependency(name: &str) -> String {
        format!("{name} = {{ path = {:?} }}\n", root().join(name))
    }

    /// Writes a file, and the folders that it needs.
    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// Copies a folder of the repository, such as `tests/cases`, to `to` in the project.
    pub fn copy(&self, from: impl AsRef<Path>, to: &str) -> &Self {
        for entry in fs::read_dir(root().join(from)).unwrap() {
            let path = entry.unwrap().path();
            let target = format!("./{to}/{}", path.file_name().unwrap().display());
            if path.is_dir() {
                self.copy(&path, &target)
            } else {
                self.write(&target, fs::read(&path).unwrap())
            };
        }
        self
    }

    /// Writes a `build.rs` whose `main` has this body, with `Build` in scope.
    pub fn build_script(&self, body: &str) -> &Self {
        self.write(
            "build.rs",
            format!(
                "#[allow(unused_imports)]\nuse offload_build::Build;\nfn main() {{\n{body}\n}}\n"
            ),
        )
    }

    /// The same project, built with another LLVM.
    #[must_use]
    pub fn llvm(&self, major: u32) -> Self {
        Self {
            llvm: major.to_string(),
            ..self.clone()
        }
    }

    /// The same project, built with the portable toolchain.
    #[must_use]
    pub fn portable(&self) -> Self {
        Self {
            llvm: portable::NAME.to_owned(),
            ..self.clone()
        }
    }

    /// The same project, built with another profile.
    #[must_use]
    pub fn profile(&self, profile: Profile) -> Self {
        Self {
            profile,
            ..self.clone()
        }
    }

    /// The same project, cross-compiled as `cargo xtask aarch64` has prepared, and run under qemu.
    #[must_use]
    pub fn aarch64(&self) -> Self {
        let sysroot = std::env::var("QEMU_LD_PREFIX").expect("run `cargo xtask aarch64`");
        Self {
            target: Some("aarch64-unknown-linux-gnu"),
            ..self.env("OFFLOAD_SYSROOT", sysroot)
        }
    }

    /// The same project, built with a variable set.
    #[must_use]
    pub fn env(&self, name: &str, value: impl AsRef<str>) -> Self {
        let mut project = self.clone();
        project
            .variables
            .push((name.to_owned(), value.as_ref().to_owned()));
        project
    }

    /// The same project, with PTX in its NVIDIA images for [`FakeGpus`] to run. Without this, only
    /// debug images have PTX, and the emulator cannot name source lines.
    #[must_use]
    pub fn emulated(&self) -> Self {
        self.env("OFFLOAD_CUDA", FakeGpus::cuda_dir().to_str().unwrap())
    }

    /// The same project, whose code for `cpu` checks itself.
    #[must_use]
    pub fn sanitized(&self) -> Self {
        self.env(SANITIZE, "1").env("OFFLOAD_ARCH", "cpu")
    }

    /// The project's folder.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The shared target folder for this LLVM.
    pub fn target_dir(&self) -> PathBuf {
        let name = format!("llvm-{}", self.llvm);
        scratch::target_dir(
            &match self.variables.iter().any(|(name, _)| name == SANITIZE) {
                // It is the one that `cargo offload sanitize` chooses.
                true => name + "/offload-sanitize",
                false => name,
            },
        )
    }

    /// A file that Cargo has built, such as `libname.so`.
    pub fn artifact(&self, file: &str) -> PathBuf {
        self.target_dir()
            .join(self.target.unwrap_or_default())
            .join(if self.profile == Profile::Debug {
                "debug"
            } else {
                "release"
            })
            .join(file)
    }

    /// `cargo SUBCOMMAND` in this project, with its profile, untouched by the caller's settings.
    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = Self::command(env!("CARGO"));
        cargo.current_dir(&self.dir).arg(subcommand);
        cargo.args([
            "--profile",
            if self.profile == Profile::Debug {
                "dev"
            } else {
                "release"
            },
        ]);
        cargo
            .env("CARGO_TARGET_DIR", self.target_dir())
            .env("CARGO_NET_OFFLINE", "true")
            .env("CARGO_TERM_COLOR", "never");
        cargo
            .env("OFFLOAD_LLVM", &self.llvm)
            .envs(self.target.map(|triple| ("CARGO_BUILD_TARGET", triple)))
            .envs(self.variables.iter().cloned());
        cargo
    }

    /// A command that inherits nothing that steers offload, OpenMP or a compiler.
    pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        let steering = [
            "OFFLOAD_",
            "OMP_",
            "LIBOMP",
            "CFLAGS",
            "CXXFLAGS",
            "RUSTFLAGS",
            "LD_LIBRARY_PATH",
            "RUST_BACKTRACE",
        ];
        for (name, _) in std::env::vars_os() {
            if steering
                .iter()
                .any(|prefix| name.to_string_lossy().starts_with(prefix))
                && name != "OFFLOAD_CUDA"
            {
                command.env_remove(name);
            }
        }
        command
    }

    /// `cargo build`. Warnings and errors are in the outcome's `stderr`.
    pub fn build(&self) -> Outcome {
        run(self
            .cargo("build")
            .arg("--message-format=json-render-diagnostics"))
    }

    /// Builds, and returns the package's `OUT_DIR`.
    #[track_caller]
    pub fn out_dir(&self) -> PathBuf {
        let build = self.build().ok();
        let out_dirs = Message::parse_stream(build.stdout.as_bytes())
            .flatten()
            .filter_map(|message| match message {
                Message::BuildScriptExecuted(script) => Some(script.out_dir.into_std_path_buf()),
                _ => None,
            });
        let is_own = |dir: &PathBuf| {
            let folder = dir
                .parent()
                .and_then(|dir| dir.file_name()?.to_str()?.rsplit_once('-'));
            folder.is_some_and(|(package, _)| package == self.name)
        };
        out_dirs
            .filter(is_own)
            .last()
            .unwrap_or_else(|| panic!("no build script ran: {build}"))
    }

    /// Builds, and returns the folder in which this package's library `name` was made.
    #[track_caller]
    pub fn library_dir(&self, name: &str) -> PathBuf {
        self.out_dir().join("offload").join(name)
    }

    /// The built program, on a machine whose real GPUs are hidden, with fallback forbidden.
    pub fn program(&self) -> Command {
        let file = self.artifact(&self.name);
        let mut program = Self::command(self.target.map_or(&*file, |_| "qemu-aarch64".as_ref()));
        program.args(self.target.map(|_| &file));
        program
            .env("OMP_TARGET_OFFLOAD", "mandatory")
            .env("CUDA_VISIBLE_DEVICES", "")
            .env("ROCR_VISIBLE_DEVICES", "");
        program
    }

    /// Builds, which must succeed, and runs the program with these arguments.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Outcome {
        self.build().ok();
        run(self.program().args(args))
    }
}
