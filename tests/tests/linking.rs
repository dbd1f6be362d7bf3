//! Libraries keep their own kernels, however they are linked.

use offload_tests::{LLVMS, Profile, Project, llvm, run};
use std::process::Command;

/// Every C and C++ name here is defined by each library, with another `VALUE`.
const C_SOURCE: &str = r#"
#include <math.h>
#include <omp.h>
#pragma omp begin declare target
int bias = VALUE;
int helper(void) { return VALUE; }
#pragma omp end declare target
int from_cxx(void);
int value(void) {
  int result = 0;
#pragma omp target map(from : result)
  result = omp_is_initial_device() ? -1 : bias * 10 + helper();
  volatile double hundred = 10000;
  return from_cxx() * (int)sqrt(hundred) + result;
}
"#;

const CXX_SOURCE: &str = r#"
#include <memory>
#include <omp.h>
#pragma omp begin declare target
inline int scale = VALUE;
#pragma omp end declare target
template <class T> __attribute__((noinline)) T launch() {
  T result = 0;
#pragma omp target map(from : result)
  result = omp_is_initial_device() ? -1 : scale * 10 + VALUE;
  return result;
}
struct Shape {
  static inline int sides = VALUE;
  virtual ~Shape() = default;
  virtual int area() { return sides == VALUE ? launch<int>() : -1; }
};
inline Shape &the_shape() {
  static auto shape = std::make_shared<Shape>();
  return *shape;
}
extern "C" int from_cxx() { return the_shape().area(); }
"#;

/// A package with no build script, over the crates `one` and `two`. `two` has two libraries.
fn downstream(name: &str, more_manifest: &str) -> Project {
    let project = Project::new(name);
    project
        .write("kernel.c", C_SOURCE)
        .write("kernel.cpp", CXX_SOURCE);
    for (package, values) in [("one", &[1][..]), ("two", &[2, 3])] {
        let (mut script, mut library) = (String::new(), String::new());
        for (value, name) in values.iter().zip(["kernels", "more"]) {
            script += &format!(
                r#"offload_build::Build::new().files(["../kernel.c", "../kernel.cpp"]).define("VALUE", "{value}").arch("cpu").compile("{name}");"#
            );
            library += &format!(
                "mod {name} {{ offload_runtime::include_kernels!({name:?}); }}
                /// ```
                /// assert_eq!({package}::{name}(), {value} * 1111);
                /// ```
                pub fn {name}() -> i32 {{ offload_runtime::Device::cpu().unwrap().run(|| unsafe {{ {name}::sys::value() }}).unwrap() }}"
            );
        }
        project.write(&format!("{package}/Cargo.toml"), Project::package(package));
        project
            .write(
                &format!("{package}/build.rs"),
                format!("fn main() {{ {script} }}"),
            )
            .write(&format!("{package}/src/lib.rs"), library);
    }
    let dependencies = "[dependencies]\none = { path = \"one\" }\ntwo = { path = \"two\" }";
    project.write("Cargo.toml", format!("[workspace]\n[package]\nname = {name:?}\nedition = \"2024\"\n{dependencies}\n{more_manifest}\n{}", Project::PROFILE));
    project.write(
        "src/main.rs",
        r#"fn main() { println!("{} {} {}", one::kernels(), two::kernels(), two::more()); }"#,
    );
    project
}

const EXPECTED: &str = "1111 2222 3333\n";

#[test]
fn in_a_program_and_its_doctests_with_either_linker() {
    let project = downstream("linking", "");
    project.write("src/lib.rs", "//! ```\n//! assert_eq!([one::kernels(), two::kernels(), two::more()], [1111, 2222, 3333]);\n//! ```");
    for (major, project) in LLVMS.map(|major| (major, project.llvm(major))) {
        assert_eq!(project.run(&[]).ok().stdout, EXPECTED);
        let objdump = run(Command::new(llvm(major).program("llvm-objdump"))
            .arg("--offloading")
            .arg(project.artifact("linking"))
            .current_dir(project.dir()))
        .ok();
        assert_eq!(
            objdump.stdout.matches("OFFLOADING IMAGE").count(),
            3,
            "{objdump}"
        );
        run(project.cargo("test").args(["--doc", "--workspace"]))
            .ok()
            .says(&["1 passed", "2 passed"]);

        let map = project.dir().join(format!("{major}.map"));
        let gnu_ld = [
            "-Clinker-features=-lld".into(),
            "-Clink-arg=-fuse-ld=bfd".into(),
            format!("-Clink-arg=-Wl,-Map={}", map.display()),
        ];
        run(project
            .cargo("rustc")
            .args(["--bin", "linking", "--"])
            .args(gnu_ld))
        .ok();
        assert!(
            std::fs::read_to_string(&map)
                .unwrap()
                .contains("Linker script and memory map"),
            "GNU ld did not link it"
        );
        assert_eq!(run(&mut project.program()).ok().stdout, EXPECTED);
    }
}

#[test]
fn after_cargo_install_with_fat_lto_and_strip_in_an_empty_environment() {
    let project = downstream(
        "linking-install",
        "[profile.release]\nlto = \"fat\"\nstrip = true",
    )
    .profile(Profile::Release);
    run(project
        .cargo("install")
        .args(["--path", ".", "--root", "installed"]))
    .ok();
    let program = project.dir().join("installed/bin/linking-install");
    assert_eq!(
        run(Command::new(&program).env_clear()).ok().stdout,
        EXPECTED
    );
    let objdump = run(Command::new(llvm(LLVMS[0]).program("llvm-objdump"))
        .arg("--offloading")
        .arg(program))
    .ok();
    let count = |text| objdump.stdout.matches(text).count();
    let counts = ["OFFLOADING IMAGE", " generic\n", " x86-64-v3\n"].map(count);
    assert_eq!(counts, [6, 3, 3], "{objdump}");
}

/// Loads each library on a thread of its own, all at once, and unloads and reloads it.
const DLOPEN: &str = r#"
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
static void *use(void *path) {
  for (int round = 0; round < 3; round++) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library) return dlerror();
    for (int call = 0; call < 30; call++)
      if (((int (*)(void))dlsym(library, "all_right"))() != 1) return "wrong";
    dlclose(library);
  }
  return NULL;
}
int main(int count, char **paths) {
  pthread_t threads[8];
  void *error = NULL;
  for (int i = 1; i < count; i++) pthread_create(&threads[i], NULL, use, paths[i]);
  for (int i = 1; i < count && !error; i++) pthread_join(threads[i], &error);
  return puts(error ? error : "all right"), error != NULL;
}
"#;

#[test]
fn as_a_static_library_and_as_shared_ones() {
    let project = downstream(
        "linking-c",
        "[lib]\ncrate-type = [\"cdylib\", \"staticlib\"]",
    );
    let function = r#"#[unsafe(no_mangle)] extern "C" fn all_right() -> i32 { ([one::kernels(), two::kernels(), two::more()] == [1111, 2222, 3333]).into() }"#;
    project
        .write("src/lib.rs", function)
        .write("dlopen.c", DLOPEN)
        .write(
            "static.c",
            "int all_right(void); int main(void) { return all_right() != 1; }",
        );
    let here = |program: &str| {
        let mut command = Project::command(program);
        command.current_dir(project.dir());
        command
    };
    run(here("gcc").args(["dlopen.c", "-o", "dlopen"])).ok();
    for project in LLVMS.map(|major| project.llvm(major)) {
        run(project.cargo("build").arg("--lib")).ok();
        run(here("gcc")
            .arg("static.c")
            .arg(project.artifact("liblinking_c.a"))
            .args(["-lstdc++", "-lm", "-o", "static"]))
        .ok();
        run(&mut here("./static")).ok();

        let copies = ["./a.so", "./b.so", "./c.so"];
        for copy in copies {
            std::fs::copy(
                project.artifact("liblinking_c.so"),
                project.dir().join(copy),
            )
            .unwrap();
        }
        for _ in 0..10 {
            run(here("./dlopen").args(copies)).ok().says(&["all right"]);
        }
    }
    let [old, new] = LLVMS.map(|major| project.llvm(major).artifact("liblinking_c.so"));
    run(here("./dlopen")
        .arg(new)
        .env("LD_PRELOAD", llvm(LLVMS[0]).libomptarget))
    .says(&["needs LLVM 22's offload runtime, and the process already has LLVM 19's"]);
    run(here("./dlopen").arg(old).env("LD_PRELOAD", "libgomp.so.1"))
        .ok()
        .says(&["all right"]);
}

#[test]
fn plain_c_names_link_and_regions_run_before_main() {
    let project = Project::new("linking-plain");
    let early = "extern \"C\" int value(); static int early = value(); extern \"C\" int early_value() { return early; }";
    project
        .write("kernel.c", C_SOURCE)
        .write("kernel.cpp", CXX_SOURCE)
        .write("early.cpp", early);
    project.build_script(r#"Build::new().files(["kernel.c", "kernel.cpp", "early.cpp"]).define("VALUE", "4").arch("cpu").compile("kernels");"#);
    let main = r#"unsafe extern "C" { safe fn value() -> i32; safe fn early_value() -> i32; } fn main() { println!("{} {}", value(), early_value()); }"#;
    project
        .write("src/main.rs", main)
        .build()
        .failed()
        .says(&["use_offload_runtime_as_underscore"]);
    project.write("src/main.rs", format!("use offload_runtime as _; {main}"));
    assert_eq!(project.run(&[]).ok().stdout, "4444 4444\n");
    // Cargo now gives the archive to a library target that the program does not use.
    project.write("src/lib.rs", "");
    assert_eq!(project.run(&[]).ok().stdout, "4444 4444\n");
}
