//! Finding and opening AMD's GPUs, and printing for them, under the real libomptarget and a fake ROCr.

use offload_tests::{FakeAmd, Outcome, Project, llvm, root, run};
use offload_toolchain::Tool;
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

const KERNEL: &str = "
#include <omp.h>
int count(void) { return omp_get_num_devices(); }
int copies(void) {
  int cell[1] = {1};
#pragma omp target map(to : cell)
  cell[0] = 0;
  return cell[0];
}";

const MAIN: &str = r#"
use offload_runtime::{Device, Result};
mod kernels { offload_runtime::include_kernels!("kernels"); }

fn main() -> Result<()> {
    for gpu in Device::gpus()? {
        let count = gpu.run(|| unsafe { kernels::sys::count() })?;
        println!("{} of {count}: {gpu} {:?}", gpu.id(), gpu.native_ordinal().unwrap());
    }
    assert_eq!(Device::cpu()?.run(|| unsafe { kernels::sys::copies() })?, 1);
    Device::gpu().map(drop)
}"#;

const GFX90A: u32 = 90010;
const GFX942: u32 = 90402;
const GFX1200: u32 = 120000;
const GFX1030: u32 = 100300;
const GFX1031: u32 = 100301;

fn project(name: &str) -> Project {
    let project = Project::new(name);
    project
        .write("kernel.c", KERNEL)
        .write("src/main.rs", MAIN)
        .build_script(r#"Build::new().file("kernel.c").compile("kernels");"#);
    project
}

fn on(machine: &FakeAmd, agents: &str, variables: &[(&str, &str)]) -> Outcome {
    static PROJECT: LazyLock<Project> = LazyLock::new(|| {
        let project = project("amd").env("OFFLOAD_ARCH", "gfx90a,gfx1030,cpu");
        project.build().ok();
        project
    });
    run(machine
        .enter(&PROJECT.program())
        .env("FAKE_HSA_GPUS", agents)
        .envs(variables.iter().copied()))
}

#[test]
fn cards_open_with_only_the_versioned_library_and_a_broken_one_costs_only_itself() {
    let machine = FakeAmd::new("opens", &[GFX90A; 3]);
    machine.install_rocr();
    let agents = ["gfx90a:sramecc+:xnack-"; 3].join(";");
    let all = on(&machine, &agents, &[]).ok();
    assert_eq!(
        (all.stdout.matches("of 3: ").count(), &*all.stderr),
        (3, "")
    );
    let rest = on(&machine, &agents, &[("FAKE_HSA_FAIL_OPEN", "1")])
        .ok()
        .says(&["the runtime did not open AMD GPU (gfx90a)"]);
    assert_eq!(
        rest.stdout,
        "0 of 2: AMD GPU (gfx90a) 0\n1 of 2: AMD GPU (gfx90a) 2\n"
    );
}

#[test]
fn a_card_that_is_not_used_has_its_true_reason() {
    let machine = FakeAmd::new("reasons", &[GFX1030]);
    let refused = |agents, variables: &[_], texts: &[&str]| {
        on(&machine, agents, variables)
            .failed()
            .says(&["Error: no GPU can be used: cannot use AMD GPU (gfx1030): "])
            .says(texts);
    };
    refused(
        "gfx1030",
        &[],
        &["there is no ROCr", "libhsa-runtime64.so.1"],
    );
    machine.install_rocr();
    refused(
        "gfx1030,gfx10-3-generic",
        &[],
        &[
            "LLVM 19 takes it for gfx10-3-generic",
            "setup --portable --amd",
        ],
    );
    refused("", &[], &["ROCr does not list it"]);
    refused(
        "gfx1030",
        &[("FAKE_HSA_INIT_ERROR", "0x1008")],
        &["hsa_init gave error 0x1008"],
    );
    for path in ["dev/dri/renderD128", "dev/kfd"] {
        machine.set_mode(path, 0);
        refused("", &[], &[&format!("no right to open /{path}"), "usermod"]);
        machine.set_mode(path, 0o666);
    }
    on(&machine, "gfx1030", &[]).ok();
}

#[test]
fn an_override_decides_what_is_built_and_what_is_run() {
    let machine = FakeAmd::new("override", &[GFX1031]);
    machine.install_rocr();
    let variable = [("HSA_OVERRIDE_GFX_VERSION", "10.3.0")];
    on(&machine, "gfx1031", &[])
        .failed()
        .says(&["none for AMD GPU (gfx1031)"]);
    on(&machine, "gfx1030", &variable)
        .ok()
        .says(&["0 of 1: AMD GPU (gfx1030) 0"]);

    // Cargo must notice the variable by itself.
    let project = project("amd-native");
    for (arch, variables) in [("gfx1031", &[][..]), ("gfx1030", &variable)] {
        run(machine
            .enter(&project.cargo("run"))
            .env("FAKE_HSA_GPUS", arch)
            .envs(variables.iter().copied()))
        .ok()
        .says(&[&format!("0 of 1: AMD GPU ({arch}) 0")]);
    }
}

const PRINTING: &str = r#"
#include <assert.h>
#include <math.h>
#include <stdio.h>
int count(void) { return 1; }
int copies(void) {
  double x = 1;
#pragma omp target teams distribute parallel for reduction(+ : x)
  for (int i = 0; i < 64; i++) {
    assert(i != x);
    printf("%d %f\n", i, x += sin(i) + powf(i, 0.3f));
  }
  return 1;
}"#;

/// Whether the code that prints has survived optimisation.
fn has_printing(dir: &Path) -> bool {
    let ir = std::fs::read_to_string(dir.join("linked.optimized.ll")).unwrap();
    [
        "offload.outbox1",
        // With no promise after it that the memory is the card's own.
        "acq_rel, align 8\n",
        "store atomic i64",
        "s.sleep(i32 100)",
    ]
    .iter()
    .all(|text| ir.contains(text))
}

#[test]
fn todays_cards_open_and_get_math_printf_and_assert_from_the_portable_toolchain() {
    let project = project("amd-portable").portable();
    let project = project.env("OFFLOAD_ARCH", "gfx942,gfx950,gfx1100,gfx1200,cpu");
    let machine = FakeAmd::new("portable", &[GFX942, GFX1200]);
    machine.install_rocr();
    for (kernel, prints) in [(KERNEL, false), (PRINTING, true)] {
        let dir = project.write("kernel.c", kernel).library_dir("kernels");
        for arch in ["gfx942", "gfx950", "gfx1100", "gfx1200"] {
            assert_eq!(has_printing(&dir.join(arch)), prints, "{arch}");
        }
    }
    project.write("kernel.c", KERNEL).build().ok();
    let agents = "gfx942:sramecc+:xnack-,gfx9-4-generic;gfx1200,gfx12-generic";
    let outcome = run(machine
        .enter(&project.program())
        .env("FAKE_HSA_GPUS", agents))
    .ok();
    assert_eq!(
        outcome.stdout,
        "0 of 2: AMD GPU (gfx942) 0\n1 of 2: AMD GPU (gfx1200) 1\n"
    );
}

/// The GPU's side runs on the processor, with the address that the loader put in the real image.
#[test]
fn what_a_card_prints_reaches_the_host() {
    let project = project("amd-printing").env("OFFLOAD_ARCH", "gfx90a,cpu");
    let main = "mod k { offload_runtime::include_kernels!(\"kernels\"); }
        fn main() { offload_runtime::Device::gpu().unwrap().run(|| unsafe { k::sys::copies() }).unwrap(); }";
    project
        .write("kernel.c", PRINTING)
        .write("src/main.rs", main);
    let machine = FakeAmd::new("printing", &[GFX90A]);
    machine.install_rocr();
    let stand_in = project.dir().join("stand-in.so");
    for (major, project) in [(19, project.clone()), (22, project.portable())] {
        assert!(has_printing(&project.library_dir("kernels").join("gfx90a")));
        run(Command::new(llvm(major).tool(Tool::Clang))
            .args(["-shared", "-fPIC", "-O2", "-Wl,-Bsymbolic", "-o"])
            .args([&stand_in, &root().join("tests/fake-hsa/printing.c")]))
        .ok();
        let mut program = machine.enter(&project.program());
        program
            .env("FAKE_HSA_GPUS", "gfx90a")
            .env("FAKE_HSA_STAND_IN", &stand_in);

        let outcome = run(&mut program);
        assert_eq!(outcome.status.code(), None, "a trap ends it");
        assert_eq!(outcome.stderr, "a.c:7: f: Assertion `x % 2` failed.\n");
        let (formats, counted) = outcome.stdout.split_once("--\n").unwrap();
        assert_eq!(
            formats,
            "no conversion, 100% of it\n\
             -1 18446744073709551615 0x1f z|  2.50|1e+100|ab    |abc|   ab|(null)\n\
             12345678 0x10 then %n and %d\n"
        );
        // The ring has wrapped several times.
        let lines = BTreeSet::from_iter(counted.lines());
        assert!((0..400_000).all(|number| lines.contains(&*format!("line {number}."))));
        assert_eq!(counted.lines().count(), 400_000);

        run(program.env("TOO_LONG", "1"))
            .ok()
            .says(&["calls of `printf` that were lost: 1", "still works"]);
    }
}
