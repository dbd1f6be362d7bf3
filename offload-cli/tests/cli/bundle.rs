//! Bundles run where there is no LLVM, and where there is another.

use crate::support::{Home, in_bare_root};
use offload_tests::{LLVMS, Project, llvm, run};
use std::fs;

const KERNEL: &str = "#include <math.h>
#include <omp.h>
int on_device(void) {
  double x = 0;
#pragma omp target teams distribute parallel for reduction(+ : x)
  for (int i = 0; i < 100; i++)
    x += cos(i * omp_is_initial_device());
  return x == 100;
}
";

const MAIN: &str = r#"
mod kernels { offload_runtime::include_kernels!("shipped"); }
fn main() -> offload_runtime::Result<()> {
    let on_device = offload_runtime::Device::best()?.run(|| unsafe { kernels::sys::on_device() })?;
    println!("on device: {on_device}");
    print!("{}", std::fs::read_to_string("/proc/self/maps").unwrap_or_default());
    Ok(())
}
"#;

fn project(name: &str) -> Project {
    let project = Project::new(name);
    project
        .write("shipped.c", KERNEL)
        .write("src/main.rs", MAIN);
    project.build_script(r#"Build::new().file("shipped.c").compile("shipped");"#);
    project
}

#[test]
fn runs_with_nothing_but_the_c_library() {
    let project = project("cli-shipped");
    for major in LLVMS {
        let (home, project) = (Home::new(), project.llvm(major));
        project.build().ok();
        let mut bundle = home.offload("bundle --output root/app");
        // The bundle follows the program, not OFFLOAD_LLVM, and finds 22's headers where setup put them.
        bundle.arg(project.artifact("cli-shipped")).env(
            "XDG_DATA_HOME",
            offload_toolchain::env::data_dir()
                .unwrap()
                .parent()
                .unwrap(),
        );
        let bundled = run(&mut bundle)
            .ok()
            .says(&[&format!("with LLVM {major}.")]);
        assert!(!bundled.stderr.contains("warning"), "{bundled}");
        let notice = home.read(&format!(
            "root/app/offload-runtime/licenses/libomptarget.so.{major}.1.txt"
        ));
        assert!(String::from_utf8_lossy(&notice).contains("APACHE-2-LLVM-EXCEPTIONS"));
        run(&mut in_bare_root(&home, "/app/cli-shipped"))
            .ok()
            .says(&["on device: 1"]);

        home.link("other/libomp.so", llvm(major).libomp);
        let beside_another = run(home
            .command(home.path("root/app/cli-shipped"), "")
            .env("LD_LIBRARY_PATH", home.path("other")))
        .ok()
        .says(&["on device: 1"]);
        let mut llvm_files = beside_another
            .stdout
            .lines()
            .filter(|line| line.contains("/libomp") || line.contains("/libLLVM"));
        assert!(
            llvm_files.all(|line| line.contains("/offload-runtime/")),
            "{beside_another}"
        );

        home.write("root/app/notes.txt", "mine");
        run(&mut bundle).failed().says(&["notes.txt is in the way"]);
        fs::remove_dir_all(home.path("root/app/offload-runtime")).unwrap();
        run(&mut in_bare_root(&home, "/app/cli-shipped"))
            .failed()
            .says(&["cannot find LLVM", "cargo offload bundle"]);
    }
}

#[test]
fn the_portable_runtime_comes_without_libllvm() {
    let (home, project) = (Home::with_portable(), project("cli-small").portable());
    project.build().ok();
    let mut bundle = home.offload("bundle --output root/app");
    bundle
        .arg(project.artifact("cli-small"))
        .env("OFFLOAD_LLVM", "portable");
    let bundled = run(&mut bundle).ok();
    assert!(!bundled.stderr.contains("warning"), "{bundled}");
    let libraries = String::from_utf8(home.read("root/app/offload-runtime/preload")).unwrap();
    assert!(
        libraries.contains("libffi") && !libraries.contains("LLVM"),
        "{libraries}"
    );
    run(&mut in_bare_root(&home, "/app/cli-small"))
        .ok()
        .says(&["on device: 1"]);
}

#[test]
fn refuses_what_is_no_program() {
    let home = Home::new();
    home.write("notes", "text");
    run(&mut home.offload("bundle notes -o out"))
        .failed()
        .says(&["cannot bundle notes: it is plain text"]);
    run(&mut home.offload("bundle"))
        .failed()
        .says(&["Cargo.toml"]);
    assert!(!home.path("out").exists());
}
