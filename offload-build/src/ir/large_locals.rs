//! Moves a construct's large local variables from the stack to the heap.
//!
//! Clang puts each thread's copy of a reduced or private array on its stack, whatever its length.
//! A wrapper sees neither that length in a callee, nor the stacks of OpenMP's threads.

use super::{contains, find, places, rest_of_line};

/// The most bytes of one variable that stay on the stack.
const MOST_BYTES: u64 = 8 << 10;
/// A `long double`.
const LARGEST_SCALAR: u64 = 16;

/// Frees a variable's last block, and gives it a new one if it is large.
const RENEW: &str = r#"
@offload.heap.purpose = private constant [42 x i8] c"a private variable of an OpenMP construct\00"
define internal noalias ptr @offload.heap.renew(ptr %old, i1 %is_large, i64 %bytes, i64 %align) nounwind {
  call void @free(ptr %old)
  br i1 %is_large, label %allocate, label %small
small:
  ret ptr null
allocate:
  %new = call ptr @memalign(i64 %align, i64 %bytes)
  %has_failed = icmp eq ptr %new, null
  br i1 %has_failed, label %fail, label %done
done:
  ret ptr %new
fail:
  call void @perror(ptr @offload.heap.purpose)
  call void @abort()
  unreachable
}
"#;

/// What `RENEW` calls: each function's result, name and parameters.
const CALLED: [(&str, &str, &str); 4] = [
    ("ptr", " @memalign(", "i64, i64"),
    ("void", " @free(", "ptr"),
    ("void", " @perror(", "ptr"),
    ("void", " @abort(", ""),
];

/// An `alloca`.
struct Local<'a> {
    name: &'a str,
    ty: &'a str,
    /// Its number of elements, if its type does not say.
    count: Option<&'a str>,
    align: &'a str,
}

/// `ir` is of the host, or of the host-offload device.
pub(crate) fn move_to_heap(ir: String) -> String {
    let (mut moved, mut copied) = (String::new(), 0);
    for start in places(&ir, "\ndefine ").map(|place| place + 1) {
        let rest = &ir[start..];
        let function = &rest[..find(rest.as_bytes(), "\n}").unwrap_or(rest.len())];
        if let Some(rewritten) = rewrite(function, &ir) {
            moved.extend([&ir[copied..start], &rewritten]);
            copied = start + function.len();
        }
    }
    if copied == 0 {
        return ir;
    }
    moved.extend([&ir[copied..], RENEW]);
    for (result, name, parameters) in CALLED.iter().filter(|it| !contains(&ir, it.1)) {
        moved += &format!("declare {result}{name}{parameters})\n");
    }
    moved
}

fn rewrite(function: &str, ir: &str) -> Option<String> {
    let head = rest_of_line(function, 0);
    let is_of_construct = contains(head, "omp_outlined")
        || contains(head, "__omp_offloading_")
        || contains(function, "@__kmpc_reduce");
    // In these, `ret` is not the end of the variables, or nothing may come just before it.
    if !is_of_construct || contains(function, "@llvm.coro.") || contains(function, "musttail") {
        return None;
    }
    let large = Vec::from_iter(places(function, " = alloca ").filter_map(|place| {
        let start = function[..place].rfind('\n')? + 1;
        let line = rest_of_line(function, start);
        let local = Local::read(line)?;
        local
            .may_be_large(&function[..start], ir)
            .then_some((line, local))
    }));
    if large.is_empty() {
        return None;
    }
    let (mut lines, mut has_slots) = (vec![head.to_owned()], false);
    let prefixes = || (0..large.len()).map(|number| format!("%offload.heap.{number}"));
    for (number, line) in function.lines().enumerate().skip(1) {
        if line.starts_with("  ") && !std::mem::replace(&mut has_slots, true) {
            lines.extend(
                prefixes().map(|p| format!("  {p} = alloca ptr\n  store ptr null, ptr {p}")),
            );
        }
        if line.starts_with("  ret ") {
            lines.extend(prefixes().map(|p| {
                format!("  {p}.{number} = load ptr, ptr {p}\n  call void @free(ptr {p}.{number})")
            }));
        }
        let mut all = large.iter().zip(prefixes());
        if let Some(((_, local), prefix)) = all.find(|it| it.0.0 == line) {
            lines.push(local.on_stack_or_heap(&prefix));
        } else if !large.iter().any(|(_, local)| local.has_marker(line)) {
            lines.push(line.to_owned());
        }
    }
    Some(lines.join("\n"))
}

impl<'a> Local<'a> {
    fn read(line: &'a str) -> Option<Self> {
        let (name, rest) = line.trim_start().split_once(" = alloca ")?;
        let (value, align) = rest.rsplit_once(", align ")?;
        // A struct's fields or name may have the same text.
        let counted = (value.rsplit_once(", i64 ")).filter(|it| !it.1.contains(['}', '"']));
        Some(Self {
            name,
            ty: counted.map_or(value, |it| it.0),
            count: counted.map(|it| it.1),
            align: align.split(',').next()?,
        })
    }

    /// `earlier` is the function's text up to it.
    fn may_be_large(&self, earlier: &str, ir: &str) -> bool {
        match self.count {
            // A block from C's `alloca` outlives the next one, unlike a variable array.
            Some(_) if self.ty == "i8" => {
                (earlier.lines().rev().take(2)).any(|line| line.contains("@llvm.stacksave"))
            }
            Some(_) => true,
            None => {
                self.ty.starts_with(['[', '%'])
                    && scalars(self.ty, ir) > MOST_BYTES / LARGEST_SCALAR
            }
        }
    }

    /// Whether `line` marks its lifetime, which only a variable on the stack may have.
    fn has_marker(&self, line: &str) -> bool {
        line.starts_with("  call void @llvm.lifetime.")
            && line.contains(&format!("ptr {})", self.name))
    }

    /// `p` names the slot that holds its block, and starts every other new name.
    fn on_stack_or_heap(&self, p: &str) -> String {
        let (
            Self {
                name, ty, align, ..
            },
            count,
        ) = (self, self.count.unwrap_or("1"));
        format!(
            "  {p}.bytes = mul i64 {count}, ptrtoint (ptr getelementptr ({ty}, ptr null, i32 1) to i64)
  {p}.is_large = icmp ugt i64 {p}.bytes, {MOST_BYTES}
  {p}.count = select i1 {p}.is_large, i64 0, i64 {count}
  {p}.stack = alloca {ty}, i64 {p}.count, align {align}
  {p}.old = load ptr, ptr {p}
  {p}.new = call align {align} ptr @offload.heap.renew(ptr {p}.old, i1 {p}.is_large, i64 {p}.bytes, i64 {align})
  store ptr {p}.new, ptr {p}
  {name} = select i1 {p}.is_large, ptr {p}.new, ptr {p}.stack"
        )
    }
}

/// How many numbers and pointers the type `ty` holds.
fn scalars(mut ty: &str, ir: &str) -> u64 {
    let (mut total, mut repeats) = (0_u64, vec![1_u64]);
    while let Some(first) = ty.chars().next() {
        let end = match ty.strip_prefix("%\"") {
            Some(quoted) => quoted.find('"').map_or(ty.len(), |close| close + 3),
            None => ty.find([' ', ',', ']', '>']).unwrap_or(ty.len()).max(1),
        };
        let (word, times) = (&ty[..end], repeats.last().copied().unwrap_or(1));
        let each = match first {
            '[' => {
                repeats.push(times.saturating_mul(word[1..].parse().unwrap_or(1)));
                0
            }
            ']' => {
                repeats.pop();
                0
            }
            '%' => {
                let start = format!("\n{word} = type ");
                let place = find(ir.as_bytes(), &start);
                place.map_or(0, |at| scalars(rest_of_line(ir, at + start.len()), ir))
            }
            _ => u64::from(first.is_ascii_alphabetic() && word != "x"),
        };
        (total, ty) = (total.saturating_add(times.saturating_mul(each)), &ty[end..]);
    }
    total
}

#[cfg(test)]
mod tests {
    #[test]
    fn counts_the_scalars_of_nested_types() {
        let ir = "\n%\"a<b, [c]>\" = type <{ [3 x [2 x float]], ptr }>\n%d = type { i8, %\"a<b, [c]>\" }\n";
        for (ty, count) in [("[4 x i32]", 4), ("%d", 8), ("[10 x %d]", 80)] {
            assert_eq!(super::scalars(ty, ir), count, "{ty}");
        }
    }
}
