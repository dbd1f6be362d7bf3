//! The functions and variables of a module.

use super::syntax::offset;
use super::{contains, find, lines_starting, unescape};
use std::borrow::Cow;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Symbol<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) is_function: bool,
    pub(crate) is_defined: bool,
    /// Its linkage, visibility and the like, with a space on each side of every word.
    keywords: &'a str,
    /// The line that defines or declares it.
    pub(crate) line: &'a str,
}

impl<'a> Symbol<'a> {
    pub(crate) fn has(&self, keyword: &str) -> bool {
        contains(self.keywords, &format!(" {keyword} "))
    }

    /// Whether a second definition of its name would be an error.
    pub(crate) fn is_strong(&self) -> bool {
        let yields = [
            "weak",
            "weak_odr",
            "linkonce",
            "linkonce_odr",
            "common",
            "appending",
            "available_externally",
        ];
        self.is_defined && !self.is_local() && !yields.iter().any(|linkage| self.has(linkage))
    }

    /// A variable's type and all that follows it.
    pub(super) fn after_keywords(&self) -> &'a str {
        &self.line[offset(self.keywords, self.line) + self.keywords.len()..]
    }

    pub(crate) fn is_local(&self) -> bool {
        self.has("internal") || self.has("private")
    }
}

/// The name at the start of `text`, which follows an `@`, and the rest.
pub(super) fn name(text: &str) -> (Cow<'_, str>, &str) {
    if let Some((quoted, rest)) = text.strip_prefix('"').and_then(|text| text.split_once('"')) {
        let name = String::from_utf8_lossy(&unescape(quoted)).into_owned();
        // A leading \01 only tells LLVM to add no prefix.
        return (name.trim_start_matches('\u{1}').to_owned().into(), rest);
    }
    let end = [" ", "("]
        .iter()
        .filter_map(|end| find(text.as_bytes(), end))
        .min()
        .unwrap_or(text.len());
    (text[..end].into(), &text[end..])
}

fn function(line: &str) -> Option<Symbol<'_>> {
    let at = find(line.as_bytes(), " @")?;
    Some(Symbol {
        name: name(&line[at + 2..]).0,
        is_function: true,
        is_defined: line.starts_with("define"),
        keywords: &line[..=at],
        line,
    })
}

fn variable(line: &str) -> Option<Symbol<'_>> {
    let (name, rest) = name(&line[1..]);
    let end = [" global ", " constant ", " alias ", " ifunc "]
        .iter()
        .filter_map(|kind| Some(find(rest.as_bytes(), kind)? + kind.len()))
        .min()?;
    let mut symbol = Symbol {
        name,
        is_function: false,
        is_defined: true,
        keywords: &rest[..end],
        line,
    };
    symbol.is_defined = !symbol.has("external") && !symbol.has("extern_weak");
    Some(symbol)
}

pub(super) fn variables(text: &str) -> Vec<Symbol<'_>> {
    Vec::from_iter(lines_starting(text, "@").into_iter().filter_map(variable))
}

/// The functions that the module declares, and does not define.
pub(crate) fn declared(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let lines = lines_starting(text, "declare ").into_iter();
    lines.filter_map(function).map(|symbol| symbol.name)
}

pub(crate) fn all(text: &str) -> Vec<Symbol<'_>> {
    let mut symbols = variables(text);
    symbols.extend(
        ["define ", "declare "]
            .iter()
            .flat_map(|start| lines_starting(text, start))
            .filter_map(function),
    );
    symbols
}

/// The names that the module defines for others to find.
pub(crate) fn exported(text: &str) -> Vec<String> {
    let visible = all(text)
        .into_iter()
        .filter(|symbol| symbol.is_defined && !symbol.is_local());
    visible.map(|symbol| symbol.name.into_owned()).collect()
}

/// The functions and variables whose definitions mention `wanted`.
pub(crate) fn users(text: &str, wanted: &str) -> Vec<String> {
    let (mut users, mut current) = (Vec::new(), None);
    for line in text.lines() {
        let mentions = || {
            line.split('@')
                .skip(1)
                .any(|rest| name(&rest.replace([',', ')', ']'], " ")).0 == wanted)
        };
        match line.as_bytes().first() {
            Some(b'd') => current = function(line),
            Some(b'@') => current = variable(line),
            Some(b' ') => {}
            _ => continue,
        }
        if let Some(user) =
            current.take_if(|user| user.name != wanted && contains(line, "@") && mentions())
        {
            users.push(user.name.into_owned());
        }
    }
    users
}

/// The first of `names` that the module does not define for others to find.
pub(crate) fn first_missing<'n>(
    names: impl IntoIterator<Item = &'n String>,
    ir: &str,
) -> Option<&'n String> {
    let symbols = all(ir);
    let defined: std::collections::HashSet<&str> = symbols
        .iter()
        .filter(|symbol| symbol.is_defined && !symbol.is_local())
        .map(|symbol| &*symbol.name)
        .collect();
    names
        .into_iter()
        .find(|name| !defined.contains(name.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = "@table = protected global ptr @shift\n@\"caf\\C3\\A9\" = external global i32\n\
        define internal void @kernel(ptr %0) {\nentry:\n  call void @shift(i32 1)\n}\n\
        define void @other() {\n  call void @shifted()\n}\ndeclare void @shift(i32)\n";

    #[test]
    fn lists_symbols_with_their_linkage() {
        let listed: Vec<_> = all(MODULE)
            .iter()
            .map(|s| (s.name.to_string(), s.is_defined, s.is_local()))
            .collect();
        let expected = [
            ("table", true, false),
            ("café", false, false),
            ("kernel", true, true),
            ("other", true, false),
            ("shift", false, false),
        ];
        assert_eq!(
            listed,
            expected.map(|(name, defined, local)| (name.to_owned(), defined, local))
        );
    }

    #[test]
    fn finds_who_uses_a_symbol() {
        assert_eq!(users(MODULE, "shift"), ["table", "kernel"]);
    }
}
