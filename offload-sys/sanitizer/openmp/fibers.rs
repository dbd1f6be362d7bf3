//! Stacks for the threads that have to wait. Those that never wait run one after another, on one.

use crate::launch::with;
use crate::{reports, system};
use std::collections::VecDeque;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::ptr;

/// As much as libomp gives a thread. Only the pages that are used take memory.
const STACK_SIZE: usize = 8 << 20;

/// The start of `ucontext_t`, and room for the rest of it.
#[repr(C, align(16))]
struct Context {
    flags: usize,
    link: *mut Context,
    stack: *mut c_void,
    stack_flags: c_int,
    stack_size: usize,
    registers: [u64; 1024],
}

unsafe extern "C" {
    fn getcontext(context: *mut Context) -> c_int;
    fn makecontext(context: *mut Context, start: extern "C" fn(), arguments: c_int, ...);
    fn swapcontext(old: *mut Context, new: *const Context) -> c_int;
    fn setcontext(new: *const Context) -> c_int;
}

struct Stack(Range<usize>);

impl Stack {
    fn new() -> Self {
        let page = system::getpagesize() as usize;
        let start = system::memalign(page, STACK_SIZE);
        if start.is_null() {
            reports::give_up(
                "there is no memory for the stack of another thread",
                "give the region a smaller `thread_limit`",
            );
        }
        // SAFETY: the page is ours. Without rights, it stops an overflow.
        unsafe { system::mprotect(start, page, 0) };
        Self(start.expose_provenance()..start.addr() + STACK_SIZE)
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        const READ_AND_WRITE: c_int = 3;
        let (start, page) = (system::pointer(self.0.start), system::getpagesize());
        // SAFETY: `new` allocated it, and no fiber runs between kernels.
        unsafe {
            system::mprotect(start, page as usize, READ_AND_WRITE);
            system::free(start);
        }
    }
}

#[derive(Default)]
pub(crate) struct Fibers {
    stacks: Vec<Stack>,
    /// The indices of the stacks that no fiber has.
    unused: Vec<usize>,
    /// The running fiber's stack, or `None` for that of the host's thread.
    current: Option<usize>,
    /// Each context is a local of the `switch` that is waiting.
    waiting: VecDeque<(*const Context, Option<usize>)>,
    /// How far down the host thread's stack was in use when it began to wait.
    host_bottom: usize,
}

impl Fibers {
    pub(super) fn any_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// The stacks of the waiting threads. Those on the host's are below `host_top`.
    pub(crate) fn stacks(&self, host_top: usize) -> Vec<Range<usize>> {
        let range = |stack: Option<usize>| match stack {
            Some(index) => self.stacks[index].0.clone(),
            None => self.host_bottom..host_top,
        };
        self.waiting
            .iter()
            .map(|(_, stack)| range(*stack))
            .collect()
    }

    fn resume_next(&mut self) -> *const Context {
        let (context, stack) = self.waiting.pop_front().expect("a fiber is waiting");
        self.current = stack;
        context
    }
}

/// Lets the fiber that has waited longest run, or a new one that calls `start`, which ends with
/// [`finish`]. It returns when this fiber's turn comes again.
pub(super) fn switch(start: Option<extern "C" fn()>) {
    let mut contexts = Box::<[Context; 2]>::new_uninit();
    let own = contexts.as_mut_ptr().cast::<Context>();
    let next = with(|launch| {
        let fibers = &mut launch.fibers;
        fibers.waiting.push_back((own, fibers.current));
        if fibers.current.is_none() {
            fibers.host_bottom = system::stack_pointer();
        }
        let Some(start) = start else {
            return fibers.resume_next();
        };
        let index = fibers.unused.pop().unwrap_or_else(|| {
            fibers.stacks.push(Stack::new());
            fibers.stacks.len() - 1
        });
        fibers.current = Some(index);
        // SAFETY: there is room for a second context, and the stack is unused.
        unsafe {
            let new = own.add(1);
            getcontext(new);
            ((*new).link, (*new).stack_flags) = (ptr::null_mut(), 0);
            (*new).stack = system::pointer(fibers.stacks[index].0.start);
            (*new).stack_size = STACK_SIZE;
            makecontext(new, start, 0);
            new.cast_const()
        }
    });
    // SAFETY: `next` is new or was saved here, by a fiber whose box lives until it is resumed.
    unsafe { swapcontext(own, next) };
}

/// Ends a fiber that `switch` started. The host thread's own is still waiting, at least.
pub(super) fn finish() {
    let next = with(|launch| {
        launch.fibers.unused.extend(launch.fibers.current);
        launch.fibers.resume_next()
    });
    // SAFETY: as in `switch`. The frames that are left behind own nothing.
    unsafe { setcontext(next) };
}
