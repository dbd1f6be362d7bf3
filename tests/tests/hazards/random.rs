//! Random marked functions, called with random lengths between guard pages.
//!
//! `RANDOM_FUNCTIONS` and `RANDOM_SEED` choose how many and which.

use offload_tests::{FakeGpus, Profile, Project};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use std::path::Path;

/// The most functions in one program.
const BATCH: usize = 250;

struct Dice(ChaCha8Rng);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0.next_u32() as usize % limit
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    /// A start and a length.
    fn section(&mut self) -> (&'static str, &'static str) {
        (
            self.pick(&["0", "0", "0", "1", "m", "n / 2"]),
            self.pick(&[
                "n",
                "n",
                "m",
                "n - 2",
                "n / 2",
                "n - m",
                "2",
                "n * 2",
                "(n < m ? n : m)",
            ]),
        )
    }

    /// A statement that reads `a` and writes `b`, in a region that keeps to its sections.
    fn region(&mut self, helpers: &mut String, name: &str) -> String {
        let ((from, read), (to, written)) = (self.section(), self.section());
        let (read_type, write_type) = (
            self.pick(&["to", "to", "always, to"]),
            self.pick(&["tofrom", "tofrom", "from", "to", "always, tofrom"]),
        );
        let (mut x, mut y, mut before, mut inside) =
            ("a".to_owned(), "b".to_owned(), String::new(), "");
        match self.below(8) {
            0 => {
                (before, y) = (
                    format!(
                        "int *q = {y} + {};",
                        self.pick(&["0", "1", "m", "n", "2 * n"])
                    ),
                    "q".into(),
                )
            }
            1 => {
                (before, x) = (
                    format!(
                        "const int *p = &{x}[{}];",
                        self.pick(&["0", "1", "m", "-1"])
                    ),
                    "p".into(),
                )
            }
            2 => inside = "if (r > 0) *(int *)&X[s] += 1;",
            _ => {}
        }
        let old = if write_type == "from" {
            "0".to_owned()
        } else {
            format!("{y}[t + i]")
        };
        let region = format!(
            "{{ {before} long s = {from}, r = {read}, t = {to}, w = {written};
             #pragma omp target map({read_type} : {x}[{from} : {read}]) map({write_type} : {y}[{to} : {written}])
             {{ {} for (long i = 0; i < w; i++) {y}[t + i] = {old} * 3 + (i < r ? {x}[s + i] : 7); }} }}",
            inside.replace('X', &x),
        );
        match self.below(8) {
            0 => {
                let name = format!("{name}_{}", helpers.len());
                *helpers += &format!(
                    "static void {name}(int n, int m, const int *a, int *b) {{ {region} }}\n"
                );
                format!(
                    "{name}(n, m, a, b{});",
                    self.pick(&["", "", " + 1", " + n"])
                )
            }
            1 => format!(
                "if ({}) {region}",
                self.pick(&["n > 2", "m", "n >= m && m > 0"])
            ),
            2 => format!("for (int pass = 0; pass < 2; pass++) {region}"),
            _ => region,
        }
    }

    fn function(&mut self, name: &str) -> String {
        let (mut helpers, mut body) = (String::new(), String::new());
        for _ in 0..=self.below(2) {
            body += match self.below(14) {
                0 => "if (n < 3) return;",
                1 => "if (m > n || m == 0) { return; }",
                2 => "n += 1;",
                3 => "{ int &least = n < m ? n : m; least += 2; }",
                4 => "{ int *bound = &m; *bound *= 2; }",
                5 => "for (int n = 0; n < 2; n++) ;",
                _ => "",
            };
            body += &self.region(&mut helpers, name);
        }
        let [a, b] = [(); 2].map(|()| {
            self.pick(&[
                "",
                "",
                "OFFLOAD_LEN(n)",
                "OFFLOAD_LEN(n + m)",
                "OFFLOAD_LEN(2 * n + 2)",
            ])
        });
        format!(
            "{helpers}extern \"C\" OFFLOAD_SAFE void {name}(int n, int m, const int *a {a}, int *b {b}) {{ {body} }}\n"
        )
    }
}

/// Whether the build makes a wrapper for `source`. A refusal must be an orderly one.
fn is_accepted(source: &str, dir: &Path) -> bool {
    let llvm = offload_tests::llvm(offload_tests::LLVMS[0]);
    std::fs::write(dir.join("one.cpp"), source).unwrap();
    let header = offload_tests::root().join("offload-build/include/offload.h");
    let compiled = offload_bindings::Compiled {
        has_marks: true,
        ..Default::default()
    };
    let clang = offload_bindings::Clang {
        library: &llvm.libclang,
        driver: &llvm.tool(offload_toolchain::Tool::Clang),
        resource_dir: &llvm.resource_dir,
        host: llvm.host,
    };
    let name = source
        .split("OFFLOAD_SAFE void ")
        .nth(1)
        .and_then(|rest| rest.split('(').next());
    let source = offload_bindings::Source {
        clang,
        package: dir,
        path: Path::new("one.cpp"),
        flags: &[
            "-fopenmp".to_owned(),
            format!("-include{}", header.display()),
        ],
        defined: &[name.unwrap().to_owned()],
        marks: &[],
        compiled: &compiled,
    };
    let error = offload_bindings::scan(source, None).err();
    error
        .inspect(|error| assert!(error.to_string().contains("cannot wrap"), "{error}"))
        .is_none()
}

fn variable(name: &str) -> Option<usize> {
    std::env::var(name).ok().map(|text| text.parse().unwrap())
}

#[test]
fn each_call_is_refused_or_equals_the_raw_one() {
    let (count, seed) = (
        variable("RANDOM_FUNCTIONS").unwrap_or(60),
        variable("RANDOM_SEED").unwrap_or(1),
    );
    let mut dice = Dice(ChaCha8Rng::seed_from_u64(seed as u64));
    for first in (0..count).step_by(BATCH) {
        let project = Project::new("random-functions")
            .profile(Profile::Release)
            .emulated();
        let (mut source, mut names) = ("#include <offload.h>\n".to_owned(), Vec::new());
        let all = first..count.min(first + BATCH);
        for name in all.clone().map(|number| format!("f{number}")) {
            let function = dice.function(&name);
            if is_accepted(&function, project.dir()) {
                source += &function;
                names.push(name);
            }
        }
        assert!(names.len() > all.len() / 3, "{} of {all:?}", names.len());
        project
            .copy("tests/tests/hazards/caller", "src")
            .write("k.cpp", source)
            .write("src/functions.rs", format!("functions![{}]", names.join(", ")))
            .manifest("libc = \"0.2\"")
            .build_script(r#"Build::new().file("k.cpp").archs(["sm_90", "cpu"]).warnings(false).compile("k");"#);
        let on_cpu = project.run(&[]).ok();
        let on_gpu = FakeGpus::h100().compute(&mut project.program());
        print!(
            "{} of {all:?} have wrappers\n{}{}",
            names.len(),
            on_cpu.stdout,
            on_gpu.stdout
        );
    }
}
