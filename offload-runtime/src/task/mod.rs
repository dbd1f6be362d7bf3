//! Closures that run on a device's own threads.

mod pool;
#[cfg(test)]
mod tests;

use crate::{Device, Error, Result};
use pool::{Job, Pool, lock};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::task::{Context, Poll, Waker};
use std::thread::{self, ThreadId};
use std::{fmt, mem};

/// A closure that [`Device::spawn`] has started. Await it on any executor, or [`wait`](Self::wait).
///
/// Either gives the closure's result, or goes on with its panic. If the task is dropped, the closure
/// still runs, and its result is lost. The end of the program does not wait for it.
#[must_use = "the task runs anyway, but its error is lost unless it is awaited or waited for"]
pub struct Task<T> {
    shared: Arc<Shared<T>>,
    /// The same, if it found no free thread.
    queued: Option<Arc<dyn Job>>,
    /// The helper of the task that has spawned it, while that one runs.
    parent: Weak<Pool>,
    /// The thread that has last handed it to a helper.
    helped_by: Option<ThreadId>,
}

type Body<T> = Box<dyn FnOnce() -> Result<T> + Send>;
/// What the closure returned, or its panic.
type Outcome<T> = thread::Result<Result<T>>;

struct Shared<T> {
    /// Whoever takes it must set the outcome.
    body: Mutex<Option<Body<T>>>,
    progress: Mutex<Progress<T>>,
    finished: Condvar,
}

enum Progress<T> {
    Unfinished(Option<Waker>),
    Finished(Outcome<T>),
    Delivered,
}

impl Device {
    /// Runs `body` on one of this device's own threads, inside [`run`](Self::run), and returns at once.
    ///
    /// ```
    /// let device = offload_runtime::Device::best()?;
    /// let task = device.spawn(|device| device.upload(&[1, 2, 3])?.to_vec());
    /// assert_eq!(task.wait()?, [1, 2, 3]);
    /// # Ok::<(), offload_runtime::Error>(())
    /// ```
    ///
    /// Up to 16 tasks of a device run at once, and on a GPU their copies and kernels overlap. Further
    /// ones start in order as threads become free. A task may wait for any other `Task`, even one that
    /// has not started, and for those that it has spawned also through another thread. If no thread can
    /// be started for it, the task's result is an error.
    pub fn spawn<T: Send + 'static>(
        &self,
        body: impl FnOnce(&Device) -> Result<T> + Send + 'static,
    ) -> Task<T> {
        let device = self.clone();
        let shared = Arc::new(Shared {
            body: Mutex::new(Some(Box::new(move || device.run(|| body(&device))?))),
            progress: Mutex::new(Progress::Unfinished(None)),
            finished: Condvar::new(),
        });
        let job: Arc<dyn Job> = shared.clone();
        let is_queued = Pool::of(self).submit(Arc::clone(&job));
        let parent = is_queued.then(Pool::helper).flatten();
        Task {
            shared,
            parent: parent.as_ref().map_or_else(Weak::new, Arc::downgrade),
            queued: is_queued.then_some(job),
            helped_by: None,
        }
    }
}

impl<T> Task<T> {
    /// Blocks until the closure has ended, and returns its result.
    ///
    /// # Panics
    ///
    /// With the closure's own panic, or if the task has already given its result as a `Future`.
    pub fn wait(mut self) -> Result<T> {
        self.help();
        let is_unfinished = |it: &mut Progress<T>| matches!(it, Progress::Unfinished(_));
        let progress = lock(&self.shared.progress);
        let progress = self.shared.finished.wait_while(progress, is_unfinished);
        drop(progress.unwrap_or_else(PoisonError::into_inner));
        self.deliver()
    }

    /// If the waiter is a task, or may wait on behalf of one, sees to it that this one gets a thread.
    fn help(&mut self) {
        if let Some(job) = &self.queued
            && lock(&self.shared.body).is_some()
            && let Some(helper) = Pool::helper().or_else(|| self.parent.upgrade())
            && let waiter = thread::current().id()
            && self.helped_by.replace(waiter) != Some(waiter)
        {
            helper.submit(Arc::clone(job));
        }
    }

    /// Only for a task that has finished.
    fn deliver(&mut self) -> Result<T> {
        let progress = mem::replace(&mut *lock(&self.shared.progress), Progress::Delivered);
        match progress {
            Progress::Finished(outcome) => outcome.unwrap_or_else(|panic| resume_unwind(panic)),
            _ => panic!("this task has already given its result"),
        }
    }
}

impl<T> Future for Task<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        self.help();
        if let Progress::Unfinished(waker) = &mut *lock(&self.shared.progress) {
            *waker = Some(context.waker().clone());
            return Poll::Pending;
        }
        Poll::Ready(self.deliver())
    }
}

impl<T> fmt::Debug for Task<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_finished = !matches!(*lock(&self.shared.progress), Progress::Unfinished(_));
        (f.debug_struct("Task").field("is_finished", &is_finished)).finish_non_exhaustive()
    }
}

impl<T> Shared<T> {
    /// Gets the outcome from `end`, unless another thread has taken the closure.
    fn finish(&self, end: impl FnOnce(Body<T>) -> Result<T>) {
        let Some(body) = lock(&self.body).take() else {
            return;
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| end(body)));
        let before = mem::replace(&mut *lock(&self.progress), Progress::Finished(outcome));
        self.finished.notify_one();
        if let Progress::Unfinished(Some(waker)) = before {
            waker.wake();
        }
    }
}

impl<T: Send> Job for Shared<T> {
    fn run(&self) {
        self.finish(|body| body());
    }

    fn fail(&self, error: Error) {
        self.finish(|_| Err(error));
    }
}
