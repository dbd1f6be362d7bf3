//! `memcpy`, `memmove` and `memset`, which the sanitizer carries out itself.

use crate::exports;
use crate::launch::{Launch, with};
use crate::site::{Cursor, Site};
use crate::system::pointer;
use std::ops::Range;
use std::ptr::NonNull;

/// Of an operation that leaves its bounds, the good bytes among this many are still carried out.
const MOST_SALVAGED: usize = 1 << 20;

#[derive(Clone, Copy)]
struct Side {
    cursor: NonNull<Cursor>,
    site: &'static Site,
    start: usize,
    root: usize,
}

#[derive(Clone, Copy)]
enum Value {
    From(Side),
    Byte(u8),
}

exports! {
    fn copy(
        cursor: NonNull<Cursor>, site: &'static Site, start: usize, root: usize,
        from_cursor: NonNull<Cursor>, from_site: &'static Site, from_start: usize, from_root: usize,
        size: usize
    ) {
        let from = Side { cursor: from_cursor, site: from_site, start: from_start, root: from_root };
        with(|launch| launch.store(Side { cursor, site, start, root }, Value::From(from), size));
    }

    fn fill(cursor: NonNull<Cursor>, site: &'static Site, start: usize, root: usize, byte: i32, size: usize) {
        with(|launch| launch.store(Side { cursor, site, start, root }, Value::Byte(byte as u8), size));
    }
}

impl Side {
    fn range(self, offsets: &Range<usize>) -> Range<usize> {
        self.start.saturating_add(offsets.start)..self.start.saturating_add(offsets.end)
    }
}

impl Launch {
    fn store(&mut self, to: Side, value: Value, size: usize) {
        if size > 0 && !self.store_part(to, value, &(0..size)) {
            // Otherwise those bytes would be reported next, as unwritten.
            for offset in 0..size.min(MOST_SALVAGED) {
                let byte = offset..offset + 1;
                let _ =
                    self.store_part(to, value, &byte) || self.store_part(to, Value::Byte(0), &byte);
            }
        }
    }

    /// Returns whether both sides are in bounds. If not, it does nothing.
    fn store_part(&mut self, to: Side, value: Value, offsets: &Range<usize>) -> bool {
        let target = to.range(offsets);
        if self.kernel.id != 0 {
            let index = self.kernel.run_of(to.cursor, to.site);
            let (reach, mut gaps) = (self.reach(index, &target, to.root), Vec::new());
            if let Value::From(from) = value {
                match self.read(from, &from.range(offsets)) {
                    Some(found) => gaps = found,
                    None => return false,
                }
            }
            let Some(reach) = reach else { return false };
            self.open(index, &target, reach);
            self.close_with_its_block(index);
            if let Some(block) = &self.kernel.runs[index].latest {
                let mut contents = block.contents();
                if contents.part_with(&target).is_some() {
                    contents.inherit(&target, &gaps);
                }
            }
        }
        // SAFETY: both sides have been checked, unless the user has asked for the plain operation.
        unsafe {
            let start = pointer::<u8>(target.start);
            match value {
                Value::From(from) => {
                    start.copy_from(pointer(from.range(offsets).start), target.len())
                }
                Value::Byte(byte) => start.write_bytes(byte, target.len()),
            }
        }
        true
    }

    /// Returns what is unwritten. Copying that is no mistake yet, as long as some is written.
    fn read(&mut self, from: Side, range: &Range<usize>) -> Option<Vec<(Range<usize>, bool)>> {
        let index = self.kernel.run_of(from.cursor, from.site);
        let reach = self.reach(index, range, from.root)?;
        let block = reach.tracked.clone();
        block.iter().for_each(|block| self.close_runs_in(block));
        let is_sound = self.open(index, range, reach);
        self.close_with_its_block(index);
        let gaps = block
            .filter(|_| is_sound)
            .map(|block| block.contents().gaps(range));
        Some(gaps.unwrap_or_default())
    }
}
