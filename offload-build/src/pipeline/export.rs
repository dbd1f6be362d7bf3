//! Code that leaves the library: a standard fat object for clang's own link step, and device IR for
//! dependent crates.

use super::backend::Device;
use super::host;
use super::imports::host_calls;
use super::registration::TRAMPOLINE_SECTION;
use crate::engine::{File, Input, Invocation, Job, Output, Plan, inputs, value};
use crate::resolve::Library;
use crate::resolve::imports::dependency;
use offload_image::binary::{self, ImageKind, OffloadBinary};
use offload_image::elf::Editor;
use offload_toolchain::{Arch, Diagnostic, Llvm, Result, Tool};
use std::sync::Arc;

/// The fat object in the library's folder. The user's copy is made from it.
pub(crate) const EXPORT: &str = "export.o";

/// Bitcode for a GPU, or an object for the host-offload device.
fn device_file(arch: Arch) -> File {
    File::built(format!("{arch}/export"))
}

/// `ir` is the whole library's text IR, before optimisation.
pub(super) fn plan_share(plan: &mut Plan, device: &Device<'_>, ir: &File) {
    if device.library.settings.share.is_some() {
        let files = (ir.input(), device.file(dependency::MODULE).output());
        device
            .step(plan, "share")
            .call(files, |(from, to), job| job.write(to, job.read(from)?));
    }
}

pub(super) fn plan_objects(plan: &mut Plan, device: &Device<'_>, objects: &[File]) {
    if device.library.settings.export.is_some() {
        let lld = host::joiner(device.library, &device_file(device.arch));
        device.step(plan, "export").run(lld.args(inputs(objects)));
    }
}

/// Clang links a GPU's math library when it compiles, so its link step expects none to be missing.
pub(super) fn plan_ir(plan: &mut Plan, device: &Device<'_>, ir: &File, math: &[File]) {
    if device.library.settings.export.is_some() {
        let link = (device.library.tool(Tool::Link))
            .args(["--suppress-warnings", "--only-needed", "--internalize"])
            .writing(&device_file(device.arch));
        device
            .step(plan, "export")
            .run(link.arg(ir.input()).args(inputs(math)));
    }
}

value! {
    struct Export {
        llvm: Arc<Llvm>,
        symbol_suffix: String,
        host: Input,
        devices: Vec<(Arch, Input)>,
        fat_object: Output,
    }
}

pub(super) fn plan(plan: &mut Plan, library: &Library<'_>, host_objects: &[File]) {
    if library.settings.export.is_none() {
        return;
    }
    let (host, task) = (
        File::built("host/export.o"),
        format!("export `{}`", library.name),
    );
    plan.step(&task)
        .run(host::joiner(library, &host).args(inputs(host_objects)));
    let export = Export {
        llvm: Arc::clone(&library.context.llvm),
        symbol_suffix: library.symbol_suffix(),
        host: host.input(),
        devices: library
            .archs()
            .map(|arch| (arch, device_file(arch).input()))
            .collect(),
        fat_object: File::built(EXPORT).output(),
    };
    plan.step(task).call(export, Export::run);
}

impl Export {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        let llvm = &self.llvm;
        // Under any other spelling, clang would leave this code out of the program's image.
        let answer = job.ask(&Invocation::new(&llvm.tool(Tool::Clang)).arg("-dumpmachine"))?;
        let own_triple = Some(answer.trim())
            .filter(|triple| llvm.host.is(triple))
            .unwrap_or(llvm.host.triple);

        let images = self
            .devices
            .iter()
            .map(|(arch, file)| Ok((arch, job.read(file)?)));
        let images = images.collect::<Result<Vec<_>>>()?;
        let binaries = images.iter().map(|(arch, image)| {
            let (kind, triple, label) = match arch.is_gpu() {
                true => (
                    ImageKind::Bitcode,
                    arch.backend().triple(&llvm.host),
                    arch.name(),
                ),
                false => (ImageKind::Object, own_triple, llvm.cpu_arch_label()),
            };
            let (producer, strings) = (binary::OPENMP, vec![("triple", triple), ("arch", label)]);
            OffloadBinary {
                kind,
                producer,
                strings,
                image,
            }
        });
        let fat = fat_object(
            &job.read(&self.host)?,
            &Vec::from_iter(binaries),
            &self.symbol_suffix,
        );
        let fat =
            fat.map_err(|error| Diagnostic::new(format!("cannot edit {}: {error}", *self.host)))?;
        job.write(&self.fat_object, fat)
    }
}

fn fat_object(
    host: &[u8],
    binaries: &[OffloadBinary<'_>],
    suffix: &str,
) -> offload_image::Result<Vec<u8>> {
    let mut editor = Editor::new(host)?;
    for thunk in editor
        .symbols()
        .iter()
        .filter(|symbol| symbol.section == TRAMPOLINE_SECTION)
    {
        editor.rename(thunk.index, &format!("{}{suffix}", thunk.name));
    }
    host_calls::bind(&mut editor);
    offload_image::fat::embed(&editor.finish(), binaries)
}
