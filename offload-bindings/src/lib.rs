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

pub use read::Clang;

use model::Interface;
use offload_toolchain::{Diagnostic, Result};
use serde::Deserialize;
use std::path::Path;

/// A library's bindings.
pub struct Generated {
    /// What `include_kernels!` includes.
    pub code: String,
    /// Why some functions have no binding or no wrapper.
    pub warnings: Vec<String>,
}

/// Reads the interface of `source`, whose path is relative to `package`.
///
/// `flags` are those of its host compile, `defined` the external functions of its host IR, and
/// `has_marks` whether that IR has annotations.
pub fn scan(
    clang: Clang,
    package: &Path,
    source: &Path,
    flags: &[String],
    defined: &[String],
    has_marks: bool,
) -> Result<Vec<u8>> {
    let interface = read::interface(clang, package, source, flags, defined, has_marks)?;
    Ok(serde_json::to_vec(&interface).expect("JSON can hold any model"))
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
    let warnings = interfaces.into_iter().flat_map(|i| i.warnings).collect();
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
