//! Crates that cannot be device code, and what the user is told.

use offload_tests::Project;

const EXPORT: &str = "#[unsafe(no_mangle)] pub extern \"C\" fn";
const POINT: &str = "#[repr(C)] pub struct Point { pub x: f32, pub y: f32 }";

#[test]
fn each_error_names_the_cause_and_the_fix() {
    let cases: &[(&str, &str, &[&str])] = &[
        (
            "by_value",
            "POINT\nEXPORT f(point: Point) {}",
            &[
                "`f` takes `point: Point`, which C and Rust do not pass alike",
                "at by_value/src/lib.rs:2",
                "type `&Point`",
            ],
        ),
        (
            "returned",
            "POINT EXPORT f() -> Point { loop {} }",
            &["`f` returns `Point`", "type `&mut Point`"],
        ),
        (
            "slice",
            "EXPORT f(all: &[u8]) {}",
            &["`all: &[u8]`", "a pointer and a length"],
        ),
        ("array", "EXPORT f(all: [u8; 2]) {}", &["type `&[u8; 2]`"]),
        (
            "wide",
            "EXPORT f(x: u128) {}",
            &["`x: u128`", "at most 64 bits"],
        ),
        (
            "callback",
            "EXPORT f(g: extern \"C\" fn()) {}",
            &["a function's address differs"],
        ),
        (
            "rust_abi",
            "#[unsafe(no_mangle)] pub fn f() {}",
            &["not with C's ABI", "pub extern \"C\" fn f"],
        ),
        (
            "empty",
            "pub fn f() {}",
            &["`empty` exports no function", "no_mangle"],
        ),
        (
            "clash",
            "POINT pub mod m { POINT } EXPORT f(a: &Point, b: &m::Point) {}",
            &["would both be `Point` in C"],
        ),
        (
            "broken",
            "EXPORT f() -> u8 { 1.0 }",
            &["mismatched types", "broken/src/lib.rs:1"],
        ),
        (
            "with_std",
            "extern crate std; EXPORT f() {}",
            &["must be `#![no_std]`"],
        ),
        (
            "heap",
            "extern crate alloc; EXPORT f() {}",
            &["device code has no heap"],
        ),
        (
            "drifting",
            "#[repr(C)] pub struct S { #[cfg(target_arch = \"nvptx64\")] pub a: u8, pub b: u8 } EXPORT f(s: &S) {}",
            &[
                "`drifting` has another interface on sm_90",
                "sm_90: uint8_t a;",
            ],
        ),
        (
            "undefined",
            "unsafe extern \"C\" { safe fn getpid() -> i32; } EXPORT f() { assert!(getpid() > 0) }",
            &["nothing defines `getpid` for the device", "Rust"],
        ),
        (
            "absent",
            "",
            &[
                "absent is not a Rust crate",
                "folder that holds the crate's Cargo.toml",
            ],
        ),
    ];
    let project = Project::new("rust-refusals");
    for (name, source, _) in cases.iter().filter(|(_, source, _)| !source.is_empty()) {
        let source = source.replace("EXPORT", EXPORT).replace("POINT", POINT);
        project
            .write(
                &format!("{name}/Cargo.toml"),
                format!("[workspace]\n[package]\nname = {name:?}\nedition = \"2024\""),
            )
            .write(
                &format!("{name}/src/lib.rs"),
                format!("#![no_std] #![allow(warnings)] {source}"),
            );
    }
    let names = Vec::from_iter(cases.iter().map(|(name, ..)| name));
    project.write("src/main.rs", "fn main() {}");
    project.write(
        "k.c",
        "void f(void);\nvoid run(void) {\n#pragma omp target\nf();\n}\n",
    );
    project.build_script(&format!(
        r#"for name in {names:?} {{
            let arch = if matches!(name, "drifting" | "undefined") {{ "sm_90" }} else {{ "cpu" }};
            let result = Build::new().file("k.c").arch(arch).rust_crate(name).try_compile(name);
            std::fs::write(format!("{{name}}.txt"), result.expect_err(name).to_string()).unwrap();
        }}"#
    ));
    project.build().ok();
    for (name, _, expected) in cases {
        let error = crate::read(project.dir().join(format!("{name}.txt")));
        for text in *expected {
            assert!(
                error.contains(text),
                "{name}: expected {text:?} in:\n{error}"
            );
        }
    }
}
