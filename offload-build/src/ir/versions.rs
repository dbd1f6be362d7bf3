//! Makes one module serve several processors, with the same results on each.

use super::{
    calls, contains, lines_starting, places, replace_lines, rest_of_line, start_of_line, syntax,
};
use std::collections::HashSet;

/// How a loop that may reorder its sums is vectorised. The loop's own hints come later, and win.
const FIXED_SHAPE: &str =
    r#"!{!"llvm.loop.vectorize.width", i32 8}, !{!"llvm.loop.interleave.count", i32 2}"#;

/// A function that names no processor gets the one that the code generator is given.
pub(crate) fn leave_processor_open(ir: &str, base: &str) -> String {
    let named = format!(" \"target-cpu\"=\"{base}\"");
    let starts = places(ir, "\nattributes #").map(|place| place + 1);
    // A group cannot be empty.
    let open = |line: &str, _| Some(line.replace(&named, " \"offload-any-cpu\""));
    replace_lines(ir, starts, open).unwrap_or_else(|| ir.to_owned())
}

/// Whether a function is kept from `feature`, or names a processor of its own that lacks it.
pub(crate) fn is_ever_without(ir: &str, feature: &str) -> bool {
    let lacks = |group: &str| {
        let has = |sign| (group.split([',', '"'])).any(|it| it.strip_prefix(sign) == Some(feature));
        let is_fixed = contains(group, "\"target-cpu\"") && contains(group, "\"target-features\"");
        has('-') || is_fixed && !has('+')
    };
    lines_starting(ir, "attributes #").into_iter().any(lacks)
}

/// A processor that can fuse a multiplication with an addition would round once instead of twice.
pub(crate) fn split_multiply_adds(ir: String) -> String {
    let mut starts =
        Vec::from_iter(places(&ir, ".fmuladd.").map(|place| start_of_line(&ir, place)));
    starts.dedup();
    replace_lines(&ir, starts, split_call).unwrap_or(ir)
}

/// `unique` is a number that no other line has.
fn split_call(line: &str, unique: usize) -> Option<String> {
    let (callee, arguments) = syntax::call(line).filter(|_| line.starts_with(' '))?;
    let (result, instruction) = syntax::assignment(line);
    let (result, product) = (result?, format!("%offload.product.{unique}"));
    let ty = *syntax::words(arguments.first()?).first()?;
    let value = |index: usize| {
        let words = syntax::words(arguments.get(index)?)
            .split_off(1)
            .into_iter();
        let words = words.filter(|it| *it != "noundef" && !it.starts_with("nofpclass"));
        Some(Vec::from_iter(words).join(" "))
    };
    let (a, b, c) = (value(0)?, value(1)?, value(2)?);
    let end = line.rfind(')')? + 1;
    if callee.starts_with("@llvm.experimental.constrained.fmuladd.") {
        let (modes, rest) = (arguments[3..].join(", "), &line[end..]);
        let [multiply, add] = ["fmul", "fadd"].map(|name| callee.replace("fmuladd", name));
        return Some(format!(
            "  {product} = call {ty} {multiply}({ty} {a}, {ty} {b}, {modes}){rest}\n  {result} = call {ty} {add}({ty} {product}, {ty} {c}, {modes}){rest}"
        ));
    }
    let kept = ["fast", "reassoc", "nnan", "ninf", "nsz", "arcp", "afn"];
    let flags = instruction.split(' ').filter(|word| kept.contains(word));
    let flags = String::from_iter(flags.flat_map(|flag| [flag, " "]));
    let metadata = line[end..].find(',').map_or("", |at| &line[end + at..]);
    callee.starts_with("@llvm.fmuladd.").then(|| {
        format!(
            "  {product} = fmul {flags}{ty} {a}, {b}{metadata}\n  {result} = fadd {flags}{ty} {product}, {c}{metadata}"
        )
    })
}

/// `omp simd` lets a loop add its floats in any order, which would follow the width of the vectors.
pub(crate) fn fix_order_of_sums(ir: String) -> String {
    let node = |place: usize| &ir[start_of_line(&ir, place)..place];
    let forced = places(&ir, r#" = !{!"llvm.loop.vectorize.enable", i1 true}"#);
    let Some(forced) = forced.map(node).next() else {
        return ir;
    };
    let mut loops = HashSet::new();
    for body in calls::bodies(&ir)
        .into_values()
        .filter(|it| may_add_floats(it))
    {
        let marks = places(body, "!llvm.loop ").map(|place| rest_of_line(body, place));
        loops.extend(marks.filter_map(|mark| mark.split([' ', ',']).nth(1)));
    }
    let fix = |line: &str, _| {
        let (id, hints) = line.split_once(" = distinct !{")?;
        let hints = hints.strip_prefix(id)?;
        let is_forced = hints.split([',', ' ', '}']).any(|hint| hint == forced);
        (is_forced && loops.contains(id))
            .then(|| format!("{id} = distinct !{{{id}, {FIXED_SHAPE}{hints}"))
    };
    let starts = places(&ir, "\n!").map(|place| place + 1);
    replace_lines(&ir, starts, fix).unwrap_or(ir)
}

/// A function that it calls may be inlined.
fn may_add_floats(body: &str) -> bool {
    let is_own = |callee: &str| !callee.starts_with("@llvm.") && !callee.starts_with("@__kmpc_");
    [" fadd ", " fsub ", " fmul "]
        .iter()
        .any(|it| contains(body, it))
        || body.lines().filter_map(syntax::callee).any(is_own)
}
