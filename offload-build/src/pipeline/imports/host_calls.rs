//! Lets the host link without the functions that only a device has.
//!
//! Clang compiles each region for the host too, so the host code refers to whatever a region calls.
//! Each such reference gets a thunk that goes to the program's definition if there is one.

use crate::engine::{Arg, File, Input, Job, Output, Plan, inputs, value};
use crate::ir::{escape, symbols};
use crate::pipeline::registration::{RUNTIME_PREFIXES, TRAMPOLINE_SECTION};
use crate::pipeline::{Module, host};
use crate::resolve::Library;
use offload_image::elf::{self, Editor};
use offload_toolchain::{Diagnostic, Result};
use std::collections::BTreeMap;

/// Marks a weak reference to the program's definition. [`bind`] removes it from the name.
const PROGRAM_PREFIX: &str = ".offload.program.";

value! {
    struct Thunks {
        triple: &'static str,
        host_objects: Vec<Input>,
        /// Each module that has no host side, and its origin.
        device_only: Vec<(Input, Arg)>,
        ir: Output,
    }
}

/// Returns an object to link with `objects`.
pub(in crate::pipeline) fn plan(
    plan: &mut Plan,
    library: &Library<'_>,
    objects: &[File],
    device_only: &[Module],
) -> File {
    let ir = File::built("host/device-only.ll");
    let thunks = Thunks {
        triple: library.context.llvm.host.triple,
        host_objects: inputs(objects),
        device_only: device_only
            .iter()
            .map(|module| (module.file.input(), module.origin.clone()))
            .collect(),
        ir: ir.output(),
    };
    plan.step(host::link_task(library))
        .call(thunks, Thunks::write);
    host::plan_glue(plan, library, &ir)
}

impl Thunks {
    fn write(&self, job: &mut Job<'_>) -> Result<()> {
        let mut origins = BTreeMap::new();
        for (file, origin) in &self.device_only {
            let text = job.read_text(file)?;
            let functions = symbols::all(&text)
                .into_iter()
                .filter(|symbol| symbol.is_function && symbol.is_defined && !symbol.is_local());
            origins.extend(functions.map(|symbol| (symbol.name.into_owned(), origin)));
        }
        let mut is_defined = BTreeMap::<_, bool>::new();
        for file in &self.host_objects {
            let bytes = job.read(file)?;
            let all = elf::symbols(&bytes)
                .map_err(|error| Diagnostic::new(format!("cannot read {}: {error}", **file)))?;
            for symbol in all
                .iter()
                .filter(|symbol| origins.contains_key(symbol.name))
            {
                *is_defined.entry(symbol.name.to_owned()).or_default() |= symbol.is_defined;
            }
        }
        // A weak reference would not link the OpenMP runtime's functions or the C library's.
        let host_has = |name: &str| {
            RUNTIME_PREFIXES
                .iter()
                .any(|prefix| name.starts_with(prefix))
                || job.is_in_c_library(name)
        };
        let mut text = format!(
            "source_filename = \"offload\"\ntarget triple = \"{}\"\n",
            self.triple
        );
        text += "declare i64 @write(i32, ptr, i64)\ndeclare void @abort()\n";
        for (name, _) in is_defined
            .iter()
            .filter(|(name, is_defined)| !**is_defined && !host_has(name))
        {
            text += &thunk(name, origins[name].rsplit('/').next().unwrap_or_default());
        }
        job.write(&self.ir, text)
    }
}

/// Points the thunks at the program's definitions. Each thunk must also be given another name.
pub(in crate::pipeline) fn bind(editor: &mut Editor<'_>) {
    for symbol in editor.symbols() {
        if let Some(name) = symbol.name.strip_prefix(PROGRAM_PREFIX) {
            editor.rename(symbol.index, name);
        }
    }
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
