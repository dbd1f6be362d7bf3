//! Makes the host's code tell the sanitizer what it does to the device's data.

use super::function::type_of;
use super::layout::Layouts;
use super::tables::Tables;
use crate::ir::lines::Lines;
use crate::ir::syntax::{self, assignment, operands, value};
use std::collections::HashSet;

/// Takes the place of the next routine that allocates, frees or copies.
const LOCATE: &str = "__tgt_offload_routine";
/// Takes what has just been written. A value alone would not show that the host has set it again.
const WROTE: &str = "__tgt_offload_write";

pub(crate) fn instrument_host(ir: &str) -> String {
    let (lines, layouts, mut tables) = (Lines::read(ir), Layouts::read(ir), Tables::default());
    let (mut rest, mut result) = (ir.lines(), String::new());
    while let Some(head) = rest.next() {
        result.extend([head, "\n"]);
        if !head.starts_with("define ") {
            continue;
        }
        let body = Vec::from_iter(rest.by_ref().take_while(|line| *line != "}"));
        // Other functions would only be slowed down.
        let has_construct = body.iter().any(|line| line.contains(" @__tgt_target_"));
        let unmappable = has_construct.then(|| unmappable(&body));
        for (index, line) in body.iter().enumerate() {
            if calls_a_routine(line) {
                let place = lines.place(syntax::with_location(line, &body[index + 1..]));
                let text = format!(";{};{};{};0;;", place.file, place.function, place.line);
                result += &format!("  call void @{LOCATE}(ptr {})\n", tables.text(&text));
            }
            result.extend([line, "\n"]);
            if let Some(unmappable) = &unmappable
                && let Some((start, size)) = written(line, &layouts)
                && !unmappable.contains(start)
            {
                result += &format!("  call void @{WROTE}(ptr {start}, i64 {size})\n");
            }
        }
        result += "}\n";
    }
    let declarations =
        format!("declare void @{LOCATE}(ptr) nounwind\ndeclare void @{WROTE}(ptr, i64) nounwind\n");
    result + &tables.into_constants() + &declarations
}

fn calls_a_routine(line: &str) -> bool {
    let routine = syntax::callee(line).and_then(|name| name.strip_prefix("@omp_target_"));
    let starts = ["alloc", "free", "memcpy", "memset"];
    routine.is_some_and(|name| starts.iter().any(|start| name.starts_with(start)))
}

/// The address and the size of a store, a `memset` or a `memcpy`.
fn written<'a>(line: &'a str, layouts: &Layouts<'a>) -> Option<(&'a str, String)> {
    let (pointer, size) = match line.strip_prefix("  store ") {
        Some(rest) => {
            let [stored, pointer] = *operands(rest).first_chunk()?;
            (pointer, layouts.of(type_of(stored)).used.to_string())
        }
        None => {
            let (callee, arguments) = syntax::call(line)?;
            let [pointer, _, size] = *arguments.first_chunk()?;
            let is_bulk = callee.starts_with("@llvm.mem") && type_of(size) == "i64";
            is_bulk.then(|| (pointer, value(size).to_owned()))?
        }
    };
    (!pointer.contains("addrspace(")).then(|| (value(pointer), size))
}

/// The variables whose address is only ever loaded from and stored to, such as a loop's counter.
fn unmappable<'a>(body: &[&'a str]) -> HashSet<&'a str> {
    let mut variables = HashSet::new();
    for line in body {
        let (name, instruction) = assignment(line);
        let uses = match instruction.split_once(' ') {
            Some(("alloca", _)) => {
                variables.extend(name);
                continue;
            }
            Some(("load", _)) => continue,
            Some(("store", rest)) => operands(rest).first().copied().unwrap_or_default(),
            _ if instruction.starts_with("#dbg") || instruction.contains("@llvm.lifetime.") => {
                continue;
            }
            _ => instruction,
        };
        for word in uses.split([' ', ',', ')']) {
            variables.remove(word);
        }
    }
    variables
}
