//! Joins the host objects with the code that connects them to the loader.
//!
//! Cargo passes no link arguments on to dependent crates, so the object must need none. Each
//! runtime function that it calls becomes a trampoline that asks the loader for the real one.

use super::host;
use crate::engine::{File, Input, Job, Plan, inputs};
use crate::ir::escape;
use crate::resolve::Library;
use offload_image::elf;
use offload_toolchain::{Diagnostic, Llvm, Result};
use std::collections::BTreeSet;

/// The table of the loader's functions in `offload-sys`.
const LOADER: &str = "offload_v1_is_not_linked__write__use_offload_runtime_as_underscore__in_the_crate_that_has_the_kernels";
/// The loader's function for new libraries. The reference is weak, because Cargo also links a library
/// into targets that never use it, such as a program's integration tests.
const ADD_LIBRARY: &str = "offload_v1_add_library";
/// The descriptor, which is `offload_sys::loader::Library`.
pub(super) const DESCRIPTOR: &str = "offload_library";
/// Marks the end of the images, which packaging puts in later.
pub(super) const IMAGES_END: &str = ".offload.images.end";
pub(super) const TRAMPOLINE_SECTION: &str = ".text.offload_trampolines";

const LAUNCH: &str = "__tgt_target_kernel";
pub(super) const RUNTIME_PREFIXES: [&str; 7] = [
    "__tgt_",
    "__kmpc_",
    "omp_",
    "ompc_",
    "ompx_",
    "kmp",
    "llvm_omp_",
];

/// Returns one relocatable object, with an empty section for the images.
pub(super) fn plan(plan: &mut Plan, library: &Library<'_>, objects: &[File]) -> File {
    let llvm = &library.context.llvm;
    let [ir, script, merged] = ["registration.ll", "entries.ld", "merged.o"]
        .map(|name| File::built(format!("host/{name}")));
    plan.step(host::link_task(library)).call(
        (llvm.clone(), inputs(objects), ir.output(), script.output()),
        |(llvm, objects, ir, script), job| {
            job.write(ir, module(llvm, &runtime_calls(job, llvm, objects)?))?;
            job.write(script, linker_script(llvm))
        },
    );
    let registration = host::plan_glue(plan, library, &ir);
    let lld = host::joiner(library, &merged).arg("-T").arg(script.input());
    plan.step(host::link_task(library))
        .run(lld.arg(registration.input()).args(inputs(objects)));
    merged
}

/// The functions of libomp and libomptarget that the objects need.
fn runtime_calls(job: &Job<'_>, llvm: &Llvm, objects: &[Input]) -> Result<BTreeSet<String>> {
    let unreadable = |file: &File, error| Diagnostic::new(format!("cannot read {file}: {error}"));
    let (mut needed, mut defined) = (BTreeSet::new(), BTreeSet::new());
    for file in objects {
        let bytes = job.read(file)?;
        for symbol in elf::symbols(&bytes).map_err(|error| unreadable(file, error))? {
            if RUNTIME_PREFIXES
                .iter()
                .any(|prefix| symbol.name.starts_with(prefix))
            {
                if symbol.is_defined {
                    &mut defined
                } else {
                    &mut needed
                }
                .insert(symbol.name.to_owned());
            }
        }
    }
    needed.retain(|name| !defined.contains(name));
    // Only the compiler uses these two prefixes. Any other name may be a function of the program's own.
    let (mut calls, doubtful): (BTreeSet<_>, BTreeSet<_>) =
        needed.into_iter().partition(|name| name.starts_with("__"));
    for file in [&llvm.libomp, &llvm.libomptarget]
        .map(|path| job.places().file(path))
        .iter()
        .filter(|_| !doubtful.is_empty())
    {
        let bytes = job.read(file)?;
        let exports = elf::dynamic_symbols(&bytes).map_err(|error| unreadable(file, error))?;
        calls.extend(
            exports
                .iter()
                .filter(|symbol| symbol.is_defined)
                .filter_map(|symbol| doubtful.get(symbol.name).cloned()),
        );
    }
    Ok(calls)
}

/// With a section of their own, one library's entries cannot mix with another's.
fn linker_script(llvm: &Llvm) -> String {
    format!(
        "SECTIONS {{
  .data.rel.ro.offload_entries 0 : ALIGN(8) {{
    HIDDEN(.offload.entries.begin = .);
    KEEP(*({}))
    HIDDEN(.offload.entries.end = .);
  }}
}}
",
        llvm.entries_section()
    )
}

fn module(llvm: &Llvm, calls: &BTreeSet<String>) -> String {
    let (triple, entries, images) = (
        llvm.host.triple,
        llvm.entries_section(),
        offload_image::binary::SECTION,
    );
    let mut text = format!(
        r#"source_filename = "offload"
target triple = "{triple}"

module asm ".pushsection {images},\22a\22,%llvm_offloading"
module asm ".balign 8"
module asm ".globl .offload.images.begin, {IMAGES_END}"
module asm ".offload.images.begin: .zero 8"
module asm "{IMAGES_END}:"
module asm ".popsection"
module asm ".pushsection {entries},\22aw\22,%progbits"
module asm ".popsection"
; A weak reference alone would not take the loader out of an archive.
module asm ".globl {LOADER}"

@{LOADER} = external hidden constant [2 x ptr]
@{ADD_LIBRARY} = extern_weak hidden constant ptr
@.offload.images.begin = external hidden constant i8
@{IMAGES_END} = external hidden constant i8
@.offload.entries.begin = external hidden constant i8
@.offload.entries.end = external hidden constant i8
@{DESCRIPTOR} = hidden global {{ ptr, ptr, ptr, ptr, ptr, i64 }} {{ ptr @.offload.images.begin, ptr @{IMAGES_END}, ptr @.offload.entries.begin, ptr @.offload.entries.end, ptr null, i64 0 }}, align 8

; Before any constructor that could run a region.
@llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}] [{{ i32, ptr, ptr }} {{ i32 100, ptr @offload.add_library, ptr null }}]

define internal void @offload.add_library() nounwind uwtable {{
  %has_loader = icmp ne ptr @{ADD_LIBRARY}, null
  br i1 %has_loader, label %register, label %done
register:
  %add = load ptr, ptr @{ADD_LIBRARY}
  call void %add(ptr @{DESCRIPTOR})
  br label %done
done:
  ret void
}}
"#
    );
    text.extend(calls.iter().map(|name| {
        if name == LAUNCH {
            launcher()
        } else {
            trampoline(name)
        }
    }));
    text
}

/// A launch is checked against the library that makes it.
fn launcher() -> String {
    format!(
        r#"
define hidden i32 @{LAUNCH}(ptr %location, i64 %device, i32 %teams, i32 %threads, ptr %region, ptr %args) uwtable section "{TRAMPOLINE_SECTION}" {{
  %launch = load ptr, ptr getelementptr (ptr, ptr @{LOADER}, i64 1)
  %status = call i32 %launch(ptr @{DESCRIPTOR}, ptr %location, i64 %device, i32 %teams, i32 %threads, ptr %region, ptr %args)
  ret i32 %status
}}
"#
    )
}

/// A `thunk` with a `musttail` call passes on any arguments, and any result, untouched.
fn trampoline(name: &str) -> String {
    let (length, name) = (name.len() + 1, escape(name));
    format!(
        r#"
@"{name}.name" = private constant [{length} x i8] c"{name}\00"
@"{name}.slot" = private global ptr null, align 8
define hidden void @"{name}"(...) uwtable "thunk" section "{TRAMPOLINE_SECTION}" {{
start:
  %known = load atomic ptr, ptr @"{name}.slot" acquire, align 8
  %is_new = icmp eq ptr %known, null
  br i1 %is_new, label %first, label %jump
first:
  %resolve = load ptr, ptr @{LOADER}
  %found = call ptr %resolve(ptr @"{name}.name")
  store atomic ptr %found, ptr @"{name}.slot" release, align 8
  br label %jump
jump:
  %target = phi ptr [ %known, %start ], [ %found, %first ]
  musttail call void (...) %target(...)
  ret void
}}
"#
    )
}
