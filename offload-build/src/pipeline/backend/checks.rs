//! Checks that device code has every symbol that it needs, and every one that the host looks up.

use super::Device;
use crate::engine::{Arg, File, Input, Invocation, Job, value};
use crate::ir::summary::Summary;
use crate::ir::{self, names, symbols};
use offload_toolchain::{Arch, Diagnostic, Llvm, Result};
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

const MOST_SHOWN: usize = 10;

value! {
    pub(super) struct Checks {
        arch: Arch,
        llvm: Arc<Llvm>,
        /// Each module's file and origin. Only an error reads them, and errors are not cached.
        modules: Vec<(Arg, Arg)>,
        has_rust: bool,
        summary: Input,
    }
}

impl Checks {
    pub(super) fn new(device: &Device<'_>) -> Self {
        Self {
            arch: device.arch,
            llvm: Arc::clone(&device.library.context.llvm),
            modules: device
                .modules
                .iter()
                .map(|module| (module.file.mention(), module.origin.clone()))
                .collect(),
            has_rust: device.library.rust.is_some(),
            summary: device.summary.input(),
        }
    }

    /// What the host looks up in the image.
    pub(super) fn entries(&self, job: &Job<'_>) -> Result<BTreeSet<String>> {
        Ok(job.load::<Summary>(&self.summary)?.entries)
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
        let is_supplied = |symbol: &symbols::Symbol<'_>| {
            symbol.name.starts_with("llvm.")
                || symbol.has("extern_weak")
                // The size of dynamic shared memory comes with the launch.
                || symbol.has("addrspace(3)")
                || supplied.contains(&&*symbol.name)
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
        let missing = &missing[..missing.len().min(MOST_SHOWN)];
        let mut notes = Vec::new();
        for (file, origin) in &self.modules {
            let text = job.read_text(&File::built(&**file))?;
            for name in missing.iter().filter(|name| ir::contains(&text, name)) {
                let note = |user: &String| {
                    format!(
                        "`{name}` is needed by {} in {origin}",
                        names::describe(user)
                    )
                };
                notes.extend(symbols::users(&text, name).iter().map(note));
            }
        }
        let help = match notes.is_empty() && self.has_rust {
            true => "the Rust code calls it: define it in Rust, or for mathematics, use the `libm` crate".into(),
            false => help(self.arch, &self.llvm, first),
        };
        notes.dedup();
        let listed = Vec::from_iter(missing.iter().map(|name| format!("`{name}`"))).join(", ");
        let mut error = Diagnostic::new(
            self.demangle(job, &format!("nothing defines {listed} for the device")),
        );
        error.notes.extend(
            notes
                .iter()
                .take(MOST_SHOWN)
                .map(|note| self.demangle(job, note)),
        );
        Err(error.help(help))
    }

    /// Spells the C++ names between backquotes as the source does.
    fn demangle(&self, job: &Job<'_>, text: &str) -> String {
        let filter = Invocation::new(&self.llvm.program("llvm-cxxfilt"));
        let parts = text.split('`').map(|part| {
            let plain = part
                .starts_with("_Z")
                .then(|| job.ask(&filter.clone().arg(part)).ok());
            plain
                .flatten()
                .map_or_else(|| part.to_owned(), |plain| plain.trim().to_owned())
        });
        Vec::from_iter(parts).join("`")
    }
}

fn help(arch: Arch, llvm: &Llvm, name: &str) -> String {
    if name.contains("CriticalLock") {
        format!(
            "LLVM {}'s device runtime has no `critical` for {arch}: use `atomic` or a reduction",
            llvm.version.major
        )
    } else if arch.is_gpu() && ["__muldc3", "__mulsc3", "__divdc3", "__divsc3"].contains(&name) {
        "include <complex.h> or <complex>, which define complex arithmetic for GPUs".into()
    } else if arch.is_gpu()
        && ["__cxa_", "__gxx_", "_Unwind_", "_ZSt", "_ZNSt", "_ZNKSt"]
            .iter()
            .any(|prefix| name.starts_with(prefix))
    {
        "a GPU has no C++ library and no exceptions: keep this call out of regions".into()
    } else {
        let libraries = if arch.is_gpu() {
            "; of the C library, a GPU has little but what <math.h> declares"
        } else {
            ""
        };
        format!(
            "put its definition between `#pragma omp begin declare target` and `#pragma omp end declare target`, in a source of this library{libraries}"
        )
    }
}
