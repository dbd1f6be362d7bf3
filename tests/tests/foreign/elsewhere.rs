//! Builds offload code as a user would by hand, with clang's own driver.

use offload_tests::{LLVMS, Outcome, Project, llvm, run};
use offload_toolchain::Llvm;
use std::fs;
use std::path::Path;

/// Not the spelling that offload uses.
pub(crate) const TRIPLE: &str = "x86_64-pc-linux-gnu";
pub(crate) const NVIDIA: &str = "nvptx64-nvidia-cuda";
/// Lets clang compile for NVIDIA without a CUDA toolkit.
pub(crate) const NO_TOOLKIT: &str = "-nogpulib --cuda-feature=+ptx80";

/// A function whose region computes `body` from `x`. It returns -1 if that ran on the host, which
/// alone would change the caller's `on_host`.
pub(crate) fn region(name: &str, body: &str) -> String {
    format!(
        "int {name}(int x) {{\n  int on_host[1] = {{0}};\n#pragma omp target map(tofrom : x) map(to : on_host)\n\
         {{ x = {body}; on_host[0] = 1; }}\n  return on_host[0] ? -1 : x;\n}}\n"
    )
}

/// A `main.rs` that prints what each of these C functions makes of 1, on the best device.
pub(crate) fn caller(functions: &[&str]) -> String {
    let declarations = String::from_iter(
        functions
            .iter()
            .map(|name| format!("safe fn {name}(x: i32) -> i32;")),
    );
    let calls = String::from_iter(
        functions
            .iter()
            .map(|name| format!("println!(\"{name} {{}}\", {name}(1));")),
    );
    format!(
        "unsafe extern \"C\" {{ {declarations} }}\n\
         fn main() {{ offload_runtime::Device::best().unwrap().run(|| {{ {calls} }}).unwrap(); }}\n"
    )
}

pub(crate) struct Elsewhere<'a> {
    project: &'a Project,
    pub(crate) llvm: Llvm,
}

impl<'a> Elsewhere<'a> {
    pub(crate) fn new(project: &'a Project, major: u32) -> Self {
        Self {
            project,
            llvm: llvm(major),
        }
    }

    /// Debian has a GPU runtime for the baseline alone.
    pub(crate) fn has_gpu(&self) -> bool {
        self.llvm.version.major == LLVMS[0]
    }

    /// As Rust and TOML write a list.
    pub(crate) fn archs(&self) -> &'static str {
        if self.has_gpu() {
            r#"["sm_90", "cpu"]"#
        } else {
            r#"["cpu"]"#
        }
    }

    /// The driver's flags for [`archs`](Self::archs).
    pub(crate) fn targets(&self) -> String {
        match self.has_gpu() {
            true => format!(
                "-fopenmp -fopenmp-targets={TRIPLE},{NVIDIA} -Xopenmp-target={NVIDIA} -march=sm_90 {NO_TOOLKIT}"
            ),
            false => format!("-fopenmp -fopenmp-targets={TRIPLE}"),
        }
    }

    /// Runs a command line whose first word is one of LLVM's programs, in the project's folder.
    #[track_caller]
    pub(crate) fn run(&self, line: &str) -> Outcome {
        let mut words = line.split_whitespace();
        let mut command = Project::command(self.llvm.program(words.next().unwrap()));
        run(command.args(words).current_dir(self.project.dir())).ok()
    }

    /// Compiles `NAME.c`, whose function `NAME` adds 1111 on a device, to `NAME.o`.
    pub(crate) fn compile(&self, name: &str, flags: &str) {
        self.project
            .write(&format!("{name}.c"), region(name, "x + 1111"));
        self.run(&format!("clang -c {name}.c {flags}"));
    }

    /// The bitcode that `--save-temps` leaves: the host's, then that for the host-offload device,
    /// then any for NVIDIA.
    pub(crate) fn save_temps(&self, name: &str) -> Vec<String> {
        self.compile(
            name,
            &format!("{} -foffload-lto --save-temps", self.targets()),
        );
        let files = Vec::from_iter(
            fs::read_dir(self.project.dir())
                .unwrap()
                .map(|entry| entry.unwrap().file_name().into_string().unwrap()),
        );
        let find = |side: &str| {
            let is_it = |file: &&String| {
                file.starts_with(&format!("{name}-{side}"))
                    && file.ends_with(".bc")
                    && !file.contains(".tmp.")
            };
            files.iter().find(is_it).cloned()
        };
        Vec::from_iter(
            ["host", "openmp-x86_64", "openmp-nvptx64"]
                .into_iter()
                .filter_map(find),
        )
    }

    /// The text IR of some bitcode.
    pub(crate) fn text(&self, bitcode: &str) -> String {
        self.run(&format!("llvm-dis {bitcode}"));
        bitcode.replace(".bc", ".ll")
    }
}

/// The PTX that a library's sm_90 image was assembled from.
pub(crate) fn ptx(library_dir: &Path) -> String {
    let image = fs::read(library_dir.join("sm_90/image")).unwrap();
    assert_eq!(
        offload_image::identify(&image).to_string(),
        "a cubin for sm_90"
    );
    fs::read_to_string(library_dir.join("sm_90/device.ptx")).unwrap()
}
