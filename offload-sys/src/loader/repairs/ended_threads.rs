//! Keeps an ended thread's memory for as long as libomp's workers point into it.
//!
//! A task comes from a pool of the thread that made it. The worker that ran it keeps the block on a
//! list, to hand back later. When the thread ends, libomp frees the pool and the thread's record all
//! the same. So those are held here, and freed once no worker's record has an address inside them.

use super::linkage::Linkage;
use libc::{pthread_attr_t, pthread_key_t, pthread_t};
use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// libomp calls it when it takes a thread on.
pub(super) const FIRST_CALL: &CStr = c"pthread_setspecific";

/// A pool has 1 MiB, and nothing else of a thread's comes near that.
const SMALLEST_POOL: usize = 512 << 10;

/// The blocks that libomp has freed for one thread.
type Remains = Vec<Range<usize>>;

struct State {
    /// Each worker, with the words of its record.
    workers: Vec<(pthread_t, &'static [AtomicUsize])>,
    /// Whether libomp may have started workers before the hooks were there.
    has_unknown_workers: bool,
    held: Vec<Remains>,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State {
        workers: Vec::new(),
        has_unknown_workers: false,
        held: Vec::new(),
    });
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

static USERS: AtomicUsize = AtomicUsize::new(0);

/// How many threads have used libomp and have not begun to end. Its workers do not count.
pub(super) fn users() -> usize {
    USERS.load(Ordering::Relaxed)
}

/// Marks a thread that uses libomp. It drops before libomp hears of the thread's end.
struct User;

thread_local! {
    static USER: User = {
        USERS.fetch_add(1, Ordering::Relaxed);
        User
    };
    /// Set while the thread is ending. It has no destructor, so it can still be used then.
    static REMAINS: Cell<*mut Remains> = const { Cell::new(ptr::null_mut()) };
}

impl Drop for User {
    fn drop(&mut self) {
        USERS.fetch_sub(1, Ordering::Relaxed);
        REMAINS.set(Box::into_raw(Box::default()));
        finish_after_libomp(1);
    }
}

pub(super) fn install(libomp: &Linkage, had_libomp: bool) {
    state().has_unknown_workers = had_libomp;
    // SAFETY: each hook has its function's signature, and calls that function.
    unsafe {
        libomp.redirect(c"pthread_join", join_worker as _);
        libomp.redirect(c"pthread_create", start_worker as _);
        libomp.redirect(c"free", free as _);
        libomp.redirect(FIRST_CALL, set_thread_number as _);
    }
}

unsafe extern "C" fn start_worker(
    thread: *mut pthread_t,
    attributes: *const pthread_attr_t,
    start: extern "C" fn(*mut c_void) -> *mut c_void,
    record: *mut c_void,
) -> c_int {
    // The lock keeps the new thread from asking whether it is a worker too early.
    let mut state = state();
    // SAFETY: libomp's arguments go on unchanged. A record lasts until its thread is joined, and
    // the two words before it are its own address and its size.
    unsafe {
        let status = libc::pthread_create(thread, attributes, start, record);
        if status == 0 && !record.is_null() {
            let [address, size] = record.cast::<[usize; 2]>().sub(1).read();
            let is_known = address == record.addr();
            let words = if is_known {
                size / size_of::<usize>()
            } else {
                0
            };
            state.has_unknown_workers |= !is_known;
            let record = std::slice::from_raw_parts(record.cast(), words);
            state.workers.push((*thread, record));
        }
        status
    }
}

unsafe extern "C" fn join_worker(thread: pthread_t, result: *mut *mut c_void) -> c_int {
    state().workers.retain(|(worker, _)| *worker != thread);
    // SAFETY: libomp's arguments go on unchanged.
    unsafe { libc::pthread_join(thread, result) }
}

unsafe extern "C" fn free(block: *mut c_void) {
    // SAFETY: the block is from `malloc`, and only this thread has its `REMAINS`.
    unsafe {
        match REMAINS.get().as_mut() {
            Some(remains) => {
                let start = block.expose_provenance();
                remains.push(start..start + libc::malloc_usable_size(block));
            }
            None => libc::free(block),
        }
    }
}

unsafe extern "C" fn set_thread_number(key: pthread_key_t, value: *const c_void) -> c_int {
    // SAFETY: it has no preconditions.
    let thread = unsafe { libc::pthread_self() };
    let is_worker = state().workers.iter().any(|(worker, _)| *worker == thread);
    if !is_worker {
        let _ = USER.try_with(|_| ());
    }
    // SAFETY: libomp's arguments go on unchanged.
    unsafe { libc::pthread_setspecific(key, value) }
}

/// The destructors of keys run after Rust's, in rounds. libomp's runs in the first, and this one's
/// value counts them.
fn finish_after_libomp(round: usize) {
    unsafe extern "C" fn finish(round: *mut c_void) {
        if round.addr() == 1 {
            return finish_after_libomp(2);
        }
        // SAFETY: `User` made the box before it set the key, and it is taken once.
        let remains = unsafe { Box::from_raw(REMAINS.replace(ptr::null_mut())) };
        state().hold(*remains);
    }
    static KEY: LazyLock<Option<pthread_key_t>> = LazyLock::new(|| {
        let mut key = 0;
        // SAFETY: `finish` is in a pinned module.
        (unsafe { libc::pthread_key_create(&mut key, Some(finish)) } == 0).then_some(key)
    });
    if let Some(key) = *KEY {
        // SAFETY: the key is never deleted.
        unsafe { libc::pthread_setspecific(key, ptr::without_provenance(round)) };
    }
}

impl State {
    /// Adds one thread's remains, and frees all that no worker can reach.
    fn hold(&mut self, remains: Remains) {
        let has_pool = remains.iter().any(|block| block.len() >= SMALLEST_POOL);
        if has_pool && self.has_unknown_workers {
            return;
        }
        self.held.push(remains);
        // A worker gains no address in a thread that has ended, and gives one up after its last use.
        let mut addresses = Vec::new();
        for (_, record) in &self.workers {
            for word in *record {
                match word.load(Ordering::Acquire) {
                    0 => {}
                    address => addresses.push(address),
                }
            }
        }
        addresses.sort_unstable();
        let is_reached = |block: &Range<usize>| {
            let next = addresses.partition_point(|address| *address < block.start);
            addresses.get(next).is_some_and(|next| *next < block.end)
        };
        self.held.retain(|remains| {
            let is_kept = remains.iter().any(is_reached);
            for block in remains.iter().filter(|_| !is_kept) {
                // SAFETY: libomp asked for this, and nothing uses the block any more.
                unsafe { libc::free(ptr::with_exposed_provenance_mut(block.start)) };
            }
            is_kept
        });
    }
}
