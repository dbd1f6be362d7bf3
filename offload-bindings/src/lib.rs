//! Rust bindings: a raw one for each C function, and a checked wrapper for each marked one.
//!
//! [`scan`] reads one source into a model, which the caller caches. [`generate`] writes Rust from
//! the models of a library, and needs no compiler.
//!
//! This crate is internal to offload and has no stable interface. Use `offload-build`.

mod check;
mod emit;
mod model;
mod read;

pub use model::{Compiled, Reach};
pub use read::{Clang, Source};

use model::Interface;
use offload_toolchain::{Diagnostic, Result};
use serde::Deserialize;
use std::path::Path;

/// A library's bindings.
pub struct Generated {
    /// What `include_kernels!` includes.
    pub code: String,
    /// Why some functions have no binding or no wrapper, or may not do what they say.
    pub warnings: Vec<String>,
}

/// Reads the interface of a source. If it is [suspect](Compiled::is_suspect), pass its
/// preprocessed text too.
pub fn scan(source: Source, preprocessed: Option<&str>) -> Result<Vec<u8>> {
    let interface = read::interface(source, preprocessed)?;
    Ok(serde_json::to_vec(&interface).expect("JSON can hold any model"))
}

/// Fails if a wrapper would measure an argument otherwise than a device's code does. The file
/// `preprocessed` is the source as that device sees it, and has the same extension.
pub fn compare_sides(source: Source, preprocessed: &Path) -> Result<()> {
    let is_of_language = |flag: &&String| {
        ["-fopenmp", "-std=", "--target="]
            .iter()
            .any(|it| flag.starts_with(it))
    };
    let mut flags = Vec::from_iter(source.flags.iter().filter(is_of_language).cloned());
    flags.push("-ferror-limit=0".to_owned());
    let on_device = read::kernels(Source {
        path: preprocessed,
        flags: &flags,
        ..source
    })?;
    for host in read::kernels(source)? {
        if let Some(device) = on_device.iter().find(|it| it.symbol == host.symbol) {
            let blame = format!("{}: cannot wrap `{}`", host.place, host.symbol);
            check::sides(&host.kernel, &device.kernel)
                .and_then(|()| check::mapped_items(&host.items, &device.items))
                .map_err(|error| error.context(blame))?;
        }
    }
    Ok(())
}

/// Writes a library's bindings from what [`scan`] found in its sources.
///
/// Each symbol is linked under its name plus `symbol_suffix`. With `in_place`, the `cpu` device
/// works on the caller's slices where that cannot change the result.
pub fn generate(
    library: &str,
    symbol_suffix: &str,
    in_place: bool,
    interfaces: &[Vec<u8>],
) -> Result<Generated> {
    let interfaces: Option<Vec<_>> = interfaces.iter().map(|json| load(json)).collect();
    let interfaces = interfaces.ok_or_else(|| {
        Diagnostic::new(format!("the cached bindings of `{library}` are damaged"))
            .help("run `cargo clean`")
    })?;
    let code = emit::module(library, symbol_suffix, in_place, &interfaces);
    let mut warnings = check::promises(&interfaces)?;
    warnings.extend(interfaces.into_iter().flat_map(|i| i.warnings));
    Ok(Generated { code, warnings })
}

fn load(json: &[u8]) -> Option<Interface> {
    let mut reader = serde_json::Deserializer::from_str(str::from_utf8(json).ok()?);
    // Each operator of a bound nests deeper, and a macro can expand to any number of them.
    reader.disable_recursion_limit();
    Interface::deserialize(&mut reader).ok()
}

#[cfg(test)]
mod tests;
