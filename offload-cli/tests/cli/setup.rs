//! `setup` against stand-ins for apt, pip and conda, which write down how they were called.

use crate::support::Home;
use offload_tests::run;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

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
            /bin/cat "$4" >> "$CALLS"
            /bin/mkdir -p "$2/nvidia/cuda_nvcc/nvvm/libdevice" "$2/nvidia/cuda_nvcc/bin"
            cd "$2/nvidia/cuda_nvcc"; : > nvvm/libdevice/libdevice.10.bc
            [ -z "$PIP_WAITS" ] || read line < "$PIP_WAITS"
            printf '#!/bin/sh\necho release 12.9\n' > bin/ptxas; /bin/chmod +x bin/ptxas"#
        ),
    );
    home.script(
        "mocks/micromamba",
        r#"/bin/mkdir -p "$CONDA_PKGS_DIRS"; echo other > "$CONDA_PKGS_DIRS/rocm-device-libs-6.4.3-hc43e286_0.conda""#,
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

/// What the data folder has besides its lock.
fn installed(home: &Home) -> Vec<String> {
    let entries = home.path("data/offload").read_dir().unwrap();
    let mut names =
        Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.retain(|name| name != ".lock");
    names.sort();
    names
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
fn an_llvm_that_lacks_a_wanted_gpu_is_not_called_ready() {
    let home = Home::new();
    run(mocked(&home, "--dry-run").env("OFFLOAD_ARCH", "sm_120"))
        .failed()
        .says(&["LLVM 19 does not support sm_120", "setup --portable"]);
}

#[test]
fn asks_apt_only_for_amd_libraries_that_it_has() {
    let home = Home::new();
    for (known, step) in [
        ("", "liboffload-99-dev rocm-device-libs`"),
        ("rocm-device-libs", "liboffload-99-dev rocm-device-libs`"),
        ("rocm-device-libs-99", "rocm-device-libs-99`"),
        ("rocm-device-libs-98", "conda-forge"),
    ] {
        home.script("mocks/apt-cache", &format!("printf '%s' '{known}'"));
        run(&mut mocked(&home, &format!("{ABSENT} --amd --dry-run")))
            .ok()
            .says(&[step]);
    }
}

#[test]
fn puts_ptxas_where_builds_find_it_or_leaves_nothing() {
    let home = Home::new();
    // Only for a missing LLVM does setup pass over a CUDA that this machine may have.
    let args = format!("{ABSENT} --cuda --yes");
    run(mocked(&home, &args).env("PIP_FAILS", "1"))
        .failed()
        .says(&["no network"]);
    assert_eq!(installed(&home), ["llvm-99"]);

    run(&mut mocked(&home, &args)).failed();
    assert!(calls(&home).contains("nvidia-cuda-nvcc-cu12==12.9.86 --hash=sha256:"));
    run(&mut mocked(&home, "--cuda"))
        .ok()
        .says(&["nothing is missing"]);
    run(&mut home.offload("doctor --no-probe"))
        .says(&["data/offload/cuda/bin/ptxas (12.9, found through `cargo offload setup`)"]);
}

#[test]
fn the_plan_names_the_third_party_and_is_offered_for_a_new_gpu() {
    let home = Home::new();
    let plan = run(&mut mocked(
        &home,
        "--portable --amd --target aarch64-unknown-linux-gnu --dry-run",
    ))
    .ok();
    home.pin("setup_portable", &plan.stdout);

    let mut plain = mocked(&home, "--dry-run");
    plain.env_remove("OFFLOAD_LLVM");
    assert_eq!(run(&mut plain).ok().stdout, "");
    run(plain.env("OFFLOAD_ARCH", "sm_120"))
        .ok()
        .says(&["put LLVM 22, from conda-forge"]);

    std::fs::remove_file(home.path("mocks/micromamba")).unwrap();
    run(plain.env_remove("MAMBA_EXE").env_remove("CONDA_EXE"))
        .failed()
        .says(&["there is no micromamba, mamba or conda"]);
}

#[test]
fn a_download_with_the_wrong_hash_is_refused() {
    let home = Home::with_portable();
    run(&mut mocked(&home, "--portable --amd --yes"))
        .failed()
        .says(&[
            "rocm-device-libs-6.4.3-hc43e286_0.conda has the wrong hash",
            "expected SHA-256 40ffc06c",
        ]);
    assert_eq!(installed(&home), ["cuda", "portable-x86_64"]);

    // The real pip, with a wheel of the right name.
    let home = Home::new();
    home.write(
        "pyomp-0.6.0.dist-info/METADATA",
        "Metadata-Version: 2.1\nName: pyomp\nVersion: 0.6.0\n",
    );
    home.write("pyomp-0.6.0.dist-info/WHEEL", "Wheel-Version: 1.0\n");
    run(&mut home.command(
        "python3",
        "-m zipfile -c pyomp-0.6.0-py3-none-any.whl pyomp-0.6.0.dist-info",
    ))
    .ok();
    run(home
        .offload("setup --portable --yes")
        .env("PIP_NO_INDEX", "1")
        .env("PIP_FIND_LINKS", "."))
    .failed()
    .says(&["pyomp==0.6.0 has the wrong hash"]);
    assert_eq!(installed(&home), [""; 0]);
}

#[test]
fn a_setup_waits_for_another_and_clears_up_if_that_is_killed() {
    let (home, args) = (Home::new(), format!("{ABSENT} --cuda --yes"));
    run(&mut home.command("mkfifo", "pause")).ok();
    let [mut first, mut second] = [(); 2].map(|()| mocked(&home, &args));
    let mut first = first
        .env("PIP_WAITS", home.path("pause"))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    // This returns once the download is half done.
    let pause = File::create(home.path("pause")).unwrap();
    let mut second = second
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(second.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(lines.any(|line| line.contains("Waiting for another setup")));
    assert!(!home.path("data/offload/cuda").exists());

    first.kill().unwrap();
    first.wait().unwrap();
    lines.for_each(drop);
    second.wait().unwrap();
    drop(pause);
    assert_eq!(installed(&home), ["cuda", "llvm-99"]);
    run(&mut mocked(&home, "--cuda"))
        .ok()
        .says(&["nothing is missing"]);

    run(&mut mocked(&home, "--cuda --remove"))
        .failed()
        .says(&["nothing was removed"]);
    run(&mut mocked(&home, "--cuda --remove --yes")).ok();
    assert_eq!(installed(&home), ["llvm-99"]);
}
