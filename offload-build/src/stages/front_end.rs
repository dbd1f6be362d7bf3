//! From each source to its IR for the host and for every architecture, with stable names.

use super::library::INCLUDE_DIR;
use super::{Library, Parts, Piece, Wanted, driver, host, interface};
use crate::exec::Job;
use crate::flags::OUT_DIR_ALIAS;
use crate::ir::names::{self, Renaming};
use crate::ir::summary::Summary;
use crate::ir::{host_info, symbols};
use crate::plan::{File, Invocation, Plan};
use crate::sources::{Language, Source};
use crate::targets::Target;
use offload_toolchain::{Arch, Backend, Diagnostic, Result, Tool};
use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

/// IR as the front end leaves it, which passes can act on at any optimisation level.
const UNOPTIMISED_IR: [&str; 6] = [
    "-S",
    "-emit-llvm",
    "-Xclang",
    "-disable-llvm-passes",
    "-Xclang",
    "-disable-O0-optnone",
];

/// One source, and the files that are made from it.
pub(super) struct Unit<'a> {
    library: &'a Library<'a>,
    pub(super) source: &'a Source,
    pub(super) host_ir: File,
    pub(super) summary: File,
    /// The files that the host compile read, one a line.
    pub(super) files_read: File,
    /// What the device compiles need of the host's. It holds inodes, so it is never cached.
    handover: Mutex<Option<Handover>>,
}

#[derive(Clone)]
struct Handover {
    renaming: Renaming,
    regions: File,
}

const HEADER: &str = include_str!("../../include/offload.h");

pub(super) fn plan<'a>(plan: &mut Plan<'a>, library: &'a Library<'a>, parts: &mut Parts) {
    let header = File(format!("{INCLUDE_DIR}/offload.h"));
    let to_write = header.clone();
    plan.step("write offload.h")
        .writes([&header])
        .key([HEADER])
        .call(move |job| job.write(&to_write, HEADER));

    let targets = if library.wanted == Wanted::Archive {
        &library.targets[..]
    } else {
        &[]
    };
    for language in BTreeSet::from_iter(library.sources.iter().map(|source| source.language)) {
        targets
            .iter()
            .for_each(|target| plan_device_command(plan, library, language, target));
    }
    for source in &library.sources {
        let file = |name: &str| File(format!("{}/{name}", library.folder_of(&source.path)));
        let unit = Arc::new(Unit {
            library,
            source,
            host_ir: file("host.ll"),
            summary: file("summary"),
            files_read: file("files-read"),
            handover: Mutex::default(),
        });
        let own = Arc::clone(&unit);
        plan.step(format!("compile {}", source.path))
            .reads([
                &header,
                &File::outside(&library.context.places.package.join(&source.path)),
            ])
            .reads(&parts.headers)
            .writes([&unit.host_ir, &unit.summary, &unit.files_read])
            .key(unit.host_command().args)
            .key([&library.header_names])
            .call(move |job| own.compile_for_host(job));
        for arch in targets.iter().map(|target| target.arch) {
            let (own, output) = (Arc::clone(&unit), file(&format!("{arch}.ll")));
            parts.device_modules.entry(arch).or_default().push(Piece {
                file: output.clone(),
                origin: source.path.clone(),
            });
            plan.step(format!("compile {} for {arch}", source.path))
                .arch(arch)
                .reads([
                    &unit.host_ir,
                    &unit.summary,
                    &device_command_file(source.language, arch),
                ])
                .writes([&output])
                .key([&source.path, &library.header_names])
                .call(move |job| own.compile_for_device(job, arch, &output));
        }
        parts
            .interfaces
            .push(interface::plan_scan(plan, library, &unit));
        parts.summaries.push(unit.summary.clone());
        let ir = Piece {
            file: unit.host_ir.clone(),
            origin: source.path.clone(),
        };
        parts.host_modules.push(host::Module {
            ir,
            summary: unit.summary.clone(),
            language: source.language,
        });
    }
}

fn device_command_file(language: Language, arch: Arch) -> File {
    File(format!("{arch}/{}-front-end.args", language.name()))
}

/// Left to itself, the driver would run the host's front end again for every architecture.
fn plan_device_command<'a>(
    plan: &mut Plan<'a>,
    library: &'a Library<'a>,
    language: Language,
    target: &Target,
) {
    let arch = target.arch;
    let flags = library.flags(language, Some(arch.backend()));
    // At -O0 every function is `noinline`. A GPU needs inlining, and passes should see one kind of IR.
    let is_raised = arch.is_gpu()
        || library
            .settings
            .passes
            .iter()
            .any(|pass| pass.acts_on(Some(arch)));
    let level = if is_raised && !flags.is_optimised() {
        "-O2".to_owned()
    } else {
        flags.level_flag()
    };
    let mut question = library
        .tool(Tool::Clang)
        .in_package()
        .args(&flags.args)
        .arg(level)
        .args(UNOPTIMISED_IR);
    question = match &target.gpu {
        None => question.arg(format!(
            "-fopenmp-targets={}",
            library.context.llvm.host.triple
        )),
        Some(gpu) => question
            .args([format!("--offload-arch={arch}"), "-nogpulib".into()])
            .args(
                gpu.cuda
                    .iter()
                    .map(|cuda| format!("--cuda-feature=+ptx{}", cuda.ptx_version(arch))),
            ),
    };
    if flags.debug && arch.backend() == Backend::Nvidia {
        // ptxas refuses full debug information for optimised code.
        question = question.arg("-gline-directives-only");
    }
    question = question.args([
        "--offload-device-only",
        "-x",
        language.name(),
        driver::PLACEHOLDER,
        "-o",
        "-",
    ]);

    let output = device_command_file(language, arch);
    plan.step(format!("ask clang how to compile for {arch}"))
        .arch(arch)
        .writes([&output])
        .key(&question.args)
        .call(move |job| {
            let mut args = driver::last_command(job, &question)?;
            for option in [
                "-o",
                "-main-file-name",
                "-fopenmp-host-ir-file-path",
                "-dependency-file",
                "-MT",
            ] {
                driver::remove_option(&mut args, option);
            }
            // The driver must not look for GPU libraries. The front end would take the same flag to
            // mean that no device runtime follows, and drop what `-fopenmp-assume-*` tells that runtime.
            args.retain(|arg| {
                ![driver::PLACEHOLDER, "-nogpulib", "--no-offloadlib"].contains(&arg.as_str())
            });
            driver::save(job, &output, &args)
        });
}

impl Unit<'_> {
    fn host_command(&self) -> Invocation {
        let library = self.library;
        let clang = library
            .tool(Tool::Clang)
            .in_package()
            .args(library.parse_flags(self.source.language));
        let offload = [
            &format!("-fopenmp-targets={}", library.context.llvm.host.triple),
            "--offload-host-only",
            "-Qunused-arguments",
        ];
        clang
            .args(offload)
            .args(UNOPTIMISED_IR)
            .arg(&self.source.path)
    }

    /// Runs a front end, reports what it read, and returns its IR and that list.
    fn run(
        &self,
        job: &mut Job<'_>,
        command: Invocation,
        side: &str,
        rule_options: &[&str],
    ) -> Result<(String, Vec<String>)> {
        let (ir, rule) = (
            job.scratch(&format!("{side}.ll")),
            job.scratch(&format!("{side}.d")),
        );
        job.run(
            &command
                .args(["-MT", "ir"])
                .args(rule_options)
                .arg(job.path(&rule).display())
                .arg("-o")
                .arg(job.path(&ir).display()),
        )?;
        Ok((job.read_text(&ir)?, job.depend_on_rule(&rule)?))
    }

    fn run_for_host(&self, job: &mut Job<'_>) -> Result<(String, Vec<String>, Handover)> {
        let (ir, files) = self.run(job, self.host_command(), "host", &["-MD", "-MF"])?;
        let renaming = Renaming::for_host_ir(&ir, &self.library.id_of(&self.source.path));
        let renaming = renaming.and_folder(&job.places().out_dir.to_string_lossy(), OUT_DIR_ALIAS);
        let regions = job.scratch("regions.bc");
        job.write(&regions, host_info::bitcode(&ir))?;
        Ok((ir, files, Handover { renaming, regions }))
    }

    fn stable(&self, job: &Job<'_>, ir: &str, handover: &Handover) -> String {
        handover.renaming.apply(
            ir,
            &self
                .source
                .path
                .replacen(&*job.places().out_dir.to_string_lossy(), OUT_DIR_ALIAS, 1),
        )
    }

    fn compile_for_host(&self, job: &mut Job<'_>) -> Result<()> {
        let (ir, files, handover) = self.run_for_host(job)?;
        let ir = self.stable(job, &ir, &handover);
        *self.handover.lock().unwrap_or_else(PoisonError::into_inner) = Some(handover);
        job.write(&self.summary, Summary::of_host_ir(&ir).to_text())?;
        driver::save(job, &self.files_read, &files)?;
        job.write(&self.host_ir, ir)
    }

    fn compile_for_device(&self, job: &mut Job<'_>, arch: Arch, output: &File) -> Result<()> {
        let handover = match &mut *self.handover.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(handover) => handover.clone(),
            // The host's IR came from the cache.
            empty => empty
                .insert(job.quietly(|job| self.run_for_host(job))?.2)
                .clone(),
        };
        let command = (self.library.tool(Tool::Clang).in_package())
            .args(driver::load(
                job,
                &device_command_file(self.source.language, arch),
            )?)
            .arg("-main-file-name")
            .arg(
                Path::new(&self.source.path)
                    .file_name()
                    .unwrap_or_default()
                    .display(),
            )
            .arg("-fopenmp-host-ir-file-path")
            .arg(job.path(&handover.regions).display())
            .arg(&self.source.path);
        let (ir, _) = self.run(
            job,
            command,
            "device",
            &["-sys-header-deps", "-dependency-file"],
        )?;
        let ir = self.stable(job, &ir, &handover);
        if let Some(kernel) = first_missing(
            Summary::parse(&job.read_text(&self.summary)?).kernels(),
            &ir,
        ) {
            return Err(Diagnostic::new(format!("the host has {}, and the device has not", names::describe(kernel)))
                .help("every side must see every region: check for an `#if` around it that depends on the target, or on a flag that one side lacks"));
        }
        job.write(output, ir)
    }
}

/// The first of `names` that the module does not define for others to find.
pub(super) fn first_missing<'n>(
    names: impl IntoIterator<Item = &'n String>,
    ir: &str,
) -> Option<&'n String> {
    let symbols = symbols::all(ir);
    let defined: HashSet<&str> = symbols
        .iter()
        .filter(|symbol| symbol.is_defined && !symbol.is_local())
        .map(|symbol| &*symbol.name)
        .collect();
    names
        .into_iter()
        .find(|name| !defined.contains(name.as_str()))
}
