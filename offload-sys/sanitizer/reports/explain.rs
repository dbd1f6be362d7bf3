//! The words for each kind of finding.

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
    fn views(&self) -> Vec<View> {
        self.owner().map_or(Vec::new(), |owner| owner.views())
    }

    /// A finding at a site, or with `None`, at the construct or routine that the host is in.
    fn finding(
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
        let (element, name) = (subject.at(access), subject.name());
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
            Some(name) => [
                format!(
                    "{verb} {address:#x} through `{name}`, which does not point to device memory"
                ),
                format!(
                    "add `map({direction}: {name}[0:n])` to the region, with its length for `n`"
                ),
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
            subject
                .as_ref()
                .map_or(site.extent <= site.size, Subject::is_single),
        );
        let element = element.or(site
            .member()
            .or(pointer.clone())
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
            Some(name) => format!(
                "add `reduction(+: {name})` or `private({name})`, or order the two with `#pragma omp atomic` or a barrier"
            ),
            None => "give each iteration elements of its own, or order the two with `#pragma omp atomic` or a barrier".to_owned(),
        };
        let mut finding = self.finding_of_run(Kind::Race, index, subject.as_ref(), [message, help]);
        finding.functions.push(other_place.function.clone());
        finding.other_place = Some(other_place);
        self.deliver(finding);
    }

    /// `gaps` are the offsets in `copied` that nothing has written.
    pub(crate) fn check_for_unwritten(
        &self,
        contents: &Contents,
        copied: &Range<usize>,
        gaps: &[(Range<usize>, bool)],
    ) {
        let Some((first, _)) = gaps.first() else {
            return;
        };
        let first = copied.start + first.start..copied.start + first.end;
        let writer = contents.last_writer().map(|writer| writer.site);
        let subject = Subject::of_block(contents, first.start, writer, &self.views());
        let missing: usize = gaps.iter().map(|(gap, _)| gap.len()).sum();
        let (element, section) = (subject.at(&first), subject.section());
        let part = if subject.is_whole(&first) {
            ""
        } else {
            "a part of "
        };
        let texts = [
            format!("copies {part}{element} to the host, but nothing has written it"),
            match subject.label.direction {
                "from" => format!(
                    "write all of it, or keep the host's values with `map(tofrom: {section})`"
                ),
                "alloc" => format!(
                    "write all of it, or start from the host's values with `map(to: {section})`"
                ),
                _ => "write all of it, or copy only what is written".to_owned(),
            },
        ];
        let mut finding = self.finding(Kind::Unwritten, None, Some(&subject), texts);
        let total = copied.len();
        (finding.notes).push(format!(
            "{missing} of the {total} bytes that are copied have no value"
        ));
        finding
            .functions
            .extend(writer.map(|site| site.place().function));
        self.deliver(finding);
    }

    /// What `range` holds is about to be lost, because it `fate`.
    pub(crate) fn check_for_lost_writes(
        &self,
        contents: &mut Contents,
        range: &Range<usize>,
        fate: &str,
    ) {
        let Some((address, writer)) = contents.first_unread(range) else {
            return;
        };
        let (site, caller) = (writer.site, writer.caller);
        let subject = Subject::of_block(contents, address, Some(site), &self.views());
        let (element, section) = (subject.touched(site, address), subject.section());
        let texts = [
            format!("writes {element}, which {fate} before anything reads it"),
            match subject.label.direction {
                "to" => format!(
                    "write `map(tofrom: {section})`, or fetch it with `#pragma omp target update from({section})`"
                ),
                "alloc" => format!(
                    "write `map(from: {section})`, or fetch it with `#pragma omp target update from({section})`"
                ),
                _ => format!("fetch it first, with `#pragma omp target update from({section})`"),
            },
        ];
        self.deliver(self.finding(Kind::LostWrite, Some((site, caller)), Some(&subject), texts));
    }

    pub(crate) fn report_bad_transfer(&self, contents: &Contents, range: &Range<usize>) {
        let subject = Subject::of_block(contents, range.start, None, &[]);
        let state = match contents.parts.is_empty() {
            true => "which is gone from the device".to_owned(),
            false => format!("but the device has only {}", subject.extent()),
        };
        let texts = [
            format!("copies {}, {state}", subject.at(range)),
            "keep the copy inside memory that is allocated; its sizes and offsets are in bytes"
                .to_owned(),
        ];
        self.deliver(self.finding(Kind::OutOfBounds, None, Some(&subject), texts));
    }

    pub(crate) fn report_bad_free(&self, contents: &Contents, place: Option<Arc<Place>>) {
        let subject = Subject::of_block(contents, contents.label.origin, None, &[]);
        let fault = match contents.freed {
            Some(_) => "a second time",
            None => "through a pointer that is not its start",
        };
        let texts = [
            format!("frees {} {fault}", subject.name()),
            "free each block once, through the pointer that allocating it gave".to_owned(),
        ];
        let mut finding = self.finding(Kind::OutOfBounds, None, Some(&subject), texts);
        finding.place = place.map_or(finding.place, Arc::unwrap_or_clone);
        self.deliver(finding);
    }
}
