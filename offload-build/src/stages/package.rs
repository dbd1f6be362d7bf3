//! Embeds the images in the host object, gives its symbols names of their own, and archives it.

use super::Library;
use super::foreign::host_calls;
use super::registration::{DESCRIPTOR, IMAGES_END, TRAMPOLINE_SECTION};
use crate::exec::Job;
use crate::ir::summary::Summary;
use crate::plan::{File, Plan};
use offload_image::binary::{self, ImageKind, OffloadBinary};
use offload_image::elf::{Editor, Symbol};
use offload_toolchain::{Arch, Diagnostic, Result, env};
use std::collections::BTreeSet;

/// The system libraries that the archive needs, one a line.
pub(crate) const SYSTEM_LIBRARIES: &str = "system-libraries";

/// Joins the summaries into one that lists only what the device side must match.
pub(super) fn plan_summary<'a>(
    plan: &mut Plan<'a>,
    library: &'a Library<'a>,
    summaries: &[File],
) -> File {
    let summary = File("host/summary".into());
    let (inputs, output) = (summaries.to_vec(), summary.clone());
    plan.step("list the kernels").reads(summaries).writes([&summary]).key([library.name]).call(move |job| {
        let all = Summary::parse(&inputs.iter().map(|file| job.read_text(file)).collect::<Result<String>>()?);
        if all.entries.is_empty() {
            job.tell(format!(
                "`{}` has no target regions, so nothing in it runs on a device\nhelp: if it should, check for an `#if` around them",
                library.name
            ));
        }
        job.write(&output, Summary { functions: Vec::new(), has_marks: false, ..all }.to_text())
    });
    summary
}

/// What the object `private` defines is for this library alone: the program may have its own copy.
pub(super) fn plan<'a>(
    plan: &mut Plan<'a>,
    library: &'a Library<'a>,
    merged: &File,
    images: Vec<(Arch, File)>,
    summary: &File,
    private: Option<File>,
) {
    let (archive, needs, merged, summary) = (
        library.archive(),
        File(SYSTEM_LIBRARIES.into()),
        merged.clone(),
        summary.clone(),
    );
    let (suffix, cxx_library) = (library.symbol_suffix(), cxx_library(library));
    let step = plan
        .step(format!("package `{}`", library.name))
        .reads([&merged, &summary])
        .reads(&private)
        .reads(images.iter().map(|(_, file)| file));
    step.writes([&archive, &needs])
        .key([&suffix, &cxx_library])
        .call(move |job| {
            let summary = Summary::parse(&job.read_text(&summary)?);
            let binaries = images
                .iter()
                .map(|(arch, file)| wrap(job, library, &summary, *arch, file))
                .collect::<Result<Vec<_>>>()?
                .concat();
            let failed = |error: offload_image::Error| {
                Diagnostic::new(format!("cannot edit {merged}: {error}"))
            };
            let object = job.read(&merged)?;
            let private = private.as_ref().map(|file| job.read(file)).transpose()?;
            let private = private
                .as_deref()
                .map_or(Ok(Vec::new()), offload_image::elf::symbols)
                .map_err(failed)?;
            let private = BTreeSet::from_iter(
                private
                    .iter()
                    .filter(|symbol| symbol.is_defined)
                    .map(|symbol| symbol.name),
            );
            let mut editor = Editor::new(&object).map_err(failed)?;
            let symbols = editor.symbols();
            editor
                .set_section(binary::SECTION, &binaries)
                .map_err(failed)?;
            for symbol in symbols.iter().filter(|symbol| symbol.is_defined) {
                if symbol.name == IMAGES_END {
                    editor.set_value(symbol.index, binaries.len() as u64);
                }
                make_own(&mut editor, symbol, &suffix, private.contains(symbol.name));
            }
            host_calls::bind(&mut editor);
            editor.dissolve_comdats();
            job.write(
                &needs,
                Vec::from_iter(system_libraries(&symbols, &cxx_library)).join("\n"),
            )?;
            job.write(
                &archive,
                offload_image::archive::write(&[(
                    &format!("{}.o", library.name),
                    &editor.finish(),
                )])
                .map_err(failed)?,
            )
        });
}

/// An image as an OffloadBinary, with what the loader and tools need to know of its library.
fn wrap(
    job: &Job<'_>,
    library: &Library<'_>,
    summary: &Summary,
    arch: Arch,
    image: &File,
) -> Result<Vec<u8>> {
    let llvm = &library.context.llvm;
    let version = llvm.version.to_string();
    let mut strings = vec![
        ("triple", arch.backend().triple(&llvm.host)),
        (
            "arch",
            if arch.is_gpu() {
                arch.name()
            } else {
                "generic"
            },
        ),
        ("offload.library", library.name),
        ("offload.llvm", &version),
    ];
    strings.extend(
        summary
            .requires_shared_memory
            .then_some(("offload.requires", "unified_shared_memory")),
    );
    Ok(OffloadBinary {
        kind: ImageKind::Object,
        producer: binary::OPENMP,
        strings,
        image: &job.read(image)?,
    }
    .to_bytes())
}

/// A linker takes the first definition of a name without a word, which would send this library's
/// calls to another's kernels. So the library uses a name of its own, and others get a weak alias.
fn make_own(editor: &mut Editor<'_>, symbol: &Symbol<'_>, suffix: &str, is_private: bool) {
    if symbol.is_weak && symbol.is_writable && is_of_cxx_runtime(symbol.name) {
        return;
    }
    let is_plumbing = is_private
        || symbol.name.starts_with('.')
        || symbol.name == DESCRIPTOR
        || symbol.section == TRAMPOLINE_SECTION;
    if is_plumbing {
        editor.hide(symbol.index);
    } else if !symbol.is_common {
        editor.add_weak_alias(symbol.index, symbol.name);
    }
    editor.rename(symbol.index, &format!("{}{suffix}", symbol.name));
}

/// Whether a variable, or its guard, is the C++ library's, which needs one of each in a program.
fn is_of_cxx_runtime(name: &str) -> bool {
    let scope = name
        .strip_prefix("_Z")
        .map(|rest| rest.trim_start_matches(['G', 'V', 'Z', 'N', 'K']));
    name.starts_with("DW.ref.__gxx_")
        || scope.is_some_and(|scope| scope.starts_with('S') || scope.starts_with("9__gnu_cxx"))
}

/// `CXXSTDLIB` means what it does to cc.
fn cxx_library(library: &Library<'_>) -> String {
    let uses_libcxx = library
        .all_flags()
        .any(|flags| flags.args.iter().any(|arg| arg == "-stdlib=libc++"));
    env::text("CXXSTDLIB").unwrap_or_else(|| if uses_libcxx { "c++" } else { "stdc++" }.into())
}

fn system_libraries<'n>(symbols: &[Symbol<'_>], cxx_library: &'n str) -> BTreeSet<&'n str> {
    let needed_for = |name: &str| match name {
        "__cxa_atexit" | "__cxa_finalize" => None,
        _ if ["_Z", "__cxa_", "__gxx_", "__dynamic_cast", "__once_"]
            .iter()
            .any(|prefix| name.starts_with(prefix)) =>
        {
            Some(cxx_library)
        }
        _ if name.starts_with("__atomic_") => Some("atomic"),
        _ => None,
    };
    // The linker drops libm if nothing calls it.
    symbols
        .iter()
        .filter(|symbol| !symbol.is_defined)
        .filter_map(|symbol| needed_for(symbol.name))
        .chain(["m"])
        .collect()
}
