//! The rules that a kernel's model must keep, whatever language it was read from.
//!
//! A reader applies each rule as soon as it has filled that part, so that the user hears of the
//! first fault and not of its consequences.

use crate::model::{
    Flow, Identifier, Interface, Kernel, Layout, MappedItem, Memory, NotPod, Parameter, Role,
    Section, Use, Uses,
};
use offload_toolchain::{Diagnostic, Result};
use std::collections::HashMap;

const LENGTHS: &str = "give each of its pointers an OFFLOAD_LEN, or make it a handle with OFFLOAD_NEW (see docs/interfaces.md)";
pub(crate) const ONE_STRUCT: &str =
    "pass one such struct at a time, or keep the array behind a handle, which OFFLOAD_NEW makes";
pub(crate) const MAKE_EXTERNAL: &str =
    "remove `static` and `inline`, and take it out of any unnamed namespace";
pub(crate) const MARK_A_CALLER: &str =
    "mark a function outside the class that takes a pointer to the object, and calls this one";
const ONE_VALUE: &str = "give each macro in it one value on both sides, with `define` or `flag`, or pass the value as a parameter";

pub(crate) fn refuse<T>(problem: impl Into<String>, help: impl Into<String>) -> Result<T> {
    Err(Diagnostic::new(problem).help(help))
}

/// Checks the type of `what`, a parameter or result that is passed by value.
pub(crate) fn value(what: &str, spelling: &str, layout: Layout) -> Result<()> {
    let (problem, help) = if layout.has_pointer {
        ("holds a pointer", LENGTHS)
    } else if !layout.by_value {
        let help = "use `float`, `double` or an integer of the same size";
        ("Rust cannot pass by value", help)
    } else if !layout.transparent {
        ("holds a union", "use a number, or a struct of numbers")
    } else {
        return Ok(());
    };
    refuse(format!("{what} is a `{spelling}`, which {problem}"), help)
}

/// Checks the type that the parameter `name` points to.
pub(crate) fn element(name: &str, spelling: &str, layout: Layout) -> Result<()> {
    let problem = match layout.not_pod {
        _ if layout.size == 0 => "has no size",
        None => return Ok(()),
        Some(NotPod::Bool) => "holds a `bool`, for which most bytes are invalid",
        Some(NotPod::Enum) => "holds an enum, for which not every number is valid",
        Some(NotPod::Pointer) => "holds a pointer",
        Some(NotPod::Union) => "holds a union",
        Some(NotPod::Opaque) => "has no equivalent in Rust",
        Some(NotPod::Padding) => "has padding",
        Some(NotPod::FlexibleArray) => "has a flexible array member",
        Some(NotPod::BitFields) => "has bit-fields",
    };
    let help = if layout.size == 0 {
        "point to the type of the elements, or call the function through `sys`"
    } else if layout.has_pointer {
        ONE_STRUCT
    } else if let Some(NotPod::Padding) = layout.not_pod {
        "order its fields from the largest to the smallest, and fill each gap with a named field"
    } else {
        "use plain numbers, such as `uint8_t` for a `bool` and `int32_t` for an enum"
    };
    let message = format!("`{name}` points to `{spelling}`, which {problem}");
    refuse(message, help)
}

/// The error for the pointer `name` to a struct that Rust cannot make, if no function makes it either.
pub(crate) fn not_made(name: &str, spelling: &str, layout: Layout) -> (String, String) {
    const MAKE: &str = "mark the function that makes it OFFLOAD_NEW (see docs/interfaces.md)";
    match element(name, spelling, layout) {
        Err(error) if layout.size == 0 || matches!(layout.not_pod, Some(NotPod::Opaque)) => {
            (error.message, MAKE.to_owned())
        }
        Err(error) if layout.has_pointer => (error.message, LENGTHS.to_owned()),
        Err(error) => (error.message, error.help.unwrap_or_default()),
        Ok(()) => (
            format!("no function of this library makes the `{spelling}` that `{name}` points to"),
            MAKE.to_owned(),
        ),
    }
}

/// Checks a field that is no pointer, of a struct whose pointers have lengths.
pub(crate) fn field(name: &str, spelling: &str, layout: Layout, is_marked: bool) -> Result<()> {
    let (problem, help) = if is_marked {
        (
            "is marked, but is not a pointer",
            "put the mark after the name of the pointer",
        )
    } else if layout.has_pointer {
        (
            "holds a pointer with no length",
            "give each pointer a field of its own, with an OFFLOAD_LEN",
        )
    } else if layout.size == 0 {
        ("has no size", "make it a pointer, with an OFFLOAD_LEN")
    } else if !layout.copy {
        ("Rust cannot make", "use numbers, and structs of numbers")
    } else {
        return Ok(());
    };
    refuse(
        format!("the field `{name}` is a `{spelling}`, which {problem}"),
        help,
    )
}

/// How to pass a pointer whose uses only `flow` can tell. For a parameter, `own` is what its own
/// function shows.
pub(crate) fn followed(is_const: bool, flow: &Flow, own: Option<(Use, &Uses)>) -> (Use, Memory) {
    let uses = own.map(|(_, uses)| uses);
    let is_mapped = flow.is_mapped || uses.is_some_and(|it| it.mapped_by.is_some());
    let discards_writes = flow.discards_writes || uses.is_some_and(|it| it.discards_writes);
    let needs_host = flow.host_use.is_some() || flow.escapes_on_host;
    let usage = match own {
        _ if !needs_host && flow.is_device_address => return (Use::DeviceAddress, Memory::Any),
        Some((Use::Host, _)) | None
            if needs_host && !flow.reaches_device && (own.is_some() || !flow.escapes) =>
        {
            Use::Host
        }
        _ if needs_host => Use::HostAndRegions,
        None if !flow.reaches_device => return (Use::Host, Memory::Any),
        _ if !is_mapped => Use::RegionsWithoutClause,
        _ if is_const || !discards_writes => Use::RegionsInPlace,
        _ => Use::Regions,
    };
    (usage, usage.memory())
}

/// Checks what a function does with the pointer `name`, and decides how to pass it.
pub(crate) fn uses(name: &str, is_const: bool, uses: &Uses) -> Result<Use> {
    let error = |message, quote, help| Err(Diagnostic::new(message).note(quote).help(help));
    if is_const && let Some(quote) = &uses.overwritten_by {
        let message = format!("`{name}` is `const`, but a clause copies to it");
        return error(message, quote, "map it with `to`, or remove `const`");
    }
    if let (true, Some(quote)) = (uses.is_device_address, &uses.mapped_by) {
        let message = format!("`{name}` is mapped, and also used as a device address");
        let help = "remove `is_device_ptr` or `OFFLOAD_DEVICE_LEN`: a mapped pointer takes a `DeviceBuffer` too";
        return error(message, quote, help);
    }
    if uses.is_device_address && uses.sizes_launch {
        let problem = "is a device address, but the host evaluates a loop bound or a count";
        let help = "pass that number as a parameter, and loop over indices";
        return refuse(format!("`{name}` {problem} that uses it"), help);
    }
    if let Some(quote) = &uses.left_mapped_by {
        let message = format!("the mapping of `{name}` outlives the call");
        let help =
            "end it with `target exit data`; to keep data on the device, pass a `DeviceBuffer`";
        return error(message, quote, help);
    }
    Ok(match uses {
        _ if uses.is_device_address => Use::DeviceAddress,
        _ if uses.on_host && uses.reaches_device => Use::HostAndRegions,
        _ if uses.on_host => Use::Host,
        _ if uses.mapped_by.is_none() => Use::RegionsWithoutClause,
        _ if is_const || !uses.discards_writes => Use::RegionsInPlace,
        _ => Use::Regions,
    })
}

/// Finds the slice that the integer `length` can be taken from. The source calls it `name`.
pub(crate) fn inferred(name: &str, length: &Identifier, parameters: &[Parameter]) -> Result<Role> {
    let measures =
        |s: &Section| s.starts_at_zero() && s.length.expression.parameter() == Some(length);
    // A slice with no other section is the surest.
    let surest = (parameters.iter())
        .filter_map(|parameter| Some((&parameter.name, parameter.pointer()?)))
        .filter(|(_, pointer)| pointer.rows.is_empty() && pointer.sections.iter().any(measures))
        .min_by_key(|(_, pointer)| pointer.sections.len());
    match surest {
        Some((slice, _)) => Ok(Role::LengthOf(slice.clone())),
        None => refuse(
            format!("`{name}` is marked OFFLOAD_INFER, but it is not the extent of any pointer"),
            format!("remove the mark, or give a pointer `OFFLOAD_LEN({name})`"),
        ),
    }
}

/// Refuses a name that the wrapper of `main` cannot have.
pub(crate) fn main_name(name: &str, interfaces: &[Interface]) -> Result<()> {
    let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let mut functions = interfaces.iter().flat_map(|it| &it.functions);
    if !is_identifier {
        let help = "give `main_as` the name of a Rust function, such as \"run\"";
        refuse(format!("{name:?} cannot be the name of `main`"), help)
    } else if functions.any(|it| {
        it.kernel.is_some() && it.name == name && it.namespaces.as_ref().is_none_or(Vec::is_empty)
    }) {
        let help = "give `main_as` another name";
        refuse(
            format!("`main` and a marked function would both be `{name}`"),
            help,
        )
    } else {
        Ok(())
    }
}

/// Checks that each marked prototype has a wrapper, and returns warnings of those that need none.
pub(crate) fn promises(interfaces: &[Interface]) -> Result<Vec<String>> {
    let (mut warnings, mut functions) = (Vec::new(), HashMap::new());
    let all = interfaces.iter().flat_map(|it| &it.functions);
    for function in all.filter(|function| !function.is_only_declared) {
        functions.entry(function.key()).or_insert(function);
    }
    for promise in interfaces.iter().flat_map(|it| &it.promises) {
        let (place, name) = (&promise.place, &promise.name);
        let include = "include the header with this prototype in the file that defines it";
        let refuse =
            |problem, help| refuse(format!("{place}: cannot wrap `{name}`: {problem}"), help);
        let with_c_linkage = || functions.get(&**name).filter(|it| it.kernel.is_some());
        let warning = match functions.get(&*promise.symbol).or_else(with_c_linkage) {
            Some(function) if function.kernel.is_none() => {
                return refuse("its definition does not see this mark", include);
            }
            Some(function) if promise.marks.iter().all(|it| function.marks.contains(it)) => {
                continue;
            }
            Some(_) => format!(
                "the definition of `{name}` does not see all of these marks\nhelp: {include}"
            ),
            None if promise.is_inline => {
                return refuse(
                    "it is `inline`, and no source of the library exports it",
                    "remove `inline`",
                );
            }
            // The header may serve another library too.
            None => format!(
                "`{name}` is marked, but no source of this library defines it, so it gets no wrapper here"
            ),
        };
        let warning = format!("{place}: {warning}");
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
    Ok(warnings)
}

/// Checks that a device's compile of a kernel agrees with the host's, which the wrapper follows.
pub(crate) fn sides(host: &Kernel, device: &Kernel) -> Result<()> {
    for (ours, theirs) in host.parts().into_iter().zip(device.parts()) {
        let differ = |a: &[Section], b: &[Section]| a.len() == b.len() && a != b;
        let problem = match ours.pointer().zip(theirs.pointer()) {
            _ if ours.size != theirs.size => "type",
            Some((a, b))
                if differ(&a.sections, &b.sections)
                    || differ(&a.named, &b.named)
                    || a.rows != b.rows =>
            {
                "extent"
            }
            _ => continue,
        };
        return refuse(
            format!(
                "the host and the device disagree on the {problem} of `{}`",
                ours.label()
            ),
            ONE_VALUE,
        );
    }
    Ok(())
}

/// Checks that a device's code is compiled for the sections that the host maps.
pub(crate) fn mapped_items(host: &[MappedItem], device: &[MappedItem]) -> Result<()> {
    for ours in host.chunk_by(|a, b| a.function == b.function) {
        let theirs = Vec::from_iter(device.iter().filter(|it| it.function == ours[0].function));
        if ours.len() == theirs.len()
            && let Some((item, _)) = ours.iter().zip(theirs).find(|(a, b)| a != b)
        {
            let MappedItem { function, text, .. } = item;
            let problem = format!("the host and the device disagree on `{text}`, in `{function}`");
            return refuse(problem, ONE_VALUE);
        }
    }
    Ok(())
}
