//! The library as a standard fat object, for clang's own link step.

use super::Library;
use super::foreign::host_calls;
use super::registration::TRAMPOLINE_SECTION;
use crate::plan::{File, Plan};
use offload_image::binary::{self, ImageKind, OffloadBinary};
use offload_image::elf::Editor;
use offload_toolchain::{Arch, Diagnostic, Result, Tool};

/// The fat object in the library's folder. The user's copy is made from it.
pub(crate) const EXPORT: &str = "export.o";

/// Where a back end puts bitcode for a GPU, or an object for the host-offload device.
pub(super) fn device_file(arch: Arch) -> File {
    File(format!("{arch}/export"))
}

pub(super) fn plan<'a>(plan: &mut Plan<'a>, library: &'a Library<'a>, host_objects: &[File]) {
    if library.settings.export.is_none() {
        return;
    }
    let (host, output) = (File("host/export.o".into()), File(EXPORT.into()));
    let task = format!("export `{}`", library.name);
    let lld = library
        .tool(Tool::Lld)
        .args(["-r", "--threads=1", "-o", &host.0])
        .args(host_objects);
    plan.step(&task)
        .reads(host_objects)
        .writes([&host])
        .run(lld);

    let (llvm, suffix) = (&library.context.llvm, library.symbol_suffix());
    let archs = Vec::from_iter(library.targets.iter().map(|target| target.arch));
    let files = Vec::from_iter(archs.iter().map(|arch| device_file(*arch)));
    let step = plan
        .step(task)
        .reads([&host])
        .reads(&files)
        .writes([&output])
        .key([&suffix]);
    step.call(move |job| {
        // Under any other spelling, clang would leave this code out of the program's image.
        let question = library.tool(Tool::Clang).arg("-dumpmachine");
        let answer = job.attempt(&question)?.text;
        let own_triple = Some(answer.trim())
            .filter(|triple| llvm.host.is(triple))
            .unwrap_or(llvm.host.triple);

        let images = files
            .iter()
            .map(|file| job.read(file))
            .collect::<Result<Vec<_>>>()?;
        let binaries = archs.iter().zip(&images).map(|(arch, image)| {
            let (kind, triple, label) = match arch.is_gpu() {
                true => (
                    ImageKind::Bitcode,
                    arch.backend().triple(&llvm.host),
                    arch.name(),
                ),
                false => (ImageKind::Object, own_triple, llvm.cpu_arch_label()),
            };
            OffloadBinary {
                kind,
                producer: binary::OPENMP,
                strings: vec![("triple", triple), ("arch", label)],
                image,
            }
        });
        let fat = fat_object(&job.read(&host)?, &Vec::from_iter(binaries), &suffix);
        job.write(
            &output,
            fat.map_err(|error| Diagnostic::new(format!("cannot edit {host}: {error}")))?,
        )
    });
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
