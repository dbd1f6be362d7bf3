//! Locks, critical sections, flushes and reductions.

use super::{Unused, pass_turn};
use crate::launch::{Launch, with};
use crate::races::ThreadId;
use crate::{exports, lock, memory, system};
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU8, Ordering};

/// What all flushes acquire and release.
const FLUSH: usize = 0;

/// A kernel and its thread. Kernels on several threads of the host may share a lock.
type Holder = (u64, ThreadId);

/// Who holds each lock, and how many times.
static HELD: Mutex<BTreeMap<usize, (Holder, i32)>> = Mutex::new(BTreeMap::new());

/// Returns how many times the running thread now holds the lock, or 0.
fn try_take(launch: &Launch, address: usize, nests: bool) -> i32 {
    let (me, mut held) = ((launch.kernel.id, launch.kernel.thread.id), lock(&HELD));
    let (holder, count) = held.entry(address).or_insert((me, 0));
    if *holder != me || (*count > 0 && !nests) {
        return 0;
    }
    *count += 1;
    *count
}

fn give_back(address: usize) {
    let mut held = lock(&HELD);
    if let Some((holder, count @ 2..)) = held.remove(&address) {
        held.insert(address, (holder, count - 1));
    }
}

fn test(address: usize, nests: bool) -> i32 {
    let count = with(|launch| {
        let count = try_take(launch, address, nests);
        if count > 0 {
            launch.acquire(address);
        }
        count
    });
    if count == 0 {
        pass_turn();
        system::sched_yield();
    }
    count
}

fn set(address: usize, nests: bool) {
    while test(address, nests) == 0 {}
}

fn unset(address: usize) {
    with(|launch| launch.release(address));
    give_back(address);
}

fn init(address: usize) {
    let range = address..address + size_of::<usize>();
    lock(&HELD).remove(&address);
    if let Some(block) = memory::find(address) {
        let mut contents = block.contents();
        if contents.part_with(&range).is_some() {
            contents.note_setup(&range);
        }
    }
}

/// Each thread adds its own share. That orders nothing, so it hides no race.
fn begin_combining(address: usize) -> i32 {
    while with(|launch| try_take(launch, address, true)) == 0 {
        system::sched_yield();
    }
    set_combining(true);
    1
}

fn end_combining(address: usize) {
    set_combining(false);
    give_back(address);
}

fn set_combining(is_combining: bool) {
    with(|launch| {
        launch.close_runs();
        launch.kernel.thread.is_combining = is_combining;
    });
}

exports! {
    fn omp_init_lock(lock: usize) { init(lock) }
    fn omp_init_lock_with_hint(lock: usize) { init(lock) }
    fn omp_init_nest_lock(lock: usize) { init(lock) }
    fn omp_init_nest_lock_with_hint(lock: usize) { init(lock) }
    fn omp_set_lock(lock: usize) { set(lock, false) }
    fn omp_set_nest_lock(lock: usize) { set(lock, true) }
    fn omp_test_lock(lock: usize) -> i32 { test(lock, false) }
    fn omp_test_nest_lock(lock: usize) -> i32 { test(lock, true) }
    fn omp_unset_lock(lock: usize) { unset(lock) }
    fn omp_unset_nest_lock(lock: usize) { unset(lock) }

    fn __kmpc_critical(_: Unused, _: i32, name: usize) { set(name, false) }
    fn __kmpc_critical_with_hint(_: Unused, _: i32, name: usize) { set(name, false) }
    fn __kmpc_end_critical(_: Unused, _: i32, name: usize) { unset(name) }
    // The first byte of a guard says whether C++ has initialised a function's static variable.
    fn __cxa_guard_acquire(guard: usize) -> i32 {
        set(guard, false);
        // SAFETY: compiled code passes its own guard.
        let is_done = unsafe { AtomicU8::from_ptr(system::pointer(guard)) }.load(Ordering::Acquire) != 0;
        if is_done {
            give_back(guard);
        }
        (!is_done).into()
    }

    fn __cxa_guard_release(guard: usize) {
        // SAFETY: compiled code passes its own guard.
        unsafe { AtomicU8::from_ptr(system::pointer(guard)) }.store(1, Ordering::Release);
        unset(guard);
    }

    fn __cxa_guard_abort(guard: usize) { unset(guard) }

    fn fence() { with(|launch| launch.release(FLUSH)) }
    fn __kmpc_flush() { with(|launch| launch.release(FLUSH)) }

    fn __kmpc_reduce(_: Unused, _: i32, _: i32, _: usize, _: Unused, _: Unused, name: usize) -> i32 {
        begin_combining(name)
    }

    fn __kmpc_reduce_nowait(_: Unused, _: i32, _: i32, _: usize, _: Unused, _: Unused, name: usize) -> i32 {
        begin_combining(name)
    }

    fn __kmpc_end_reduce(_: Unused, _: i32, name: usize) { end_combining(name) }
    fn __kmpc_end_reduce_nowait(_: Unused, _: i32, name: usize) { end_combining(name) }
}
