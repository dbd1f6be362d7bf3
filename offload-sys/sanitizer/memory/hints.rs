//! What instrumented code says about bytes that no checked access will touch.

use crate::launch::with;
use crate::{exports, memory};

exports! {
    /// Takes a struct, its size, and the start and end of each gap between its members.
    fn padding(start: usize, size: usize, gaps: *const [u32; 2], count: usize) {
        let Some(block) = memory::find(start) else { return };
        let mut contents = block.contents();
        // A mapping may hold only some of the members.
        let end = start.saturating_add(size).min(block.range.end);
        if contents.freed.is_none() && start >= block.range.start {
            // SAFETY: instrumented code passes a constant array of this length.
            for [from, to] in unsafe { std::slice::from_raw_parts(gaps, count) } {
                let [from, to] = [from, to].map(|offset| end.min(start + *offset as usize));
                contents.note_padding(&(from..to));
            }
        }
    }

    /// Takes a struct that may be a base class, and so may have padding after it.
    fn tail_padding(start: usize, size: usize) {
        let Some(block) = memory::find(start) else { return };
        let (end, mut contents) = (start.saturating_add(size), block.contents());
        if contents.part_with(&(start..end)).is_some() {
            contents.note_padding(&(end..end.next_multiple_of(size_of::<usize>()).min(block.range.end)));
        }
    }

    /// The C library is about to read from this address on.
    fn passing(start: usize) {
        let Some(block) = memory::find(start) else { return };
        with(|launch| launch.close_runs_in(&block));
        let mut contents = block.contents();
        if let Some(end) = contents.part_with(&(start..start)).map(|part| part.end) {
            contents.note_read(&(start..end));
        }
    }
}
