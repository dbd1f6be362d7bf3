//! What later steps need to know of one source's host side. It changes far less often than the IR.

use super::names::KERNEL_PREFIX;
use super::symbols;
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
    /// What a source's bindings are made with.
    pub(crate) compiled: Compiled,
    pub(crate) requires_shared_memory: bool,
}

impl Summary {
    pub(crate) fn of_host_ir(text: &str) -> Self {
        let mut summary = Self::default();
        for symbol in symbols::all(text)
            .into_iter()
            .filter(|symbol| symbol.is_defined)
        {
            if let Some(entry) = symbol.name.strip_prefix(ENTRY_PREFIX) {
                summary.add_entry(entry);
            } else if (symbol.is_function || symbol.has("alias") || symbol.has("ifunc"))
                && ![
                    "internal",
                    "private",
                    "linkonce_odr",
                    "available_externally",
                ]
                .iter()
                .any(|linkage| symbol.has(linkage))
            {
                summary.functions.push(symbol.name.into_owned());
            }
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
