//! All that the sanitizer knows about one thread of the host, and the kernel that it runs.

use crate::access::Run;
use crate::construct::Construct;
use crate::openmp::{Fibers, Team, Thread};
use crate::owner::{Owner, View};
use crate::races::{Clock, Shadow};
use crate::reports::{self, Place};
use crate::site::Site;
use crate::system::Segment;
use std::cell::Cell;
use std::collections::HashMap;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Default)]
pub(crate) struct Launch {
    /// The runs that this thread is in, with the innermost last.
    pub(crate) owners: Vec<Arc<Owner>>,
    /// For a worker of the host's OpenMP, the run that its team is in.
    pub(crate) inherited_owner: Option<Arc<Owner>>,
    pub(crate) construct: Option<Construct>,
    /// Where the host is calling a routine such as `omp_target_memcpy`.
    pub(crate) routine: Option<Arc<Place>>,
    /// The host address and the size of the device memory that the runtime is about to allocate.
    pub(crate) allocating: Option<(usize, usize)>,
    /// What the kernel puts on the stack is below this.
    pub(crate) stack_top: usize,
    pub(crate) fibers: Fibers,
    pub(crate) kernel: Kernel,
}

/// What starts afresh with each kernel.
#[derive(Default)]
pub(crate) struct Kernel {
    /// No other kernel has it. It is 0 for code outside any, such as an image's constructors.
    pub(crate) id: u64,
    pub(crate) shares_host_memory: bool,
    pub(crate) views: Vec<View>,
    pub(crate) runs: Vec<Run>,
    /// The indices of the runs that may be open.
    pub(crate) open: Vec<usize>,
    /// The user's latest call into a system header.
    pub(crate) caller: Option<&'static Site>,
    pub(crate) segments: Vec<Segment>,
    /// Where a bad access goes instead.
    pub(crate) scratch: Vec<u8>,
    pub(crate) blank_reads: u64,
    /// Rises with each access that may be a wait for another thread.
    pub(crate) impatience: u32,

    pub(crate) shadow: Shadow,
    pub(crate) now: u32,
    /// All that happened before this time is ordered before all that happens now.
    pub(crate) synced: u32,
    /// What the latest release of each lock or atomic variable knew.
    pub(crate) released: HashMap<usize, Clock>,
    pub(crate) team: Team,
    pub(crate) thread: Thread,
}

thread_local! {
    /// It has no destructor, since a region may run while the program ends.
    static CURRENT: Cell<*mut Launch> = const { Cell::new(ptr::null_mut()) };
    static CLEANER: Cleaner = const { Cleaner };
}

struct Cleaner;

impl Drop for Cleaner {
    fn drop(&mut self) {
        // A kernel that calls `exit` may be on one of the launch's own stacks.
        if with(|launch| launch.kernel.id == 0) {
            // SAFETY: `create` made it, and nothing borrows it outside `with`.
            drop(unsafe { Box::from_raw(CURRENT.replace(ptr::null_mut())) });
        }
    }
}

#[cold]
fn create() -> *mut Launch {
    CURRENT.set(Box::into_raw(Box::default()));
    let _ = CLEANER.try_with(|_| ());
    CURRENT.get()
}

/// `work` never calls this again, runs no code of the user's, and stays on its stack.
#[inline]
pub(crate) fn with<T>(work: impl FnOnce(&mut Launch) -> T) -> T {
    let known = CURRENT.get();
    let launch = if known.is_null() { create() } else { known };
    // SAFETY: it is this thread's own, and by the rule above nothing else borrows it.
    work(unsafe { &mut *launch })
}

impl Launch {
    pub(crate) fn owner(&self) -> Option<&Arc<Owner>> {
        self.owners.last().or(self.inherited_owner.as_ref())
    }

    pub(crate) fn begin_kernel(&mut self, stack_top: usize, shares_host_memory: bool) {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        let id = COUNT.fetch_add(1, Ordering::Relaxed);
        if id == 1 {
            reports::log_first_kernel();
        }
        self.stack_top = stack_top;
        self.kernel = Kernel {
            id,
            shares_host_memory,
            views: self.owner().map_or(Vec::new(), |owner| owner.views()),
            team: Team::initial(self.stack_top),
            thread: Thread::initial(self.stack_top),
            ..Kernel::default()
        };
    }

    pub(crate) fn end_construct(&mut self) {
        self.close_runs();
        (self.construct, self.kernel) = Default::default();
    }
}
