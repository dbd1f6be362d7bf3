//! `profile` on a program whose launches and copies are known.

use crate::support::{Home, json};
use offload_tests::{LLVMS, Project, run};
use serde_json::{Value, json};

const KERNELS: &str = "#include <omp.h>
void scale(double *x) {
#pragma omp target map(tofrom : x[0 : 1000])
  x[0] *= 2;
}
void fill(char *x) {
#pragma omp target map(from : x[0 : 100])
  x[0] = 1;
}
void pass_on(void) {
  void *from = omp_target_alloc(64, 0), *to = omp_target_alloc(64, 0);
  omp_target_memcpy(to, from, 64, 0, 0, 0, 0);
}
";

const MAIN: &str = r#"
mod kernels { offload_runtime::include_kernels!("counted"); }
use kernels::sys;
fn main() {
    let device = offload_runtime::Device::best().unwrap();
    let mut x = vec![1.0; 1000];
    for _ in 0..5 {
        device.run(|| unsafe { sys::scale(x.as_mut_ptr()) }).unwrap();
    }
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| device.run(|| unsafe { sys::fill([0; 100].as_mut_ptr()) }).unwrap());
        }
    });
    if device.is_gpu() {
        device.run(|| unsafe { sys::pass_on() }).unwrap();
    }
    println!("done");
    if std::env::args().len() > 1 {
        std::process::abort();
    }
}
"#;

fn columns(rows: &Value, names: &[&str]) -> Value {
    let mut rows = Vec::from_iter(
        rows.as_array()
            .unwrap()
            .iter()
            .map(|row| Value::from_iter(names.iter().map(|name| row[name].clone()))),
    );
    rows.sort_by_key(Value::to_string);
    rows.into()
}

/// `own` has the sizes of what the runtime itself copies to the device.
#[track_caller]
fn assert_counts(report: &Value, on_gpu: bool, own: &[usize]) {
    let copies = [
        json!(["between-devices", 1, 64]),
        json!(["from-device", 8, 40_300]),
        json!([
            "to-device",
            5 + own.len(),
            40_000 + own.iter().sum::<usize>()
        ]),
    ];
    assert_eq!(
        columns(&report["kernels"], &["name", "calls"]),
        json!([["fill:7", 3], ["scale:3", 5]])
    );
    assert_eq!(
        columns(&report["copies"], &["direction", "calls", "bytes"]),
        json!(copies[usize::from(!on_gpu)..])
    );
    assert_eq!(
        columns(&report["repeated_copies"], &["direction", "calls", "bytes"]),
        json!([["from-device", 5, 8000], ["to-device", 5, 8000]])
    );
}

#[test]
fn counts_are_exact_on_every_llvm_and_on_a_gpu() {
    let home = Home::new();
    let project = Project::new("cli-counted");
    project
        .write("counted.c", KERNELS)
        .write("src/main.rs", MAIN);
    project.build_script(r#"Build::new().file("counted.c").compile("counted");"#);
    for (project, archs, own) in [
        (project.llvm(LLVMS[0]), "sm_90,cpu", &[][..]),
        (project.llvm(LLVMS[1]), "cpu", &[]),
        // It sends its settings after the image.
        (project.portable(), "sm_90,cpu", &[48]),
    ] {
        let project = project.env("OFFLOAD_ARCH", archs);
        project.build().ok();
        let mut profile = home.offload("profile --json --trace trace.json --");
        profile.arg(project.artifact("cli-counted"));
        assert_counts(&json(&run(&mut profile).ok().says(&["done"])), false, &[]);
        let trace: Value = serde_json::from_slice(&home.read("trace.json")).unwrap();
        let slices = trace["traceEvents"].as_array().unwrap();
        assert_eq!(
            slices
                .iter()
                .filter(|slice| slice["ph"] == "X" && slice["dur"].as_f64() > Some(0.0))
                .count(),
            8 + 13
        );

        if archs.contains("sm_90") {
            assert_counts(
                &json(&run(home.fake_gpu(&mut profile).env("OFFLOAD_DEVICE", "gpu")).ok()),
                true,
                own,
            );
            let crashed = run(profile.arg("abort"));
            assert_eq!(crashed.status.code(), Some(134));
            assert_counts(&json(&crashed), true, own);
            let text = run(home.offload("profile").arg(project.artifact("cli-counted")))
                .ok()
                .stdout;
            home.pin("profile_hint", &text[text.find("hint").unwrap()..]);
        }
    }
}

#[test]
fn a_command_without_regions_is_not_passed_over_in_silence() {
    let home = Home::new();
    run(&mut home.offload("profile -- true"))
        .ok()
        .says(&["no kernel or copy was recorded"]);
    run(&mut home.offload("profile -- ./absent"))
        .failed()
        .says(&["cannot run ./absent"]);
}
