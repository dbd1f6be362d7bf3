//! The start and the end of a block.

use super::{Block, Contents, Label, Source, find};
use crate::launch::Launch;
use crate::reports::Place;
use crate::system::{self, bytes};
use std::ops::Range;
use std::sync::Arc;

/// What `malloc` gives.
const ALIGN: usize = 16;

impl Launch {
    /// The construct or the routine that the host is in, if that is known.
    pub(crate) fn host_place(&self) -> Option<Arc<Place>> {
        let construct = self.construct.as_ref().map(|construct| &construct.place);
        construct.or(self.routine.as_ref()).cloned()
    }

    /// Memory for a mapping of `host`, or for `omp_target_alloc`. It is 0 if memory is short.
    pub(crate) fn allocate_for_runtime(&mut self, host: usize, size: usize) -> usize {
        let Some(block) = Block::allocate(size, ALIGN, Source::Runtime) else {
            return 0;
        };
        let (mut contents, end) = (block.contents(), block.range.end);
        contents.label.place = self.host_place();
        if let Some(construct) = &self.construct
            && let Some(item) = construct.item_for(host, size)
        {
            let begin = end - item.size as usize;
            contents.label = construct.label(item, begin);
            contents.set_parts(Vec::from_iter([begin..end; 1]));
            block.set_twin(
                &mut contents,
                (!item.is_private()).then(|| host.wrapping_sub(begin)),
            );
        }
        block.range.start
    }

    /// Memory that a kernel asks for. It is 0 if memory is short.
    pub(crate) fn allocate(&mut self, size: usize, align: usize, is_written: bool) -> usize {
        let Some(block) = Block::allocate(size, align.max(ALIGN), Source::Heap) else {
            return 0;
        };
        if is_written {
            block.contents().note_setup(&block.range);
        }
        block.range.start
    }

    pub(crate) fn set_parts(&mut self, block: &Block, parts: Vec<Range<usize>>) {
        self.close_runs();
        let mut contents = block.contents();
        for leaving in contents.outside(&parts) {
            self.check_for_lost_writes(&mut contents, &leaving, "is thrown away");
        }
        contents.set_parts(parts);
    }

    /// The program frees `address`, which is in the block's territory, as if it came from `source`.
    pub(crate) fn free(&mut self, block: &Arc<Block>, address: usize, source: Source) {
        self.close_runs();
        let caller = self.kernel.caller.filter(|_| source == Source::Heap);
        let place = caller
            .map(|site| Arc::new(site.place()))
            .or(self.host_place());
        let mut contents = block.contents();
        let fault = if contents.freed.is_some() {
            Some("a second time")
        } else if block.source != source {
            Some("with a function that has not allocated it")
        } else {
            (address != block.range.start).then_some("through a pointer that is not its start")
        };
        if let Some(fault) = fault {
            return self.report_bad_free(&contents, fault, place);
        }
        for part in contents.parts.clone() {
            self.check_for_lost_writes(&mut contents, &part, "is thrown away");
        }
        block.set_twin(&mut contents, None);
        contents.free(place);
        drop(contents);
        self.kernel.shadow.forget(&block.range);
        block.retire();
    }
}

/// # Safety
///
/// `range` is a variable in an image, and `host` is where the host has it.
pub(crate) unsafe fn add_global(host: usize, range: Range<usize>, name: String) {
    const WORD: usize = size_of::<usize>();
    let is_writable = system::segment_of(range.start).is_some_and(|it| it.is_writable);
    if !is_writable || find(range.start).is_some() {
        return;
    }
    let block = Block::add(
        range.clone(),
        range.clone(),
        Source::Global,
        Contents::written(range.clone()),
    );
    let mut contents = block.contents();
    contents.label = Label {
        variable: Some(name),
        origin: range.start,
        ..Label::default()
    };
    block.set_twin(&mut contents, Some(host.wrapping_sub(range.start)));
    // SAFETY: the caller's promise.
    let (value, on_host) = unsafe { (bytes(&range), bytes(&(host..host + range.len()))) };
    contents.note_sync(&range, value, true);
    // Both sides start with one value, except that a pointer leads to its own side's data.
    for (index, word) in value.as_chunks::<WORD>().0.iter().enumerate() {
        let (offset, target) = (index * WORD, usize::from_ne_bytes(*word));
        if target != 0
            && *word != on_host[offset..offset + WORD]
            && (find(target).is_some() || system::segment_of(target).is_some())
        {
            contents.note_upload(&(range.start + offset..range.start + offset + WORD));
        }
    }
}
