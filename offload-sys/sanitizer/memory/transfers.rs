//! The runtime's copies to, from and between devices.

use super::find;
use crate::launch::Launch;
use crate::system::bytes;

impl Launch {
    /// The runtime is about to copy. Either side may be the host, a GPU or a block. Returns whether
    /// it may.
    pub(crate) fn transfer(&mut self, to: usize, from: usize, size: usize) -> bool {
        self.close_runs();
        let [to, from] = [to, from].map(|start| start..start.saturating_add(size));
        let [target, source] = [&to, &from].map(|range| find(range.start).filter(|_| size > 0));
        let stays_on_device = target.is_some() && source.is_some();
        let mut is_refused = false;
        let [source, target] = [(source, &from), (target, &to)].map(|(block, range)| {
            block.filter(|block| {
                let contents = block.contents();
                let is_inside = contents.part_with(range).is_some();
                is_refused |= !is_inside && self.report_bad_transfer(&contents, range);
                is_inside
            })
        });
        let mut gaps = Vec::new();
        if let Some(block) = source {
            let mut contents = block.contents();
            gaps = contents.gaps(&from);
            if !stays_on_device && !self.construct.as_ref().is_some_and(|it| it.is_trusted) {
                gaps.retain(|(_, is_padding)| !is_padding);
                self.check_for_unwritten(&contents, &from, &gaps);
            }
            contents.note_read(&from);
            if contents.is_twin(from.start, to.start) {
                // SAFETY: the range is in a live block.
                contents.note_sync(&from, unsafe { bytes(&from) }, false);
            }
        }
        if let Some(block) = target {
            let mut contents = block.contents();
            if contents.is_twin(to.start, from.start) {
                // A copy over a part, such as a halo, is meant to replace what the device has.
                if contents.parts.len() == 1 && contents.parts[0] == to {
                    self.check_for_lost_writes(&mut contents, &to, "is copied from the host again");
                }
                // SAFETY: the runtime is about to read the same bytes of the host.
                contents.note_sync(&to, unsafe { bytes(&from) }, true);
            } else {
                contents.note_upload(&to);
                contents.inherit(&to, &gaps);
            }
        }
        !is_refused
    }
}
