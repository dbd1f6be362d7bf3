//! Turns a library's settings into a plan. Each module is one stage of the pipeline.

mod backend;
mod driver;
mod export;
mod foreign;
mod front_end;
mod host;
mod interface;
mod library;
mod package;
mod passes;
mod plugins;
mod registration;
mod rust;

pub(crate) use export::EXPORT;
pub(crate) use interface::{BINDINGS, BINDINGS_FOR_DOCS, DOCS_HEADING};
pub(crate) use library::{Library, Wanted};
pub(crate) use package::SYSTEM_LIBRARIES;

use crate::plan::{File, Plan};
use offload_toolchain::{Arch, Diagnostic, Result};
use std::collections::BTreeMap;

/// Code that is not linked yet.
#[derive(Clone, Debug)]
struct Piece {
    file: File,
    /// Where it came from, as the user would name it.
    origin: String,
}

/// What goes into the library, from its sources and from elsewhere.
#[derive(Default)]
struct Parts {
    /// Host IR with stable names, each with its [`Summary`](crate::ir::summary::Summary).
    host_modules: Vec<host::Module>,
    host_objects: Vec<File>,
    /// The summaries of all host code.
    summaries: Vec<File>,
    interfaces: Vec<File>,
    /// IR, as text or bitcode.
    device_modules: BTreeMap<Arch, Vec<Piece>>,
    /// Imported machine code for the host-offload device.
    cpu_objects: Vec<Piece>,
    /// Those of the device modules that come without a host side.
    device_only: Vec<Piece>,
    /// Generated headers, which any source may include.
    headers: Vec<File>,
    rust: BTreeMap<Arch, rust::Code>,
}

pub(crate) fn plan<'a>(library: &'a Library<'a>) -> Result<Plan<'a>> {
    let (mut plan, mut parts) = (Plan::default(), Parts::default());
    rust::plan(&mut plan, library, &mut parts)?;
    front_end::plan(&mut plan, library, &mut parts);
    if parts.summaries.is_empty() && library.foreign.units.iter().all(|unit| unit.host.is_none()) {
        return Err(
            Diagnostic::new(format!("`{}` has no sources", library.name))
                .help("add one with `file`"),
        );
    }
    interface::plan_bindings(&mut plan, library, &parts.interfaces);
    if library.wanted == Wanted::Bindings {
        return Ok(plan);
    }
    foreign::plan(&mut plan, library, &mut parts)?;
    let plugins = plugins::plan(&mut plan, library)?;
    let summary = package::plan_summary(&mut plan, library, &parts.summaries);
    for module in &parts.host_modules {
        parts
            .host_objects
            .push(host::plan(&mut plan, library, module, &plugins));
    }
    if !parts.device_only.is_empty() {
        let thunks =
            foreign::host_calls::plan(&mut plan, library, &parts.host_objects, &parts.device_only);
        parts.host_objects.push(thunks);
    }
    let mut images = Vec::new();
    for target in &library.targets {
        let modules = parts
            .device_modules
            .remove(&target.arch)
            .unwrap_or_default();
        let device = backend::Device {
            library,
            target,
            modules,
            objects: parts.cpu_objects.clone(),
            rust: parts.rust.get(&target.arch).cloned(),
            summary: summary.clone(),
            plugins: plugins.clone(),
        };
        images.push((target.arch, backend::plan(&mut plan, device)));
    }
    export::plan(&mut plan, library, &parts.host_objects);
    let merged = registration::plan(&mut plan, library, &parts.host_objects);
    let private = parts.rust.get(&Arch::CPU).map(|rust| rust.object.clone());
    package::plan(&mut plan, library, &merged, images, &summary, private);
    Ok(plan)
}
