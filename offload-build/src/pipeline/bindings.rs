//! From each source to its interface, and from those to the Rust bindings.

use crate::engine::{Arg, File, Input, Job, Output, Plan, inputs, value};
use crate::ir::summary::Summary;
use crate::resolve::{Library, Source};
use offload_bindings::Clang;
use offload_toolchain::{Llvm, Result, Tool};
use std::sync::Arc;

/// What `include_kernels!` includes.
pub(crate) const BINDINGS: &str = "bindings.rs";
/// The same, without what depends on the profile or the version.
pub(crate) const BINDINGS_FOR_DOCS: &str = "bindings-for-docs.rs";
pub(crate) const DOCS_HEADING: &str =
    "// Saved by offload-build for docs.rs. Build with OFFLOAD_SAVE_BINDINGS=1 to renew it.";

value! {
    struct Scan {
        llvm: Arc<Llvm>,
        source: Arg,
        flags: Vec<Arg>,
        header_names: String,
        summary: Input,
        files_read: Input,
        interface: Output,
    }
}

value! {
    struct Generate {
        library: String,
        symbol_suffix: String,
        in_place: bool,
        heading: Option<&'static str>,
        interfaces: Vec<Input>,
        bindings: Output,
    }
}

pub(super) fn plan_scan(
    plan: &mut Plan,
    library: &Library<'_>,
    source: &Source,
    [summary, files_read, interface]: [&File; 3],
) {
    let scan = Scan {
        llvm: Arc::clone(&library.context.llvm),
        source: source.path.clone(),
        flags: library.parse_flags(source.language),
        header_names: library.header_names.clone(),
        summary: summary.input(),
        files_read: files_read.input(),
        interface: interface.output(),
    };
    plan.step(format!("make bindings for {}", source.path))
        .call(scan, Scan::run);
}

pub(super) fn plan(plan: &mut Plan, library: &Library<'_>, interfaces: &[File]) {
    let mut generate = |name: &str, symbol_suffix, in_place, heading| {
        let generate = Generate {
            library: library.name.to_owned(),
            symbol_suffix,
            in_place,
            heading,
            interfaces: inputs(interfaces),
            bindings: File::built(name).output(),
        };
        plan.step(format!("make the bindings of `{}`", library.name))
            .call(generate, Generate::run);
    };
    generate(
        BINDINGS,
        library.symbol_suffix(),
        library.link_flags(None).is_optimised(),
        None,
    );
    if library.settings.saved_bindings.is_some() {
        generate(BINDINGS_FOR_DOCS, String::new(), false, Some(DOCS_HEADING));
    }
}

impl Scan {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        for file in job.load_words(&self.files_read)? {
            job.depend_on(file);
        }
        let Summary {
            functions,
            has_marks,
            ..
        } = job.load(&self.summary)?;
        let flags = Vec::from_iter(self.flags.iter().map(|flag| flag.to_string()));
        let clang = Clang {
            library: &self.llvm.libclang,
            driver: &self.llvm.tool(Tool::Clang),
            resource_dir: &self.llvm.resource_dir,
        };
        let (package, source) = (&job.places().package, self.source.as_ref());
        job.write(
            &self.interface,
            offload_bindings::scan(clang, package, source, &flags, &functions, has_marks)?,
        )
    }
}

impl Generate {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        let interfaces = self
            .interfaces
            .iter()
            .map(|file| job.read(file))
            .collect::<Result<Vec<_>>>()?;
        let generated = offload_bindings::generate(
            &self.library,
            &self.symbol_suffix,
            self.in_place,
            &interfaces,
        )?;
        for warning in generated.warnings {
            job.tell(warning);
        }
        let heading = self.heading.map(|heading| format!("{heading}\n"));
        job.write(
            &self.bindings,
            heading.unwrap_or_default() + &generated.code,
        )
    }
}
