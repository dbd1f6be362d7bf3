//! Leaves the host's copy of a region unoptimised, if nothing in the library can send it to the host.
//!
//! Optimising it would take as long as optimising the kernel.

use super::{contains, lines_starting, places, rest_of_line, start_of_line, with_edits};
use std::collections::BTreeSet;

/// A routine that can make the host the default device.
pub(super) const CHOOSER: &str = "omp_set_default_device";

/// Attribute groups are numbered from 0, and no module has this many.
const NEW_GROUPS: u32 = 1 << 20;

/// `ir` is of a library that never calls [`CHOOSER`].
pub(crate) fn leave_unoptimised(ir: String) -> String {
    // An `inline` function of C need not have a definition that a call could use.
    if contains(&ir, "\ndefine available_externally ") {
        return ir;
    }
    let spare = Vec::from_iter(spare_regions(&ir));
    let (mut edits, mut groups) = (Vec::new(), BTreeSet::new());
    for line in lines_starting(&ir, "define internal ") {
        let is_part_of = |region: &&str| {
            let rest = line.split_once(region).map_or("", |(_, rest)| rest);
            rest.starts_with(['(', '.', '"']) || rest.starts_with("_debug__")
        };
        let Some((head, tail)) = line
            .rsplit_once(" #")
            .filter(|_| spare.iter().any(is_part_of))
        else {
            continue;
        };
        let (group, tail) = tail.split_once(' ').unwrap_or_default();
        if let Ok(group) = group.parse::<u32>() {
            edits.push((line, format!("{head} #{} {tail}", group + NEW_GROUPS)));
            groups.insert(group);
        }
    }
    let added = String::from_iter(groups.iter().map(|group| unoptimised(&ir, *group)));
    with_edits(&ir, edits).map_or(ir, |edited| edited + &added)
}

/// The regions with no `device` clause, and no `if` clause, whose `else` would be a second call.
fn spare_regions(ir: &str) -> impl Iterator<Item = &str> {
    places(ir, " @__tgt_target_kernel(").filter_map(|place| {
        let line = rest_of_line(ir, start_of_line(ir, place));
        let (before, _) = line.split_once(".region_id")?;
        let name = before.rsplit_once('@')?.1.trim_start_matches(['"', '.']);
        let uses = ["(", "\"("].map(|end| places(ir, &format!("{name}{end}")).count());
        // One is its definition.
        (contains(line, ", i64 -1, ") && uses.iter().sum::<usize>() == 2).then_some(name)
    })
}

fn unoptimised(ir: &str, group: u32) -> String {
    let start = format!("attributes #{group} = {{");
    let line = lines_starting(ir, &start).first().copied();
    let mut rest = line.map_or(" }", |line| &line[start.len()..]).to_owned();
    for conflicting in [
        "alwaysinline",
        "inlinehint",
        "minsize",
        "optsize",
        "optdebug",
    ] {
        rest = rest.replace(&format!(" {conflicting} "), " ");
    }
    format!(
        "\nattributes #{} = {{ noinline optnone{rest}\n",
        group + NEW_GROUPS
    )
}
