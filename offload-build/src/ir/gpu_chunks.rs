//! Keeps a GPU's loops from chunks that its runtime overflows on.
//!
//! That runtime multiplies a chunk by the number of teams or threads, in the loop's own type, and
//! then runs the wrong iterations. A smaller chunk gives the same result.

use super::{declare_counters, places, replace_lines};

/// Each function's name without its type, the positions of its chunk and of its last iteration, and
/// the routine that counts those who share the loop.
const LOOPS: [(&str, usize, usize, &str); 3] = [
    ("__kmpc_distribute_static_init_", 8, 5, "omp_get_num_teams"),
    ("__kmpc_for_static_init_", 8, 5, "omp_get_num_threads"),
    ("__kmpc_dispatch_init_", 6, 4, "omp_get_num_threads"),
];

pub(crate) fn guard(ir: String) -> String {
    let starts = places(&ir, "\n  call void @__kmpc_").map(|place| place + 1);
    match replace_lines(&ir, starts, |line, at| guard_call(line, &ir[..at])) {
        Some(guarded) => declare_counters(guarded, &ir),
        None => ir,
    }
}

/// `earlier` is all the text before `line`.
fn guard_call(line: &str, earlier: &str) -> Option<String> {
    let callee = line.split_once('@')?.1;
    let (_, position, last, count) = LOOPS.iter().find(|it| callee.starts_with(it.0))?;
    let (head, arguments) = line.split_once('(')?;
    // On AMD's GPUs the first argument is a cast, which has brackets of its own.
    let (arguments, tail) = arguments.rsplit_once(')')?;
    let mut arguments = Vec::from_iter(arguments.split(", "));
    let (ty, chunk) = arguments.get(*position)?.split_once(' ')?;
    // Where the user names no chunk, clang takes the size of a team.
    let is_default = (earlier.lines().rev().take(5))
        .any(|line| line.contains("@__kmpc_get_hardware_num_threads_in_block"));
    if is_default || chunk.parse().is_ok_and(|constant: i64| constant <= 1024) {
        return None;
    }
    let p = format!("%offload.chunk.{}", earlier.len());
    let last = match arguments[*last] {
        pointer if pointer.starts_with("ptr") => format!("load {ty}, {pointer}"),
        value => format!("freeze {value}"),
    };
    let (largest, widen) = match ty {
        "i32" => (i32::MAX.into(), "bitcast"),
        _ => (i64::MAX, "zext"),
    };
    let replacement = format!("{ty} {p}");
    arguments[*position] = &replacement;
    Some(format!(
        "  {p}.last = {last}
  {p}.room = sub {ty} {largest}, {p}.last
  {p}.count = call i32 @{count}()
  {p}.wide = {widen} i32 {p}.count to {ty}
  {p}.steps = add {ty} {p}.wide, 1
  {p}.share = sdiv {ty} {p}.room, {p}.steps
  {p}.has_room = icmp sgt {ty} {p}.share, 0
  {p}.most = select i1 {p}.has_room, {ty} {p}.share, {ty} 1
  {p}.is_bad = icmp ugt {ty} {chunk}, {p}.most
  {p} = select i1 {p}.is_bad, {ty} {p}.most, {ty} {chunk}
{head}({}){tail}",
        arguments.join(", ")
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn guards_a_call_whose_first_argument_is_a_cast() {
        let start = "  call void @__kmpc_for_static_init_4(ptr addrspacecast (ptr addrspace(1) @3 to ptr), i32 %1, i32 33, ptr %2, ptr %3, ptr %4, ptr %5, i32 1, i32";
        let guarded = super::guard(format!("\n{start} %6), !dbg !7\n"));
        let call = format!("{start} %offload.chunk.1), !dbg !7\n");
        assert!(guarded.contains(&call), "{guarded}");
    }
}
