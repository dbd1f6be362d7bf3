//! One LLVM's tools, in a folder of their own.

use offload_toolchain::{Host, Llvm};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use tempfile::TempDir;

static LLVMS: LazyLock<[Llvm; 2]> = LazyLock::new(|| {
    [19, 22].map(|major| Llvm::find_major(major, Host::current().unwrap()).unwrap())
});

const REGION: &str =
    "int twice(int x) {\n#pragma omp target map(tofrom : x)\n  x *= 2;\n  return x;\n}\n";

pub(crate) struct Tools {
    pub(crate) llvm: &'static Llvm,
    dir: TempDir,
}

impl Tools {
    /// Each supported LLVM, with `plain.c` and `region.c` to compile.
    pub(crate) fn each() -> impl Iterator<Item = Self> {
        LLVMS.iter().map(|llvm| {
            let tools = Self {
                llvm,
                dir: TempDir::new().unwrap(),
            };
            tools.write("plain.c", "int plain(void) { return 7; }\n");
            tools.write("region.c", REGION);
            tools
        })
    }

    pub(crate) fn baseline() -> Self {
        Self::each().next().unwrap()
    }

    /// Runs a command line whose first word is one of LLVM's programs.
    pub(crate) fn run(&self, line: &str) -> String {
        let (program, args) = line.split_once(' ').unwrap();
        self.run_program(&self.llvm.program(program), args)
    }

    pub(crate) fn run_program(&self, program: &Path, args: &str) -> String {
        let mut command = Command::new(program);
        command.args(args.split_whitespace()).current_dir(&self.dir);
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        assert!(
            output.status.success(),
            "{command:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs a command line that takes `-o`, and returns what it made.
    pub(crate) fn make(&self, output: &str, line: &str) -> Vec<u8> {
        self.run(&format!("{line} -o {output}"));
        self.read(output)
    }

    /// Compiles `region.c` with code for the host-offload device.
    pub(crate) fn fat(&self, output: &str, flags: &str) -> Vec<u8> {
        let triple = self.llvm.host.triple;
        self.make(
            output,
            &format!("clang --target={triple} -fopenmp -fopenmp-targets={triple} region.c {flags}"),
        )
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
}
