//! Takes the prose out of a C comment.

/// The text of `comment`, without its markers or indentation.
pub(crate) fn prose(comment: &str) -> String {
    let lines: Vec<_> = comment.split(['\n']).map(line).collect();
    lines.join("\n").trim().to_owned()
}

fn line(line: &str) -> String {
    let mut line = line.trim();
    if let Some(rest) = line.strip_suffix("*/") {
        line = rest.trim_end_matches('*');
    }
    if let Some(rest) = line.strip_prefix("//") {
        line = rest.trim_start_matches('/').trim_start_matches(['!', '<']);
    } else if let Some(rest) = line.strip_prefix("/*") {
        line = rest.trim_start_matches('*').trim_start_matches(['!', '<']);
    } else if line != "/" {
        line = line.trim_start_matches('*');
    } else {
        line = "";
    }
    // Indentation would start a code block, and rustc refuses marks that reorder text.
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let words = line.split(|c: char| c.is_whitespace() || c.is_control() || reorders(c));
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ")
}
