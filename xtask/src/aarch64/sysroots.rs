//! The libraries of an AArch64 system, and Rust's standard library for it.

use super::TRIPLE;
use offload_cli::{files, process, ui};
use offload_toolchain::{Diagnostic, Llvm, Result, Rustc};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

const MANIFEST: &str = r#"cargo-features = ["profile-rustflags"]
workspace = {}
package = { name = "empty", edition = "2024" }
profile.release.package.panic_abort.rustflags = ["-Cpanic=abort"]
"#;

/// Debian's packages for arm64, unpacked. The machine's own package lists are left alone.
pub(super) fn of_system(home: &Path) -> Result<PathBuf> {
    made_once(home.join("system"), |scratch, root| {
        files::write(&scratch.join("status"), "")?;
        files::create_dir(&scratch.join("lists/partial"))?;
        files::create_dir(&scratch.join("archives/partial"))?;
        let apt = |args: &[&str]| {
            let mut apt = Command::new("apt-get");
            for (option, name) in [("State", ""), ("State::status", "status"), ("Cache", "")] {
                apt.arg(format!("-oDir::{option}={}", scratch.join(name).display()));
            }
            apt.args([
                "-oAPT::Architecture=arm64",
                "-oAPT::Architectures=arm64",
                "-oAPT::Sandbox::User=root",
            ]);
            ui::busy("Running", format!("apt-get {}", args[0]), || {
                process::output(apt.args(args))
            })
        };
        // One dead repository need not matter.
        let _ = apt(&["update"]).map_err(ui::warn);
        let runtime = offload_toolchain::advice::runtime_package(Llvm::BASELINE);
        let omp = format!("libomp-{}-dev", Llvm::BASELINE);
        let gcc = process::output(Command::new("gcc").arg("-dumpversion"))?;
        let cxx = format!("libstdc++-{}-dev", gcc.trim());
        let options = [
            "install",
            "--yes",
            "--download-only",
            "--no-install-recommends",
        ];
        apt(&[&options[..], &[&runtime, &omp, &cxx, "libc6-dev"]].concat())?;
        for archive in files::list(&scratch.join("archives"))? {
            if archive.extension().is_some_and(|ending| ending == "deb") {
                process::output(
                    Command::new("dpkg-deb")
                        .arg("--extract")
                        .args([&archive, root]),
                )?;
            }
        }
        keep_links_inside(root)
    })
}

/// An absolute link would lead to this machine's own files.
fn keep_links_inside(root: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(root).into_iter().flatten() {
        let path = entry.path();
        let target = fs::read_link(path).unwrap_or_default();
        if let Ok(inside) = target.strip_prefix("/") {
            let relative = Path::new(&"../".repeat(entry.depth() - 1)).join(inside);
            (fs::remove_file(path).and_then(|()| symlink(relative, path)))
                .map_err(|error| Diagnostic::io("write", path, &error))?;
        }
    }
    Ok(())
}

/// What `rustup target add` would install, built from source so that any rustc will do.
pub(super) fn of_rust(home: &Path) -> Result<PathBuf> {
    let rustc = Rustc::find()?;
    made_once(home.join(format!("rust-{}", rustc.id)), |scratch, root| {
        files::write(&scratch.join("Cargo.toml"), MANIFEST)?;
        files::write(&scratch.join("src/lib.rs"), "")?;
        let mut cargo = process::cargo();
        cargo.current_dir(scratch).env("RUSTC_BOOTSTRAP", "1");
        cargo.args([
            "build",
            "--release",
            "--target-dir=target",
            "--target",
            TRIPLE,
        ]);
        cargo.arg("-Zbuild-std=std,panic_abort,proc_macro,test");
        process::run(cargo.env("RUSTFLAGS", "-Cembed-bitcode=yes"))?;
        let libraries = root.join(format!("lib/rustlib/{TRIPLE}/lib"));
        for file in files::list(&scratch.join(format!("target/{TRIPLE}/release/deps")))? {
            files::copy(&file, &libraries.join(file.file_name().unwrap_or_default()))?;
        }
        Ok(())
    })
}

/// `make` gets a scratch folder, and the path to fill.
fn made_once(place: PathBuf, make: impl FnOnce(&Path, &Path) -> Result<()>) -> Result<PathBuf> {
    if !place.is_dir() {
        let scratch = files::scratch_beside(&place)?;
        let staged = scratch.path().join("staged");
        make(scratch.path(), &staged)?;
        files::replace(&staged, &place)?;
    }
    Ok(place)
}
