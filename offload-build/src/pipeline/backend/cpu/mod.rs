//! The host-offload device, whose image is a shared library.

mod link;
mod prepare;
mod thin;

pub(in crate::pipeline) use prepare::ANCHOR;

use super::{Backend, Device, gpu_only, sanitized};
use crate::engine::{File, Invocation, Plan};
use crate::pipeline::passes::When;
use crate::pipeline::{export, host, rust};
use crate::resolve::cpu_versions::CpuVersion;
use crate::resolve::{Flags, Library};
use offload_toolchain::{Arch, Llvm, Tool};

pub(super) struct Cpu;

/// IR that only the code generator still has to see.
struct Compilation {
    task: String,
    ir: File,
    clang: Invocation,
    /// Its level of optimisation, if no flag adds to clang's passes, so that `opt` can stand in.
    plain_level: Option<String>,
    /// That of the plain version.
    object: File,
}

impl Backend for Cpu {
    fn driver_flags(&self, _: Arch, _: &Flags, llvm: &Llvm) -> Vec<String> {
        vec![format!("-fopenmp-targets={}", llvm.host.triple)]
    }

    fn plan_image(&self, plan: &mut Plan, device: &Device<'_>) {
        let (library, flags) = (device.library, device.flags());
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
        let compilations = match is_one_module {
            true => vec![plan_one_module(plan, device)],
            false if sanitizer.is_some() => Vec::new(),
            false => plan_each_module(plan, device),
        };
        if is_thin {
            compilations
                .iter()
                .for_each(|it| it.plan_thin(plan, library));
        }
        let arguments = link::plan_arguments(plan, device);
        for version in library.cpu_versions.all() {
            let mut objects = Vec::from_iter(device.objects.iter().map(|it| it.file.clone()));
            for compilation in &compilations {
                objects.push(match is_thin {
                    true => compilation.object.clone(),
                    false => compilation.plan_version(plan, device, version),
                });
            }
            let (bitcode, object) = rust::for_version(library, version);
            if let Some(opt) = rust_reader.clone().filter(|_| is_thin) {
                let thin = device.file_of(version, "rust.o");
                let opt = opt.arg("--thinlto-bc").arg(bitcode.input());
                (device.step(plan, "prepare the Rust of")).run(opt.writing(&thin));
                objects.push(thin);
            } else if device.late_rust().is_some() {
                objects.push(object);
            }
            if version.level.is_none() {
                export::plan_objects(plan, device, &objects);
            }
            if let Some(sanitizer) = sanitizer {
                objects = sanitized::plan(plan, device, sanitizer, is_one_module);
            }
            link::plan(plan, (device, version), &arguments, &objects, is_thin);
        }
    }
}

/// The user's passes see all of the library, and see it once.
fn plan_one_module(plan: &mut Plan, device: &Device<'_>) -> Compilation {
    let (library, passes, flags) = (device.library, device.passes(), device.flags());
    let linked = device.plan_link(plan);
    let ir = passes.plan(plan, &linked, When::Early);
    export::plan_share(plan, device, &ir);
    let ir = prepare::plan(plan, device, &ir);
    let plain = version_flags(library, library.cpu_versions.plain);
    let clang = host::code_generator(library, flags).args(plain);
    let files = [&ir, &host::optimised(&linked)];
    let (ir, clang) = host::plan_optimisation(plan, &passes, files, (clang, flags));
    if flags.explains {
        let assemble = clang.clone().arg("-S").arg(ir.input());
        (device.step(plan, "generate code for")).run(assemble.writing(&device.file("device.s")));
    }
    Compilation {
        task: format!("generate code for {}", passes.origin),
        ir,
        clang,
        plain_level: None,
        object: linked.with_ending("o"),
    }
}

fn plan_each_module(plan: &mut Plan, device: &Device<'_>) -> Vec<Compilation> {
    let library = device.library;
    Vec::from_iter(device.modules.iter().map(|module| {
        let own = (module.flags).map(|set| library.flags(set, Some(device.arch.backend())));
        let flags = own.unwrap_or(device.flags());
        Compilation {
            task: format!("generate code for {} for cpu", module.origin),
            ir: prepare::plan(plan, device, &module.file),
            clang: host::code_generator(library, flags),
            plain_level: flags.only_shape_the_ir().then(|| flags.level.clone()),
            object: module.file.with_ending("o"),
        }
    }))
}

fn version_flags(library: &Library<'_>, version: CpuVersion) -> Vec<String> {
    let cpu_flag = library.context.llvm.host.cpu_flag;
    let level = version
        .level
        .map(|level| format!("{cpu_flag}{}", level.name));
    let vector_math = (version.has_vector_math).then(|| "-fveclib=libmvec".to_owned());
    Vec::from_iter(level.into_iter().chain(vector_math))
}

impl Compilation {
    fn plan(&self, plan: &mut Plan, flags: &[String], object: &File) {
        let clang = self.clang.clone().args(flags).arg("-c");
        (plan.step(&self.task).arch(Arch::CPU)).run(clang.arg(self.ir.input()).writing(object));
    }

    /// The link generates the code, so this bitcode serves every version.
    fn plan_thin(&self, plan: &mut Plan, library: &Library<'_>) {
        match &self.plain_level {
            Some(level) => thin::plan(
                plan.step(&self.task),
                library,
                level,
                [&self.ir, &self.object],
            ),
            None => self.plan(plan, &["-flto=thin".to_owned()], &self.object),
        }
    }

    fn plan_version(&self, plan: &mut Plan, device: &Device<'_>, version: CpuVersion) -> File {
        let object = match version.level {
            Some(level) => self.object.with_ending(&format!("{}.o", level.name)),
            None => self.object.clone(),
        };
        self.plan(plan, &version_flags(device.library, version), &object);
        object
    }
}
