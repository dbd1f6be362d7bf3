//! Rust bindings: a raw one for each C function, and a checked wrapper for each marked one.
//!
//! [`scan`] reads one source with libclang, and its result is cached. [`generate`] joins the
//! results of a library, and needs no compiler.

mod clang;
mod interface;
mod layout;
mod merge;
mod module;
mod records;
mod source;
mod text;
mod types;
mod wrapper;

use clang::Unit;
use interface::{Interface, Wire};
use offload_toolchain::{Diagnostic, Llvm, Result};
use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;

/// A library's bindings.
pub(crate) struct Generated {
    pub code: String,
    pub warnings: Vec<String>,
}

/// Reads the interface of one source.
///
/// `args` are the flags of its host compile, `defined` the external functions of its host IR, and
/// `has_marks` whether that IR has annotations.
pub(crate) fn scan(
    llvm: &Llvm,
    cwd: &Path,
    source: &Path,
    args: &[OsString],
    defined: &[String],
    has_marks: bool,
) -> Result<Vec<u8>> {
    let symbols: HashSet<_> = defined
        .iter()
        .map(|symbol| symbol.trim_start_matches('\u{1}'))
        .filter(|symbol| !symbol.starts_with("_Z") && *symbol != "main")
        .collect();
    let interface = if has_marks || !symbols.is_empty() {
        source::read(&Unit::parse(llvm, cwd, source, args, has_marks)?, &symbols)?
    } else {
        Interface::default()
    };
    let mut bytes = Vec::new();
    interface.write(&mut bytes);
    Ok(bytes)
}

/// Writes a library's bindings from what [`scan`] found in its sources.
///
/// Each symbol is linked under its name plus `symbol_suffix`. With `in_place`, the `cpu` device
/// works on the caller's slices where that cannot change the result.
pub(crate) fn generate(
    library: &str,
    symbol_suffix: &str,
    in_place: bool,
    interfaces: &[Vec<u8>],
) -> Result<Generated> {
    let interfaces: Option<Vec<_>> = interfaces
        .iter()
        .map(|bytes| Interface::read(&mut &bytes[..]))
        .collect();
    let interfaces = interfaces.ok_or_else(|| {
        Diagnostic::new(format!("the cached bindings of `{library}` are damaged"))
            .help("run `cargo clean`")
    })?;
    Ok(Generated {
        code: module::write(library, symbol_suffix, in_place, &interfaces),
        warnings: interfaces
            .into_iter()
            .flat_map(|interface| interface.warnings)
            .collect(),
    })
}

#[cfg(test)]
mod tests;
