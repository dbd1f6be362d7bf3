//! From an architecture's device IR to its image.

mod amd;
mod checks;
mod cpu;
mod cubins;
mod faults;
mod gpu;
mod gpu_only;
mod late_passes;
mod missing;
mod nvidia;
mod origins;
mod rust;
mod sanitized;
mod support;

pub(super) use cpu::ANCHOR;
pub(super) use faults::{ASSEMBLY, LONG_DOUBLE, VARIABLE_ARRAY};
pub(super) use gpu_only::GPU_ONLY;

use super::Module;
use super::package::Image;
use super::passes::Passes;
use crate::engine::{File, Invocation, NewStep, Plan, inputs};
use crate::resolve::cpu_versions::CpuVersion;
use crate::resolve::rust::RustCode;
use crate::resolve::targets::Tools;
use crate::resolve::{Flags, Library, Target};
use checks::Checks;
use offload_toolchain::{Arch, Llvm, Tool};

/// All that the pipeline does differently for one family of devices.
pub(super) trait Backend {
    /// What makes clang's driver compile for `arch`.
    fn driver_flags(&self, arch: Arch, flags: &Flags, llvm: &Llvm) -> Vec<String>;

    /// What `opt` has to do to IR that was built elsewhere.
    fn import_options(&self) -> &'static [&'static str] {
        &[]
    }

    /// Plans the steps that write [`Device::images`].
    fn plan_image(&self, plan: &mut Plan, device: &Device<'_>);
}

pub(super) fn of(target: &Target) -> Box<dyn Backend + '_> {
    match &target.tools {
        Tools::Cpu => Box::new(cpu::Cpu),
        Tools::Nvidia(tools) => Box::new(nvidia::Nvidia(tools)),
        Tools::Amd(libraries) => Box::new(amd::Amd(libraries)),
    }
}

/// One architecture's share of the library.
pub(super) struct Device<'a> {
    pub(super) library: &'a Library<'a>,
    pub(super) arch: Arch,
    pub(super) modules: &'a [Module],
    /// Imported machine code.
    pub(super) objects: &'a [Module],
    /// Lists what the host will look up in the image.
    pub(super) summary: &'a File,
}

impl<'a> Device<'a> {
    pub(super) fn file(&self, name: &str) -> File {
        File::built(format!("{}/{name}", self.arch))
    }

    fn image(&self) -> File {
        self.file("image")
    }

    /// A file of one version of the image. A GPU has just the plain version.
    fn file_of(&self, version: CpuVersion, name: &str) -> File {
        match version.level {
            Some(level) => self.file(&format!("{}/{name}", level.name)),
            None => self.file(name),
        }
    }

    pub(super) fn images(&self) -> impl Iterator<Item = Image> {
        let versions = self.library.cpu_versions.all();
        let own = versions.filter(|it| it.level.is_none() || !self.arch.is_gpu());
        own.map(|version| Image {
            arch: self.arch,
            level: version.level.map(|level| level.name),
            file: self.file_of(version, "image").input(),
        })
    }

    /// All its modules as one, as the user's passes get them.
    fn linked(&self) -> File {
        self.file("linked.ll")
    }

    fn flags(&self) -> &'a Flags {
        self.library.link_flags(Some(self.arch.backend()))
    }

    /// The library's Rust, unless it is one of the modules.
    fn late_rust(&self) -> Option<&'a RustCode> {
        super::rust::linked_late(self.library, self.arch)
    }

    /// A tool for code that Rust may have joined.
    fn last_tool(&self, tool: Tool) -> Invocation {
        let reader = self.late_rust().and_then(|rust| rust.reader(tool).ok());
        reader.unwrap_or_else(|| self.library.tool(tool))
    }

    /// A step whose task is `verb` applied to this code.
    pub(super) fn step<'p>(&self, plan: &'p mut Plan, verb: &str) -> NewStep<'p> {
        plan.step(format!("{verb} {}", self.passes().origin))
            .arch(self.arch)
    }

    fn passes(&self) -> Passes<'a> {
        Passes {
            library: self.library,
            arch: Some(self.arch),
            origin: format!("`{}` for {}", self.library.name, self.arch).into(),
            summary: self.summary,
        }
    }

    /// Links the modules into the one that the user's passes see.
    fn plan_link(&self, plan: &mut Plan) -> File {
        let (linked, files) = (
            self.linked(),
            self.modules.iter().map(|module| &module.file),
        );
        if self.modules.is_empty() {
            // All its code is imported machine code, which may still need the device runtime.
            let triple = self.arch.backend().triple(&self.library.context.llvm.host);
            let empty = (linked.output(), format!("target triple = \"{triple}\"\n"));
            (self.step(plan, "link")).call(empty, |(to, text), job| job.write(to, text));
            return linked;
        }
        // The warnings are about triples and layouts that are spelt differently.
        let link = self
            .library
            .tool(Tool::Link)
            .args(["-S", "--suppress-warnings"]);
        self.step(plan, "link")
            .run(link.writing(&linked).args(inputs(files)));
        linked
    }
}
