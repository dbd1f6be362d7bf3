//! The words for findings about copies and frees.

use super::subject::Subject;
use super::{Kind, Place};
use crate::launch::Launch;
use crate::memory::Contents;
use std::ops::Range;
use std::sync::Arc;

impl Launch {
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

    /// Returns `false` if the user has allowed it.
    pub(crate) fn report_bad_transfer(&self, contents: &Contents, range: &Range<usize>) -> bool {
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
        self.deliver(self.finding(Kind::OutOfBounds, None, Some(&subject), texts))
    }

    pub(crate) fn report_bad_free(
        &self,
        contents: &Contents,
        fault: &str,
        place: Option<Arc<Place>>,
    ) {
        let subject = Subject::of_block(contents, contents.label.origin, None, &[]);
        let texts = [
            format!("frees {} {fault}", subject.name()),
            "free each block once, where it was allocated, through the pointer that this gave"
                .to_owned(),
        ];
        let mut finding = self.finding(Kind::OutOfBounds, None, Some(&subject), texts);
        finding.place = place.map_or(finding.place, Arc::unwrap_or_clone);
        self.deliver(finding);
    }

    /// Returns `false` if the user has allowed it.
    pub(crate) fn report_foreign_free(&self, address: usize) -> bool {
        let texts = [
            format!("frees {address:#x}, which is not device memory"),
            "free on the host what the host has allocated".to_owned(),
        ];
        let site = self.kernel.caller.map(|site| (site, None));
        self.deliver(self.finding(Kind::Unmapped, site, None, texts))
    }
}
