//! Makes a GPU's `distribute parallel for` one loop that strides over the whole grid.
//!
//! Where the user names no schedule, clang deals out chunks of one iteration for each thread, and
//! opens a parallel region for every chunk. Each region has a barrier, and a whole reduction if the
//! loop has one. Here each team opens one region, in which its threads run the same iterations.

use super::syntax::{self, offset};
use super::{calls, contains, declare_counters, places, rest_of_line, with_edits};
use std::collections::{HashMap, HashSet};

pub(super) const DISTRIBUTE: &str = "  call void @__kmpc_distribute_static_init_";
pub(super) const OPEN: &str = "  call void @__kmpc_parallel_";
pub(super) const SHARE: &str = "  call void @__kmpc_for_static_init_";

/// `ir` must be as clang has written it. A loop of any other form stays as it is.
pub(crate) fn rewrite(ir: String) -> String {
    if !contains(&ir, DISTRIBUTE) {
        return ir;
    }
    let bodies = calls::bodies(&ir);
    let loops = bodies.values().filter_map(|body| Loop::read(body, &bodies));
    match with_edits(&ir, loops.flat_map(|it| it.edits())) {
        Some(rewritten) => declare_counters(rewritten, &ir),
        None => ir,
    }
}

/// A call that gives a team or a thread its iterations, through pointers.
struct Start<'a> {
    line: &'a str,
    schedule: &'a str,
    lower: &'a str,
    upper: &'a str,
    stride: &'a str,
    chunk: &'a str,
}

impl<'a> Start<'a> {
    /// `None` also stands for a loop that asks who ran its last iteration, as `lastprivate` does.
    fn read(body: &'a str, prefix: &str) -> Option<Self> {
        let line = only_line(body, prefix)?;
        let [_, _, schedule, is_last, lower, upper, stride, _, chunk] = syntax::call(line)?.1[..]
        else {
            return None;
        };
        (!contains(body, &format!("load i32, {is_last},"))).then_some(Self {
            line,
            schedule,
            lower,
            upper,
            stride,
            chunk,
        })
    }
}

struct Loop<'a> {
    teams: Start<'a>,
    threads: Start<'a>,
    /// The type of the loop's counter.
    ty: &'a str,
    /// The first line and the last of the block that opens the parallel region.
    label: &'a str,
    next_chunk: &'a str,
    /// Where a team goes when it has no more chunks.
    exit: &'a str,
}

impl<'a> Loop<'a> {
    /// `body` is that of the function that the teams run.
    fn read(body: &'a str, bodies: &HashMap<String, &'a str>) -> Option<Self> {
        let (teams, open) = (Start::read(body, DISTRIBUTE)?, only_line(body, OPEN)?);
        let ty = teams.chunk.split_once(' ')?.0;
        // With an `if` or a `num_threads`, the teams could differ in size.
        let [_, _, "i32 1", "i32 -1", _, region, ..] = syntax::call(open)?.1[..] else {
            return None;
        };
        let region = calls::region_body(region, bodies)?;
        let threads = Start::read(region, SHARE)?;
        let is_default = contains(body, "@__kmpc_get_hardware_num_threads_in_block(")
            && (teams.schedule, threads.schedule) == ("i32 91", "i32 33")
            && threads.chunk == format!("{ty} 1");
        // An iteration that has a loop of its own is long, so only a reduction's cost matters to it.
        let gains = count_loops(region) == 1 || contains(region, "_parallel_reduce_");
        if !is_default || !gains {
            return None;
        }

        let block = &body[body[..offset(open, body)].rfind("\n\n")? + 2..];
        let block = block.split("\n\n").next()?;
        let (label, next_chunk) = (block.lines().next()?, block.lines().next_back()?);
        let passes_its_chunk = [teams.lower, teams.upper]
            .iter()
            .all(|bound| contains(block, &format!("load {ty}, {bound},")));
        let to_block = format!(", label %{}, label ", label.split_once(':')?.0);
        let exit = rest_of_line(body, places(body, &to_block).next()? + to_block.len());
        (passes_its_chunk && next_chunk.starts_with("  br label ")).then_some(Self {
            teams,
            threads,
            ty,
            label,
            next_chunk,
            exit: exit.split(',').next()?,
        })
    }

    /// Each line to replace, and what replaces it.
    fn edits(&self) -> [(&'a str, String); 4] {
        let (ty, Start { line, upper, .. }) = (self.ty, &self.teams);
        let keep_last = format!(
            "  %offload.last = load {ty}, {upper}\n{line}\n  store {ty} %offload.last, {upper}"
        );
        [
            (line, keep_last),
            (self.label, self.count_working_teams()),
            (self.next_chunk, format!("  br label {}", self.exit)),
            (self.threads.line, self.stride_over_teams()),
        ]
    }

    /// As before, only a team that has a first chunk opens the region. The region has no use for
    /// that chunk's lower bound, so it gets the number of such teams there.
    fn count_working_teams(&self) -> String {
        let (ty, label, lower) = (self.ty, self.label, self.teams.lower);
        let chunk = syntax::value(self.teams.chunk);
        let launched = self.ask("omp_get_num_teams", "%offload.launched");
        format!(
            "{label}
{launched}
  %offload.last_chunk = udiv {ty} %offload.last, {chunk}
  %offload.chunks = add {ty} %offload.last_chunk, 1
  %offload.has_spare = icmp ult {ty} %offload.chunks, %offload.launched
  %offload.teams = select i1 %offload.has_spare, {ty} %offload.chunks, {ty} %offload.launched
  store {ty} %offload.teams, {lower}"
        )
    }

    /// The runtime gives a thread its own number to start from, and the team's size as the stride.
    fn stride_over_teams(&self) -> String {
        let Start {
            line,
            lower,
            upper,
            stride,
            ..
        } = self.threads;
        let (ty, team) = (self.ty, self.ask("omp_get_team_num", "%offload.team"));
        format!(
            "  %offload.teams = load {ty}, {lower}
  store {ty} 0, {lower}
{line}
{team}
  %offload.thread = load {ty}, {lower}
  %offload.threads = load {ty}, {stride}
  %offload.before = mul {ty} %offload.team, %offload.threads
  %offload.first = add {ty} %offload.before, %offload.thread
  %offload.stride = mul {ty} %offload.teams, %offload.threads
  store {ty} %offload.first, {lower}
  store {ty} %offload.first, {upper}
  store {ty} %offload.stride, {stride}"
        )
    }

    /// Defines `name` as what `routine` returns, in the counter's type.
    fn ask(&self, routine: &str, name: &str) -> String {
        let ty = self.ty;
        let widen = if ty == "i32" { "bitcast" } else { "zext" };
        format!("  {name}.int = call i32 @{routine}()\n  {name} = {widen} i32 {name}.int to {ty}")
    }
}

/// Clang ends each loop with a jump to an earlier label.
fn count_loops(body: &str) -> usize {
    let mut earlier = HashSet::new();
    let jumps_back = |line: &&str| {
        if !line.starts_with(' ') {
            earlier.extend(line.split(':').next().map(str::to_owned));
        }
        let mut targets = line.strip_prefix("  br ").unwrap_or_default().split(", ");
        targets.any(|it| {
            it.strip_prefix("label %")
                .is_some_and(|it| earlier.contains(it))
        })
    };
    body.lines().filter(jumps_back).count()
}

/// The line of `body` that starts with `prefix`, if there is just one.
fn only_line<'a>(body: &'a str, prefix: &str) -> Option<&'a str> {
    let mut starts = places(body, prefix);
    let first = starts.next().filter(|_| starts.next().is_none())?;
    Some(rest_of_line(body, first))
}
