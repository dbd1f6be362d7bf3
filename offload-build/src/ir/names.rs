//! Stable names for kernels.
//!
//! Clang names a kernel after the device and inode of its file. That differs between checkouts and
//! changes when an editor saves, and two sources that include one header get one name for different
//! kernels. So both sides' names get a hash of the source instead, and an ordinal for the file.

use super::{contains, escape, find, host_info, lines_starting, places, rest_of_line, unescape};
use std::collections::HashMap;

pub(crate) const KERNEL_PREFIX: &str = "__omp_offloading_";
const REFERENCE_SUFFIX: &str = "_decl_tgt_ref_ptr";

/// The replacements that make one source's IR stable, on either side.
#[derive(Clone, Debug, Default)]
pub(crate) struct Renaming(Vec<(String, String)>);

impl Renaming {
    /// `id` is a hexadecimal number that no other source has.
    pub(crate) fn for_host_ir(text: &str, id: &str) -> Self {
        let mut pairs: Vec<(String, String)> = Vec::new();
        let mut add = |old: &str, new: &dyn Fn(usize) -> String| {
            if pairs.iter().all(|(known, _)| known != old) {
                pairs.push((old.to_owned(), new(pairs.len())));
            }
        };
        for place in generated_places(text, KERNEL_PREFIX) {
            if let Some((prefix, _)) = split_file_id(rest_of_line(text, place)) {
                add(prefix, &|ordinal| {
                    format!("{KERNEL_PREFIX}{id}_{ordinal:x}_")
                });
            }
        }
        // The pointer to a static `declare target link` variable has the inode in its name too.
        for place in generated_places(text, &format!("{REFERENCE_SUFFIX} = weak ")) {
            let line = rest_of_line(text, text[..place].rfind('\n').map_or(0, |end| end + 1));
            let stem = line[1..].split(REFERENCE_SUFFIX).next().unwrap_or_default();
            let is_static = |variable: &str| {
                contains(text, &format!("\n@{variable} = internal "))
                    && line
                        .split([' ', ','])
                        .any(|word| word.strip_prefix('@') == Some(variable))
            };
            if let Some((variable, _)) = stem
                .rsplit_once('_')
                .filter(|(variable, _)| is_static(variable))
            {
                add(&format!("{stem}{REFERENCE_SUFFIX}"), &|_| {
                    format!("{variable}_{id}{REFERENCE_SUFFIX}")
                });
            }
        }
        Self(pairs)
    }

    /// Also replaces a folder, which clang leaves in the source locations that it gives the runtime.
    pub(crate) fn and_folder(mut self, folder: &str, alias: &str) -> Self {
        self.0.push((
            format!(";{}/", escape(folder)),
            format!(";{}/", escape(alias)),
        ));
        self
    }

    /// The IR with stable names, with `source` as its file name, and without the table of inodes.
    pub(crate) fn apply(&self, text: &str, source: &str) -> String {
        let mut edits: Vec<(usize, usize, String)> = Vec::new();
        let mut replace_line = |line: &str, new: String| {
            edits.push((line.as_ptr().addr() - text.as_ptr().addr(), line.len(), new))
        };
        for line in host_info::lines(text)
            .into_iter()
            .chain(lines_starting(text, "; ModuleID"))
        {
            replace_line(line, String::new());
        }
        for line in lines_starting(text, "source_filename") {
            replace_line(line, format!("source_filename = \"{}\"", escape(source)));
        }
        for (old, new) in &self.0 {
            edits.extend(generated_places(text, old).map(|place| (place, old.len(), new.clone())));
        }
        fix_lengths(&splice(text, edits))
    }
}

/// Every place of `needle` that is not in a string of the user's. Clang leaves its source locations
/// unnamed, and every other string but an entry's name is the program's own data.
fn generated_places<'a>(text: &'a str, needle: &'a str) -> impl Iterator<Item = usize> + 'a {
    places(text, needle).filter(|place| {
        let before = &text[text[..*place].rfind('\n').map_or(0, |end| end + 1)..*place];
        let Some(global) = before.strip_prefix('@') else {
            return true;
        };
        let is_clangs = global.starts_with(|c: char| c.is_ascii_digit())
            || global.starts_with(".offloading.entry_name");
        let last_quote = global.rsplit_once('"');
        let is_in_string = last_quote
            .is_some_and(|(head, _)| head.ends_with("] c") && head.matches('"').count() % 2 == 0);
        is_clangs || !is_in_string
    })
}

/// Cuts `__omp_offloading_<hex>_<hex>_` off the front of a name.
fn split_file_id(name: &str) -> Option<(&str, &str)> {
    let mut parts = name.strip_prefix(KERNEL_PREFIX)?.splitn(3, '_');
    let mut is_number = || {
        parts
            .next()
            .is_some_and(|part| u64::from_str_radix(part, 16).is_ok())
    };
    let rest = (is_number() && is_number()).then(|| parts.next())??;
    Some(name.split_at(name.len() - rest.len()))
}

/// A kernel, or anything outlined from it, as a person would name it. Other symbols stay as they are.
pub(crate) fn describe(symbol: &str) -> String {
    match region_of(symbol) {
        Some((function, line)) => format!("the region in `{function}` at line {line}"),
        None => format!("`{symbol}`"),
    }
}

/// The function and the line of the region that a symbol is a part of.
pub(crate) fn region_of(symbol: &str) -> Option<(&str, &str)> {
    let (_, rest) = split_file_id(symbol)?;
    let is_line =
        |(place, _): &(usize, &str)| rest[place + 2..].starts_with(|c: char| c.is_ascii_digit());
    let (place, _) = rest.rmatch_indices("_l").find(is_line)?;
    let line = rest[place + 2..]
        .split(|c: char| !c.is_ascii_digit())
        .next()?;
    Some((&rest[..place], line))
}

/// Makes each edit, of a start, a length and new text, that does not lie within an earlier one.
pub(crate) fn splice(text: &str, mut edits: Vec<(usize, usize, String)>) -> String {
    edits.sort_by_key(|(start, ..)| *start);
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for (start, len, new) in &edits {
        if let Some(kept) = text.get(done..*start) {
            result.extend([kept, new]);
            done = start + len;
        }
    }
    result + &text[done..]
}

/// A string's length is in its type, and a source location's is also in the `ident_t` that holds it.
fn fix_lengths(text: &str) -> String {
    let mut lengths = HashMap::new();
    let mut edits = Vec::new();
    let mut set = |number: &str, value: usize| {
        edits.push((
            number.as_ptr().addr() - text.as_ptr().addr(),
            number.len(),
            value.to_string(),
        ))
    };
    let globals = lines_starting(text, "@");
    for line in &globals {
        let Some(place) = find(line.as_bytes(), " x i8] c\"") else {
            continue;
        };
        let (Some((head, old)), Some((string, _))) = (
            line[..place].rsplit_once(" ["),
            line[place + 9..].split_once('"'),
        ) else {
            continue;
        };
        if head.ends_with(" constant") && old.parse::<usize>().is_ok() {
            let length = unescape(string).len();
            if old != length.to_string() {
                set(old, length);
                lengths.insert(head.split(' ').next().unwrap_or_default(), length);
            }
        }
    }
    for line in globals
        .iter()
        .filter(|line| !lengths.is_empty() && contains(line, " constant %struct.ident_t {"))
    {
        let fields: Vec<_> = line.split(", ").collect();
        let string = fields
            .get(4)
            .and_then(|field| field.split([' ', ')']).find(|word| word.starts_with('@')));
        if let (Some(old), Some(length)) = (
            fields.get(3).and_then(|field| field.strip_prefix("i32 ")),
            string.and_then(|name| lengths.get(name)),
        ) {
            set(old, length - 1);
        }
    }
    splice(text, edits)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host_ir(inode: &str) -> String {
        let kernel = format!("__omp_offloading_fe00_{inode}_add_l11");
        let location = format!(";/out/a.c;{kernel};1;2;;");
        format!(
            "; ModuleID = '{inode}'\nsource_filename = \"/out/a.c\"\n\
             @lk_{inode}_decl_tgt_ref_ptr = weak global ptr @lk, align 8\n@lk = internal global i32 0\n\
             @x_ab_decl_tgt_ref_ptr = weak global ptr @x_ab, align 8\n@x_ab = global i32 0\n@x = internal global i32 0\n\
             @0 = private unnamed_addr constant [{} x i8] c\"{location}\\00\", align 1\n\
             @1 = private unnamed_addr constant %struct.ident_t {{ i32 0, i32 2, i32 0, i32 {}, ptr @0 }}, align 8\n\
             define void @{kernel}() {{\n}}\n\
             !omp_offload.info = !{{!0}}\n!0 = !{{i32 0, i32 {inode}, !\"add\"}}\n!1 = !{{}}\n",
            location.len() + 1,
            location.len(),
        )
    }

    #[test]
    fn the_result_does_not_depend_on_the_inode() {
        let stable = |inode| {
            let text = host_ir(inode);
            Renaming::for_host_ir(&text, "abc")
                .and_folder("/out", "/OUT_DIR")
                .apply(&text, "a.c")
        };
        assert_eq!(stable("12"), stable("9876543"));
        assert_eq!(
            Vec::from_iter(stable("12").lines().filter(|line| line.contains("abc")
                || line.contains("ident_t")
                || line.contains("x_ab_"))),
            [
                "@lk_abc_decl_tgt_ref_ptr = weak global ptr @lk, align 8",
                "@x_ab_decl_tgt_ref_ptr = weak global ptr @x_ab, align 8",
                "@0 = private unnamed_addr constant [51 x i8] c\";/OUT_DIR/a.c;__omp_offloading_abc_0_add_l11;1;2;;\\00\", align 1",
                "@1 = private unnamed_addr constant %struct.ident_t { i32 0, i32 2, i32 0, i32 50, ptr @0 }, align 8",
                "define void @__omp_offloading_abc_0_add_l11() {",
            ]
        );
    }

    #[test]
    fn the_users_own_strings_are_left_alone() {
        let own = "@.str = private unnamed_addr constant [34 x i8] c\";/out/;__omp_offloading_fe00_12_x\\00\", align 1\n\
                   @\"my c\" = global { [6 x i8], [22 x i8] } { [6 x i8] c\";/out/\", [22 x i8] c\"__omp_offloading_1_2_x\" }\n";
        let text = host_ir("12") + own;
        let renaming = Renaming::for_host_ir(&text, "abc").and_folder("/out", "/OUT_DIR");
        let stable = renaming.apply(&text, "a.c");
        assert!(
            stable.ends_with(own) && stable.contains(";/OUT_DIR/a.c;"),
            "{stable}"
        );
    }

    #[test]
    fn describes_a_region_by_function_and_line() {
        assert_eq!(
            describe("__omp_offloading_ab_0_my_l2_loop_l14.omp_outlined"),
            "the region in `my_l2_loop` at line 14"
        );
        assert_eq!(describe("shift"), "`shift`");
    }
}
