//! Code for the host-offload device that checks itself.

use super::Device;
use crate::engine::{File, Input, Invocation, Job, Output, Plan, value};
use crate::ir::sanitize;
use crate::pipeline::passes::When;
use crate::pipeline::{host, rust};
use offload_image::elf;
use offload_toolchain::{Diagnostic, Result, Tool};
use std::collections::HashSet;

/// Returns the objects of the image, and the sanitizer, which it depends on. If the library is one
/// module, the user's passes have been planned.
pub(super) fn plan(
    plan: &mut Plan,
    device: &Device<'_>,
    sanitizer: &File,
    is_one_module: bool,
) -> Vec<File> {
    let (library, flags) = (device.library, device.flags());
    let mut instrument = |opt: Invocation, ir: &File| {
        let checked = ir.with_ending("checked.ll");
        let step = Instrument {
            // With its variables in registers, an address can be followed back to its pointer.
            opt: opt.args(["-S", "-passes=mem2reg"]).arg(ir.input()),
            sanitizer: sanitizer.input(),
            output: checked.output(),
        };
        device.step(plan, "sanitize").call(step, Instrument::run);
        checked
    };
    // The optimiser would drop and merge accesses, so it comes later unless a pass needs it first.
    let (passes, linked) = (device.passes(), device.linked());
    let modules = match is_one_module {
        true if passes.any(When::Late) || !library.plugins.is_empty() => {
            vec![passes.result(&host::optimised(&linked), When::Late)]
        }
        true => vec![passes.result(&linked, When::Early)],
        false => Vec::from_iter(device.modules.iter().map(|module| module.file.clone())),
    };
    let modules = Vec::from_iter(
        modules
            .iter()
            .map(|ir| instrument(library.tool(Tool::Opt), ir)),
    );
    let reader = device.late_rust().map(|rust| rust.reader(Tool::Opt));
    let rust_ir = (reader.clone().and_then(Result::ok))
        .map(|opt| instrument(opt, &rust::bitcode(device.arch)));

    let mut objects = vec![sanitizer.clone()];
    for ir in modules {
        let object = ir.with_ending("o");
        let clang =
            host::code_generator(library, flags).args((!flags.is_optimised()).then_some("-O1"));
        (device.step(plan, "generate checked code for"))
            .run(clang.arg("-c").arg(ir.input()).writing(&object));
        objects.push(object);
    }
    if let Some(ir) = rust_ir {
        let (inlined, object) = (ir.with_ending("bc"), ir.with_ending("o"));
        let opt = device.last_tool(Tool::Opt).arg("-passes=default<O2>");
        let llc =
            (device.last_tool(Tool::Llc)).args(["-O2", "-filetype=obj", "-relocation-model=pic"]);
        (device.step(plan, "optimise the checked Rust of"))
            .run(opt.arg(ir.input()).writing(&inlined));
        (device.step(plan, "generate checked code for the Rust of"))
            .run(llc.arg(inlined.input()).writing(&object));
        objects.push(object);
    } else if let Some(Err(error)) = reader {
        warn(
            plan,
            device,
            &error.context("the sanitizer cannot check the Rust code"),
        );
        objects.push(rust::object());
    }
    objects
}

/// The sanitizer, if the build has one and it can check this code. Machine code would run on
/// libomp's threads, which it does not know.
pub(super) fn choose<'a>(plan: &mut Plan, device: &Device<'a>) -> Option<&'a File> {
    let sanitizer = &device.library.sanitizer.as_ref()?.library;
    if let Some(object) = device.objects.first() {
        let (name, origin) = (device.library.name, &object.origin);
        let message = format!(
            "the sanitizer cannot check `{name}`, since {origin} holds only machine code for cpu"
        );
        let help = "make it again with `-g -foffload-lto`, which keeps the IR";
        warn(plan, device, &Diagnostic::new(message).help(help));
        return None;
    }
    Some(sanitizer)
}

fn warn(plan: &mut Plan, device: &Device<'_>, warning: &Diagnostic) {
    device
        .step(plan, "sanitize")
        .call(warning.to_string(), |warning, job| {
            job.tell(warning);
            Ok(())
        });
}

value! {
    struct Instrument {
        opt: Invocation,
        sanitizer: Input,
        output: Output,
    }
}

impl Instrument {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        let (plain, sanitizer) = (job.scratch("plain.ll"), job.read(&self.sanitizer)?);
        job.run(&self.opt.clone().writing(&plain))?;
        let symbols = elf::dynamic_symbols(&sanitizer)
            .map_err(|error| Diagnostic::new(format!("cannot read the sanitizer: {error}")))?;
        let provided = symbols
            .iter()
            .filter_map(|symbol| symbol.name.strip_prefix(sanitize::PREFIX));
        let checked = sanitize::instrument(&job.read_text(&plain)?, &HashSet::from_iter(provided))?;
        job.write(&self.output, checked)
    }
}
