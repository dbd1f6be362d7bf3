//! Builds STREAM, and each folder of `tests/cases` as a library of its own.

use offload_build::Build;
use std::fs;
use std::path::{Path, PathBuf};

const CASES: &str = "../../tests/cases";

fn main() {
    Build::new()
        .files(["stream/openmp.c", "stream/measure.c"])
        .compile("stream");

    println!("cargo::rerun-if-changed={CASES}");
    let mut table = String::new();
    let cases = entries(Path::new(CASES));
    for case in cases
        .iter()
        .filter(|path| cfg!(feature = "cases") && path.is_dir())
    {
        let name = case.file_name().unwrap().to_str().unwrap();
        let library = format!("case_{}", name.replace('-', "_"));
        Build::new().files(sources(case)).compile(&library);
        table += &format!(
            "({name:?}, {{ mod case {{ offload_runtime::include_kernels!({library:?}); }} case::sys::run_case }}),\n"
        );
    }
    let out_dir = PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
    fs::write(out_dir.join("cases.rs"), format!("&[{table}]")).unwrap();
}

fn entries(dir: &Path) -> Vec<PathBuf> {
    let mut all: Vec<_> = fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    all.sort();
    all
}

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("c" | "cpp") => vec![path.to_owned()],
        _ if path.is_dir() => entries(path)
            .iter()
            .flat_map(|entry| sources(entry))
            .collect(),
        _ => Vec::new(),
    }
}
