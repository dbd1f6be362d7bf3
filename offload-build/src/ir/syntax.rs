//! The pieces of one line of IR.

use std::borrow::Cow;
use std::collections::HashSet;

/// `text` cut at each `separator` that no brackets or quotes enclose. It ends at a bracket that it
/// has not opened.
fn split(text: &str, separator: u8) -> Vec<&str> {
    let (mut pieces, mut start, mut end) = (Vec::new(), 0, text.len());
    let (mut depth, mut is_quoted) = (0, false);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' if depth > 0 => depth -= 1,
            b')' | b']' | b'}' | b'>' => {
                end = index;
                break;
            }
            _ if byte == separator && depth == 0 => {
                pieces.push(text[start..index].trim());
                start = index + 1;
            }
            _ => {}
        }
    }
    pieces.push(text[start..end].trim());
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

pub(crate) fn operands(text: &str) -> Vec<&str> {
    split(text, b',')
}

/// A type such as `[4 x i32]` is one word.
pub(crate) fn words(text: &str) -> Vec<&str> {
    split(text, b' ')
}

/// Where a piece starts in the text that it was cut from.
pub(crate) fn offset(piece: &str, whole: &str) -> usize {
    piece.as_ptr().addr() - whole.as_ptr().addr()
}

/// The value in an operand such as `ptr noundef align 8 %x`, or in one that a keyword ends.
pub(crate) fn value(operand: &str) -> &str {
    let is_keyword = |word: &&str| {
        [
            "unordered",
            "monotonic",
            "acquire",
            "release",
            "acq_rel",
            "seq_cst",
        ]
        .contains(word)
            || word.starts_with("syncscope(")
    };
    let mut words = words(operand);
    words.retain(|word| !is_keyword(word));
    let Some(last) = words.last() else { return "" };
    let starts_constant =
        |word: &&&str| matches!(**word, "getelementptr" | "inttoptr" | "ptrtoint");
    let first = words.iter().find(starts_constant).unwrap_or(last);
    &operand[offset(first, operand)..offset(last, operand) + last.len()]
}

/// The name that a line gives to its result, and its instruction.
pub(crate) fn assignment(line: &str) -> (Option<&str>, &str) {
    let line = line.trim_start();
    match line.split_once(" = ").filter(|_| line.starts_with('%')) {
        Some((name, instruction)) => (Some(name), instruction),
        None => (None, line),
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.$-".contains(c)
}

/// The first name of a function or a global variable in `text`, with its `@`.
pub(crate) fn first_symbol(text: &str) -> Option<&str> {
    let rest = &text[text.find('@')?..];
    let length = match rest[1..].strip_prefix('"') {
        Some(quoted) => quoted.find('"')? + 2,
        None => rest[1..].find(|c| !is_in_name(c)).unwrap_or(rest.len() - 1),
    };
    Some(&rest[..=length])
}

/// What a call calls, and its arguments. `None` stands for any other line.
pub(crate) fn call(line: &str) -> Option<(&str, Vec<&str>)> {
    let instruction = assignment(line).1;
    let starts = ["call ", "tail call ", "notail call ", "invoke "];
    if !starts.iter().any(|start| instruction.starts_with(start)) {
        return None;
    }
    let is_callee =
        |word: &&str| word.starts_with(['@', '%']) && word.trim_end_matches(',').ends_with(')');
    let word = words(instruction).into_iter().find(is_callee)?;
    let name = first_symbol(word).filter(|_| word.starts_with('@'));
    let name = name.or(word.split('(').next())?;
    Some((name, operands(word.get(name.len() + 1..)?)))
}

/// The line that has an instruction's `!dbg`. An `invoke` goes on in the next.
pub(crate) fn with_location<'a>(line: &'a str, later: &[&'a str]) -> &'a str {
    match later.first() {
        Some(next) if assignment(line).1.starts_with("invoke ") => next,
        _ => line,
    }
}

pub(crate) fn callee(line: &str) -> Option<&str> {
    Some(call(line)?.0)
}

/// `line` with `prefix` before each of these names.
pub(crate) fn rename<'a>(line: &'a str, names: &HashSet<&str>, prefix: &str) -> Cow<'a, str> {
    if !line.contains('@') {
        return line.into();
    }
    // Every other piece is inside a string.
    let pieces = line.split('"').enumerate().map(|(index, piece)| {
        let parts = piece.split('@').enumerate().map(|(number, part)| {
            let name = part.split(|c| !is_in_name(c)).next().unwrap_or_default();
            let is_renamed = index % 2 == 0 && number > 0 && names.contains(name);
            [if is_renamed { prefix } else { "" }, part].concat()
        });
        Vec::from_iter(parts).join("@")
    });
    Vec::from_iter(pieces).join("\"").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_call_with_awkward_operands() {
        let line = "  %r = tail call %\"a(b\" (ptr, ...) @f(ptr byval({ i8, i8 }) %p, ptr getelementptr (i8, ptr @g, i64 4)) #1, !dbg !3";
        let (name, arguments) = call(line).unwrap();
        assert_eq!(name, "@f");
        let values = Vec::from_iter(arguments.into_iter().map(value));
        assert_eq!(values, ["%p", "getelementptr (i8, ptr @g, i64 4)"]);
        assert_eq!(value("ptr %p syncscope(\"one\") seq_cst"), "%p");
    }

    #[test]
    fn renames_whole_names_outside_strings() {
        let line = "@t = global { ptr @free, ptr @freed, [5 x i8] c\"@free\" }";
        let renamed = rename(line, &HashSet::from(["free"]), "x_");
        assert_eq!(renamed, line.replacen("@free", "@x_free", 1));
    }
}
