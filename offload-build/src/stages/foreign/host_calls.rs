//! Lets the host link without the functions that only a device has.
//!
//! Clang compiles each region for the host too, so the host code refers to whatever a region calls.
//! Each such reference gets a thunk that goes to the program's definition if there is one.

use super::super::registration::{RUNTIME_PREFIXES, TRAMPOLINE_SECTION};
use super::super::{Library, Piece};
use crate::ir::{escape, symbols};
use crate::plan::{File, Plan};
use offload_image::elf::{self, Editor};
use offload_toolchain::{Diagnostic, Tool};
use std::collections::BTreeMap;
use std::ffi::CString;

/// Marks a weak reference to the program's definition. [`bind`] removes it from the name.
const PROGRAM_PREFIX: &str = ".offload.program.";

/// Returns an object to link with `objects`.
pub(in crate::stages) fn plan<'a>(
    plan: &mut Plan<'a>,
    library: &'a Library<'a>,
    objects: &[File],
    device_only: &[Piece],
) -> File {
    let [ir, object] = ["ll", "o"].map(|ending| File(format!("host/device-only.{ending}")));
    let task = format!("link the host code of `{}`", library.name);
    let (objects, pieces, output) = (objects.to_vec(), device_only.to_vec(), ir.clone());
    let step = plan
        .step(&task)
        .reads(&objects)
        .reads(pieces.iter().map(|piece| &piece.file));
    step.key(pieces.iter().map(|piece| &piece.origin))
        .writes([&ir])
        .call(move |job| {
            let mut origins = BTreeMap::new();
            for piece in &pieces {
                let text = job.read_text(&piece.file)?;
                let functions = symbols::all(&text)
                    .into_iter()
                    .filter(|symbol| symbol.is_function && symbol.is_defined && !symbol.is_local());
                origins.extend(functions.map(|symbol| (symbol.name.into_owned(), &piece.origin)));
            }
            let mut is_defined = BTreeMap::new();
            for file in &objects {
                let bytes = job.read(file)?;
                let all = elf::symbols(&bytes)
                    .map_err(|error| Diagnostic::new(format!("cannot read {file}: {error}")))?;
                for symbol in all
                    .iter()
                    .filter(|symbol| origins.contains_key(symbol.name))
                {
                    *is_defined.entry(symbol.name.to_owned()).or_default() |= symbol.is_defined;
                }
            }
            let triple = library.context.llvm.host.triple;
            let mut text = format!("source_filename = \"offload\"\ntarget triple = \"{triple}\"\n");
            text += "declare i64 @write(i32, ptr, i64)\ndeclare void @abort()\n";
            for (name, _) in is_defined
                .iter()
                .filter(|(name, is_defined): &(&String, &bool)| !**is_defined && !host_has(name))
            {
                text += &thunk(name, origins[name].rsplit('/').next().unwrap_or_default());
            }
            job.write(&output, text)
        });
    let llc = library.tool(Tool::Llc).args([
        "-O1",
        "-filetype=obj",
        "-relocation-model=pic",
        &ir.0,
        "-o",
        &object.0,
    ]);
    plan.step(task).reads([&ir]).writes([&object]).run(llc);
    object
}

/// Points the thunks at the program's definitions. Each thunk must also be given another name.
pub(in crate::stages) fn bind(editor: &mut Editor<'_>) {
    for symbol in editor.symbols() {
        if let Some(name) = symbol.name.strip_prefix(PROGRAM_PREFIX) {
            editor.rename(symbol.index, name);
        }
    }
}

/// Whether it is the OpenMP runtime's or the C library's. A weak reference would not link those.
fn host_has(name: &str) -> bool {
    let in_c_library = |name: CString| {
        // SAFETY: both strings end with NUL, and loading libm, which brings libc, has no side effects.
        unsafe {
            let libm = libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY);
            !libc::dlsym(libm, name.as_ptr()).is_null()
        }
    };
    RUNTIME_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix))
        || CString::new(name).is_ok_and(in_c_library)
}

fn thunk(name: &str, origin: &str) -> String {
    let message = format!(
        "error: the host called `{name}`, which this program has only for devices, from {origin}\n\
         help: define it for the host too; if a dependency does, link that with `use CRATE as _;`\n"
    );
    let (length, message, name) = (message.len(), escape(&message), escape(name));
    format!(
        r#"
@"{name}.message" = private constant [{length} x i8] c"{message}"
declare extern_weak void @"{PROGRAM_PREFIX}{name}"(...)
define hidden void @"{name}"(...) uwtable "thunk" section "{TRAMPOLINE_SECTION}" {{
  %is_absent = icmp eq ptr @"{PROGRAM_PREFIX}{name}", null
  br i1 %is_absent, label %fail, label %jump
fail:
  call i64 @write(i32 2, ptr @"{name}.message", i64 {length})
  call void @abort()
  unreachable
jump:
  musttail call void (...) @"{PROGRAM_PREFIX}{name}"(...)
  ret void
}}
"#
    )
}
