//! Decides which of the host's constants a device gets a copy of.

use crate::engine::{Invocation, Job};
use crate::ir::constants;
use crate::ir::lines::source_name;
use offload_toolchain::Result;
use std::collections::HashSet;

/// The device's IR with the constants that it lacks. If a macro may differ between the sides,
/// `front_ends` has the command of each, and a constant that may then differ is left out.
pub(super) fn supply(
    job: &mut Job<'_>,
    device: String,
    host: &str,
    is_gpu: bool,
    front_ends: Option<[&Invocation; 2]>,
) -> Result<String> {
    let mut names = constants::lacking(&device, host);
    if let Some([host, device]) = front_ends.filter(|_| !names.is_empty()) {
        let [host, device] = [host, device].map(|it| super::preprocess(job, it, &[]));
        let [host, device] = [host?, device?].map(|text| users_text(&text));
        let unsettled = unsettled(&host, &device);
        names.retain(|name| {
            !source_name(name)
                .split("::")
                .any(|it| unsettled.contains(it))
        });
    }
    Ok(match names.is_empty() {
        true => device,
        false => constants::copy(&device, host, &names, is_gpu),
    })
}

/// Preprocessed text without the system's headers, and with one space between its words.
fn users_text(preprocessed: &str) -> String {
    let (mut text, mut is_system) = (String::new(), false);
    for line in preprocessed.lines() {
        if line.starts_with("# ") {
            is_system = line.rsplit('"').next().is_some_and(|it| it.contains('3'));
        } else if !is_system && !line.starts_with('#') {
            text.extend(line.split_whitespace().flat_map(|word| [word, " "]));
        }
    }
    text
}

/// The names of the constants, types and `constexpr` functions that the two texts declare
/// differently, or from such ones.
fn unsettled<'t>(host: &'t str, device: &'t str) -> HashSet<&'t str> {
    let [host, device] =
        [host, device].map(|text| HashSet::from_iter(statements(text).chain(blocks(text))));
    let differing = HashSet::<Declaration>::symmetric_difference(&host, &device);
    let mut names = HashSet::from_iter(differing.flat_map(|it| it.names.clone()));
    loop {
        let uses_one = |it: &&Declaration| words(it.text).any(|(word, _)| names.contains(word));
        let more = HashSet::from_iter(
            device
                .iter()
                .filter(uses_one)
                .flat_map(|it| it.names.clone()),
        );
        if more.is_subset(&names) {
            return names;
        }
        names.extend(more);
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Declaration<'t> {
    text: &'t str,
    names: Vec<&'t str>,
}

fn has_any(text: &str, keywords: &[&str]) -> bool {
    words(text).any(|(word, _)| keywords.contains(&word))
}

/// Those that end at the first `;`.
fn statements(text: &str) -> impl Iterator<Item = Declaration<'_>> {
    let keywords = ["const", "constexpr", "enum", "typedef", "using"];
    let is_name = |after: &str| after.is_empty() || after.starts_with(['=', '[', '{', '(']);
    let declaring = text.split(';').filter(move |it| has_any(it, &keywords));
    declaring.map(move |text| Declaration {
        text,
        names: (words(text).filter_map(|(word, after)| is_name(after).then_some(word))).collect(),
    })
}

/// The structs and the `constexpr` functions, each with all of its body.
fn blocks(text: &str) -> impl Iterator<Item = Declaration<'_>> {
    const RECORDS: [&str; 3] = ["struct", "class", "union"];
    let (mut open, mut all, mut start) = (Vec::new(), Vec::new(), 0);
    for (at, mark) in text.match_indices(['{', '}', ';']) {
        if mark == "{" {
            open.push(start..at);
        } else if let Some(head) = (mark == "}").then(|| open.pop()).flatten() {
            let (whole, head) = (&text[head.start..=at], &text[head]);
            let is_function = head.contains('(');
            let mut names = Vec::new();
            if is_function && has_any(head, &["constexpr", "consteval"]) {
                names.extend(
                    words(head)
                        .filter(|it| it.1.starts_with('('))
                        .map(|it| it.0),
                );
            }
            if has_any(head, &RECORDS) && !head.trim_end().ends_with(')') {
                // A typedef's name, or a variable's, follows the body.
                let tail = text[at + 1..]
                    .split([';', '='])
                    .next()
                    .filter(|it| !it.contains('{'));
                let own = words(head)
                    .chain(words(tail.unwrap_or_default()))
                    .map(|it| it.0);
                let is_keyword = |it: &&str| {
                    RECORDS.contains(it)
                        || [
                            "const",
                            "constexpr",
                            "static",
                            "typedef",
                            "template",
                            "typename",
                            "public",
                            "int",
                        ]
                        .contains(it)
                };
                names.extend(own.filter(|it| !is_keyword(it)));
            }
            all.extend((!names.is_empty()).then_some(Declaration { text: whole, names }));
        }
        start = at + 1;
    }
    all.into_iter()
}

/// Each identifier, and the text after it.
fn words(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let all = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    all.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
        .map(move |word| {
            let end = word.as_ptr().addr() - text.as_ptr().addr() + word.len();
            (word, text[end..].trim_start())
        })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_constant_is_unsettled_if_it_follows_from_one_that_differs() {
        let text = |lanes| {
            format!(
                "const int lanes = {lanes}; const int both[] = {{ lanes * 2 }}; const int one = 1;"
            )
        };
        let [host, device] = [1, 32].map(text);
        assert_eq!(super::unsettled(&host, &device), ["lanes", "both"].into());
    }

    #[test]
    fn a_difference_inside_a_struct_or_a_function_counts() {
        let text = |more| {
            format!(
                "typedef struct {{ int a; {more} int b; }} row; const row table[] = {{ {{ 1 }} }}; \
                 constexpr int f() {{ int n = 1; {more} return n; }} constexpr int width = f(); \
                 void g() {{ int n; {more} }} const int one = 1;"
            )
        };
        let [host, device] = ["int c;", "long c;"].map(text);
        let names = super::unsettled(&host, &device);
        assert_eq!(
            ["table", "width", "one"].map(|it| names.contains(it)),
            [true, true, false]
        );
    }
}
