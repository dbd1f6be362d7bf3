//! The parts of a function's signature, as they are written.

use crate::tokens::{Result, fill, flatten, inside, is, items, position, refuse, text};
use proc_macro::{Delimiter, Group, Spacing, TokenStream, TokenTree};

pub(crate) struct Function {
    /// The value of each `#[doc]`.
    pub(crate) docs: Vec<Vec<TokenTree>>,
    pub(crate) name: TokenTree,
    /// Its generic parameters other than lifetimes.
    pub(crate) generics: Vec<Vec<TokenTree>>,
    pub(crate) parameters: Vec<Parameter>,
    /// Empty if it returns nothing.
    pub(crate) result: Vec<TokenTree>,
}

pub(crate) struct Parameter {
    /// The insides of its `#[index]` and `#[each]`.
    pub(crate) marks: Vec<Vec<TokenTree>>,
    pub(crate) pattern: Vec<TokenTree>,
    pub(crate) ty: Vec<TokenTree>,
    /// Its first `#[cfg]`, or nothing.
    pub(crate) condition: Vec<TokenTree>,
    /// All of it but the marks.
    plain: Vec<TokenTree>,
}

/// Its tokens, and those inside its brackets.
type Attribute<'a> = (&'a [TokenTree], Vec<TokenTree>);

/// The attributes at the start, and what follows them.
fn attributes(mut tokens: &[TokenTree]) -> (Vec<Attribute<'_>>, &[TokenTree]) {
    let mut all = Vec::new();
    while let [hash, group, rest @ ..] = tokens
        && is(hash, "#")
        && let Some(inside) = inside(group, Delimiter::Bracket).filter(|it| !it.is_empty())
    {
        all.push((&tokens[..2], inside));
        tokens = rest;
    }
    (all, tokens)
}

impl Parameter {
    fn read(tokens: &[TokenTree]) -> Self {
        let (attributes, rest) = attributes(tokens);
        let (marks, others): (Vec<_>, Vec<_>) = (attributes.into_iter())
            .partition(|(_, inside)| is(&inside[0], "index") || is(&inside[0], "each"));
        let is_joined = |at: usize| {
            matches!(rest.get(at..at + 2), Some([TokenTree::Punct(one), two])
                if *one == ':' && one.spacing() == Spacing::Joint && is(two, ":"))
        };
        let is_colon =
            |at: &usize| is(&rest[*at], ":") && !is_joined(*at) && !(*at > 0 && is_joined(*at - 1));
        let colon = (0..rest.len()).find(is_colon).unwrap_or(rest.len());
        let others = others.iter();
        let condition = others.clone().find(|(_, inside)| is(&inside[0], "cfg"));
        Self {
            marks: Vec::from_iter(marks.into_iter().map(|(_, inside)| inside)),
            pattern: rest[..colon].to_vec(),
            ty: rest.get(colon + 1..).unwrap_or_default().to_vec(),
            condition: condition.map_or(Vec::new(), |(tokens, _)| tokens.to_vec()),
            plain: Vec::from_iter(others.flat_map(|it| it.0).chain(rest).cloned()),
        }
    }
}

impl Function {
    /// Also returns the item without the marks, which rustc does not know.
    pub(crate) fn read(item: TokenStream) -> (TokenStream, Result<Self>) {
        let mut tokens = flatten(item.clone());
        let Some((keyword, list)) = landmarks(&tokens) else {
            let help = "put it on a function with a body";
            return (item, refuse(&[], "`#[kernel]` marks a function", help));
        };
        let written = inside(&tokens[list], Delimiter::Parenthesis).unwrap_or_default();
        let parameters = Vec::from_iter(items(&written).into_iter().map(Parameter::read));
        let marks = parameters.iter().flat_map(|it| it.marks.iter().flatten());
        let sizes = Vec::from_iter(
            marks
                .flat_map(|it| inside(it, Delimiter::Parenthesis))
                .flatten(),
        );
        let plain = parameters.iter().map(|parameter| {
            // To be a size is a use, though rustc does not see it.
            let is_size = sizes.iter().any(|size| is(size, &text(&parameter.pattern)));
            let template = if is_size {
                "#[allow(unused_variables)] __0,"
            } else {
                "__0,"
            };
            fill(template, &[&parameter.plain])
        });
        let mut group = Group::new(Delimiter::Parenthesis, plain.collect());
        group.set_span(tokens[list].span());
        tokens[list] = group.into();

        let (attributes, _) = attributes(&tokens);
        let docs = attributes
            .iter()
            .filter_map(|(_, inside)| match &inside[..] {
                [doc, sign, value @ ..] if is(doc, "doc") && is(sign, "=") => Some(value.to_vec()),
                _ => None,
            });
        let generics = items(tokens.get(keyword + 3..list - 1).unwrap_or_default());
        let ending = &tokens[list + 1..tokens.len() - 1];
        let ending = &ending[..position(ending, "where").unwrap_or(ending.len())];
        let function = Self {
            docs: docs.collect(),
            name: tokens[keyword + 1].clone(),
            generics: (generics.into_iter().filter(|it| !is(&it[0], "'")))
                .map(<[_]>::to_vec)
                .collect(),
            parameters,
            result: ending.get(2..).unwrap_or_default().to_vec(),
        };
        let mut qualifiers = tokens[..keyword].chunks(1);
        let function = match qualifiers.find(|it| is(&it[0], "unsafe") || is(&it[0], "async")) {
            Some(word) => refuse(
                word,
                &format!("a kernel cannot be `{}`", word[0]),
                "its wrapper is a plain, safe function: remove this word",
            ),
            None => Ok(function),
        };
        (TokenStream::from_iter(tokens), function)
    }
}

/// The places of `fn` and of the list of parameters.
fn landmarks(tokens: &[TokenTree]) -> Option<(usize, usize)> {
    inside(tokens.last()?, Delimiter::Brace)?;
    let keyword = tokens.iter().position(|token| is(token, "fn"))?;
    let mut list = keyword + 2;
    if is(tokens.get(list)?, "<") {
        list += position(&tokens[list + 1..], ">")? + 2;
    }
    inside(tokens.get(list)?, Delimiter::Parenthesis).map(|_| (keyword, list))
}
