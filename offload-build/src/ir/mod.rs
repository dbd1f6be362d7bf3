//! The little that the pipeline reads and changes in LLVM's text IR. It does no I/O.

pub(crate) mod amd_attributes;
pub(crate) mod by_value;
pub(crate) mod calls;
pub(crate) mod catchers;
pub(crate) mod clause_values;
pub(crate) mod constants;
pub(crate) mod coverage;
pub(crate) mod facts;
pub(crate) mod gpu_chunks;
pub(crate) mod grid_stride;
pub(crate) mod host_info;
pub(crate) mod large_locals;
pub(crate) mod last_iteration;
pub(crate) mod lines;
pub(crate) mod loop_variables;
pub(crate) mod math_calls;
pub(crate) mod names;
pub(crate) mod one_team;
pub(crate) mod reduction_lines;
pub(crate) mod reflect;
pub(crate) mod rust_panics;
pub(crate) mod sanitize;
pub(crate) mod schedules;
pub(crate) mod spare_regions;
pub(crate) mod summary;
pub(crate) mod symbols;
pub(crate) mod syntax;
pub(crate) mod thread_state;
pub(crate) mod trail;
pub(crate) mod versions;

use std::collections::BTreeMap;

/// The place of `needle` in `haystack`. Build scripts run unoptimised, where libc's search is a
/// hundred times quicker than the standard library's.
pub(crate) fn find(haystack: &[u8], needle: &str) -> Option<usize> {
    // SAFETY: each pointer is valid for the length beside it.
    let found = unsafe {
        libc::memmem(
            haystack.as_ptr().cast(),
            haystack.len(),
            needle.as_ptr().cast(),
            needle.len(),
        )
    };
    (!found.is_null()).then(|| found.addr() - haystack.as_ptr().addr())
}

pub(crate) fn contains(text: &str, needle: &str) -> bool {
    find(text.as_bytes(), needle).is_some()
}

/// Every place of `needle` in `text`.
pub(crate) fn places(text: &str, needle: &str) -> impl Iterator<Item = usize> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let place = from + find(&text.as_bytes()[from..], needle)?;
        from = place + needle.len();
        Some(place)
    })
}

/// Where the line starts that holds `place`.
fn start_of_line(text: &str, place: usize) -> usize {
    text[..place].rfind('\n').map_or(0, |end| end + 1)
}

/// The line that goes on from `start`.
fn rest_of_line(text: &str, start: usize) -> &str {
    let rest = &text[start..];
    &rest[..find(rest.as_bytes(), "\n").unwrap_or(rest.len())]
}

/// `text` with new lines for some of those at `starts`, which are in order. `None` is no change.
fn replace_lines(
    text: &str,
    starts: impl IntoIterator<Item = usize>,
    replace: impl Fn(&str, usize) -> Option<String>,
) -> Option<String> {
    let (mut replaced, mut copied) = (String::new(), 0);
    for start in starts {
        let line = rest_of_line(text, start);
        if let Some(lines) = replace(line, start) {
            replaced.extend([&text[copied..start], &lines]);
            copied = start + line.len();
        }
    }
    (copied > 0).then(|| replaced + &text[copied..])
}

/// The same for pairs of a line, which is a piece of `text`, and what replaces it.
fn with_edits<'a>(
    text: &'a str,
    edits: impl IntoIterator<Item = (&'a str, String)>,
) -> Option<String> {
    let placed = |(line, new)| (syntax::offset(line, text), new);
    let edits = BTreeMap::from_iter(edits.into_iter().map(placed));
    replace_lines(text, edits.keys().copied(), |_, at| edits.get(&at).cloned())
}

/// Declares the routines about teams and threads that `edited` calls, and `original` did not.
fn declare_counters(mut edited: String, original: &str) -> String {
    for routine in [
        "__kmpc_get_hardware_thread_id_in_block",
        "omp_get_num_teams",
        "omp_get_num_threads",
        "omp_get_team_num",
    ] {
        let symbol = format!(" @{routine}(");
        if contains(&edited, &symbol) && !contains(original, &symbol) {
            edited += &format!("\ndeclare i32{symbol})\n");
        }
    }
    edited
}

/// The lines that start with `prefix`.
pub(crate) fn lines_starting<'a>(text: &'a str, prefix: &str) -> Vec<&'a str> {
    let first = text.starts_with(prefix).then_some(0);
    first
        .into_iter()
        .chain(places(text, &format!("\n{prefix}")).map(|place| place + 1))
        .map(|start| rest_of_line(text, start))
        .collect()
}

/// The bytes that the inside of an IR string stands for.
pub(crate) fn unescape(text: &str) -> Vec<u8> {
    let mut parts = text.split('\\');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    while let Some(part) = parts.next() {
        match part
            .split_at_checked(2)
            .and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)))
        {
            Some((byte, rest)) => bytes.extend([&[byte], rest.as_bytes()].concat()),
            None => bytes.extend([b"\\", parts.next().unwrap_or_default().as_bytes()].concat()),
        }
    }
    bytes
}

/// `text` as the inside of an IR string, as LLVM prints it.
pub(crate) fn escape(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'\\' => "\\\\".to_owned(),
        b' '..=b'~' if byte != b'"' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    text.bytes().map(escape).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_read_back() {
        for text in ["plain", "a\"b\\c\\\\41\n", "é\0", "\\"] {
            assert_eq!(super::unescape(&super::escape(text)), text.as_bytes());
        }
    }
}
