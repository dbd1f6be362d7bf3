//! A named barrier. It counts whole warps, and a warp has arrived when all its live lanes have.

use super::WARP_SIZE;

/// A mask of lanes for each warp of a block.
pub(super) type Lanes = [u32; 32];

#[derive(Default)]
pub(super) struct NamedBarrier {
    pub(super) arrived: Lanes,
    /// How many threads it waits for, or 0 for all.
    pub(super) expected: usize,
}

impl NamedBarrier {
    /// If enough warps have arrived, lets them go and returns their lanes.
    pub(super) fn release(&mut self, live: &[u32]) -> Option<Lanes> {
        let mut complete = Lanes::default();
        let (mut count, mut has_all) = (0, true);
        for (warp, live) in live.iter().enumerate() {
            if live & !self.arrived[warp] != 0 {
                has_all = false;
            } else if self.arrived[warp] != 0 {
                complete[warp] = self.arrived[warp];
                count += WARP_SIZE;
            }
        }
        let is_enough = if self.expected == 0 {
            has_all
        } else {
            count >= self.expected
        };
        if !is_enough || count == 0 {
            return None;
        }
        for (arrived, complete) in self.arrived.iter_mut().zip(complete) {
            *arrived &= !complete;
        }
        Some(complete)
    }
}

/// The positions of the bits that are set.
pub(super) fn lanes_in(mut mask: u32) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = mask.trailing_zeros() as usize;
        mask &= mask.checked_sub(1)?;
        Some(lane)
    })
}
