//! What tools print, cut into messages so that each is shown once.

use std::collections::HashSet;

fn is_include_line(line: &str) -> bool {
    line.starts_with("In file included from ")
}

/// A compiler's output without the notes that clang adds by mistake. After a message about a GPU's
/// code, it lists every call in its own headers for that GPU.
pub(super) fn telling_lines(output: &str) -> impl Iterator<Item = &str> {
    let mut is_stray = false;
    output.lines().filter(move |line| {
        if !line.starts_with(' ') {
            is_stray = line.ends_with(": note: used here") && line.contains("/__clang_");
        }
        !is_stray
    })
}

/// Cuts a compiler's output into its warnings, each with its notes and without the final count.
pub(super) fn split_diagnostics(output: &str) -> Vec<String> {
    let (mut messages, mut includes) = (Vec::<String>::new(), String::new());
    let is_count =
        |line: &str| line.starts_with(|c: char| c.is_ascii_digit()) && line.contains(" generated");
    for line in telling_lines(output).filter(|line| !line.trim().is_empty() && !is_count(line)) {
        if is_include_line(line) {
            includes += &format!("{line}\n");
            continue;
        }
        let is_headline = !line.starts_with(' ')
            && ["warning: ", "remark: "]
                .iter()
                .any(|kind| line.contains(kind));
        // Cargo says "warning" itself, and each tool that optimises a loop has the same to say of it.
        let line = line
            .trim_start_matches("ld.lld: ")
            .trim_start_matches("warning: ");
        let text = std::mem::take(&mut includes) + line;
        match messages.last_mut() {
            Some(last) if !is_headline => *last += &format!("\n{text}"),
            _ => messages.push(text),
        }
    }
    messages
}

/// Each side and each architecture warns of the same things, as does each source of a header.
pub(super) fn keep_first_of_each(messages: &mut Vec<String>) {
    let mut seen = HashSet::new();
    messages.retain(|message| {
        seen.insert(
            Vec::from_iter(message.lines().filter(|line| !is_include_line(line))).join("\n"),
        )
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_warning_is_kept_once_with_its_note() {
        let from = |source| {
            format!(
                "In file included from {source}:1:\na.h:2:3: warning: odd\n    2 | x\na.h:1:1: note: here\n1 warning generated.\n"
            )
        };
        let mut messages = [from("one.c"), from("two.c") + "two.c:4:1: warning: other\n"]
            .map(|output| split_diagnostics(&output))
            .concat();
        keep_first_of_each(&mut messages);
        assert_eq!(
            messages,
            [
                "In file included from one.c:1:\na.h:2:3: warning: odd\n    2 | x\na.h:1:1: note: here",
                "two.c:4:1: warning: other"
            ]
        );
    }
}
