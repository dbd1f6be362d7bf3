//! An imported source's host code and device code.

use super::{ImportedIr, edits, plan_failure};
use crate::engine::{File, Input, Job, Output, Plan, value};
use crate::ir::summary::{ENTRY_PREFIX, Summary};
use crate::ir::{names, symbols};
use crate::pipeline::host::HostModule;
use crate::pipeline::{Module, Parts};
use crate::resolve::imports::{Code, ImportedSource};
use crate::resolve::{Library, Target};
use offload_image::{elf, fat};
use offload_toolchain::{Diagnostic, Llvm, Result};
use std::collections::HashSet;

value! {
    /// Makes one side's code fit to join the library.
    struct Convert {
        given: ImportedIr,
        /// Goes into the names of its kernels. No other source of any library has the same.
        folder: String,
        warning: Option<String>,
        output: Output,
    }
}

/// One of the library's imported sources.
pub(super) struct Import<'a> {
    library: &'a Library<'a>,
    source: &'a ImportedSource,
    folder: String,
}

impl<'a> Import<'a> {
    pub(super) fn all(library: &'a Library<'a>) -> impl Iterator<Item = Self> {
        let sources = library.imports.sources.iter().enumerate();
        sources.map(move |(index, source)| Self {
            library,
            source,
            folder: library.folder_of(&format!("{index}/{}", source.origin)),
        })
    }

    fn summary(&self) -> File {
        File::built(format!("{}/summary", self.folder))
    }

    fn convert(&self, stem: &str, code: &Code, target: Option<&Target>) -> Convert {
        let arch = target.map(|target| target.arch);
        let (side, flag) =
            arch.map_or(("the host", "-flto"), |arch| (arch.name(), "-foffload-lto"));
        let warning = format!(
            "{}\nhelp: make it again with `{flag}`, which keeps the IR",
            passes_cannot_act(&self.source.origin, side)
        );
        let ending = match code {
            _ if code.is_ir() => "ll",
            // nvlink goes by this.
            _ if code.is_relocatable_cubin() => "cubin",
            _ => "o",
        };
        Convert {
            given: ImportedIr::new(self.library, code, target),
            folder: self.folder.clone(),
            warning: (!code.is_ir() && self.library.has_passes(arch)).then_some(warning),
            output: File::built(format!("{}/{stem}.{ending}", self.folder)).output(),
        }
    }

    fn module(&self, convert: &Convert, origin: &str) -> Module {
        Module::new(
            File::clone(&convert.output),
            self.library.context.places.as_written(origin),
        )
    }

    pub(super) fn plan_host(&self, plan: &mut Plan, parts: &mut Parts) {
        let host = (self.source.host.as_ref()).map(|code| self.convert("host", code, None));
        if let Some(host) = &host {
            let (ir, summary) = (self.module(host, &host.given.code.origin), self.summary());
            parts.summaries.push(summary.clone());
            match host.given.code.is_ir() {
                true => parts.host_modules.push(HostModule { ir, summary }),
                false => parts.host_objects.push(ir.file),
            }
        }
        let llvm = self.library.context.llvm.clone();
        let step = plan.step(format!("import {}", self.source.origin));
        step.call(
            (host, llvm, self.summary().output()),
            |(host, llvm, summary), job| {
                let found = host.as_ref().map(|host| import_host(host, llvm, job));
                job.store(summary, &found.transpose()?.unwrap_or_default())
            },
        );
    }

    pub(super) fn plan_devices(&self, plan: &mut Plan, parts: &mut Parts) {
        let (library, origin) = (self.library, &self.source.origin);
        for target in &library.targets {
            let arch = target.arch;
            let codes = match self.source.code_for(target, &library.context.llvm) {
                Ok(codes) => codes.into_iter().enumerate(),
                Err(error) => {
                    plan_failure(plan, library, arch, error, parts);
                    continue;
                }
            };
            let convert =
                |(index, code)| self.convert(&format!("{arch}-{index}"), code, Some(target));
            let converts = Vec::from_iter(codes.map(convert));
            for convert in &converts {
                let kind = match convert.given.code.is_ir() {
                    true => &mut parts.device_modules,
                    false => &mut parts.device_objects,
                };
                kind.entry(arch)
                    .or_default()
                    .push(self.module(convert, origin));
            }
            let step = plan.step(format!("import {origin} for {arch}")).arch(arch);
            step.call((converts, self.summary().input()), import_device);
        }
    }
}

impl Convert {
    /// Returns what it wrote.
    fn run(&self, job: &mut Job<'_>) -> Result<Vec<u8>> {
        self.warning.iter().for_each(|warning| job.tell(warning));
        let code = &self.given.code;
        let mut bytes = match code.is_ir() {
            true => self.given.to_text(job)?.into_bytes(),
            false if code.is_relocatable_cubin() => code.bytes.to_vec(),
            false => fat::strip(&code.bytes).map_err(|error| code.unusable(&error))?,
        };
        edits::rename_kernels(&mut bytes, &self.folder);
        job.write(&self.output, &bytes)?;
        Ok(bytes)
    }
}

fn import_host(convert: &Convert, llvm: &Llvm, job: &mut Job<'_>) -> Result<Summary> {
    let (code, bytes) = (&convert.given.code, convert.run(job)?);
    match str::from_utf8(&bytes).ok().filter(|_| code.is_ir()) {
        Some(text) if edits::is_device_side(text) => Err(Diagnostic::new(format!(
            "{} is a device's IR, not the host's",
            code.origin
        ))
        .help("`ir_pair` takes the host's file first, and the device's second")),
        Some(text) => Ok(Summary::of_host_ir(text)),
        None => summarize_object(code, &bytes, llvm),
    }
    .map(|summary| Summary {
        origin: code.origin.clone(),
        ..summary
    })
}

fn import_device((converts, summary): &(Vec<Convert>, Input), job: &mut Job<'_>) -> Result<()> {
    let mut defined = HashSet::new();
    for convert in converts {
        let (code, bytes) = (&convert.given.code, convert.run(job)?);
        if code.is_ir() {
            defined.extend(symbols::exported(&String::from_utf8_lossy(&bytes)));
        } else {
            let symbols = elf::symbols(&bytes).map_err(|error| code.unusable(&error))?;
            defined.extend(
                symbols
                    .iter()
                    .filter(|symbol| symbol.is_defined)
                    .map(|symbol| symbol.name.to_owned()),
            );
        }
    }
    let summary: Summary = job.load(summary)?;
    let Some(lost) = summary.kernels().find(|kernel| !defined.contains(*kernel)) else {
        return Ok(());
    };
    let lost = names::describe(lost);
    Err(match converts.first() {
        Some(first) => Diagnostic::new(format!("the host has {lost}, and {} has not", first.given.code.origin))
            .help("take both sides from one run of clang: a kernel's name changes whenever its file is replaced"),
        None => Diagnostic::new(format!("it has {lost}, but no device code")).help("import what `clang -fopenmp -c` writes, unchanged"),
    })
}

pub(super) fn passes_cannot_act(origin: &str, side: &str) -> String {
    format!("passes cannot apply to {origin}, which holds only machine code for {side}")
}

fn summarize_object(code: &Code, bytes: &[u8], llvm: &Llvm) -> Result<Summary> {
    let mut summary = Summary::default();
    for symbol in elf::symbols(bytes).map_err(|error| code.unusable(&error))? {
        let Some(entry) = symbol.name.strip_prefix(ENTRY_PREFIX) else {
            let name = || symbol.name.to_owned();
            match (symbol.is_defined, symbol.is_function) {
                (true, true) => summary.functions.push(name()),
                (true, false) => summary.variables.push(name()),
                (false, _) => summary.cxx_needed.push(name()),
            }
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
