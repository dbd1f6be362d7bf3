//! Finds out what a `declare mapper` makes of a section, by running it in the runtime's place.

use super::map_list::{MapList, Section};
use super::routines::original;
use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr::{null_mut, with_exposed_provenance_mut};

type Opaque = *mut c_void;

/// Takes a handle, an item of a map list and its name, and pushes each part to that handle.
pub(super) type Mapper = unsafe extern "C" fn(Opaque, usize, usize, i64, i64, Opaque);

thread_local! {
    /// What has been pushed to the null handle, which is never the runtime's.
    static PARTS: RefCell<Vec<Section>> = const { RefCell::new(Vec::new()) };
}

/// # Safety
///
/// `mapper` is the one that compiled code gave for `section`, which the host can read.
pub(super) unsafe fn expand(mapper: Mapper, section: &Section) -> Vec<Section> {
    let Section { base, begin, .. } = *section;
    // SAFETY: the caller's promise. The handle only comes back to the two functions below.
    unsafe {
        mapper(
            null_mut(),
            base,
            begin,
            section.size,
            section.map_type,
            with_exposed_provenance_mut(section.name),
        )
    };
    PARTS.take()
}

/// `sections`, and then what the mappers of `list` make of them.
pub(super) fn with_parts(mut sections: Vec<Section>, list: MapList) -> Vec<Section> {
    for index in 0..sections.len() {
        if let Some(mapper) = list.mapper(index).filter(|_| sections[index].size > 0) {
            // SAFETY: the runtime is about to make the same call.
            sections.extend(unsafe { expand(mapper, &sections[index]) });
        }
    }
    sections
}

/// `__tgt_mapper_num_components`.
pub(super) unsafe extern "C" fn count(handle: Opaque) -> i64 {
    if handle.is_null() {
        return PARTS.with_borrow(Vec::len) as i64;
    }
    let original = original!(__tgt_mapper_num_components(Opaque) -> i64);
    // SAFETY: it is the runtime's own handle.
    unsafe { original(handle) }
}

/// `__tgt_push_mapper_component`.
pub(super) unsafe extern "C" fn push(
    handle: Opaque,
    base: usize,
    begin: usize,
    size: i64,
    map_type: i64,
    name: Opaque,
) {
    if handle.is_null() {
        // SAFETY: a mapper pushes items of a map list.
        let mut part = unsafe { Section::new(base, begin, size, map_type) };
        part.name = name.expose_provenance();
        return PARTS.with_borrow_mut(|parts| parts.push(part));
    }
    let original =
        original!(__tgt_push_mapper_component(Opaque, usize, usize, i64, i64, Opaque) -> ());
    // SAFETY: the mapper's arguments go on unchanged.
    unsafe { original(handle, base, begin, size, map_type, name) }
}
