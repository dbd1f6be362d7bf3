use offload_tests::{FakeGpus, Outcome, Project, root, run};
use offload_toolchain::Cuda;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub(crate) const CLI: &str = env!("CARGO_BIN_EXE_cargo-offload");

/// A user's folder outside the checkout, with a data folder of its own.
pub(crate) struct Home(TempDir);

impl Home {
    pub(crate) fn new() -> Self {
        Self(tempfile::Builder::new().prefix("café, ").tempdir().unwrap())
    }

    /// With the CUDA that builds would find, as if `setup --cuda` had installed it.
    pub(crate) fn with_cuda() -> Self {
        let home = Self::new();
        let cuda = cuda();
        home.link("data/offload/cuda/bin/ptxas", &cuda.ptxas);
        home.link(
            "data/offload/cuda/nvvm/libdevice/libdevice.10.bc",
            &cuda.libdevice,
        );
        home
    }

    /// With the portable toolchain that the checks have installed.
    pub(crate) fn with_portable() -> Self {
        let home = Self::with_cuda();
        home.link(
            "data/offload/portable-x86_64",
            offload_toolchain::portable::prefix().unwrap(),
        );
        home
    }

    pub(crate) fn dir(&self) -> &Path {
        self.0.path()
    }

    /// The path of a file, whose folder then exists.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        let path = self.dir().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn script(&self, name: &str, body: &str) {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub(crate) fn link(&self, name: &str, target: impl AsRef<Path>) {
        symlink(target, self.path(name)).unwrap();
    }

    /// A program that runs here, sees no real GPU, and builds where the other tests do.
    pub(crate) fn command(&self, program: impl AsRef<std::ffi::OsStr>, args: &str) -> Command {
        let mut command = Project::command(program);
        command
            .args(args.split_whitespace())
            .current_dir(self.dir());
        for name in [
            "OFFLOAD_CUDA",
            "CUDA_PATH",
            "CUDA_HOME",
            "ROCM_PATH",
            "CLICOLOR_FORCE",
        ] {
            command.env_remove(name);
        }
        let inherited = std::env::var_os("PATH").unwrap();
        let path = [Path::new(CLI).with_file_name("")]
            .into_iter()
            .chain(std::env::split_paths(&inherited));
        command.env("PATH", std::env::join_paths(path).unwrap());
        command
            .env("XDG_DATA_HOME", self.path("data"))
            .env("CARGO_TARGET_DIR", offload_tests::scratch().join("llvm-19"));
        command.envs([
            ("OFFLOAD_LLVM", "19"),
            ("CUDA_VISIBLE_DEVICES", ""),
            ("ROCR_VISIBLE_DEVICES", ""),
            ("CARGO_NET_OFFLINE", "true"),
            ("CARGO_TERM_COLOR", "never"),
            ("CARGO_TERM_QUIET", "true"),
            ("CARGO_PROFILE_DEV_DEBUG", "line-tables-only"),
            ("CARGO_PROFILE_DEV_INCREMENTAL", "false"),
            ("CARGO_PROFILE_DEV_BUILD_OVERRIDE_DEBUG", "false"),
        ]);
        command
    }

    pub(crate) fn offload(&self, args: &str) -> Command {
        self.command(CLI, args)
    }

    /// Runs one of LLVM 19's programs, which must succeed.
    #[track_caller]
    pub(crate) fn llvm(&self, program: &str, args: &str) -> Outcome {
        run(&mut self.command(offload_tests::llvm(19).program(program), args)).ok()
    }

    /// Gives a command one emulated sm_90 GPU.
    pub(crate) fn fake_gpu<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        FakeGpus::new("Fake H100:90:1024")
            .attach(command)
            .env_remove("FAKE_CUDA_LOG")
    }

    /// Compares text with its snapshot, without what differs between machines and runs.
    #[track_caller]
    pub(crate) fn pin(&self, name: &str, text: &str) {
        let text = text
            .replace(self.dir().to_str().unwrap(), "[home]")
            .replace(root().to_str().unwrap(), "[checkout]");
        let filters = vec![
            (r"\b(19|22)\.\d+\.\d+", "$1.x.y"),
            (r"(__omp_offloading_)[0-9a-f]+_[0-9a-f]+", "${1}ID"),
            (
                r"(cubin|object|library|bitcode), [\d.]+ (B|KiB)",
                "$1, [size]",
            ),
            (r#""size": \d+"#, r#""size": [size]"#),
            (r" +[\d.]+ (ms|GB/s)", " [$1]"),
            (r" +(total|mean|rate)\b", " $1"),
            (r"(?m)^.{7}Rust on GPUs .*\n( {23}.*\n)*", ""),
            (r"(?m)^    -  (driver|GPU) .*\n( +help: unset .*\n)?", ""),
        ];
        insta::with_settings!({ filters => filters, prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, text);
        });
    }
}

pub(crate) fn cuda() -> Cuda {
    Cuda::find(&offload_tests::llvm(19)).unwrap()
}

pub(crate) fn json(outcome: &Outcome) -> serde_json::Value {
    serde_json::from_str(&outcome.stdout).unwrap_or_else(|error| panic!("{error}: {outcome}"))
}

/// Fills `root` in `home` with the C library and nothing else, and returns a command that enters it.
pub(crate) fn in_bare_root(home: &Home, args: &str) -> Command {
    let listing = run(Command::new("ldd").args([
        CLI.as_ref(),
        offload_tests::llvm(19).libomptarget.as_os_str(),
    ]))
    .ok()
    .stdout;
    for path in listing
        .split_whitespace()
        .filter(|word| word.starts_with('/'))
    {
        if ["/libc.so", "/libm.so", "/libgcc_s.so", "/ld-linux"]
            .iter()
            .any(|name| path.contains(name))
        {
            fs::copy(path, home.path(&format!("root{path}"))).unwrap();
        }
        // Libraries that were built for an older glibc still ask for these parts of it.
        if let Some(dir) = path.strip_suffix("libc.so.6") {
            for name in ["libpthread.so.0", "libdl.so.2", "librt.so.1"] {
                fs::copy(
                    format!("{dir}{name}"),
                    home.path(&format!("root{dir}{name}")),
                )
                .unwrap();
            }
        }
    }
    fs::create_dir_all(home.path("root/tmp")).unwrap();
    // This stands in for the one part of /proc that a program needs to find itself.
    let _ = fs::remove_file(home.path("root/proc/self/exe"));
    home.link("root/proc/self/exe", args.split(' ').next().unwrap());
    // SAFETY: `geteuid` has no preconditions.
    let become_root = if unsafe { libc::geteuid() } == 0 {
        ""
    } else {
        "--map-root-user"
    };
    let mut command = home.command("unshare", &format!("{become_root} --root=root {args}"));
    command.env_remove("OFFLOAD_LLVM");
    command
}
