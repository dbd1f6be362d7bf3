//! Reads a crate's `#[kernel]` functions from its IR. The attribute has written a text about each,
//! and debug information gives the types, as rustc has resolved them.

use super::debug_info::{DebugInfo, Node};
use super::signature::alignment;
use crate::ir::rust_panics::ENTRY;
use crate::ir::{self, symbols};
use offload_bindings::{RustKernel, RustNumber, RustParameter, RustSize, RustType, Share};
use offload_toolchain::{Diagnostic, Result};

/// How the name of each text starts. It ends as its entry's does.
const ABOUT: &str = "offload_about_";
/// The first line of the texts that this release can read.
const FORMAT: &str = "1";

pub(super) fn read(module: &str) -> Result<Vec<RustKernel>> {
    let (info, all) = (DebugInfo::new(module), symbols::all(module));
    let texts = (all.iter()).filter_map(|it| Some((it.name.strip_prefix(ABOUT)?, it.line)));
    let read = |(id, line): (&str, &str)| {
        let entry = all
            .iter()
            .find(|it| it.name.strip_prefix(ENTRY) == Some(id))?;
        let text = ir::unescape(line.split_once(" c\"")?.1.split('"').next()?);
        kernel(id, str::from_utf8(&text).ok()?, info.of_function(entry)?)
    };
    let mut kernels: Vec<_> = texts.map(read).collect::<Option<_>>().ok_or_else(|| {
        Diagnostic::new("offload-build cannot read what `#[kernel]` has written").help(
            "run `cargo update offload-build offload-kernel`, so that both are of one release",
        )
    })?;
    kernels.sort_by(|left, right| left.id.cmp(&right.id));
    Ok(kernels)
}

fn kernel(id: &str, text: &str, entry: Node<'_>) -> Option<RustKernel> {
    let mut lines = text.lines();
    lines.next().filter(|format| *format == FORMAT)?;
    let (file, line) = (lines.next()?.to_owned(), lines.next()?.parse().ok()?);
    let [name, is_generic, reduction] = Vec::from_iter(lines.next()?.split(' '))[..] else {
        return None;
    };
    let written = lines.by_ref().take_while(|line| !line.is_empty());
    let written = Vec::from_iter(written.map(|line| Vec::from_iter(line.split(' '))));
    let index = written.iter().position(|it| it.get(1) == Some(&"Index"));
    let size = |word: &&str| match word.strip_prefix('#') {
        None => word.parse().ok().map(RustSize::Constant),
        Some(place) => (place.parse().ok()).map(|place: usize| {
            RustSize::Parameter(place - usize::from(index.is_some_and(|index| index < place)))
        }),
    };

    // The entry has a pointer to the listed type, and then one for each parameter but the index.
    let types = entry.child("type")?.list("types");
    let pointers = types.iter().skip(1).flatten();
    let mut elements = (pointers.filter(|it| it.kind() == "DW_TAG_pointer_type"))
        .map(|pointer| pointer.child("baseType").map(rust_type));
    let listed = elements.next()?.filter(|_| is_generic == "true");
    let (mut shape, mut parameters) = (Vec::new(), Vec::new());
    for words in &written {
        let [name, kind, is_written, key, sizes @ ..] = &words[..] else {
            return None;
        };
        let sizes: Vec<_> = sizes.iter().map(size).collect::<Option<_>>()?;
        let share = match *kind {
            "Index" => {
                shape = sizes;
                continue;
            }
            "Value" => Share::Value,
            "Reference" => Share::Reference,
            "Slice" | "Atomics" => Share::Slice,
            "Element" => Share::Own(RustSize::Constant(1)),
            "Row" => Share::Own(*sizes.first()?),
            _ => return None,
        };
        parameters.push(RustParameter {
            name: (*name).to_owned(),
            share,
            is_written: *is_written == "true",
            element: elements.next()??,
            key: key.parse().ok()?,
        });
    }
    let result = types.first()?.filter(|_| reduction != "none");
    Some(RustKernel {
        name: name.to_owned(),
        id: id.to_owned(),
        file,
        line,
        comment: Vec::from_iter(lines.map(str::trim)).join("\n"),
        listed,
        reduction: result.map(|ty| (reduction.to_owned(), rust_type(ty))),
        shape,
        parameters,
    })
}

fn rust_type(node: Node<'_>) -> RustType {
    if node.kind() == "DW_TAG_array_type"
        && let (Some(element), Some(range)) =
            (node.child("baseType"), node.children("elements").next())
    {
        let mut ty = rust_type(element);
        ty.lengths.insert(0, range.number("count"));
        ty.size = node.bytes("size");
        return ty;
    }
    let itself = (node.kind() == "DIBasicType").then(|| RustNumber {
        fields: String::new(),
        offset: 0,
        ty: node.name(),
    });
    let inner = node.children("elements").flat_map(|member| {
        let numbers = member.child("baseType").map(|it| rust_type(it).numbers);
        numbers.into_iter().flatten().map(move |it| RustNumber {
            fields: format!(".{}{}", member.name(), it.fields),
            offset: member.bytes("offset") + it.offset,
            ty: it.ty,
        })
    });
    RustType {
        path: node.path(),
        lengths: Vec::new(),
        size: node.bytes("size"),
        align: alignment(node),
        numbers: itself.into_iter().chain(inner).collect(),
    }
}
