//! Shows each construct's map list to `offload-runtime`, which checks it and carries out some of it.

use super::amendment::{Amended, Amendment};
use super::map_list::{MapList, Section};
use super::mappers::{self, Mapper};
use super::sanitizer::Watch;
use super::{Cause, Problem, modules, refusal};
use std::sync::OnceLock;

const FROM: i64 = 0x2;
const TO_AND_FROM: i64 = 0x3;
const PRESENT: i64 = 0x1000;

/// A moment in a construct. A region has the first and the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapEvent {
    /// The runtime is about to map the sections.
    Enter,
    /// The construct did not do its work, so what is on the device must not come back.
    Failure,
    /// The runtime has unmapped them.
    Exit,
}

/// A construct that is about to run.
#[derive(Clone, Copy)]
pub struct Construct {
    /// The runtime's number for its device.
    pub device: usize,
    /// Whether it launches a kernel.
    pub is_region: bool,
    /// Whether its own thread is inside a `Device::run`, as a team's other threads are not.
    pub is_in_run: bool,
}

/// Watches map lists, with OpenMP's number of their device.
pub struct MapObserver {
    /// What to change in a construct's list, before the others see it.
    pub amends: fn(Construct, &[Section]) -> Result<Option<Amendment>, Problem>,
    /// Whether a construct may run. If not, the observer has kept the reason for its caller.
    pub admits: fn(Construct, &[Section]) -> bool,
    /// Whether a section is of device memory, whose host address must not be followed.
    pub is_resident: fn(Construct, &Section) -> bool,
    /// The device's address for a section's base, if that mapping lasts for the whole call.
    pub translates: fn(Construct, &Section) -> Option<usize>,
    /// Makes the mappings on a device that it has put off. The runtime is about to need them.
    pub completes: fn(usize) -> Result<(), Problem>,
    /// Whether a construct is of interest. If so, it runs without `nowait`.
    pub wants: fn(usize, &[Section]) -> bool,
    /// Called for each construct of interest. An error is a copy of its own that has failed.
    pub observe: fn(MapEvent, usize, &[Section]) -> Result<(), Problem>,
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

/// A construct that may run, and what is left of its map list for the runtime.
pub(super) struct Admitted {
    construct: Construct,
    list: MapList,
    /// What `list` borrows from, if it is not the compiler's.
    amended: Option<Amended>,
    /// With what its mappers make of them, if the observer wants to know.
    sections: Option<Vec<Section>>,
    types: Option<Vec<i64>>,
    mappers: Option<Vec<Option<Mapper>>>,
    is_watched: bool,
}

/// What a construct does with its list.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Region,
    Data,
    Update,
}

impl Admitted {
    /// `None` stands for a construct that the observer has refused.
    pub(super) fn new(
        mut list: MapList,
        device: usize,
        purpose: Purpose,
        watch: Option<&Watch>,
    ) -> Result<Option<Self>, Problem> {
        let construct = Construct {
            device,
            is_region: purpose == Purpose::Region,
            is_in_run: refusal::is_in_run(),
        };
        let (mut sections, observer) = (list.sections(), OBSERVER.get());
        let amendment = observer.map_or(Ok(None), |it| (it.amends)(construct, &sections))?;
        let amended = amendment.map(|amendment| Amended::new(list, amendment));
        if let Some(amended) = &amended {
            list = amended.list();
            sections = list.sections();
        }
        let mut admitted = Self {
            construct,
            list,
            amended,
            sections: None,
            types: None,
            mappers: None,
            is_watched: watch.is_some(),
        };
        for (index, section) in sections.iter_mut().enumerate() {
            // Clang maps a `const` table both ways, and the copy back would write to read-only memory.
            if section.map_type & FROM != 0 && modules::is_own_constant(section.begin) {
                section.map_type &= !FROM;
                admitted.types.get_or_insert_with(|| list.types())[index] &= !FROM;
            }
        }
        if observer.is_some_and(|observer| !(observer.admits)(construct, &sections)) {
            return Ok(None);
        }
        if let Some(section) = sections.iter().find(|section| section.size < 0) {
            return Err(Problem::new(
                Cause::Argument,
                format!("a clause names a section of {} bytes", section.size),
                "check the values that the section's length is computed from",
            ));
        }
        let is_allowed = observer.is_none_or(|it| admitted.show(it, construct, sections, purpose));
        if let Some(watch) = watch.filter(|_| is_allowed) {
            watch.set_sections(&mappers::with_parts(list.sections(), admitted.list()));
        }
        Ok(is_allowed.then_some(admitted))
    }

    /// Lets the observer take on what it wants to. Returns whether it admits what mappers add.
    fn show(
        &mut self,
        observer: &MapObserver,
        construct: Construct,
        mut sections: Vec<Section>,
        purpose: Purpose,
    ) -> bool {
        let (list, device) = (self.list, construct.device);
        let mut mapped = Vec::new();
        for (index, section) in sections.iter_mut().enumerate() {
            let mut parts = None;
            if let Some(mapper) = list.mapper(index) {
                if (observer.is_resident)(construct, section) {
                    // It has nothing to copy, and may read its bounds from the elements.
                    self.mappers.get_or_insert_with(|| list.mappers())[index] = None;
                } else if section.size > 0 {
                    // SAFETY: the runtime would make the same call.
                    let all = unsafe { mappers::expand(mapper, section) };
                    if !(observer.admits)(construct, &all) {
                        return false;
                    }
                    parts = Some(all);
                }
            }
            let updates = |part: &Section| (observer.updates)(device, part);
            let is_updated = purpose == Purpose::Update
                && !section.has_gaps()
                && match &parts {
                    Some(parts) => parts.iter().filter(|it| it.moves()).all(updates),
                    None => updates(section),
                };
            let taken = if is_updated {
                TO_AND_FROM | PRESENT
            } else if section.map_type & PRESENT != 0 && (observer.vouches)(device, section) {
                PRESENT
            } else {
                0
            };
            if taken != 0 {
                self.types.get_or_insert_with(|| list.types())[index] &= !taken;
            }
            if let Some(parts) = parts {
                section.map_type &= !TO_AND_FROM;
                mapped.extend(parts);
            }
        }
        sections.append(&mut mapped);
        self.sections = (observer.wants)(device, &sections).then_some(sections);
        true
    }

    /// The list to give to the runtime. It borrows from `self`.
    pub(super) fn list(&self) -> MapList {
        MapList {
            types: self.types.as_ref().map_or(self.list.types, Vec::as_ptr),
            mappers: self.mappers.as_ref().map_or(self.list.mappers, Vec::as_ptr),
            ..self.list
        }
    }

    pub(super) fn device(&self) -> usize {
        self.construct.device
    }

    /// See [`MapObserver::translates`].
    pub(super) fn translate(&self, section: &Section) -> Option<usize> {
        (OBSERVER.get()?.translates)(self.construct, section)
    }

    /// Before the runtime gets the list.
    pub(super) fn complete_mappings(&self) -> Result<(), Problem> {
        (OBSERVER.get()).map_or(Ok(()), |it| (it.completes)(self.construct.device))
    }

    /// Whether the construct must have ended when the loader returns.
    pub(super) fn must_wait(&self) -> bool {
        let is_changed = self.amended.is_some() || self.types.is_some() || self.mappers.is_some();
        self.is_observed() || is_changed
    }

    /// Whether the sanitizer or a mirror follows what the runtime does.
    pub(super) fn is_observed(&self) -> bool {
        self.is_watched || self.sections.is_some()
    }

    /// Tells the observer of an event, if it wants to know.
    pub(super) fn tell(&self, event: MapEvent) -> Result<(), Problem> {
        let told = match (OBSERVER.get(), &self.sections) {
            (Some(observer), Some(sections)) => {
                (observer.observe)(event, self.construct.device, sections)
            }
            _ => Ok(()),
        };
        match &self.amended {
            Some(amended) if event == MapEvent::Exit => told.and((amended.finish)()),
            _ => told,
        }
    }
}
