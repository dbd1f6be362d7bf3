//! Links one version of the `cpu` image.

use crate::engine::{File, Input, Invocation, Job, Output, Plan, inputs, value};
use crate::pipeline::backend::{Checks, Device};
use crate::pipeline::driver;
use crate::resolve::Language;
use crate::resolve::cpu_versions::CpuVersion;
use offload_toolchain::{Result, Tool};

/// `arguments` is from [`plan_arguments`]. With `is_thin`, the objects are bitcode.
pub(super) fn plan(
    plan: &mut Plan,
    (device, version): (&Device<'_>, CpuVersion),
    arguments: &File,
    objects: &[File],
    is_thin: bool,
) {
    let image = device.file_of(version, "image");
    let level = version.level.map(|level| format!("-{}", level.name));
    let link = Link {
        lld: (device.last_tool(Tool::Lld).writing(&image)).arg("--threads=1"),
        arguments: arguments.input(),
        objects: inputs(objects),
        thin_options: is_thin.then(|| thin_options(device, version)),
        thin_cache: format!("thinlto{}", level.unwrap_or_default()),
        image: image.output(),
        checks: Checks::new(device),
    };
    (device.step(plan, "link").wide(is_thin)).call(link, Link::run);
}

/// The driver knows where the C and C++ libraries and their start files are.
pub(super) fn plan_arguments(plan: &mut Plan, device: &Device<'_>) -> File {
    let (library, arguments) = (device.library, device.file("link.args"));
    let (llvm, flags) = (
        &library.context.llvm,
        library.whole_flags(Language::Cxx, Some(device.arch.backend())),
    );
    let prefixes = [
        "--target=",
        "-stdlib=",
        "--sysroot",
        "--gcc-",
        "-rtlib=",
        "-fprofile-instr-generate",
    ];
    let for_linking = flags
        .args
        .iter()
        .filter(|arg| prefixes.iter().any(|prefix| arg.starts_with(prefix)));
    let question = (library.tool(Tool::Clang).args(for_linking))
        .args(["--driver-mode=g++", "-shared", &format!("--ld-path={}", llvm.tool(Tool::Lld).display()), driver::PLACEHOLDER])
        // The runtime loads images into one namespace, where each must keep to its own code.
        .arg("-Wl,-Bsymbolic,--no-undefined,--undefined-version,--as-needed,--gc-sections,--build-id=none")
        // libomp has stubs for some of libomptarget's functions, so it comes second.
        .args([&llvm.libomptarget, &llvm.libomp].map(|path| path.display().to_string()))
        .arg("-latomic");
    let step = device.step(plan, "ask clang how to link");
    step.call((question, arguments.output()), |(question, answer), job| {
        let mut args = driver::last_command(job, question)?;
        driver::remove_option(&mut args, "-o");
        job.store_words(answer, &args)
    });
    arguments
}

/// lld's options for ThinLTO: those for its cache, and those that its own keys leave out.
fn thin_options(device: &Device<'_>, version: CpuVersion) -> (Vec<String>, Vec<String>) {
    let flags = device.flags();
    let level = if matches!(flags.level.as_str(), "s" | "z") {
        "2"
    } else {
        &flags.level
    };
    let kept_files = 2 * device.modules.len() + 8;
    let own = vec![
        // Each module was verified as it became bitcode.
        "--disable-verify".to_owned(),
        format!("--lto-O{level}"),
        format!("--lto-CGO{level}"),
        format!("--thinlto-cache-policy=prune_interval=0s:cache_size_files={kept_files}"),
    ];
    let library = device.library;
    let processor = (version.level.map(|level| level.name)).or(library.cpu_versions.base);
    // With several versions `fmuladd` is two instructions, which must not keep a function from being inlined.
    let for_llvm = (processor
        .map(|_| "-import-instr-limit=200".to_owned())
        .into_iter())
    .chain(flags.llvm_options().map(String::from))
    .chain(processor.map(|name| format!("-mcpu={name}")))
    .chain(
        (version.has_vector_math)
            .then(|| format!("-vector-library={}", library.context.llvm.libmvec())),
    );
    let for_llvm = for_llvm.flat_map(|option| ["-mllvm".to_owned(), option]);
    (own, for_llvm.collect())
}

value! {
    struct Link {
        lld: Invocation,
        /// What the driver would give lld.
        arguments: Input,
        objects: Vec<Input>,
        thin_options: Option<(Vec<String>, Vec<String>)>,
        thin_cache: String,
        image: Output,
        checks: Checks,
    }
}

/// A machine with only a C compiler lacks these, and most images use neither.
fn without_absent_libraries(job: &Job<'_>, mut args: Vec<String>) -> Vec<String> {
    for name in ["stdc++", "atomic"] {
        if !job.has_library(args.iter().filter_map(|arg| arg.strip_prefix("-L")), name) {
            args.retain(|arg| arg.strip_prefix("-l") != Some(name));
        }
    }
    args
}

impl Link {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        // With only the entries exported, everything else can be inlined and dropped.
        let (script, entries) = (job.scratch("exports"), self.checks.entries(job)?);
        let names = String::from_iter(
            entries
                .iter()
                .map(String::as_str)
                .chain([super::ANCHOR])
                .map(|name| format!("  global: \"{name}\";\n")),
        );
        job.write(&script, format!("{{\n{names}  local: *;\n}};\n"))?;
        let mut lld = self
            .lld
            .clone()
            .arg(format!("--version-script={}", *script));
        for arg in without_absent_libraries(job, job.load_words(&self.arguments)?) {
            lld = if arg == driver::PLACEHOLDER {
                lld.args(&self.objects)
            } else {
                lld.arg(arg)
            };
        }
        match &self.thin_options {
            Some((own, for_llvm)) => {
                job.with_tool_cache(&self.thin_cache, &for_llvm.join(" "), |job, cache| {
                    let cache = [
                        format!("--thinlto-jobs={}", job.width()),
                        format!("--thinlto-cache-dir={cache}"),
                    ];
                    self.checks
                        .link(job, lld.args(own).args(cache).args(for_llvm))
                })?
            }
            None => self.checks.link(job, lld)?,
        }
        self.checks.image(job, &self.image)
    }
}
