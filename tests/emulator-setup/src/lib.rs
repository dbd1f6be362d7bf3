//! Builds the emulator and its CUDA folder, for the tests and for xtask.
//!
//! Any number of processes may do so at once, while others use the results.

use offload_toolchain::{Cuda, Diagnostic, Host, Llvm, Result};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Builds the emulator, and returns a folder for `LD_LIBRARY_PATH` that has it as `libcuda.so.1`
/// and `libcuda.so`.
pub fn driver_dir() -> Result<PathBuf> {
    driver_dir_for(None)
}

/// Like [`driver_dir`], for a target that Cargo has been told how to link for.
pub fn driver_dir_for(target: Option<&str>) -> Result<PathBuf> {
    let (home, _lock) = lock()?;
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(workspace())
        .args(["build", "--release", "--package=offload-emulator"])
        .arg("--target-dir")
        .arg(&home)
        .args(target.map(|triple| format!("--target={triple}")));
    let home = home.join(target.unwrap_or_default());
    // These are meant for the caller's own project, and would rebuild or move the library.
    let steering = [
        "RUSTFLAGS",
        "CARGO_ENCODED_",
        "CARGO_BUILD_",
        "CARGO_PROFILE_",
    ];
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if steering.iter().any(|prefix| text.starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    let build = cargo.stdin(Stdio::null()).output();
    let build = build.map_err(|error| Diagnostic::io("run", env!("CARGO").as_ref(), &error))?;
    if !build.status.success() {
        return Err(Diagnostic::new("cannot build the emulator")
            .note(String::from_utf8_lossy(&build.stderr))
            .help("run `cargo build --package offload-emulator`, and mend what it reports"));
    }

    let built = home.join("release/liboffload_emulator.so");
    let library = fs::read(&built).map_err(|error| Diagnostic::io("read", &built, &error))?;
    let dir = home.join("driver");
    install(&dir.join("libcuda.so.1"), &library)?;
    link(&dir.join("libcuda.so"), "libcuda.so.1".as_ref())?;
    Ok(dir)
}

/// A folder for `OFFLOAD_CUDA`. Its `ptxas` is the real one, but also puts the PTX in each cubin.
pub fn cuda_dir() -> Result<PathBuf> {
    let (home, _lock) = lock()?;
    let llvm = Llvm::find_major(Llvm::BASELINE, Host::current()?)?;
    let (real, dir) = (Cuda::find(&llvm)?, home.join("cuda"));
    // Under `cargo xtask emulate`, the toolkit that is found is this folder.
    if !real.ptxas.starts_with(&dir) {
        link(&dir.join("real/ptxas"), &real.ptxas)?;
        link(&dir.join("nvvm/libdevice/libdevice.10.bc"), &real.libdevice)?;
        if let Some(nvlink) = real.nvlink() {
            link(&dir.join("real/nvlink"), &nvlink)?;
            install(&dir.join("bin/nvlink"), include_bytes!("nvlink.sh"))?;
        }
    }
    link(
        &dir.join("real/llvm-objcopy"),
        &llvm.program("llvm-objcopy"),
    )?;
    // Clang's driver takes no folder for a toolkit unless it has headers.
    install(&dir.join("include/cuda.h"), b"#define CUDA_VERSION 12030\n")?;
    // Builds notice a new assembler by the date of its file, so the script must change with it.
    let script = format!("{}# ptxas {}\n", include_str!("ptxas.sh"), real.version);
    install(&dir.join("bin/ptxas"), script.as_bytes())?;
    Ok(dir)
}

fn workspace() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.ancestors().nth(2).expect("it is in `tests`")
}

/// The folder that everything is made in, and a lock on it.
fn lock() -> Result<(PathBuf, File)> {
    let home = workspace().join("target/emulator");
    let lock = fs::create_dir_all(&home)
        .and_then(|()| File::create(home.join("lock")))
        .and_then(|file| file.lock().map(|()| file))
        .map_err(|error| Diagnostic::io("lock", &home, &error))?;
    Ok((home, lock))
}

fn install(path: &Path, contents: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    replace(path, |new| {
        fs::write(new, contents)?;
        fs::set_permissions(new, fs::Permissions::from_mode(0o755))
    })
}

fn link(path: &Path, target: &Path) -> Result<()> {
    if fs::read_link(path).is_ok_and(|old| old == target) {
        return Ok(());
    }
    replace(path, |new| symlink(target, new))
}

/// Puts a new file in the place of an old one, which a running program may have open.
fn replace(path: &Path, make: impl Fn(&Path) -> io::Result<()>) -> Result<()> {
    let new = path.with_added_extension("new");
    let _ = fs::remove_file(&new);
    (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| make(&new))
        .and_then(|()| fs::rename(&new, path))
        .map_err(|error| Diagnostic::io("write", path, &error))
}
