//! Keeps libomp from clause values that it aborts on, or gets wrong.
//!
//! They only say how work is shared out, so the nearest good value gives the same result. A wrapper
//! refuses those that it can compute; this serves the rest, and raw calls.

use super::{places, replace_lines};

/// Each function's name or its start, the position of its argument, and the comparison and the
/// constant that find a bad value.
const GUARDED: [(&str, usize, &str, i32); 4] = [
    ("__kmpc_for_static_init_", 8, "eq", 0),
    ("__kmpc_taskloop", 9, "eq", 0),
    ("__kmpc_push_num_threads", 2, "sgt", 4096),
    ("omp_set_num_threads", 0, "sgt", 4096),
];

/// `ir` is of the host, or of the host-offload device.
pub(crate) fn guard(ir: String) -> String {
    const CALLS: [&str; 3] = [
        "\n  call void @__kmpc_",
        "\n  call void @omp_set_",
        "\n  invoke void @omp_set_",
    ];
    let mut starts = Vec::from_iter(CALLS.iter().flat_map(|call| places(&ir, call)));
    starts.sort_unstable();
    replace_lines(&ir, starts.iter().map(|place| place + 1), guard_call).unwrap_or(ir)
}

/// `unique` is a number that no other line has.
fn guard_call(line: &str, unique: usize) -> Option<String> {
    let callee = line.split_once('@')?.1;
    let (_, position, test, limit) = GUARDED.iter().find(|it| callee.starts_with(it.0))?;
    let ((head, arguments), good) = (line.split_once('(')?, limit.max(&1));
    let (arguments, tail) = arguments.split_once(')')?;
    let mut arguments = Vec::from_iter(arguments.split(", "));
    let argument = arguments.get(*position)?;
    let (ty, value) = (argument.split_once(' ')?.0, argument.rsplit_once(' ')?.1);
    if value.parse().is_ok_and(|constant: i32| constant <= 4096) {
        return None;
    }
    let name = format!("%offload.clause.{unique}");
    let replacement = format!("{ty} {name}");
    arguments[*position] = &replacement;
    Some(format!(
        "  {name}.is_bad = icmp {test} {ty} {value}, {limit}\n  {name} = select i1 {name}.is_bad, {ty} {good}, {ty} {value}\n{head}({}){tail}",
        arguments.join(", ")
    ))
}
