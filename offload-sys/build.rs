//! Chooses the LLVM for the whole build, and links the small libraries that the loader needs.

use offload_toolchain::{Diagnostic, Host, Llvm, Result, Tool, cargo, env};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const EMPTY_IMAGE: &str = "empty.so";
const CUDA_FRONT: &str = "cuda-front.so";
const HSA_ALIAS: &str = "hsa-alias.so";
const OMP_ALIAS: &str = "omp-alias.so";

fn main() {
    if let Err(error) = run() {
        cargo::fail(&error);
    }
}

fn run() -> Result<()> {
    let out_dir = PathBuf::from(env::untracked("OUT_DIR").unwrap_or_default());
    let llvm = (!cargo::on_docs_rs()).then(choose_llvm).transpose()?;
    match &llvm {
        Some(llvm) => link_libraries(llvm, &out_dir)?,
        None => [EMPTY_IMAGE, CUDA_FRONT, HSA_ALIAS, OMP_ALIAS]
            .iter()
            .try_for_each(|name| write(&out_dir.join(name), ""))?,
    }
    let llvm = llvm.as_ref();
    let major = llvm.map_or(Llvm::BASELINE, |llvm| llvm.version.major);
    let constants = format!(
        "pub(super) const LIBOMPTARGET: &str = {:?};\n\
         pub(super) const LLVM_MAJOR: u32 = {major};\n\
         pub(super) const RUNTIME_PACKAGE: &str = {:?};\n\
         pub(super) const TAKES_FIRST_IMAGE: bool = {};\n\
         pub(super) const READS_LAST_ISA: bool = {};\n",
        llvm.map_or(Ok(""), |llvm| cargo::path_text(&llvm.libomptarget))?,
        Llvm::runtime_package(major),
        llvm.is_some_and(Llvm::runtime_takes_first_image),
        llvm.is_some_and(Llvm::runtime_reads_last_isa),
    );
    write(&out_dir.join("built.rs"), &constants)?;
    cargo::watch_variables()
}

fn choose_llvm() -> Result<Llvm> {
    let [target, builder] = ["TARGET", "HOST"].map(|name| env::untracked(name).unwrap_or_default());
    let host = Host::for_target(&target.to_string_lossy())?;
    if builder != target {
        return Err(Diagnostic::new(format!(
            "offload cannot cross-compile from {}",
            builder.display()
        ))
        .help(format!("build on a machine of type {}", host.triple)));
    }
    let llvm = Llvm::find(host)?;
    // Packages keep the dates of their files, so only the folder shows an upgrade.
    cargo::watch(&llvm.prefix.join("bin"))?;
    cargo::watch(&llvm.libomptarget)?;
    llvm.publish()?;
    Ok(llvm)
}

fn link_libraries(llvm: &Llvm, out_dir: &Path) -> Result<()> {
    let link = |args: &[&str]| {
        let clang = llvm.tool(Tool::Clang);
        let output = Command::new(&clang)
            .current_dir(out_dir)
            .arg(format!("--target={}", llvm.host.triple))
            .arg(format!("--ld-path={}", llvm.tool(Tool::Lld).display()))
            .args(["-shared", "-fPIC", "-nostdlib", "-s"])
            .args(args)
            .args(["-x", "c", "/dev/null"])
            .output()
            .map_err(|error| Diagnostic::io("run", &clang, &error))?;
        if output.status.success() {
            return Ok(());
        }
        Err(
            Diagnostic::new(format!("{} cannot link a small library", clang.display()))
                .note(String::from_utf8_lossy(&output.stderr))
                .help("run `cargo offload doctor`"),
        )
    };
    link(&["-o", EMPTY_IMAGE])?;
    link(&[
        "-o",
        OMP_ALIAS,
        "-Wl,-soname,libomp.so,--no-as-needed",
        cargo::path_text(&llvm.libomp)?,
    ])?;
    // A stub lends a driver's versioned name to the library that depends on it.
    let in_front_of = |name: &str, output: &str, sources: &[&str]| {
        link(&["-o", "stub.so", &format!("-Wl,-soname,{name}.1")])?;
        let options = format!("-Wl,-soname,{name},--no-as-needed");
        link(&[&["-o", output, &options, "stub.so"], sources].concat())
    };
    write(
        &out_dir.join("front.c"),
        include_str!("src/loader/cuda/front.c"),
    )?;
    in_front_of("libcuda.so", CUDA_FRONT, &["front.c"])?;
    in_front_of("libhsa-runtime64.so", HSA_ALIAS, &[])
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).map_err(|error| Diagnostic::io("write", path, &error))
}
