//! Code that some device cannot run. Each source is mended as its error says if `MENDED` is defined.

use offload_tests::{FakeGpus, Project, Script, run};
use std::sync::LazyLock;

/// Each source, and the architectures whose errors differ.
const REFUSED: [(&str, &[&str]); 7] = [
    ("random.cpp", &["sm_90", "gfx90a"]),
    ("variable_array.c", &["sm_90", "gfx90a"]),
    ("padded_global.cpp", &["cpu"]),
    ("assembly.c", &["sm_90", "gfx90a"]),
    ("c_library.c", &["sm_90"]),
    ("static_local.cpp", &["sm_90"]),
    ("differing_constant.cpp", &["sm_90"]),
];

const BUILD: &str = r#"
    if let [file, arch, setting] = Vec::from_iter(case.split(' '))[..] {
        let mut build = Build::new();
        match setting {
            "release" => build.debug(false).opt_level(3),
            "quiet" => build.opt_level(3).warnings(false),
            _ => &mut build,
        };
        return build.file(format!("kernels/{file}")).arch(arch).compile("k");
    }
    let mut build = Build::new();
    build.archs(["sm_90", "gfx90a", "cpu"]).flag("-fopenmp-extensions").define("MENDED", None);
    for name in NAMES {
        build.clone().file(format!("kernels/{name}")).compile(name.split('.').next().unwrap());
    }"#;

/// A program that runs a mended source or a function of `bare_kernel.c`, and its build script.
static PROJECT: LazyLock<(Project, Script)> = LazyLock::new(|| {
    let names = Vec::from_iter(REFUSED.iter().map(|it| it.0).chain(["bare_kernel.c"]));
    let stems = names.iter().map(|name| name.split('.').next().unwrap());
    let module = |stem| format!("mod {stem} {{ offload_runtime::include_kernels!({stem:?}); }}\n");
    let arms = (REFUSED.iter().map(|it| it.0).zip(stems.clone()))
        .map(|(name, stem)| format!("{name:?} => {stem}::sys::check,"))
        .chain(
            ["bare", "asks_the_hardware", "plain"]
                .map(|it| format!("{it:?} => bare_kernel::sys::{it},")),
        );
    let main = format!(
        "{} fn main() -> offload_runtime::Result<()> {{
            let function = match &*std::env::args().nth(1).unwrap() {{ {} _ => unreachable!() }};
            assert_eq!(offload_runtime::Device::best()?.run(|| unsafe {{ function(5) }})?, 0);
            Ok(())
        }}",
        String::from_iter(stems.map(module)),
        String::from_iter(arms),
    );
    let project = Project::new("unsupported").emulated();
    (project.copy("tests/tests/existing/unsupported", "kernels")).write("src/main.rs", main);
    let script = Script::new(&project, &BUILD.replace("NAMES", &format!("{names:?}")));
    (project, script)
});

#[test]
fn each_error_has_the_line_the_cause_and_a_fix() {
    let (project, script) = &*PROJECT;
    let cases = REFUSED
        .iter()
        .flat_map(|(file, archs)| archs.iter().map(move |arch| format!("{file} {arch} debug")));
    // Without debug information, the line is the region's.
    let cases = cases.chain(["c_library.c gfx90a release".to_owned()]);
    let error = |case: String| {
        format!(
            "# {case}\n{}\n",
            script.run(project, &case, &[]).failed().stderr
        )
    };
    let errors = String::from_iter(cases.map(error));
    assert!(
        !errors.contains("crashed") && !errors.contains("to reproduce"),
        "{errors}"
    );
    insta::assert_snapshot!(errors);
}

#[test]
fn each_fix_works() {
    let project = &PROJECT.0;
    for (name, _) in REFUSED {
        run(project.program().arg(name)).ok();
        FakeGpus::h100().compute(project.program().arg(name));
    }
}

#[test]
fn a_kernel_for_gpus_alone_is_refused_when_it_is_launched_on_cpu() {
    let project = &PROJECT.0;
    let error = |name| {
        FakeGpus::h100().compute(project.program().arg(name));
        let mut on_cpu = project.program();
        run(on_cpu.arg(name).env("OFFLOAD_DEVICE", "cpu"))
            .failed()
            .stderr
    };
    insta::assert_snapshot!(["bare", "asks_the_hardware"].map(error).concat());
    run(project.program().arg("plain")).ok();
}

#[test]
fn warnings_are_few_and_can_be_silenced() {
    let (project, script) = &*PROJECT;
    let warnings = |setting| {
        let outcome = script
            .run(project, &format!("noisy.cpp sm_90,cpu {setting}"), &[])
            .ok();
        let lines = outcome.stdout.lines();
        Vec::from_iter(lines.filter_map(|it| it.strip_prefix("cargo::warning="))).join("\n")
    };
    insta::assert_snapshot!(warnings("release"));
    assert_eq!(warnings("quiet"), "");
}
