//! From each source to its interface, and from those to the Rust bindings.

pub(super) mod generate;
pub(super) mod headers;

use super::front_end::eigen;
use crate::engine::{Arg, File, Input, Invocation, Job, Output, Plan, inputs, value};
use crate::ir::summary::Summary;
use crate::ir::{facts, find};
use crate::resolve::{Library, Source};
use offload_bindings::{Clang, Compiled};
use offload_toolchain::{Llvm, Result, Tool};
use std::sync::Arc;

/// What `include_kernels!` includes.
pub(crate) const BINDINGS: &str = "bindings.rs";
/// The same, without what depends on the profile or the version.
pub(crate) const BINDINGS_FOR_DOCS: &str = "bindings-for-docs.rs";
pub(crate) const DOCS_HEADING: &str =
    "// Saved by offload-build for docs.rs. Build with OFFLOAD_SAVE_BINDINGS=1 to renew it.";

value! {
    /// How libclang reads one source.
    pub(super) struct Reader {
        llvm: Arc<Llvm>,
        source: Arg,
        flags: Vec<Arg>,
        /// The interfaces of the headers of marks.
        marks: Vec<Input>,
    }
}

value! {
    struct Scan {
        reader: Arc<Reader>,
        clang: Invocation,
        header_names: String,
        summary: Input,
        files_read: Input,
        interface: Output,
    }
}

pub(super) fn plan_scan(
    plan: &mut Plan,
    library: &Library<'_>,
    reader: &Arc<Reader>,
    [summary, files_read, interface]: [&File; 3],
) {
    let scan = Scan {
        reader: Arc::clone(reader),
        clang: library.tool(Tool::Clang).in_package(),
        header_names: library.header_names.clone(),
        summary: summary.input(),
        files_read: files_read.input(),
        interface: interface.output(),
    };
    plan.step(format!("make bindings for {}", reader.source))
        .call(scan, Scan::run);
}

/// Parts of the names of the macros that differ between the host and a device.
const TARGET_MACROS: [&str; 3] = [
    // A GPU's own.
    "__NVPTX __nvptx __PTX __CUDA __AMD __amdg __gfx __GFX __HAS_F FP_FAST_FMA",
    // A processor's.
    "__AVX __FMA __SSE __SSSE __F16C __BMI __ARM_ __BIGGEST_ALIGNMENT LONG_DOUBLE LDBL_",
    // Those that follow from flags.
    "__OPTIMIZE __NO_INLINE __FAST_MATH __FINITE_MATH _FORTIFY_SOURCE",
];

/// What a source's host IR shows, and the `files` that it was compiled from.
pub(super) fn facts(
    job: &Job<'_>,
    reader: &Reader,
    ir: &str,
    files: &[String],
) -> Result<Compiled> {
    let marked = offload_bindings::marked_symbols(&reader.marks(job)?)?;
    let mut compiled = facts::of_host_ir(ir, &marked);
    compiled.includes_eigen = files.iter().any(|file| file.ends_with(eigen::HEADER));
    for file in reader.users_own(files) {
        let text = job.read(&job.places().file(file))?;
        let has = |word: &str| find(&text, word).is_some();
        compiled.includes_marks |= has("OFFLOAD_MARK_");
        compiled.has_bare_kernels |= has("ompx_bare");
        compiled.is_suspect |= has("metadirective");
        compiled.tests_the_target |= TARGET_MACROS
            .iter()
            .flat_map(|names| names.split(' '))
            .any(has);
    }
    Ok(compiled)
}

impl Reader {
    pub(super) fn new(library: &Library<'_>, source: &Source, marks: &[File]) -> Self {
        Self {
            llvm: Arc::clone(&library.context.llvm),
            source: source.path.clone(),
            flags: library.parse_flags(source.flags),
            marks: inputs(marks),
        }
    }

    fn marks(&self, job: &Job<'_>) -> Result<Vec<Vec<u8>>> {
        self.marks.iter().map(|file| job.read(file)).collect()
    }

    fn users_own<'f>(&self, files: &'f [String]) -> Vec<&'f String> {
        let resources = self.llvm.resource_dir.to_string_lossy();
        let system = ["/usr/include/", "/usr/lib/", "/usr/bin/../", &resources];
        Vec::from_iter(
            (files.iter()).filter(|file| !system.iter().any(|dir| file.starts_with(dir))),
        )
    }

    /// What instantiates the source's marked templates, or `None` if `files` show that it has none.
    pub(super) fn instances(&self, job: &Job<'_>, files: &[String]) -> Result<Option<String>> {
        let mut signs = offload_bindings::marked_templates(&self.marks(job)?)?;
        signs.push("OFFLOAD_FOR".to_owned());
        for file in self.users_own(files) {
            let text = job.read(&job.places().file(file))?;
            let has = |word: &str| find(&text, word).is_some();
            if signs.iter().any(|it| has(it)) && !has("#define OFFLOAD_MARK_") {
                let mut summary = Summary::default();
                summary.compiled.has_marks = true;
                return self
                    .read(job, &summary, offload_bindings::instances)
                    .map(Some);
            }
        }
        Ok(None)
    }

    fn read<T>(
        &self,
        job: &Job<'_>,
        summary: &Summary,
        read: impl FnOnce(offload_bindings::Source) -> Result<T>,
    ) -> Result<T> {
        let clang = Clang {
            library: &self.llvm.libclang,
            driver: &self.llvm.tool(Tool::Clang),
            resource_dir: &self.llvm.resource_dir,
            host: self.llvm.host,
        };
        read(offload_bindings::Source {
            clang,
            package: &job.places().package,
            path: self.source.as_ref(),
            flags: &Vec::from_iter(self.flags.iter().map(|flag| flag.to_string())),
            defined: &summary.functions,
            compiled: &summary.compiled,
            marks: &self.marks(job)?,
        })
    }

    /// Fails if the wrappers would be wrong for the device whose front end `command` runs.
    pub(super) fn compare_with(
        &self,
        job: &mut Job<'_>,
        command: Invocation,
        summary: &Summary,
    ) -> Result<()> {
        let text = job.scratch(&format!(
            "device.{}",
            self.source.rsplit('.').next().unwrap_or("c")
        ));
        job.run(&command.args(["-E", "-w", "-o"]).arg(job.absolute(&text)))?;
        self.read(job, summary, |source| {
            offload_bindings::compare_sides(source, &job.path(&text))
        })
    }
}

impl Scan {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        for file in job.load_words(&self.files_read)? {
            job.depend_on(file);
        }
        let (summary, reader): (Summary, _) = (job.load(&self.summary)?, &self.reader);
        let mut preprocessed = None;
        if summary.compiled.is_suspect {
            let (text, clang) = (job.scratch("i"), self.clang.clone().args(&reader.flags));
            job.run(
                &clang
                    .arg(&reader.source)
                    .args(["-E", "-w", "-o"])
                    .arg(job.absolute(&text)),
            )?;
            preprocessed = Some(job.read_text(&text)?);
        }
        let scan = |source: offload_bindings::Source| {
            offload_bindings::scan(source, preprocessed.as_deref())
        };
        job.write(&self.interface, reader.read(job, &summary, scan)?)
    }
}
