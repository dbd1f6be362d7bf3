//! Adds up the time that a thread spends on a device's kernels and copies.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

/// What one measurement has seen.
#[derive(Clone, Copy, Default)]
#[allow(missing_docs)]
pub struct Times {
    pub launches: usize,
    pub kernels: Duration,
    pub copies: Duration,
}

thread_local! {
    /// The device of each measurement in progress, with its times. The innermost is last.
    static RUNNING: RefCell<Vec<(usize, Times)>> = const { RefCell::new(Vec::new()) };
    /// Whether there is any. It has no destructor, so asking costs every other call next to nothing.
    static IS_RUNNING: Cell<bool> = const { Cell::new(false) };
}

/// It does nothing while the thread's locals are being destroyed.
fn with_running<T>(change: impl FnOnce(&mut Vec<(usize, Times)>) -> T) -> Option<T> {
    let result = RUNNING.try_with(|all| change(&mut all.borrow_mut()));
    result.ok()
}

/// Runs `body`, and measures what this thread does on the device with the runtime's number `id`.
pub fn measure<T>(id: usize, body: impl FnOnce() -> T) -> (T, Times) {
    /// Ends the measurement, also on a panic.
    struct Stop(bool);
    impl Drop for Stop {
        fn drop(&mut self) {
            with_running(Vec::pop);
            IS_RUNNING.set(self.0);
        }
    }
    with_running(|all| all.push((id, Times::default())));
    let _stop = Stop(IS_RUNNING.replace(true));
    let value = body();
    let own = with_running(|all| all.last().map(|(_, times)| *times));
    (value, own.flatten().unwrap_or_default())
}

pub(super) fn is_running() -> bool {
    IS_RUNNING.get()
}

/// Runs `launch`, which starts a kernel on device `id` and waits for it.
pub(super) fn kernel<T>(id: usize, launch: impl FnOnce() -> T) -> T {
    timed(&[id], launch, |times, elapsed| {
        times.launches += 1;
        times.kernels += elapsed;
    })
}

/// Runs `copy`, which copies between two devices, of which the host may be one.
pub fn copy<T>(ids: [usize; 2], copy: impl FnOnce() -> T) -> T {
    timed(&ids, copy, |times, elapsed| times.copies += elapsed)
}

fn timed<T>(ids: &[usize], work: impl FnOnce() -> T, add: fn(&mut Times, Duration)) -> T {
    let start = is_running().then(Instant::now);
    let value = work();
    if let Some(elapsed) = start.map(|start| start.elapsed()) {
        with_running(|all| {
            let concerned = all.iter_mut().filter(|(id, _)| ids.contains(id));
            concerned.for_each(|(_, times)| add(times, elapsed));
        });
    }
    value
}
