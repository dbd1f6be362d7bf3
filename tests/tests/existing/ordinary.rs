//! Ordinary C and C++ in regions, under the flags that distributions build with.

use offload_tests::{FakeGpus, Project, run};

const RIGHT: [&str; 11] = [
    "strings",
    "allocators",
    "wide_integers",
    "prints",
    "complex_functions",
    "tables_in_functions",
    "tables_in_regions",
    "constants",
    "complex_numbers",
    "containers",
    "eigen",
];

/// Each with what the GPU says as it stops.
const STOPPING: [(&str, &str); 4] = [
    ("aborts", "abort is not called"),
    ("overflows", "the buffer is large enough"),
    ("throws", "std::out_of_range"),
    ("asserts", "__n < this->size()"),
];

const FLAGS: &str = "-Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -D_GLIBCXX_ASSERTIONS -fPIE \
    -fstack-protector-strong -fstack-clash-protection -fcf-protection -fzero-call-used-regs=used-gpr \
    -fpatchable-function-entry=2 -finstrument-functions -fsave-optimization-record \
    -isystem/usr/include/eigen3 -Wno-openmp-mapping";

fn check(project: &Project, level: u32, archs: &str) {
    let functions = RIGHT.into_iter().chain(STOPPING.map(|(name, _)| name));
    let arms = String::from_iter(functions.map(|name| format!("{name:?} => sys::{name},")));
    let main = format!(
        r#"offload_runtime::include_kernels!("ordinary");
        fn main() {{
            let function = match &*std::env::args().nth(1).unwrap() {{ {arms} _ => unreachable!() }};
            let line = offload_runtime::Device::best().unwrap().run(|| unsafe {{ function(5) }});
            assert_eq!(line.unwrap(), 0);
        }}"#
    );
    let project = project.emulated().env("OFFLOAD_ARCH", archs);
    let project = project.env("CPPFLAGS", FLAGS);
    project
        .copy("tests/tests/existing/ordinary", "kernels")
        .manifest(&format!(
            "[package.metadata.offload.libs.ordinary]\nfiles = ['kernels/*.c*']\nstd = 'c++20'\nopt-level = {level}"
        ))
        .build_script("offload_build::from_manifest();")
        .write("src/main.rs", main);
    let build = project.build().ok();
    assert!(!build.stderr.contains("warning"), "{build}");
    let files = project.dir().read_dir().unwrap().flatten();
    let records = files.filter(|it| it.path().extension().is_some_and(|it| it == "yaml"));
    assert_eq!(records.count(), 0);

    for name in RIGHT {
        let mut on_cpu = project.program();
        run(on_cpu.arg(name).env("LIBOMPTARGET_INFO", "16"))
            .ok()
            .says(&["Launching kernel"]);
        let printed = FakeGpus::h100().compute(project.program().arg(name)).stdout;
        assert_eq!(printed, if name == "prints" { "5 ab\n" } else { "" });
    }
    for (name, reason) in STOPPING {
        let outcome = run(FakeGpus::h100().attach(project.program().arg(name)));
        assert!(!outcome.says(&[reason]).status.success());
    }
}

#[test]
fn works_in_a_debug_build_with_the_baseline() {
    check(&Project::new("ordinary"), 0, "sm_90,gfx90a,cpu");
}

#[test]
fn works_optimised_with_the_portable_toolchain() {
    let project = Project::new("ordinary-portable").portable();
    check(&project, 3, "sm_90,cpu");
}
