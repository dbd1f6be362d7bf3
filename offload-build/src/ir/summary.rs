//! What later steps need to know of one source's host side. It changes far less often than the IR.

use super::names::KERNEL_PREFIX;
use super::{places, spare_regions, symbols};
use offload_bindings::Compiled;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The start of the symbol of each entry in the host's table. The device symbol's name follows.
pub(crate) const ENTRY_PREFIX: &str = ".offloading.entry.";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Summary {
    /// The kernels and globals that the runtime will look up in each image.
    pub(crate) entries: BTreeSet<String>,
    /// The functions that other files can call.
    pub(crate) functions: Vec<String>,
    /// The variables that other files can use.
    pub(crate) variables: Vec<String>,
    /// Those of both that no other source may define.
    pub(crate) strong: Vec<String>,
    /// The source, for an error.
    pub(crate) origin: String,
    /// The C++ functions that it defines and does not use, and those that it needs from elsewhere.
    pub(crate) cxx_uncalled: Vec<String>,
    pub(crate) cxx_needed: Vec<String>,
    pub(crate) has_void_main: bool,
    /// What a source's bindings are made with.
    pub(crate) compiled: Compiled,
    pub(crate) requires_shared_memory: bool,
    /// Whether it may make the host the default device.
    pub(crate) chooses_device: bool,
}

impl Summary {
    pub(crate) fn of_host_ir(text: &str) -> Self {
        let mut summary = Self::default();
        for symbol in symbols::all(text) {
            let name = || symbol.name.to_string();
            let is_cxx = symbol.is_function && symbol.name.starts_with("_Z");
            let is_shared = |it: &&str| symbol.has(it);
            if !symbol.is_defined {
                summary.cxx_needed.extend(is_cxx.then(name));
            } else if let Some(entry) = symbol.name.strip_prefix(ENTRY_PREFIX) {
                summary.add_entry(entry);
            } else if symbol.is_local()
                || ["linkonce_odr", "available_externally"]
                    .iter()
                    .any(is_shared)
            {
            } else if symbol.is_function || symbol.has("alias") || symbol.has("ifunc") {
                summary.functions.push(name());
            } else if !symbol.name.starts_with('.') {
                summary.variables.push(name());
            }
            if symbol.is_strong() {
                summary.strong.push(name());
                let is_used = || places(text, &format!("@{}", symbol.name)).nth(1).is_some();
                summary
                    .cxx_uncalled
                    .extend((is_cxx && !is_used()).then(name));
            }
            summary.chooses_device |= symbol.name == spare_regions::CHOOSER;
            summary.has_void_main |= symbol.name == "main" && symbol.has("void");
        }
        summary
    }

    /// Takes the name that follows [`ENTRY_PREFIX`].
    pub(crate) fn add_entry(&mut self, name: &str) {
        // The one requirement that clang tells the runtime of is an entry with no symbol.
        if matches!(name, "" | ".requires") {
            self.requires_shared_memory = true;
        } else {
            self.entries.insert(name.to_owned());
        }
    }

    pub(crate) fn kernels(&self) -> impl Iterator<Item = &String> {
        self.entries
            .iter()
            .filter(|entry| entry.starts_with(KERNEL_PREFIX))
    }
}
