//! Checks that device code has every symbol that it needs, and every one that the host looks up.

use super::origins::Origins;
use super::{Device, cubins, missing};
use crate::engine::{File, Input, Invocation, Job, inputs, value};
use crate::ir::summary::Summary;
use crate::ir::{names, symbols};
use offload_toolchain::{Arch, Diagnostic, Llvm, Result};
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

pub(super) const PASS_RUNTIME: &str = "a pass has added its use: define it between `#pragma omp begin declare target` and `#pragma omp end declare target`, without `static`, in a source that is given to `pass_runtime`";

value! {
    pub(super) struct Checks {
        arch: Arch,
        llvm: Arc<Llvm>,
        origins: Origins,
        has_passes: bool,
        cubins: Vec<Input>,
        has_rust: bool,
        summary: Input,
    }
}

impl Checks {
    pub(super) fn new(device: &Device<'_>) -> Self {
        let objects = device.objects.iter().map(|object| &object.file);
        Self {
            arch: device.arch,
            llvm: Arc::clone(&device.library.context.llvm),
            origins: Origins::new(device),
            has_passes: device.library.has_passes(Some(device.arch)),
            cubins: inputs(objects.filter(|_| device.arch.is_gpu())),
            has_rust: device.library.rust.is_some(),
            summary: device.summary.input(),
        }
    }

    /// What the host looks up in the image.
    pub(super) fn entries(&self, job: &Job<'_>) -> Result<BTreeSet<String>> {
        Ok(job.load::<Summary>(&self.summary)?.entries)
    }

    /// What imported machine code for a GPU needs of the rest.
    pub(super) fn needed_by_imports(&self, job: &Job<'_>) -> Result<Vec<String>> {
        cubins::symbols(job, &self.cubins, false)
    }

    /// The runtime would only print a line about a symbol that it cannot find, and go on.
    pub(super) fn image(&self, job: &Job<'_>, image: &File) -> Result<()> {
        let bytes = job.read(image)?;
        let symbols = offload_image::elf::symbols(&bytes)
            .map_err(|error| Diagnostic::new(format!("cannot read the image: {error}")))?;
        let defined = symbols.iter().filter(|symbol| symbol.is_defined);
        let defined: HashSet<_> = defined.map(|symbol| symbol.name).collect();
        match self.entries(job)?.iter().find(|entry| !defined.contains(entry.as_str())) {
            None => Ok(()),
            Some(lost) => Err(Diagnostic::new(format!("the image lacks {}, which the host looks up by name", names::describe(lost)))
                .help("check that the host and the device see the same `declare target` declarations, and that none is hidden")),
        }
    }

    /// Runs lld, and explains the undefined symbols that it finds.
    pub(super) fn link(&self, job: &mut Job<'_>, lld: Invocation) -> Result<()> {
        let lld = lld.arg("--no-demangle");
        let output = job.attempt(&lld)?;
        let missing = output.text.lines().filter_map(|line| {
            line.split_once("error: undefined ")?
                .1
                .split_once("symbol: ")
        });
        self.explain(job, &Vec::from_iter(missing.map(|(_, name)| name)))?;
        job.accept(&lld, &output)
    }

    /// Checks a GPU's whole optimised module. `supplied` is what its driver defines.
    pub(super) fn module(&self, job: &Job<'_>, module: &File, supplied: &[&str]) -> Result<()> {
        let text = &job.read_text(module)?;
        let imported = cubins::symbols(job, &self.cubins, true)?;
        let is_supplied = |symbol: &symbols::Symbol<'_>| {
            symbol.name.starts_with("llvm.")
                || symbol.has("extern_weak")
                // The size of dynamic shared memory comes with the launch.
                || symbol.has("addrspace(3)")
                || supplied.contains(&&*symbol.name)
                || imported.iter().any(|name| *name == symbol.name)
        };
        let all = symbols::all(text);
        let missing = all.iter().filter(|symbol| {
            !symbol.is_defined
                && !is_supplied(symbol)
                && !symbols::users(text, &symbol.name).is_empty()
        });
        let missing = Vec::from_iter(missing.map(|symbol| &*symbol.name));
        self.explain(job, &missing)
    }

    fn explain(&self, job: &Job<'_>, missing: &[&str]) -> Result<()> {
        let Some(first) = missing.first() else {
            return Ok(());
        };
        let (error, is_in_sources) = missing::describe(job, &self.origins, missing)?;
        Err(error.help(match is_in_sources {
            false if self.has_rust => "the Rust code calls it: define it in Rust, or in C between `#pragma omp begin declare target` and `#pragma omp end declare target`".into(),
            false if self.has_passes => PASS_RUNTIME.into(),
            _ => missing::help(job, self.arch, &self.llvm, first),
        }))
    }
}
