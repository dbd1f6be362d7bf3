//! The table of all blocks of device memory, on every `cpu` device.

use super::Contents;
use crate::{lock, system};
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

/// Unused bytes on each side of a block, so that a near miss is known for what it is.
const MARGIN: usize = 256;
/// Freed blocks keep their addresses, until they hold this much memory.
const MOST_HELD: usize = 2 << 20;
/// A freed block that is larger gives its pages back at once.
const LARGE: usize = 32 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    /// The runtime has allocated it, for a clause or for `omp_target_alloc`.
    Runtime,
    /// A kernel has.
    Heap,
    Global,
}

pub(crate) struct Block {
    pub(crate) range: Range<usize>,
    /// With its margins.
    pub(crate) territory: Range<usize>,
    pub(crate) source: Source,
    contents: Mutex<Contents>,
    is_retired: AtomicBool,
}

/// By the start of their territories.
static BLOCKS: RwLock<BTreeMap<usize, Arc<Block>>> = RwLock::new(BTreeMap::new());

/// The block whose territory has an address.
pub(crate) fn find(address: usize) -> Option<Arc<Block>> {
    let blocks = BLOCKS.read().unwrap_or_else(PoisonError::into_inner);
    let (_, block) = blocks.range(..=address).next_back()?;
    (address < block.territory.end).then(|| Arc::clone(block))
}

/// A live block whose element 0 would be at `origin`. It looks at every block.
pub(crate) fn with_origin(origin: usize) -> Option<Arc<Block>> {
    let blocks = BLOCKS.read().unwrap_or_else(PoisonError::into_inner);
    let matches = |block: &&Arc<Block>| {
        let contents = block.contents();
        contents.label.origin == origin && !contents.parts.is_empty()
    };
    blocks.values().find(matches).cloned()
}

impl Block {
    /// A new block that nothing has written, or `None` if memory is short.
    pub(super) fn allocate(size: usize, align: usize, source: Source) -> Option<Arc<Self>> {
        let margin = MARGIN.max(align);
        let total = size.checked_add(2 * margin)?;
        let first = system::memalign(align, total);
        if first.is_null() {
            return None;
        }
        let territory = first.expose_provenance()..first.addr() + total;
        let range = territory.start + margin..territory.end - margin;
        // SAFETY: the memory is new.
        let contents = unsafe { Contents::unwritten(range.clone()) };
        if contents.is_none() {
            // SAFETY: nobody has seen it.
            unsafe { system::free(first) };
        }
        Some(Self::add(range, territory, source, contents?))
    }

    pub(super) fn add(
        range: Range<usize>,
        territory: Range<usize>,
        source: Source,
        contents: Contents,
    ) -> Arc<Self> {
        let block = Arc::new(Self {
            range,
            territory,
            source,
            contents: Mutex::new(contents),
            is_retired: AtomicBool::new(false),
        });
        let mut blocks = BLOCKS.write().unwrap_or_else(PoisonError::into_inner);
        blocks.insert(block.territory.start, Arc::clone(&block));
        block
    }

    pub(crate) fn contents(&self) -> MutexGuard<'_, Contents> {
        lock(&self.contents)
    }

    pub(crate) fn is_retired(&self) -> bool {
        self.is_retired.load(Ordering::Relaxed)
    }

    fn held_bytes(&self) -> usize {
        self.territory.len().min(LARGE)
    }

    /// Keeps a freed block in the table for a while, so that a late use of it is recognised.
    pub(super) fn retire(self: &Arc<Self>) {
        static HELD: Mutex<(VecDeque<Arc<Block>>, usize)> = Mutex::new((VecDeque::new(), 0));
        self.is_retired.store(true, Ordering::Relaxed);
        if self.range.len() > LARGE {
            // SAFETY: the program has freed it.
            unsafe { system::discard(&self.range) };
        }
        let (queue, bytes) = &mut *lock(&HELD);
        *bytes += self.held_bytes();
        queue.push_back(Arc::clone(self));
        while *bytes > MOST_HELD
            && let Some(oldest) = queue.pop_front()
        {
            *bytes -= oldest.held_bytes();
            let mut blocks = BLOCKS.write().unwrap_or_else(PoisonError::into_inner);
            blocks.remove(&oldest.territory.start);
            // SAFETY: `allocate` made it, and a block is retired once.
            unsafe { system::free(system::pointer(oldest.territory.start)) };
        }
    }
}
