//! What the build must refuse or warn of, where that takes more than one source's declarations.

use offload_tests::{LLVMS, Outcome, Project, Script};

/// Builds the sources of a case: the files in the folder of its name.
const BUILD: &str = r#"
    if let Ok(files) = std::fs::read_dir(&case) {
        let mut files = Vec::from_iter(files.map(|file| file.unwrap().path()));
        files.retain(|file| file.extension().unwrap() != "h");
        files.sort();
        let mut build = Build::new();
        if let Ok(flag) = std::env::var("DEVICE_FLAG") { build.device_flag(flag); }
        build.files(files).compile("k");
    }"#;

struct Cases {
    project: Project,
    script: Script,
}

impl Cases {
    fn new(name: &str, llvm: u32) -> Self {
        let project = Project::new(&format!("{name}-{llvm}")).llvm(llvm);
        project.write("src/main.rs", "fn main() {}");
        let script = Script::new(&project, BUILD);
        Self { project, script }
    }

    /// In a source, `@` starts a directive and `$` ends it.
    fn build(&self, case: &str, files: &[(&str, &str)], variables: &[(&str, &str)]) -> Outcome {
        let _ = std::fs::remove_dir_all(self.project.dir().join(case));
        for (name, text) in files {
            let text = text.replace('@', "\n#pragma omp ").replace('$', "\n");
            self.project.write(
                &format!("{case}/{name}"),
                format!("#include <offload.h>\n{text}\n"),
            );
        }
        let variables = [&[("OFFLOAD_ARCH", "cpu")], variables].concat();
        self.script.run(&self.project, case, &variables)
    }

    #[track_caller]
    fn accepts(&self, files: &[(&str, &str)], variables: &[(&str, &str)]) {
        let outcome = self.build("right", files, variables).ok();
        assert!(!outcome.stdout.contains("cargo::warning"), "{outcome}");
    }
}

const REGION: &str = "@target map(a[0:n])$ for (int i = 0; i < n; i++) a[i] = 1;";

/// A C++ file whose function `f` has this body, with and without marks.
fn both(prelude: &str, body: &str) -> [String; 2] {
    [("OFFLOAD_SAFE", "OFFLOAD_LEN(n)"), ("", "")].map(|(mark, len)| {
        format!("{prelude} extern \"C\" {mark} void f(int n, float *a {len}) {{ {body} }}")
    })
}

const FOR_EACH: &str =
    "template <class F> void for_each(int n, F f) { @target$ for (int i = 0; i < n; i++) f(i); }";

#[test]
fn miscompilations_are_errors_if_marked_and_otherwise_warnings() {
    let each = "for (int i = 0; i < n; i++)";
    let wrong = [
        (
            "",
            format!("{REGION} float m[4][4]; @target update to(m[0 : n][1 : 2])$"),
            "whole rows",
        ),
        (
            "",
            format!(
                "{REGION} @metadirective when(user={{condition(n > 4)}}: target map(a[0:n])) default(parallel for)$ {each} a[i] = 1;"
            ),
            "write an `if` statement",
        ),
        (
            "#define P(x) _Pragma(#x)\n#define ON(c) P(omp metadirective when(user={condition(c)}: target) default(simd))\n",
            format!("{REGION}\nON(n)\n{each} a[i] = 1;"),
            "run-time condition",
        ),
        (
            "",
            format!("{REGION} @target update from(a[0 : n / 2 : 2])$"),
            "with no stride",
        ),
        (
            "",
            format!("auto g = [&](int i) {{ a[i] = 1; }}; @target map(a[0:n])$ {each} g(i);"),
            "capture by value",
        ),
        (
            "",
            "int k = 0; auto g = [&k] { k++; }; @target map(a[0:n])$ g(); a[0] = k;".to_owned(),
            "capture by value",
        ),
        (
            FOR_EACH,
            "for_each(n, [&](int i) { a[i] = 1; });".to_owned(),
            "capture by value",
        ),
        (
            "static void g(int n, float *a) { @target update from(a[0 : n / 2 : 2])$ } static void h(int n, float *a) { g(n, a); }\n",
            format!("{REGION} h(n, a);"),
            "with no stride",
        ),
        (
            "template <class T> void g(int n, T *a) { auto set = [&](int i) { a[i] = 1; }; @target map(a[0:n])$ set(0); }\n",
            "g(n, a);".to_owned(),
            "capture by value",
        ),
    ];
    let right = [
        (
            "enum { BIG = 1 };",
            format!(
                "@metadirective when(user={{condition(BIG > 0)}}: target map(a[0:n])) default(parallel for)$ {each} a[i] = 1;"
            ),
        ),
        (
            "",
            format!(
                "\nconstexpr bool big = true;@metadirective when(user={{condition(big)}}: target map(a[0:n])) default(parallel for)$ {each} a[i] = 1;"
            ),
        ),
        ("", format!("{REGION} @target update from(a[0 : n : 1])$")),
        (
            "enum { ONE = 1 };",
            format!("{REGION} @target update from(a[0 : n : ONE])$"),
        ),
        (
            FOR_EACH,
            "auto set = [&] { a[0] = 0; }; set(); for_each(n, [=](int i) { a[i] = 1; });"
                .to_owned(),
        ),
    ];
    for llvm in LLVMS {
        let cases = Cases::new("miscompiled", llvm);
        for (prelude, body, fix) in &wrong {
            let [marked, plain] =
                both(prelude, body).map(|text| cases.build("é, wrong", &[("k.cpp", &text)], &[]));
            marked.failed().says(&["k.cpp:", "cannot wrap `f`", fix]);
            plain.ok().says(&["cargo::warning", "é, wrong/k.cpp", fix]);
        }
        for (prelude, body) in &right {
            cases.accepts(&[("k.cpp", &both(prelude, body)[0])], &[]);
        }
    }
}

#[test]
fn a_lambda_with_a_pointer_must_not_be_in_another() {
    let cases = Cases::new("nested", LLVMS[0]);
    let prelude = format!("{FOR_EACH} template <class F> void on_host(F f) {{ f(0); }}");
    let source = |inner: &str, rest: &str| {
        let body = format!("auto inner = [=](int i) {{ {inner} }}; {rest}");
        both(&prelude, &body)[0].clone()
    };
    for rest in [
        "auto outer = [=](int i) { inner(i); }; @target map(a[0:n])$ outer(0);",
        "for_each(n, [=](int i) { inner(i); });",
    ] {
        let outcome = cases.build("wrong", &[("k.cpp", &source("a[i] = 1;", rest))], &[]);
        outcome
            .failed()
            .says(&["cannot wrap `f`", "make `inner` inside"]);
    }
    for (inner, rest) in [
        (
            "return n - 1 - i;",
            "for_each(n, [=](int i) { a[inner(i)] = 1; });",
        ),
        (
            "a[i] = 1;",
            "on_host([=](int i) { inner(i); }); for_each(n, inner);",
        ),
    ] {
        cases.accepts(&[("k.cpp", &source(inner, rest))], &[]);
    }
}

#[test]
fn the_sides_must_agree_on_extents_and_types() {
    let cases = Cases::new("sides", LLVMS[0]);
    let source = |prelude: &str, len: &str, bound: &str| {
        format!(
            "#include <math.h>\n{prelude}\n#ifndef TILE\n#define TILE 4\n#endif\n#ifndef REAL\n#define REAL float\n#endif\nenum {{ WIDTH = TILE }};
             OFFLOAD_SAFE void f(int n, REAL *a {len}) {{ @target map(a[0:{bound}])$ for (int i = 0; i < {bound}; i++) a[i] = TILE; }}"
        )
    };
    let (tile, real, gpu) = (
        ("DEVICE_FLAG", "-DTILE=8"),
        ("DEVICE_FLAG", "-DREAL=double"),
        ("OFFLOAD_ARCH", "sm_90"),
    );
    let on_gpu = "#ifdef __NVPTX__\n#define TILE 32\n#endif";
    let [in_ptx, by_size, by_sign] = [
        "defined(__PTX__)",
        "__BIGGEST_ALIGNMENT__ < 16",
        "defined(__CHAR_UNSIGNED__)",
    ]
    .map(|test| format!("#if {test}\n#define TILE 32\n#endif"));
    for (text, variable, what) in [
        (source("", "", "n * TILE"), tile, "extent"),
        (source("", "", "n * WIDTH"), tile, "extent"),
        (source("", "OFFLOAD_LEN(n)", "n / 4 * TILE"), tile, "extent"),
        (source("", "", "n"), real, "type"),
        (source(on_gpu, "", "n * TILE"), gpu, "extent"),
        (source(&in_ptx, "", "n * TILE"), gpu, "extent"),
        (source(&by_size, "", "n * TILE"), gpu, "extent"),
        (
            source("", "", "n * TILE"),
            ("DEVICE_FLAG", "-Wp,-DTILE=8"),
            "extent",
        ),
        (
            source(&by_sign, "", "n * TILE"),
            ("DEVICE_FLAG", "-funsigned-char"),
            "extent",
        ),
    ] {
        let outcome = cases
            .build("wrong", &[("k.c", &text)], &[variable])
            .failed();
        outcome.says(&[
            &format!("disagree on the {what} of `a`"),
            "one value on both sides",
        ]);
    }
    // These name no macro of the target. Only a GPU's `<cmath>` brings in `LINE_MAX`.
    for prelude in [
        "#include <cmath>\n#ifdef LINE_MAX\n#define TILE 32\n#endif",
        "#ifndef __cpp_exceptions\n#define TILE 32\n#endif",
        "#if __is_target_arch(nvptx64)\n#define TILE 32\n#endif",
        "#include <float.h>\n#define TILE DECIMAL_DIG",
    ] {
        let text =
            source(prelude, "", "n * TILE").replace("OFFLOAD_SAFE", "extern \"C\" OFFLOAD_SAFE");
        let outcome = cases.build("wrong", &[("k.cpp", &text)], &[gpu]).failed();
        outcome.says(&["disagree on the extent of `a`"]);
    }
    for bound in ["n * TILE", "n * WIDTH", "tiles(n)"] {
        let text = format!(
            "#ifndef TILE\n#define TILE 4\n#endif\nenum {{ WIDTH = TILE }}; int tiles(int n) {{ return n * TILE; }}
             static void g(int n, float *a) {{ @target map(a[0:{bound}])$ for (int i = 0; i < {bound}; i++) a[i] = 1; }}
             OFFLOAD_SAFE void f(int n, float *a OFFLOAD_LEN(n * 4)) {{ g(n, a); }}"
        );
        let outcome = cases.build("wrong", &[("k.c", &text)], &[tile]).failed();
        outcome.says(&["disagree on `a[0:", "in `g`", "one value on both sides"]);
        cases.accepts(&[("k.c", &text)], &[("DEVICE_FLAG", "-DOTHER")]);
    }
    cases.accepts(&[("k.c", &source("", "", "n"))], &[tile]);
    cases.accepts(&[("k.c", &source(on_gpu, "", "n"))], &[gpu]);
}

#[test]
fn no_mark_is_ignored() {
    let cases = Cases::new("marks", LLVMS[0]);
    let (head, other) = (
        "void f(int n, float *a)",
        format!("void g(int n, float *a) {{ {REGION} }}"),
    );
    let (plain, prototype) = (
        format!("{head} {{ {REGION} }}"),
        format!("OFFLOAD_SAFE {head};"),
    );
    let marked = format!("OFFLOAD_SAFE {plain}");
    let inline = format!("OFFLOAD_SAFE inline {plain}");
    for (a, b, problem) in [
        (&prototype, &plain, "does not see this mark"),
        (&format!("{plain} {prototype}"), &other, "comes before it"),
        (&inline, &other, "remove `inline`"),
        (
            &format!("OFFLOAD_SAFE static inline {plain}"),
            &other,
            "remove `static`",
        ),
        (
            &"void f(OFFLOAD_SAFE int n) { (void)n; }".to_owned(),
            &other,
            "OFFLOAD_SAFE means nothing on a parameter",
        ),
    ] {
        cases
            .build("wrong", &[("a.c", a), ("b.c", b)], &[])
            .failed()
            .says(&[problem]);
    }
    let forgetful = "#include <stdio.h>\nstatic void set(float *p) { *p = 1; puts(\"set\"); }
        OFFLOAD_SAFE void f(int n, float *a OFFLOAD_LEN(n)) { @parallel for$ for (int i = 0; i < n; i++) set(a + i); }";
    for (a, b, problem) in [
        (&*prototype, &other, "no source of this library defines it"),
        (
            &format!("OFFLOAD_SAFE OFFLOAD_REQUIRES(n > 1) {head};"),
            &marked,
            "does not see all of these marks",
        ),
        (forgetful, &other, "lacks `target`"),
    ] {
        cases
            .build("doubtful", &[("a.c", a), ("b.c", b)], &[])
            .ok()
            .says(&["cargo::warning", problem]);
    }
    cases.accepts(
        &[
            ("a.c", &prototype),
            ("b.c", &format!("{prototype} {plain}")),
        ],
        &[],
    );
    cases.accepts(
        &[
            ("a.c", &inline),
            ("b.c", &format!("{inline} extern inline {head};")),
        ],
        &[],
    );
    let meant = forgetful.replace("OFFLOAD_SAFE", "OFFLOAD_SAFE OFFLOAD_ON_HOST");
    cases.accepts(&[("a.c", &meant), ("b.c", &other)], &[]);
    let shim =
        "void g(int, float *); OFFLOAD_SAFE void f(int n, float *a OFFLOAD_LEN(n)) { g(n, a); }";
    cases.accepts(&[("a.c", shim), ("b.c", &other)], &[]);
}
