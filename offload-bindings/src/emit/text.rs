//! Lays out generated text.

/// Plain text as lines of Rust documentation, with no code block and no link.
pub(crate) fn docs(comment: &str) -> String {
    doc_lines(comment.lines().map(escape))
}

pub(super) fn doc_lines(markdown: impl Iterator<Item = impl std::fmt::Display>) -> String {
    String::from_iter(markdown.map(|line| format!("/// {line}").trim_end().to_owned() + "\n"))
}

fn escape(line: &str) -> String {
    let has_code_spans = !line.contains("``") && line.matches('`').count().is_multiple_of(2);
    let (mut escaped, mut in_code) = (String::new(), false);
    for c in line.chars() {
        if c == '`' && has_code_spans {
            in_code = !in_code;
        } else if !in_code && matches!(c, '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '~' | '#') {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// `code`, one level deeper.
pub(super) fn indent(code: &str) -> String {
    let mut deeper = String::new();
    for line in code.split_inclusive('\n') {
        deeper += if line.len() == 1 { "" } else { "    " };
        deeper += line;
    }
    deeper
}

pub(super) fn join(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}
