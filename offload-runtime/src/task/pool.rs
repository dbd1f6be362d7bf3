//! A bounded set of threads, which start when there is work for them.

use crate::{Device, Error, ErrorKind};
use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, VecDeque};
use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, RefUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// How many tasks of one device run at once. The manual promises this number.
pub(super) const THREADS: usize = 16;
/// As much as a main thread has, which is what C code is written for.
const STACK_SIZE: usize = 8 << 20;

/// Work that several pools may hold. Only the first call of either method has an effect.
pub(super) trait Job: Send + Sync + RefUnwindSafe {
    fn run(&self);
    fn fail(&self, error: Error);
}

pub(super) struct Pool {
    limit: usize,
    /// Whether a thread with no work waits for more, and so keeps its OpenMP team.
    keeps_threads: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    threads: usize,
    /// The last to have finished is used first, so that tasks in a row share one OpenMP team.
    idle: Vec<Sender<Arc<dyn Job>>>,
    queue: VecDeque<Arc<dyn Job>>,
}

thread_local! {
    /// `Some` while the thread runs a job. It holds that job's helper, once it has needed one.
    static HELPER: Cell<Option<OnceCell<Arc<Pool>>>> = const { Cell::new(None) };
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    fn new(limit: usize, keeps_threads: bool) -> Arc<Self> {
        Arc::new(Self {
            limit,
            keeps_threads,
            state: Mutex::default(),
        })
    }

    pub(super) fn of(device: &Device) -> Arc<Self> {
        static POOLS: Mutex<BTreeMap<(u32, c_int), Arc<Pool>>> = Mutex::new(BTreeMap::new());
        // A forked child has none of its parent's threads, so it gets pools of its own.
        let key = (std::process::id(), device.id);
        let new = || Self::new(THREADS, true);
        Arc::clone(lock(&POOLS).entry(key).or_insert_with(new))
    }

    /// One more thread for the job that this thread is running, if it runs one.
    ///
    /// A job that waits for a queued one would deadlock once every thread did the same. So it hands
    /// the queued job to its helper as well.
    pub(super) fn helper() -> Option<Arc<Self>> {
        let known = HELPER.try_with(Cell::take).ok()??;
        let helper = Arc::clone(known.get_or_init(|| Self::new(1, false)));
        HELPER.set(Some(known));
        Some(helper)
    }

    /// Returns whether the job has to wait for a thread.
    pub(super) fn submit(self: Arc<Self>, job: Arc<dyn Job>) -> bool {
        let mut state = lock(&self.state);
        if let Some(idle) = state.idle.pop() {
            idle.send(job).expect("an idle thread never ends");
            return false;
        }
        if state.threads < self.limit {
            let (pool, first) = (Arc::clone(&self), Arc::clone(&job));
            let thread = std::thread::Builder::new()
                .name("offload-task".into())
                .stack_size(STACK_SIZE);
            match thread.spawn(move || pool.work(first)) {
                Ok(_) => {
                    state.threads += 1;
                    return false;
                }
                Err(cause) if state.threads == 0 => {
                    drop(state);
                    job.fail(Error::new(
                        ErrorKind::OutOfMemory,
                        format!("cannot start a thread for a task: {cause}"),
                        "raise the process's limits on threads and memory (`ulimit -u`, `ulimit -v`)",
                    ));
                    return false;
                }
                // The threads that there are will get to it.
                Err(_) => {}
            }
        }
        state.queue.push_back(job);
        true
    }

    fn work(&self, first: Arc<dyn Job>) {
        let mut next = Some(first);
        while let Some(job) = next {
            HELPER.set(Some(OnceCell::new()));
            // A job catches its closure's panic. This is for a waker's, or that of an unwanted result's drop.
            if let Err(payload) = catch_unwind(AssertUnwindSafe(move || job.run())) {
                // Dropping it could panic again.
                std::mem::forget(payload);
            }
            HELPER.set(None);
            next = self.next_job();
        }
    }

    /// `None` ends the thread.
    fn next_job(&self) -> Option<Arc<dyn Job>> {
        let mut state = lock(&self.state);
        if let Some(job) = state.queue.pop_front() {
            return Some(job);
        }
        if !self.keeps_threads {
            state.threads -= 1;
            return None;
        }
        let (sender, receiver) = channel();
        state.idle.push(sender);
        drop(state);
        receiver.recv().ok()
    }
}
