//! The documentation of wrappers and their types.

use super::Item;
use super::checks::extent;
use crate::emit::text::{doc_lines, docs};
use crate::model::{Entry, Form, Memory, Parameter, Role, TypeName};

/// The source's comment, or else `plain` with the type's name for its `{}`.
pub(super) fn of_type(name: &TypeName, plain: &str) -> String {
    match &*name.comment {
        "" => doc_lines([plain.replace("{}", &name.name)].into_iter()),
        comment => docs(comment),
    }
}

/// The first `outer` bytes of a member's path are those of its struct.
pub(super) fn of_member(part: &Parameter, outer: usize) -> String {
    let array = part.pointer().filter(|it| it.form == Form::Slice);
    let owner = part.path[..outer].replace("r#", "");
    let line = array.map(|it| format!("\nIt has `{}` elements.", extent(it).replace(&owner, "")));
    doc_lines(line.unwrap_or_default().lines())
}

pub(super) fn of_wrapper(item: &Item) -> String {
    let (function, kernel, mut text) = (item.function, item.kernel, String::new());
    for part in kernel.parts() {
        let label = part.label();
        text += &match &part.role {
            Role::LengthOf(slice) if kernel.entry != Entry::RustLoop => {
                format!("- `{label}` is the length of `{}`.\n", slice.label())
            }
            Role::Pointer(pointer)
                if pointer.form == Form::Slice && !pointer.sections.is_empty() =>
            {
                let at_least = if pointer.is_exact() { "" } else { "at least " };
                let place = match (pointer.memory, &pointer.flow.host_use) {
                    (Memory::Any, _) => String::new(),
                    (Memory::Host, None) => ", in host memory".to_owned(),
                    (Memory::Host, Some(code)) => {
                        format!(", in host memory because of `{}`", code.replace('`', "'"))
                    }
                    (Memory::Device, _) => ", in device memory".to_owned(),
                };
                format!(
                    "- `{label}` has {at_least}`{}` elements{place}.\n",
                    extent(pointer)
                )
            }
            _ => continue,
        };
    }
    for condition in &kernel.conditions {
        text += &format!("- `{}` holds.\n", condition.text);
    }
    if !text.is_empty() {
        text.insert_str(0, "\n# Requirements\n\n");
    }
    text += "\n# Errors\n\nIf an argument is not as required or does not fit on the device, or if the library has no\ncode for the device.\n";
    if kernel.constructor.is_some() {
        text += "Also if the function returns a null pointer.\n";
    }
    if kernel.entry == Entry::Catcher {
        text += "An exception is an error too.\n";
    }
    if kernel.entry == Entry::RustLoop {
        text += "A panic is an error too.\n";
    }
    if !kernel.is_safe {
        text += "\n# Safety\n\nWith these arguments the C function must stay inside its extents, write all of each\n`from` section, keep no pointer, and race with no other call.\n";
    }
    let summary = match &*function.comment {
        "" if kernel.entry == Entry::RustLoop => {
            format!("/// Runs the kernel `{}` on a device.\n", function.name)
        }
        "" => format!("/// Runs the C function `{}` on a device.\n", function.name),
        comment => docs(comment),
    };
    summary + &doc_lines(text.lines())
}
