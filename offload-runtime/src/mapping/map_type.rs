//! The bits of the runtime's map types.

pub(super) const TO: i64 = 0x1;
pub(super) const FROM: i64 = 0x2;
pub(super) const ALWAYS: i64 = 0x4;
pub(super) const DELETE: i64 = 0x8;
pub(super) const POINTEE: i64 = 0x10;
pub(super) const KERNEL_ARGUMENT: i64 = 0x20;
pub(super) const USE_DEVICE_POINTER: i64 = 0x40;
pub(super) const PRIVATE: i64 = 0x80;
pub(super) const LITERAL: i64 = 0x100;
pub(super) const PRESENT: i64 = 0x1000;
pub(super) const ATTACH: i64 = 0x4000;
/// All of the bits that [`member_of`] may set.
pub(super) const MEMBER: i64 = -1 << 48;

/// Says that an item is a part of the struct at this position in the list.
pub(super) fn member_of(position: usize) -> i64 {
    (position as i64 + 1) << 48
}
