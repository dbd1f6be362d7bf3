//! Chooses the LLVM for the whole build, and makes the libraries that the loader needs.

use offload_toolchain::{Diagnostic, Host, Llvm, Result, SANITIZE, Tool, cargo, env};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const EMPTY_IMAGE: &str = "empty.so";
const CUDA_FRONT: &str = "cuda-front.so";
const HSA_ALIAS: &str = "hsa-alias.so";
const OMP_ALIAS: &str = "omp-alias.so";
const WRAPPERS: &str = "wrappers.so";
const SANITIZER: &str = "sanitizer.so";
/// Its number is that of `sanitizer/interface.rs`.
const SANITIZER_NAME: &str = "liboffload-sanitizer.so.1";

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
        None => [EMPTY_IMAGE, CUDA_FRONT, HSA_ALIAS, OMP_ALIAS, WRAPPERS]
            .iter()
            .try_for_each(|name| write(&out_dir.join(name), ""))?,
    }
    let llvm = llvm.as_ref();
    let has_sanitizer = llvm.is_some() && env::switch(SANITIZE);
    match has_sanitizer {
        true => compile_sanitizer(&out_dir.join(SANITIZER))?,
        false => write(&out_dir.join(SANITIZER), "")?,
    }
    let major = llvm.map_or(Llvm::BASELINE, |llvm| llvm.version.major);
    let constants = format!(
        "pub(super) const LIBOMPTARGET: &str = {:?};\n\
         pub(super) const LLVM_MAJOR: u32 = {major};\n\
         pub(super) const INSTALL_RUNTIME: &str = {:?};\n\
         pub(super) const TAKES_FIRST_IMAGE: bool = {};\n\
         pub(super) const READS_LAST_ISA: bool = {};\n\
         pub(super) const HAS_SANITIZER: bool = {has_sanitizer};\n",
        cargo::path_text(&llvm.map(Llvm::libomptarget_at_run_time).unwrap_or_default())?,
        llvm.map(Llvm::reinstall_runtime).unwrap_or_default(),
        llvm.is_some_and(Llvm::runtime_takes_first_image),
        llvm.is_some_and(Llvm::runtime_reads_last_isa),
    );
    write(&out_dir.join("built.rs"), &constants)?;
    cargo::watch_variables()
}

fn choose_llvm() -> Result<Llvm> {
    let llvm = Llvm::find(Host::of_build()?)?;
    // Packages keep the dates of their files, so only the folder shows an upgrade.
    cargo::watch(&llvm.prefix.join("bin"))?;
    cargo::watch(&llvm.libomptarget)?;
    llvm.publish()?;
    Ok(llvm)
}

fn link_libraries(llvm: &Llvm, out_dir: &Path) -> Result<()> {
    let link = |args: &[&str]| {
        let mut clang = Command::new(llvm.tool(Tool::Clang));
        clang
            .current_dir(out_dir)
            .args(llvm.target_flags())
            .arg(format!("--ld-path={}", llvm.tool(Tool::Lld).display()))
            .args(["-shared", "-fPIC", "-nostdlib", "-s"])
            .args(args)
            .args(["-x", "c", "/dev/null"]);
        succeed(&mut clang, "link a small library")
    };
    link(&["-o", EMPTY_IMAGE])?;
    link(&[
        "-o",
        OMP_ALIAS,
        "-Wl,-soname,libomp.so,--no-as-needed",
        cargo::path_text(&llvm.libomp)?,
    ])?;
    write(
        &out_dir.join("wrappers.cpp"),
        include_str!("src/loader/repairs/wrappers.cpp"),
    )?;
    link(&["-o", WRAPPERS, "-fno-exceptions", "wrappers.cpp"])?;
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

/// Checked code calls it for every few accesses, so it is optimised whatever the profile is.
fn compile_sanitizer(output: &Path) -> Result<()> {
    let mut rustc = Command::new(env::untracked("RUSTC").unwrap_or_default());
    rustc
        .args([
            "sanitizer/lib.rs",
            "--crate-name=sanitizer",
            "--crate-type=cdylib",
            "--edition=2024",
        ])
        .args([
            "-Copt-level=3",
            "-Cpanic=abort",
            "-Cstrip=debuginfo",
            "--cap-lints=allow",
        ])
        .arg(format!("-Clink-arg=-Wl,-soname,{SANITIZER_NAME}"));
    let host = Host::of_build()?;
    if host.is_foreign() {
        // They say how to link for it.
        let flags = env::untracked("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
        rustc.args(flags.to_string_lossy().split_terminator('\x1f'));
        rustc.args(["--target", host.triple]);
    }
    if let Some(linker) = env::untracked("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={}", linker.display()));
    }
    succeed(rustc.arg("-o").arg(output), "compile the sanitizer")?;
    cargo::watch("sanitizer".as_ref())?;
    cargo::directive(
        "metadata",
        &format!("SANITIZER={}", cargo::path_text(output)?),
    )
}

fn succeed(command: &mut Command, task: &str) -> Result<()> {
    let program = PathBuf::from(command.get_program());
    let output = (command.output()).map_err(|error| Diagnostic::io("run", &program, &error))?;
    if output.status.success() {
        return Ok(());
    }
    Err(
        Diagnostic::new(format!("{} cannot {task}", program.display()))
            .note(String::from_utf8_lossy(&output.stderr))
            .help("run `cargo offload doctor`"),
    )
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).map_err(|error| Diagnostic::io("write", path, &error))
}
