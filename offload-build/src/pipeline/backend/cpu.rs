//! The host-offload device, whose image is a shared library.

use super::{Backend, Checks, Device, gpu_only, sanitized};
use crate::engine::{File, Input, Invocation, Job, Output, Plan, inputs, value};
use crate::pipeline::passes::When;
use crate::pipeline::{driver, export, host, rust};
use crate::resolve::{Flags, Language};
use offload_toolchain::{Arch, Llvm, Result, Tool};

pub(super) struct Cpu;

impl Backend for Cpu {
    fn driver_flags(&self, _: Arch, _: &Flags, llvm: &Llvm) -> Vec<String> {
        vec![format!("-fopenmp-targets={}", llvm.host.triple)]
    }

    fn plan_image(&self, plan: &mut Plan, device: &Device<'_>) {
        let (library, passes, flags) = (device.library, device.passes(), device.flags());
        let is_changed = library.has_passes(Some(device.arch)) || !library.plugins.is_empty();
        let leaves = library.settings.share.is_some() || library.settings.export.is_some();
        let is_one_module = (is_changed || leaves || flags.explains) && !device.modules.is_empty();
        let rust_reader = device
            .late_rust()
            .and_then(|rust| rust.reader(Tool::Opt).ok());
        gpu_only::plan(plan, device);
        let sanitizer = sanitized::choose(plan, device);
        // ThinLTO inlines across files, and after an edit recompiles only what the edit reaches.
        let is_thin = !is_one_module
            && sanitizer.is_none()
            && flags.is_optimised()
            && (device.modules.len() > 1 || rust_reader.is_some());
        let mut objects = Vec::from_iter(device.objects.iter().map(|object| object.file.clone()));
        if is_one_module {
            let linked = device.plan_link(plan);
            objects.push(host::plan_object(plan, &passes, &linked, flags));
            export::plan_share(plan, device, &passes.result(&linked, When::Early));
        } else if sanitizer.is_none() {
            for module in device.modules {
                let object = module.file.with_ending("o");
                let own = module
                    .flags
                    .map(|set| library.flags(set, Some(device.arch.backend())));
                let clang = host::code_generator(library, own.unwrap_or(flags))
                    .args(is_thin.then_some("-flto=thin"));
                let step = plan.step(format!("generate code for {} for cpu", module.origin));
                step.arch(device.arch)
                    .run(clang.arg("-c").arg(module.file.input()).writing(&object));
                objects.push(object);
            }
        }
        if let Some(opt) = rust_reader.filter(|_| is_thin) {
            let thin = device.file("rust.o");
            let opt = opt
                .arg("--thinlto-bc")
                .arg(rust::bitcode(device.arch).input());
            device
                .step(plan, "prepare the Rust of")
                .run(opt.writing(&thin));
            objects.push(thin);
        } else if device.late_rust().is_some() {
            objects.push(rust::object());
        }
        export::plan_objects(plan, device, &objects);
        if let Some(sanitizer) = sanitizer {
            objects = sanitized::plan(plan, device, sanitizer, is_one_module);
        }

        let link = Link {
            lld: device
                .last_tool(Tool::Lld)
                .writing(&device.image())
                .arg("--threads=1"),
            arguments: plan_link_arguments(plan, device).input(),
            objects: inputs(&objects),
            thin_options: is_thin.then(|| thin_options(device)),
            image: device.image().output(),
            checks: Checks::new(device),
        };
        device
            .step(plan, "link")
            .wide(is_thin)
            .call(link, Link::run);
    }
}

/// The driver knows where the C and C++ libraries and their start files are.
fn plan_link_arguments(plan: &mut Plan, device: &Device<'_>) -> File {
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
fn thin_options(device: &Device<'_>) -> (Vec<String>, Vec<String>) {
    let flags = device.flags();
    let level = if matches!(flags.level.as_str(), "s" | "z") {
        "2"
    } else {
        &flags.level
    };
    let kept_files = 2 * device.modules.len() + 8;
    let own = vec![
        format!("--lto-O{level}"),
        format!("--lto-CGO{level}"),
        format!("--thinlto-cache-policy=prune_interval=0s:cache_size_files={kept_files}"),
    ];
    (
        own,
        flags
            .llvm_options()
            .flat_map(|option| ["-mllvm", option])
            .map(String::from)
            .collect(),
    )
}

value! {
    struct Link {
        lld: Invocation,
        /// What the driver would give lld.
        arguments: Input,
        objects: Vec<Input>,
        thin_options: Option<(Vec<String>, Vec<String>)>,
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
                job.with_tool_cache("thinlto", &for_llvm.join(" "), |job, cache| {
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
