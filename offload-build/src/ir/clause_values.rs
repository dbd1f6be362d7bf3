//! Keeps libomp from clause values that it aborts on, or gets wrong.
//!
//! They only say how work is shared out, so the nearest good value gives the same result. A wrapper
//! refuses those that it can compute; this serves the rest, and raw calls.

use super::{places, replace_lines};

const STATIC_LOOP: &str = "__kmpc_for_static_init_";

/// Each function's name or its start, the position of its argument, and the comparison and the
/// constant that find a bad value.
const GUARDED: [(&str, usize, &str, i32); 4] = [
    (STATIC_LOOP, 8, "eq", 0),
    ("__kmpc_taskloop", 9, "eq", 0),
    ("__kmpc_push_num_threads", 2, "sgt", 4096),
    ("omp_set_num_threads", 0, "sgt", 4096),
];

/// libomp runs the wrong iterations for `schedule(simd: static, n)` unless `n` is a power of two.
const SIMD_CHUNKED: u32 = 45;
const CHUNKED: u32 = 33;
/// The bits of a schedule that say `monotonic` or `nonmonotonic`.
const MODIFIERS: u32 = 3 << 29;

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
    let (head, arguments) = line.split_once('(')?;
    let (arguments, tail) = arguments.split_once(')')?;
    let mut arguments = Vec::from_iter(arguments.split(", ").map(str::to_owned));
    let name = format!("%offload.clause.{unique}");
    let (mut before, mut after) = (String::new(), String::new());

    let argument = arguments.get(*position)?.clone();
    let (ty, value) = (argument.split_once(' ')?.0, argument.rsplit_once(' ')?.1);
    let constant = value
        .parse()
        .ok()
        .filter(|constant: &i32| *constant <= 4096);
    if constant.is_none() {
        let good = limit.max(&1);
        before = format!(
            "  {name}.is_bad = icmp {test} {ty} {value}, {limit}\n  \
             {name} = select i1 {name}.is_bad, {ty} {good}, {ty} {value}\n"
        );
        arguments[*position] = format!("{ty} {name}");
    }
    if callee.starts_with(STATIC_LOOP) {
        let schedule: u32 = arguments[2].rsplit_once(' ')?.1.parse().ok()?;
        if matches!(schedule & !MODIFIERS, CHUNKED | SIMD_CHUNKED) {
            arguments[2] = format!("i32 {}", schedule & MODIFIERS | CHUNKED);
            if constant.is_none_or(|chunk| chunk == 1) {
                after = keep_chunk_of_one(&name, &arguments, (ty, value), head.ends_with('u'));
            }
        }
    }
    let guarded = format!("{before}{head}({}){tail}{after}", arguments.join(", "));
    (guarded != line).then_some(guarded)
}

/// libomp gives a team of one thread the whole range, whatever the chunk. Clang's code for
/// `distribute parallel for schedule(static, 1)` then runs the first iteration and skips the rest.
fn keep_chunk_of_one(
    name: &str,
    arguments: &[String],
    (ty, chunk): (&str, &str),
    is_unsigned: bool,
) -> String {
    let (lower, upper, stride) = (&arguments[4], &arguments[5], &arguments[6]);
    let above = if is_unsigned { "ugt" } else { "sgt" };
    format!(
        "
  {name}.lower = load {ty}, {lower}
  {name}.upper = load {ty}, {upper}
  {name}.stride = load {ty}, {stride}
  {name}.wants_one = icmp eq {ty} {chunk}, 1
  {name}.got_more = icmp {above} {ty} {name}.upper, {name}.lower
  {name}.is_alone = and i1 {name}.wants_one, {name}.got_more
  {name}.new_upper = select i1 {name}.is_alone, {ty} {name}.lower, {ty} {name}.upper
  {name}.new_stride = select i1 {name}.is_alone, {ty} 1, {ty} {name}.stride
  store {ty} {name}.new_upper, {upper}
  store {ty} {name}.new_stride, {stride}"
    )
}
