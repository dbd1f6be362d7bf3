//! A map list with the observer's changes, by which a struct takes its arrays to the device.

use super::map_list::MapList;
use super::mappers::Mapper;
use super::{Problem, Section};

/// One change to a map list. A new item has the runtime's own `base`, which for a pointee is the
/// pointer's address.
pub enum Change {
    /// Takes bits out of the type of the item at this position, unless a mapper passes them on.
    Clear(usize, i64),
    /// Replaces the item at this position. Only a region's may get another base.
    Replace(usize, Section),
    /// Adds to the base of a region's item at this position, wrapping around.
    Shift(usize, usize),
    /// Adds an item to a region's list.
    Add(Section),
}

/// What the observer does to one construct.
pub struct Amendment {
    /// The changes to its list.
    pub changes: Vec<Change>,
    /// Runs when the construct has ended. It owns any memory that the changes name.
    pub finish: Box<dyn Fn() -> Result<(), Problem>>,
}

pub(super) struct Amended {
    bases: Vec<usize>,
    begins: Vec<usize>,
    sizes: Vec<i64>,
    types: Vec<i64>,
    names: Option<Vec<usize>>,
    mappers: Option<Vec<Option<Mapper>>>,
    pub(super) finish: Box<dyn Fn() -> Result<(), Problem>>,
}

impl Amended {
    pub(super) fn new(list: MapList, Amendment { changes, finish }: Amendment) -> Self {
        /// # Safety
        ///
        /// `items` is one of the arrays of `list`.
        unsafe fn copy<T: Copy>(list: MapList, items: *const T, more: usize) -> Vec<T> {
            let mut copy = Vec::with_capacity(list.count as usize + more);
            // SAFETY: the caller's promise.
            copy.extend(unsafe { std::slice::from_raw_parts(items, list.count as usize) });
            copy
        }
        let more = changes.len();
        // SAFETY: a list that is changed has items, so only these two arrays can be null.
        let mut amended = unsafe {
            Self {
                bases: copy(list, list.bases, more),
                begins: copy(list, list.begins, more),
                sizes: copy(list, list.sizes, more),
                types: copy(list, list.types, more),
                names: (!list.names.is_null()).then(|| copy(list, list.names, more)),
                mappers: (!list.mappers.is_null()).then(|| copy(list, list.mappers, more)),
                finish,
            }
        };
        for change in changes {
            match change {
                Change::Clear(at, _) if list.mapper(at).is_some() => {}
                Change::Clear(at, bits) => amended.types[at] &= !bits,
                Change::Replace(at, item) => {
                    (amended.bases[at], amended.begins[at]) = (item.base, item.begin);
                    (amended.sizes[at], amended.types[at]) = (item.size, item.map_type);
                }
                Change::Shift(at, by) => amended.bases[at] = amended.bases[at].wrapping_add(by),
                Change::Add(item) => amended.push(item),
            }
        }
        amended
    }

    fn push(&mut self, item: Section) {
        self.bases.push(item.base);
        self.begins.push(item.begin);
        self.sizes.push(item.size);
        self.types.push(item.map_type);
        self.names.iter_mut().for_each(|all| all.push(item.name));
        self.mappers.iter_mut().for_each(|all| all.push(None));
    }

    /// It borrows from `self`, and stays valid if that moves.
    pub(super) fn list(&self) -> MapList {
        MapList {
            count: self.bases.len() as i32,
            bases: self.bases.as_ptr(),
            begins: self.begins.as_ptr(),
            sizes: self.sizes.as_ptr(),
            types: self.types.as_ptr(),
            names: self.names.as_ref().map_or(std::ptr::null(), Vec::as_ptr),
            mappers: self.mappers.as_ref().map_or(std::ptr::null(), Vec::as_ptr),
        }
    }
}
