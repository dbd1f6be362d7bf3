//! Sources through the real libclang. `tests/safe` compiles and runs what is generated.

use super::*;
use offload_toolchain::Host;
use std::fs;
use std::sync::LazyLock;

/// The bindings of a source that defines `f`.
fn bind(file: &str, source: &str) -> Result<Generated> {
    static LLVM: LazyLock<Llvm> = LazyLock::new(|| Host::current().and_then(Llvm::find).unwrap());
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("offload.h"), HEADER).unwrap();
    fs::write(dir.path().join(file), source).unwrap();
    let args = ["-fopenmp", "-I.", "-includeoffload.h"].map(OsString::from);
    let interface = scan(
        &LLVM,
        dir.path(),
        Path::new(file),
        &args,
        &["f".to_owned()],
        true,
    )?;
    generate("library", ".suffix", true, &[interface])
}

/// A marked function of `n` and `a`. In its body `@` starts a directive, and `$` ends it.
fn kernel(body: &str) -> String {
    let body = body.replace('@', "\n#pragma omp ").replace('$', "\n");
    format!("OFFLOAD_SAFE void f(int n, float *a) {{ {body} }}")
}

fn report(file: &str, sources: impl IntoIterator<Item = String>) -> String {
    let outcome = |source: String| match bind(file, &source) {
        Ok(_) => panic!("it was accepted: {source}"),
        Err(error) => format!("{source}\n=> {error}\n\n"),
    };
    sources.into_iter().map(outcome).collect()
}

#[test]
fn refuses_signatures_that_cannot_be_checked() {
    let sources = [
        "OFFLOAD_SAFE void f(int n,\n float *a) {}",
        "struct s { float *p; }; OFFLOAD_SAFE void f(struct s v) {}",
        "struct s { float *p; }; OFFLOAD_SAFE void f(struct s *v OFFLOAD_LEN(1)) {}",
        "struct s { char c; int i; }; OFFLOAD_SAFE void f(struct s v[2]) {}",
        "OFFLOAD_SAFE void f(_Bool flags[2]) {}",
        "enum e { A }; OFFLOAD_SAFE void f(enum e kinds[2]) {}",
        "OFFLOAD_SAFE void f(void *bytes OFFLOAD_LEN(1)) {}",
        "OFFLOAD_SAFE void f(long double x) {}",
        "OFFLOAD_SAFE float *f(void) { return 0; }",
        "OFFLOAD_SAFE void f(int n, ...) {}",
        "OFFLOAD_SAFE static void g(void) {}",
        "OFFLOAD_SAFE OFFLOAD_UNSAFE void f(void) {}",
        "OFFLOAD_SAFE void f(OFFLOAD_INFER int n, float *a OFFLOAD_LEN(n + 1)) {}",
        "OFFLOAD_SAFE void f(OFFLOAD_INFER float x) {}",
        "OFFLOAD_SAFE void f(int n OFFLOAD_LEN(1)) {}",
        "OFFLOAD_SAFE void f(float *a OFFLOAD_LEN(m)) {}",
        "OFFLOAD_SAFE OFFLOAD_REQUIRES(x > 0) void f(float x) {}",
        "OFFLOAD_SAFE void f(const float *a) {\n#pragma omp target map(from: a[0:1])\n;}",
    ];
    insta::assert_snapshot!(report("k.c", sources.map(str::to_owned)));
}

#[test]
fn refuses_bodies_that_cannot_be_checked() {
    let bodies = [
        "n /= 2; @target map(a[0:n])$;",
        "{ int n = 3; @target map(a[0:n])$; }",
        "int *p = &n; @target map(a[0:n])$;",
        "while (n) { @target map(a[0:n])$; n--; }",
        "@target map(n)$ n = 9; @target map(a[0:n])$;",
        "a++; @target map(a[0:n])$;",
        "for (int i = 0; i < n; i++) { @target map(a[i:1])$; }",
        "int g(int); @target map(a[0:g(n)])$;",
        "@target map(a[0:(int)a[0]])$;",
        "@target map(a[0:0])$;",
        "@target map(a[0:n]) device(0)$;",
        "@target parallel map(a[0:n]) if(n > 9)$;",
        "@target map(a[0:n]) nowait$;",
        "@target map(a[0:n]) nowait$; if (n) { @taskwait$ }",
        "@target enter data map(to: a[0:n])$",
        "@target map(a[0:n])$; @target is_device_ptr(a)$;",
    ];
    insta::assert_snapshot!(report("k.c", bodies.map(kernel)));
}

#[test]
fn refuses_changes_through_cpp_references() {
    for change in [
        "grow(n);",
        "int &alias = n; alias++;",
        "auto g = [&] { n++; }; g();",
    ] {
        let function = kernel(&format!("{change} @target map(a[0:n])$;"));
        let error = report(
            "k.cpp",
            [format!("void grow(int &); extern \"C\" {function}")],
        );
        assert!(error.contains("changes or shadows `n`"), "{error}");
    }
    assert!(report("k.cpp", [kernel("")]).contains("C linkage"));
}

#[test]
fn classifies_what_a_function_does_with_a_pointer() {
    let cases = [
        (
            "@target map(a[0:n])$ if (n) a[0] = 1; else a[1] = n--;",
            "RegionsInPlace",
        ),
        (
            "@target data map(a[0:n])$ { @target map(to: a[:n])$; } n = 0;",
            "RegionsInPlace",
        ),
        (
            "@target parallel map(a[0:n]) if(parallel: n > 9) nowait$; @taskwait$",
            "RegionsInPlace",
        ),
        ("@target map(to: a[0:n])$; @target map(a[0:n])$;", "Regions"),
        ("@target map(a[0:n])$ a[0] = 1; a[0] = 2;", "HostAndRegions"),
        ("@target map(always, to: a[0:n])$;", "HostAndRegions"),
        ("@target update to(a[0:n])$", "HostAndRegions"),
        (
            "@target map(a[0:n])$ { @teams num_teams((int)a[0])$; }",
            "HostAndRegions",
        ),
        (
            "@target map(a[0:n])$ @teams loop$ for (int i = 0; i < (int)*a; i++);",
            "HostAndRegions",
        ),
        (
            "@target teams loop map(a[0:n])$ for (int i = 0; i < n; i++) for (;*a;);",
            "RegionsInPlace",
        ),
        (
            "@target teams map(a[0:n]) num_teams((int)a[0])$;",
            "HostAndRegions",
        ),
    ];
    for (body, usage) in cases {
        let code = bind("k.c", &kernel(body)).unwrap().code;
        assert!(code.contains(&format!("Use::{usage})")), "{body}\n{code}");
    }
}

#[test]
fn a_device_address_may_be_handed_on() {
    let source =
        "void g(float *); OFFLOAD_SAFE void f(int n, float *a OFFLOAD_DEVICE_LEN(n)) { g(a); }";
    let code = bind("k.c", source).unwrap().code;
    assert!(code.contains("Use::DeviceAddress)"), "{code}");
    assert!(code.contains("DeviceOutput<f32>"), "{code}");
}

#[test]
fn writes_a_readable_wrapper() {
    let source = "// Scales a row.\n\
        OFFLOAD_SAFE OFFLOAD_REQUIRES(by != 0) void f(OFFLOAD_INFER int n, short by, const float *in, float *out) {\n\
        #pragma omp target map(to: in[0:n]) map(from: out[1:n / by])\n;}";
    insta::assert_snapshot!(bind("k.c", source).unwrap().code);
}

#[test]
fn warns_of_what_gets_no_binding() {
    let generated = bind("k.c", "void f(_Float16 x) {}").unwrap();
    assert_eq!(
        generated.warnings,
        ["`f` gets no Rust binding: Rust cannot pass `_Float16` by value"]
    );
    assert!(!generated.code.contains("fn f"));
    let generated = bind("k.c", "void f(int *a OFFLOAD_LEN(1)) {}").unwrap();
    assert!(generated.warnings[0].contains("add OFFLOAD_SAFE"));
}

#[test]
fn bindings_do_not_depend_on_the_folder() {
    let source = "struct s { struct { int x; }; enum { A } e; }; void f(struct s *s) {}";
    assert_eq!(
        bind("k.c", source).unwrap().code,
        bind("k.c", source).unwrap().code
    );
}
