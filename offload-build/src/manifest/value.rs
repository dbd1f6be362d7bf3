//! A value in the manifest that knows its place, so that each error can show it.

use offload_toolchain::{Diagnostic, Result, nearest};
use std::ops::Range;
use std::path::Path;
use toml::de::DeValue;

pub(super) struct Document<'a> {
    pub(super) text: &'a str,
    pub(super) package: &'a Path,
}

#[derive(Clone)]
pub(super) struct Value<'a> {
    pub(super) document: &'a Document<'a>,
    /// The key that it, or the list that holds it, is under.
    pub(super) key: &'a str,
    key_span: Range<usize>,
    pub(super) value: &'a DeValue<'a>,
    span: Range<usize>,
}

impl<'a> Value<'a> {
    pub(super) fn root(
        document: &'a Document<'a>,
        value: &'a DeValue<'a>,
        span: Range<usize>,
    ) -> Self {
        Self {
            document,
            key: "",
            key_span: span.clone(),
            value,
            span,
        }
    }

    pub(super) fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.locate(Diagnostic::new(message))
    }

    /// Adds the line that holds this value, and marks it.
    pub(super) fn locate(&self, error: Diagnostic) -> Diagnostic {
        let (before, after) = self.document.text.split_at(self.span.start);
        let start_of_line = before.rsplit('\n').next().unwrap_or_default();
        let rest_of_line = after.lines().next().unwrap_or_default();
        let (line, column) = (
            before.matches('\n').count() + 1,
            start_of_line.chars().count(),
        );
        let marked = rest_of_line
            .get(..self.span.len())
            .unwrap_or(rest_of_line)
            .chars()
            .count()
            .max(1);
        error.note(format!(
            "Cargo.toml:{line}:{}\n| {start_of_line}{rest_of_line}\n| {}{}",
            column + 1,
            " ".repeat(column),
            "^".repeat(marked)
        ))
    }

    pub(super) fn unknown_key(&self, known: &[&str]) -> Diagnostic {
        let error = Self {
            span: self.key_span.clone(),
            ..self.clone()
        }
        .error(format!("unknown key `{}`", self.key));
        error.help(match nearest(self.key, known.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("the keys here are `{}`", known.join("`, `")),
        })
    }

    /// `example` is a value of the right type.
    pub(super) fn wrong_type(&self, expected: &str, example: &str) -> Diagnostic {
        let found = self.value.type_str();
        let article = if found.starts_with(['a', 'i']) {
            "an"
        } else {
            "a"
        };
        self.error(format!(
            "`{}` needs {expected}, not {article} {found}",
            self.key
        ))
        .help(format!("write it like {example}"))
    }

    /// A table's entries, in the order of the file.
    pub(super) fn entries(&self) -> Result<Vec<Self>> {
        let table = self.value.as_table().ok_or_else(|| {
            self.wrong_type("a table", &format!("{} = {{ name = \"value\" }}", self.key))
        })?;
        let entries = table.iter().map(|(key, value)| Self {
            key: key.get_ref(),
            key_span: key.span(),
            value: value.get_ref(),
            span: value.span(),
            ..*self
        });
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|entry| entry.key_span.start);
        Ok(entries)
    }

    pub(super) fn items(&self) -> Result<Vec<Self>> {
        let example = || {
            format!(
                "{} = [{:?}]",
                self.key,
                self.value.as_str().unwrap_or("...")
            )
        };
        let array = self
            .value
            .as_array()
            .ok_or_else(|| self.wrong_type("a list", &example()))?;
        Ok(array
            .iter()
            .map(|item| Self {
                value: item.get_ref(),
                span: item.span(),
                ..self.clone()
            })
            .collect())
    }

    pub(super) fn string(&self) -> Result<&'a str> {
        let as_typed = &self.document.text[self.span.clone()];
        let example = || {
            format!(
                "{:?}",
                if self.value.is_array() || self.value.is_table() {
                    "..."
                } else {
                    as_typed
                }
            )
        };
        self.value
            .as_str()
            .ok_or_else(|| self.wrong_type("a string", &example()))
    }

    pub(super) fn strings(&self) -> Result<Vec<&'a str>> {
        self.items()?.iter().map(Self::string).collect()
    }

    pub(super) fn boolean(&self) -> Result<bool> {
        self.value
            .as_bool()
            .ok_or_else(|| self.wrong_type("true or false", &format!("{} = true", self.key)))
    }

    /// A string, or a whole number in decimal.
    pub(super) fn string_or_number(&self) -> Result<String> {
        let number = self
            .value
            .as_integer()
            .and_then(|number| i64::from_str_radix(number.as_str(), number.radix()).ok());
        number.map_or_else(
            || self.string().map(String::from),
            |number| Ok(number.to_string()),
        )
    }
}
