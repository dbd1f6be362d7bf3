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

/// The names of the constants and types that the two texts declare differently, or from such ones.
fn unsettled<'t>(host: &'t str, device: &'t str) -> HashSet<&'t str> {
    let declarations = |text: &'t str| {
        let keywords = ["const", "constexpr", "enum", "typedef", "using"];
        let declares = |it: &&str| words(it).any(|(word, _)| keywords.contains(&word));
        HashSet::<&str>::from_iter(text.split(';').filter(declares))
    };
    let declared = |statement: &&'t str| {
        let is_name = |after: &str| after.is_empty() || after.starts_with(['=', '[', '{', '(']);
        words(statement).filter_map(move |(word, after)| is_name(after).then_some(word))
    };
    let (host, device) = (declarations(host), declarations(device));
    let mut names = HashSet::from_iter(host.symmetric_difference(&device).flat_map(declared));
    loop {
        let uses_one = |it: &&&str| words(it).any(|(word, _)| names.contains(word));
        let more = HashSet::from_iter(device.iter().filter(uses_one).flat_map(declared));
        if more.is_subset(&names) {
            return names;
        }
        names.extend(more);
    }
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
}
