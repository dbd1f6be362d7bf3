//! Makes rustc's bitcode fit to be linked with a GPU's C.

use crate::engine::{File, Input, Invocation, Job, Output, Plan, value};
use crate::ir::{self, math_calls, rust_panics, symbols};
use crate::resolve::rust::RustCode;
use offload_toolchain::{Arch, Result, Tool};

/// Stable Rust cannot name an intrinsic, so it puts this in front of one.
const INTRINSIC: &str = "@offload.llvm.";

/// A module that only declares what the Rust code calls. It goes the way of the C, so that the
/// libraries which define those functions are linked.
pub(in crate::pipeline) fn needs(arch: Arch) -> File {
    super::text(arch).with_ending("needs.ll")
}

value! {
    struct Prepare {
        /// The reader's, which may be missing.
        opt: Option<Invocation>,
        bitcode: Input,
        text: Output,
        needs: Output,
    }
}

pub(super) fn plan(plan: &mut Plan, code: &RustCode, arch: Arch) {
    let prepare = Prepare {
        opt: code.reader(Tool::Opt).ok().map(|opt| opt.arg("-S")),
        bitcode: super::bitcode(arch).input(),
        text: super::text(arch).output(),
        needs: needs(arch).output(),
    };
    let step = plan.step(format!("prepare Rust for {arch}"));
    step.arch(arch).call(prepare, Prepare::run);
}

impl Prepare {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        let opt = self
            .opt
            .as_ref()
            .expect("the compile has failed without it");
        let [plain, marked] = ["plain.ll", "marked.ll"].map(|name| job.scratch(name));
        job.run(
            &opt.clone()
                .arg("--strip-debug")
                .arg(&self.bitcode)
                .writing(&plain),
        )?;
        if let Some(text) = rust_panics::mark_for_inlining(&job.read_text(&plain)?) {
            job.write(&marked, text)?;
            let inline = opt.clone().arg("-passes=always-inline").arg(marked);
            job.run(&inline.writing(&plain))?;
        }
        let text = name_intrinsics(&rust_panics::resolve(&job.read_text(&plain)?));
        let text = math_calls::for_remainders(text);
        job.write(&self.needs, declare_calls(&text))?;
        job.write(&self.text, text)
    }
}

/// An intrinsic needs no declaration, and must not have two.
fn name_intrinsics(text: &str) -> String {
    let declarations = ir::lines_starting(text, "declare ").into_iter();
    let own = declarations.filter(|line| line.contains(INTRINSIC));
    let text = own.fold(text.to_owned(), |text, line| text.replace(line, ""));
    text.replace(INTRINSIC, "@llvm.")
}

fn declare_calls(text: &str) -> String {
    let called = symbols::declared(text).filter(|name| !name.starts_with("llvm."));
    let called = Vec::from_iter(called.map(|name| format!("@\"{}\"", ir::escape(&name))));
    let list = Vec::from_iter(called.iter().map(|name| format!("ptr {name}"))).join(", ");
    // A link drops a declaration that nothing uses.
    format!(
        "@offload.rust = hidden constant [{} x ptr] [{list}]\n",
        called.len()
    ) + &String::from_iter(called.iter().map(|name| format!("declare void {name}()\n")))
}
