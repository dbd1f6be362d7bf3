//! A construct's map list, as the compiler passes it.

use super::mappers::Mapper;
use std::ptr::with_exposed_provenance;

const TO_AND_FROM: i64 = 0x3;
const POINTEE: i64 = 0x10;
const USE_DEVICE_POINTER: i64 = 0x40;
const LITERAL: i64 = 0x100;
const WITH_GAPS: i64 = 0x1000_0000_0000;

/// One item of a construct's map list.
#[derive(Clone, Copy, Debug)]
pub struct Section {
    /// The value of the pointer that it is a section of.
    pub base: usize,
    /// Its first host address.
    pub begin: usize,
    /// Its size in bytes, with any gaps.
    pub size: i64,
    /// The runtime's `tgt_map_type` bits.
    pub map_type: i64,
    /// The address of the compiler's description of it, or 0.
    pub name: usize,
}

/// One dimension of a section with gaps. Only the stride is in bytes.
#[repr(C)]
struct Dimension {
    offset: i64,
    count: i64,
    stride: i64,
}

impl Section {
    /// # Safety
    ///
    /// The four are an item of a list that compiled code is passing to the runtime.
    pub(super) unsafe fn new(mut base: usize, mut begin: usize, size: i64, map_type: i64) -> Self {
        // A small value leaves the rest of its word uninitialised, and valgrind reports a test of that.
        if map_type & LITERAL != 0 && (1..size_of::<usize>() as i64).contains(&size) {
            (base, begin) = (0, 0);
        }
        // For `use_device_ptr`, the runtime replaces the base with an address on the device.
        if map_type & (POINTEE | LITERAL | USE_DEVICE_POINTER) == POINTEE {
            // SAFETY: the base of such an item is the pointer's address, which the runtime follows.
            base = unsafe { with_exposed_provenance::<usize>(base).read_unaligned() };
        }
        let mut section = Self {
            base,
            begin,
            size,
            map_type,
            name: 0,
        };
        if section.has_gaps() {
            // SAFETY: in place of a start and a size, such an item has a slice of dimensions.
            section.span(unsafe {
                std::slice::from_raw_parts(with_exposed_provenance(begin), size as usize)
            });
        }
        section
    }

    /// Makes it reach from the first byte of a block to the last.
    fn span(&mut self, dimensions: &[Dimension]) {
        let (mut first, mut last) = (0_i64, 0_i64);
        for dimension in dimensions {
            let bytes = |steps: i64| steps.saturating_mul(dimension.stride);
            first = first.saturating_add(bytes(dimension.offset));
            last = last.saturating_add(bytes(dimension.count.saturating_sub(1)));
        }
        self.begin = self.base.wrapping_add(first as usize);
        self.size = match dimensions.iter().map(|dimension| dimension.count).min() {
            Some(1..) => last.saturating_add(dimensions[dimensions.len() - 1].stride),
            fewest => fewest.unwrap_or(0),
        };
    }

    /// Whether it is a block of a larger array, as only `target update` takes.
    pub(super) fn has_gaps(&self) -> bool {
        self.map_type & WITH_GAPS != 0
    }

    pub(super) fn moves(&self) -> bool {
        self.map_type & TO_AND_FROM != 0
    }
}

/// Only made from a compiler's arrays of `count` items, during its call.
#[derive(Clone, Copy)]
pub(super) struct MapList {
    pub(super) count: i32,
    pub(super) bases: *const usize,
    pub(super) begins: *const usize,
    pub(super) sizes: *const i64,
    pub(super) types: *const i64,
    /// Each of these is null if no item has one.
    pub(super) names: *const usize,
    pub(super) mappers: *const Option<Mapper>,
}

impl MapList {
    pub(super) fn sections(self) -> Vec<Section> {
        (0..self.count as usize).map(|i| self.section(i)).collect()
    }

    /// The word itself, of an item that is passed by value.
    pub(super) fn base(self, i: usize) -> usize {
        assert!(i < self.count as usize);
        // SAFETY: the array has `count` items.
        unsafe { *self.bases.add(i) }
    }

    pub(super) fn section(self, i: usize) -> Section {
        assert!(i < self.count as usize);
        // SAFETY: each array has `count` items.
        unsafe {
            let (base, begin) = (*self.bases.add(i), *self.begins.add(i));
            Section {
                name: if self.names.is_null() {
                    0
                } else {
                    *self.names.add(i)
                },
                ..Section::new(base, begin, *self.sizes.add(i), *self.types.add(i))
            }
        }
    }

    pub(super) fn types(self) -> Vec<i64> {
        // SAFETY: the array has `count` items.
        unsafe { std::slice::from_raw_parts(self.types, self.count as usize) }.to_vec()
    }

    pub(super) fn mapper(self, index: usize) -> Option<Mapper> {
        let is_listed = !self.mappers.is_null() && index < self.count as usize;
        // SAFETY: the array has `count` items.
        is_listed.then(|| unsafe { *self.mappers.add(index) })?
    }

    pub(super) fn mappers(self) -> Vec<Option<Mapper>> {
        (0..self.count as usize).map(|i| self.mapper(i)).collect()
    }
}
