//! What a function does with one of its pointers.

use super::body::Body;
use super::directive::{Clause, Directive};
use super::expression::{Reading, Scope};
use super::lexer::Tokens;
use crate::model::{Bound, Section, Uses};
use std::collections::HashMap;
use std::ops::Range;

/// An item of a clause that maps or moves the pointer's data.
pub(super) struct Item<'b> {
    pub directive: &'b Directive,
    clause: &'b Clause,
    tokens: Range<usize>,
    /// The position of the pointer's name.
    name: usize,
}

impl Item<'_> {
    fn is_plain_map(&self) -> bool {
        self.clause.name == "map" && !self.clause.has("always")
    }

    /// Whether the host's data is overwritten at the end.
    fn copies_back(&self) -> bool {
        copies_back(self.clause)
    }

    /// Whether it would write through a `const` pointer. A plain `tofrom` is taken as `to`.
    fn must_write(&self) -> bool {
        self.copies_back() && (self.clause.has("from") || !self.is_plain_map())
    }

    pub(super) fn text<'t>(&self, body: &'t Body) -> &'t str {
        body.tokens.text(self.tokens.clone())
    }

    pub(super) fn section(&self, body: &Body, scope: Scope) -> Reading<Section> {
        section(&body.tokens, self.tokens.start, self.name, scope)
    }

    /// For an update of several rows, the length of the section in each later pair of brackets.
    pub(super) fn updated_columns(&self, body: &Body, scope: Scope) -> Vec<Option<Bound>> {
        let tokens = &body.tokens;
        let first = tokens.past(self.name + 1, &[")"]);
        let opens = std::iter::successors(Some(first), |open| Some(tokens.skip(*open)));
        let length = |open: usize| {
            let inside = tokens.inside(open);
            let colon = tokens.colon(inside.clone())?;
            scope.read(tokens, colon + 1..inside.end).ok()
        };
        let lengths = opens.take_while(|open| tokens.at(*open) == "[").skip(1);
        let is_update = self.directive.word(1) == "update";
        lengths.filter(|_| is_update).map(length).collect()
    }
}

pub(super) fn copies_back(clause: &Clause) -> bool {
    match &*clause.name {
        "map" => !["to", "alloc", "release", "delete"]
            .iter()
            .any(|kind| clause.has(kind)),
        name => name != "to",
    }
}

/// Whether `item` is the name at `at`, or a part of what that points to, with any parentheses.
pub(super) fn is_based_on(tokens: &Tokens, item: &Range<usize>, at: usize) -> bool {
    let next = tokens.past(at + 1, &[")"]);
    tokens.past(item.start, &["(", "*"]) == at
        && (next >= item.end || matches!(tokens.at(next), "[" | "->" | "."))
}

/// The length of each section of `name` that a reduction copies, in regions too.
pub(super) fn reductions(body: &Body, name: &str, scope: Scope) -> Vec<Option<Bound>> {
    let (tokens, mut reductions) = (&body.tokens, Vec::new());
    for &at in body.mentions(name) {
        let clause = body
            .any_clause_at(at)
            .filter(|(_, c)| c.name.ends_with("reduction"));
        let Some((_, clause)) = clause else {
            continue;
        };
        let mut items = tokens.list(clause.arguments.clone()).into_iter();
        let Some(item) = items.find(|item| tokens.past(item.start, &["(", "*"]) == at) else {
            continue;
        };
        let length = section(tokens, item.start, at, scope)
            .ok()
            .map(|it| it.length);
        if !reductions.contains(&length) {
            reductions.push(length);
        }
    }
    reductions
}

/// What the item at `start` covers of the pointer at `name`.
fn section(tokens: &Tokens, start: usize, name: usize, scope: Scope) -> Reading<Section> {
    scope.check_unchanged(tokens.at(name), name)?;
    let open = tokens.past(name + 1, &[")"]);
    // In `(*rows)[0:n]` the section is of one row.
    let is_dereferenced = tokens.past(start, &["("]) < name && open > name + 1;
    if tokens.at(open) != "[" || is_dereferenced {
        return Ok(Section::first(Bound::int(1)));
    }
    let inside = tokens.inside(open);
    let Some(colon) = tokens.colon(inside.clone()) else {
        let (start, length) = (scope.read(tokens, inside)?, Bound::int(1));
        return Ok(Section { start, length });
    };
    if colon + 1 == inside.end {
        return Err("the section has no length".to_owned());
    }
    let mut section = Section::first(scope.read(tokens, colon + 1..inside.end)?);
    if colon > inside.start {
        section.start = scope.read(tokens, inside.start..colon)?;
    }
    Ok(section)
}

#[derive(Default)]
pub(super) struct Usage<'b> {
    pub items: Vec<Item<'b>>,
    /// The items of `has_device_addr` that are sections.
    pub on_device: Vec<Item<'b>>,
    /// A directive that maps it through an expression, such as `(a + n)[0:k]`.
    pub unreadable: Option<&'b Directive>,
    pub uses: Uses,
}

impl<'b> Usage<'b> {
    /// `is_reference` says that the bare name means the data, not its address.
    pub(super) fn of(body: &'b Body, name: &str, is_reference: bool) -> Self {
        let tokens = &body.tokens;
        let (mut usage, mut uses) = (Self::default(), Uses::default());
        (uses.on_host, uses.reaches_device) = (is_reference, is_reference);
        let mut is_translated = false;
        for &at in body.mentions(name) {
            if body.is_in_region(at) {
                uses.sizes_launch |= body.sizes_launch(at);
                uses.reaches_device = true;
                continue;
            }
            let Some((directive, clause)) = body.clause_at(at) else {
                let is_element = tokens.at(at + 1) == "[" && tokens.before(at) != "&";
                uses.on_host = true;
                uses.reaches_device |= !is_element;
                continue;
            };
            let mut items = tokens.list(clause.arguments.clone()).into_iter();
            let whole = items.find(|item| item.contains(&at)).unwrap_or(at..at + 1);
            let item = Some(whole.clone()).filter(|item| is_based_on(tokens, item, at));
            let is_bare = whole
                .clone()
                .all(|other| other == at || matches!(tokens.at(other), "(" | ")"));
            let is_index =
                (whole.start..at).any(|open| tokens.at(open) == "[" && tokens.skip(open) > at);
            match (&*clause.name, item) {
                ("is_device_ptr" | "has_device_addr", Some(tokens)) => {
                    uses.is_device_address = true;
                    let name = at;
                    (usage.on_device).extend((!is_bare).then_some(Item {
                        directive,
                        clause,
                        tokens,
                        name,
                    }));
                }
                ("use_device_ptr" | "use_device_addr", Some(_)) => is_translated = true,
                ("depend" | "shared" | "aligned" | "nontemporal" | "affinity", Some(_)) => {}
                ("map" | "to" | "from" | "reduction" | "in_reduction", Some(tokens))
                    if directive.is_target() && (!is_bare || is_reference) =>
                {
                    let item = Item {
                        directive,
                        clause,
                        tokens,
                        name: at,
                    };
                    uses.on_host |= !item.is_plain_map() && clause.name != "reduction";
                    uses.reaches_device = true;
                    usage.items.push(item);
                }
                ("map" | "to" | "from", None) if !is_index => {
                    usage.unreadable.get_or_insert(directive);
                    (uses.on_host, uses.reaches_device) = (true, true);
                }
                _ => (uses.on_host, uses.reaches_device) = (true, true),
            }
        }
        uses.on_host |= uses.sizes_launch;
        uses.is_device_address &= !is_translated;
        uses.discards_writes = !usage.keeps_all_writes(body);
        let quote = |item: &Item| body.quote(item.directive);
        uses.mapped_by = usage.items.first().map(quote);
        uses.overwritten_by = usage.items.iter().find(|item| item.must_write()).map(quote);
        uses.left_mapped_by = usage.unmatched_entry().map(quote);
        Self { uses, ..usage }
    }

    /// Whether everything that the device writes ends up on the host, so that it may write there.
    fn keeps_all_writes(&self, body: &Body) -> bool {
        // How far each section is inside a construct that copies it back.
        let mut kept_until = HashMap::new();
        let text = |item: &Item| item.text(body).replace("[:", "[0:");
        self.items.iter().all(|item| {
            let end = kept_until.entry(text(item)).or_insert(0..0);
            if item.copies_back() && !end.contains(&item.name) {
                *end = item.directive.statement.clone();
            }
            item.copies_back() || end.contains(&item.name)
        })
    }

    /// The mentions of `name` that are in no construct with a section of it.
    pub(super) fn uncovered(&self, body: &Body, name: &str) -> Vec<usize> {
        let mut items = self.items.iter().chain(&self.on_device).peekable();
        let (mut mentions, mut covered_until) = (body.mentions(name).to_vec(), 0);
        mentions.retain(|at| {
            while let Some(item) = items.next_if(|item| item.directive.line.start < *at) {
                covered_until = item.directive.statement.end.max(covered_until);
            }
            *at >= covered_until
        });
        mentions
    }

    /// A `target enter data` that nothing undoes.
    fn unmatched_entry(&self) -> Option<&Item<'b>> {
        let last = |word| self.items.iter().rfind(|i| i.directive.word(1) == word);
        last("enter").filter(|entry| last("exit").is_none_or(|exit| exit.name < entry.name))
    }
}
