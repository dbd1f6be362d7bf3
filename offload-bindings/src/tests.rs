//! Sources through the real libclang. `tests/safe` compiles and runs what is generated.

use super::*;
use offload_toolchain::{Host, Llvm, Tool};
use std::fs;
use std::sync::LazyLock;

/// The bindings of a source that defines `f`.
fn bind(file: &str, source: &str) -> Result<Generated> {
    static LLVM: LazyLock<Llvm> = LazyLock::new(|| Host::current().and_then(Llvm::find).unwrap());
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join(file), source).unwrap();
    let include = concat!(
        "-I",
        env!("CARGO_MANIFEST_DIR"),
        "/../offload-build/include"
    );
    let flags = ["-fopenmp", include, "-includeoffload.h"].map(String::from);
    let clang = Clang {
        library: &LLVM.libclang,
        driver: &LLVM.tool(Tool::Clang),
        resource_dir: &LLVM.resource_dir,
        host: LLVM.host,
    };
    let defined = ["f".to_owned()];
    let source = Source {
        clang,
        package: dir.path(),
        path: Path::new(file),
        flags: &flags,
        defined: &defined,
        marks: &[],
        compiled: &Compiled {
            has_marks: true,
            assumed_alignment: 32,
            ..Compiled::default()
        },
    };
    let interface = scan(source, None)?;
    let options = Options {
        library: "library",
        symbol_suffix: ".suffix",
        in_place: true,
        ..Options::default()
    };
    generate(&options, &[interface])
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
fn refuses_handles_structs_and_templates_that_cannot_be_checked() {
    const FIELD: &str = "int n; float *a OFFLOAD_LEN(n);";
    let of_c = [
        "struct s; OFFLOAD_SAFE void f(struct s *state) {}",
        "struct s { float *p; }; OFFLOAD_SAFE void f(struct s *v) {}",
        "OFFLOAD_SAFE OFFLOAD_NEW(g) void *f(void) { return 0; }",
        "struct s; OFFLOAD_SAFE OFFLOAD_NEW(g) struct s *f(void) { return 0; }",
        "struct s; void g(int *); OFFLOAD_SAFE OFFLOAD_NEW(g) struct s *f(void) { return 0; }",
        "struct s; static void g(struct s *s) {} OFFLOAD_SAFE OFFLOAD_NEW(g) struct s *f(void) { return 0; }",
        "struct s { FIELD float *b; }; OFFLOAD_SAFE void f(struct s v) {}",
        "struct s { FIELD void *b OFFLOAD_LEN(n); }; OFFLOAD_SAFE void f(struct s v) {}",
        "struct s { FIELD float *b[2]; }; OFFLOAD_SAFE void f(struct s v) {}",
        "struct s { FIELD float *b OFFLOAD_LEN(m); }; OFFLOAD_SAFE void f(struct s v) {}",
        "struct s { FIELD struct s *next; }; OFFLOAD_SAFE void f(struct s v) {}",
        "struct __attribute__((packed)) s { FIELD }; OFFLOAD_SAFE void f(struct s v) {}",
        "struct s { FIELD }; OFFLOAD_SAFE void f(int n, struct s *all OFFLOAD_LEN(n)) {}",
        "struct s { float *a; }; OFFLOAD_FIELDS(s) { float *b OFFLOAD_LEN(1), *a OFFLOAD_LEN(1); }; OFFLOAD_SAFE void f(struct s v) {}",
        "OFFLOAD_SAFE void f(char *text OFFLOAD_STR) {}",
        "OFFLOAD_SAFE OFFLOAD_FOR(float) void f(void) {}",
    ];
    let of_cxx = [
        "template <class T> OFFLOAD_SAFE void g(T) {}",
        "template <class T, int N> OFFLOAD_SAFE OFFLOAD_FOR(float) void g(T) {}",
        "template <class T> static OFFLOAD_SAFE OFFLOAD_FOR(float) void g(T) {}",
        "struct s { OFFLOAD_SAFE void g(); };",
        "namespace { OFFLOAD_SAFE void g() {} }",
    ];
    let of_c = report(
        "k.c",
        of_c.map(|it| it.replace("FIELD ", &format!("{FIELD} "))),
    );
    insta::assert_snapshot!(of_c + &report("k.cpp", of_cxx.map(str::to_owned)));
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
        "@target map(a[0:n])$; @target map((a + n)[0:2])$;",
        "int thrd_create(void); thrd_create(); @target map(a[0:n])$;",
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
fn only_a_pointer_that_the_host_cannot_follow_takes_device_memory() {
    const PRELUDE: &str = "
        float use(const float *p) { float x;\n#pragma omp target map(to: p[0:1], x)\n x = *p; return x; }
        struct Own { float run(const float *p) { return use(p); } float write(const float *) { return 0; } };
        struct Report { float use; };
        struct Table { float (*use)(const float *); };
        struct Base { virtual float act(const float *p) { return use(p); } };
        template <class T> struct Split { static float go(const float *p) { return use(p); } };
        template <class T> struct Split<T *> { static float go(const float *p) { return *p; } };
        struct Pal { friend float greet(Pal, const float *p) { return *p; } };
        float greet(int, const float *p) { return use(p); }
        template <class F> float call(F use, const float *p) { return use(p); }
        template <class A, class B> int pair() { return 1; }
        float second(int, const float *p, const float *) { return *p; }
        template <class T> T generic(const T *p) { return use(p); }
        # 1 \"std\" 3
        struct Stream { void write(const float *); };
        # 1 \"k.cpp\"\n";
    for (body, takes_any) in [
        (
            "if (!a || a == nullptr) return; use(a ? nullptr : nullptr); use(a);",
            true,
        ),
        ("const float *b = a; generic(b);", true),
        ("Own own; own.run(a);", true),
        ("use(a); (void)sizeof(a[0]);", true),
        ("const float *b = a ?: nullptr; use(b);", false),
        ("Table table; table.use(a);", false),
        ("Stream stream; stream.write(a);", false),
        ("Base base; base.act(a);", false),
        ("Split<int *>::go(a);", false),
        ("greet(Pal{}, a);", false),
        ("call(0, a);", false),
        ("second(pair<int, int>(), a, nullptr);", false),
    ] {
        let source = format!(
            "{PRELUDE} extern \"C\" OFFLOAD_SAFE void f(const float *a OFFLOAD_LEN(2)) {{ {body} }}"
        );
        let code = bind("k.cpp", &source).unwrap().code;
        assert_eq!(!code.contains("HostInput"), takes_any, "{body}");
    }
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
}

/// The wrapper of a C++ function of `n`, `a` and the struct `s`.
fn bind_cpp(body: &str) -> Result<Generated> {
    const PRELUDE: &str = "
        struct S { int n, dims[2]; float w[2]; void pad(); int get() const; int &operator[](int); };
        struct Guard { Guard(int &); }; struct Holder { int &held; };
        template <class T> struct Box { Box(); Box(T &); void grow(T &); };
        void by_value(S); void by_reference(S &); void fill(int *); void use(float *);
        extern void (*hook)(int &);
        # 1 \"std\" 3
        namespace std {
        template <class T> struct vector { vector(int); void swap(int); };
        template <class T> void data(T &); template <class T> void count(T &);
        template <class T> void swap(T &, T &);
        struct thread { thread(); static int hardware_concurrency(); }; void async();
        }
        # 1 \"k.cpp\"\n";
    let function = kernel(body).replacen("int n", "S s, int n", 1);
    bind("k.cpp", &format!("{PRELUDE} extern \"C\" {function}"))
}

#[test]
fn sees_each_way_to_change_a_bound() {
    for (change, bound) in [
        ("s.pad();", "s.n"),
        ("s[0] = 9;", "s.n"),
        ("by_reference(s);", "s.n"),
        ("@target$ s.n *= 9;", "s.n"),
        ("@target$ s.pad();", "s.n"),
        ("auto &[x, y, z] = s; x++;", "s.n"),
        ("s.dims[1]++;", "s.dims[1]"),
        ("fill(s.dims);", "s.dims[1]"),
        ("for (int &d : s.dims) d++;", "s.dims[1]"),
        ("auto up = [](int &v) { v++; }; up(n);", "n"),
        ("auto up = [](int, auto &&v) { v++; }; up(0, n);", "n"),
        ("[](int &v) { v++; }(n);", "n"),
        ("[&v = n] { v++; }();", "n"),
        ("hook(n);", "n"),
        ("(*hook)(n);", "n"),
        ("Guard guard(n);", "n"),
        ("Holder holder{n};", "n"),
        ("Box<int> box(n);", "n"),
        ("Box<int> box; box.grow(n);", "n"),
        ("int &alias{n}; alias++;", "n"),
        ("int m = 1; using namespace std; swap(n, m);", "n"),
        ("{ n++; int n = 1; }", "n"),
        ("int m = n; { m++; }", "m"),
    ] {
        let error = bind_cpp(&format!("{change} @target map(a[0:{bound}])$;")).err();
        let error = error.map(|error| error.to_string()).unwrap_or_default();
        assert!(error.contains("changes or shadows"), "{change}\n{error}");
    }
}

#[test]
fn reads_bounds_that_nothing_changes() {
    for (before, bound, extent) in [
        (
            "std::vector<float> data(n), count(n); data.swap(n);",
            "n",
            "n",
        ),
        (
            "auto twice = [](int v) { return 2 * v; }; twice(n);",
            "n",
            "n",
        ),
        (
            "int all[] = {n, n}; (void)(long)(n); { int n = 0; n++; }",
            "n",
            "n",
        ),
        (
            "s.get(); by_value(s); S t = s; use(s.w); (void)s;",
            "s.n",
            "s.n",
        ),
        ("@target firstprivate(s)$ s.n++;", "s.n", "s.n"),
        ("const int m{n * 2}, k(m + 1);", "k", "n * 2 + 1"),
        ("enum { A, B, K = 4 };", "n * K + B", "n * 4 + 1"),
        ("{ int m = 1; } int m = n;", "m", "n"),
        (
            "std::thread::hardware_concurrency();",
            "s.dims[0] * s.dims[1]",
            "s.dims[0] * s.dims[1]",
        ),
    ] {
        let bound = bind_cpp(&format!("{before} @target map(a[0:{bound}])$;"));
        let text = bound.map_or_else(|error| error.to_string(), |bound| bound.code);
        assert!(
            text.contains(&format!("`a` has `{extent}` elements")),
            "{before}\n{text}"
        );
    }
}

#[test]
fn refuses_threads_that_would_lose_the_device() {
    for start in [
        "std::thread t;",
        "using namespace std; thread t;",
        "std::async();",
    ] {
        let error = bind_cpp(&format!("{start} @target map(a[0:n])$;")).err();
        assert!(
            error.is_some_and(|error| error.to_string().contains("a new thread")),
            "{start}"
        );
    }
}

#[test]
fn checks_the_size_of_each_reduction() {
    for body in [
        "@target teams reduction(+: a[0:n])$;",
        "@target map(a[0:n])$ @parallel reduction(+: a[0:n])$;",
        "@target map(a[0:n])$; @parallel reduction(+: a[0:n / 2])$;",
    ] {
        let code = bind("k.c", &kernel(body)).unwrap().code;
        assert!(code.contains("check.reduces(&a"), "{code}");
    }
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
        (
            "@target teams map(a[0:n])$ { (void)n; @distribute$ for (int i = 0; i < (int)*a; i++); }",
            "HostAndRegions",
        ),
        (
            "@target teams map(a[0:n])$ { typedef int t; @loop$ for (t i = 0; i < (t)*a; i++); }",
            "HostAndRegions",
        ),
        (
            "@target teams distribute map(a[0:n])$ @unroll partial(2)$ for (int i = 0; i < (int)*a; i++);",
            "HostAndRegions",
        ),
        (
            "@target teams distribute map(a[0:n])$ @tile sizes(2, 2)$ for (int i = 0; i < n; i++) for (int j = 0; j < (int)*a; j++);",
            "HostAndRegions",
        ),
        (
            "@target teams loop map(a[0:n])$ for (int i = 0; i < n; i++) { @loop$ for (int j = 0; j < (int)a[i]; j++); }",
            "RegionsInPlace",
        ),
        (
            "int thread = 0; @target map((a)[0:(n)])$ a[thread] = 1;",
            "RegionsInPlace",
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

#[test]
fn names_are_legal_and_distinct() {
    let mut names = model::Names::default();
    let claimed = ["type", "type", "self", "self_", "a$b", "gen"];
    assert_eq!(
        claimed.map(|name| names.claim(name).to_string()),
        ["r#type", "type_2", "self_", "self__2", "a_b", "r#gen"]
    );
}

#[test]
fn comments_become_plain_text() {
    let docs = |comment| emit::text::docs(&read::comments::prose(comment));
    let comment = "/**\r\n * Sets a[i] = `b[i]`.\r\n *\r\n *     x<y\r\n * ```\r\n */";
    let expected = "/// Sets a\\[i\\] = `b[i]`.\n///\n/// x\\<y\n/// \\`\\`\\`\n";
    assert_eq!(docs(comment), expected);
    assert_eq!(docs(""), "");
}

#[test]
fn a_long_bound_survives_the_cache() {
    let bound = ["n"; 150].join(" + ");
    let generated = bind("k.c", &kernel(&format!("@target map(a[0:{bound}])$;")));
    assert!(generated.unwrap().code.contains(&format!("`{bound}`")));
}

#[test]
fn a_jump_past_a_taskwait_is_refused() {
    let function = |jump: &str| {
        kernel(&format!(
            "for (int i = 0; i < 2; i++) {{ @target map(a[0:n]) nowait$; {jump} @taskwait$ }}"
        ))
    };
    for jump in [
        "if (i) break;",
        "if (i) continue;",
        "switch (i) { case 0: continue; }",
    ] {
        assert!(report("k.c", [function(jump)]).contains("may outlive the call"));
    }
    for jump in ["while (i) break;", "switch (i) { case 0: break; }"] {
        assert!(bind("k.c", &function(jump)).is_ok(), "{jump}");
    }
}

#[test]
fn a_name_means_nothing_once_its_scope_has_ended() {
    for before in [
        "for (int n = 0; n < 2; n++);",
        "for (int i = 0, n = 2; i < n; n--) {}",
        "if (int n = 1) n++; else n--;",
        "auto next = [](int n) { return ++n; };",
        "for (int m = 0; m < 2; m++); const int m = n; if (m) {}",
    ] {
        let bound = if before.contains("const") { "m" } else { "n" };
        let bound = bind_cpp(&format!("{before} @target map(a[0:{bound}])$;"));
        let text = bound.map_or_else(|error| error.to_string(), |bound| bound.code);
        assert!(text.contains("`a` has `n` elements"), "{before}\n{text}");
    }
    assert!(bind_cpp("for (int n = 0; n < 2; n++) { @target map(a[0:n])$; }").is_err());
}

#[test]
fn only_harmless_uses_leave_a_slice_in_place() {
    const PRELUDE: &str = "
        struct P { float x, w[2]; float twice() const { return 2 * x; } };
        float reads(const P *p) { return p[1].x; } float unseen(const P *);
        float recurs(const P *p, int n) { return n ? recurs(p + 1, n - 1) : p->x; }
        template <class T> float generic(const T *p) { return p->x; }
        float by_reference(const float &x) { return x; } void keeps(const float &);
        const float &first(const P *p) { return p->x; } const P *global;";
    for (on_host, in_region, care) in [
        (
            "",
            "s = a[n].x + a->w[1] + (*a).x + (a + 1)->x + a[0].twice() + (float)a[1].x;",
            "",
        ),
        (
            "",
            "const P *row = a + n, *end = &row[2]; for (; row != end; row++) s += row->x;",
            "",
        ),
        (
            "",
            "auto copy = a; const float &x = copy->x; s = by_reference(x) + sizeof(*a);",
            "",
        ),
        ("", "s = reads(a + 1) + recurs(&a[1], n) + generic(a);", ""),
        ("s = a[0].x + reads(a); if (!a) return;", "", ""),
        ("", "s = (unsigned long)a % 64;", ""),
        (
            "",
            "auto u = (unsigned long)a; *(float *)u = 1;",
            ".aligned(32).overwritten()",
        ),
        ("", "s = unseen(a);", ".aligned(32).copied()"),
        ("", "keeps(a->x);", ".aligned(32).copied()"),
        ("", "s = first(a);", ".aligned(32).overwritten()"),
        (
            "",
            "const P *both[] = {a, a};",
            ".aligned(32).overwritten()",
        ),
        ("", "s = *(const int *)a;", ".aligned(32).copied()"),
        ("", "const P *p = n ? a : 0;", ".aligned(32).overwritten()"),
        ("", "*(float *)a->w = 1;", ".aligned(32).overwritten()"),
        ("", "(float &)a->x = 1;", ".aligned(32).overwritten()"),
        (
            "",
            "const_cast<P *>(a)->x = 1;",
            ".aligned(32).overwritten()",
        ),
        (
            "",
            "@simd aligned(a)$ for (int i = 0; i < n; i++);",
            ".aligned(32)",
        ),
        ("global = a;", "", ".aligned(32).isolated()"),
        ("reads(a + 1);", "", ".aligned(32).isolated()"),
        ("const P *p = &a[n];", "", ".aligned(32).isolated()"),
        ("const P *p = a; p++;", "", ".aligned(32).isolated()"),
    ] {
        let function = kernel(&format!(
            "float s; {on_host} @target map(to: a[0:n])$ {{ {in_region} }}"
        ));
        let source = format!(
            "{PRELUDE} extern \"C\" {}",
            function.replace("float *a", "const P *a")
        );
        let code = bind("k.cpp", &source).unwrap().code;
        let borrow = code
            .lines()
            .find(|line| line.contains("Argument::"))
            .unwrap();
        assert!(
            borrow.ends_with(&format!("(a){care};")),
            "{on_host}{in_region}\n{borrow}"
        );
    }
}

#[test]
fn a_section_counts_unless_it_is_known_to_be_unreached() {
    const REGION: &str = "@target map(a[1:n - 2])$;";
    for (body, is_conditional) in [
        (format!("if (n < 3) return; {REGION}"), true),
        (
            format!("if (n < 3 || n > g()) {{ g(); return; }} {REGION} a[1] = 0;"),
            true,
        ),
        (format!("if (n < 3) g(); else {{ {REGION} }}"), true),
        (format!("if (g() && n > 2) {{ {REGION} }}"), true),
        (format!("if (n < 3 && g()) return; {REGION}"), false),
        (format!("if (n < 3) {{ if (g()) return; }} {REGION}"), false),
        (format!("if (n < 3) {{ a[0] = 0; return; }} {REGION}"), true),
        (format!("a[0] = 0; if (n < 3) return; {REGION}"), false),
        (format!("if (g()) if (n < 3) return; {REGION}"), false),
        (
            format!("if (g()) goto on; if (n < 3) return; on:; {REGION}"),
            false,
        ),
        (
            format!("switch (g()) {{ case 0: if (n < 3) return; case 1:; {REGION} }}"),
            false,
        ),
    ] {
        let code = bind("k.c", &format!("int g(void); {}", kernel(&body)))
            .unwrap()
            .code;
        assert_eq!(
            code.contains("where_reached"),
            is_conditional,
            "{body}\n{code}"
        );
    }
}
