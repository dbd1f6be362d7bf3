//! Turns users' names and comments into Rust that means nothing else.

use std::collections::HashSet;

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return static struct trait true try type typeof unsafe unsized use virtual where while yield";

/// Names that cannot be raw identifiers, or that a parameter cannot shadow.
const RESERVED: &str = "_ self Self super crate None Some Ok Err";

const PRIMITIVES: &str =
    "bool char str f16 f32 f64 f128 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|word| word == name)
}

/// Whether a type of this name would hide one of Rust's own.
pub(super) fn is_primitive(name: &str) -> bool {
    lists(PRIMITIVES, name)
}

/// The identifiers of one Rust namespace.
#[derive(Default)]
pub(super) struct Names(HashSet<String>);

impl Names {
    /// A namespace of types, in which Rust's own are taken.
    pub(super) fn for_types() -> Self {
        Self(PRIMITIVES.split(' ').map(str::to_owned).collect())
    }

    /// An identifier as close to `name` as Rust allows, and different from all earlier ones.
    pub(super) fn claim(&mut self, name: &str) -> String {
        let mut base = name.replace(|c: char| !c.is_alphanumeric(), "_");
        if lists(RESERVED, &base) {
            base.push('_');
        }
        let (mut name, mut number) = (base.clone(), 1);
        while !self.0.insert(name.clone()) {
            number += 1;
            name = format!("{base}_{number}");
        }
        if lists(KEYWORDS, &name) {
            name.insert_str(0, "r#");
        }
        name
    }
}

/// A C comment as lines of Rust documentation, with no code block and no link.
pub(super) fn docs(comment: &str) -> String {
    let lines: Vec<_> = comment.split(['\n']).map(prose).collect();
    let mut docs = String::new();
    for line in lines.join("\n").trim().lines() {
        docs += format!("/// {line}").trim_end();
        docs.push('\n');
    }
    docs
}

fn prose(line: &str) -> String {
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
    let is_blank = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let words: Vec<_> = line
        .split(is_blank)
        .filter(|word| !word.is_empty())
        .collect();
    let line = words.join(" ");
    let has_code_spans = !line.contains("``") && line.matches('`').count().is_multiple_of(2);
    let mut in_code = false;
    let mut escaped = String::new();
    for c in line.chars() {
        if c == '`' && has_code_spans {
            in_code = !in_code;
        } else if !in_code && "\\`*[]<>~#".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// `code`, one level deeper.
pub(super) fn indent(code: &str) -> String {
    let mut deeper = String::new();
    for line in code.lines() {
        deeper += if line.is_empty() { "" } else { "    " };
        deeper += line;
        deeper.push('\n');
    }
    deeper
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_legal_and_distinct() {
        let mut names = Names::default();
        let claimed = ["type", "type", "self", "self_", "a$b", "gen"].map(|name| names.claim(name));
        assert_eq!(
            claimed,
            ["r#type", "type_2", "self_", "self__2", "a_b", "r#gen"]
        );
    }

    #[test]
    fn comments_become_plain_text() {
        let comment = "/**\r\n * Sets a[i] = `b[i]`.\r\n *\r\n *     x<y\r\n * ```\r\n */";
        let expected = "/// Sets a\\[i\\] = `b[i]`.\n///\n/// x\\<y\n/// \\`\\`\\`\n";
        assert_eq!(docs(comment), expected);
        assert_eq!(docs(""), "");
    }
}
