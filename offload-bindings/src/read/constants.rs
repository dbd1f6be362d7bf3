//! The values of a header's macros and constants, as bindgen gives them.

use super::Source;
use crate::model::{Constant, ConstantType};
use offload_toolchain::{Diagnostic, Result, env};
use quote::ToTokens;
use std::path::Path;
use std::sync::{Arc, OnceLock};

static LIBCLANG: OnceLock<Result<Arc<clang_sys::SharedLibrary>, String>> = OnceLock::new();

/// bindgen takes a libclang only from a variable, which is set for as long as loading takes.
pub(crate) fn load(libclang: &Path) -> Result<()> {
    const VARIABLE: &str = "LIBCLANG_PATH";
    let set = |value: Option<&std::ffi::OsStr>| {
        // SAFETY: the build has no threads yet, and Rust's own readers of variables take a lock.
        unsafe {
            match value {
                Some(value) => std::env::set_var(VARIABLE, value),
                None => std::env::remove_var(VARIABLE),
            }
        }
    };
    let loaded = LIBCLANG.get_or_init(|| {
        let users = env::untracked(VARIABLE);
        set(Some(libclang.as_os_str()));
        let loaded = clang_sys::load_manually();
        set(users.as_deref());
        loaded.map(Arc::new)
    });
    let cannot =
        |why: &String| Diagnostic::new(format!("cannot load {}", libclang.display())).note(why);
    loaded.as_ref().map(drop).map_err(cannot)
}

/// Those that `files` declare, of the files that the header includes. bindgen may write to `folder`.
pub(super) fn read(header: Source, files: &[String], folder: &Path) -> Result<Vec<Constant>> {
    let resources = format!("-resource-dir={}", header.clang.resource_dir.display());
    let mut builder = bindgen::builder()
        .header(header.package.join(header.path).to_string_lossy())
        .clang_args(header.flags)
        .clang_args([&*resources, "-w"])
        .detect_include_paths(false)
        // The types and the functions come from the reader of the sources, so that they are the same.
        .with_codegen_config(bindgen::CodegenConfig::VARS)
        .allowlist_recursively(false)
        .disable_name_namespacing()
        .use_core()
        .clang_macro_fallback()
        .clang_macro_fallback_build_dir(folder)
        .formatter(bindgen::Formatter::None);
    for file in files {
        let end = file.rsplit("./").next().unwrap_or(file).chars();
        let escaped = end.map(|c| format!("\\x{{{:x}}}", u32::from(c)));
        builder = builder.allowlist_file(format!("(.*/)?{}", String::from_iter(escaped)));
    }
    let callers = clang_sys::set_library(LIBCLANG.get().cloned().and_then(Result::ok));
    let generated = builder.generate().map(|bindings| bindings.to_string());
    clang_sys::set_library(callers);

    let failed = |why: String| {
        Diagnostic::new(format!("bindgen cannot read {}", header.path.display())).note(why)
    };
    let generated = generated.map_err(|error| failed(error.to_string()))?;
    let file = syn::parse_file(&generated).map_err(|error| failed(error.to_string()))?;
    let constant = |item| match item {
        syn::Item::Const(item) => Some(Constant {
            name: item.ident.to_string(),
            comment: String::new(),
            ty: ConstantType::Written(item.ty.to_token_stream().to_string()),
            value: item.expr.to_token_stream().to_string(),
        }),
        _ => None,
    };
    Ok(file.items.into_iter().filter_map(constant).collect())
}
