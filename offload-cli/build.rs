//! Builds the OMPT tool that `profile` loads into a program. It is embedded, so profiling needs no
//! compiler.

use std::path::PathBuf;

const SOURCE: &str = "src/profile/recorder.c";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let library =
        PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("recorder.so");
    let mut compiler = cc::Build::new()
        .opt_level(2)
        .debug(false)
        .get_compiler()
        .to_command();
    compiler
        .args(["-shared", SOURCE, "-ldl", "-o"])
        .arg(library);
    assert!(
        compiler.status().is_ok_and(|status| status.success()),
        "{compiler:?} failed"
    );
}
