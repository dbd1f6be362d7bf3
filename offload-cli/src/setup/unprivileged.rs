//! What goes into the user's own data folder. Each folder is filled aside and then moved into
//! place, so an interrupted setup leaves nothing that looks complete.

use crate::{files, process, ui};
use offload_toolchain::{Cuda, Diagnostic, Llvm, Result};
use std::path::PathBuf;
use std::process::Command;

/// The last CUDA whose cubins every supported runtime loads.
pub(super) const CUDA_WHEEL: &str = "nvidia-cuda-nvcc-cu12==12.9.86";

pub(super) fn pip() -> Command {
    let mut pip = Command::new("python3");
    pip.args(["-m", "pip"]);
    pip
}

pub(super) fn install_cuda() -> Result<()> {
    let prefix = in_data_dir(Cuda::setup_prefix())?;
    let scratch = files::scratch_beside(&prefix)?;
    let (wheel, staged) = (scratch.path().join("wheel"), scratch.path().join("cuda"));
    ui::status("Downloading", CUDA_WHEEL);
    // With `--target`, pip leaves the system's Python alone, and so is allowed to run on Debian.
    let flags = [
        "install",
        "--no-deps",
        "--no-compile",
        "--only-binary=:all:",
        "--target",
    ];
    process::output(
        pip()
            .args(flags)
            .arg(&wheel)
            .arg(CUDA_WHEEL)
            .env("PIP_USER", "0")
            .env("PIP_REQUIRE_VIRTUALENV", "0"),
    )?;
    for file in ["bin/ptxas", "nvvm/libdevice/libdevice.10.bc"] {
        files::copy(
            &wheel.join("nvidia/cuda_nvcc").join(file),
            &staged.join(file),
        )?;
    }
    let licences = files::list(&wheel)?
        .into_iter()
        .flat_map(|dir| ["License.txt", "licenses/License.txt"].map(|name| dir.join(name)));
    for licence in licences.filter(|path| path.is_file()) {
        files::copy(&licence, &staged.join("License.txt"))?;
    }
    files::replace(&staged, &prefix)
}

pub(super) fn unpack_omp_headers(major: u32) -> Result<()> {
    let include = in_data_dir(Llvm::unpacked_omp_include(major))?;
    let scratch = files::scratch_beside(&include)?;
    let package = format!("libomp-{major}-dev");
    ui::status("Unpacking", &package);
    process::output(
        Command::new("apt-get")
            .args(["download", &package])
            .current_dir(&scratch),
    )?;
    let root = scratch.path().join("root");
    for archive in files::list(scratch.path())? {
        process::output(
            Command::new("dpkg-deb")
                .arg("--extract")
                .arg(archive)
                .arg(&root),
        )?;
    }
    let headers = root.join(format!("usr/lib/llvm-{major}/lib/clang/{major}/include"));
    if !headers.join("omp.h").is_file() {
        return Err(
            Diagnostic::new(format!("there is no omp.h in {package}")).help(format!(
                "copy LLVM {major}'s omp.h into {}",
                include.display()
            )),
        );
    }
    files::replace(&headers, &include)
}

pub(super) fn in_data_dir(path: Option<PathBuf>) -> Result<PathBuf> {
    path.ok_or_else(|| {
        Diagnostic::new("there is no home folder to install into").help("set HOME or XDG_DATA_HOME")
    })
}
