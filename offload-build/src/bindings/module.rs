//! Writes the file that `include_kernels!` includes.

use super::interface::{Interface, OWN_NAME, fill};
use super::merge;
use super::text::{Names, indent};
use std::collections::{BTreeMap, HashSet};

/// The names and shapes are C's, and the user cannot edit this code.
const ALLOW: &str = "\
#[allow(clashing_extern_declarations, dead_code, improper_ctypes, missing_docs, unreachable_pub)]
#[allow(missing_copy_implementations, missing_debug_implementations, trivial_numeric_casts)]
#[allow(non_camel_case_types, non_snake_case, non_upper_case_globals, unused)]
#[allow(unpredictable_function_pointer_comparisons, unused_qualifications, rustdoc::all)]
#[allow(clippy::all, clippy::nursery, clippy::pedantic, clippy::restriction)]
";

pub(super) fn write(
    library: &str,
    symbol_suffix: &str,
    in_place: bool,
    interfaces: &[Interface],
) -> String {
    let classes = merge::classes(interfaces);
    let mut distinct = BTreeMap::new();
    for (source, interface) in interfaces.iter().enumerate() {
        for (item, class) in interface.types.iter().zip(&classes[source]) {
            let chosen = distinct.entry(*class).or_insert((source, item));
            if chosen.1.incomplete {
                *chosen = (source, item);
            }
        }
    }
    let mut type_names = Names::for_types();
    type_names.claim("__offload");
    let names: Vec<_> = distinct
        .values()
        .map(|(_, item)| type_names.claim(&item.name))
        .collect();
    let named = |source: usize, code: &str, path: &str| {
        fill(code, |index| {
            format!("{path}{}", names[classes[source][index]])
        })
    };

    let (mut values, mut symbols) = (Names::default(), HashSet::new());
    let (mut declarations, mut wrappers) = (String::new(), String::new());
    for (source, interface) in interfaces.iter().enumerate() {
        for function in interface
            .functions
            .iter()
            .filter(|f| symbols.insert(&f.symbol))
        {
            let name = values.claim(&function.name);
            declarations += &format!(
                "{}#[link_name = {:?}]\npub fn {name}{};\n",
                function.docs,
                format!("{}{symbol_suffix}", function.symbol),
                named(source, &function.signature, "")
            );
            if !function.wrapper.is_empty() {
                let wrapper = named(source, &function.wrapper, "sys::").replace(OWN_NAME, &name);
                let summary = match &*function.docs {
                    "" => &format!("/// Runs the C function `{}` on a device.\n", function.name),
                    docs => docs,
                };
                wrappers += &format!("\n{summary}{wrapper}");
            }
        }
    }

    let mut sys = "use super::__offload;\n\n".to_owned();
    for ((source, item), name) in distinct.values().zip(&names) {
        sys += &item.docs;
        sys += &named(*source, &item.code, "");
        for constant in &item.constants {
            sys += &format!(
                "pub const {}: {name} = {};\n",
                values.claim(&constant.name),
                constant.value
            );
        }
        sys.push('\n');
    }
    sys += &format!("__offload::foreign! {{\n{}}}\n", indent(&declarations));
    if !wrappers.is_empty() {
        // In a module of their own, the user's constants cannot clash with their parameters.
        let descriptor = format!("offload_library{symbol_suffix}");
        let items = format!(
            "use super::__offload::{{self, Int, Use}};\nuse super::sys;\n\n\
             const __IN_PLACE: bool = {in_place};\n__offload::library!(__library, {descriptor:?});\n{wrappers}"
        );
        wrappers = format!(
            "\n#[allow(unused_imports, unreachable_pub, clippy::pub_use, clippy::wildcard_imports)]\npub use self::__wrappers::*;\n\n{ALLOW}mod __wrappers {{\n{}}}\n",
            indent(&items)
        );
    }
    format!(
        "// Written by offload-build for the library {library:?}.\n\n\
         /// Raw bindings to the library's C functions, and the types that they use.\n\
         {ALLOW}pub mod sys {{\n{}}}\n{wrappers}",
        indent(&sys)
    )
}
