//! Follows a struct until the code takes the one pointer of it that `flow` is asked about.

use super::calls::starts_arguments;
use super::flow::{Follower, Handle, Site, is_condition};
use super::libclang::Kind;
use super::view::target;
use std::ops::Range;

/// The struct that has the field at `depth` in the route, or a pointer to that.
#[derive(Clone, Copy)]
pub(super) struct Holder {
    pub depth: usize,
    pub is_pointer: bool,
}

/// Where the members that follow a holder lead.
pub(super) enum Selection<'u> {
    OtherField,
    /// To a method, or to something else that is not known.
    Unknown,
    /// The expression at this span is that.
    Found(Range<usize>, Handle<'u>),
}

impl<'u> Follower<'_, 'u> {
    /// Widens the expression at `span` over the members that are taken of it.
    pub(super) fn select(
        &self,
        site: Site,
        mut span: Range<usize>,
        mut holder: Holder,
    ) -> Selection<'u> {
        let tokens = &site.body.tokens;
        loop {
            let (before, after) = (tokens.before(span.start), tokens.at(span.end));
            let is_prefix = tokens.is_attached(span.start);
            let (left, is_pointer) = (span.start - 1..span.end, holder.is_pointer);
            (span, holder.is_pointer) = match (is_pointer, before, after) {
                (true, _, "->") | (false, _, ".") => {
                    let (field, name) = (self.route[holder.depth], tokens.at(span.end + 1));
                    let span = span.start..span.end + 2;
                    holder.depth += 1;
                    if tokens.at(span.end) == "(" {
                        return Selection::Unknown;
                    } else if field.name() != name {
                        return Selection::OtherField;
                    } else if holder.depth == self.route.len() {
                        return Selection::Found(span, Handle::Pointer(field.ty().inner()));
                    }
                    (span, field.ty().is(Kind::Pointer))
                }
                (true, _, "[") => (span.start..tokens.skip(span.end), false),
                (_, "(", ")")
                    if !starts_arguments(tokens, span.start - 1)
                        && !is_keyword_call(tokens.before(span.start - 1)) =>
                {
                    (span.start - 1..span.end + 1, is_pointer)
                }
                (true, "*", _) if is_prefix || tokens.before(span.start - 1) == "(" => {
                    (left, false)
                }
                (false, "&", _) if is_prefix => (left, true),
                _ => return Selection::Found(span, Handle::Holder(holder)),
            };
        }
    }

    /// Whether the type that is written as `text` is the holder's struct, or a pointer to that.
    pub(super) fn names_holder(&self, text: &str, holder: Holder) -> bool {
        let own = self.route[holder.depth]
            .parent()
            .map(|it| it.ty().canonical().declaration());
        let is_own = |word: &str| {
            let named = self
                .globals
                .ty(word)
                .map(|ty| target(ty).canonical().declaration());
            own.is_some_and(|own| {
                own.name() == word || named.is_some_and(|it| it.identity() == own.identity())
            })
        };
        let outer = text.split('<').next().unwrap_or_default();
        outer
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(is_own)
    }

    /// Whether the use of the holder at `span`, of which no member is taken, is known.
    pub(super) fn is_harmless_holder(
        &mut self,
        site: Site,
        span: Range<usize>,
        holder: Holder,
        whole: Site,
    ) -> bool {
        let (tokens, handle) = (&site.body.tokens, Handle::Holder(holder));
        let is_test = |word| ["!", "==", "!=", "&&", "||"].contains(&word);
        match (tokens.before(span.start), tokens.at(span.end)) {
            ("(", ")") if is_keyword_call(tokens.before(span.start - 1)) => true,
            (before, after)
                if holder.is_pointer
                    && (is_test(before) || is_test(after) || is_condition(tokens, span.end)) =>
            {
                true
            }
            ("sizeof", _) => true,
            (")", ";") if tokens.before(span.start - 1) == "void" => true,
            ("=", ";" | ",") => self.is_kept_locally(whole, span.start - 2, handle),
            ("(" | ",", ")" | ",") => self.is_passed_on(site, span.start, handle, whole),
            _ => false,
        }
    }
}

fn is_keyword_call(word: &str) -> bool {
    matches!(word, "if" | "while" | "sizeof")
}
