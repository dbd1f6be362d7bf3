//! Makes a module's bitcode for ThinLTO, with no more passes than that needs.

use crate::engine::{File, NewStep};
use crate::ir::names::KERNEL_PREFIX;
use crate::ir::symbols;
use crate::resolve::Library;
use offload_toolchain::{Arch, Tool};

/// What the link expects to have been done. It runs the rest of the usual passes again in any case.
const LEAST_PASSES: &str = "inferattrs,coro-early,\
    function(lower-expect,simplifycfg,sroa,early-cse),\
    cgscc(inline,function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg)),\
    globaldce,canonicalize-aliases,name-anon-globals";

/// `opt` starts sooner than clang does.
pub(super) fn plan(
    step: NewStep<'_>,
    library: &Library<'_>,
    level: &str,
    [ir, bitcode]: [&File; 2],
) {
    let opt = (library.tool(Tool::Opt).arg("--thinlto-bc")).writing(bitcode);
    let data = (opt, ir.input(), format!("thinlto-pre-link<O{level}>"));
    step.arch(Arch::CPU).call(data, |(opt, ir, usual), job| {
        // Other modules import a function only if it is small by now.
        let passes = match offers_functions(&job.read_text(ir)?) {
            true => usual,
            false => LEAST_PASSES,
        };
        job.run(&opt.clone().arg(format!("-passes={passes}")).arg(ir))
    });
}

/// Each module that uses an inline function has its own copy.
fn offers_functions(ir: &str) -> bool {
    let mut functions = symbols::all(ir).into_iter().filter(|it| it.is_function);
    functions.any(|it| {
        let is_inline = it.has("linkonce_odr") || it.has("available_externally");
        it.is_defined && !it.is_local() && !is_inline && !it.name.starts_with(KERNEL_PREFIX)
    })
}
