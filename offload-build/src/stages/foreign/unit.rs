//! An imported source's host code and device code.

use super::super::{Library, Parts, Piece, host};
use super::{plan_failure, step, to_text};
use crate::exec::Job;
use crate::foreign::{Code, Unit};
use crate::ir::summary::{ENTRY_PREFIX, Summary};
use crate::ir::{self, names, symbols};
use crate::plan::{File, Plan};
use crate::sources::Language;
use offload_image::{elf, fat};
use offload_toolchain::{Arch, Diagnostic, Llvm, Result};
use std::collections::HashSet;

#[derive(Clone)]
struct Import<'a> {
    library: &'a Library<'a>,
    unit: &'a Unit,
    /// Where its files go. No other unit of any library has the same name.
    folder: String,
    summary: File,
}

pub(super) fn plan<'a>(
    plan: &mut Plan<'a>,
    library: &'a Library<'a>,
    index: usize,
    unit: &'a Unit,
    parts: &mut Parts,
) {
    let folder = library.folder_of(&format!("{index}/{}", unit.origin));
    let import = Import {
        library,
        unit,
        summary: File(format!("{folder}/summary")),
        folder,
    };
    import.plan_host(plan, parts);
    for arch in library.targets.iter().map(|target| target.arch) {
        match unit.code_for(arch, &library.context.llvm) {
            Ok(codes) => import.plan_device(plan, arch, codes, parts),
            Err(error) => plan_failure(plan, library, arch, error, parts),
        }
    }
}

impl<'a> Import<'a> {
    fn file(&self, stem: &str, code: &Code) -> File {
        File(format!(
            "{}/{stem}.{}",
            self.folder,
            if code.is_ir() { "ll" } else { "o" }
        ))
    }

    fn plan_host(&self, plan: &mut Plan<'a>, parts: &mut Parts) {
        let summary = self.summary.clone();
        let Some(code) = &self.unit.host else {
            return plan
                .step(format!("import {}", self.unit.origin))
                .writes([&self.summary])
                .call(move |job| job.write(&summary, ""));
        };
        let (own, output) = (self.clone(), self.file("host", code));
        parts.summaries.push(summary.clone());
        if code.is_ir() {
            let ir = Piece {
                file: output.clone(),
                origin: code.origin.clone(),
            };
            parts.host_modules.push(host::Module {
                ir,
                summary,
                language: Language::C,
            });
        } else {
            parts.host_objects.push(output.clone());
        }
        let step = step(plan, format!("import {}", self.unit.origin), [code])
            .key([self.is_passed_over(code, None)]);
        step.writes([&output, &self.summary]).call(move |job| {
            let bytes = own.convert(job, code, None)?;
            let summary = match str::from_utf8(&bytes).ok().filter(|_| code.is_ir()) {
                Some(text) if ir::foreign::is_device_side(text) => {
                    return Err(Diagnostic::new(format!(
                        "{} is a device's IR, not the host's",
                        code.origin
                    ))
                    .help("`ir_pair` takes the host's file first, and the device's second"));
                }
                Some(text) => Summary::of_host_ir(text),
                None => summarize_object(code, &bytes, &own.library.context.llvm)?,
            };
            job.write(&own.summary, summary.to_text())?;
            job.write(&output, bytes)
        });
    }

    fn plan_device(
        &self,
        plan: &mut Plan<'a>,
        arch: Arch,
        codes: Vec<&'a Code>,
        parts: &mut Parts,
    ) {
        let outputs = Vec::from_iter(
            codes
                .iter()
                .enumerate()
                .map(|(index, code)| self.file(&format!("{arch}-{index}"), code)),
        );
        for (code, file) in codes.iter().zip(&outputs) {
            let pieces = if code.is_ir() {
                parts.device_modules.entry(arch).or_default()
            } else {
                &mut parts.cpu_objects
            };
            pieces.push(Piece {
                file: file.clone(),
                origin: self.unit.origin.clone(),
            });
        }
        let own = self.clone();
        let step = step(
            plan,
            format!("import {} for {arch}", self.unit.origin),
            codes.iter().copied(),
        );
        let step = step.key(
            codes
                .iter()
                .map(|code| self.is_passed_over(code, Some(arch))),
        );
        step.arch(arch).reads([&self.summary]).writes(&outputs).call(move |job| {
            let mut defined = HashSet::new();
            for (code, output) in codes.iter().zip(&outputs) {
                let bytes = own.convert(job, code, Some(arch))?;
                if code.is_ir() {
                    defined.extend(symbols::exported(&String::from_utf8_lossy(&bytes)));
                } else {
                    let symbols = elf::symbols(&bytes).map_err(|error| code.unusable(&error))?;
                    defined.extend(symbols.iter().filter(|symbol| symbol.is_defined).map(|symbol| symbol.name.to_owned()));
                }
                job.write(output, bytes)?;
            }
            let summary = Summary::parse(&job.read_text(&own.summary)?);
            let Some(lost) = summary.kernels().find(|kernel| !defined.contains(*kernel)).map(|kernel| names::describe(kernel)) else {
                return Ok(());
            };
            Err(match codes.first() {
                Some(code) => Diagnostic::new(format!("the host has {lost}, and {} has not", code.origin))
                    .help("take both sides from one run of clang: a kernel's name changes whenever its file is replaced"),
                None => Diagnostic::new(format!("it has {lost}, but no device code")).help("import what `clang -fopenmp -c` writes, unchanged"),
            })
        });
    }

    /// Whether the user has passes for this side that cannot act on this code.
    fn is_passed_over(&self, code: &Code, arch: Option<Arch>) -> bool {
        !code.is_ir()
            && self
                .library
                .settings
                .passes
                .iter()
                .any(|pass| pass.acts_on(arch))
    }

    fn convert(&self, job: &mut Job<'_>, code: &Code, arch: Option<Arch>) -> Result<Vec<u8>> {
        if self.is_passed_over(code, arch) {
            let (side, flag) =
                arch.map_or(("the host", "-flto"), |arch| (arch.name(), "-foffload-lto"));
            job.tell(format!(
                "{}\nhelp: make it again with `{flag}`, which keeps the IR",
                passes_cannot_act(&self.unit.origin, side)
            ));
        }
        let mut bytes = match code.is_ir() {
            true => to_text(job, self.library, code, arch)?.into_bytes(),
            false => fat::strip(&code.bytes).map_err(|error| code.unusable(&error))?,
        };
        ir::foreign::rename_kernels(&mut bytes, &self.folder);
        Ok(bytes)
    }
}

pub(super) fn passes_cannot_act(origin: &str, side: &str) -> String {
    format!("passes cannot apply to {origin}, which holds only machine code for {side}")
}

fn summarize_object(code: &Code, bytes: &[u8], llvm: &Llvm) -> Result<Summary> {
    let mut summary = Summary::default();
    for symbol in elf::symbols(bytes).map_err(|error| code.unusable(&error))? {
        let Some(entry) = symbol.name.strip_prefix(ENTRY_PREFIX) else {
            continue;
        };
        if symbol.section != llvm.entries_section() {
            let major = llvm.version.major;
            return Err(Diagnostic::new(format!(
                "it lists its kernels in `{}`, which LLVM {major}'s OpenMP does not use",
                symbol.section
            ))
            .help(format!("make it again with clang {major}")));
        }
        summary.add_entry(entry);
    }
    Ok(summary)
}
