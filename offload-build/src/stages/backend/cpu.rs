//! The host-offload device, whose image is a shared library.

use super::super::{driver, host};
use super::{Device, rust, undefined};
use crate::exec::Job;
use crate::plan::{File, Invocation, Plan};
use offload_toolchain::{Result, Tool};

pub(super) fn plan<'a>(plan: &mut Plan<'a>, device: Device<'a>, image: File) {
    let (subject, flags) = (device.subject(), device.flags());
    let is_changed =
        subject.has_passes(false) || subject.has_passes(true) || !device.plugins.is_empty();
    let is_one_module =
        (is_changed || device.has_outlet() || flags.explains) && !device.modules.is_empty();
    let can_inline_rust = device.rust.as_ref().is_some_and(|rust| rust.reader.is_ok());
    // ThinLTO inlines across files, and after an edit recompiles only what the edit reaches.
    let is_thin =
        !is_one_module && flags.is_optimised() && (device.modules.len() > 1 || can_inline_rust);
    let mut objects = Vec::from_iter(device.objects.iter().map(|object| object.file.clone()));
    if is_one_module {
        let linked = device.plan_link(plan);
        objects.push(host::plan_object(plan, &subject, &linked, flags));
        device.plan_share(plan, &subject.after_passes(&linked, false));
    } else {
        for module in &device.modules {
            let object = module.file.with_ending("o");
            let clang =
                host::code_generator(device.library, flags).args(is_thin.then_some("-flto=thin"));
            let step = plan
                .step(format!("generate code for {} for cpu", module.origin))
                .arch(device.target.arch);
            step.reads([&module.file])
                .writes([&object])
                .run(clang.args(["-c", &module.file.0, "-o", &object.0]));
            objects.push(object);
        }
    }
    objects.extend(device.rust.as_ref().map(|code| {
        if is_thin && can_inline_rust {
            rust::plan_thin(plan, &device, code)
        } else {
            code.object.clone()
        }
    }));

    device.plan_export_objects(plan, &objects);
    let command = plan_link_command(plan, &device);
    let step = device
        .step(plan, "link")
        .wide(is_thin)
        .reads(&objects)
        .reads([&command, &device.summary])
        .writes([&image]);
    step.key(flags.without_preprocessor())
        .key([&flags.level])
        .key(device.last_tools_key())
        .call(move |job| {
            let mut lld = device
                .last_tool(Tool::Lld)
                .args(["-o", &image.0, "--threads=1"])
                .arg(exports(job, &device)?);
            for arg in driver::load(job, &command)? {
                lld = if arg == driver::PLACEHOLDER {
                    lld.args(&objects)
                } else {
                    lld.arg(arg)
                };
            }
            if is_thin {
                // lld's keys leave out `-mllvm`.
                let options = Vec::from_iter(flags.llvm_options()).join(" ");
                job.with_tool_cache("thinlto", &options, |job, cache| {
                    undefined::link(job, &device, &thin_lto(lld, &device, cache, job.width()))
                })?;
            } else {
                undefined::link(job, &device, &lld)?;
            }
            device.check_image(job, &image)
        });
}

/// The driver knows where the C and C++ libraries and their start files are.
fn plan_link_command<'a>(plan: &mut Plan<'a>, device: &Device<'a>) -> File {
    let (llvm, command) = (&device.library.context.llvm, device.file("link.args"));
    let is_for_linking = |arg: &&String| {
        ["--target=", "-stdlib=", "--sysroot", "--gcc-", "-rtlib="]
            .iter()
            .any(|prefix| arg.starts_with(prefix))
    };
    let flags = device.library.flags(
        crate::sources::Language::Cxx,
        Some(device.target.arch.backend()),
    );
    let question = (device.library.tool(Tool::Clang).args(flags.args.iter().filter(is_for_linking)))
        .args(["--driver-mode=g++", "-shared", &format!("--ld-path={}", llvm.tool(Tool::Lld).display()), driver::PLACEHOLDER])
        // The runtime loads images into one namespace, where each must keep to its own code.
        .arg("-Wl,-Bsymbolic,--no-undefined,--undefined-version,--as-needed,--gc-sections,--build-id=none")
        // libomp has stubs for some of libomptarget's functions, so it comes second.
        .args([llvm.libomptarget.display(), llvm.libomp.display()])
        .arg("-latomic");
    let output = command.clone();
    device
        .step(plan, "ask clang how to link")
        .writes([&command])
        .key(&question.args)
        .call(move |job| {
            let mut args = driver::last_command(job, &question)?;
            driver::remove_option(&mut args, "-o");
            driver::save(job, &output, &args)
        });
    command
}

/// With only the entries exported, everything else can be inlined and dropped.
fn exports(job: &Job<'_>, device: &Device<'_>) -> Result<String> {
    let script = job.scratch("exports");
    let names = String::from_iter(
        device
            .entries(job)?
            .entries
            .iter()
            .map(|name| format!("  global: \"{name}\";\n")),
    );
    job.write(&script, format!("{{\n{names}  local: *;\n}};\n"))?;
    Ok(format!("--version-script={script}"))
}

fn thin_lto(lld: Invocation, device: &Device<'_>, cache: &File, jobs: usize) -> Invocation {
    let flags = device.flags();
    let level = if matches!(flags.level.as_str(), "s" | "z") {
        "2"
    } else {
        &flags.level
    };
    let kept_files = 2 * device.modules.len() + 8;
    lld.args([
        format!("--lto-O{level}"),
        format!("--lto-CGO{level}"),
        format!("--thinlto-jobs={jobs}"),
        format!("--thinlto-cache-dir={cache}"),
    ])
    .arg(format!(
        "--thinlto-cache-policy=prune_interval=0s:cache_size_files={kept_files}"
    ))
    .args(flags.llvm_options().flat_map(|option| ["-mllvm", option]))
}
