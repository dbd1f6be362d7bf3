//! From each source to its IR for the host and for every architecture, with stable names.

mod advice;
mod constants;
mod edits;
pub(super) mod eigen;
mod templates;

use super::bindings::Reader;
use super::host::HostModule;
use super::{Module, Parts, backend, bindings, driver};
use crate::engine::{Arg, File, Input, Invocation, Job, Memo, Output, Plan, inputs, value};
use crate::ir::names::{self, Renaming};
use crate::ir::summary::Summary;
use crate::ir::{catchers, coverage, host_info, loop_variables, symbols};
use crate::resolve::{
    FlagSet, Goal, INCLUDE_DIR, Language, Library, OUT_DIR_ALIAS, Source, Target,
};
use offload_toolchain::{Arch, Diagnostic, Result, Tool};
use std::collections::BTreeSet;
use std::sync::Arc;

/// IR as the front end leaves it, which passes can act on at any optimisation level.
const UNOPTIMISED_IR: [&str; 6] = [
    "-S",
    "-emit-llvm",
    "-Xclang",
    "-disable-llvm-passes",
    "-Xclang",
    "-disable-O0-optnone",
];

const BARE_KERNEL: &str = "device/bare_kernel.h";

/// Our own headers, by their names in [`INCLUDE_DIR`].
const HEADERS: [(&str, &str); 4] = [
    ("offload.h", include_str!("../../../include/offload.h")),
    (
        BARE_KERNEL,
        include_str!("../../../include/device/bare_kernel.h"),
    ),
    (
        "device/complex_cmath.h",
        include_str!("../../../include/device/complex_cmath.h"),
    ),
    (
        "device/features.h",
        include_str!("../../../include/device/features.h"),
    ),
];

value! {
    /// What every compile of one source needs.
    struct FrontEnd {
        source: Arg,
        /// The number in the names of its kernels.
        id: String,
        is_cxx: bool,
        host_command: Invocation,
        reader: Arc<Reader>,
        header_names: String,
        /// It holds inodes, so it is never cached.
        regions: Memo<HostRegions>,
    }
}

/// What a device's compile needs of the host's.
#[derive(Clone)]
struct HostRegions {
    renaming: Renaming,
    table: Output,
    /// The text that follows the source's own, and the front end's options that put it there.
    instances: String,
    options: Vec<String>,
}

value! {
    struct CompileForHost {
        front_end: Arc<FrontEnd>,
        /// The source, and the headers that the build makes.
        files: Vec<Input>,
        ir: Output,
        summary: Output,
        files_read: Output,
    }
}

value! {
    struct CompileForDevice {
        front_end: Arc<FrontEnd>,
        clang: Invocation,
        /// What the driver would give the front end.
        arguments: Input,
        host_ir: Input,
        summary: Input,
        is_gpu: bool,
        /// Whether its flags may give a macro another value than the host's do.
        has_own_flags: bool,
        /// Whether they set one themselves.
        has_own_macros: bool,
        ir: Output,
    }
}

pub(super) fn plan_headers(plan: &mut Plan, parts: &mut Parts) {
    for (name, text) in HEADERS {
        let header = File::built(format!("{INCLUDE_DIR}/{name}"));
        let step = plan.step(format!("write {name}"));
        step.call((header.output(), text), |(to, text), job| {
            job.write(to, text)
        });
        parts.headers.push(header);
    }
}

/// `marks` are the interfaces of the headers of marks.
pub(super) fn plan(plan: &mut Plan, library: &Library<'_>, marks: &[File], parts: &mut Parts) {
    let targets = if library.goal == Goal::Archive {
        &library.targets[..]
    } else {
        &[]
    };
    let loops = parts.loops.clone().map(|file| {
        let path = library
            .context
            .places
            .file(library.work_dir().join(file.as_str()));
        (Source::new(path.mention(), Language::C.into()), file)
    });
    let sources = library.sources.iter().chain(loops.iter().map(|it| &it.0));
    for set in BTreeSet::from_iter(sources.map(|source| source.flags)) {
        for target in targets {
            plan_device_arguments(plan, library, set, target);
        }
    }
    for source in &library.sources {
        let file = library.context.places.file(&*source.path);
        plan_source(plan, library, (source, &file), targets, marks, parts);
    }
    if let Some((source, file)) = &loops {
        plan_source(plan, library, (source, file), targets, &[], parts);
    }
}

fn plan_source(
    plan: &mut Plan,
    library: &Library<'_>,
    (source, text): (&Source, &File),
    targets: &[Target],
    marks: &[File],
    parts: &mut Parts,
) {
    let (clang, folder) = (
        library.tool(Tool::Clang).in_package(),
        library.folder_of(&source.name),
    );
    let file = |name: &str| File::built(format!("{folder}/{name}"));
    let is_for_rust = parts.loops.as_ref() == Some(text);
    let module = |file: &File| Module {
        file: file.clone(),
        // The lines of those loops are the kernels' own.
        origin: match is_for_rust {
            true => "its Rust file".into(),
            false => source.path.clone(),
        },
        flags: Some(source.flags),
        serves_passes: source.serves_passes,
    };
    let [host_ir, summary, files_read, interface] =
        ["host.ll", "summary", "files-read", "interface"].map(file);
    let host_command = (clang.clone().args(library.parse_flags(source.flags)))
        .arg(format!(
            "-fopenmp-targets={}",
            library.context.llvm.host.triple
        ))
        .args(["--offload-host-only", "-Qunused-arguments"])
        .args(UNOPTIMISED_IR)
        .arg(&source.path);
    let front_end = Arc::new(FrontEnd {
        source: source.path.clone(),
        id: library.id_of(&source.name),
        is_cxx: source.flags.language != Language::C,
        host_command,
        reader: Arc::new(Reader::new(library, source, marks)),
        header_names: library.header_names.clone(),
        regions: Memo::new(),
    });
    let compile = CompileForHost {
        front_end: Arc::clone(&front_end),
        files: inputs(parts.headers.iter().chain([text])),
        ir: host_ir.output(),
        summary: summary.output(),
        files_read: files_read.output(),
    };
    plan.step(format!("compile {}", source.path))
        .call(compile, CompileForHost::run);
    let flags = |side| {
        library
            .flags(source.flags, side)
            .args
            .iter()
            .map(|flag| &**flag)
    };
    let macros = |side| flags(side).filter(|it| it.starts_with("-D") || it.starts_with("-U"));
    for arch in targets.iter().map(|target| target.arch) {
        let ir = file(&format!("{arch}.ll"));
        let compile = CompileForDevice {
            front_end: Arc::clone(&front_end),
            clang: clang.clone(),
            arguments: device_arguments(source.flags, arch).input(),
            host_ir: host_ir.input(),
            summary: summary.input(),
            is_gpu: arch.is_gpu(),
            has_own_flags: flags(Some(arch.backend())).ne(flags(None)),
            has_own_macros: macros(Some(arch.backend())).ne(macros(None)),
            ir: ir.output(),
        };
        plan.step(format!("compile {} for {arch}", source.path))
            .arch(arch)
            .call(compile, CompileForDevice::run);
        parts
            .device_modules
            .entry(arch)
            .or_default()
            .push(module(&ir));
    }
    // Rust gives its kernels' interface itself.
    if !is_for_rust {
        let files = [&summary, &files_read, &interface];
        bindings::plan_scan(plan, library, &front_end.reader, files);
        parts.interfaces.push(interface);
    }
    parts.summaries.push(summary.clone());
    parts.host_modules.push(HostModule {
        ir: module(&host_ir),
        summary,
    });
}

fn device_arguments(set: FlagSet, arch: Arch) -> File {
    let (language, project) = (set.language.name(), set.project);
    File::built(format!("{arch}/{language}-{project}-front-end.args"))
}

/// Left to itself, the driver would run the host's front end again for every architecture.
fn plan_device_arguments(plan: &mut Plan, library: &Library<'_>, set: FlagSet, target: &Target) {
    let arch = target.arch;
    let flags = library.flags(set, Some(arch.backend()));
    // At -O0 every function is `noinline`. A GPU needs inlining, and passes should see one kind of IR.
    let is_raised = (arch.is_gpu() || library.has_passes(Some(arch))) && !flags.is_optimised();
    let question = (library.tool(Tool::Clang).in_package().args(&flags.args))
        .arg(if is_raised {
            "-O2".to_owned()
        } else {
            flags.level_flag()
        })
        .args(UNOPTIMISED_IR)
        .args(backend::of(target).driver_flags(arch, flags, &library.context.llvm))
        .args([
            "--offload-device-only",
            "-x",
            set.language.name(),
            driver::PLACEHOLDER,
            "-o",
            "-",
        ]);
    let step = plan
        .step(format!("ask clang how to compile for {arch}"))
        .arch(arch);
    step.call(
        (question, device_arguments(set, arch).output()),
        |(question, answer), job| {
            let mut args = driver::last_command(job, question).map_err(advice::for_gpu)?;
            for option in [
                "-o",
                "-main-file-name",
                "-fopenmp-host-ir-file-path",
                "-dependency-file",
                "-MT",
                // It would write an empty record into the package's folder.
                "-opt-record-file",
            ] {
                driver::remove_option(&mut args, option);
            }
            // The driver must not look for GPU libraries. The front end would take the same flag to
            // mean that no device runtime follows, and drop what `-fopenmp-assume-*` tells that runtime.
            args.retain(|arg| {
                ![driver::PLACEHOLDER, "-nogpulib", "--no-offloadlib"].contains(&arg.as_str())
            });
            job.store_words(answer, &args)
        },
    );
}

/// Runs a front end, reports what it read, and returns its IR and that list.
fn emit_ir(
    job: &mut Job<'_>,
    command: Invocation,
    side: &str,
    rule_options: [&str; 2],
) -> Result<(String, Vec<String>)> {
    let [ir, rule] = ["ll", "d"].map(|ending| job.scratch(&format!("{side}.{ending}")));
    let command = command
        .args(["-MT", "ir"])
        .args(rule_options)
        .arg(job.absolute(&rule));
    job.run(&command.arg("-o").arg(job.absolute(&ir)))?;
    Ok((job.read_text(&ir)?, job.depend_on_rule(&rule)?))
}

/// Clang 19 crashes on the debug information of a variable-length array in an AMD region. With only
/// lines, the code gets as far as the error that names the array.
fn emit_device_ir(job: &mut Job<'_>, command: &Invocation) -> Result<String> {
    let mut emit = |command| {
        emit_ir(
            job,
            command,
            "device",
            ["-sys-header-deps", "-dependency-file"],
        )
    };
    let has_variables = (command.args.iter())
        .any(|it| it.starts_with("-debug-info-kind=") && !it.contains("=line-"));
    match emit(command.clone()) {
        Err(error) if has_variables && error.message.contains(" crashed ") => {
            let (ir, _) = emit(command.clone().arg("-debug-info-kind=line-tables-only"))?;
            job.tell("clang crashes on the debug information of a device's variables, so a debugger will see only lines in this source\nhelp: a later LLVM may have them");
            Ok(ir)
        }
        result => result.map(|(ir, _)| ir),
    }
}

/// What a front end's preprocessor prints with these options.
fn preprocess(job: &mut Job<'_>, front_end: &Invocation, options: &[&str]) -> Result<String> {
    let (text, command) = (job.scratch("i"), front_end.clone().args(options.to_vec()));
    job.run(&command.args(["-E", "-w", "-o"]).arg(job.absolute(&text)))?;
    job.read_text(&text)
}

impl FrontEnd {
    fn run_for_host(&self, job: &mut Job<'_>) -> Result<(String, Vec<String>, HostRegions)> {
        let find = |job: &Job<'_>, files: &[String]| match self.is_cxx {
            true => self.reader.instances(job, files),
            false => Ok(None),
        };
        let compile = |job: &mut Job<'_>, instances: &str| {
            let options = templates::options(job, &self.source, instances)?;
            let command = self.host_command(&options);
            let (ir, files) = emit_ir(job, command.clone(), "host", ["-MD", "-MF"])
                .map_err(|error| advice::for_host(job, &command, error))?;
            Ok((ir, files, options))
        };
        let mut instances = find(job, &[self.source.to_string()])?;
        let mut compiled = compile(job, instances.as_deref().unwrap_or_default())?;
        if instances.is_none() {
            // Only a compile shows which headers it has.
            instances = find(job, &compiled.1)?;
            if let Some(text) = instances.as_deref().filter(|it| !it.is_empty()) {
                compiled = compile(job, text)?;
            }
        }
        let (ir, files, options) = compiled;
        let out_dir = job.places().out_dir.to_string_lossy();
        let renaming = Renaming::for_host_ir(&ir, &self.id).and_folder(&out_dir, OUT_DIR_ALIAS);
        let table = job.scratch("regions.bc");
        job.write(&table, host_info::bitcode(&ir))?;
        let regions = HostRegions {
            renaming,
            table,
            instances: instances.unwrap_or_default(),
            options,
        };
        Ok((ir, files, regions))
    }

    /// `options` are for the front end itself, not for its driver.
    fn host_command(&self, options: &[String]) -> Invocation {
        (self.host_command.clone()).args(options.iter().flat_map(|it| ["-Xclang", it]))
    }

    fn stable(&self, job: &Job<'_>, ir: &str, regions: &HostRegions) -> String {
        let ir = regions.renaming.apply(ir, &self.shown(job));
        loop_variables::reveal(coverage::rename(ir))
    }

    /// The source's path as it is in every checkout.
    fn shown(&self, job: &Job<'_>) -> String {
        let out_dir = job.places().out_dir.to_string_lossy();
        self.source.replacen(&*out_dir, OUT_DIR_ALIAS, 1)
    }
}

impl CompileForHost {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        let (ir, files, regions) = self.front_end.run_for_host(job)?;
        let ir = self.front_end.stable(job, &ir, &regions);
        let mut compiled = bindings::facts(job, &self.front_end.reader, &ir, &files)?;
        (compiled.has_catchers, compiled.instances) =
            (self.front_end.is_cxx, regions.instances.clone());
        *self.front_end.regions.lock() = Some(regions);
        let summary = Summary {
            compiled,
            origin: self.front_end.shown(job),
            ..Summary::of_host_ir(&ir)
        };
        job.store(&self.summary, &summary)?;
        job.store_words(&self.files_read, &files)?;
        let mut ir = edits::for_libomp(ir);
        if summary.compiled.has_catchers {
            ir = catchers::add(ir, &summary.compiled.reaches);
        }
        job.write(&self.ir, ir)
    }
}

impl CompileForDevice {
    /// The flags that only a source with these contents needs.
    fn flags_for_contents(&self, job: &mut Job<'_>, summary: &Summary) -> Result<Vec<String>> {
        let mut flags = Vec::new();
        if summary.compiled.includes_eigen && self.has_own_flags {
            let macros = preprocess(job, &self.front_end.host_command, &["-dM"])?;
            flags = eigen::flags(&macros, self.is_gpu);
        }
        if summary.compiled.has_bare_kernels && !self.is_gpu {
            let header = File::built(format!("{INCLUDE_DIR}/{BARE_KERNEL}"));
            flags.extend(["-include".to_owned(), job.absolute(&header)]);
        }
        Ok(flags)
    }

    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        let front_end = &*self.front_end;
        let regions = match &mut *front_end.regions.lock() {
            Some(regions) => regions.clone(),
            // The host's IR came from the cache.
            empty => empty
                .insert(job.quietly(|job| front_end.run_for_host(job))?.2)
                .clone(),
        };
        let summary: Summary = job.load(&self.summary)?;
        let command = (self.clang.clone().args(job.load_words(&self.arguments)?))
            .args(self.flags_for_contents(job, &summary)?)
            .args(regions.options.clone())
            .args([
                "-main-file-name",
                front_end.source.rsplit('/').next().unwrap_or_default(),
            ])
            .args([
                "-fopenmp-host-ir-file-path",
                &job.absolute(&regions.table),
                &front_end.source,
            ]);
        let ir = emit_device_ir(job, &command).map_err(advice::for_gpu)?;
        let ir = front_end.stable(job, &ir, &regions);
        let macros_differ = self.has_own_macros || summary.compiled.tests_the_target;
        let host_command = front_end.host_command(&regions.options);
        let front_ends = macros_differ.then_some([&host_command, &command]);
        let host_ir = job.read_text(&self.host_ir)?;
        let ir = constants::supply(job, ir, &host_ir, self.is_gpu, front_ends)?;
        if let Some(kernel) = symbols::first_missing(summary.kernels(), &ir) {
            return Err(Diagnostic::new(format!("the host has {}, and the device has not", names::describe(kernel)))
                .help("every side must see every region: check for an `#if` around it that depends on the target, or on a flag that one side lacks"));
        }
        // A GPU has its own headers and `long double`, so any source may read differently there.
        let may_differ = self.is_gpu || self.has_own_flags || summary.compiled.tests_the_target;
        if summary.compiled.has_marks && may_differ {
            front_end.reader.compare_with(job, command, &summary)?;
        }
        job.write(
            &self.ir,
            if self.is_gpu {
                edits::for_gpu(ir)
            } else {
                edits::for_libomp(ir)
            },
        )
    }
}
