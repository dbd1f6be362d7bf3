//! Each fault gets its own cause and fix.

use crate::support::{CLI, Home, cuda, in_bare_root, json};
use offload_tests::{FakeGpus, llvm, run};
use offload_toolchain::Tool;
use std::fs;
use std::process::Command;

/// Pins the errors that a command reports.
#[track_caller]
fn diagnose(home: &Home, name: &str, doctor: &mut Command) {
    let report = json(&run(doctor.arg("--json")).failed());
    assert_eq!(report["works"], false);
    let errors = report["checks"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|check| check["status"] == "error");
    home.pin(
        &format!("doctor_{name}"),
        &serde_json::to_string_pretty(&Vec::from_iter(errors)).unwrap(),
    );
}

/// `doctor` on an LLVM made of links to the real one. It has no device runtime.
fn on_linked_llvm(home: &Home) -> Command {
    let real = llvm(19);
    for tool in Tool::ALL {
        home.link(&format!("llvm/bin/{}", tool.file_name()), real.tool(tool));
    }
    for library in [&real.libomptarget, &real.libomp, &real.libclang] {
        home.link(
            &format!("llvm/lib/{}", library.file_name().unwrap().display()),
            library,
        );
    }
    home.link("llvm/lib/clang/19", &real.resource_dir);
    let mut doctor = home.offload("doctor");
    doctor.env("OFFLOAD_LLVM", home.path("llvm"));
    doctor
}

#[test]
fn no_llvm() {
    let home = Home::new();
    fs::copy(CLI, home.path("root/cli")).unwrap();
    diagnose(&home, "no_llvm", &mut in_bare_root(&home, "/cli doctor"));
}

#[test]
fn a_bad_offload_llvm() {
    let home = Home::new();
    diagnose(
        &home,
        "bad_offload_llvm",
        home.offload("doctor").env("OFFLOAD_LLVM", "/nowhere"),
    );
}

#[test]
fn mixed_tool_versions() {
    let home = Home::new();
    let mut doctor = on_linked_llvm(&home);
    fs::remove_file(home.path("llvm/bin/opt")).unwrap();
    home.link("llvm/bin/opt", llvm(22).tool(Tool::Opt));
    diagnose(&home, "mixed_versions", &mut doctor);
}

#[test]
fn no_libomptarget_and_then_one_that_lacks_a_dependency() {
    let home = Home::new();
    let mut doctor = on_linked_llvm(&home);
    fs::remove_file(home.path("llvm/lib/libomptarget.so.19.1")).unwrap();
    diagnose(&home, "no_libomptarget", &mut doctor);

    let empty = "-shared -Wl,--no-as-needed -x c /dev/null -x none";
    run(&mut home.command(
        "cc",
        &format!("{empty} -Wl,-soname,libgone.so.1 -o gone.so"),
    ))
    .ok();
    run(&mut home.command(
        "cc",
        &format!("{empty} gone.so -o llvm/lib/libomptarget.so.19.1"),
    ))
    .ok();
    diagnose(
        &home,
        "missing_dependency",
        home.offload("doctor")
            .env("OFFLOAD_LLVM", home.path("llvm")),
    );
}

#[test]
fn no_device_runtime() {
    let home = Home::with_cuda();
    diagnose(
        &home,
        "no_device_runtime",
        home.fake_gpu(&mut on_linked_llvm(&home)),
    );
}

#[test]
fn a_ptxas_that_is_too_new() {
    let home = Home::new();
    home.script(
        "cuda/bin/ptxas",
        "echo 'Cuda compilation tools, release 13.0, V13.0.88'",
    );
    diagnose(
        &home,
        "new_ptxas",
        home.offload("doctor")
            .env("OFFLOAD_CUDA", home.path("cuda")),
    );
}

#[test]
fn a_gpu_with_no_image() {
    let home = Home::with_cuda();
    diagnose(
        &home,
        "no_image",
        home.fake_gpu(&mut home.offload("doctor"))
            .env("OFFLOAD_ARCH", "sm_80,cpu"),
    );
    home.write("old.ptx", ".version 8.0\n.target sm_80\n");
    diagnose(
        &home,
        "no_image_in_program",
        home.fake_gpu(&mut home.offload("doctor old.ptx")),
    );
}

#[test]
fn a_broken_driver() {
    let home = Home::new();
    diagnose(
        &home,
        "broken_driver",
        home.fake_gpu(&mut home.offload("doctor"))
            .env("FAKE_CUDA_INIT_ERROR", "803"),
    );
}

#[test]
fn offload_disabled() {
    let home = Home::new();
    diagnose(
        &home,
        "disabled",
        home.offload("doctor").env("OMP_TARGET_OFFLOAD", "disabled"),
    );
}

#[test]
fn says_why_it_chose_an_llvm_and_honours_no_color() {
    let home = Home::new();
    let doctor = |no_color| {
        let mut doctor = home.offload("doctor --no-probe");
        run(doctor
            .env_remove("OFFLOAD_LLVM")
            .env("CLICOLOR_FORCE", "1")
            .env("NO_COLOR", no_color))
    };
    assert!(doctor("").stdout.contains('\x1b'));
    let plain = doctor("1").says(&["the newest complete one that can build for GPUs", "not 22."]);
    assert!(!plain.stdout.contains('\x1b'));
}

/// One test, since all runs of the probe share its build.
#[test]
fn the_probe_runs_on_every_device_and_checks_the_answers() {
    let home = Home::with_cuda();
    home.pin("doctor", &run(&mut home.offload("doctor")).ok().stdout);
    run(home.fake_gpu(&mut home.offload("doctor")))
        .ok()
        .says(&["a region ran on Fake H100 (sm_90): device 0"]);
    diagnose(
        &home,
        "busy_gpu",
        home.fake_gpu(&mut home.offload("doctor"))
            .env("FAKE_CUDA_FAIL_OPEN", "0"),
    );

    // An assembler that loses every store makes the GPU give wrong answers.
    let lose_stores = r#"for word; do
        shift
        case $word in *.ptx) grep -v '^[[:space:]]*st\.' "$word" > lossy.ptx; word=lossy.ptx; esac
        set -- "$@" "$word"
    done"#;
    home.script(
        "lossy/bin/ptxas",
        &format!("{lose_stores}\nexec {:?} \"$@\"", cuda().ptxas),
    );
    home.link("lossy/nvvm/libdevice/libdevice.10.bc", cuda().libdevice);
    diagnose(
        &home,
        "wrong_answers",
        home.fake_gpu(&mut home.offload("doctor"))
            .env("OFFLOAD_CUDA", home.path("lossy")),
    );
}

#[test]
fn the_portable_toolchain_is_chosen_only_for_a_gpu_that_needs_it() {
    let home = Home::with_portable();
    for (gpu, reason) in [
        (FakeGpus::h100(), "OFFLOAD_LLVM=portable picks it"),
        (FakeGpus::blackwell(), "it does not serve sm_120"),
    ] {
        let mut doctor = home.offload("doctor --no-probe");
        run(gpu.attach(doctor.env_remove("OFFLOAD_LLVM")))
            .ok()
            .says(&[reason]);
    }
}
