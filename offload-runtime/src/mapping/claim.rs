//! The host ranges that are in use on each device, across all threads.

use super::{Mirror, extents, links};
use crate::memory::raw::{Association, Pages};
use crate::{Device, Result};
use offload_sys::loader::{self, MapEvent, MapObserver, Problem, Section};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Borrowed host memory that is not empty.
#[derive(Clone, Copy)]
pub(crate) struct HostRange {
    pub(crate) start: *mut u8,
    pub(crate) bytes: usize,
    pub(crate) align: usize,
    pub(crate) writable: bool,
}

impl HostRange {
    pub(crate) fn new<T>(start: *mut T, len: usize, writable: bool) -> Option<Self> {
        let bytes = len * size_of::<T>();
        (bytes > 0).then_some(Self {
            start: start.cast(),
            bytes,
            align: align_of::<T>(),
            writable,
        })
    }
}

/// An empty argument's address is the alignment of its elements.
pub(super) fn is_dangling(address: usize) -> bool {
    const LARGEST_ALIGNMENT: usize = 1 << 29;
    address.is_power_of_two() && address <= LARGEST_ALIGNMENT
}

/// A device and a first address.
type Key = (usize, usize);

struct Entry {
    key: Key,
    end: usize,
    mirror: Option<Arc<Mirror>>,
    in_place: Option<InPlace>,
}

/// Host memory that `cpu` works on. Most launches never reach the runtime, so that is told only when one does.
enum InPlace {
    Untold(Device, usize),
    Told { _association: Association },
}

/// Sorted by key. No two ranges of one device overlap. They are few, so a tree would be slower.
struct Claims(Vec<Entry>);

impl Claims {
    fn position(&self, key: Key) -> usize {
        self.0.partition_point(|entry| entry.key < key)
    }

    fn insert(&mut self, entry: Entry) -> Key {
        let key = entry.key;
        self.0.insert(self.position(key), entry);
        key
    }

    /// The claim on `device` that starts last, of those that start before `end`.
    fn last_before(&self, device: usize, end: usize) -> Option<&Entry> {
        let last = self.0[..self.position((device, end))].last();
        last.filter(|entry| entry.key.0 == device)
    }
}

fn claims() -> MutexGuard<'static, Claims> {
    static CLAIMS: Mutex<Claims> = Mutex::new(Claims(Vec::new()));
    CLAIMS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How many claims have a mirror. While none has, a launch takes no lock.
static MIRRORS: AtomicUsize = AtomicUsize::new(0);

/// How many are [`InPlace::Untold`]. While none is, a construct takes no lock.
static UNTOLD: AtomicUsize = AtomicUsize::new(0);

/// Addresses for a host range that no other call on the device uses.
pub(crate) struct Claim {
    key: Key,
    /// What the C code is given: the range itself, or a stand-in.
    pub(crate) address: *mut u8,
    stand_in: Option<Pages>,
}

impl Claim {
    /// Shared slices may overlap, and the later one then gets a stand-in. That holds a copy of the
    /// data if `read_on_host`, and otherwise nothing.
    pub(crate) fn new(device: &Device, range: HostRange, read_on_host: bool) -> Result<Self> {
        let id = device.id as usize;
        let entry = |start: *mut u8| Entry {
            key: (id, start.addr()),
            end: start.addr() + range.bytes,
            mirror: None,
            in_place: None,
        };
        let mut all = claims();
        if all
            .last_before(id, entry(range.start).end)
            .is_none_or(|last| last.end <= range.start.addr())
        {
            return Ok(Self {
                key: all.insert(entry(range.start)),
                address: range.start,
                stand_in: None,
            });
        }
        drop(all);
        let pages = match read_on_host {
            // SAFETY: a `HostRange` is borrowed memory.
            true => unsafe { Pages::copy_of(range.start, range.bytes, range.align)? },
            false => Pages::reserve(range.bytes, range.align)?,
        };
        let address = pages.start();
        let key = claims().insert(entry(address));
        Ok(Self {
            key,
            address,
            stand_in: Some(pages),
        })
    }

    pub(crate) fn is_stand_in(&self) -> bool {
        self.stand_in.is_some()
    }

    /// From now on, `mirror` carries out the `map` clauses that name this range.
    pub(crate) fn watch(&self, mirror: Arc<Mirror>) {
        let mut all = claims();
        let position = all.position(self.key);
        all.0[position].mirror = Some(mirror);
        MIRRORS.fetch_add(1, Ordering::Relaxed);
    }

    /// From now on, clauses find this range present at `target`.
    ///
    /// # Safety
    ///
    /// `target` has as many bytes on `device` for as long as the claim lives.
    pub(crate) unsafe fn lend_in_place(&self, device: &Device, target: *mut u8) {
        let mut all = claims();
        let position = all.position(self.key);
        let untold = InPlace::Untold(device.clone(), target.expose_provenance());
        all.0[position].in_place = Some(untold);
        UNTOLD.fetch_add(1, Ordering::Relaxed);
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut all = claims();
        let position = all.position(self.key);
        let mut entry = all.0.remove(position);
        // A mapping ends before another call can claim its addresses.
        if let Some(InPlace::Untold(..)) = entry.in_place.take() {
            UNTOLD.fetch_sub(1, Ordering::Relaxed);
        }
        drop(all);
        if entry.mirror.is_some() {
            MIRRORS.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

fn mirror_of<'a>(claims: &'a Claims, device: usize, section: &Section) -> Option<&'a Arc<Mirror>> {
    let entry = claims.last_before(device, section.begin.checked_add(1)?)?;
    entry.mirror.as_ref().filter(|mirror| mirror.holds(section))
}

/// From now on, the constructs that name a wrapper's arguments come here first.
pub(crate) fn observe_constructs() {
    loader::set_map_observer(MapObserver {
        amends: links::amend,
        admits: extents::admits,
        is_resident: extents::is_resident,
        translates: extents::translate,
        completes,
        wants,
        observe,
        vouches,
        updates,
    });
}

/// Any of a device's ranges may be behind a pointer that the runtime is about to attach.
fn completes(device: usize) -> Result<(), Problem> {
    if UNTOLD.load(Ordering::Relaxed) == 0 {
        return Ok(());
    }
    for entry in claims().0.iter_mut().filter(|it| it.key.0 == device) {
        if let Some(InPlace::Untold(device, target)) = &entry.in_place {
            let host = ptr::without_provenance(entry.key.1);
            let target = ptr::with_exposed_provenance_mut(*target);
            // SAFETY: the addresses are claimed, and `lend_in_place` was promised the rest.
            let told = unsafe { Association::new(device, host, target, entry.end - entry.key.1) };
            let _association = told.map_err(|error| error.to_problem())?;
            entry.in_place = Some(InPlace::Told { _association });
            UNTOLD.fetch_sub(1, Ordering::Relaxed);
        }
    }
    Ok(())
}

/// A wrapper's arguments are always present. So is an empty section of one, which the runtime
/// cannot find when the argument is empty too, or when the section is at its end.
fn vouches(device: usize, section: &Section) -> bool {
    let begin = section.begin;
    let is_claimed = || {
        claims()
            .last_before(device, begin.saturating_add(1))
            .is_some_and(|last| begin <= last.end)
    };
    let ends_a_mapping = || {
        let last = ptr::without_provenance(begin.wrapping_sub(1));
        // SAFETY: the runtime only looks the address up, on a device that a construct is using.
        loader::runtime().is_ok_and(|runtime| unsafe {
            runtime.api().omp_target_is_present(last, device as i32) != 0
        })
    };
    match section.size {
        0 => is_dangling(begin) || is_claimed() || ends_a_mapping(),
        _ => wants(device, &[*section]),
    }
}

fn updates(device: usize, section: &Section) -> bool {
    let mirror = mirror_of(&claims(), device, section).cloned();
    mirror.map_or_else(
        || extents::is_of_record(device, section),
        |it| it.update(section),
    )
}

fn wants(device: usize, sections: &[Section]) -> bool {
    MIRRORS.load(Ordering::Relaxed) > 0 && {
        let claims = claims();
        (sections.iter()).any(|section| mirror_of(&claims, device, section).is_some())
    }
}

fn observe(event: MapEvent, device: usize, sections: &[Section]) -> Result<(), Problem> {
    let mut groups: Vec<(Arc<Mirror>, Vec<Section>)> = Vec::new();
    let claims = claims();
    for &section in sections {
        if let Some(mirror) = mirror_of(&claims, device, &section) {
            match groups
                .iter_mut()
                .find(|(known, _)| Arc::ptr_eq(known, mirror))
            {
                Some((_, sections)) => sections.push(section),
                None => groups.push((Arc::clone(mirror), vec![section])),
            }
        }
    }
    // Other threads' calls go on while this one copies.
    drop(claims);
    for (mirror, sections) in &groups {
        match event {
            MapEvent::Enter => mirror.enter(sections),
            MapEvent::Failure => mirror.spoil(),
            MapEvent::Exit => mirror.exit(sections),
        }
    }
    let failure = groups.iter().find_map(|(mirror, _)| mirror.failure());
    failure.map_or(Ok(()), |error| Err(error.to_problem()))
}
