//! The examples on emulated GPUs. `passes.rs` runs `custom-pass`.

use offload_tests::{FakeGpus, Profile, Project, root, run};
use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

const CLAP: &str = "clap = { version = \"4\", features = [\"derive\"] }\n";
const INDICATIF: &str = "indicatif = { version = \"0.18\", default-features = false }\n";
const PNG: &str = "png = \"0.18\"\n";

/// A copy of an example. `more` has its other dependencies, and any further tables.
fn example(name: &str, more: &str) -> Project {
    let project = Project::in_folder(name, &format!("emulated-{name}"));
    project.copy(format!("examples/{name}"), ".").manifest(more);
    project.emulated().env("OFFLOAD_ARCH", "sm_90,cpu")
}

/// The real command, up to its `--`.
fn emulate(flags: &[&str]) -> Command {
    let mut cargo = Project::command(env!("CARGO"));
    cargo
        .current_dir(root().join("tests"))
        .args(["xtask", "emulate"])
        .args(flags)
        .arg("--");
    cargo
}

#[test]
fn vector_add_runs_through_the_command() {
    let project = example("vector-add", "").profile(Profile::Release);
    let log = project.dir().join("driver.log");
    let cargo_run = || {
        let mut command = emulate(&[]);
        command.args([
            env!("CARGO"),
            "run",
            "--release",
            "--offline",
            "--target-dir",
        ]);
        command
            .arg(project.target_dir())
            .arg("--manifest-path")
            .arg(project.dir().join("Cargo.toml"));
        command.env("OFFLOAD_LLVM", "19").env("FAKE_CUDA_LOG", &log);
        command
    };
    let kernels_run = || {
        fs::read_to_string(&log)
            .unwrap()
            .matches("\nran device=0")
            .count()
    };
    assert_eq!(
        run(&mut cargo_run()).ok().stdout,
        "added 1048576 numbers on Emulated H100 (sm_90): verified\n"
    );
    assert_eq!(kernels_run(), 1);

    run(cargo_run().env("OFFLOAD_DEVICE", "cpu"))
        .ok()
        .says(&["on host-offload device (cpu): verified"]);
    // It has `cpu` code, but must not slip away to that.
    run(cargo_run().env("FAKE_CUDA_FAIL_OPEN", "0"))
        .failed()
        .says(&["OFFLOAD_DEVICE=gpu"]);
    assert_eq!(kernels_run(), 1);
}

#[test]
fn the_command_keeps_its_caller_s_folder_libraries_and_status() {
    let script = r#"echo "$PWD $FAKE_CUDA_SEED $FAKE_CUDA_GPUS ${LD_LIBRARY_PATH%%:*} ${LD_LIBRARY_PATH##*:}"; exit 7"#;
    let mut command = emulate(&["--gpus", "2", "--seed", "9"]);
    let outcome = run(command
        .args(["sh", "-c", script])
        .env("LD_LIBRARY_PATH", "/own"));
    let (gpu, folder) = ("Emulated H100:90:4096", root().join("tests"));
    let expected = format!(
        "{} 9 {gpu},{gpu} {} /own\n",
        folder.display(),
        FakeGpus::driver_dir().display()
    );
    assert_eq!(
        (outcome.status.code(), &outcome.stdout),
        (Some(7), &expected),
        "{outcome}"
    );

    let killed = run(emulate(&[]).args(["sh", "-c", "kill -TERM $$"]));
    assert_eq!(killed.status.code(), Some(128 + 15), "{killed}");
    run(emulate(&[]).arg("./absent"))
        .failed()
        .says(&["cannot run ./absent"]);
}

#[test]
fn a_release_image_has_ptx_only_on_request() {
    let project = Project::new("emulated-without-ptx").profile(Profile::Release);
    project.copy("examples/vector-add", ".").manifest("");
    project.env("OFFLOAD_ARCH", "sm_90").build().ok();
    let gpus = FakeGpus::h100();
    let outcome = run(gpus.attach(&mut project.program())).says(&[
        "its image holds no PTX",
        "help: build it under `cargo xtask emulate`",
    ]);
    assert!(!outcome.status.success(), "{outcome}");
    assert_eq!(gpus.events("load"), ["device=0 sm=90"]);
}

#[test]
fn stream_verifies_its_arrays() {
    let manifest = fs::read_to_string(root().join("examples/stream/Cargo.toml")).unwrap();
    let library = &manifest
        [manifest.find("[package.metadata").unwrap()..manifest.find("[dependencies").unwrap()];
    let project = example("stream", &format!("{CLAP}{library}"));
    project.build().ok();
    let gpus = FakeGpus::h100();
    gpus.compute(project.program().args(["--len=20001", "--rounds=2"]))
        .says(&["3 arrays of 20001 doubles on Fake H100 (sm_90): verified"]);
    assert_eq!(gpus.events("ran").len(), 10);
}

#[test]
fn conjugate_gradients_converge() {
    let library = "[package.metadata.offload.libs.solver]\nfiles = ['kernels/*']\nopt-level = 3";
    let project = example(
        "conjugate-gradients",
        &format!("{CLAP}{INDICATIF}{library}"),
    );
    project.build().ok();
    let solved = FakeGpus::h100().compute(project.program().arg("--side=4"));
    solved.says(&["16 unknowns on Fake H100 (sm_90): verified"]);
}

#[test]
fn heat_on_two_gpus_gives_the_grid_of_the_cpu() {
    let project = example("heat", &format!("{CLAP}{PNG}{INDICATIF}"));
    run(project.cargo("build").arg("--bin=heat")).ok();
    let heat = |devices: &str, grid: &str| {
        let mut heat = project.program();
        heat.current_dir(project.dir());
        heat.args([
            "--devices",
            devices,
            "--size=15",
            "--digits=5",
            "--grid",
            grid,
        ]);
        heat
    };
    run(heat("1", "cpu.txt").env("OMP_NUM_THREADS", "1"))
        .ok()
        .says(&["verified"]);
    let gpus = FakeGpus::new("A:90:64,B:90:64");
    gpus.compute(&mut heat("2", "gpus.txt")).says(&["verified"]);

    let ran = gpus.events("ran");
    let used = BTreeSet::from_iter(ran.iter().map(|event| &event[..8]));
    assert_eq!(used, BTreeSet::from(["device=0", "device=1"]));
    let [on_cpu, on_gpus] =
        ["cpu.txt", "gpus.txt"].map(|file| fs::read_to_string(project.dir().join(file)).unwrap());
    assert_eq!(on_cpu.lines().count(), 15);
    assert_eq!(on_gpus, on_cpu);
}

/// The example's own test draws a small picture, and compares every pixel.
#[test]
fn the_fractal_is_what_the_host_draws() {
    let project = example("fractal", &format!("{PNG}shade = {{ path = \"shade\" }}"));
    let shade = "[package]\nname = \"shade\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
    project.write("shade/Cargo.toml", shade);
    let blackwell = project.portable().env("OFFLOAD_ARCH", "sm_120");
    for (project, gpu) in [
        (project, "Hopper:90:1024"),
        (blackwell, "Blackwell:120:1024"),
    ] {
        FakeGpus::new(gpu)
            .compute(project.cargo("test").arg("--bin=fractal"))
            .says(&["the_device_draws_what_the_host_does ... ok"]);
    }
}

#[test]
fn the_galaxies_move_as_on_the_host() {
    let more = format!("{PNG}bytemuck = {{ version = \"1\", features = [\"derive\"] }}\n");
    // With clap, `syn` has the features of the other examples, so offload-build is not compiled again.
    let more = more + CLAP + &Project::dependency("offload-kernel");
    let project = example("galaxies", &more);
    FakeGpus::h100()
        .compute(&mut project.cargo("test"))
        .says(&["shows_both_galaxies ... ok"]);
}
