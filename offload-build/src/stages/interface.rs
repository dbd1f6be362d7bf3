//! From each source to its interface, and from those to the Rust bindings.

use super::front_end::Unit;
use super::{Library, driver};
use crate::ir::summary::Summary;
use crate::plan::{File, Plan};
use offload_bindings as bindings;
use offload_toolchain::{Result, Tool};
use std::path::Path;

/// What `include_kernels!` includes.
pub(crate) const BINDINGS: &str = "bindings.rs";
/// The same, without what depends on the profile or the version.
pub(crate) const BINDINGS_FOR_DOCS: &str = "bindings-for-docs.rs";
pub(crate) const DOCS_HEADING: &str =
    "// Saved by offload-build for docs.rs. Build with OFFLOAD_SAVE_BINDINGS=1 to renew it.";

pub(super) fn plan_scan<'a>(
    plan: &mut Plan<'a>,
    library: &'a Library<'a>,
    unit: &Unit<'a>,
) -> File {
    let (source, summary, files_read) =
        (unit.source, unit.summary.clone(), unit.files_read.clone());
    let interface = File(format!("{}/interface", library.folder_of(&source.path)));
    let (flags, output) = (library.parse_flags(source.language), interface.clone());
    let step = plan
        .step(format!("make bindings for {}", source.path))
        .reads([&summary, &files_read])
        .writes([&interface]);
    step.key(&flags)
        .key([&library.header_names])
        .call(move |job| {
            driver::load(job, &files_read)?
                .into_iter()
                .for_each(|file| job.depend_on(file));
            let summary = Summary::parse(&job.read_text(&summary)?);
            let llvm = &library.context.llvm;
            let clang = bindings::Clang {
                library: &llvm.libclang,
                driver: &llvm.tool(Tool::Clang),
                resource_dir: &llvm.resource_dir,
            };
            let package = &job.places().package;
            job.write(
                &output,
                bindings::scan(
                    clang,
                    package,
                    Path::new(&source.path),
                    &flags,
                    &summary.functions,
                    summary.has_marks,
                )?,
            )
        });
    interface
}

pub(super) fn plan_bindings<'a>(
    plan: &mut Plan<'a>,
    library: &'a Library<'a>,
    interfaces: &[File],
) {
    let mut variants = vec![(
        BINDINGS,
        library.symbol_suffix(),
        library.link_flags(None).is_optimised(),
    )];
    variants.extend(
        library
            .settings
            .saved_bindings
            .as_ref()
            .map(|_| (BINDINGS_FOR_DOCS, String::new(), false)),
    );
    for (name, suffix, in_place) in variants {
        let (output, interfaces) = (File(name.into()), interfaces.to_vec());
        let step = plan
            .step(format!("make the bindings of `{}`", library.name))
            .reads(&interfaces)
            .writes([&output]);
        step.key([library.name, &suffix, &in_place.to_string()])
            .call(move |job| {
                let interfaces = interfaces
                    .iter()
                    .map(|file| job.read(file))
                    .collect::<Result<Vec<_>>>()?;
                let generated = bindings::generate(library.name, &suffix, in_place, &interfaces)?;
                generated
                    .warnings
                    .into_iter()
                    .for_each(|warning| job.tell(warning));
                job.write(
                    &output,
                    if name == BINDINGS {
                        generated.code
                    } else {
                        format!("{DOCS_HEADING}\n{}", generated.code)
                    },
                )
            });
    }
}
