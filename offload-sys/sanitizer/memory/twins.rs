//! Finds the blocks that are copies of some of the host's memory.

use super::{Block, Contents};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock};

/// By where each starts on the host, and then on the device.
static TWINS: RwLock<BTreeMap<(usize, usize), Arc<Block>>> = RwLock::new(BTreeMap::new());

impl Block {
    /// `twin` is what is added to an address to get the host's. `contents` are this block's.
    pub(crate) fn set_twin(self: &Arc<Self>, contents: &mut Contents, twin: Option<usize>) {
        let key = |twin| (self.range.start.wrapping_add(twin), self.range.start);
        let mut twins = TWINS.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(old) = contents.replace_twin(twin) {
            twins.remove(&key(old));
        }
        twins.extend(twin.map(|twin| (key(twin), Arc::clone(self))));
    }
}

/// The host's code has just written these addresses.
pub(crate) fn note_host_write(range: &Range<usize>) {
    let twins = TWINS.read().unwrap_or_else(PoisonError::into_inner);
    let overlapping = (twins.range(..(range.end, 0)).rev())
        .take_while(|((start, _), block)| start.saturating_add(block.range.len()) > range.start);
    let blocks = Vec::from_iter(overlapping.map(|(_, block)| Arc::clone(block)));
    drop(twins);
    for block in blocks {
        block.contents().note_host_write(range);
    }
}
