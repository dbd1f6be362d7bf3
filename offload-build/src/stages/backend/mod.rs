//! From an architecture's device IR to its image.

mod amd;
mod cpu;
mod gpu;
mod nvidia;
mod outlets;
mod rust;
mod undefined;

use super::passes::Subject;
use super::plugins::Plugin;
use super::{Library, Piece};
use crate::exec::Job;
use crate::flags::Flags;
use crate::ir::names;
use crate::ir::summary::Summary;
use crate::plan::{File, Invocation, NewStep, Plan};
use crate::targets::Target;
use offload_toolchain::{Diagnostic, Result, Tool};
use std::collections::HashSet;

/// One architecture's share of the library.
#[derive(Clone)]
pub(super) struct Device<'a> {
    pub(super) library: &'a Library<'a>,
    pub(super) target: &'a Target,
    pub(super) modules: Vec<Piece>,
    /// Machine code, which only the host-offload device can link.
    pub(super) objects: Vec<Piece>,
    pub(super) rust: Option<super::rust::Code>,
    /// Lists what the host will look up in the image.
    pub(super) summary: File,
    pub(super) plugins: Vec<Plugin>,
}

/// Returns the image.
pub(super) fn plan<'a>(plan: &mut Plan<'a>, device: Device<'a>) -> File {
    let image = device.file("image");
    let Some(tools) = &device.target.gpu else {
        cpu::plan(plan, device, image.clone());
        return image;
    };
    let mut optimised = gpu::plan(plan, &device, tools);
    if let Some(code) = &device.rust {
        optimised = rust::plan_gpu(plan, &device, code, &optimised);
    }
    match &tools.cuda {
        Some(cuda) => nvidia::plan(plan, device, cuda, &optimised, image.clone()),
        None => amd::plan(plan, device, &optimised, image.clone()),
    }
    image
}

impl<'a> Device<'a> {
    fn file(&self, name: &str) -> File {
        File(format!("{}/{name}", self.target.arch))
    }

    fn flags(&self) -> &'a Flags {
        self.library.link_flags(Some(self.target.arch.backend()))
    }

    /// A tool for code that Rust may have joined. A step that uses it has [`Self::last_tools_key`] in its key.
    fn last_tool(&self, tool: Tool) -> Invocation {
        let reader = self.rust.as_ref().and_then(|rust| rust.tool(tool).ok());
        reader.unwrap_or_else(|| self.library.tool(tool))
    }

    fn last_tools_key(&self) -> Vec<String> {
        self.rust
            .iter()
            .flat_map(|rust| rust.reader_key())
            .collect()
    }

    /// A step whose task is `verb` applied to this code.
    fn step<'p>(&self, plan: &'p mut Plan<'a>, verb: &str) -> NewStep<'p, 'a> {
        plan.step(format!("{verb} {}", self.subject().origin))
            .arch(self.target.arch)
    }

    fn subject(&self) -> Subject<'a, '_> {
        let (library, arch) = (self.library, self.target.arch);
        Subject {
            library,
            arch: Some(arch),
            origin: format!("`{}` for {arch}", library.name),
            summary: self.summary.clone(),
            plugins: &self.plugins,
        }
    }

    /// Links the modules into the one that the user's passes see.
    fn plan_link(&self, plan: &mut Plan<'a>) -> File {
        let (linked, files) = (
            self.file("linked.ll"),
            self.modules.iter().map(|module| &module.file),
        );
        // The warnings are about triples and layouts that are spelt differently.
        let link = self
            .library
            .tool(Tool::Link)
            .args(["-S", "--suppress-warnings", "-o", &linked.0])
            .args(files.clone());
        self.step(plan, "link")
            .reads(files)
            .writes([&linked])
            .run(link);
        linked
    }

    fn entries(&self, job: &Job<'_>) -> Result<Summary> {
        Ok(Summary::parse(&job.read_text(&self.summary)?))
    }

    /// The runtime would only print a line about a symbol that it cannot find, and go on.
    fn check_image(&self, job: &Job<'_>, image: &File) -> Result<()> {
        let bytes = job.read(image)?;
        let symbols = offload_image::elf::symbols(&bytes)
            .map_err(|error| Diagnostic::new(format!("cannot read the image: {error}")))?;
        let defined: HashSet<_> = symbols
            .iter()
            .filter(|symbol| symbol.is_defined)
            .map(|symbol| symbol.name)
            .collect();
        match self.entries(job)?.entries.iter().find(|entry| !defined.contains(entry.as_str())) {
            None => Ok(()),
            Some(lost) => Err(Diagnostic::new(format!("the image lacks {}, which the host looks up by name", names::describe(lost)))
                .help("check that the host and the device see the same `declare target` declarations, and that none is hidden")),
        }
    }
}
