//! An incremental build equals a clean one, whatever happened to the builds before it.

use offload_tests::{LLVMS, Profile, Project, Script, llvm, run};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

struct Dice(ChaCha8Rng);

impl Dice {
    fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    fn below(&mut self, limit: usize) -> usize {
        self.0.next_u64() as usize % limit
    }
}

/// `b` is C++, so that an edit can change `CXXFLAGS`. With `CFLAGS`, Cargo would rebuild blake3 and
/// so run the build script again, whether or not that had asked for it.
fn path(name: &str) -> String {
    format!("kernels/{name}.{}", if name == "b" { "cpp" } else { "c" })
}

fn kernel(name: &str, constant: usize) -> String {
    let (linkage, flag) = match name {
        "b" => ("extern \"C\" ", "FLAG"),
        _ => ("", "0"),
    };
    format!(
        "#include <outer.h>\n#pragma omp begin declare target\n{linkage}int shared(int);\n#pragma omp end declare target\n\
         /// Gives about {constant}.\n{linkage}int {name}(void) {{\n  int x = 0;\n#pragma omp target teams distribute parallel for reduction(+ : x)\n\
         for (int i = 0; i < 9; i++) x += shared(i * {constant} + INNER + SETTING + {flag});\n  return x + in_header();\n}}\n"
    )
}

fn shared(constant: usize) -> String {
    format!(
        "#pragma omp begin declare target\nint shared(int x) {{ return x * {constant}; }}\n#pragma omp end declare target\n"
    )
}

fn manifest(setting: usize, more: &str) -> String {
    format!(
        "[package.metadata.offload.libs.k]\nfiles = [\"kernels/*.c*\"]\nincludes = [\"first\", \"second\"]\ndefines = {{ SETTING = {setting} }}\n{more}"
    )
}

fn project(name: &str) -> Project {
    let project = Project::new(name)
        .profile(Profile::Release)
        .env("CXXFLAGS", "-DFLAG=0")
        .env("OFFLOAD_ARCH", "cpu");
    let region = "static int in_header(void) {\n int y = 0;\n#pragma omp target map(from : y)\n y = INNER;\n return y; }\n";
    project
        .manifest(&manifest(0, ""))
        .write("src/main.rs", "use offload_runtime as _; fn main() {}")
        .write("first/unused.h", "");
    project
        .write(
            "second/outer.h",
            format!("#include <nested/inner.h>\n{region}"),
        )
        .write("second/nested/inner.h", "#define INNER 1\n");
    project
        .write("kernels/a.c", kernel("a", 1))
        .write(&path("b"), kernel("b", 2))
        .write("kernels/shared.c", shared(3));
    project
}

const FROM_MANIFEST: &str = "offload_build::from_manifest();";

fn results(out_dir: &Path) -> [Vec<u8>; 2] {
    ["libk.a", "bindings.rs"].map(|name| fs::read(out_dir.join("offload/k").join(name)).unwrap())
}

/// What a first build gives, in a copy of the project somewhere else.
fn clean_build(project: &Project, script: &Script, variables: &[(&str, String)]) -> [Vec<u8>; 2] {
    let elsewhere = tempfile::tempdir().unwrap();
    let (package, out_dir) = (elsewhere.path().join("copy"), elsewhere.path().join("out"));
    run(Command::new("cp")
        .arg("-r")
        .arg(project.dir())
        .arg(&package))
    .ok();
    run(script
        .command("clean", &package, &out_dir)
        .envs(variables.iter().cloned()))
    .ok();
    results(&out_dir)
}

/// A plugin with a pass `custom` that puts a number in the image.
const PLUGIN: &str = r#"#include "llvm/IR/Module.h"
        #include "llvm/Passes/PassBuilder.h"
        #include "llvm/Passes/PassPlugin.h"
        using namespace llvm;
        struct Custom : PassInfoMixin<Custom> {
          PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
            module.getFunction("shared")->setName("shared_999");
            module.getFunction("shared_999")->addFnAttr(Attribute::NoInline);
            return PreservedAnalyses::none();
          }
        };
        extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
          return {LLVM_PLUGIN_API_VERSION, "custom", "1", [](PassBuilder &builder) {
            builder.registerPipelineParsingCallback([](StringRef name, ModulePassManager &passes, auto) {
              return name == "custom" && (passes.addPass(Custom()), true);
            });
          }};
        }"#;

/// The plugin, built once with a number that is then patched, since each build takes seconds.
fn plugin_library(project: &Project) -> impl Fn(usize) -> Vec<u8> + use<> {
    let llvm = llvm(LLVMS[0]);
    project.write("plugin.cpp", PLUGIN);
    let mut clang = Project::command(llvm.program("clang++"));
    run(clang
        .current_dir(project.dir())
        .args(["-shared", "-fPIC", "plugin.cpp", "-o", "plugin.so", "-I"])
        .arg(llvm.prefix.join("include")))
    .ok();
    let built = fs::read(project.dir().join("plugin.so")).unwrap();
    let place = built
        .windows(10)
        .position(|bytes| bytes == b"shared_999")
        .unwrap();
    move |number| {
        [
            &built[..place],
            format!("shared_{number:03}").as_bytes(),
            &built[place + 10..],
        ]
        .concat()
    }
}

#[test]
fn random_edits_give_the_bytes_of_a_clean_build() {
    let project = project("incremental-edits");
    let script = Script::new(&project, FROM_MANIFEST);
    let (mut dice, mut flags, mut archs, mut setting, mut more) =
        (Dice::new(2026), "-DFLAG=0".to_owned(), "cpu", 0, "");
    let plugin_library = plugin_library(&project);
    let mut previous = results(&project.out_dir());
    // Each kind of edit in a random order, and twice if it turns something on and off.
    let mut edits: Vec<usize> = (0..11).chain([3, 4, 6, 9, 10]).collect();
    for round in 10.. {
        if edits.is_empty() {
            break;
        }
        let edit = edits.swap_remove(dice.below(edits.len()));
        let name = ["a", "b"][dice.below(2)];
        let source = path(name);
        let inner = ["first", "second"].map(|dir| format!("{dir}/nested/inner.h"));
        let is_shadowed = project.dir().join(&inner[0]).exists();
        let save_by_rename = |text: String| {
            fs::rename(
                project.write("saving", text).dir().join("saving"),
                project.dir().join(&source),
            )
            .unwrap()
        };
        match edit {
            0 => _ = project.write(&source, kernel(name, round)),
            1 => save_by_rename(kernel(name, round)),
            2 => _ = project.write("kernels/shared.c", shared(round)),
            3 => {
                _ = project.write(
                    &inner[usize::from(!is_shadowed)],
                    format!("#define INNER {round}\n"),
                )
            }
            4 if is_shadowed => fs::remove_file(project.dir().join(&inner[0])).unwrap(),
            4 => _ = project.write(&inner[0], format!("#define INNER {round}\n")),
            5 => flags = format!("-DFLAG={round} {}", ["", "-g", "-O1"][dice.below(3)]),
            6 => {
                // The host's IR comes from the cache, and the new device's from a file with a new inode.
                save_by_rename(fs::read_to_string(project.dir().join(&source)).unwrap());
                archs = if archs == "cpu" { "sm_90,cpu" } else { "cpu" };
            }
            7 => setting = round,
            8 => {
                _ = project.write(
                    &format!("kernels/new{round}.c"),
                    kernel(&format!("new{round}"), round),
                )
            }
            9 if !more.is_empty() => more = "",
            _ => more = "pass-plugins = [\"plugin.so\"]\npasses = [\"custom\"]",
        }
        if edit >= 9 {
            project.write("plugin.so", plugin_library(round));
        }
        if !fs::read_to_string(project.dir().join("Cargo.toml"))
            .unwrap()
            .ends_with(&(manifest(setting, more) + "\n"))
        {
            project.manifest(&manifest(setting, more));
        }
        let incremental = results(
            &project
                .env("CXXFLAGS", &flags)
                .env("OFFLOAD_ARCH", archs)
                .out_dir(),
        );
        assert!(incremental != previous, "edit {edit} changed nothing");
        let clean = clean_build(
            &project,
            &script,
            &[("CXXFLAGS", flags.clone()), ("OFFLOAD_ARCH", archs.into())],
        );
        assert!(incremental == clean, "edit {edit} left something stale");
        previous = incremental;
    }
}

#[test]
fn files_that_no_compiler_reports_are_tracked() {
    let project = Project::new("incremental-unreported");
    let source = "#include <setting>\n#if __has_include(\"local.h\")\n#include \"local.h\"\n#endif\nint value(void) { return SETTING + LOCAL + FORCED; }";
    project
        .write("src/k.c", source)
        .write("second/setting", "#define SETTING 1")
        .write("flags", "\u{feff}-DLOCAL=10\r\n-imacros 'my macros.h'\r\n");
    project.write("my macros.h", "#define FORCED 100").write("src/main.rs", r#"mod k { offload_runtime::include_kernels!("k"); } fn main() { print!("{}", unsafe { k::sys::value() }) }"#);
    project.build_script(r#"Build::new().file("src/k.c").includes(["first", "second"]).flag("@flags").arch("cpu").compile("k");"#);
    project
        .build()
        .ok()
        .says(&["the include folder first does not exist"]);
    assert_eq!(project.run(&[]).ok().stdout, "111");
    for (file, text, expected) in [
        ("first/setting", "#define SETTING 2", "112"),
        ("my macros.h", "#define FORCED 200", "212"),
        ("flags", "-DLOCAL=20 -DFORCED=300", "322"),
        ("src/local.h", "#undef LOCAL\n#define LOCAL 30", "332"),
    ] {
        assert_eq!(project.write(file, text).run(&[]).ok().stdout, expected);
    }
}

fn files_under(dir: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        files.extend(if path.is_dir() {
            files_under(&path)
        } else {
            vec![path]
        });
    }
    files.sort();
    files
}

#[test]
fn only_what_changed_is_done_again() {
    for major in LLVMS {
        let project = project(&format!("incremental-idle-{major}")).llvm(major);
        let script = Script::new(&project, FROM_MANIFEST);
        let dir = project.library_dir("k");
        let dates = || {
            Vec::from_iter(
                files_under(&dir)
                    .into_iter()
                    .filter(|path| !path.starts_with(dir.join("cache")) && !path.is_symlink())
                    .map(|path| (path.metadata().unwrap().modified().unwrap(), path)),
            )
        };
        let rewritten_by = |edit: &dyn Fn()| {
            let before = dates();
            edit();
            project.build().ok();
            Vec::from_iter(
                dates()
                    .into_iter()
                    .filter(|file| !before.contains(file))
                    .map(|(_, path)| path.strip_prefix(&dir).unwrap().display().to_string()),
            )
        };
        run(project.cargo("build").arg("-v"))
            .ok()
            .says(&[&format!("Fresh incremental-idle-{major}")]);
        assert_eq!(
            rewritten_by(&|| _ = project.write("kernels/a.c", kernel("a", 1))),
            [""; 0]
        );
        let rewritten = rewritten_by(&|| {
            _ = project.write("kernels/a.c", kernel("a", 1).replace("i < 9", "i < 8"))
        });
        assert!(rewritten.contains(&"cpu/image".to_owned()), "{rewritten:?}");
        assert!(
            rewritten.iter().all(|path| !path.contains("b_c")
                && !path.contains("shared_c")
                && path != "bindings.rs"),
            "{rewritten:?}"
        );
        assert!(results(&project.out_dir()) == clean_build(&project, &script, &[]));

        let code = run(Command::new(llvm(major).program("llvm-objdump"))
            .arg("-d")
            .arg(dir.join("cpu/image")))
        .ok();
        assert!(
            code.stdout.contains("omp_outlined") && !code.stdout.contains("<shared"),
            "the call across files was not inlined"
        );
    }
}

#[test]
fn a_build_that_is_killed_damaged_or_starved_leaves_nothing_wrong() {
    let project = project("incremental-faults");
    let script = Script::new(&project, FROM_MANIFEST);
    let (mut dice, temporary) = (Dice::new(7), tempfile::tempdir().unwrap());
    let out_dir = temporary.path().join("out");
    // With no room for old results, each switch of versions has all its work to do.
    let command = || {
        let mut command = script.command("faults", project.dir(), &out_dir);
        command.env("OFFLOAD_CACHE_MIB", "0");
        command
    };
    let switch_to = |version: usize| {
        _ = project
            .write("kernels/a.c", kernel("a", version))
            .write("kernels/shared.c", shared(version + 2))
    };
    let expected = [0, 1].map(|version| {
        switch_to(version);
        clean_build(&project, &script, &[])
    });
    let mut duration = Duration::from_millis(500);
    let rebuild = |version: usize, what: &str| {
        run(&mut command()).ok();
        assert!(results(&out_dir) == expected[version], "wrong after {what}");
    };

    for round in 0..55 {
        switch_to(round % 2);
        let started = Instant::now();
        // Now and then a whole build, to learn how long one takes on this machine.
        if round % 11 == 0 {
            rebuild(round % 2, "an edit");
            duration = started.elapsed();
            continue;
        }
        let mut build = command()
            .process_group(0)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(duration * dice.below(100) as u32 / 100);
        run(Command::new("sh").args(["-c", "kill -9 -$0", &build.id().to_string()]));
        build.wait().unwrap();
        rebuild(round % 2, "a kill");
    }

    for round in 0..6 {
        for path in files_under(&out_dir)
            .into_iter()
            .filter(|_| dice.below(3) == 0)
            .collect::<Vec<_>>()
        {
            let mut bytes = fs::read(&path).unwrap();
            let place = dice.below(bytes.len() + 1);
            match bytes.get_mut(place) {
                Some(byte) if round % 3 > 0 => *byte ^= 0x10,
                _ => bytes.truncate(place),
            }
            fs::write(path, bytes).unwrap();
        }
        switch_to(round / 2 % 2);
        rebuild(round / 2 % 2, "damage");
    }

    // A limit on the size of files fails writes as a full disk does.
    for (round, blocks) in [1, 8, 16, 24].into_iter().enumerate() {
        switch_to(1 - round % 2);
        let plain = command();
        let mut limited = Command::new("sh");
        limited
            .args([
                "-c",
                &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" full"),
            ])
            .arg(plain.get_program())
            .current_dir(project.dir());
        run(limited.envs(
            plain
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        ))
        .failed();
        rebuild(1 - round % 2, "a full disk");
    }

    for round in 0..8 {
        switch_to(round % 2);
        let mut build = command().stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(duration * dice.below(70) as u32 / 100);
        for (path, text) in [
            ("kernels/a.c", kernel("a", 1 - round % 2)),
            ("kernels/shared.c", shared(3 - round % 2)),
        ] {
            fs::rename(
                project.write("saving", text).dir().join("saving"),
                project.dir().join(path),
            )
            .unwrap();
        }
        assert!(build.wait().unwrap().success());
        rebuild(1 - round % 2, "a save during the build");
        switch_to(round % 2);
        rebuild(round % 2, "undoing that save");
    }
    let cached = || files_under(&out_dir.join("offload/k/cache")).len();
    let after_all_that = cached();
    fs::remove_dir_all(&out_dir).unwrap();
    rebuild(1, "a clean build");
    assert_eq!(after_all_that, cached(), "the cache is not bounded");
}

#[test]
fn builds_in_several_folders_share_a_cache_at_once() {
    let project = project("incremental-shared");
    let script = Script::new(&project, FROM_MANIFEST);
    let temporary = tempfile::tempdir().unwrap();
    let build = |name: &str| {
        let (package, out_dir) = (
            temporary.path().join(name),
            temporary.path().join(format!("{name}-out")),
        );
        run(Command::new("cp")
            .arg("-r")
            .arg(project.dir())
            .arg(&package))
        .ok();
        run(script
            .command("shared", &package, &out_dir)
            .env("OFFLOAD_CACHE", temporary.path().join("cache")))
        .ok();
        assert!(results(&out_dir) == results(&project.out_dir()));
        // lld leaves this folder whenever it links the image.
        out_dir.join("offload/k/kept").exists()
    };
    let linked = std::thread::scope(|scope| {
        ["a", "b", "c"]
            .map(|name| scope.spawn(move || build(name)))
            .map(|build| build.join().unwrap())
    });
    assert!(linked.contains(&true));
    assert!(!build("later"), "it did the work again");
}

#[test]
fn checkouts_that_share_a_cache_keep_their_own_paths_in_strings() {
    let project = Project::new("incremental-strings");
    let source = "const char *text(void) { return TEXT \";$OUT_DIR/a;$PACKAGE/b\"; }\n\
        void region(char *to) {\n#pragma omp target map(from : to[:1])\n*to = TEXT[0];\n}\n";
    project
        .write("src/main.rs", "fn main() {}")
        .write("k.c", source);
    let script = Script::new(
        &project,
        r#"let folder = std::env::var(if case == "out" { "OUT_DIR" } else { "CARGO_MANIFEST_DIR" }).unwrap();
        Build::new().file("k.c").arch("cpu").define("TEXT", &*format!("\"at;{folder}/data\"")).compile("k");"#,
    );
    let temporary = tempfile::tempdir().unwrap();
    for name in ["a", "b"] {
        let [package, out_dir] =
            [name, &format!("{name}-out")].map(|name| temporary.path().join(name));
        run(Command::new("cp").arg("-r").args([project.dir(), &package])).ok();
        for (case, folder) in [("package", &package), ("out", &out_dir)] {
            run(script
                .command(case, &package, &out_dir)
                .env("OFFLOAD_CACHE", temporary.path().join("cache")))
            .ok();
            let [archive, _] = results(&out_dir);
            let text = format!("at;{}/data;$OUT_DIR/a;$PACKAGE/b", folder.display());
            assert!(String::from_utf8_lossy(&archive).contains(&text), "{text}");
        }
    }
}

#[test]
fn a_folder_in_cpath_is_not_taken_for_another_checkout_s_own() {
    let project = Project::new("incremental-cpath");
    project
        .write("src/main.rs", "fn main() {}")
        .write("inc/h.h", "#define TEXT \"old text\"\n")
        .write(
            "k.c",
            "#include <h.h>\nconst char *text(void) { return TEXT; }\n",
        );
    let script = Script::new(
        &project.env("CPATH", project.dir().join("inc").to_str().unwrap()),
        r#"Build::new().file("k.c").arch("cpu").compile("k");"#,
    );
    let temporary = tempfile::tempdir().unwrap();
    let [copy, cache] = ["copy", "cache"].map(|name| temporary.path().join(name));
    run(Command::new("cp").arg("-r").args([project.dir(), &copy])).ok();
    let archive = |package: &Path, out_dir: &str| {
        let out_dir = temporary.path().join(out_dir);
        run(script
            .command("any", package, &out_dir)
            .env("OFFLOAD_CACHE", &cache))
        .ok();
        String::from_utf8_lossy(&results(&out_dir)[0]).into_owned()
    };
    assert!(archive(project.dir(), "first").contains("old text"));
    project.write("inc/h.h", "#define TEXT \"new text\"\n");
    assert!(archive(&copy, "second").contains("new text"));
}
