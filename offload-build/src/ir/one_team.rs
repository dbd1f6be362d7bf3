//! Runs a `teams` construct without a league, where libomp would make one of a single team.
//!
//! That is its choice unless a clause or a setting asks for more, and starting a league costs as much
//! as the parallel region in it. Without one, `distribute` is a plain loop.

use super::{contains, find, places, rest_of_line, start_of_line, syntax, with_edits};

const FORK: &str = "call void (ptr, i32, ptr, ...) @__kmpc_fork_teams(";
const LOOP_CALL: &str = "\n  call void @__kmpc_for_static_";
/// The schedule of a `distribute` without chunks.
const DISTRIBUTE: &str = ", i32 92, ";

/// What a team's own code may call, by the starts of the names. Anything else might hold a
/// `distribute`, or ask for more threads than a team gets.
const HARMLESS: [&str; 8] = [
    "@llvm.",
    "@.omp_",
    "@__kmpc_for_static_",
    "@__kmpc_fork_call",
    "@__kmpc_reduce_nowait",
    "@__kmpc_end_reduce_nowait",
    "@__kmpc_critical",
    "@__kmpc_end_critical",
];

const QUESTIONS: [&str; 5] = [
    "omp_get_max_teams",
    "omp_get_teams_thread_limit",
    "omp_in_parallel",
    "omp_get_max_threads",
    "omp_get_num_procs",
];

pub(crate) fn skip_leagues(ir: String) -> String {
    let (mut lines, mut added) = (Vec::new(), String::new());
    for place in places(&ir, FORK) {
        let (line, starter) = (rest_of_line(&ir, place), format!("@offload.teams.{place}"));
        let arguments = syntax::operands(&line[FORK.len()..]);
        let caller = &ir[ir[..place].rfind("\ndefine ").unwrap_or(0)..place];
        let team = arguments.get(2).map(|it| syntax::value(it));
        let loops = team.and_then(|team| distributed_loops(&ir, team));
        let Some(loops) = loops.filter(|_| !contains(caller, "@__kmpc_push_")) else {
            continue;
        };
        lines.extend(loops);
        lines.push((line, format!("call void {starter}({}", &line[FORK.len()..])));
        added += &define_starter(&starter, &arguments);
    }
    let Some(ir) = with_edits(&ir, lines) else {
        return ir;
    };
    let declarations = QUESTIONS.map(|name| (name, "")).into_iter();
    for (name, takes) in declarations.chain([("__kmpc_global_thread_num", "ptr")]) {
        if !contains(&ir, &format!(" @{name}(")) {
            added += &format!("\ndeclare i32 @{name}({takes})\n");
        }
    }
    ir + include_str!("one_team.ll") + &added
}

/// The text of the function `name`.
fn definition<'a>(ir: &'a str, name: &str) -> Option<&'a str> {
    let head = format!(" {name}(");
    let mut starts = places(ir, &head).map(|place| start_of_line(ir, place));
    let start = starts.find(|start| ir[*start..].starts_with("define internal "))?;
    Some(&ir[start..start + find(&ir.as_bytes()[start..], "\n}")?])
}

/// The lines that start and end a team's `distribute` loops, and new ones. `None` stands for a
/// team that needs its league.
fn distributed_loops<'a>(ir: &'a str, team: &str) -> Option<Vec<(&'a str, String)>> {
    let body = definition(ir, team)?;
    let mut loops = Vec::new();
    for place in places(body, " call ").chain(places(body, " invoke ")) {
        let line = rest_of_line(body, start_of_line(body, place));
        if HARMLESS
            .iter()
            .any(|name| contains(line, &format!(" {name}")))
        {
            continue;
        }
        // With debug information, the team's code is in a function of its own.
        let callee = syntax::callee(line).filter(|it| contains(it, ".omp_outlined_debug__"))?;
        loops.extend(distributed_loops(ir, callee)?);
    }
    // Its second parameter points to a number that it never reads. Null says that it is alone.
    let parameters = rest_of_line(body, find(body.as_bytes(), team)? + team.len() + 1);
    let mark = syntax::value(syntax::operands(parameters).get(1)?);
    for place in places(body, LOOP_CALL).map(|place| place + 1) {
        let line = rest_of_line(body, place);
        let (callee, arguments) = line.split_once('@')?.1.split_once('(')?;
        let stand_in = match callee.trim_start_matches("__kmpc_for_static_") {
            "fini" => "end_whole_loop",
            _ if !contains(arguments, DISTRIBUTE) => return None,
            "init_4" | "init_4u" => "start_whole_loop.i32",
            _ => "start_whole_loop.i64",
        };
        let name = format!("%offload.team.{place}");
        loops.push((line, format!(
            "  {name}.is_alone = icmp eq ptr {mark}, null\n  {name} = select i1 {name}.is_alone, ptr @offload.{stand_in}, ptr @{callee}\n  call void {name}({arguments}"
        )));
    }
    Some(loops)
}

/// A function that takes the `arguments` of `__kmpc_fork_teams`.
fn define_starter(name: &str, arguments: &[&str]) -> String {
    let typed = |(index, argument): (usize, &&str)| {
        let ty = argument.split(' ').next().unwrap_or_default();
        format!("{ty} %p{index}")
    };
    let parameters = Vec::from_iter(arguments.iter().enumerate().map(typed));
    let (all, team) = (parameters.join(", "), syntax::value(arguments[2]));
    let captures = String::from_iter(parameters[3..].iter().flat_map(|it| [", ", it]));
    format!(
        "
define internal void {name}({all}) nounwind uwtable {{
  %thread = alloca i32
  %is_one_team = call i1 @offload.is_one_team()
  br i1 %is_one_team, label %alone, label %league
alone:
  %number = call i32 @__kmpc_global_thread_num(ptr %p0)
  store i32 %number, ptr %thread
  call void {team}(ptr %thread, ptr null{captures}) noinline
  ret void
league:
  {FORK}{all})
  ret void
}}
"
    )
}
