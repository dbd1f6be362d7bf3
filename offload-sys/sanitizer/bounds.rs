//! Whether a kernel may touch an address at all.

use crate::launch::Launch;
use crate::memory::{self, Block};
use crate::reports::Trespass;
use crate::site::Site;
use crate::system::{self, Segment};
use std::ops::Range;
use std::sync::Arc;

/// No address below it is anyone's.
const FIRST_PAGE: usize = 4096;

/// The memory that an access is in.
pub(crate) struct Reach {
    /// Where that memory ends.
    pub(crate) bound: usize,
    /// Whether other threads can write it, or read what this one writes.
    pub(crate) is_shared: bool,
    /// Its block, if its bytes have a state to keep.
    pub(crate) tracked: Option<Arc<Block>>,
}

impl Reach {
    pub(crate) fn private(bound: usize) -> Self {
        Self {
            bound,
            is_shared: false,
            tracked: None,
        }
    }

    fn shared(bound: usize) -> Self {
        Self {
            is_shared: true,
            ..Self::private(bound)
        }
    }
}

fn holds(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// A pointer may also be one past the end.
fn leads_into(root: usize, range: &Range<usize>) -> bool {
    (range.start..=range.end).contains(&root)
}

impl Launch {
    /// `None` stands for an access that must not happen, and that has been reported.
    pub(crate) fn reach(
        &mut self,
        index: usize,
        access: &Range<usize>,
        root: usize,
    ) -> Option<Reach> {
        let run = &mut self.kernel.runs[index];
        let caller = self
            .kernel
            .caller
            .filter(|_| run.site.has(Site::IN_LIBRARY));
        // Each call of a library's function is a place of its own.
        if caller.map(std::ptr::from_ref) != run.caller.map(std::ptr::from_ref) {
            (run.caller, run.is_excused, run.reported) = (caller, None, 0);
        }
        let trespass = match self.locate(index, access, root) {
            Ok(reach) => return Some(reach),
            Err(trespass) => trespass,
        };
        let is_excused = match self.kernel.runs[index].is_excused {
            Some(known) => known,
            None => self.report_trespass(index, access, root, trespass),
        };
        self.kernel.runs[index].is_excused = Some(is_excused);
        is_excused.then(|| Reach::private(access.end))
    }

    fn locate(
        &mut self,
        index: usize,
        access: &Range<usize>,
        root: usize,
    ) -> Result<Reach, Trespass> {
        let limit = self.end_of_view(access, root)?;
        let mut reach = match self.on_stack(access) {
            Some(reach) => reach,
            None => match self.block_at(index, access.start) {
                Some(block) => return in_block(block, access, root, limit),
                None => self.elsewhere(index, access, root)?,
            },
        };
        let extent = self.kernel.runs[index].site.extent;
        if extent > 0 {
            let variable = root..root.saturating_add(extent);
            if !holds(&variable, access) {
                return Err(Trespass::Variable(variable));
            }
            reach.bound = reach.bound.min(variable.end);
        }
        Ok(reach)
    }

    /// A pointer into a wrapper's argument must stay there, however large the buffer around it.
    fn end_of_view(&self, access: &Range<usize>, root: usize) -> Result<usize, Trespass> {
        let views = || (self.kernel.views.iter()).filter(|view| leads_into(root, &view.range));
        let ends = views().filter(|view| holds(&view.range, access));
        match ends.map(|view| view.range.end).max() {
            Some(end) => Ok(end),
            None => (views().max_by_key(|view| view.range.start))
                .map_or(Ok(usize::MAX), |view| Err(Trespass::View(view.clone()))),
        }
    }

    fn on_stack(&self, access: &Range<usize>) -> Option<Reach> {
        let (own, shared) = (
            system::stack_pointer()..self.kernel.thread.stack_top,
            self.kernel.team.shared_stack..self.stack_top,
        );
        if holds(&own, access) {
            Some(Reach::private(own.end))
        } else if holds(&shared, access) {
            Some(Reach::shared(shared.end))
        } else {
            // Only `copyprivate` should lead into the stack of another thread.
            let stacks = self.fibers.stacks(shared.start);
            (stacks.into_iter().find(|stack| holds(stack, access))).map(|it| Reach::private(it.end))
        }
    }

    fn block_at(&mut self, index: usize, address: usize) -> Option<Arc<Block>> {
        let latest = &mut self.kernel.runs[index].latest;
        // The addresses of a freed block may have been given out again.
        let is_current = |it: &Arc<Block>| it.territory.contains(&address) && !it.is_retired();
        if !latest.as_ref().is_some_and(is_current) {
            *latest = memory::find(address);
        }
        latest.clone()
    }

    /// For an address that is on no stack and in no block.
    fn elsewhere(
        &mut self,
        index: usize,
        access: &Range<usize>,
        root: usize,
    ) -> Result<Reach, Trespass> {
        let (kernel, address) = (&mut self.kernel, access.start);
        let site = kernel.runs[index].site;
        let in_segment = |segment: &Segment| match (segment.is_writable, segment.is_standard) {
            (false, _) if site.has(Site::WRITES) => Err(Trespass::Constant),
            (true, false) => Ok(Reach::shared(segment.range.end)),
            _ => Ok(Reach::private(segment.range.end)),
        };
        if let Some(known) = kernel.segments.iter().find(|it| holds(&it.range, access)) {
            return in_segment(known);
        }
        if let Some(block) = memory::find(root) {
            return Err(Trespass::Block(block));
        }
        if kernel.shares_host_memory && address >= FIRST_PAGE {
            // A run must not go on into the stack or a block, where other rules hold.
            return Ok(Reach::shared(access.end.next_multiple_of(FIRST_PAGE)));
        }
        if address == system::__errno_location().addr() {
            return Ok(Reach::private(access.end));
        }
        let image = system::segment_of(std::ptr::from_ref(site).addr()).map(|it| it.base);
        let is_devices = |it: &Segment| it.is_standard || Some(it.base) == image;
        if let Some(segment) = system::segment_of(address).filter(is_devices) {
            let reach = in_segment(&segment);
            kernel.segments.push(segment);
            return reach;
        }
        let is_variable = self.on_stack(&(root..root + 1)).is_some()
            || system::segment_of(root).is_some_and(|it| is_devices(&it));
        Err(match is_variable {
            true => Trespass::Variable(root..root + site.extent),
            false => Trespass::Host,
        })
    }
}

fn in_block(
    block: Arc<Block>,
    access: &Range<usize>,
    root: usize,
    limit: usize,
) -> Result<Reach, Trespass> {
    let contents = block.contents();
    let (end, is_plain) = (
        contents.part_with(access).map(|it| it.end),
        contents.is_plain(),
    );
    // With a lower bound, the pointer of a section is before the block.
    let own = contents.label.origin.min(block.territory.start)..block.territory.end;
    drop(contents);
    if !leads_into(root, &own)
        && let Some(home) = memory::find(root)
    {
        return Err(Trespass::Block(home));
    }
    match end {
        Some(end) => Ok(Reach {
            tracked: (!is_plain).then_some(block),
            ..Reach::shared(end.min(limit))
        }),
        None => Err(Trespass::Block(block)),
    }
}
