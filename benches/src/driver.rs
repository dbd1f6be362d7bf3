//! Clang's own driver, the peer of most benchmarks.

use offload_tests::{LLVMS, llvm, root, run, scratch};
use offload_toolchain::{Cuda, Tool};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

/// NVIDIA's CUDA 12 wheel has no `nvlink`, which the driver needs. This one has, and it links
/// CUDA 12's cubins too.
const NVLINK_WHEEL: &str = "nvidia-cuda-nvcc==13.0.88";

/// The driver's program and flags for `-O3` code for these architectures, as `OFFLOAD_ARCH` spells
/// them. They serve for compiling and for linking.
pub(crate) fn command_line(archs: &str) -> Vec<String> {
    let llvm = llvm(LLVMS[0]);
    let libraries = llvm.libomptarget.parent().unwrap().display();
    let mut words = vec![
        llvm.tool(Tool::Clang).display().to_string(),
        format!("-I{}", root().join("offload-build/include").display()),
    ];
    words.extend(
        [
            "-O3",
            "-fPIC",
            "-fopenmp",
            "-fuse-ld=lld",
            "-Qunused-arguments",
        ]
        .map(String::from),
    );
    words.extend([
        format!("--target={}", llvm.host.triple),
        format!("-L{libraries}"),
        format!("-Wl,-rpath,{libraries}"),
    ]);
    if archs == "cpu" {
        words.push(format!("-fopenmp-targets={}", llvm.host.triple));
    } else {
        words.extend([
            format!("--offload-arch={archs}"),
            format!("--cuda-path={}", toolkit().display()),
            format!("--libomptarget-nvptx-bc-path={libraries}"),
        ]);
        words.push("-Wno-unknown-cuda-version".into());
    }
    words
}

/// [`command_line`], ready to be given files.
pub(crate) fn command(archs: &str) -> Command {
    let words = command_line(archs);
    let mut command = offload_tests::Project::command(&words[0]);
    command.args(&words[1..]);
    command
}

/// A folder that the driver takes for a CUDA toolkit, with the same `ptxas` that offload uses.
fn toolkit() -> PathBuf {
    let dir = scratch().join("cuda-for-the-driver");
    if dir.join("bin/nvlink").exists() {
        return dir;
    }
    eprintln!("installing {NVLINK_WHEEL} in {}", dir.display());
    let _ = fs::remove_dir_all(&dir);
    for folder in ["bin", "include", "lib64", "nvvm/libdevice"] {
        fs::create_dir_all(dir.join(folder)).unwrap();
    }
    run(Command::new("python3")
        .args([
            "-m",
            "pip",
            "install",
            "--no-deps",
            NVLINK_WHEEL,
            "--target",
        ])
        .arg(dir.join("wheel")))
    .ok();
    let cuda = Cuda::find(&llvm(LLVMS[0])).unwrap();
    symlink(cuda.ptxas, dir.join("bin/ptxas")).unwrap();
    symlink(cuda.libdevice, dir.join("nvvm/libdevice/libdevice.10.bc")).unwrap();
    symlink("../wheel/nvidia/cu13/bin/nvlink", dir.join("bin/nvlink")).unwrap();
    dir
}
