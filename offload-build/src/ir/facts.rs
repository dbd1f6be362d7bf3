//! What the bindings need to know of a source's host IR. It has a copy of each region too.

use super::calls::{bodies, names_in};
use super::{contains, lines_starting, places, rest_of_line, symbols};
use offload_bindings::{Compiled, INSTANCE, Reach};
use std::collections::HashSet;

/// The map type of what a lambda has captured. Its size is 0 for a pointer that is held by value.
const CAPTURE: i64 = 0x110;
/// The map type of a section with gaps.
const WITH_GAPS: i64 = 0x1000_0000_0000;

/// `marked` are the symbols that a header has marks for, of which the IR shows nothing.
pub(crate) fn of_host_ir(ir: &str, marked: &[String]) -> Compiled {
    let annotations = lines_starting(ir, "@llvm.global.annotations ");
    let (mut sizes, mut by_reference, mut has_gaps) = (Vec::new(), Vec::new(), false);
    for line in lines_starting(ir, "@.offload_") {
        let items = line.rsplit_once("] [").map_or("", |it| it.1);
        let numbers = items
            .split(' ')
            .filter_map(|it| it.trim_end_matches([',', ']']).parse().ok());
        let numbers = Vec::<i64>::from_iter(numbers);
        if line.starts_with("@.offload_maptypes") {
            has_gaps |= numbers.iter().any(|ty| ty & WITH_GAPS != 0);
            if (numbers.iter().zip(&sizes)).any(|(ty, size)| ty & CAPTURE == CAPTURE && *size != 0)
            {
                by_reference.push(symbols::name(&line[1..]).0.into_owned());
            }
            sizes.clear();
        } else if line.starts_with("@.offload_sizes") {
            sizes = numbers;
        }
    }
    let annotated = annotations
        .iter()
        .flat_map(|line| line.split("{ ptr @").skip(1));
    let annotated = annotated.filter_map(|item| item.split(", ptr ").next());
    let mut functions = Vec::from_iter(annotated.map(|name| symbols::name(name).0.into_owned()));
    if !marked.is_empty() {
        functions.extend(
            symbols::exported(ir)
                .into_iter()
                .filter(|it| marked.contains(it)),
        );
    }
    // Those of a template that a header marks have no annotation either.
    let instances = places(ir, INSTANCE).map(|place| rest_of_line(ir, place));
    let instances =
        instances.filter_map(|line| names_in(line.split_once(" = internal global ptr ")?.1).next());
    functions.extend(instances);
    functions.sort();
    functions.dedup();
    Compiled {
        has_marks: !annotations.is_empty() || !functions.is_empty(),
        has_mappers: contains(ir, ".omp_mapper."),
        has_lambdas: contains(ir, "\n%class.anon"),
        maps_references: !by_reference.is_empty(),
        has_gaps,
        // Clang 19 leaves no trace of a stride.
        is_suspect: contains(ir, "@__tgt_target_data_update") || !by_reference.is_empty(),
        assumed_alignment: assumed_alignment(ir),
        reaches: reaches(ir, functions, &by_reference),
        ..Compiled::default()
    }
}

/// A vector's load or a struct's copy counts for no more than the 16 bytes that any copy of C's has.
fn assumed_alignment(ir: &str) -> u64 {
    let said = places(ir, "\"align\"(").map(|place| {
        let bytes = rest_of_line(ir, place)
            .split([',', ')'])
            .nth(1)?
            .rsplit(' ')
            .next()?;
        // No vector needs more than a page.
        Some(bytes.parse().unwrap_or(4096))
    });
    let is_access = |place: usize| {
        let line = &ir[ir[..place].rfind('\n').map_or(0, |end| end + 1)..place];
        line.starts_with("  ") && !contains(line, " alloca ")
    };
    let is_wide = ["16", "32", "64", "128", "256"]
        .iter()
        .any(|bytes| places(ir, &format!(" align {bytes}")).any(is_access));
    said.flatten()
        .chain(is_wide.then_some(16))
        .max()
        .unwrap_or(0)
}

/// `by_reference` are the lists of map types that have a lambda with references.
fn reaches(ir: &str, functions: Vec<String>, by_reference: &[String]) -> Vec<Reach> {
    if functions.is_empty() {
        return Vec::new();
    }
    let bodies = bodies(ir);
    let reach = |symbol: String| {
        let (mut reach, mut pending) = (Reach::default(), vec![symbol.clone()]);
        let mut seen = HashSet::from([symbol.clone()]);
        while let Some(name) = pending.pop() {
            reach.maps_references |= by_reference.contains(&name);
            let Some(body) = bodies.get(&name) else {
                let is_constant = name.starts_with(|c: char| c == '.' || c.is_ascii_digit());
                reach.unknown.extend((!is_constant).then_some(name));
                continue;
            };
            reach.has_region |= contains(body, "@__tgt_target_kernel");
            if reach.has_region && by_reference.is_empty() {
                break;
            }
            pending.extend(names_in(body).filter(|name| seen.insert(name.clone())));
        }
        reach.unknown.retain(|_| !reach.has_region);
        Reach { symbol, ..reach }
    };
    let defined = functions
        .into_iter()
        .filter(|name| bodies.contains_key(name));
    defined.map(reach).collect()
}
