//! Checks the sections of each construct against the arguments of the call that it is in.
//!
//! A section belongs to the argument that its pointer is. A pointer that C code computes from an
//! argument is recognised by the unused addresses around that argument.

use super::map_type::{ATTACH, FROM, LITERAL, TO};
use super::{Frame, Mirror, Record};
use crate::memory::pages;
use crate::{Device, Error, ErrorKind};
use offload_sys::loader::{Construct, Section};
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// The map types of what is passed by value, and of a pointer's own bytes.
const NOT_DATA: i64 = LITERAL | ATTACH;
const TO_OR_FROM: i64 = TO | FROM;

/// Where one argument is, as the C code sees it.
pub(crate) struct Extent {
    pub(crate) name: &'static str,
    /// The pointer that C is given.
    pub(crate) address: usize,
    pub(crate) element_size: usize,
    /// The addresses that a section may have.
    pub(crate) allowed: Range<usize>,
    /// The addresses that can belong to nothing else.
    pub(crate) territory: Range<usize>,
    pub(crate) is_resident: bool,
    /// What `address` is on the device, if it has room there.
    pub(crate) on_device: Option<usize>,
    /// Whether the wrapper keeps all of it mapped there, so that no clause copies anything.
    pub(crate) stays_mapped: bool,
    pub(crate) mirror: Option<Arc<Mirror>>,
}

impl Extent {
    fn touches(&self, section: &Section) -> bool {
        let (territory, end) = (&self.territory, end(section));
        territory.contains(&section.base)
            || (section.begin < territory.end && territory.start < end)
    }

    fn holds(&self, section: &Section) -> bool {
        section.size >= 0 && self.allowed.start <= section.begin && end(section) <= self.allowed.end
    }

    #[cold]
    fn error(&self, section: &Section) -> Error {
        let (name, size) = (self.name, self.element_size as i128);
        let offset = |address: usize| address.wrapping_sub(self.address) as isize as i128;
        let start = offset(section.begin).div_euclid(size);
        let end = (offset(section.begin) + i128::from(section.size) + size - 1).div_euclid(size);
        let [first, len] = [self.allowed.start, self.allowed.end].map(|at| offset(at) / size);
        let has = match first {
            0 => format!("has {len}"),
            _ => format!("is measured as {first}..{len}"),
        };
        let message = match section.size {
            ..0 => format!("a clause names a section of `{name}` whose length is negative"),
            _ => format!("a clause names the elements {start}..{end} of `{name}`, which {has}"),
        };
        let help = format!(
            "pass values that keep the section inside `{name}`, or state its whole extent with `OFFLOAD_LEN`"
        );
        Error::new(ErrorKind::Argument, message, help)
    }
}

fn end(section: &Section) -> usize {
    section.begin.saturating_add(section.size.max(0) as usize)
}

/// The arguments of one call.
pub(crate) struct Extents {
    pub(super) device: Device,
    arguments: Vec<Extent>,
    pub(super) records: Vec<Record>,
    pub(super) frame: Frame,
    refusal: OnceLock<Error>,
}

/// How many running calls have a record. While none has, a construct does not look for one.
static WITH_RECORDS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The innermost call that this thread has made.
    static OWN: Cell<Option<Arc<Extents>>> = const { Cell::new(None) };
}

/// The calls of all threads. A team's other threads cannot tell which one they work for.
fn running() -> MutexGuard<'static, Vec<Arc<Extents>>> {
    static RUNNING: Mutex<Vec<Arc<Extents>>> = Mutex::new(Vec::new());
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn swap_own(call: Option<Arc<Extents>>) -> Option<Arc<Extents>> {
    OWN.try_with(|own| own.replace(call)).ok().flatten()
}

/// While it lives, constructs are checked against a call's arguments.
pub(crate) struct Enforced {
    call: Arc<Extents>,
    outer: Option<Arc<Extents>>,
}

impl Extents {
    pub(crate) fn enforce(
        device: &Device,
        arguments: Vec<Extent>,
        records: Vec<Record>,
        frame: Frame,
    ) -> Enforced {
        if !records.is_empty() {
            WITH_RECORDS.fetch_add(1, Ordering::Relaxed);
        }
        let call = Arc::new(Self {
            device: device.clone(),
            arguments,
            records,
            frame,
            refusal: OnceLock::new(),
        });
        running().push(Arc::clone(&call));
        let outer = swap_own(Some(Arc::clone(&call)));
        Enforced { call, outer }
    }

    pub(super) fn record_at(&self, address: usize) -> Option<&Record> {
        (self.records.iter()).find(|record| record.addresses().contains(&address))
    }

    /// The array that holds `address`, and where that starts on the device.
    pub(super) fn array_at(&self, address: usize) -> Option<(&Extent, usize)> {
        let holds = |it: &&Extent| (it.address..it.allowed.end).contains(&address);
        (self.arguments.iter().filter(holds)).find_map(|it| Some((it, it.on_device?)))
    }

    /// The start of the record or the array that holds `address`.
    pub(super) fn leads_to(&self, address: usize) -> Option<usize> {
        let record = self.record_at(address).map(|it| it.addresses().start);
        record.or_else(|| self.array_at(address).map(|(it, _)| it.address))
    }

    pub(super) fn refuse(&self, error: Error) {
        let _ = self.refusal.set(error);
        // What the refused construct would have written must not come back unwritten.
        let mirrors = self.arguments.iter().filter_map(|it| it.mirror.as_ref());
        mirrors.for_each(|mirror| mirror.spoil());
    }
}

impl Enforced {
    /// Why a construct was refused, if one was.
    pub(crate) fn refusal(&self) -> Option<Error> {
        self.call.refusal.get().cloned()
    }

    pub(crate) fn records(&self) -> &[Record] {
        &self.call.records
    }
}

impl Drop for Enforced {
    fn drop(&mut self) {
        swap_own(self.outer.take());
        running().retain(|call| !Arc::ptr_eq(call, &self.call));
        if !self.call.records.is_empty() {
            WITH_RECORDS.fetch_sub(1, Ordering::Relaxed);
            self.call.records.iter().for_each(Record::close);
        }
    }
}

/// Asks a question of the calls that a construct may be in.
fn ask<T>(construct: Construct, question: &dyn Fn(&[Arc<Extents>]) -> T) -> T {
    let own = swap_own(None);
    let answer = match &own {
        None if !construct.is_in_run => question(&running()),
        own => question(own.as_slice()),
    };
    swap_own(own);
    answer
}

fn arguments(
    calls: &[Arc<Extents>],
    construct: Construct,
) -> impl Iterator<Item = (&Extents, &Extent)> + Clone {
    (calls.iter())
        .filter(move |call| call.device.id as usize == construct.device)
        .flat_map(|call| call.arguments.iter().map(move |extent| (&**call, extent)))
}

/// The arguments that a section may be of. Views of one buffer, in several calls, may overlap.
fn owners<'a>(
    calls: &'a [Arc<Extents>],
    construct: Construct,
    section: &'a Section,
) -> impl Iterator<Item = (&'a Extents, &'a Extent)> + Clone {
    let all = arguments(calls, construct);
    let is_named = all.clone().any(|(_, it)| it.address == section.base);
    all.filter(move |(_, extent)| match is_named {
        true => extent.address == section.base,
        false => extent.touches(section),
    })
}

/// For a section that is copied and is in no memory at all, the nearest argument that the host may
/// have offset so far.
fn origin<'a>(
    calls: &'a [Arc<Extents>],
    construct: Construct,
    section: &Section,
) -> Option<(&'a Extents, &'a Extent)> {
    let nearest = arguments(calls, construct)
        .filter(|(_, it)| it.territory.start < it.address && section.map_type & TO_OR_FROM != 0)
        .min_by_key(|(_, it)| it.address.abs_diff(section.begin))?;
    (!pages::exist(section.begin..end(section))).then_some(nearest)
}

pub(super) fn admits(construct: Construct, sections: &[Section]) -> bool {
    let admits = |calls: &[Arc<Extents>], section: &Section| {
        let owners = owners(calls, construct, section);
        let mut holders = owners
            .clone()
            .filter(|(_, it)| it.holds(section))
            .peekable();
        if holders.peek().is_some() {
            // A kernel might read what a refused one did not write. Mappings must still end.
            return !construct.is_region || holders.any(|(call, _)| call.refusal.get().is_none());
        }
        let is_unowned = owners.clone().next().is_none();
        let culprits = owners.chain(
            is_unowned
                .then(|| origin(calls, construct, section))
                .flatten(),
        );
        let refused = culprits.inspect(|(call, extent)| call.refuse(extent.error(section)));
        refused.count() == 0
    };
    ask(construct, &|calls| {
        (sections.iter())
            .filter(|section| section.size != 0 && section.map_type & NOT_DATA == 0)
            .all(|section| admits(calls, section))
    })
}

pub(super) fn is_resident(construct: Construct, section: &Section) -> bool {
    ask(construct, &|calls| {
        owners(calls, construct, section).any(|(_, extent)| extent.is_resident)
    })
}

pub(super) fn translate(construct: Construct, section: &Section) -> Option<usize> {
    ask(construct, &|calls| {
        let mut arguments = arguments(calls, construct).map(|(_, extent)| extent);
        let extent = arguments.find(|it| it.stays_mapped && it.allowed.contains(&section.begin))?;
        let offset = section.base.wrapping_sub(extent.address);
        (extent.holds(section)).then_some(extent.on_device?.wrapping_add(offset))
    })
}

/// Those of the calls that a construct may be in which have a record.
pub(super) fn with_records(construct: Construct) -> Vec<Arc<Extents>> {
    if WITH_RECORDS.load(Ordering::Relaxed) == 0 {
        return Vec::new();
    }
    let is_wanted =
        |it: &&Arc<Extents>| it.device.id as usize == construct.device && !it.records.is_empty();
    ask(construct, &|calls| {
        calls.iter().filter(is_wanted).cloned().collect()
    })
}

/// Whether a section is of a record, which needs no update.
pub(super) fn is_of_record(device: usize, section: &Section) -> bool {
    WITH_RECORDS.load(Ordering::Relaxed) > 0
        && (running().iter())
            .any(|it| it.device.id as usize == device && it.record_at(section.begin).is_some())
}
