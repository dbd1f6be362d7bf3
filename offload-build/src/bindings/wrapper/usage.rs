//! What a function does with one of its pointers.

use super::body::{Body, Clause, Directive};
use super::expression::{Reading, Scope};
use super::tokens::Tokens;
use super::value::{Integer, Value};
use std::ops::Range;

/// A run of elements.
#[derive(Clone)]
pub(super) struct Section {
    pub start: Value,
    pub length: Value,
}

impl Section {
    pub(super) fn first(length: Value) -> Self {
        Self {
            start: Value::constant(0, Integer::INT),
            length,
        }
    }

    pub(super) fn single() -> Self {
        Self::first(Value::constant(1, Integer::INT))
    }
}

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
        match &*self.clause.name {
            "map" => !["to", "alloc", "release", "delete"]
                .iter()
                .any(|kind| self.clause.has(kind)),
            name => name != "to",
        }
    }

    /// Whether it would write through a `const` pointer. A plain `tofrom` is taken as `to`.
    pub(super) fn must_write(&self) -> bool {
        self.copies_back() && (self.clause.has("from") || !self.is_plain_map())
    }

    pub(super) fn section(&self, body: &Body, scope: Scope) -> Reading<Section> {
        Section::read(&body.tokens, self.tokens.start, self.name, scope)
    }
}

/// Whether `item` is the name at `at`, or a part of what that points to, with any parentheses.
fn is_based_on(tokens: &Tokens, item: &Range<usize>, at: usize) -> bool {
    let next = tokens.past(at + 1, &[")"]);
    tokens.past(item.start, &["(", "*"]) == at
        && (next >= item.end || matches!(tokens.at(next), "[" | "->" | "."))
}

/// The length of each section of `name` that a reduction copies, where a wrapper can compute it.
pub(super) fn reductions(body: &Body, name: &str, scope: Scope) -> Vec<Option<Value>> {
    let tokens = &body.tokens;
    let length = |item: Range<usize>| {
        let at = tokens.past(item.start, &["(", "*"]);
        let section = || Section::read(tokens, item.start, at, scope).ok();
        (tokens.at(at) == name).then(|| section().map(|section| section.length))
    };
    body.reduced().into_iter().filter_map(length).collect()
}

impl Section {
    /// What the item at `start` covers of the pointer at `name`.
    fn read(tokens: &Tokens, start: usize, name: usize, scope: Scope) -> Reading<Self> {
        scope.check_unchanged(tokens.at(name), name)?;
        let open = tokens.past(name + 1, &[")"]);
        // In `(*rows)[0:n]` the section is of one row.
        let is_dereferenced = tokens.past(start, &["("]) < name && open > name + 1;
        if tokens.at(open) != "[" || is_dereferenced {
            return Ok(Section::single());
        }
        let inside = open + 1..tokens.skip(open) - 1;
        let Some(colon) = tokens.colon(inside.clone()) else {
            return Ok(Section {
                start: scope.read(tokens, inside)?,
                ..Section::single()
            });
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
}

#[derive(Default)]
pub(super) struct Usage<'b> {
    pub items: Vec<Item<'b>>,
    /// A directive that maps it through an expression, such as `(a + n)[0:k]`.
    pub unreadable: Option<&'b Directive>,
    /// The host reads or writes through it, or hands it on.
    pub on_host: bool,
    /// Its data may be mapped, here or in a function that it is handed to.
    pub reaches_device: bool,
    /// The host follows it to count a region's iterations or threads.
    pub sizes_launch: bool,
    /// A clause says that it is a device address already.
    pub is_device_address: bool,
}

impl<'b> Usage<'b> {
    /// `is_reference` says that the bare name means the data, not its address.
    pub(super) fn of(body: &'b Body, name: &str, is_reference: bool) -> Self {
        let tokens = &body.tokens;
        let mut usage = Self {
            on_host: is_reference,
            reaches_device: is_reference,
            ..Self::default()
        };
        let mut is_translated = false;
        for at in body.mentions(name) {
            if body.is_in_region(at) {
                usage.sizes_launch |= body.sizes_launch(at);
                usage.reaches_device = true;
                continue;
            }
            let Some((directive, clause)) = body.clause_at(at) else {
                let is_element = tokens.at(at + 1) == "[" && tokens.before(at) != "&";
                usage.on_host = true;
                usage.reaches_device |= !is_element;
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
                ("is_device_ptr" | "has_device_addr", Some(_)) => usage.is_device_address = true,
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
                    usage.on_host |= !item.is_plain_map() && clause.name != "reduction";
                    usage.reaches_device = true;
                    usage.items.push(item);
                }
                ("map" | "to" | "from", None) if !is_index => {
                    usage.unreadable.get_or_insert(directive);
                    (usage.on_host, usage.reaches_device) = (true, true);
                }
                _ => (usage.on_host, usage.reaches_device) = (true, true),
            }
        }
        usage.on_host |= usage.sizes_launch;
        usage.is_device_address &= !is_translated;
        usage
    }

    /// Whether everything that the device writes ends up on the host, so that it may write there.
    pub(super) fn keeps_all_writes(&self, body: &Body) -> bool {
        let text = |item: &Item| body.tokens.text(item.tokens.clone()).replace("[:", "[0:");
        self.items.iter().all(|item| {
            let mut keepers = self
                .items
                .iter()
                .filter(|outer| outer.copies_back() && text(outer) == text(item));
            item.copies_back()
                || keepers.any(|outer| outer.directive.statement.contains(&item.name))
        })
    }

    /// A `target enter data` that nothing undoes.
    pub(super) fn unmatched_entry(&self) -> Option<&'b Directive> {
        let last = |word| {
            self.items
                .iter()
                .rfind(|item| item.directive.word(1) == word)
        };
        let entry = last("enter")?;
        last("exit")
            .is_none_or(|exit| exit.name < entry.name)
            .then_some(entry.directive)
    }
}
