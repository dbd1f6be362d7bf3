//! Choosing a device, under the real libomptarget and the emulated CUDA driver.

use offload_tests::{FakeGpus, LLVMS, Outcome, Project, llvm, run};
use std::process::Command;
use std::sync::LazyLock;

const KERNEL: &str = r#"
#include <omp.h>
// 1 if it ran on a device, 2 on the host, and 0 if it did not run.
int place(void) {
  static int cells[1000];
  cells[0] = 0;
#pragma omp target teams distribute parallel for map(tofrom : cells) num_teams(4) thread_limit(64)
  for (int i = 0; i < 1000; i++)
    cells[i] = 1 + omp_is_initial_device();
  return cells[0];
}
void on_device_99(void) {
#pragma omp target device(99)
  ;
}
"#;

const MAIN: &str = r#"
use offload_runtime::{Device, Result};
mod first { offload_runtime::include_kernels!("first"); }
mod second { offload_runtime::include_kernels!("second"); }

fn main() -> Result<()> {
    let devices = match &*std::env::args().nth(1).unwrap() {
        "best" => vec![Device::best()?, Device::best()?].split_off(1),
        "gpu" => vec![Device::gpu()?],
        "cpu" => vec![Device::cpu()?],
        "gpus" => Device::gpus()?,
        "all" => Device::all()?,
        "rank" => vec![Device::for_local_rank()?],
        "raw" => return Ok(println!("place {}", unsafe { first::sys::place() })),
        "99" => return Device::best()?.run(|| unsafe { first::sys::on_device_99() }),
        _ => return Ok(println!("started")),
    };
    for device in devices {
        let [first, second] = [first::sys::place, second::sys::place].map(|place| match device.run(|| unsafe { place() }) {
            Ok(place) => place.to_string(),
            Err(error) => format!("{:?}: {}", error.kind(), error.to_string().replace('\n', " ")),
        });
        let mib = device.memory().map(|bytes| bytes >> 20);
        println!("{} {device} {:?} {mib:?} -> {first} / {second}", device.id(), device.native_ordinal());
    }
    Ok(())
}
"#;

/// A program of two libraries, each with its own architectures.
fn program(name: &str, first: &str, second: &str) -> Project {
    let project = Project::new(name);
    let library = |name, archs| {
        format!(
            "Build::new().file(\"kernel.c\").archs({archs:?}.split_terminator(',')).compile({name:?});"
        )
    };
    project
        .write("kernel.c", KERNEL)
        .write("src/main.rs", MAIN)
        .build_script(&(library("first", first) + &library("second", second)));
    project
}

fn built(project: Project) -> Project {
    project.build().ok();
    project
}

static CPU_ONLY: LazyLock<Project> = LazyLock::new(|| built(program("devices-cpu", "cpu", "cpu")));
static SM_80_ONLY: LazyLock<Project> =
    LazyLock::new(|| built(program("devices-sm80", "sm_80", "sm_80")));
static MANY: LazyLock<Project> = LazyLock::new(|| {
    built(program(
        "devices-many",
        "sm_86,cpu,sm_80",
        "sm_80,sm_86,cpu",
    ))
});

const H100: &str = "Fake H100:90:1024";
const CPU_LINE: &str = "0 host-offload device (cpu) None None -> 1 / 1\n";

/// The program, without the `OMP_TARGET_OFFLOAD=mandatory` that users do not set, and with room
/// for the kernel's teams on a small machine.
fn command(project: &Project, argument: &str) -> Command {
    let mut command = project.program();
    command
        .arg(argument)
        .env_remove("OMP_TARGET_OFFLOAD")
        .env("KMP_TEAMS_THREAD_LIMIT", "256");
    command
}

fn on(gpus: &FakeGpus, project: &Project, argument: &str, variables: &[(&str, &str)]) -> Outcome {
    run(gpus
        .attach(&mut command(project, argument))
        .envs(variables.iter().copied()))
}

#[test]
fn a_gpu_without_an_image_is_an_error_or_a_notice() {
    let gpus = FakeGpus::new(H100);
    for argument in ["best", "gpu", "all"] {
        on(&gpus, &SM_80_ONLY, argument, &[]).failed().says(&[
            "have code for sm_80, and none for Fake H100 (sm_90)",
            "help: rebuild with OFFLOAD_ARCH=sm_90,sm_80",
        ]);
    }
    on(&gpus, &SM_80_ONLY, "cpu", &[])
        .failed()
        .says(&["none for host-offload device", "OFFLOAD_ARCH=cpu,sm_80"]);
    let raw = on(&gpus, &SM_80_ONLY, "raw", &[])
        .failed()
        .says(&["`first` has code for sm_80"]);
    assert_eq!(raw.stdout, "");

    let notice = "offload: using host-offload device (cpu): `first`, `second` have code for sm_80, sm_86, cpu, and none for \
                  Fake H100 (sm_90) (help: rebuild with OFFLOAD_ARCH=sm_90,sm_80,sm_86,cpu)\n";
    for (argument, expected) in [("best", CPU_LINE), ("raw", "place 1\n")] {
        let outcome = on(&gpus, &MANY, argument, &[]).ok();
        assert_eq!((&*outcome.stdout, &*outcome.stderr), (expected, notice));
    }
    on(&gpus, &CPU_ONLY, "best", &[])
        .ok()
        .says(&["have code for cpu, and none for Fake H100 (sm_90)"]);
    assert_eq!(
        on(&gpus, &MANY, "best", &[("OFFLOAD_DEVICE", "cpu")])
            .ok()
            .stderr,
        ""
    );
    assert_eq!(gpus.events("open"), [""; 0]);
}

#[test]
fn each_reason_for_not_using_a_gpu_is_named() {
    let gpus = FakeGpus::new("Fake A100:80:512");
    for (variable, reason) in [
        (
            ("CUDA_VISIBLE_DEVICES", ""),
            "CUDA_VISIBLE_DEVICES=\"\" hides every NVIDIA GPU",
        ),
        (("FAKE_CUDA_INIT_ERROR", "803"), "cuInit gave error 803"),
        (("FAKE_CUDA_INIT_ERROR", "34"), "there is no NVIDIA driver"),
        (
            ("FAKE_CUDA_FAIL_OPEN", "0"),
            "the runtime did not open Fake A100 (sm_80)",
        ),
    ] {
        on(&gpus, &MANY, "gpu", &[variable])
            .failed()
            .says(&[reason]);
        on(&gpus, &SM_80_ONLY, "best", &[variable])
            .failed()
            .says(&[reason]);
        assert_eq!(
            on(&gpus, &MANY, "best", &[variable])
                .ok()
                .says(&[reason])
                .stdout,
            CPU_LINE
        );
    }
    assert_eq!(gpus.events("launch"), [""; 0]);
}

#[test]
fn each_gpu_gets_the_image_that_fits_it_best() {
    let gpus = FakeGpus::new("Ada:89:256,Hopper:90:256,Ampere:80:512");
    let outcome = on(&gpus, &MANY, "all", &[])
        .ok()
        .says(&["none for Hopper (sm_90)"]);
    let lines: Vec<_> = outcome.stdout.lines().collect();
    assert_eq!(
        lines[..2],
        [
            "0 Ada (sm_89) Some(0) Some(256) -> 1 / 1",
            "1 Ampere (sm_80) Some(2) Some(512) -> 1 / 1"
        ]
    );
    assert_eq!(
        lines[2..],
        [2, 3, 4, 5].map(|id| format!("{id} host-offload device (cpu) None None -> 1 / 1"))
    );
    assert_eq!(
        gpus.events("load"),
        [
            "device=0 sm=86",
            "device=0 sm=86",
            "device=2 sm=80",
            "device=2 sm=80"
        ]
    );

    let launches = gpus.events("launch");
    assert_eq!(
        Vec::from_iter(launches.iter().map(|launch| &launch[..8])),
        ["device=0", "device=0", "device=2", "device=2"]
    );
    assert!(
        launches
            .iter()
            .all(|launch| launch.ends_with("_place_l7 grid=4 block=64"))
            && launches[0] != launches[1],
        "{launches:?}"
    );
    for direction in ["copy-to", "copy-from"] {
        assert_eq!(
            gpus.events(direction)
                .iter()
                .filter(|copy| copy.ends_with(" bytes=4000"))
                .count(),
            4
        );
    }
}

#[test]
fn variables_choose_the_device() {
    let gpus = FakeGpus::new("A:80:256,B:86:256,C:90:256");
    let chosen = |argument, variables: &[_]| {
        on(&gpus, &MANY, argument, variables)
            .ok()
            .stdout
            .split(" (")
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(chosen("best", &[]), "0 A");
    assert_eq!(
        chosen(
            "best",
            &[("OFFLOAD_DEVICE", "gpu:1"), ("OMP_DEFAULT_DEVICE", "3")]
        ),
        "1 B"
    );
    assert_eq!(
        chosen("best", &[("OFFLOAD_DEVICE", " CPU ")]),
        "0 host-offload device"
    );
    assert_eq!(
        chosen("best", &[("OMP_DEFAULT_DEVICE", "3")]),
        "3 host-offload device"
    );
    assert_eq!(chosen("best", &[("CUDA_VISIBLE_DEVICES", "1,0")]), "0 B");
    for variable in [
        "OMPI_COMM_WORLD_LOCAL_RANK",
        "MPI_LOCALRANKID",
        "SLURM_LOCALID",
    ] {
        assert_eq!(
            ["0", "1", "2"].map(|rank| chosen("rank", &[(variable, rank)])),
            ["0 A", "1 B", "0 A"]
        );
    }
    for (argument, variable, error) in [
        ("best", ("OFFLOAD_DEVICE", "gpu:2"), "none for C (sm_90)"),
        ("best", ("OFFLOAD_DEVICE", "gpu:3"), "there is no GPU 3"),
        (
            "best",
            ("OFFLOAD_DEVICE", "tpu"),
            "OFFLOAD_DEVICE=tpu: this is not a device",
        ),
        (
            "best",
            ("OMP_DEFAULT_DEVICE", "6"),
            "OMP_DEFAULT_DEVICE=6: there is no device 6",
        ),
        ("raw", ("OMP_DEFAULT_DEVICE", "6"), "there is no device 6"),
        (
            "rank",
            ("SLURM_LOCALID", "x"),
            "SLURM_LOCALID=x is not a number",
        ),
    ] {
        on(&gpus, &MANY, argument, &[variable])
            .failed()
            .says(&[error]);
    }
}

#[test]
fn a_library_without_an_image_does_not_disturb_one_that_has_it() {
    let project = built(program("devices-mixed", "cpu", "sm_90"));
    let gpus = FakeGpus::new(H100);
    let outcome = on(&gpus, &project, "all", &[]).ok();
    assert_eq!(outcome.stderr, "");
    assert_eq!(
        Vec::from_iter(outcome.stdout.lines().take(2)),
        [
            "0 Fake H100 (sm_90) Some(0) Some(1024) -> NoImage: `first` has code for cpu, and none for Fake H100 (sm_90) help: rebuild with OFFLOAD_ARCH=sm_90,cpu / 1",
            "1 host-offload device (cpu) None None -> 1 / NoImage: `second` has code for sm_90, and none for host-offload device (cpu) help: rebuild with OFFLOAD_ARCH=cpu,sm_90",
        ]
    );
    assert_eq!(gpus.events("launch").len(), 1);
}

#[test]
fn a_driver_without_the_unversioned_link_still_serves() {
    let (gpus, dir) = (
        FakeGpus::new("Fake A100:80:512"),
        tempfile::tempdir().unwrap(),
    );
    std::fs::copy(
        FakeGpus::driver_dir().join("libcuda.so"),
        dir.path().join("libcuda.so.1"),
    )
    .unwrap();
    on(
        &gpus,
        &MANY,
        "gpu",
        &[("LD_LIBRARY_PATH", dir.path().to_str().unwrap())],
    )
    .ok();
    assert_eq!(gpus.events("launch").len(), 2);
}

#[test]
fn native_means_the_gpus_of_the_building_machine() {
    let project = program("devices-native", "", "native");
    let gpus = FakeGpus::new("A:86:256,B:90:256");
    run(gpus.attach(&mut project.cargo("build"))).ok();
    assert_eq!(
        on(&gpus, &project, "gpus", &[]).ok().stdout,
        "0 A (sm_86) Some(0) Some(256) -> 1 / 1\n1 B (sm_90) Some(1) Some(256) -> 1 / 1\n"
    );
    run(gpus
        .attach(&mut project.cargo("build"))
        .env("CUDA_VISIBLE_DEVICES", ""))
    .failed()
    .says(&[
        "cannot build `second`: `native` finds no GPU",
        "hides every NVIDIA GPU",
    ]);

    // Under the default, a GPU that cannot be built for is a warning, whichever step fails.
    let project = program("devices-default", "", "cpu");
    project.write(
        "kernel.c",
        format!("{KERNEL}\n#ifdef __NVPTX__\n#error no\n#endif"),
    );
    let build = run(FakeGpus::new("A:90:256,B:120:256").attach(&mut project.cargo("build"))).ok();
    build.says(&[
        "cannot build `first` for sm_120: LLVM 19 does not support sm_120",
        "cannot compile kernel.c for sm_90",
        "will not be able to use that GPU",
    ]);
    assert_eq!(project.run(&["cpu"]).ok().stdout, CPU_LINE);
}

#[test]
fn nothing_falls_back_to_the_host() {
    for (project, other) in [
        (CPU_ONLY.clone(), LLVMS[1]),
        (built(CPU_ONLY.llvm(LLVMS[1])), LLVMS[0]),
    ] {
        let with = |argument, name, value: &std::ffi::OsStr| {
            run(command(&project, argument).env(name, value))
        };
        assert_eq!(
            run(&mut command(&project, "all"))
                .ok()
                .stdout
                .matches("-> 1 / 1")
                .count(),
            4
        );
        run(&mut command(&project, "99"))
            .failed()
            .says(&["Error: there is no device 99"]);
        let other_runtime = llvm(other).libomptarget;
        for argument in ["best", "cpu", "raw"] {
            with(argument, "OMP_TARGET_OFFLOAD", "disabled".as_ref())
                .failed()
                .says(&["OMP_TARGET_OFFLOAD=disabled", "help: unset"]);
            with(argument, "OFFLOAD_RUNTIME", "/nowhere".as_ref())
                .failed()
                .says(&[
                    "there is no libomptarget.so.",
                    "/nowhere (OFFLOAD_RUNTIME)",
                    "help: install",
                ]);
            with(
                argument,
                "OFFLOAD_RUNTIME",
                other_runtime.parent().unwrap().as_ref(),
            )
            .failed()
            .says(&[&format!("only LLVM {other}'s")]);
        }
        with("nothing", "OFFLOAD_RUNTIME", "/nowhere".as_ref())
            .ok()
            .says(&["started"]);
    }
}

#[test]
fn the_runtime_leaves_no_copy_of_an_image_behind() {
    let outcome = run(command(&CPU_ONLY, "cpu").env("LD_DEBUG", "files")).ok();
    let copies: Vec<_> = outcome
        .stderr
        .lines()
        .filter_map(|line| line.split_once("calling init: "))
        .filter(|(_, path)| path.contains("tmpfile_"))
        .collect();
    assert_eq!(copies.len(), 2, "{outcome}");
    assert!(
        copies
            .iter()
            .all(|(_, path)| !std::path::Path::new(path).exists())
    );
}
