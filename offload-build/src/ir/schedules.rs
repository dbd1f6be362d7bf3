//! Mends the static schedules for which LLVM's runtimes run the wrong iterations.

use super::{places, replace_lines};

const CHUNKED: u32 = 33;
const SIMD_CHUNKED: u32 = 45;
/// The bits of a schedule that say `monotonic` or `nonmonotonic`.
pub(super) const MODIFIERS: u32 = 3 << 29;

/// Every runtime gives a thread one large chunk for `schedule(simd: static, n)`. That is wrong unless
/// `n` is a power of two, and clang's code for a chunk of 1 runs only its first iteration.
pub(crate) fn drop_simd(ir: String) -> String {
    replace_calls(ir, |call| {
        let plain = format!("i32 {}", call.schedule & MODIFIERS | CHUNKED);
        (call.schedule & !MODIFIERS == SIMD_CHUNKED).then(|| {
            call.line
                .replacen(&format!("i32 {},", call.schedule), &(plain + ","), 1)
        })
    })
}

/// libomp gives a team of one thread the whole range, whatever the chunk. Clang's code for
/// `distribute parallel for schedule(static, 1)` then runs the first iteration and skips the rest.
pub(crate) fn keep_chunk_of_one(ir: String) -> String {
    replace_calls(ir, |call| {
        let &[.., lower, upper, stride, _, chunk] = &call.arguments[..] else {
            return None;
        };
        let (ty, chunk) = (chunk.split_once(' ')?.0, chunk.rsplit_once(' ')?.1);
        let is_other_constant = chunk.parse().is_ok_and(|constant: i64| constant != 1);
        if call.schedule & !MODIFIERS != CHUNKED || is_other_constant {
            return None;
        }
        let (line, p) = (call.line, format!("%offload.schedule.{}", call.place));
        let above = if call.is_unsigned { "ugt" } else { "sgt" };
        Some(format!(
            "{line}
  {p}.lower = load {ty}, {lower}
  {p}.upper = load {ty}, {upper}
  {p}.stride = load {ty}, {stride}
  {p}.wants_one = icmp eq {ty} {chunk}, 1
  {p}.got_more = icmp {above} {ty} {p}.upper, {p}.lower
  {p}.is_alone = and i1 {p}.wants_one, {p}.got_more
  {p}.new_upper = select i1 {p}.is_alone, {ty} {p}.lower, {ty} {p}.upper
  {p}.new_stride = select i1 {p}.is_alone, {ty} 1, {ty} {p}.stride
  store {ty} {p}.new_upper, {upper}
  store {ty} {p}.new_stride, {stride}"
        ))
    })
}

/// A call that starts a static loop.
struct Call<'a> {
    line: &'a str,
    place: usize,
    arguments: Vec<&'a str>,
    schedule: u32,
    is_unsigned: bool,
}

fn replace_calls(ir: String, replace: impl Fn(Call<'_>) -> Option<String>) -> String {
    let starts = places(&ir, "\n  call void @__kmpc_for_static_init_").map(|place| place + 1);
    let replaced = replace_lines(&ir, starts, |line, place| {
        let (head, arguments) = line.split_once('(')?;
        // On AMD's GPUs the first argument is a cast, which has brackets of its own.
        let arguments = Vec::from_iter(arguments.rsplit_once(')')?.0.split(", "));
        replace(Call {
            line,
            place,
            schedule: arguments.get(2)?.rsplit_once(' ')?.1.parse().ok()?,
            arguments,
            is_unsigned: head.ends_with('u'),
        })
    });
    replaced.unwrap_or(ir)
}
