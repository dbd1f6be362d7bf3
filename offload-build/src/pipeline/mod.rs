//! A pure function from a library to a plan. Each module is one stage of the pipeline.

mod backend;
mod bindings;
mod driver;
mod export;
mod front_end;
mod host;
mod imports;
mod package;
mod passes;
mod plugins;
mod registration;
mod rust;

pub(crate) use bindings::{BINDINGS, BINDINGS_FOR_DOCS, DOCS_HEADING};
pub(crate) use export::EXPORT;
pub(crate) use package::{SYSTEM_LIBRARIES, SystemLibraries};

use crate::engine::{Arg, File, Plan};
use crate::resolve::{FlagSet, Goal, Library};
use offload_toolchain::Arch;
use std::collections::BTreeMap;

/// IR or an object that is not linked yet.
#[derive(Clone, Debug)]
struct Module {
    file: File,
    /// Where it came from, as the user would name it.
    origin: Arg,
    /// Those of its source, if it has one.
    flags: Option<FlagSet>,
    /// Whether passes may add calls of its functions.
    serves_passes: bool,
}

impl Module {
    /// One that is not compiled from a source.
    fn new(file: File, origin: Arg) -> Self {
        Self {
            file,
            origin,
            flags: None,
            serves_passes: false,
        }
    }
}

/// What goes into the library, from its sources and from elsewhere.
#[derive(Default)]
struct Parts {
    /// Host IR with stable names.
    host_modules: Vec<host::HostModule>,
    host_objects: Vec<File>,
    /// The [summaries](crate::ir::summary::Summary) of all host code.
    summaries: Vec<File>,
    interfaces: Vec<File>,
    /// Text IR.
    device_modules: BTreeMap<Arch, Vec<Module>>,
    /// Imported machine code.
    device_objects: BTreeMap<Arch, Vec<Module>>,
    /// Those of the device modules that come without a host side.
    device_only: Vec<Module>,
    /// Generated headers, which any source may include.
    headers: Vec<File>,
    /// The C source that has the loops of the Rust kernels.
    loops: Option<File>,
}

pub(crate) fn plan(library: &Library<'_>) -> Plan {
    let (mut plan, mut parts) = (Plan::default(), Parts::default());
    rust::plan(&mut plan, library, &mut parts);
    front_end::plan_headers(&mut plan, &mut parts);
    let imported = imports::plan_hosts(&mut plan, library);
    let [marks, headers] =
        bindings::headers::plan(&mut plan, library, &parts.headers, &imported.summaries);
    front_end::plan(&mut plan, library, &marks, &mut parts);
    parts.host_modules.extend(imported.host_modules);
    parts.host_objects.extend(imported.host_objects);
    parts.summaries.extend(imported.summaries);
    let interfaces = [&parts.interfaces[..], &marks, &headers].concat();
    bindings::generate::plan(&mut plan, library, &interfaces, &parts.summaries);
    if library.goal == Goal::Bindings {
        return plan;
    }
    imports::plan_devices(&mut plan, library, &mut parts);
    plugins::plan(&mut plan, library);
    let summary = package::plan_summary(&mut plan, library, &parts.summaries);
    for module in &parts.host_modules {
        parts
            .host_objects
            .push(host::plan(&mut plan, library, module, &summary));
    }
    if !parts.device_only.is_empty() {
        let thunks =
            imports::host_calls::plan(&mut plan, library, &parts.host_objects, &parts.device_only);
        parts.host_objects.push(thunks);
    }
    let mut images = Vec::new();
    for target in &library.targets {
        let modules = parts.device_modules.entry(target.arch).or_default();
        modules.extend(rust::modules(library, target.arch));
        let device = backend::Device {
            library,
            arch: target.arch,
            modules,
            objects: (parts.device_objects.get(&target.arch)).map_or(&[], Vec::as_slice),
            summary: &summary,
        };
        backend::of(target).plan_image(&mut plan, &device);
        images.extend(device.images());
    }
    export::plan(&mut plan, library, &parts.host_objects);
    let merged = registration::plan(&mut plan, library, &parts.host_objects);
    let can_be_checked = !parts.device_objects.contains_key(&Arch::CPU);
    package::plan(
        &mut plan,
        library,
        &merged,
        images,
        &summary,
        can_be_checked,
    );
    plan
}

#[cfg(test)]
mod tests;
