//! Makes another build's IR fit in with this one's. It is given text as `opt` prints it.

use crate::engine::short_hash;
use crate::ir::names::{KERNEL_PREFIX, splice};
use crate::ir::{find, lines_starting, symbols};
use std::collections::HashSet;

/// Module flags that describe how the other build meant to link.
const LINK_FLAGS: [&str; 3] = ["ThinLTO", "EnableSplitLTOUnit", "PIE Level"];

/// Whether clang made this as the device's side of an OpenMP source.
pub(super) fn is_device_side(text: &str) -> bool {
    module_flag(text, "openmp-device").is_some()
}

/// The metadata node, such as `!3`, that is this module flag.
fn module_flag<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let place = find(text.as_bytes(), &format!(", !\"{name}\", i32 "))?;
    text[..place].rsplit('\n').next()?.split(' ').next()
}

/// `text` with some of its own lines changed.
fn edit<'a>(
    text: &'a str,
    lines: impl IntoIterator<Item = &'a str>,
    change: impl Fn(&str) -> String,
) -> String {
    splice(
        text,
        lines
            .into_iter()
            .map(|line| {
                (
                    line.as_ptr().addr() - text.as_ptr().addr(),
                    line.len(),
                    change(line),
                )
            })
            .collect(),
    )
}

fn remove(text: &str, prefixes: &[&str]) -> String {
    edit(
        text,
        prefixes
            .iter()
            .flat_map(|prefix| lines_starting(text, prefix)),
        |_| String::new(),
    )
}

/// Drops the device code that fat IR holds, how the module was to be linked, and what `-O0` does
/// to keep passes away.
pub(super) fn adopt(text: &str) -> String {
    let dropped = Vec::from_iter(LINK_FLAGS.iter().filter_map(|flag| module_flag(text, flag)));
    let text = edit(
        text,
        lines_starting(text, "!llvm.module.flags = "),
        |line| {
            let flags = line
                .split(['{', '}', ',', ' '])
                .filter(|word| word.starts_with('!'))
                .skip(2);
            format!(
                "!llvm.module.flags = !{{{}}}",
                Vec::from_iter(flags.filter(|flag| !dropped.contains(flag))).join(", ")
            )
        },
    );
    let text = edit(
        &text,
        lines_starting(&text, "@llvm.embedded.object"),
        |line| {
            format!(
                "{} = private constant [0 x i8] zeroinitializer",
                line.split(' ').next().unwrap_or(line)
            )
        },
    );
    let unoptimised = lines_starting(&text, "attributes #")
        .into_iter()
        .filter(|line| line.contains(" optnone "));
    let text = edit(&text, unoptimised, |line| {
        line.replacen(" optnone ", " ", 1)
            .replacen(" noinline ", " ", 1)
    });
    remove(
        &text,
        &[
            "; ModuleID",
            "!omp_offload.info ",
            "!llvm.embedded.objects ",
        ],
    )
}

/// Drops what keeps a module's kernels and constructors alive though nothing calls them.
pub(super) fn without_roots(text: &str) -> String {
    let lists = [
        "@llvm.used ",
        "@llvm.compiler.used ",
        "@llvm.global_ctors ",
        "@llvm.global_dtors ",
        "@llvm.global.annotations ",
    ];
    remove(
        &remove(text, &lists),
        &["!nvvm.annotations ", "!llvm.offloading.symbols "],
    )
}

/// Lets another module's definitions of `names` take the place of this one's.
pub(super) fn weaken(text: &str, names: &HashSet<String>) -> String {
    let all = symbols::all(text);
    let strong = all
        .iter()
        .filter(|symbol| symbol.is_strong() && names.contains(&*symbol.name));
    edit(text, strong.map(|symbol| symbol.line), |line| {
        match line.strip_prefix("define ") {
            Some(rest) => format!("define weak {rest}"),
            None => line.replacen(" = ", " = weak ", 1),
        }
    })
}

/// Gives the kernels of one unit names that no other unit has, as [`crate::ir::names`] does for sources.
/// Each name keeps its length, so this works on objects as well as on text.
pub(super) fn rename_kernels(bytes: &mut [u8], unit: &str) {
    let mut from = 0;
    while let Some(place) = find(&bytes[from..], KERNEL_PREFIX) {
        from += place + KERNEL_PREFIX.len();
        let digits = |start: usize| {
            bytes
                .iter()
                .skip(start)
                .take_while(|byte| byte.is_ascii_hexdigit())
                .count()
        };
        let middle = from + digits(from);
        let end = middle + 1 + digits(middle + 1);
        if bytes.get(middle) == Some(&b'_') && bytes.get(end) == Some(&b'_') {
            let hash = short_hash(&format!(
                "{unit} {}",
                String::from_utf8_lossy(&bytes[from..end])
            ));
            for (place, digit) in (from..middle).chain(middle + 1..end).zip(hash.bytes()) {
                bytes[place] = digit;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_has_one_name_within_a_unit_and_another_outside() {
        let renamed = |unit| {
            let mut bytes = *b"__omp_offloading_fe00_98c681_k_l5\0__omp_offloading_fe00_98c681_k_l5\0__omp_offloading_";
            rename_kernels(&mut bytes, unit);
            Vec::from_iter(
                str::from_utf8(&bytes)
                    .unwrap()
                    .split('\0')
                    .map(String::from),
            )
        };
        let (a, b) = (renamed("a"), renamed("b"));
        assert!(a[0] == a[1] && a[0] != b[0]);
        assert_eq!(
            crate::ir::names::describe(&a[0]),
            "the region in `k` at line 5"
        );
    }

    #[test]
    fn only_the_flags_about_linking_are_dropped() {
        let text = "!llvm.module.flags = !{!0, !1, !10}\n!0 = !{i32 1, !\"wchar_size\", i32 4}\n\
            !1 = !{i32 1, !\"ThinLTO\", i32 0}\n!10 = !{i32 7, !\"openmp-device\", i32 51}\n";
        assert!(
            adopt(text).starts_with("!llvm.module.flags = !{!0, !10}\n") && is_device_side(text)
        );
    }
}
