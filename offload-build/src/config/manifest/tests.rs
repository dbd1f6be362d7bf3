use super::*;
use crate::Build;
use std::fs;

fn parse_in_package(table: &str, only: Option<&str>) -> Result<Vec<(String, Build)>> {
    let package = tempfile::Builder::new()
        .prefix("a [package], é")
        .tempdir()
        .unwrap();
    fs::create_dir(package.path().join("kernels")).unwrap();
    for name in ["b.c", "a.c", ".#a.c", "a.h"] {
        fs::write(package.path().join("kernels").join(name), "").unwrap();
    }
    let text = format!("\u{feff}[package]\nname = \"p\"\n{table}\n").replace('\n', "\r\n");
    let libraries = parse(&text, package.path(), only)?.into_iter();
    let mut libraries =
        Vec::from_iter(libraries.map(|(name, settings)| (name, Build { settings })));
    for file in libraries
        .iter_mut()
        .flat_map(|(_, build)| &mut build.settings.files)
    {
        *file = file.strip_prefix(package.path()).unwrap_or(file).to_owned();
    }
    Ok(libraries)
}

#[test]
fn each_key_does_what_its_method_does() {
    let table = r#"[package.metadata.offload.libs.z]
        files = ["kernels/*.c"]
        includes = ["include"]
        defines = { TEXT = "a b", NUMBER = 0x10, ON = true, OFF = false }
        flags = ["-ffast-math"]
        flags-if-supported = ["-Wodd"]
        host-flags = ["-DHOST"]
        device-flags = ["-DDEVICE"]
        std = ["c17", "c++20"]
        opt-level = 2
        debug = true
        warnings = false
        archs = ["sm_90", "native"]
        passes = ["mem2reg", { pipeline = "loop-unroll", options = ["-unroll-count=2"], only = ["gpu"], after-optimization = true }]
        host-passes = ["dce"]
        pass-plugins = ["kernels/a.h"]
        imports = ["kernels/a.h"]
        ir-pairs = [{ host = "h.bc", device = "d.bc" }, ["h.ll", "d.ll"]]
        device-libraries = ["kernels/b.c"]
        device-dependencies = ["math"]
        share = "include"
        rust-crates = ["a", { path = "b", features = ["c"], default-features = false }]
        export = "z.o"
        saved-bindings = "saved.rs"
        [package.metadata.offload.libs.a]"#;
    let mut expected = Build::new();
    expected.rust_crate("a").rust_crate(
        crate::RustCrate::new("b")
            .features(["c"])
            .default_features(false),
    );
    expected
        .files(["kernels/a.c", "kernels/b.c"])
        .include("include")
        .define("TEXT", "a b")
        .define("NUMBER", "16")
        .define("ON", None);
    expected
        .flag("-ffast-math")
        .flag_if_supported("-Wodd")
        .host_flag("-DHOST")
        .device_flag("-DDEVICE")
        .std("c17")
        .std("c++20")
        .opt_level(2)
        .debug(true)
        .warnings(false);
    expected.archs(["sm_90", "native"]).passes("mem2reg").pass(
        crate::Pass::device("loop-unroll")
            .option("-unroll-count=2")
            .only("gpu")
            .after_optimization(),
    );
    expected
        .host_passes("dce")
        .pass_plugin("kernels/a.h")
        .import("kernels/a.h")
        .ir_pair("h.bc", "d.bc")
        .ir_pair("h.ll", "d.ll")
        .device_library("kernels/b.c")
        .device_dependency("math")
        .share("include")
        .export("z.o")
        .saved_bindings("saved.rs")
        .settings
        .glob_roots
        .push("kernels".into());
    assert_eq!(
        format!("{:#?}", parse_in_package(table, None).unwrap()),
        format!("{:#?}", [("z", expected), ("a", Build::new())])
    );
}

#[test]
fn errors_give_the_place_and_a_suggestion() {
    let keys = [
        "fiels = []",
        "device_flags = []",
        "colour = 1",
        "files = \"kernels/a.c\"",
        "files = [1]",
        "files = [\"kernel/*.c\"]",
        "files = [\"kernels/*.cpp\"]",
        "files = [\"kernels/ab.c\"]",
        "files = [\"kernels/***.c\"]",
        "defines = [\"A\"]",
        "defines = { A = 1.5 }",
        "debug = \"yes\"",
        "opt-level = 7",
        "archs = [\"cpu\", \"sm90\"]",
        "passes = [{ pipline = \"dce\" }]",
        "passes = [{ pipeline = \"dce\", only = [\"gfx9Oa\"] }]",
    ];
    let tables = [
        "",
        "[package.metadata.ofload]",
        "[package.metadata.offload]",
        "[package.metadata.offload.lib.a]",
        "[package.metadata.offload]\nfiles = []",
    ];
    let tables = keys
        .map(|key| format!("[package.metadata.offload.libs.a]\n{key}"))
        .into_iter()
        .chain(tables.map(String::from));
    let mut errors: Vec<_> = tables
        .map(|table| parse_in_package(&table, None).unwrap_err().to_string())
        .collect();
    errors.push(
        parse_in_package("[package.metadata.offload.libs.vector]", Some("vectr"))
            .unwrap_err()
            .to_string(),
    );
    insta::assert_snapshot!(errors.join("\n\n"));
}

#[test]
fn a_list_is_not_taken_for_a_table() {
    for (line, message) in [
        ("k = [[\"kernels/a.c\"]]", "`k` needs a table, not an array"),
        ("k.passes = [[\"dce\"]]", "`passes` needs a string"),
        ("k.rust-crates = [[\"x\"]]", "`rust-crates` needs a string"),
        ("k.ir-pairs = [[\"a\", \"b\", \"c\"]]", "a pair is"),
    ] {
        let table = format!("[package.metadata.offload.libs]\n{line}");
        let error = parse_in_package(&table, None).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
