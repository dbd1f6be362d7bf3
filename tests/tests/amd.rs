//! Finding and opening AMD's GPUs, under the real libomptarget and a fake ROCr.

use offload_tests::{FakeAmd, Outcome, Project, run};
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
        &["LLVM 19 takes it for gfx10-3-generic", "LLVM 20 or later"],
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
