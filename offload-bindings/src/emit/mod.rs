//! Writes the file that `include_kernels!` includes, from the model alone.

mod entry;
mod merge;
mod safe;
pub(crate) mod text;
mod types;

use crate::model::{ConstantType, Interface, Names, Options, Shape, Type};
use offload_toolchain::Result;
use std::collections::{BTreeMap, HashSet};
use text::{docs, indent};
use types::Types;

/// The names and shapes are C's, and the user cannot edit this code.
const ALLOW: &str = "\
#[allow(clashing_extern_declarations, dead_code, improper_ctypes, missing_docs, unreachable_pub)]
#[allow(missing_copy_implementations, missing_debug_implementations, trivial_numeric_casts)]
#[allow(non_camel_case_types, non_snake_case, non_upper_case_globals, unused)]
#[allow(unnameable_types, single_use_lifetimes, unused_lifetimes)]
#[allow(unpredictable_function_pointer_comparisons, unused_qualifications, rustdoc::all)]
#[allow(clippy::all, clippy::nursery, clippy::pedantic, clippy::restriction)]
";

pub(crate) fn module(options: &Options, interfaces: &[Interface]) -> Result<String> {
    let Options {
        library,
        symbol_suffix,
        in_place,
        ..
    } = options;
    let link_name = |symbol: &str, is_only_declared: bool| {
        let is_own = !is_only_declared || options.defined.contains(symbol);
        format!("{symbol}{}", if is_own { symbol_suffix } else { "" })
    };
    let classes = merge::classes(interfaces);
    let mut distinct = BTreeMap::new();
    for (source, interface) in interfaces.iter().enumerate() {
        for (ty, class) in interface.types.iter().zip(&classes[source]) {
            let chosen = distinct.entry(*class).or_insert((source, ty));
            if let Shape::Incomplete = chosen.1.shape {
                *chosen = (source, ty);
            }
        }
    }
    let mut type_names = Names::for_types();
    type_names.claim("__offload");
    let names = Vec::from_iter(distinct.values().map(|(_, ty)| type_names.claim(&ty.name)));
    let named = |source: usize, path: &'static str| {
        let (names, classes) = (&names, &classes[source]);
        move |index: usize| format!("{path}{}", names[classes[index]])
    };

    let (mut values, mut symbols) = (Names::default(), HashSet::new());
    let (mut declarations, mut marked) = (String::new(), Vec::new());
    let outside = Vec::from_iter((0..interfaces.len()).map(|source| named(source, "sys::")));
    for (source, interface) in interfaces.iter().enumerate() {
        let in_sys = Types(&named(source, ""));
        for function in (interface.functions.iter()).filter(|f| symbols.insert(&f.symbol)) {
            let raw = function
                .namespaces
                .is_none()
                .then(|| values.claim(&function.name));
            if let Some(own) = &raw {
                let (docs, symbol) = (
                    docs(&function.comment),
                    link_name(&function.symbol, function.is_only_declared),
                );
                let signature = in_sys.signature(&function.signature, &function.parameter_names);
                declarations +=
                    &format!("{docs}#[link_name = {symbol:?}]\npub fn {own}{signature};\n");
            }
            marked.extend(function.kernel.as_ref().map(|kernel| safe::Item {
                function,
                kernel,
                interface,
                types: Types(&outside[source]),
                classes: &classes[source],
                raw,
            }));
        }
    }
    let mut wrappers = safe::wrappers(options, interfaces, &marked)?;

    let mut sys = "use super::__offload;\n\n".to_owned();
    for ((source, ty), own) in distinct.values().zip(&names) {
        sys += &docs(&ty.comment);
        sys += &Types(&named(*source, "")).definition(&own.to_string(), &ty.shape);
        for (name, value) in ty.shape.enumerators() {
            let value = match ty.shape {
                Shape::Enum(Type::Bool, _) => (*value != 0).to_string(),
                _ => value.to_string(),
            };
            sys += &format!("pub const {}: {own} = {value};\n", values.claim(name));
        }
        sys.push('\n');
    }
    // These come last, so that a header renames nothing that the sources have.
    let enumerators = distinct.values().flat_map(|(_, ty)| ty.shape.enumerators());
    let mut constants = HashSet::<&String>::from_iter(enumerators.map(|(name, _)| name));
    for (source, interface) in interfaces.iter().enumerate() {
        let types = Types(&named(source, ""));
        for constant in (interface.constants.iter()).filter(|it| constants.insert(&it.name)) {
            let ty = match &constant.ty {
                ConstantType::Own(ty) => types.ty(ty),
                ConstantType::Written(ty) => ty.clone(),
            };
            let (docs, own) = (docs(&constant.comment), values.claim(&constant.name));
            sys += &format!("{docs}pub const {own}: {ty} = {};\n", constant.value);
        }
        for global in (interface.globals.iter()).filter(|it| symbols.insert(&it.symbol)) {
            let (docs, own) = (docs(&global.comment), values.claim(&global.name));
            let (symbol, ty) = (link_name(&global.symbol, true), types.ty(&global.ty));
            let access = if global.is_const { "" } else { "mut " };
            declarations +=
                &format!("{docs}#[link_name = {symbol:?}]\npub static {access}{own}: {ty};\n");
        }
    }
    if let Some(main) = &options.main {
        wrappers += &entry::wrapper(main, &Names::default().claim(main.name), symbol_suffix);
    }
    sys += &format!("__offload::foreign! {{\n{}}}\n", indent(&declarations));
    if !wrappers.is_empty() {
        // In a module of their own, the user's constants cannot clash with their parameters.
        let descriptor = format!("offload_library{symbol_suffix}");
        let items = format!(
            "use super::__offload::{{self, Int, Use}};\nuse super::__wrappers as __root;\nuse super::sys;\n\n\
             const __IN_PLACE: bool = {in_place};\n__offload::library!(__library, {descriptor:?});\n{wrappers}"
        );
        wrappers = format!(
            "\n#[allow(unused_imports, unreachable_pub, clippy::pub_use, clippy::wildcard_imports)]\npub use self::__wrappers::*;\n\n{ALLOW}mod __wrappers {{\n{}}}\n",
            indent(&items)
        );
    }
    Ok(format!(
        "// Written by offload-build for the library {library:?}.\n\n\
         /// Raw bindings to the library's C functions, and the types that they use.\n\
         {ALLOW}pub mod sys {{\n{}}}\n{wrappers}",
        indent(&sys)
    ))
}
