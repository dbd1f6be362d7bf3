//! The words for findings about a kernel's accesses.

use super::subject::Subject;
use super::{Finding, Kind, Place};
use crate::access::Run;
use crate::launch::Launch;
use crate::memory::{self, Block, Contents, Flaw};
use crate::owner::View;
use crate::races::{Conflict, ThreadId};
use crate::site::Site;
use std::ops::Range;
use std::sync::Arc;

/// What an access has left, or has reached.
pub(crate) enum Trespass {
    Block(Arc<Block>),
    View(View),
    /// A local or a static variable. The range is empty if its size is unknown.
    Variable(Range<usize>),
    /// A string literal, or a `const` variable.
    Constant,
    Host,
}

impl Run {
    pub(crate) fn has_reported(&self, kind: Kind) -> bool {
        self.reported & 1 << kind as u8 != 0
    }

    /// Whether this is its first finding of a kind in this kernel.
    fn is_news(&mut self, kind: Kind) -> bool {
        let is_news = !self.has_reported(kind);
        self.reported |= 1 << kind as u8;
        is_news
    }
}

impl Launch {
    pub(super) fn views(&self) -> Vec<View> {
        self.owner().map_or(Vec::new(), |owner| owner.views())
    }

    /// A finding at a site, or with `None`, at the construct or routine that the host is in.
    pub(super) fn finding(
        &self,
        kind: Kind,
        site: Option<(&Site, Option<&Site>)>,
        subject: Option<&Subject>,
        [message, help]: [String; 2],
    ) -> Finding {
        let host = self.host_place().map(Arc::unwrap_or_clone);
        let own = site.map(|(site, _)| site.place());
        let caller = site.and_then(|(_, caller)| caller).map(Site::place);
        let mapping = subject.and_then(|it| it.label.place.as_deref()).cloned();
        let places = [&caller, &own, &host, &mapping].map(Option::as_ref);
        let places = || places.into_iter().flatten();
        let place = places().find(|place| place.is_known()).or(places().next());
        let mut finding = Finding {
            kind,
            place: place.cloned().unwrap_or_default(),
            other_place: None,
            message,
            notes: Vec::new(),
            help,
            functions: places().map(|place| place.function.clone()).collect(),
        };
        if let (Some(own), Some(_)) = (&own, &caller) {
            (finding.notes).push(format!("inside `{}`, at {own}", own.function));
        }
        match host.filter(Place::is_known) {
            Some(host) if site.is_some() && kind != Kind::LostWrite => {
                (finding.notes).push(format!("in the region at {host}, in `{}`", host.function));
            }
            _ if finding.place.is_known() => {}
            _ => (finding.notes).push("compile imported code with `-g` to see its lines".into()),
        }
        finding.notes.extend(subject.and_then(Subject::note));
        finding
    }

    fn finding_of_run(
        &self,
        kind: Kind,
        index: usize,
        subject: Option<&Subject>,
        texts: [String; 2],
    ) -> Finding {
        let run = &self.kernel.runs[index];
        self.finding(kind, Some((run.site, run.caller)), subject, texts)
    }

    /// Returns whether the user has allowed it.
    pub(crate) fn report_trespass(
        &mut self,
        index: usize,
        access: &Range<usize>,
        root: usize,
        trespass: Trespass,
    ) -> bool {
        let (site, views) = (self.kernel.runs[index].site, self.views());
        let verb = site.verb();
        let block = match &trespass {
            Trespass::Block(block) => Some(Arc::clone(block)),
            Trespass::Host => memory::with_origin(root),
            // The view of a slice is its mapping, about which there is more to say.
            Trespass::View(view) => {
                memory::find(view.range.start).filter(|it| it.contents().has_twin())
            }
            Trespass::Variable(_) => None,
            Trespass::Constant => {
                let texts = [
                    "writes to a constant",
                    "copy it into a variable, and change that",
                ];
                return !self.deliver(self.finding_of_run(
                    Kind::OutOfBounds,
                    index,
                    None,
                    texts.map(String::from),
                ));
            }
        };
        let (subject, freed) = match (block, trespass) {
            (Some(block), _) => {
                let contents = block.contents();
                let is_gone = contents.parts.is_empty();
                let freed = is_gone.then(|| contents.freed.clone().flatten());
                (
                    Subject::of_block(&contents, access.start, Some(site), &views),
                    freed,
                )
            }
            (None, Trespass::View(view)) => (Subject::of_view(&view), None),
            (None, Trespass::Variable(bounds)) => (Subject::of_variable(bounds, site), None),
            (None, _) => return self.report_unmapped(index, access.start),
        };
        let (element, name) = (
            subject.part_prefix(site).to_owned() + &subject.at(access),
            subject.name(),
        );
        let texts = match (&freed, subject.widened(access)) {
            (Some(_), _) => [
                format!("{verb} {element}, which is gone from the device"),
                format!("keep {name} mapped or allocated until its last region has ended"),
            ],
            (None, wider) => [
                format!("{verb} {element}, but the device has only {}", subject.extent()),
                wider.map_or(format!("keep the index inside {name}"), |wider| {
                    let direction = subject.label.direction;
                    format!("correct the index, or if the host has that element, write `map({direction}: {wider})`")
                }),
            ],
        };
        let mut finding = self.finding_of_run(Kind::OutOfBounds, index, Some(&subject), texts);
        let freed = freed.flatten().filter(|place| place.is_known());
        (finding.notes).extend(freed.map(|place| format!("it was released at {place}")));
        !self.deliver(finding)
    }

    fn report_unmapped(&mut self, index: usize, address: usize) -> bool {
        let run = &mut self.kernel.runs[index];
        run.is_news(Kind::Unmapped);
        let (verb, name) = (run.site.verb(), run.site.pointer());
        let direction = if run.site.has(Site::WRITES) {
            "tofrom"
        } else {
            "to"
        };
        let texts = match name {
            _ if run.site.has(Site::VTABLE) => [
                "calls a virtual function of an object that the host has made".to_owned(),
                "make the object in a region, or call the function with its class's name"
                    .to_owned(),
            ],
            Some(name) => [
                format!(
                    "{verb} {address:#x} through `{name}`, which does not point to device memory"
                ),
                match name.contains("[i]") {
                    true => format!(
                        "after the array of pointers, map each with `#pragma omp target enter data map(to: {name}[0:n])` in a loop over `i`"
                    ),
                    false => format!(
                        "add `map({direction}: {name}[0:n])` to the region, with its length for `n`"
                    ),
                },
            ],
            None => [
                format!("{verb} {address:#x}, which is not device memory"),
                format!("map what the pointer leads to, as in `map({direction}: pointer[0:n])`"),
            ],
        };
        !self.deliver(self.finding_of_run(Kind::Unmapped, index, None, texts))
    }

    pub(crate) fn report_flaw(
        &mut self,
        index: usize,
        contents: &Contents,
        start: usize,
        flaw: Flaw,
    ) {
        let (kind, address) = match flaw {
            Flaw::Uninitialised => (Kind::Uninitialised, start),
            Flaw::Stale(address) => (Kind::Stale, address),
        };
        if !self.kernel.runs[index].is_news(kind) {
            return;
        }
        let site = self.kernel.runs[index].site;
        let subject = Subject::of_block(contents, address, Some(site), &self.views());
        let (element, section) = (subject.touched(site, address), subject.section());
        let texts = match (flaw, subject.label.direction) {
            (Flaw::Stale(_), _) => [
                format!("reads {element}, which the host has changed since the last copy"),
                match subject.label.is_from_rust {
                    true => "call `update_device` after the change".to_owned(),
                    false => {
                        format!("put `#pragma omp target update to({section})` after the change")
                    }
                },
            ],
            (Flaw::Uninitialised, direction) => [
                format!("reads {element}, which nothing has written"),
                match direction {
                    "from" => {
                        format!("write `map(tofrom: {section})`, or set it before it is read")
                    }
                    "alloc" => format!("write `map(to: {section})`, or set it before it is read"),
                    _ => "set it, or copy to it, before it is read".to_owned(),
                },
            ],
        };
        self.deliver(self.finding_of_run(kind, index, Some(&subject), texts));
    }

    pub(crate) fn report_race(&mut self, index: usize, conflict: &Conflict) {
        let (Conflict { address, earlier }, runs) = (*conflict, &mut self.kernel.runs);
        if !runs[index].is_news(Kind::Race) {
            return;
        }
        let (site, other) = (runs[index].site, &runs[earlier.run()]);
        let (other_verb, other_place) = (
            other.site.verb(),
            other.caller.unwrap_or(other.site).place(),
        );
        let subject = memory::find(address)
            .map(|block| Subject::of_block(&block.contents(), address, Some(site), &self.views()));
        let element = subject.as_ref().map(|it| it.touched(site, address));
        let (pointer, is_single) = (
            site.pointer(),
            subject.as_ref().map_or(
                site.extent <= site.size && !site.has(Site::INDEXED),
                Subject::is_single,
            ),
        );
        let element = element.or(site
            .member()
            .or(pointer
                .clone()
                .map(|name| if is_single { name } else { name + "[i]" }))
            .map(|name| format!("`{name}`")));
        let describe =
            |thread: ThreadId| format!("thread {} of team {}", thread.number, thread.team);
        let message = format!(
            "{} {} {}, and {} {other_verb} it at {other_place}, with no order between them",
            describe(self.kernel.thread.id),
            site.verb(),
            element.as_deref().unwrap_or("a shared variable"),
            describe(earlier.thread),
        );
        let variable = subject
            .as_ref()
            .and_then(|it| it.label.variable.clone())
            .or(pointer);
        let help = match variable.filter(|_| is_single) {
            _ if self.kernel.thread.is_combining && earlier.thread.team != self.kernel.thread.id.team => {
                "give the `teams` construct the same `reduction`, since this one covers only one team".to_owned()
            }
            Some(name) => format!(
                "add `private({name})`, or a reduction with its operator, such as `reduction(+: {name})`; or order the two with `#pragma omp atomic` or a barrier"
            ),
            None => "give each iteration elements of its own, or order the two with `#pragma omp atomic` or a barrier".to_owned(),
        };
        let mut finding = self.finding_of_run(Kind::Race, index, subject.as_ref(), [message, help]);
        finding.functions.push(other_place.function.clone());
        finding.other_place = Some(other_place);
        self.deliver(finding);
    }
}
