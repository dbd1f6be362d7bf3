//! Stands between a library and the runtime's target constructs. The runtime aborts on a failed
//! launch and is silent about a fallback, so each launch is checked here first.

use super::{Library, Problem, Runtime, Slot, runtime};
use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

type Opaque = *mut c_void;

/// The leading fields of the runtime's `KernelArgsTy`, which every version shares.
#[repr(C)]
pub(super) struct KernelArgs {
    version: u32,
    count: i32,
    bases: Opaque,
    begins: *const usize,
    sizes: *const i64,
    types: *const i64,
    names: Opaque,
    mappers: Opaque,
    trip_count: u64,
    flags: u64,
}

const NOWAIT: u64 = 1;
const DEFAULT_DEVICE: i64 = -1;
const LAUNCHED: i32 = 0;
const TO_AND_FROM: i64 = 0x3;
const PRESENT: i64 = 0x1000;

pub(super) type LaunchFunction =
    unsafe extern "C" fn(Opaque, i64, i32, i32, Opaque, *mut KernelArgs) -> i32;

/// The last four arguments are dependences that only `nowait` forms take, and none reads.
pub(super) type DataFunction = unsafe extern "C" fn(
    Opaque,
    i64,
    i32,
    Opaque,
    *const usize,
    *const i64,
    *const i64,
    Opaque,
    Opaque,
    i32,
    Opaque,
    i32,
    Opaque,
);

/// One item of a construct's map list.
#[derive(Clone, Copy, Debug)]
pub struct Section {
    /// Its first host address.
    pub begin: usize,
    /// Its size in bytes.
    pub size: i64,
    /// The runtime's `tgt_map_type` bits.
    pub map_type: i64,
}

/// A moment in a construct. A region has both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapEvent {
    /// The runtime is about to map the sections.
    Enter,
    /// The runtime has unmapped them.
    Exit,
}

/// Watches map lists, with OpenMP's number of their device.
pub struct MapObserver {
    /// Whether a construct is of interest. If so, it runs without `nowait`.
    pub wants: fn(usize, &mut dyn Iterator<Item = Section>) -> bool,
    /// Called for each construct of interest.
    pub observe: fn(MapEvent, usize, &mut dyn Iterator<Item = Section>),
    /// Whether a section counts as `present`, even if the runtime has no mapping for it.
    pub vouches: fn(usize, &Section) -> bool,
    /// May carry out one item of a `target update`, and says whether it did.
    pub updates: fn(usize, &Section) -> bool,
}

static OBSERVER: OnceLock<MapObserver> = OnceLock::new();

/// Installs the one observer.
pub fn set_map_observer(observer: MapObserver) {
    OBSERVER.get_or_init(|| observer);
}

/// Whether any call has been given a device. A team's threads inherit that choice.
static HAS_CHOSEN: AtomicBool = AtomicBool::new(false);

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static REFUSAL: RefCell<Option<Problem>> = const { RefCell::new(None) };
}

/// Runs `body`. A construct on this thread that cannot run is skipped, and becomes the error.
pub fn catch_refusal<T>(body: impl FnOnce() -> T) -> Result<T, Problem> {
    /// Puts back an enclosing call's state, also on a panic.
    struct Outer(bool, Option<Problem>);
    impl Drop for Outer {
        fn drop(&mut self) {
            CATCHING.set(self.0);
            swap_refusal(self.1.take());
        }
    }
    // Only the first call writes, so that threads do not contend for it.
    if !HAS_CHOSEN.load(Ordering::Relaxed) {
        HAS_CHOSEN.store(true, Ordering::Relaxed);
    }
    let _outer = Outer(CATCHING.replace(true), swap_refusal(None));
    let value = body();
    swap_refusal(None).map_or(Ok(value), Err)
}

/// Also works while the thread's locals are being destroyed.
fn swap_refusal(new: Option<Problem>) -> Option<Problem> {
    REFUSAL
        .try_with(|refusal| refusal.replace(new))
        .ok()
        .flatten()
}

fn refuse(problem: Problem) {
    let keep_first = |refusal: &RefCell<Option<Problem>>| {
        _ = refusal.borrow_mut().get_or_insert_with(|| problem.clone())
    };
    if !CATCHING.get() || REFUSAL.try_with(keep_first).is_err() {
        problem.exit();
    }
}

/// Where a construct goes.
enum Destination {
    Device(usize),
    /// The source asked for the host by its number.
    Host,
}

fn destination(runtime: &Runtime, requested: i64) -> Result<Destination, Problem> {
    let id = match requested {
        // SAFETY: the runtime is initialised.
        DEFAULT_DEVICE => unsafe { runtime.api.omp_get_default_device() }.into(),
        id => id,
    };
    let is_host = id == runtime.slots()?.len() as i64;
    if is_host && (requested != DEFAULT_DEVICE || Some(id) != default_from_environment()) {
        return Ok(Destination::Host);
    }
    let slot = runtime.slot(id)?;
    // A program that uses no `Device` gets device 0, which nobody chose.
    if requested == DEFAULT_DEVICE
        && id == 0
        && !HAS_CHOSEN.load(Ordering::Relaxed)
        && default_from_environment().is_none()
    {
        runtime.announce_choice(slot);
    }
    Ok(Destination::Device(id as usize))
}

fn default_from_environment() -> Option<i64> {
    static DEFAULT: OnceLock<Option<i64>> = OnceLock::new();
    *DEFAULT.get_or_init(|| {
        std::env::var("OMP_DEFAULT_DEVICE")
            .ok()?
            .trim()
            .parse()
            .ok()
    })
}

/// A construct's map list, as the compiler passes it.
#[derive(Clone, Copy)]
struct MapList {
    count: i32,
    begins: *const usize,
    sizes: *const i64,
    types: *const i64,
}

impl MapList {
    fn sections(self) -> impl Iterator<Item = Section> {
        // SAFETY: a `MapList` is only made from a compiler's arrays of `count` items, during its call.
        (0..self.count as usize).map(move |i| unsafe {
            Section {
                begin: *self.begins.add(i),
                size: *self.sizes.add(i),
                map_type: *self.types.add(i),
            }
        })
    }

    /// The map types without what the observer has taken on itself, if it has taken anything.
    fn remaining_types(self, destination: &Destination, is_update: bool) -> Option<Vec<i64>> {
        let (&Destination::Device(id), Some(observer)) = (destination, OBSERVER.get()) else {
            return None;
        };
        let mut types = None;
        for (index, section) in self.sections().enumerate() {
            let taken = if is_update && (observer.updates)(id, &section) {
                TO_AND_FROM | PRESENT
            } else if section.map_type & PRESENT != 0 && (observer.vouches)(id, &section) {
                PRESENT
            } else {
                continue;
            };
            let all = || self.sections().map(|s| s.map_type).collect::<Vec<_>>();
            types.get_or_insert_with(all)[index] &= !taken;
        }
        types
    }

    /// A function that tells the observer of an event, if it wants to know.
    fn observer(self, destination: &Destination) -> Option<impl Fn(MapEvent) + use<>> {
        let (&Destination::Device(id), Some(observer)) = (destination, OBSERVER.get()) else {
            return None;
        };
        (observer.wants)(id, &mut self.sections())
            .then_some(move |event| (observer.observe)(event, id, &mut self.sections()))
    }
}

/// Runs `launch` on a thread that belongs to no team, and waits for it.
///
/// # Safety
///
/// What `launch` uses must be usable from another thread while this one waits.
unsafe fn on_new_thread(launch: impl Fn() -> i32) -> i32 {
    /// As much as a main thread has.
    const STACK_SIZE: usize = 8 << 20;
    struct Lent<'a>(&'a dyn Fn() -> i32);
    // SAFETY: the caller promises it.
    unsafe impl Sync for Lent<'_> {}
    let lent = &Lent(&launch);
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_SIZE)
            .spawn_scoped(scope, move || {
                let Lent(launch) = lent;
                launch()
            });
        thread
            .ok()
            .and_then(|thread| thread.join().ok())
            .unwrap_or_else(&launch)
    })
}

/// `__tgt_target_kernel`, with the library that calls it.
pub(super) unsafe extern "C" fn launch(
    library: &Library,
    location: Opaque,
    device: i64,
    teams: i32,
    threads: i32,
    region: Opaque,
    args: *mut KernelArgs,
) -> i32 {
    let checked = runtime().and_then(|runtime| {
        let destination = destination(runtime, device)?;
        if let Destination::Device(id) = destination {
            runtime.check(library, id as i64)?;
        }
        Ok((runtime, destination))
    });
    let (runtime, destination) = match checked {
        Ok(both) => both,
        Err(problem) => {
            refuse(problem);
            // Any other answer would run the region on the host.
            return LAUNCHED;
        }
    };
    // SAFETY: the compiler passes a `KernelArgsTy` on its stack, and the rest goes on unchanged.
    unsafe {
        let list = MapList {
            count: (*args).count,
            begins: (*args).begins,
            sizes: (*args).sizes,
            types: (*args).types,
        };
        let observer = list.observer(&destination);
        if let Some(observe) = &observer {
            (*args).flags &= !NOWAIT;
            observe(MapEvent::Enter);
        }
        let types = list.remaining_types(&destination, false);
        if let Some(types) = &types {
            (*args).flags &= !NOWAIT;
            (*args).types = types.as_ptr();
        }
        let go = move |device| {
            super::profiler::announce_launch(library, region);
            let _api = runtime.api();
            (runtime.internals.launch)(location, device, teams, threads, region, args)
        };
        let status = match destination {
            // The kernel would inherit this thread's place in a team, and `teams` aborts there.
            Destination::Device(id)
                if runtime.slots[id] == Slot::Cpu && runtime.api.omp_in_parallel() != 0 =>
            {
                (*args).flags &= !NOWAIT;
                on_new_thread(|| go(id as i64))
            }
            _ => go(device),
        };
        (*args).types = list.types;
        if let Some(observe) = &observer {
            observe(MapEvent::Exit);
        }
        status
    }
}

pub(super) const BEGIN: u8 = 0;
pub(super) const END: u8 = 1;
pub(super) const UPDATE: u8 = 2;

/// `__tgt_target_data_{begin,end,update}[_nowait]_mapper`.
pub(super) unsafe extern "C" fn data<const VERB: u8, const IS_NOWAIT: bool>(
    location: Opaque,
    device: i64,
    count: i32,
    bases: Opaque,
    begins: *const usize,
    sizes: *const i64,
    types: *const i64,
    names: Opaque,
    mappers: Opaque,
) {
    let (runtime, destination) =
        match runtime().and_then(|runtime| Ok((runtime, destination(runtime, device)?))) {
            Ok(both) => both,
            Err(problem) => return refuse(problem),
        };
    let list = MapList {
        count,
        begins,
        sizes,
        types,
    };
    let observer = list.observer(&destination);
    let remaining = list.remaining_types(&destination, VERB == UPDATE);
    let types = remaining.as_ref().map_or(types, Vec::as_ptr);
    let internals = &runtime.internals;
    let forms = [
        internals.data_begin,
        internals.data_end,
        internals.data_update,
    ][usize::from(VERB)];
    let function = forms[usize::from(IS_NOWAIT && observer.is_none() && remaining.is_none())];
    if let (BEGIN, Some(observe)) = (VERB, &observer) {
        observe(MapEvent::Enter);
    }
    {
        let (_api, null) = (runtime.api(), ptr::null_mut());
        // SAFETY: these are the compiler's arguments, or as many types, which outlive the call.
        unsafe {
            function(
                location, device, count, bases, begins, sizes, types, names, mappers, 0, null, 0,
                null,
            )
        };
    }
    if let (END, Some(observe)) = (VERB, &observer) {
        observe(MapEvent::Exit);
    }
}
