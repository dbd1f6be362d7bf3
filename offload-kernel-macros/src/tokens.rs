//! Reading and writing tokens.

use proc_macro::{Delimiter, Group, Literal, Span, TokenStream, TokenTree};

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub(crate) struct Error {
    spans: [Span; 2],
    message: String,
}

/// An error that underlines `tokens`, or else the attribute.
pub(crate) fn refuse<T>(tokens: &[TokenTree], problem: &str, help: &str) -> Result<T> {
    let ends = [tokens.first(), tokens.last()];
    Err(Error {
        spans: ends.map(|token| token.map_or_else(Span::call_site, TokenTree::span)),
        message: format!("{problem}\nhelp: {help}"),
    })
}

impl Error {
    pub(crate) fn into_tokens(self) -> TokenStream {
        let call = format!(
            "::core::compile_error! {{ {} }}",
            Literal::string(&self.message)
        );
        let place = |mut token: TokenTree| {
            token.set_span(self.spans[usize::from(matches!(token, TokenTree::Group(_)))]);
            token
        };
        fill(&call, &[]).into_iter().map(place).collect()
    }
}

/// The code in `template`, with a part in place of each `__0`, `__1` and so on. A part keeps its
/// place in the user's file, for rustc's errors.
pub(crate) fn fill(template: &str, parts: &[&[TokenTree]]) -> TokenStream {
    fn replace(code: TokenStream, parts: &[&[TokenTree]]) -> TokenStream {
        let number = |name: String| name.strip_prefix("__")?.parse::<usize>().ok();
        let one = |token: TokenTree| match &token {
            TokenTree::Group(group) => {
                vec![Group::new(group.delimiter(), replace(group.stream(), parts)).into()]
            }
            TokenTree::Ident(name) if let Some(number) = number(name.to_string()) => {
                parts[number].to_vec()
            }
            _ => vec![token],
        };
        code.into_iter().flat_map(one).collect()
    }
    replace(template.parse().expect("the template is Rust"), parts)
}

/// The tokens of a stream, without the invisible groups that `macro_rules!` puts around its parts.
pub(crate) fn flatten(stream: TokenStream) -> Vec<TokenTree> {
    let open = |token| inside(&token, Delimiter::None).unwrap_or_else(|| vec![token]);
    stream.into_iter().flat_map(open).collect()
}

/// What a group of this kind holds.
pub(crate) fn inside(token: &TokenTree, delimiter: Delimiter) -> Option<Vec<TokenTree>> {
    match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(flatten(group.stream())),
        _ => None,
    }
}

/// Whether it is this word or this sign.
pub(crate) fn is(token: &TokenTree, spelling: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == spelling
}

pub(crate) fn text(tokens: &[TokenTree]) -> String {
    TokenStream::from_iter(tokens.iter().cloned()).to_string()
}

/// The place of the first `sign` that no `<` and `>` enclose.
pub(crate) fn position(tokens: &[TokenTree], sign: &str) -> Option<usize> {
    let mut depth = 0;
    (0..tokens.len()).find(|&at| {
        let (token, is_arrow) = (&tokens[at], at > 0 && is(&tokens[at - 1], "-"));
        let is_found = depth == 0 && is(token, sign) && !is_arrow;
        depth += i32::from(is(token, "<")) - i32::from(is(token, ">") && !is_arrow);
        is_found
    })
}

/// The items of a list with commas.
pub(crate) fn items(mut tokens: &[TokenTree]) -> Vec<&[TokenTree]> {
    let mut items = Vec::new();
    while !tokens.is_empty() {
        let end = position(tokens, ",").unwrap_or(tokens.len());
        items.push(&tokens[..end]);
        tokens = tokens.get(end + 1..).unwrap_or_default();
    }
    items
}
