//! Makes `lastprivate` take its value from the last iteration on a GPU.
//!
//! LLVM goes wrong in two ways. Its runtime may name the wrong team or thread as the last, for a
//! schedule with chunks. And where all of a team's threads run the team's own code, each has a copy
//! of the team's variable, and each hands that on, written or not.

use super::grid_stride::{DISTRIBUTE, OPEN, SHARE};
use super::schedules::MODIFIERS;
use super::syntax;
use super::{
    calls, contains, declare_counters, lines_starting, places, rest_of_line, start_of_line,
    symbols, with_edits,
};
use std::collections::HashMap;

const NEXT_CHUNK: &str = " = call i32 @__kmpc_dispatch_next_";
const CHUNKED: [u32; 2] = [33, 91];

/// A team's thread that ran the last iteration.
const LAST_THREAD: &str = "@offload.last_thread";
const THREAD: &str = "call i32 @__kmpc_get_hardware_thread_id_in_block()";

pub(crate) fn mend(ir: String) -> String {
    if !contains(&ir, DISTRIBUTE) && !contains(&ir, SHARE) {
        return ir;
    }
    let (bodies, mut edits) = (calls::bodies(&ir), Vec::new());
    for (name, body) in &bodies {
        let starts = places(body, DISTRIBUTE).chain(places(body, SHARE));
        edits.extend(starts.filter_map(|place| find_the_last(body, place)));
        if contains(body, "@__kmpc_alloc_shared(") && is_run_by_all_threads(&ir, name) {
            edits.extend(hand_on_one_copy(body, &bodies).into_iter().flatten());
        }
    }
    let Some(mut mended) = with_edits(&ir, edits) else {
        return ir;
    };
    if contains(&mended, LAST_THREAD) {
        mended += &format!("\n{LAST_THREAD} = internal addrspace(3) global i32 undef\n");
    }
    declare_counters(mended, &ir)
}

/// The first line that reads the flag which `pointer`, an operand, points to.
fn reader<'a>(body: &'a str, pointer: &str) -> Option<&'a str> {
    let place = places(body, &format!(" = load i32, {pointer},")).next()?;
    Some(rest_of_line(body, start_of_line(body, place)))
}

/// The call at `place`, and what replaces it. The last is the one that has the last iteration in a chunk.
fn find_the_last(body: &str, place: usize) -> Option<(&str, String)> {
    let line = rest_of_line(body, place);
    let (callee, arguments) = syntax::call(line)?;
    let [_, _, schedule, is_last, lower, upper, stride, _, chunk] = arguments[..] else {
        return None;
    };
    let schedule: u32 = syntax::value(schedule).parse().ok()?;
    reader(body, is_last).filter(|_| CHUNKED.contains(&(schedule & !MODIFIERS)))?;
    let ((ty, chunk), p) = (chunk.split_once(' ')?, format!("%offload.last.{place}"));
    let at_most = if callee.ends_with('u') { "ule" } else { "sle" };
    let new = format!(
        "  {p} = load {ty}, {upper}
{line}
  {p}.first = load {ty}, {lower}
  {p}.stride = load {ty}, {stride}
  {p}.has_stride = icmp ne {ty} {p}.stride, 0
  {p}.divisor = select i1 {p}.has_stride, {ty} {p}.stride, {ty} 1
  {p}.distance = sub {ty} {p}, {p}.first
  {p}.rest = urem {ty} {p}.distance, {p}.divisor
  {p}.works = icmp {at_most} {ty} {p}.first, {p}
  {p}.is_inside = icmp ult {ty} {p}.rest, {chunk}
  {p}.is_it = and i1 {p}.works, {p}.is_inside
  {p}.ours = zext i1 {p}.is_it to i32
  {p}.theirs = load i32, {is_last}
  {p}.has_chunks = icmp sgt {ty} {chunk}, 0
  {p}.flag = select i1 {p}.has_chunks, i32 {p}.ours, i32 {p}.theirs
  store i32 {p}.flag, {is_last}"
    );
    Some((line, new))
}

/// Whether `function` is part of a kernel in SPMD mode, whose name starts its own.
fn is_run_by_all_threads(ir: &str, function: &str) -> bool {
    let kernels = lines_starting(ir, "@").into_iter().filter_map(|line| {
        let (kernel, _) = symbols::name(&line[1..]);
        let kernel = kernel.strip_suffix("kernel_environment")?;
        function.starts_with(kernel).then_some((kernel.len(), line))
    });
    let settings = kernels.max().and_then(|(_, line)| line.split_once("{ i8 "));
    settings.is_some_and(|(_, it)| it.split(", ").nth(2) == Some("i8 2"))
}

/// The region's last thread leaves its number, and the team's other threads then think that their team
/// was not the last. The barrier at the region's end comes between the two.
fn hand_on_one_copy<'a>(
    team: &'a str,
    bodies: &HashMap<String, &'a str>,
) -> Option<[(&'a str, String); 2]> {
    let flag = |body: &'a str, call: &str, position: usize| {
        let start = start_of_line(body, places(body, call).next()?);
        let pointer = *syntax::call(rest_of_line(body, start))?.1.get(position)?;
        Some((pointer, reader(body, pointer)?))
    };
    let (of_team, in_team) = flag(team, DISTRIBUTE, 3)?;
    let open = rest_of_line(team, places(team, OPEN).next()?);
    let region = calls::region_body(syntax::call(open)?.1.get(5)?, bodies)?;
    let (of_thread, in_region) = flag(region, SHARE, 3).or_else(|| flag(region, NEXT_CHUNK, 2))?;
    // The others write their own flag again, which needs no branch.
    let leave = format!(
        "  %offload.flag = load i32, {of_thread}
  %offload.is_other = icmp eq i32 %offload.flag, 0
  %offload.thread = {THREAD}
  %offload.place = select i1 %offload.is_other, {of_thread}, ptr addrspacecast (ptr addrspace(3) {LAST_THREAD} to ptr)
  %offload.value = select i1 %offload.is_other, i32 0, i32 %offload.thread
  store i32 %offload.value, ptr %offload.place
{in_region}"
    );
    let compare = format!(
        "  %offload.flag = load i32, {of_team}
  %offload.last_thread = load i32, ptr addrspace(3) {LAST_THREAD}
  %offload.thread = {THREAD}
  %offload.is_same = icmp eq i32 %offload.thread, %offload.last_thread
  %offload.is_last_thread = freeze i1 %offload.is_same
  %offload.value = select i1 %offload.is_last_thread, i32 %offload.flag, i32 0
  store i32 %offload.value, {of_team}
{in_team}"
    );
    Some([(in_region, leave), (in_team, compare)])
}
