//! How a C type lies in memory, and what Rust can do with it.

use super::libclang::{Cursor, Kind, Node, Type};
use crate::model::{Layout, NotPod, Repr};
use std::cmp::Ordering;
use std::ops::Range;

/// The largest struct that a calling convention splits over registers by the types of its fields.
const IN_REGISTERS: u64 = 16;

/// The same for one that has only floats, on AArch64.
const IN_FLOAT_REGISTERS: u64 = 32;

pub(super) fn of(ty: Type) -> Layout {
    let ty = ty.canonical();
    let mut layout = number(ty);
    match ty.kind() {
        kind if kind == Kind::Float || ty.complex_part().is_some() => layout.has_float = true,
        Kind::Char { .. } | Kind::Integer { .. } => {}
        Kind::Half => layout.by_value = false,
        Kind::Bool => layout.not_pod = Some(NotPod::Bool),
        Kind::Enum => layout.not_pod = Some(NotPod::Enum),
        Kind::Pointer | Kind::Reference => {
            [layout.size, layout.align] = [size_of::<usize>() as u64; 2];
            (layout.has_pointer, layout.not_pod) = (true, Some(NotPod::Pointer));
        }
        Kind::Array => {
            layout = of(ty.inner());
            layout.size *= ty.length().unwrap_or(0);
        }
        kind => match Record::of(ty) {
            Some(record) => layout = record.layout,
            None => {
                (layout.by_value, layout.transparent) = (false, false);
                layout.has_raised_align = true;
                layout.copy = kind != Kind::Record;
                layout.not_pod = (kind != Kind::Vector).then_some(NotPod::Opaque);
            }
        },
    }
    layout
}

/// The layout that `ty` would have as an integer.
fn number(ty: Type) -> Layout {
    Layout {
        size: ty.size().unwrap_or(0),
        align: ty.align().unwrap_or(1),
        by_value: true,
        copy: true,
        transparent: true,
        has_pointer: false,
        has_float: false,
        has_raised_align: false,
        not_pod: None,
    }
}

/// A part of a struct or union.
pub(super) enum Member<'u> {
    Field(Cursor<'u>),
    /// Bytes that Rust would not leave free by itself.
    Padding(u64),
    /// The bytes under a run of bit-fields, and the bits of each.
    Bits(u64, Vec<(Cursor<'u>, Range<u64>)>),
}

/// A struct or union that Rust can spell field by field.
pub(super) struct Record<'u> {
    pub is_union: bool,
    pub repr: Repr,
    pub members: Vec<Member<'u>>,
    pub layout: Layout,
}

/// A member, with its offset and the layout of its type.
type Placed<'u> = (Member<'u>, u64, Layout);

impl<'u> Record<'u> {
    pub(super) fn of(ty: Type<'u>) -> Option<Self> {
        let (size, align) = (ty.size().filter(|_| ty.is(Kind::Record))?, ty.align()?);
        let declaration = ty.declaration();
        let template = declaration.template().and_then(Cursor::definition);
        let classes = template.into_iter().chain([declaration]);
        if (classes.flat_map(Cursor::children)).any(Cursor::prevents_byte_copy) {
            return None;
        }
        let is_union = declaration.node() == Node::Union;
        let placed = place(ty, is_union)?;
        let (mut layout, mut natural) = (number(ty), 1);
        layout.by_value = size > 0 && !placed.is_empty();
        layout.transparent = !is_union;
        for (_, offset, field) in &placed {
            if offset % field.align.min(align) != 0 {
                return None;
            }
            natural = field.align.max(natural);
            layout.by_value &= field.by_value;
            layout.transparent &= field.transparent;
            layout.has_pointer |= field.has_pointer;
            layout.has_float |= field.has_float;
            layout.has_raised_align |= field.has_raised_align;
            layout.not_pod = layout.not_pod.or(field.not_pod);
        }
        let repr = match natural.cmp(&align) {
            Ordering::Greater if layout.has_raised_align => return None,
            Ordering::Greater => Repr::Packed,
            Ordering::Less => Repr::Aligned,
            Ordering::Equal => Repr::Natural,
        };
        layout.has_raised_align |= natural < align;

        let (mut members, mut end, mut used) = (Vec::new(), 0_u64, 0);
        for (member, offset, field) in placed {
            if !is_union && offset < end {
                return None;
            }
            if offset > end.next_multiple_of(field.align.min(align)) {
                members.push(Member::Padding(offset - end));
            }
            members.push(member);
            end = end.max(offset + field.size);
            used += field.size;
        }
        if size > end.next_multiple_of(align) {
            members.push(Member::Padding(if is_union { size } else { size - end }));
        }
        // Rust takes explicit padding for integers, which would move floats to other registers.
        let is_padded = members.iter().any(|m| matches!(m, Member::Padding(_)));
        layout.by_value &= !(is_padded && layout.has_float && size <= IN_REGISTERS);
        // Rust has only the whole struct's alignment to raise, and would pass that in other registers.
        if natural < align && declaration.host().passes_by_member_alignment {
            let is_direct = size <= IN_REGISTERS || layout.has_float && size <= IN_FLOAT_REGISTERS;
            layout.by_value &= !(is_direct && align > 8 && ty.fields().into_iter().any(is_aligned));
        }
        if is_union {
            layout.not_pod = layout.not_pod.or(Some(NotPod::Union));
        } else if used != size {
            layout.not_pod = layout.not_pod.or(Some(NotPod::Padding));
        }
        Some(Self {
            is_union,
            repr,
            members,
            layout,
        })
    }
}

pub(super) fn field_name(field: Cursor) -> String {
    // An anonymous member is spelled as its type, in parentheses.
    let name = Some(field.name()).filter(|name| !name.is_empty() && !name.contains('('));
    name.unwrap_or_else(|| "anonymous".to_owned())
}

/// Whether a field has an alignment that its type in Rust lacks.
fn is_aligned(field: Cursor) -> bool {
    let has_attribute = (field.children().iter()).any(|child| child.node() == Node::Alignment);
    let is_wide_bits = field.bit_width().is_some() && field.ty().align() > Some(8);
    has_attribute || is_wide_bits || field.ty().written_align() > field.ty().align()
}

/// The fields of `ty`, with neighbouring bit-fields joined.
fn place<'u>(ty: Type<'u>, is_union: bool) -> Option<Vec<Placed<'u>>> {
    let mut placed: Vec<Placed> = Vec::new();
    for field in ty.fields() {
        let (bit, mut layout) = (field.offset_in_bits()?, of(field.ty()));
        if field.is_hidden() || !layout.copy {
            return None;
        }
        let Some(width) = field.bit_width() else {
            let flexible = (layout.size == 0).then_some(NotPod::FlexibleArray);
            layout.not_pod = layout.not_pod.or(flexible);
            placed.push((Member::Field(field), bit / 8, layout));
            continue;
        };
        if field.name().is_empty() {
            continue;
        }
        let continues = matches!(
            placed.last(),
            Some((Member::Bits(bytes, _), start, _)) if is_union || bit / 8 <= start + bytes
        );
        if !continues {
            (layout.align, layout.not_pod) = (1, Some(NotPod::BitFields));
            placed.push((Member::Bits(0, Vec::new()), bit / 8, layout));
        }
        if let Some((Member::Bits(bytes, fields), start, layout)) = placed.last_mut() {
            let first = bit - *start * 8;
            *bytes = (first + width).div_ceil(8).max(*bytes);
            layout.size = *bytes;
            fields.push((field, first..first + width));
        }
    }
    Some(placed)
}
