//! Keeps other threads from work that exit handlers would pull apart: loading the runtime or an
//! image, and using a GPU's driver that has shut down.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// No wait here lasts for ever, since an exit handler may be waiting for the same thread.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// The thread that has called `exit`.
static EXITING: OnceLock<libc::pthread_t> = OnceLock::new();
/// How many threads are loading the runtime or an image.
static LOADING: AtomicUsize = AtomicUsize::new(0);

fn this_thread() -> libc::pthread_t {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() }
}

extern "C" fn begin_exit() {
    EXITING.get_or_init(this_thread);
    let start = Instant::now();
    // It is a write, so that a thread that starts to load later sees `EXITING`.
    while LOADING.fetch_add(0, Ordering::SeqCst) > 0 && start.elapsed() < LONGEST_WAIT {
        sleep(Duration::from_millis(1));
    }
}

/// On the main thread, arranges to hear of its `exit` before any handler does.
pub(super) fn watch_main_thread() {
    struct Watch;
    impl Drop for Watch {
        fn drop(&mut self) {
            begin_exit();
        }
    }
    thread_local!(static WATCH: Watch = const { Watch });
    // SAFETY: neither has preconditions.
    if unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() } {
        let _ = WATCH.try_with(|_| ());
    }
}

/// Arranges to hear of any thread's `exit`, before the handlers that there are so far.
pub(super) fn watch_any_thread() {
    // SAFETY: `begin_exit` is in a pinned module.
    unsafe { libc::atexit(begin_exit) };
}

fn is_another_exiting() -> bool {
    EXITING.get().is_some_and(|thread| *thread != this_thread())
}

/// If another thread is ending the program, waits for that end. An error instead could abort the
/// program, or change its status.
pub(super) fn give_way() {
    static DEADLINE: OnceLock<Instant> = OnceLock::new();
    if is_another_exiting() {
        let deadline = DEADLINE.get_or_init(|| Instant::now() + LONGEST_WAIT);
        sleep(deadline.saturating_duration_since(Instant::now()));
    }
}

/// While it lives, `exit` waits. It would destroy LLVM's globals while they are being made.
pub(super) struct Loading(());

impl Loading {
    pub(super) fn begin() -> Self {
        LOADING.fetch_add(1, Ordering::SeqCst);
        if is_another_exiting() {
            LOADING.fetch_sub(1, Ordering::SeqCst);
            give_way();
            LOADING.fetch_add(1, Ordering::SeqCst);
        }
        Self(())
    }
}

impl Drop for Loading {
    fn drop(&mut self) {
        LOADING.fetch_sub(1, Ordering::SeqCst);
    }
}
