//! Makes `lastprivate` take its value from the last iteration, where LLVM's code would not.

use super::grid_stride::{DISTRIBUTE, OPEN, SHARE};
use super::schedules::MODIFIERS;
use super::syntax;
use super::{
    calls, contains, declare_counters, find, lines_starting, places, rest_of_line, start_of_line,
    symbols, with_edits,
};
use std::collections::{BTreeSet, HashMap};

const NEXT_CHUNK: &str = " = call i32 @__kmpc_dispatch_next_";
const CHUNKED: [u32; 2] = [33, 91];

/// A team's thread that ran the last iteration.
const LAST_THREAD: &str = "@offload.last_thread";
const SHARED: &str = "internal addrspace(3) global";
const THREAD: &str = "call i32 @__kmpc_get_hardware_thread_id_in_block()";

/// libomp's threads steal each other's chunks unless a schedule is monotonic, and then forget who has
/// the last.
pub(crate) fn mend_for_libomp(ir: String) -> String {
    const START: &str = "  call void @__kmpc_dispatch_init_";
    const MONOTONIC: u32 = 1 << 29;
    let in_order = |place: usize| {
        let line = rest_of_line(&ir, place);
        let rest = &ir[place..place + find(&ir.as_bytes()[place..], "\n}")?];
        flag(rest, NEXT_CHUNK, 2)?;
        let old = *syntax::call(line)?.1.get(2)?;
        let new = syntax::value(old).parse::<u32>().ok()? & !MODIFIERS | MONOTONIC;
        let at = syntax::offset(old, line);
        let new = format!("{}i32 {new}{}", &line[..at], &line[at + old.len()..]);
        Some((line, new))
    };
    with_edits(&ir, places(&ir, START).filter_map(in_order)).unwrap_or(ir)
}

pub(crate) fn mend_for_gpu(ir: String) -> String {
    if !contains(&ir, DISTRIBUTE) && !contains(&ir, SHARE) {
        return ir;
    }
    let (bodies, mut edits, mut shared) = (calls::bodies(&ir), Vec::new(), BTreeSet::new());
    for (name, body) in &bodies {
        let starts = places(body, DISTRIBUTE).chain(places(body, SHARE));
        edits.extend(starts.filter_map(|place| find_the_last(body, place)));
        if flag(body, DISTRIBUTE, 3).is_none() || !contains(body, OPEN) {
        } else if !is_run_by_all_threads(&ir, name) {
            share_variables(body, syntax::offset(body, &ir), &mut edits, &mut shared);
        } else if let Some(both) = hand_on_one_copy(body, &bodies) {
            edits.extend(both);
            shared.insert(format!("\n{LAST_THREAD} = {SHARED} i32 undef\n"));
        }
    }
    match with_edits(&ir, edits) {
        Some(mended) => declare_counters(mended + &String::from_iter(shared), &ir),
        None => ir,
    }
}

/// The pointer to "is last" that the first such `call` has at `position`, and the line that reads it.
fn flag<'a>(body: &'a str, call: &str, position: usize) -> Option<(&'a str, &'a str)> {
    let start = start_of_line(body, places(body, call).next()?);
    let pointer = *syntax::call(rest_of_line(body, start))?.1.get(position)?;
    Some((pointer, reader(body, pointer)?))
}

/// Where one thread runs the team's code, clang leaves the team's variable on that thread's stack, which
/// the threads of a parallel region cannot reach. `unique` is a number that no other function has.
fn share_variables<'a>(
    team: &'a str,
    unique: usize,
    edits: &mut Vec<(&'a str, String)>,
    shared: &mut BTreeSet<String>,
) {
    let definition = |name: &str| {
        let place = places(team, &format!("\n  {name} = ")).next()?;
        Some(rest_of_line(team, place + 1))
    };
    let lent = |line: &'a str| {
        let [value, slot, ..] = syntax::operands(line.strip_prefix("  store ")?)[..] else {
            return None;
        };
        let array = syntax::operands(definition(syntax::value(slot))?);
        let passed = format!(", {}, i64 ", array.get(1)?);
        places(team, OPEN).find(|open| contains(rest_of_line(team, *open), &passed))?;
        let (name, line) = (syntax::value(value), definition(syntax::value(value))?);
        // On AMD's GPUs the pointer is a cast of the variable's own.
        let own = line.split_once(" = addrspacecast ptr addrspace(5) ");
        let own = own.and_then(|(_, it)| definition(it.split(' ').next()?));
        let variable = syntax::operands(own.unwrap_or(line).split_once(" = alloca ")?.1);
        let [ty, align, ..] = variable[..] else {
            return None;
        };
        (align.starts_with("align ")).then_some((name, line, ty, align))
    };
    for (name, line, ty, align) in team.lines().filter_map(lent) {
        let global = format!("@offload.team.{}", unique + syntax::offset(line, team));
        shared.insert(format!("\n{global} = {SHARED} {ty} undef, {align}\n"));
        let cast = format!("  {name} = addrspacecast ptr addrspace(3) {global} to ptr");
        let is_mark =
            |it: &&str| contains(it, "@llvm.lifetime.") && contains(it, &format!("ptr {name})"));
        edits.push((line, cast));
        edits.extend(team.lines().filter(is_mark).map(|it| (it, String::new())));
    }
}

/// The first line that reads the flag which `pointer`, an operand, points to.
fn reader<'a>(body: &'a str, pointer: &str) -> Option<&'a str> {
    let place = places(body, &format!(" = load i32, {pointer},")).next()?;
    Some(rest_of_line(body, start_of_line(body, place)))
}

/// The runtime may name the wrong team or thread as the last, for a schedule with chunks. This gives
/// the call at `place`, and what replaces it.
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

/// Where all threads run the team's code, each has a copy of the team's variable and hands that on,
/// written or not. So the region's last thread leaves its number, and after the region's barrier the
/// others think that their team was not the last.
fn hand_on_one_copy<'a>(
    team: &'a str,
    bodies: &HashMap<String, &'a str>,
) -> Option<[(&'a str, String); 2]> {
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
