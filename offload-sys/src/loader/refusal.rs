//! Carries an error past the C code, which cannot return one, to the `Device::run` around it.

use super::problem::say;
use super::{Cause, Problem, Sanitizer};
use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};

/// A loop that waits for a kernel's result never ends once kernels are skipped, so the program is
/// ended after this many.
const MOST_SKIPPED: usize = 1 << 20;

/// Whether any call has been given a device. A team's threads inherit that choice.
static HAS_CHOSEN: AtomicBool = AtomicBool::new(false);

/// What has gone wrong in one `Device::run`.
#[derive(Default)]
struct Run {
    first: Option<Problem>,
    /// Data may be unwritten, so no more kernels run.
    is_stopped: bool,
    skipped: usize,
}

thread_local! {
    static RUN: RefCell<Option<Run>> = const { RefCell::new(None) };
}

/// Runs `body`. A construct on this thread that cannot run is skipped, and becomes the error.
pub fn catch_refusal<T>(body: impl FnOnce() -> T) -> Result<T, Problem> {
    catch(body, Sanitizer::get())
}

/// The same, but the sanitizer's findings go to an enclosing run, or to the exit status.
pub fn catch_refusal_alone<T>(body: impl FnOnce() -> T) -> Result<T, Problem> {
    catch(body, None)
}

fn catch<T>(body: impl FnOnce() -> T, sanitizer: Option<Sanitizer>) -> Result<T, Problem> {
    /// Puts back an enclosing call's state, also on a panic.
    struct Outer(Option<Run>, Option<Sanitizer>);
    impl Drop for Outer {
        fn drop(&mut self) {
            swap_run(self.0.take());
            if let Some(sanitizer) = self.1 {
                sanitizer.end_run();
            }
        }
    }
    // Only the first call writes, so that threads do not contend for it.
    if !has_chosen() {
        HAS_CHOSEN.store(true, Ordering::Relaxed);
    }
    let mut outer = Outer(swap_run(Some(Run::default())), sanitizer);
    outer.1.inspect(|sanitizer| sanitizer.begin_run());
    let value = body();
    let finding = outer.1.take().and_then(Sanitizer::end_run);
    let problem = swap_run(None).and_then(|run| run.first).or(finding);
    problem.map_or(Ok(value), Err)
}

pub(super) fn has_chosen() -> bool {
    HAS_CHOSEN.load(Ordering::Relaxed)
}

pub(super) fn is_in_run() -> bool {
    with_run(|_| ()).is_some()
}

// These two also work while the thread's locals are being destroyed.

fn swap_run(new: Option<Run>) -> Option<Run> {
    RUN.try_with(|run| run.replace(new)).ok().flatten()
}

fn with_run<T>(change: impl FnOnce(&mut Run) -> T) -> Option<T> {
    let result = RUN.try_with(|run| run.borrow_mut().as_mut().map(change));
    result.ok().flatten()
}

/// Whether a `Device::run` will return the problem.
fn keep(problem: &Problem) -> bool {
    let keep_first = |run: &mut Run| {
        run.is_stopped |= matches!(
            problem.cause,
            Cause::Driver | Cause::Transfer | Cause::Argument | Cause::OutOfMemory
        );
        run.first.get_or_insert_with(|| problem.clone());
    };
    with_run(keep_first).is_some()
}

/// For a construct that did not run. With nobody to return an error to, it ends the program.
pub(super) fn refuse(problem: Problem) {
    // A wrapper returns the failures of its own copies, on whichever thread they were made.
    if !keep(&problem) && problem.cause != Cause::Transfer {
        problem.exit();
    }
}

/// For a construct that the observer has refused, and whose wrapper returns the reason.
pub(super) fn stop() {
    keep(&Problem::new(
        Cause::Argument,
        "a section reaches outside its argument",
        "pass a longer argument",
    ));
    skips_kernel();
}

/// For a routine whose result tells C of the failure too.
pub(super) fn report(problem: Problem) {
    if !keep(&problem) {
        say(format_args!("error: {problem}"));
    }
}

/// Whether a kernel must be skipped, because an earlier construct has failed and its data may be unwritten.
pub(super) fn skips_kernel() -> bool {
    let skip = |run: &mut Run| {
        run.skipped += usize::from(run.is_stopped);
        if let Some(problem) = run.first.as_ref().filter(|_| run.skipped > MOST_SKIPPED) {
            problem.exit();
        }
        run.is_stopped
    };
    with_run(skip).unwrap_or(false)
}
