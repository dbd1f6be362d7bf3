//! Tells threads that spin for ever from threads that compute.
//!
//! While no shared or global memory changes and no thread ends, a thread that comes back to an
//! earlier state will go on doing so. One that counts its tries never comes back, so it is judged
//! by how long it has polled one address.

use super::block::Block;

/// Rounds without progress after which threads are watched. Each watch lasts twice as long.
const FIRST_WATCH: u64 = 16;
/// How many polls in a row may find nothing new.
const PATIENCE: u64 = 20_000_000;

pub(super) enum Verdict {
    Running,
    /// They may be waiting for a block that has not started.
    Waiting,
    Spinning,
}

#[derive(Default)]
pub(super) struct Watchdog {
    pub(super) has_progressed: bool,
    idle_rounds: u64,
    /// Polls since the last progress that were of the address that their thread polled before.
    repeated_polls: u64,
}

/// What has been seen of a thread during one watch.
#[derive(Default)]
pub(super) struct Watch {
    first_state: Option<u64>,
    repeats: bool,
    last_polled: u64,
    polls_one_address: bool,
}

impl Watchdog {
    /// Whether it wants to observe threads.
    pub(super) fn is_suspicious(&self) -> bool {
        self.idle_rounds != 0
    }

    /// Takes note of a thread whose slice has ended, perhaps with a poll of an address.
    pub(super) fn observe(
        &mut self,
        watch: &mut Watch,
        polled: Option<u64>,
        state: impl Fn() -> u64,
    ) {
        if let Some(address) = polled {
            if address == watch.last_polled {
                watch.polls_one_address = true;
                self.repeated_polls += 1;
            }
            watch.last_polled = address;
        }
        if self.idle_rounds >= FIRST_WATCH && !watch.repeats {
            let state = state();
            watch.repeats = watch.first_state == Some(state);
            watch.first_state.get_or_insert(state);
        }
    }

    pub(super) fn end_round(&mut self, blocks: &mut [Block]) -> Verdict {
        if self.has_progressed {
            *self = Self::default();
            return Verdict::Running;
        }
        self.idle_rounds += 1;
        if self.idle_rounds < FIRST_WATCH || !self.idle_rounds.is_power_of_two() {
            return Verdict::Running;
        }
        let is_out_of_patience = self.repeated_polls > PATIENCE;
        let mut all_spin = self.idle_rounds > FIRST_WATCH;
        for watch in blocks.iter_mut().flat_map(Block::watches) {
            let has_run = watch.first_state.is_some();
            all_spin &= !has_run || watch.repeats || is_out_of_patience && watch.polls_one_address;
            *watch = Watch::default();
        }
        match (all_spin, self.repeated_polls) {
            (true, _) => Verdict::Spinning,
            (false, 0) => Verdict::Running,
            (false, _) => Verdict::Waiting,
        }
    }
}
