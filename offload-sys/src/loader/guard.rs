//! Stands between a library and the runtime's target constructs. The runtime aborts on a failed
//! launch and is silent about a fallback, so each construct is checked here first.

use super::map_list::MapList;
use super::mappers::Mapper;
use super::observer::{Admitted, MapEvent, Purpose};
use super::refusal::{self, refuse};
use super::sanitizer::Watch;
use super::sanitizer::interface::Event;
use super::{Library, Problem, Runtime, Slot, cuda, direct, environment, runtime, stopwatch};
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

type Opaque = *mut c_void;

/// The leading fields of the runtime's `KernelArgsTy`, which every version shares.
#[repr(C)]
pub(super) struct KernelArgs {
    version: u32,
    count: i32,
    bases: *const usize,
    begins: *const usize,
    sizes: *const i64,
    types: *const i64,
    names: *const usize,
    mappers: *const Option<Mapper>,
    trip_count: u64,
    flags: u64,
    teams: [u32; 3],
}

/// A GPU's loops step by teams times threads, which must fit in an `int`.
const MOST_TEAMS: u32 = 1 << 20;
/// What a region without `teams` asks for.
const NO_TEAMS: i32 = -1;
const NOWAIT: u64 = 1;
const DEFAULT_DEVICE: i64 = -1;
const LAUNCHED: i32 = 0;
const RUN_ON_HOST: i32 = -1;

pub(super) type LaunchFunction =
    unsafe extern "C" fn(Opaque, i64, i32, i32, Opaque, *mut KernelArgs) -> i32;

/// The last four arguments are dependences that only `nowait` forms take, and none reads.
pub(super) type DataFunction = unsafe extern "C" fn(
    Opaque,
    i64,
    i32,
    *const usize,
    *const usize,
    *const i64,
    *const i64,
    *const usize,
    *const Option<Mapper>,
    i32,
    Opaque,
    i32,
    Opaque,
);

/// The runtime's number for a construct's device, or `None` if the source asks for the host.
fn destination(runtime: &Runtime, requested: i64) -> Result<Option<usize>, Problem> {
    let slots = runtime.slots()?;
    let id = match requested {
        DEFAULT_DEVICE => runtime.default_device()?,
        number => runtime.view().0.id(number)?,
    };
    let Some(slot) = slots.get(id) else {
        runtime.view().0.mention_if_ambiguous(requested);
        return Ok(None);
    };
    // A program that uses no `Device` gets the first device, or the one in OMP_DEFAULT_DEVICE.
    if !refusal::has_chosen() && id as i64 == environment::default_device().unwrap_or(0) {
        runtime.accept_default(slot)?;
    }
    Ok(Some(id))
}

/// Runs `launch` on a thread that belongs to no team, and waits for it.
///
/// # Safety
///
/// What `launch` uses must be usable from another thread while this one waits.
unsafe fn on_new_thread<T: Send>(launch: impl Fn() -> T) -> T {
    /// As much as a main thread has.
    const STACK_SIZE: usize = 8 << 20;
    struct Lent<'a, T>(&'a dyn Fn() -> T);
    // SAFETY: the caller promises it.
    unsafe impl<T> Sync for Lent<'_, T> {}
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
    // SAFETY: the compiler passes a `KernelArgsTy` on its stack, and the rest goes on unchanged.
    let status = runtime().and_then(|runtime| unsafe {
        let Some(id) = destination(runtime, device)? else {
            if device == DEFAULT_DEVICE {
                library.mention_if_unoptimised();
            }
            return Ok(RUN_ON_HOST);
        };
        runtime.check(library, id as i64)?;
        if runtime.slots[id] == Slot::Cpu {
            super::gpu_only::check(region.addr())?;
        }
        let list = MapList {
            count: (*args).count,
            bases: (*args).bases,
            begins: (*args).begins,
            sizes: (*args).sizes,
            types: (*args).types,
            names: (*args).names,
            mappers: (*args).mappers,
        };
        let watch = Watch::begin(runtime, id, location);
        let Some(admitted) = Admitted::new(list, id, Purpose::Region, watch.as_ref())? else {
            refusal::stop();
            return Ok(LAUNCHED);
        };
        let direct = direct::Launch::new(
            runtime,
            (library, region.addr()),
            &admitted,
            (*args).version,
        );
        if direct.is_none() {
            admitted.complete_mappings()?;
        }
        let direct = Cell::new(direct);
        let tell = |event| admitted.tell(event);
        let entered = tell(MapEvent::Enter);
        let is_checked = watch
            .as_ref()
            .is_some_and(|watch| watch.begin_kernel(library));
        // The kernel would inherit this thread's place in a team, and `teams` aborts there.
        let is_in_team =
            || runtime.api.omp_in_parallel() != 0 || runtime.api.omp_get_num_teams() > 1;
        let leaves_team = !is_checked && runtime.slots[id] == Slot::Cpu && is_in_team();
        if admitted.must_wait() || leaves_team || !runtime.can_defer || stopwatch::is_running() {
            (*args).flags &= !NOWAIT;
        }
        let mut teams = teams;
        let is_shared_out = (*args).trip_count > 0 && teams != NO_TEAMS;
        if is_shared_out && runtime.slots[id] != Slot::Cpu && (*args).teams[0] > MOST_TEAMS {
            // `num_teams` is only a limit, and a team with no iteration has nothing to do.
            (*args).teams[0] = (*args).trip_count.min(MOST_TEAMS.into()) as u32;
            teams = (*args).teams[0] as i32;
        }
        let use_list = |list: MapList| {
            ((*args).count, (*args).names) = (list.count, list.names);
            ((*args).bases, (*args).begins, (*args).sizes) = (list.bases, list.begins, list.sizes);
            ((*args).types, (*args).mappers) = (list.types, list.mappers);
        };
        use_list(admitted.list());
        let go = || {
            if let Some(direct) = direct.take() {
                direct.run();
                return Ok(LAUNCHED);
            }
            super::profiler::announce_launch(library, region);
            runtime.on_devices(&[id], |_| {
                let launch = runtime.internals.launch;
                let status =
                    cuda::mapping(|| launch(location, id as i64, teams, threads, region, args));
                super::repairs::tell_tool(Event::RegionEnd, 0, 0);
                status
            })
        };
        let is_skipped = refusal::skips_kernel();
        let status = entered.and_then(|()| match (is_skipped, leaves_team) {
            (true, _) => Ok(LAUNCHED),
            (false, true) => stopwatch::kernel(id, || on_new_thread(go)),
            (false, false) => stopwatch::kernel(id, go),
        });
        use_list(list);
        if runtime.slots[id] != Slot::Cpu {
            super::outbox::deliver();
        }
        if is_skipped || status.is_err() {
            let _ = tell(MapEvent::Failure);
        }
        let left = tell(MapEvent::Exit);
        status.and_then(|status| left.map(|()| status))
    });
    status.unwrap_or_else(|problem| {
        refuse(problem);
        // Any other answer would run the region on the host.
        LAUNCHED
    })
}

pub(super) const BEGIN: u8 = 0;
pub(super) const END: u8 = 1;
pub(super) const UPDATE: u8 = 2;

/// `__tgt_target_data_{begin,end,update}[_nowait]_mapper`.
pub(super) unsafe extern "C" fn data<const VERB: u8, const IS_NOWAIT: bool>(
    location: Opaque,
    device: i64,
    count: i32,
    bases: *const usize,
    begins: *const usize,
    sizes: *const i64,
    types: *const i64,
    names: *const usize,
    mappers: *const Option<Mapper>,
) {
    let result = runtime().and_then(|runtime| {
        // On the host, data stays where it is.
        let Some(id) = destination(runtime, device)? else {
            return Ok(());
        };
        let list = MapList {
            count,
            bases,
            begins,
            sizes,
            types,
            names,
            mappers,
        };
        let purpose = if VERB == UPDATE {
            Purpose::Update
        } else {
            Purpose::Data
        };
        // SAFETY: it is the compiler's argument.
        let watch = unsafe { Watch::begin(runtime, id, location) };
        let Some(admitted) = Admitted::new(list, id, purpose, watch.as_ref())? else {
            refusal::stop();
            return Ok(());
        };
        admitted.complete_mappings()?;
        let tell = |event| admitted.tell(event);
        // The bases stay the compiler's, which reads what `use_device_ptr` leaves in them.
        let MapList {
            begins,
            sizes,
            types,
            mappers,
            ..
        } = admitted.list();
        let internals = &runtime.internals;
        let forms = [
            internals.data_begin,
            internals.data_end,
            internals.data_update,
        ][usize::from(VERB)];
        let defers = IS_NOWAIT && !admitted.must_wait() && runtime.can_defer;
        let (function, null) = (forms[usize::from(defers)], ptr::null_mut());
        let entered = if VERB == BEGIN {
            tell(MapEvent::Enter)
        } else {
            Ok(())
        };
        // SAFETY: these are the compiler's arguments, or as many others, which outlive the call.
        let moved = runtime.on_devices(&[id], |_| unsafe {
            cuda::mapping(|| {
                function(
                    location, id as i64, count, bases, begins, sizes, types, names, mappers, 0,
                    null, 0, null,
                )
            })
        });
        if moved.is_err() {
            let _ = tell(MapEvent::Failure);
        }
        let left = if VERB == END {
            tell(MapEvent::Exit)
        } else {
            Ok(())
        };
        entered.and(moved).and(left)
    });
    result.unwrap_or_else(refuse);
}
