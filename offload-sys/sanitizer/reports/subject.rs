//! Turns addresses into the names and indices of the source.

use crate::memory::{Contents, Label};
use crate::owner::View;
use crate::site::Site;
use std::ops::Range;

/// The array or variable that a finding is about.
pub(super) struct Subject {
    pub(super) label: Label,
    bounds: Range<usize>,
    /// The size of what an index counts. With `None` it counts bytes.
    element: Option<usize>,
}

impl Subject {
    pub(super) fn new(label: Label, bounds: Range<usize>, element: usize) -> Self {
        let fits = |address: usize| (address.abs_diff(label.origin)).is_multiple_of(element);
        let element = (element > 0 && fits(bounds.start) && fits(bounds.end)).then_some(element);
        Self {
            label,
            bounds,
            element,
        }
    }

    /// Memory that is known only by its bounds and by what the site calls it.
    pub(super) fn of_variable(bounds: Range<usize>, site: &Site) -> Self {
        let label = Label {
            variable: site.pointer(),
            origin: bounds.start,
            ..Label::default()
        };
        Self::new(label, bounds, site.element)
    }

    pub(super) fn of_view(view: &View) -> Self {
        let label = Label {
            variable: Some(view.name.clone()),
            origin: view.range.start,
            ..Label::default()
        };
        Self::new(label, view.range.clone(), view.element)
    }

    /// The part of a block that is nearest to `address`.
    pub(super) fn of_block(
        contents: &Contents,
        address: usize,
        site: Option<&Site>,
        views: &[View],
    ) -> Self {
        let distance = |part: &&Range<usize>| address.abs_diff(address.clamp(part.start, part.end));
        let mut label = contents.label.clone();
        let part = contents.parts.iter().min_by_key(distance).cloned();
        let part = part.unwrap_or(label.origin..label.origin);
        let inside = address.clamp(part.start, part.end.saturating_sub(1).max(part.start));
        let view = views.iter().find(|view| view.range.contains(&inside));
        if let Some(view) = view.filter(|_| !contents.has_twin()) {
            return Self::of_view(view);
        }
        let passed_as = view.map(|view| view.name.clone());
        label.variable = label
            .variable
            .or(passed_as)
            .or(site.and_then(Site::pointer));
        let element = view
            .map(|view| view.element)
            .or(site.map(|site| site.element));
        Self::new(label, part, element.unwrap_or(0))
    }

    pub(super) fn name(&self) -> String {
        let name = self.label.variable.as_ref();
        name.map_or("device memory".to_owned(), |name| format!("`{name}`"))
    }

    fn index(&self, address: usize) -> isize {
        let offset = address.wrapping_sub(self.label.origin) as isize;
        offset.div_euclid(self.element.unwrap_or(1) as isize)
    }

    fn indices(&self, range: &Range<usize>) -> Range<isize> {
        self.index(range.start)..self.index(range.end.wrapping_sub(1)).saturating_add(1)
    }

    /// Whether it is one number or one struct.
    pub(super) fn is_single(&self) -> bool {
        let is_section = (self.label.section.as_ref()).is_some_and(|text| text.ends_with(']'));
        self.element == Some(self.bounds.len())
            && self.bounds.start == self.label.origin
            && !is_section
    }

    /// Whether a range cuts no element in two.
    pub(super) fn is_whole(&self, range: &Range<usize>) -> bool {
        let is_edge = |at: usize| {
            at.abs_diff(self.label.origin)
                .is_multiple_of(self.element.unwrap_or(1))
        };
        is_edge(range.start) && is_edge(range.end)
    }

    /// Such as `a[3]`, or "the elements 3..8 of `a`".
    pub(super) fn at(&self, range: &Range<usize>) -> String {
        let (Range { start, end }, name) = (self.indices(range), self.name());
        match (&self.label.variable, self.element) {
            _ if self.is_single() && (start, end) == (0, 1) => name,
            (_, None) if *range == self.bounds => name,
            (_, None) if range.len() == 1 => format!("byte {start} of {name}"),
            (_, None) => format!("the bytes {start}..{end} of {name}"),
            _ if end > start + 1 => format!("the elements {start}..{end} of {name}"),
            (Some(variable), _) if !variable.ends_with(']') => format!("`{variable}[{start}]`"),
            _ => format!("element {start} of {name}"),
        }
    }

    /// What a site touches at an address that is in bounds.
    pub(super) fn touched(&self, site: &Site, address: usize) -> String {
        let member = site.member().map(|member| format!("`{member}`"));
        member.unwrap_or_else(|| match site.size {
            // It is a copy, of any length.
            0 if self.element.is_none() => self.name(),
            _ => self.part_prefix(site).to_owned() + &self.at(&(address..address + 1)),
        })
    }

    /// What comes before an element that is a whole row.
    pub(super) fn part_prefix(&self, site: &Site) -> &'static str {
        match site.has(Site::IN_ROW) && self.element == Some(site.element) {
            true => "a part of ",
            false => "",
        }
    }

    /// Such as "the elements 0..100".
    pub(super) fn extent(&self) -> String {
        let unit = self.element.map_or("bytes", |_| "elements");
        let [start, end] = [self.bounds.start, self.bounds.end].map(|at| self.index(at));
        format!("the {unit} {start}..{end}")
    }

    /// What goes between a clause's parentheses.
    pub(super) fn section(&self) -> &str {
        let Label {
            section, variable, ..
        } = &self.label;
        section.as_deref().or(variable.as_deref()).unwrap_or("...")
    }

    /// The smallest section that also has `range`, if one can be spelt.
    pub(super) fn widened(&self, range: &Range<usize>) -> Option<String> {
        let variable = self
            .label
            .variable
            .as_ref()
            .filter(|_| self.element.is_some())?;
        let section = self.label.section.as_ref()?.strip_prefix(variable)?;
        let (old, new) = (self.indices(&self.bounds), self.indices(range));
        let (start, end) = (old.start.min(new.start), old.end.max(new.end));
        // An array that is mapped whole has no more, and further dimensions count otherwise.
        (start >= 0 && section.starts_with('[') && !section.contains("]["))
            .then(|| format!("{variable}[{start}:{}]", end - start))
    }

    /// Where it came from.
    pub(super) fn note(&self) -> Option<String> {
        let Label {
            place, direction, ..
        } = &self.label;
        let place = place.as_ref().filter(|place| place.is_known())?;
        Some(match *direction {
            "" => format!("{} was allocated at {place}", self.name()),
            _ => format!(
                "`map({direction}: {})` at {place} mapped it",
                self.section()
            ),
        })
    }
}
