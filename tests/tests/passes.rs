//! The user's passes: that they change what they should, and how their failures are told.

use offload_tests::{FakeGpus, LLVMS, Profile, Project, Script, llvm, run};
use std::fs;

const KERNEL: &str = r#"#include <omp.h>
static int secret(void) { volatile int value = 1111; return value; }
int where(int on_device) {
  int result = 0;
#pragma omp target map(from : result) if (on_device)
  result = secret() * 10 + omp_is_initial_device();
  return result;
}
"#;

/// A pass `swap` that turns the constant `-swap-from` into `-swap-to`, and passes that misbehave.
const PLUGIN: &str = r#"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include PLUGIN_HEADER
using namespace llvm;
static cl::opt<int> from("swap-from", cl::init(1111)), to("swap-to", cl::init(2222));
struct Custom : PassInfoMixin<Custom> {
  std::string kind;
  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    if (kind == "crash") *(volatile int *)8 = 0;
    if (kind == "break") module.getFunction("secret")->back().back().eraseFromParent();
    for (Function &function : module)
      for (Instruction &instruction : instructions(function))
        for (Use &use : instruction.operands())
          if (auto *number = dyn_cast<ConstantInt>(use); number && number->getSExtValue() == from) {
            use.set(ConstantInt::get(number->getType(), to));
            outs() << "swapped " << from << "\n";
          }
    return PreservedAnalyses::none();
  }
};
extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "test", "1", [](PassBuilder &builder) {
    builder.registerPipelineParsingCallback([](StringRef name, ModulePassManager &passes, auto) {
      if (name != "swap" && name != "crash" && name != "break") return false;
      passes.addPass(Custom{{}, name.str()});
      return true;
    });
  }};
}
"#;

/// Each is a library, and what `where` then returns on the device and on the host.
const ROUTES: [(&str, &str, i32, i32); 7] = [
    ("untouched", "", 11110, 11111),
    (
        "plugin",
        r#".pass_plugin(PLUGIN).passes("sroa,swap")"#,
        22220,
        11111,
    ),
    (
        "host",
        r#".pass_plugin(PLUGIN).host_passes("swap")"#,
        11110,
        22221,
    ),
    ("closure", ".transform(replace(1111, 3333))", 33330, 11111),
    (
        "ordered",
        ".transform(replace(1111, 5555)).pass_plugin(PLUGIN).pass(swap(5555, 6666)).transform(replace(6666, 7777))",
        77770,
        11111,
    ),
    (
        "limited",
        r#".pass_plugin(PLUGIN).pass(swap(1111, 4444).only("gpu")).pass(swap(1111, 8888).only("cpu"))"#,
        88880,
        11111,
    ),
    // Only an optimised build has the product as one constant.
    (
        "late",
        ".pass_plugin(PLUGIN).pass(swap(5555, 9999).after_optimization()).pass(swap(55550, 99990).after_optimization()).pass(swap(1111, 5555))",
        99990,
        11111,
    ),
];

const HELPERS: &str = r#"
    use offload_build::{Ir, Pass};
    let swap = |from: i32, to: i32| Pass::device("swap").option(format!("-swap-from={from}")).option(format!("-swap-to={to}"));
    let replace = |from: i32, to: i32| move |ir: &mut Ir| {
        assert!(!ir.text().contains("optnone"));
        eprintln!("closure saw {}", ir.arch());
        ir.set_text(ir.text().replace(&format!("i32 {from},"), &format!("i32 {to},")));
        Ok(())
    };
    let kernel = || Build::new().file("kernel.c").clone();
"#;

const FAILURES: &str = r#"
    let mut build = kernel();
    match &*case {
        "" => return,
        "unknown" => build.passes("sroa,no-such-pass"),
        "crash" => build.pass_plugin("built.so").passes("sroa").passes("crash"),
        "break" => build.pass_plugin("built.so").passes("break"),
        "removed" => build.passes("internalize,globaldce"),
        "invalid" => build.transform(|ir| Ok(ir.set_text(ir.text().replace("ret void", "ret i32 1")))),
        "refuses" => build.transform(|_| Err("no thanks".into())),
        "panics" => build.transform(|_| panic!("oh no")),
        "other-llvm" => build.pass_plugin("other.so"),
        "no-plugin" => build.pass_plugin("empty.so"),
        "not-a-library" => build.pass_plugin("kernel.c"),
        "bad-limit" => build.pass(swap(1, 2).only("sm90")),
        _ => unreachable!(),
    };
    build.compile("failing");
"#;

#[test]
fn each_route_changes_the_code_that_it_should_and_each_failure_is_named() {
    let project = Project::new("passes");
    let (mut libraries, mut main, mut expected) = (String::new(), String::new(), String::new());
    for (name, settings, on_device, on_host) in ROUTES {
        // The first library builds the plugin from source, and the others take what it built.
        let plugin = if name == "plugin" {
            "\"plugin.cpp\""
        } else {
            "built_plugin()"
        };
        libraries += &format!(
            "kernel(){}.compile({name:?});\n",
            settings.replace("PLUGIN", plugin)
        );
        main += &format!("mod {name} {{ offload_runtime::include_kernels!({name:?}); }}\n");
        main += &format!(
            "println!(\"{name} {{:?}}\", device.run(|| [1, 0].map(|side| unsafe {{ {name}::sys::r#where(side) }})).unwrap());\n"
        );
        expected += &format!("{name} [{on_device}, {on_host}]\n");
    }
    let built_plugin = r#"let built_plugin = || {
        let sources = std::fs::read_dir(std::env::var("OUT_DIR").unwrap() + "/offload/plugin/sources").unwrap();
        sources.map(|dir| dir.unwrap().path().join("plugin.so")).find(|path| path.exists()).unwrap()
    };"#;
    let body = format!("{HELPERS} {built_plugin} if case.is_empty() {{ {libraries} }} {FAILURES}");
    project.write("kernel.c", KERNEL).write(
        "src/main.rs",
        format!("fn main() {{ let device = offload_runtime::Device::best().unwrap(); {main} }}"),
    );

    for (major, other, archs, header) in [
        (LLVMS[0], LLVMS[1], "sm_90,cpu", "Passes"),
        (LLVMS[1], LLVMS[0], "cpu", "Plugins"),
    ] {
        let project = project
            .llvm(major)
            .emulated()
            .env("OFFLOAD_ARCH", archs)
            .profile(if major == LLVMS[0] {
                Profile::Release
            } else {
                Profile::Debug
            });
        project.write(
            "plugin.cpp",
            PLUGIN.replace("PLUGIN_HEADER", &format!("\"llvm/{header}/PassPlugin.h\"")),
        );
        let script = Script::new(&project, &body);
        assert_eq!(project.run(&[]).ok().stdout, expected);
        project.build().says(&[
            "`sroa,swap` on `plugin` for cpu printed:",
            "swapped 1111",
            "closure saw cpu",
        ]);
        let libraries = project.out_dir().join("offload");
        if archs.contains("sm_90") {
            for (name, constant) in [
                ("untouched", 1111),
                ("plugin", 2222),
                ("host", 1111),
                ("closure", 3333),
                ("ordered", 7777),
                ("limited", 4444),
                ("late", 9999),
            ] {
                let ptx =
                    fs::read_to_string(libraries.join(name).join("sm_90/device.ptx")).unwrap();
                assert!(ptx.contains(&format!(", {constant}0;")), "{name}: {ptx}");
            }
            let gpus = FakeGpus::h100();
            // The route that is limited by device has another pass for GPUs.
            assert_eq!(
                gpus.compute(&mut project.program()).stdout,
                expected.replace("88880", "44440")
            );
            assert_eq!(gpus.events("ran").len(), ROUTES.len());
        }

        let built = fs::read_dir(libraries.join("plugin/sources"))
            .unwrap()
            .map(|dir| dir.unwrap().path().join("plugin.so"))
            .find(|path| path.exists());
        project.write("built.so", fs::read(built.unwrap()).unwrap());
        let other_llvm = llvm(other).prefix.join("lib/libLLVM.so");
        for (name, links) in [("other.so", Some(other_llvm)), ("empty.so", None)] {
            run(Project::command("cc")
                .current_dir(project.dir())
                .args(["-shared", "-Wl,--no-as-needed", "-o", name])
                .args(links)
                .args(["-x", "c", "/dev/null"]))
            .ok();
        }
        let again = "help: to reproduce it: cd $OUT_DIR/offload/failing && ";
        for (case, texts) in [
            (
                "unknown",
                &[
                    "cannot run `sroa,no-such-pass` on `failing` for cpu: a pass is unknown",
                    again,
                ][..],
            ),
            (
                "crash",
                &[
                    "cannot run `crash` on `failing` for cpu: opt crashed with signal 11",
                    again,
                ],
            ),
            (
                "break",
                &[
                    "cannot run `break` on `failing` for cpu: it left invalid IR",
                    again,
                ],
            ),
            (
                "removed",
                &[
                    "cannot run `internalize,globaldce`",
                    "it removed the region in `where` at line 5",
                    again,
                ],
            ),
            (
                "invalid",
                &[
                    "cannot run the transform (pass 1) on `failing` for cpu: it left invalid IR",
                    again,
                ],
            ),
            (
                "refuses",
                &["the transform (pass 1) on `failing` for cpu: no thanks"],
            ),
            ("panics", &["it panicked", "oh no"]),
            (
                "other-llvm",
                &[&format!(
                    "other.so: it was built for LLVM {other}, and this build uses LLVM {major}"
                )],
            ),
            (
                "no-plugin",
                &[
                    "cannot use the pass plugin empty.so",
                    "llvmGetPassPluginInfo",
                    again,
                ],
            ),
            (
                "not-a-library",
                &["kernel.c: it is neither a shared library nor C++ source"],
            ),
            ("bad-limit", &["did you mean `sm_90`?"]),
        ] {
            let outcome = script
                .run(&project, case, &[("OFFLOAD_ARCH", "cpu")])
                .failed()
                .says(texts);
            if case == "crash" {
                let command = outcome.stderr.split_once("to reproduce it: ").unwrap().1;
                let out_dir = project.target_dir().join("by-hand/passes/crash");
                assert!(
                    run(Project::command("sh")
                        .args(["-c", command])
                        .env("OUT_DIR", out_dir))
                    .stderr
                    .contains("Stack dump")
                );
            }
        }
    }
}

#[test]
fn the_example_counts_each_kernels_loads_and_stores() {
    let project = Project::new("passes-example");
    let manifest =
        fs::read_to_string(offload_tests::root().join("examples/custom-pass/Cargo.toml")).unwrap();
    project
        .copy("examples/custom-pass", ".")
        .manifest(&manifest[manifest.find("[package.metadata").unwrap()..]);
    let counts = ["ramp          0   1000\n", "smooth     2996   1000\n"];
    let for_gpu = project.emulated().env("OFFLOAD_ARCH", "sm_90,cpu");
    for project in [
        for_gpu.clone(),
        project
            .llvm(LLVMS[1])
            .profile(Profile::Release)
            .env("OFFLOAD_ARCH", "cpu"),
    ] {
        project
            .run(&[])
            .ok()
            .says(&["on host-offload device"])
            .says(&counts);
    }
    FakeGpus::h100()
        .compute(&mut for_gpu.program())
        .says(&["on Fake H100"])
        .says(&counts);
}

const COUNTING_RUNTIME: &str = "#include <omp.h>
#pragma omp declare target
int tally;
void note_thread(void) {
#pragma omp atomic
  tally += 1 + omp_get_thread_num();
}
#pragma omp end declare target

int noted(void) {
#pragma omp target parallel num_threads(2)
  __asm__ volatile(\"// hook\");
#pragma omp target update from(tally)
  return tally;
}
";

/// Puts a call of `note_thread` where the optimised code has the hook.
const CALL_THE_RUNTIME: &str = r#"
    let add_call = offload_build::Pass::transform(|ir| {
        let line = |line| if str::contains(line, "// hook") { "  call void @note_thread()" } else { line };
        let mut text = Vec::from_iter(ir.text().lines().map(line)).join("\n");
        if !ir.text().contains("@note_thread(") {
            text += "\ndeclare void @note_thread()";
        }
        ir.set_text(text);
        Ok(())
    });
    let mut build = Build::new();
    match &*case {
        "" => build.pass_runtime("k.c").archs(["sm_90", "gfx90a", "cpu"]),
        _ => build.file("k.c").arch("sm_90"),
    };
    build.debug(false).opt_level(2).pass(add_call.after_optimization()).compile("k");"#;

#[test]
fn a_late_pass_can_call_the_functions_of_a_pass_runtime() {
    let project = Project::new("pass-runtime").emulated();
    project.write("k.c", COUNTING_RUNTIME).write(
        "src/main.rs",
        "offload_runtime::include_kernels!(\"k\");\n\
         fn main() { print!(\"{:?}\", offload_runtime::Device::best().unwrap().run(|| unsafe { sys::noted() })); }",
    );
    let script = Script::new(&project, CALL_THE_RUNTIME);
    assert_eq!(run(&mut project.program()).ok().stdout, "Ok(3)");
    assert_eq!(
        FakeGpus::h100().compute(&mut project.program()).stdout,
        "Ok(3)"
    );
    let for_amd = project.library_dir("k").join("gfx90a/after-passes.ll");
    assert!(
        !fs::read_to_string(for_amd)
            .unwrap()
            .contains("amdgpu-no-workitem-id")
    );
    script.run(&project, "plain", &[]).failed().says(&[
        "nothing defines `note_thread` for the device",
        "in a source that is given to `pass_runtime`",
    ]);
}
