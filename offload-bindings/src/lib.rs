//! Rust bindings: a raw one for each C function, and a checked wrapper for each marked one.
//!
//! [`scan`] reads one source into a model, which the caller caches. [`generate`] writes Rust from
//! the models of a library, and needs no compiler. For this source:
//!
//! ```c
//! OFFLOAD_SAFE void twice(OFFLOAD_INFER size_t n, float *x) {
//! #pragma omp target teams distribute parallel for map(x[0 : n])
//!   for (size_t i = 0; i < n; i++)
//!     x[i] *= 2;
//! }
//! ```
//!
//! a program gets the wrapper and the raw binding that these lines call:
//!
//! ```text
//! kernels::twice(&device, &mut x)?;
//! device.run(|| unsafe { kernels::sys::twice(x.len(), x.as_mut_ptr()) })?;
//! ```
//!
//! This crate is internal to offload and has no stable interface. Use `offload-build`.

mod check;
mod emit;
mod model;
mod read;

pub use model::{CATCHER, Compiled, INSTANCE, Main, Options, Reach};
pub use model::{RustKernel, RustNumber, RustParameter, RustSize, RustType, Share};
pub use read::{Clang, Source};

use model::Interface;
use offload_toolchain::Result;
use std::path::Path;

/// A library's bindings.
pub struct Generated {
    /// What `include_kernels!` includes.
    pub code: String,
    /// Why some functions have no binding or no wrapper, or may not do what they say.
    pub warnings: Vec<String>,
    /// Whether `sys` has any function.
    pub has_functions: bool,
    /// The symbols of the headers' functions that are left out for their linkage.
    pub with_cxx_linkage: Vec<String>,
    /// The symbols that Rust calls.
    pub bound: Vec<String>,
}

/// The C++ that must follow a source's own text, to instantiate its marked templates.
pub fn instances(source: Source) -> Result<String> {
    read::instances(source)
}

/// Reads the interface of a source. If it is [suspect](Compiled::is_suspect), pass its
/// preprocessed text too.
pub fn scan(source: Source, preprocessed: Option<&str>) -> Result<Vec<u8>> {
    read::interface(source, preprocessed).map(|interface| interface.store())
}

/// The interface of a library's Rust kernels, as [`scan`] gives a source's.
pub fn of_rust(kernels: &[RustKernel]) -> Result<Vec<u8>> {
    read::rust::interface(kernels).map(|interface| interface.store())
}

/// Gets [`scan_header`] ready. Call it before starting any thread.
#[cfg(feature = "bindgen")]
pub fn prepare_for_headers(libclang: &Path) -> Result<()> {
    read::constants::load(libclang)
}

/// Reads all that a header declares in `files`, which are the user's own of those that it
/// includes. `folder` is for scratch files.
#[cfg(feature = "bindgen")]
pub fn scan_header(header: Source, files: &[String], folder: &Path) -> Result<Vec<u8>> {
    read::header::interface(header, files, folder).map(|interface| interface.store())
}

/// Fails, since the feature `bindgen` is off.
#[cfg(not(feature = "bindgen"))]
pub fn prepare_for_headers(_: &Path) -> Result<()> {
    Err(
        offload_toolchain::Diagnostic::new("`header` needs offload-build's feature `bindgen`")
            .help("add `features = [\"bindgen\"]` to offload-build in [build-dependencies]"),
    )
}

/// Fails, since the feature `bindgen` is off.
#[cfg(not(feature = "bindgen"))]
pub fn scan_header(header: Source, _: &[String], _: &Path) -> Result<Vec<u8>> {
    prepare_for_headers(header.clang.library).map(|()| Vec::new())
}

/// The symbols that the functions may have which these interfaces of headers mark.
pub fn marked_symbols(headers: &[Vec<u8>]) -> Result<Vec<String>> {
    let promises = Interface::load(headers)?
        .into_iter()
        .flat_map(|it| it.promises);
    Ok(promises.flat_map(|it| [it.symbol, it.name]).collect())
}

/// The names of the templates that they mark, without their namespaces.
pub fn marked_templates(headers: &[Vec<u8>]) -> Result<Vec<String>> {
    let promises = Interface::load(headers)?
        .into_iter()
        .flat_map(|it| it.promises);
    let templates = promises.filter(|it| it.marks.iter().any(|(name, _)| name == "for"));
    Ok(templates.map(|promise| promise.name).collect())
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
    let device = Source {
        path: preprocessed,
        flags: &flags,
        ..source
    };
    let on_device = read::kernels(device, true)?;
    for host in read::kernels(source, false)? {
        if let Some(device) = on_device.iter().find(|it| it.symbol == host.symbol) {
            let blame = format!("{}: cannot wrap `{}`", host.kernel.place, host.name);
            check::sides(&host.kernel, &device.kernel)
                .and_then(|()| check::mapped_items(&host.items, &device.items))
                .map_err(|error| error.context(blame))?;
        }
    }
    Ok(())
}

/// Writes a library's bindings from what [`scan`] found in its sources, and then in its headers.
pub fn generate(options: &Options, interfaces: &[Vec<u8>]) -> Result<Generated> {
    let interfaces = Interface::load(interfaces)?;
    if let Some(main) = &options.main {
        check::main_name(main.name, &interfaces)?;
    }
    let functions = interfaces.iter().flat_map(|it| &it.functions);
    let bound = functions.flat_map(|function| {
        let constructor = function
            .kernel
            .as_ref()
            .and_then(|it| it.constructor.as_ref());
        let free = constructor.and_then(|it| it.free_symbol.clone());
        free.into_iter().chain([function.symbol.clone()])
    });
    let mut generated = Generated {
        warnings: check::promises(&interfaces)?,
        code: emit::module(options, &interfaces)?,
        bound: bound.collect(),
        has_functions: interfaces.iter().any(|it| !it.functions.is_empty()),
        with_cxx_linkage: Vec::new(),
    };
    for mut interface in interfaces {
        generated.warnings.append(&mut interface.warnings);
        (generated.with_cxx_linkage).append(&mut interface.with_cxx_linkage);
    }
    Ok(generated)
}

#[cfg(test)]
mod tests;
