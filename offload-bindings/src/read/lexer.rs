//! C as a list of tokens. It only has to read what clang prints, and the text of marks.

use std::ops::Range;

/// Ends an OpenMP directive, which starts with `#`.
pub(super) const END_OF_DIRECTIVE: &str = "\n";

const OPERATORS: [&str; 22] = [
    "<<=", ">>=", "->", "::", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=",
    "-=", "*=", "/=", "%=", "&=", "|=", "^=",
];

/// Whether a token is an identifier or a keyword.
pub(super) fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| is_word_character(c) && !c.is_ascii_digit())
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$') || !c.is_ascii()
}

pub(super) struct Tokens {
    text: String,
    spans: Vec<Range<usize>>,
    /// For each token, the bracket that it is inside or closes, and the position after its group.
    groups: Vec<(Option<usize>, usize)>,
}

impl Tokens {
    /// Splits `text`. Pragmas other than OpenMP's are dropped.
    pub(super) fn new(text: &str) -> Self {
        let (mut spans, mut at, mut in_directive) = (Vec::new(), 0, false);
        while let Some(first) = text[at..].chars().next() {
            let rest = &text[at..];
            let until = |end: Option<usize>| end.unwrap_or(rest.len());
            let (length, keep) = match first {
                '#' if rest.starts_with("#pragma omp ") => {
                    in_directive = true;
                    spans.push(at..at + 1);
                    ("#pragma omp ".len(), false)
                }
                '#' => (until(rest.find('\n')), false),
                '\n' => (1, std::mem::take(&mut in_directive)),
                ' ' | '\t' | '\r' => (1, false),
                '"' | '\'' => (literal_length(rest), true),
                _ if is_word_character(first) => {
                    let goes_on = |c| is_word_character(c) || (c == '.' && first.is_ascii_digit());
                    (until(rest.find(|c| !goes_on(c))), true)
                }
                _ => (
                    OPERATORS
                        .iter()
                        .find(|op| rest.starts_with(**op))
                        .map_or(1, |op| op.len()),
                    true,
                ),
            };
            if keep {
                spans.push(at..at + length);
            }
            at += length;
        }
        let (mut groups, mut open) = (Vec::with_capacity(spans.len()), Vec::new());
        for (index, span) in spans.iter().enumerate() {
            groups.push((open.last().copied(), index + 1));
            match text.as_bytes()[span.start] {
                b'(' | b'[' | b'{' => {
                    groups[index].1 = spans.len();
                    open.push(index);
                }
                b')' | b']' | b'}' => groups[open.pop().unwrap_or(index)].1 = index + 1,
                _ => {}
            }
        }
        Self {
            text: text.to_owned(),
            spans,
            groups,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.spans.len()
    }

    /// The token at `index`, which is empty past either end.
    pub(super) fn at(&self, index: usize) -> &str {
        self.spans
            .get(index)
            .map_or("", |span| &self.text[span.clone()])
    }

    pub(super) fn before(&self, index: usize) -> &str {
        self.at(index.wrapping_sub(1))
    }

    /// Whether no space comes before a token. Clang puts spaces around binary operators only.
    pub(super) fn is_attached(&self, index: usize) -> bool {
        let neighbours = self
            .spans
            .get(index.wrapping_sub(1))
            .zip(self.spans.get(index));
        neighbours.is_some_and(|(left, right)| left.end == right.start)
    }

    /// The text of a run of tokens.
    pub(super) fn text(&self, range: Range<usize>) -> &str {
        match self.spans.get(range) {
            Some([first, .., last]) => &self.text[first.start..last.end],
            Some([only]) => &self.text[only.clone()],
            _ => "",
        }
    }

    /// The position after the token at `index`, or after the group that it opens.
    pub(super) fn skip(&self, index: usize) -> usize {
        self.groups.get(index).map_or(index + 1, |group| group.1)
    }

    /// The positions between the bracket at `open` and its partner.
    pub(super) fn inside(&self, open: usize) -> Range<usize> {
        open + 1..self.skip(open) - 1
    }

    /// The positions in `range` that are in no brackets.
    pub(super) fn top_level(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |at| Some(self.skip(*at)))
            .take_while(move |at| *at < range.end)
    }

    /// The first of `wanted` at or after `from` that is in no brackets.
    pub(super) fn find(&self, from: usize, wanted: &[&str]) -> usize {
        self.top_level(from..self.len())
            .find(|at| wanted.contains(&self.at(*at)))
            .unwrap_or(self.len())
    }

    /// The bracket that `index` is inside, or closes.
    pub(super) fn opener(&self, index: usize) -> Option<usize> {
        self.groups.get(index)?.0
    }

    /// The token before `index`, or the start of the group that ends there.
    pub(super) fn skip_back(&self, index: usize) -> usize {
        match self.before(index) {
            ")" | "]" | "}" => self.opener(index - 1).unwrap_or(index - 1),
            _ => index - 1,
        }
    }

    pub(super) fn has(&self, range: Range<usize>, wanted: &[&str]) -> bool {
        range.into_iter().any(|at| wanted.contains(&self.at(at)))
    }

    /// The position of the first token from `index` on that is none of `skipped`.
    pub(super) fn past(&self, index: usize, skipped: &[&str]) -> usize {
        index
            + (index..)
                .take_while(|at| skipped.contains(&self.at(*at)))
                .count()
    }

    /// The items of a list with commas.
    pub(super) fn list(&self, range: Range<usize>) -> Vec<Range<usize>> {
        self.split(range, ",")
    }

    /// The parts of `range` between each `separator` that is in no brackets.
    pub(super) fn split(&self, range: Range<usize>, separator: &str) -> Vec<Range<usize>> {
        let commas = self
            .top_level(range.clone())
            .filter(|at| self.at(*at) == separator);
        let mut start = range.start;
        commas
            .chain([range.end])
            .map(|end| std::mem::replace(&mut start, end + 1)..end)
            .filter(|item| !item.is_empty())
            .collect()
    }

    /// The first colon in `range` that is not part of a conditional expression.
    pub(super) fn colon(&self, range: Range<usize>) -> Option<usize> {
        let mut conditionals = 0;
        self.top_level(range).find(|at| {
            match self.at(*at) {
                "?" => conditionals += 1,
                ":" => conditionals -= 1,
                _ => {}
            }
            conditionals < 0
        })
    }
}

fn literal_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 1;
    while at < bytes.len() && bytes[at] != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    bytes.len().min(at + 1)
}
