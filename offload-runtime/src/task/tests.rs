//! Scheduling and delivery. `tests/safe` has tasks that run kernels.

use super::pool::{THREADS, lock};
use crate::{Device, Result, Task};
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind, panic_any};
use std::pin::Pin;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Barrier, Mutex, MutexGuard};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;

/// Two devices, whose threads no other test uses meanwhile.
fn devices() -> (MutexGuard<'static, ()>, Device, Device) {
    static TURN: Mutex<()> = Mutex::new(());
    let all = Device::all().unwrap();
    (lock(&TURN), all[0].clone(), all[1].clone())
}

/// A waker, and what hears of its wakes.
fn waker() -> (Waker, Receiver<()>) {
    struct Bell(Sender<()>);
    impl Wake for Bell {
        fn wake(self: Arc<Self>) {
            // It panics if nothing listens.
            self.0.send(()).unwrap();
        }
    }
    let (sender, receiver) = channel();
    (Arc::new(Bell(sender)).into(), receiver)
}

fn poll<F: Future + Unpin>(future: &mut F, waker: &Waker) -> Poll<F::Output> {
    Pin::new(future).poll(&mut Context::from_waker(waker))
}

/// Polls all the tasks before it waits for any, as `join_all` does.
fn join_all<T>(mut tasks: Vec<Task<T>>) -> Result<Vec<T>> {
    let (waker, wakes) = waker();
    let mut results = Vec::from_iter(tasks.iter_mut().map(|task| poll(task, &waker)));
    (results.iter().filter(|it| it.is_pending())).for_each(|_| wakes.recv().unwrap());
    let finish = |(result, task): (Poll<_>, &mut Task<T>)| match result {
        Poll::Ready(result) => result,
        Poll::Pending => match poll(task, &waker) {
            Poll::Ready(result) => result,
            Poll::Pending => panic!("it was woken too early"),
        },
    };
    results.drain(..).zip(&mut tasks).map(finish).collect()
}

/// A task that ends when it is told to.
fn gated<T: Send + 'static>(device: &Device, value: T) -> (Sender<()>, Task<T>) {
    let (open, gate) = channel();
    (
        open,
        device.spawn(move |_| Ok(gate.recv().map(|()| value).unwrap())),
    )
}

/// Runs `body` once on each of the device's threads, when all of them are taken.
fn on_every_thread<T: Send + 'static>(
    device: &Device,
    body: impl Fn(&Device) -> Result<T> + Clone + Send + 'static,
) -> Vec<T> {
    let barrier = Arc::new(Barrier::new(THREADS));
    let spawn = |_| {
        let (barrier, body) = (Arc::clone(&barrier), body.clone());
        device.spawn(move |device| {
            barrier.wait();
            let result = body(device);
            barrier.wait();
            result
        })
    };
    join_all((0..THREADS).map(spawn).collect()).unwrap()
}

#[test]
fn a_task_has_its_device_as_the_default_and_a_large_stack() {
    let (_turn, _, device) = devices();
    let task = device.spawn(|_| {
        std::hint::black_box(&mut [0_u8; 3 << 20]);
        // SAFETY: it only reads a number.
        Ok(unsafe { offload_sys::api().unwrap().omp_get_default_device() })
    });
    assert_eq!(task.wait().unwrap(), device.id());
}

#[test]
fn only_the_latest_waker_is_woken() {
    let (_turn, device, _) = devices();
    let ((open, mut task), (old, old_wakes), (new, new_wakes)) =
        (gated(&device, 7), waker(), waker());
    assert!(poll(&mut task, &old).is_pending() && poll(&mut task, &new).is_pending());
    open.send(()).unwrap();
    new_wakes.recv().unwrap();
    assert!(old_wakes.try_recv().is_err());
    assert!(matches!(poll(&mut task, &old), Poll::Ready(Ok(7))));

    let again = catch_unwind(AssertUnwindSafe(|| poll(&mut task, &new))).unwrap_err();
    assert_eq!(
        again.downcast_ref(),
        Some(&"this task has already given its result")
    );
    catch_unwind(|| task.wait()).unwrap_err();
}

#[test]
fn a_task_may_be_polled_and_then_waited_for_on_another_thread() {
    let (_turn, device, _) = devices();
    let (open, mut task) = gated(&device, 7);
    assert!(poll(&mut task, Waker::noop()).is_pending());
    let waiter = thread::spawn(|| task.wait());
    open.send(()).unwrap();
    assert_eq!(waiter.join().unwrap().unwrap(), 7);
}

#[test]
fn a_panic_reaches_the_waiter() {
    let (_turn, device, _) = devices();
    let spawn = || device.spawn::<()>(|_| panic_any(42));
    let waited = catch_unwind(|| spawn().wait()).unwrap_err();
    let polled = catch_unwind(|| join_all(vec![spawn()])).unwrap_err();
    assert_eq!(
        [waited.downcast_ref(), polled.downcast_ref()],
        [Some(&42); 2]
    );
}

#[test]
fn abandoned_tasks_run_and_cost_no_thread() {
    struct Bomb(Sender<()>);
    impl Drop for Bomb {
        fn drop(&mut self) {
            self.0.send(()).unwrap();
            panic!("on purpose");
        }
    }
    let (_turn, device, _) = devices();
    let (sender, heard) = channel();

    let (open, task) = gated(&device, Bomb(sender.clone()));
    drop(task);
    open.send(()).unwrap();
    heard.recv().unwrap();

    std::mem::forget(device.spawn(move |_| Ok(sender.send(()))));
    heard.recv().unwrap();

    let (open, mut task) = gated(&device, ());
    let (panicking, _) = waker();
    assert!(poll(&mut task, &panicking).is_pending());
    open.send(()).unwrap();
    task.wait().unwrap();

    drop(device.spawn::<()>(|_| panic!("on purpose")));
    assert_eq!(on_every_thread(&device, |_| Ok(())).len(), THREADS);
}

#[test]
fn thousands_of_tasks_share_few_threads() {
    let (_turn, device, _) = devices();
    let (gates, blockers): (Vec<_>, Vec<_>) = (0..THREADS).map(|_| gated(&device, ())).unzip();
    let spawn = |number| device.spawn(move |_| Ok((number, thread::current().id())));
    let tasks = Vec::from_iter((0..5000).map(spawn));
    gates.iter().for_each(|open| open.send(()).unwrap());
    join_all(blockers).unwrap();
    let (numbers, threads): (Vec<_>, HashSet<_>) = join_all(tasks).unwrap().into_iter().unzip();
    assert!(numbers.into_iter().eq(0..5000));
    assert!(threads.len() <= THREADS && !threads.contains(&thread::current().id()));
}

#[test]
fn tasks_that_take_every_thread_may_wait_for_more() {
    fn leaves(device: &Device, depth: u32) -> Result<u32> {
        if depth == 0 {
            return Ok(1);
        }
        let [left, right] = [(); 2].map(|()| device.spawn(move |it| leaves(it, depth - 1)));
        Ok(right.wait()? + left.wait()?)
    }
    let (_turn, device, _) = devices();
    assert_eq!(on_every_thread(&device, |it| leaves(it, 4)), [16; THREADS]);

    let awaited = on_every_thread(&device, |device| {
        let tasks = (0..50).map(|number| device.spawn(move |_| Ok(number)));
        Ok(join_all(tasks.collect())?.iter().sum::<i32>())
    });
    assert_eq!(awaited, [1225; THREADS]);

    let elsewhere = on_every_thread(&device, |device| {
        let task = device.spawn(|_| Ok(7));
        thread::spawn(|| task.wait()).join().unwrap()
    });
    assert_eq!(elsewhere, [7; THREADS]);
}

#[test]
fn a_task_may_wait_for_one_on_a_busy_device() {
    let (_turn, device, busy) = devices();
    let (gates, blockers): (Vec<_>, Vec<_>) = (0..THREADS).map(|_| gated(&busy, ())).unzip();
    let inner = busy.spawn(|device| Ok(device.clone()));
    assert_eq!(device.spawn(|_| inner.wait()).wait().unwrap(), busy);
    gates.iter().for_each(|open| open.send(()).unwrap());
    join_all(blockers).unwrap();
}
