//! `setup --rust` and `doctor`, against stand-ins for rustc, rustup and micromamba.

use crate::support::Home;
use offload_tests::{Outcome, run};

/// A Rust whose LLVM has this major version, with no GPU target, and a rustup that can fetch nothing.
fn home(llvm: u32) -> Home {
    let home = Home::new();
    home.script(
        "mocks/rustc",
        &format!(
            r#"case $1 in
            -vV) printf 'release: 1.99.0\ncommit-hash: abc\nLLVM version: {llvm}.1.0\n' ;;
            --print) echo "$PWD/sysroot" ;;
            *) name=$2; while [ "$1" != --out-dir ]; do shift; done; for source; do :; done
               [ -r "$source" ] && /bin/mkdir -p "$2" && : > "$2/lib$name.rlib" ;;
            esac"#
        ),
    );
    home.script("mocks/rustup", "exit 1");
    home.link("mocks/ldd", which::which("ldd").unwrap());
    home
}

fn offload(home: &Home, args: &str) -> Outcome {
    run(home
        .offload(args)
        .env("PATH", home.path("mocks"))
        .env_remove("RUSTC"))
}

#[test]
fn rustup_comes_first() {
    let home = home(19);
    offload(&home, "doctor --no-probe")
        .ok()
        .says(&["help: run `rustup target add nvptx64-nvidia-cuda`"]);
    home.script("mocks/rustup", r#"dir=sysroot/lib/rustlib/$3/lib; /bin/mkdir -p $dir; : > $dir/libcompiler_builtins-1.rlib"#);
    offload(&home, "setup --rust --yes").ok();
    offload(&home, "doctor --no-probe")
        .ok()
        .says(&["linked by LLVM 19", "core for nvptx came with rustc"]);
    assert!(!home.path("data/offload/rust-1.99.0-abc").exists());
}

#[test]
fn without_rustup_core_is_built_from_source() {
    let home = home(22);
    offload(&home, "setup --rust --yes")
        .failed()
        .says(&["cannot get rust-src for Rust 1.99.0"]);
    home.script(
        "mocks/micromamba",
        r#"while [ "$1" != --prefix ]; do shift; done; [ $3 = rust-src==1.99.0 ] || exit
        dir=$2/lib/rustlib/src/rust/library/core/src; /bin/mkdir -p "$dir"; : > "$dir/lib.rs""#,
    );
    offload(&home, "setup --rust --yes").ok();
    offload(&home, "setup --rust")
        .ok()
        .says(&["nothing is missing"]);
    offload(&home, "doctor --no-probe")
        .ok()
        .says(&["linked by LLVM 22", "data/offload/rust-1.99.0-abc/nvptx"]);
}

#[test]
fn a_rust_that_is_newer_than_every_llvm_names_the_packages() {
    let home = home(99);
    offload(&home, "doctor --no-probe")
        .ok()
        .says(&["install the tools and lld of LLVM 99"]);
    home.script("mocks/apt-get", "");
    offload(&home, "doctor --no-probe").ok().says(&[
        "only LLVM 99 or later can read",
        "`apt-get install llvm-99 lld-99`",
    ]);
}
