//! What the author of a kernel is told, and what an edit rebuilds.

use offload_tests::Project;

const MAIN: &str = r#"mod kernels { offload_runtime::include_kernels!("k"); }
fn main() { print!("{:?}", kernels::count(&offload_runtime::Device::cpu().unwrap(), 10)); }"#;

fn kernel(value: &str) -> String {
    format!(
        "\u{feff}#[offload_kernel::kernel(reduce = sum)]\r\nfn count(#[index(n)] _: usize, n: usize) -> u32 {{\r\n    {value}\r\n}}\r\n"
    )
}

#[test]
fn errors_name_the_user_s_line_and_a_fix() {
    let (project, file) = (Project::new("kernels-errors"), "my kernels/ä, \"b\".rs");
    let project = project.env("OFFLOAD_ARCH", "cpu");
    project
        .build_script(&format!("Build::new().file({file:?}).compile(\"k\");"))
        .write("src/main.rs", MAIN)
        .write(file, kernel("1"));
    (project.build().failed()).says(&["help: add `offload-kernel = \"0.1\"` to [dependencies]"]);

    project.manifest(&Project::dependency("offload-kernel"));
    assert_eq!(project.run(&[]).ok().stdout, "Ok(10)");
    let again = project.build().ok();
    assert!(!again.stderr.contains("Compiling"), "{again}");
    // The profile still has overflow checks.
    let profile = "[profile.dev.package.kernels-errors]\ndebug-assertions = false";
    project.manifest(&(Project::dependency("offload-kernel") + profile));
    project.write(file, kernel("u32::MAX - n as u32 + 11"));
    project
        .run(&[])
        .ok()
        .says(&[&format!("at {file}:3:5: attempt to add with overflow")]);

    let name = r#"include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", env!("CARGO_PKG_NAME"))).len() as u32"#;
    project
        .write("kernels-errors", "abc")
        .write(file, kernel(name));
    assert_eq!(project.run(&[]).ok().stdout, "Ok(30)");

    let place = format!("--> {file}:3:");
    for (code, texts) in [
        (kernel("1.5"), ["mismatched types", &*place]),
        (
            kernel("std::process::id()"),
            [&*place, "help: device code is `no_std`"],
        ),
        (
            kernel("crate::sizes::ONE"),
            [&*place, "add the file of that module"],
        ),
        (
            kernel("cfg!(fast) as u32"),
            [&*place, "a `cfg` that a build script sets"],
        ),
        (
            kernel("1") + "mod inner { #[offload_kernel::kernel] fn count(#[each] _: u8) {} }",
            ["is already defined", "help: two kernels of a library"],
        ),
        (String::new(), ["have no kernel", "help: mark a function"]),
    ] {
        project.write(file, code).build().failed().says(&texts);
    }
    let allowed = kernel("cfg!(fast) as u32").replacen('#', "#![allow(unexpected_cfgs)] #", 1);
    assert_eq!(project.write(file, allowed).run(&[]).ok().stdout, "Ok(0)");
}

#[test]
fn a_feature_that_only_the_program_has_is_a_warning() {
    let project = Project::new("kernels-features").env("OFFLOAD_ARCH", "cpu");
    let package = |name: &str, rest: &str| format!("[package]\nname = {name:?}\n{rest}");
    let other = |features: &str| {
        let entry =
            format!("dependencies.si-zes = {{ path = \"../sizes\", features = {features} }}");
        project.write(
            "other/Cargo.toml",
            format!("{entry}\n{}", package("other", "")),
        )
    };
    let own = |features: &str| {
        project.manifest(&format!(
            "{}other.path = \"other\"\nsi-zes = {{ path = \"sizes\", features = {features} }}",
            Project::dependency("offload-kernel")
        ))
    };
    let sizes = r#"#![cfg_attr(not(feature = "std"), no_std)]
        pub const ONE: u32 = if cfg!(feature = "big") { 1000 } else { 1 };
        #[cfg(feature = "more")] pub const TWO: u32 = 2;"#;
    let features = "[features]\nbig = []\nmore = []\nstd = []";
    own("[]")
        .build_script("Build::new().file(\"k.rs\").compile(\"k\");")
        .write("src/main.rs", MAIN)
        .write("k.rs", kernel("si_zes::ONE"))
        .write("sizes/Cargo.toml", package("si-zes", features))
        .write("sizes/src/lib.rs", sizes)
        .write("other/src/lib.rs", "");
    let is_quiet =
        |project: &Project| !project.build().ok().stderr.contains("the workspace builds");
    assert!(is_quiet(other(r#"["more", "std"]"#)));
    (other(r#"["big"]"#).build().ok())
        .says(&["builds `si-zes` with the feature `big`, and device"]);
    assert!(is_quiet(own(r#"["big"]"#)));
    assert_eq!(project.run(&[]).ok().stdout, "Ok(10000)");
}
