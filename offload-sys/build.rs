//! Chooses the LLVM for the whole build, and links the empty libraries that the loader needs.

use offload_toolchain::{Diagnostic, Host, Llvm, Result, Tool, cargo, env};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const EMPTY_IMAGE: &str = "empty.so";
const CUDA_ALIAS: &str = "cuda-alias.so";
const OMP_ALIAS: &str = "omp-alias.so";

fn main() {
    if let Err(error) = run() {
        cargo::fail(&error);
    }
}

fn run() -> Result<()> {
    let out_dir = PathBuf::from(env::untracked("OUT_DIR").unwrap_or_default());
    let (path, major, takes_first_image) = if cargo::on_docs_rs() {
        for name in [EMPTY_IMAGE, CUDA_ALIAS, OMP_ALIAS] {
            write(&out_dir.join(name), "")?;
        }
        (PathBuf::new(), Llvm::BASELINE, false)
    } else {
        let llvm = choose_llvm()?;
        link_empty_libraries(&llvm, &out_dir)?;
        (
            llvm.libomptarget.clone(),
            llvm.version.major,
            llvm.runtime_takes_first_image(),
        )
    };
    let constants = format!(
        "pub(super) const LIBOMPTARGET: &str = {:?};\n\
         pub(super) const LLVM_MAJOR: u32 = {major};\n\
         pub(super) const RUNTIME_PACKAGE: &str = {:?};\n\
         pub(super) const TAKES_FIRST_IMAGE: bool = {takes_first_image};\n",
        cargo::path_text(&path)?,
        Llvm::runtime_package(major),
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

fn link_empty_libraries(llvm: &Llvm, out_dir: &Path) -> Result<()> {
    let link = |args: &[&str]| {
        let clang = llvm.tool(Tool::Clang);
        let output = Command::new(&clang)
            .current_dir(out_dir)
            .arg(format!("--target={}", llvm.host.triple))
            .arg(format!("--ld-path={}", llvm.tool(Tool::Lld).display()))
            .args(["-shared", "-nostdlib", "-s"])
            .args(args)
            .args(["-x", "c", "/dev/null"])
            .output()
            .map_err(|error| Diagnostic::io("run", &clang, &error))?;
        if output.status.success() {
            return Ok(());
        }
        Err(
            Diagnostic::new(format!("{} cannot link an empty library", clang.display()))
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
    link(&["-o", "cuda-stub.so", "-Wl,-soname,libcuda.so.1"])?;
    link(&[
        "-o",
        CUDA_ALIAS,
        "-Wl,-soname,libcuda.so,--no-as-needed",
        "cuda-stub.so",
    ])
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).map_err(|error| Diagnostic::io("write", path, &error))
}
