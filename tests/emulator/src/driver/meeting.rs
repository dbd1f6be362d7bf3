//! Work on several streams at once: logs it, and makes it certain through `FAKE_CUDA_MEET`.
//!
//! Work is done as soon as a thread waits for it, so two threads would otherwise overlap only by chance.

use super::{Driver, Handle, settings};
use std::sync::{Condvar, MutexGuard, PoisonError};
use std::time::Duration;

const VARIABLE: &str = "FAKE_CUDA_MEET";
const KINDS: [&str; 3] = ["launch", "copy-to", "copy-from"];
/// Only a program whose threads cannot overlap waits this long.
const PATIENCE: Duration = Duration::from_secs(20);

static MET: Condvar = Condvar::new();

#[derive(Default)]
pub(super) struct Meeting {
    text: String,
    /// What two streams must have queued at once, until that has happened.
    awaited: Option<[&'static str; 2]>,
}

impl Meeting {
    fn awaited(&mut self) -> Option<[&'static str; 2]> {
        let text = settings::text(VARIABLE).unwrap_or_default();
        if text != self.text {
            let kind = |name| KINDS.into_iter().find(|kind| *kind == name);
            let pair = text.split_once(',');
            self.awaited = pair.and_then(|(first, second)| Some([kind(first)?, kind(second)?]));
            if self.awaited.is_none() && !text.is_empty() {
                settings::reject(VARIABLE, format_args!("`{text}` is not two of {KINDS:?}"));
            }
            self.text = text;
        }
        self.awaited
    }
}

impl Driver {
    /// Called when a stream has been given work of this kind, which is the name of its event.
    pub(super) fn note_work(&mut self, gpu: usize, stream: Handle, kind: &'static str) {
        let own = self.stream_handle(gpu, stream);
        let others = self.busy_streams(gpu).filter(|(other, _)| *other != own);
        let others = others.flat_map(|(other, it)| it.kinds.iter().map(move |kind| (other, *kind)));
        for (other, earlier) in Vec::from_iter(others) {
            self.log(format_args!(
                "overlap device={gpu} streams={other},{own} work={earlier},{kind}"
            ));
            let awaited = self.meeting.awaited();
            if awaited == Some([earlier, kind]) || awaited == Some([kind, earlier]) {
                self.meeting.awaited = None;
                MET.notify_all();
            }
        }
        let stream = self.streams.get_mut(&own).expect("the call was admitted");
        stream.kinds.insert(kind);
    }
}

/// Keeps a thread from finishing its stream's work, while that is half of the awaited pair.
pub(super) fn hold(driver: MutexGuard<'_, Driver>, stream: Handle) -> MutexGuard<'_, Driver> {
    let is_held = |driver: &mut Driver| {
        let awaited = driver.meeting.awaited();
        let stream = driver.streams.get(&stream).filter(|it| it.is_busy());
        (awaited.zip(stream)).is_some_and(|(pair, it)| pair.iter().any(|k| it.kinds.contains(k)))
    };
    let waited = MET.wait_timeout_while(driver, PATIENCE, is_held);
    let (driver, wait) = waited.unwrap_or_else(PoisonError::into_inner);
    if wait.timed_out() {
        settings::reject(VARIABLE, "no second stream was given work meanwhile");
    }
    driver
}
