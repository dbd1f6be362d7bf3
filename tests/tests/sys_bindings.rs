//! `offload-sys` ships its bindings ready made, so that users do not compile bindgen.

use offload_tests::{LLVMS, llvm, root};
use std::fs;

#[test]
fn are_what_bindgen_makes_of_omp_h() {
    let llvm = llvm(LLVMS[0]);
    // SAFETY: this is the only test in its process, so no other thread reads the environment.
    unsafe { std::env::set_var("LIBCLANG_PATH", &llvm.libclang) };
    let generated = bindgen::builder()
        .header(llvm.omp_include.join("omp.h").to_str().unwrap())
        .clang_arg(format!("-resource-dir={}", llvm.resource_dir.display()))
        .detect_include_paths(false)
        .allowlist_function("(omp|ompc|ompx|llvm_omp)_.*")
        .allowlist_type("omp_.*")
        .prepend_enum_name(false)
        .layout_tests(false)
        .generate_comments(false)
        .formatter(bindgen::Formatter::Prettyplease)
        .disable_header_comment()
        .raw_line("// Made by bindgen from LLVM's omp.h. To make it again:")
        .raw_line("// UPDATE_BINDINGS=1 cargo test -p offload-tests --test sys_bindings")
        .dynamic_library_name("Api")
        .generate()
        .unwrap()
        .to_string();
    // Nothing of libloading's may be public, and `Symbols` does the lookups.
    let (before, rest) = generated.split_once("    pub unsafe fn new<P>").unwrap();
    let (_, after) = rest.split_once("library.into();").unwrap();
    let constructor = "    pub(crate) unsafe fn from_library(\n        \
        __library: crate::symbols::Symbols,\n    ) -> Result<Self, ::libloading::Error> {";
    let generated = format!("{before}{constructor}{after}")
        .replace("::libloading::Library", "crate::symbols::Symbols")
        .replace("\n            .map(|sym| *sym)", "")
        .replace(".map(|sym| *sym)", "");
    let is_field = |line: &str| line.starts_with("    pub ") && line.contains(": Result<");
    let generated = String::from_iter(generated.split_inclusive('\n').map(|line| {
        if is_field(line) {
            line.replacen("pub ", "", 1)
        } else {
            line.into()
        }
    }));
    let path = root().join("offload-sys/src/bindings.rs");
    if std::env::var_os("UPDATE_BINDINGS").is_some() {
        fs::write(&path, &generated).unwrap();
    }
    assert!(
        fs::read_to_string(&path).unwrap() == generated,
        "run this test with UPDATE_BINDINGS=1"
    );
}
