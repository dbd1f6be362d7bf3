//! The smaller parts that go into the user's data folder.

use super::data_folder::DataFolder;
use super::{download, pins};
use crate::{files, process, ui};
use offload_toolchain::{Cuda, Diagnostic, Llvm, Result, Rocm};
use std::process::Command;

pub(super) fn install_cuda(data: &DataFolder) -> Result<()> {
    data.install(Cuda::setup_prefix(), |scratch, staged| {
        let wheel = pins::CUDA.unpack(std::env::consts::ARCH, scratch)?;
        for file in ["bin/ptxas", "nvvm/libdevice/libdevice.10.bc"] {
            files::copy(
                &wheel.join("nvidia/cuda_nvcc").join(file),
                &staged.join(file),
            )?;
        }
        let licences = files::list(&wheel)?
            .into_iter()
            .flat_map(|dir| ["License.txt", "licenses/License.txt"].map(|name| dir.join(name)));
        let mut licences = licences.filter(|path| path.is_file());
        licences.try_for_each(|licence| files::copy(&licence, &staged.join("License.txt")))
    })
}

pub(super) fn install_nvlink(data: &DataFolder) -> Result<()> {
    data.install(Cuda::nvlink_prefix(), |scratch, staged| {
        let mut folders = download::packages(&[pins::NVLINK], scratch)?.into_iter();
        folders.try_for_each(|folder| pins::NVLINK.move_into(&folder, staged))
    })
}

pub(super) fn install_rocm(data: &DataFolder) -> Result<()> {
    data.install(Rocm::setup_prefix(), |scratch, staged| {
        for folder in download::packages(&[pins::ROCM], scratch)? {
            pins::ROCM.move_into(&folder, staged)?;
        }
        // As in ROCm's own prefix.
        files::replace(&staged.join("lib/amdgcn"), &staged.join("amdgcn"))
    })
}

pub(super) fn unpack_omp_headers(data: &DataFolder, major: u32) -> Result<()> {
    let include = Llvm::unpacked_omp_include(major);
    data.install(include.clone(), |scratch, staged| {
        let package = format!("libomp-{major}-dev");
        ui::status("Unpacking", &package);
        process::output(
            Command::new("apt-get")
                .args(["download", &package])
                .current_dir(scratch),
        )?;
        let root = scratch.join("root");
        for archive in files::list(scratch)? {
            process::output(
                Command::new("dpkg-deb")
                    .arg("--extract")
                    .arg(archive)
                    .arg(&root),
            )?;
        }
        let headers = root.join(format!("usr/lib/llvm-{major}/lib/clang/{major}/include"));
        if !headers.join("omp.h").is_file() {
            let place = include.unwrap_or_default();
            return Err(
                Diagnostic::new(format!("there is no omp.h in {package}")).help(format!(
                    "copy LLVM {major}'s omp.h into {}",
                    place.display()
                )),
            );
        }
        files::replace(&headers, staged)
    })
}
