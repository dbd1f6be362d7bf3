//! `setup` against stand-ins for apt and pip, which write down how they were called.

use crate::support::Home;
use offload_tests::run;
use std::process::Command;

/// No machine has this version, so it is always missing.
const ABSENT: &str = "--llvm 99";

fn mocked(home: &Home, args: &str) -> Command {
    let note = r#"echo "${0##*/} $*" >> "$CALLS""#;
    home.script("mocks/sudo", r#"exec "$@""#);
    home.script(
        "mocks/dpkg-query",
        "echo 'installed lld-99'; echo 'config-files llvm-99'",
    );
    home.script(
        "mocks/apt-get",
        &format!("{note}\n[ $1 != download ] || : > package.deb"),
    );
    home.script(
        "mocks/dpkg-deb",
        r#"dir=$3/usr/lib/llvm-99/lib/clang/99/include; /bin/mkdir -p "$dir"; : > "$dir/omp.h""#,
    );
    home.script(
        "mocks/python3",
        &format!(
            r#"[ $3 = install ] || exit 0
            {note}
            [ -z "$PIP_FAILS" ] || {{ echo 'no network' >&2; exit 1; }}
            while [ "$1" != --target ]; do shift; done
            /bin/mkdir -p "$2/nvidia/cuda_nvcc/nvvm/libdevice" "$2/nvidia/cuda_nvcc/bin"
            cd "$2/nvidia/cuda_nvcc"; : > nvvm/libdevice/libdevice.10.bc
            printf '#!/bin/sh\necho release 12.9\n' > bin/ptxas; /bin/chmod +x bin/ptxas"#
        ),
    );
    let mut command = home.offload(&format!("setup {args}"));
    command
        .env("PATH", home.path("mocks"))
        .env("CALLS", home.path("calls"));
    command
}

fn calls(home: &Home) -> String {
    std::fs::read_to_string(home.path("calls")).unwrap_or_default()
}

#[test]
fn does_nothing_unless_something_is_missing_and_agreed() {
    let home = Home::new();
    run(&mut mocked(&home, "--yes"))
        .ok()
        .says(&["nothing is missing"]);
    run(&mut mocked(&home, ABSENT))
        .failed()
        .says(&["pass --yes"]);
    run(&mut mocked(&home, "--llvm 14 --yes"))
        .failed()
        .says(&["too old"]);
    run(mocked(&home, "--yes").env("OFFLOAD_LLVM", "/nowhere"))
        .failed()
        .says(&["there is no LLVM at /nowhere"]);
    let plan = run(&mut mocked(&home, &format!("{ABSENT} --cuda --dry-run"))).ok();
    home.pin("setup_dry_run", &plan.stdout.replace("sudo ", ""));
    assert_eq!(calls(&home), "");
    assert!(!home.path("data").exists());
}

#[test]
fn installs_the_missing_packages_and_checks_the_result() {
    let home = Home::new();
    run(&mut mocked(&home, &format!("{ABSENT} --yes")))
        .failed()
        .says(&["setup did not help: cannot find LLVM 99"]);
    assert_eq!(
        calls(&home),
        "apt-get --quiet update\n\
         apt-get --quiet install --yes --no-install-recommends --no-remove clang-99 llvm-99 liboffload-99-dev\n\
         apt-get download libomp-99-dev\n"
    );
    assert!(home.path("data/offload/llvm-99/include/omp.h").is_file());
}

#[test]
fn puts_ptxas_where_builds_find_it_or_leaves_nothing() {
    let home = Home::new();
    // Only for a missing LLVM does setup pass over a CUDA that this machine may have.
    let args = format!("{ABSENT} --cuda --yes");
    run(mocked(&home, &args).env("PIP_FAILS", "1"))
        .failed()
        .says(&["no network"]);
    let left = home
        .path("data/offload")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    assert_eq!(Vec::from_iter(left), ["llvm-99"]);

    run(&mut mocked(&home, &args)).failed();
    assert!(calls(&home).contains("nvidia-cuda-nvcc-cu12==12.9.86"));
    run(&mut mocked(&home, "--cuda"))
        .ok()
        .says(&["nothing is missing"]);
    run(&mut home.offload("doctor --no-probe"))
        .says(&["data/offload/cuda/bin/ptxas (12.9, found through `cargo offload setup`)"]);
}
