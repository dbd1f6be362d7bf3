//! Shows each construct's map list to `offload-runtime`, which carries out some of it.

use super::Problem;
use std::sync::OnceLock;

const TO_AND_FROM: i64 = 0x3;
const PRESENT: i64 = 0x1000;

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

/// Watches map lists, with OpenMP's number of their device.
pub struct MapObserver {
    /// Whether a construct is of interest. If so, it runs without `nowait`.
    pub wants: fn(usize, &mut dyn Iterator<Item = Section>) -> bool,
    /// Called for each construct of interest. An error is a copy of its own that has failed.
    pub observe: fn(MapEvent, usize, &mut dyn Iterator<Item = Section>) -> Result<(), Problem>,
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

/// A construct's map list, as the compiler passes it.
#[derive(Clone, Copy)]
pub(super) struct MapList {
    pub(super) count: i32,
    pub(super) begins: *const usize,
    pub(super) sizes: *const i64,
    pub(super) types: *const i64,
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
    pub(super) fn remaining_types(self, id: usize, is_update: bool) -> Option<Vec<i64>> {
        let observer = OBSERVER.get()?;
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
    pub(super) fn observer(self, id: usize) -> Option<impl Fn(MapEvent) -> Result<(), Problem>> {
        let observer = OBSERVER.get()?;
        (observer.wants)(id, &mut self.sections())
            .then_some(move |event| (observer.observe)(event, id, &mut self.sections()))
    }
}
