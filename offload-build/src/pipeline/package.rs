//! Embeds the images in the host object, gives its symbols names of their own, and archives it.

use super::backend::{ANCHOR, GPU_ONLY};
use super::imports::host_calls;
use super::registration::{DESCRIPTOR, IMAGES_END, TRAMPOLINE_SECTION};
use super::rust;
use crate::engine::{File, Input, Job, Output, Plan, inputs, value};
use crate::ir::lines::source_name;
use crate::ir::summary::Summary;
use crate::resolve::Library;
use offload_image::binary::{self, ImageKind, OffloadBinary};
use offload_image::elf::{self, Editor, Symbol};
use offload_toolchain::{Arch, Diagnostic, Llvm, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// The file of the archive's [`SystemLibraries`].
pub(crate) const SYSTEM_LIBRARIES: &str = "system-libraries";

/// What the archive needs besides the C library.
#[derive(Serialize, Deserialize)]
pub(crate) struct SystemLibraries {
    pub(crate) cxx: bool,
    pub(crate) atomic: bool,
}

/// Joins the summaries into one that lists only what the device side must match.
pub(super) fn plan_summary(plan: &mut Plan, library: &Library<'_>, summaries: &[File]) -> File {
    let summary = File::built("host/summary");
    let data = (library.name.to_owned(), inputs(summaries), summary.output());
    plan.step(format!("link `{}`", library.name)).call(data, |(name, summaries, output), job| {
        let (mut all, mut definers) = (Summary::default(), HashMap::new());
        for file in summaries {
            let one: Summary = job.load(file)?;
            for symbol in one.strong {
                if let Some(first) = definers.insert(symbol.clone(), one.origin.clone()) {
                    return Err(defined_twice(&symbol, [&first, &one.origin]));
                }
            }
            all.chooses_device |= one.chooses_device;
            all.entries.extend(one.entries);
            all.requires_shared_memory |= one.requires_shared_memory;
        }
        if all.entries.is_empty() {
            job.tell(format!(
                "`{name}` has no target regions, so nothing in it runs on a device\nhelp: if it should, check for an `#if` around them"
            ));
        }
        job.store(output, &all)
    });
    summary
}

fn defined_twice(symbol: &str, [first, second]: [&str; 2]) -> Diagnostic {
    let name = source_name(symbol);
    if first == second {
        return Diagnostic::new(format!("the project compiles {first} twice, and each defines `{name}`"))
            .help("pick one by its object's path, as with `only(\"NAME.dir\")` for CMake's target NAME, or `only(\"NAME.p\")` for Meson's");
    }
    Diagnostic::new(format!("{first} and {second} both define `{name}`")).help(
        "leave one out, as `except` does for a project's sources, or build them as two libraries",
    )
}

value! {
    pub(super) struct Image {
        pub(super) arch: Arch,
        /// What a further version for `cpu` needs of the processor.
        pub(super) level: Option<&'static str>,
        pub(super) file: Input,
    }
}

value! {
    struct Package {
        name: String,
        symbol_suffix: String,
        llvm: Arc<Llvm>,
        object: Input,
        images: Vec<Image>,
        summary: Input,
        /// What this object defines is for the library alone: the program may have its own copy.
        private: Option<Input>,
        /// The findings that are intended, if its code checks itself.
        allowed_findings: Option<String>,
        /// The kernels that must not run on `cpu`, if it has code for that.
        gpu_only: Option<Input>,
        spares_regions: bool,
        archive: Output,
        system_libraries: Output,
    }
}

pub(super) fn plan(
    plan: &mut Plan,
    library: &Library<'_>,
    object: &File,
    images: Vec<Image>,
    summary: &File,
    can_be_checked: bool,
) {
    let sanitizer = library.sanitizer.as_ref().filter(|_| can_be_checked);
    let package = Package {
        name: library.name.to_owned(),
        symbol_suffix: library.symbol_suffix(),
        llvm: Arc::clone(&library.context.llvm),
        object: object.input(),
        images,
        summary: summary.input(),
        private: library.rust.as_ref().map(|_| rust::object().input()),
        allowed_findings: sanitizer.map(|sanitizer| sanitizer.allowed.clone()),
        gpu_only: (library.archs().any(|arch| !arch.is_gpu()))
            .then(|| File::built(GPU_ONLY).input()),
        spares_regions: super::host::spares_regions(library),
        archive: library.archive().output(),
        system_libraries: File::built(SYSTEM_LIBRARIES).output(),
    };
    plan.step(format!("package `{}`", library.name))
        .call(package, Package::run);
}

impl Package {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        let failed = |error| Diagnostic::new(format!("cannot edit {}: {error}", *self.object));
        let (summary, mut binaries) = (job.load(&self.summary)?, Vec::new());
        let gpu_only = self.gpu_only.as_ref().map(|file| job.read_text(file));
        let gpu_only = gpu_only.transpose()?.unwrap_or_default();
        for image in &self.images {
            binaries.extend(self.wrap(&summary, &gpu_only, image, &job.read(&image.file)?));
        }
        let private = self
            .private
            .as_ref()
            .map(|file| job.read(file))
            .transpose()?;
        let private = private
            .as_deref()
            .map_or(Ok(Vec::new()), elf::symbols)
            .map_err(failed)?;
        let private = BTreeSet::from_iter(
            private
                .iter()
                .filter(|symbol| symbol.is_defined)
                .map(|symbol| symbol.name),
        );

        let object = job.read(&self.object)?;
        let mut editor = Editor::new(&object).map_err(failed)?;
        let symbols = editor.symbols();
        editor
            .set_section(binary::SECTION, &binaries)
            .map_err(failed)?;
        for symbol in symbols.iter().filter(|symbol| symbol.is_defined) {
            if symbol.name == IMAGES_END {
                editor.set_value(symbol.index, binaries.len() as u64);
            }
            make_own(
                &mut editor,
                symbol,
                &self.symbol_suffix,
                private.contains(symbol.name),
            );
        }
        host_calls::bind(&mut editor);
        editor.dissolve_comdats();
        job.store(&self.system_libraries, &system_libraries(&symbols))?;
        let archive =
            offload_image::archive::write(&[(&format!("{}.o", self.name), &editor.finish())]);
        job.write(&self.archive, archive.map_err(failed)?)
    }

    /// An image as an OffloadBinary, with what the loader and tools need to know of its library.
    fn wrap(&self, summary: &Summary, gpu_only: &str, of: &Image, image: &[u8]) -> Vec<u8> {
        let (arch, version) = (of.arch, self.llvm.version.to_string());
        let mut strings = vec![
            ("triple", arch.backend().triple(&self.llvm.host)),
            (
                "arch",
                if arch.is_gpu() {
                    arch.name()
                } else {
                    of.level.unwrap_or("generic")
                },
            ),
            ("offload.library", &self.name),
            ("offload.llvm", &version),
        ];
        // Imported machine code has none, nor has checked code.
        let exports = elf::dynamic_symbols(image).unwrap_or_default();
        let has_anchor = exports.iter().any(|symbol| symbol.name == ANCHOR);
        // The loader's own launches copy variables, which a library that shares memory does not expect.
        let has_anchor = has_anchor && !summary.requires_shared_memory;
        strings.extend(has_anchor.then_some(("offload.anchor", ANCHOR)));
        let is_spared = self.spares_regions && !summary.chooses_device;
        strings.extend(is_spared.then_some(("offload.host-regions", "unoptimised")));
        strings.extend(of.level.map(|level| ("offload.cpu-level", level)));
        strings.extend(
            summary
                .requires_shared_memory
                .then_some(("offload.requires", "unified_shared_memory")),
        );
        strings.extend((self.allowed_findings.as_deref()).map(|lines| ("offload.sanitize", lines)));
        strings.extend((!gpu_only.is_empty()).then_some(("offload.gpu-only", gpu_only)));
        let (kind, producer) = (ImageKind::Object, binary::OPENMP);
        OffloadBinary {
            kind,
            producer,
            strings,
            image,
        }
        .to_bytes()
    }
}

/// A linker takes the first definition of a name without a word, which would send this library's
/// calls to another's kernels. So the library uses a name of its own, and others get a weak alias.
fn make_own(editor: &mut Editor<'_>, symbol: &Symbol<'_>, suffix: &str, is_private: bool) {
    if symbol.is_weak && symbol.is_writable && is_of_cxx_runtime(symbol.name) {
        return;
    }
    let is_plumbing = is_private
        || symbol.name.starts_with('.')
        || symbol.name == DESCRIPTOR
        || symbol.section == TRAMPOLINE_SECTION;
    if is_plumbing {
        editor.hide(symbol.index);
    } else if !symbol.is_common {
        editor.add_weak_alias(symbol.index, symbol.name);
    }
    editor.rename(symbol.index, &format!("{}{suffix}", symbol.name));
}

/// Whether a variable, or its guard, is the C++ library's, which needs one of each in a program.
fn is_of_cxx_runtime(name: &str) -> bool {
    let scope = name
        .strip_prefix("_Z")
        .map(|rest| rest.trim_start_matches(['G', 'V', 'Z', 'N', 'K']));
    name.starts_with("DW.ref.__gxx_")
        || scope.is_some_and(|scope| scope.starts_with('S') || scope.starts_with("9__gnu_cxx"))
}

fn system_libraries(symbols: &[Symbol<'_>]) -> SystemLibraries {
    let needs = |prefixes: &[&str]| {
        let undefined = symbols
            .iter()
            .filter(|symbol| !symbol.is_defined)
            .map(|symbol| symbol.name);
        undefined
            .filter(|name| !matches!(*name, "__cxa_atexit" | "__cxa_finalize"))
            .any(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
    };
    SystemLibraries {
        cxx: needs(&["_Z", "__cxa_", "__gxx_", "__dynamic_cast", "__once_"]),
        atomic: needs(&["__atomic_"]),
    }
}
