//! How a C type lies in memory, and what Rust can do with it.

use super::clang::{Cursor, Kind, Node, Type};

/// The largest struct that a calling convention splits over registers by the types of its fields.
const IN_REGISTERS: u64 = 16;

/// What is true of the Rust type that stands for a C type.
#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub size: u64,
    pub align: u64,
    /// Rust passes it to a function as C does.
    pub by_value: bool,
    /// Copying its bytes copies it.
    pub copy: bool,
    /// It holds no union and nothing opaque, so it can be printed and compared.
    pub transparent: bool,
    pub has_pointer: bool,
    /// Why it is not `Pod`, as the end of a sentence that starts with its name.
    pub not_pod: Option<&'static str>,
    has_float: bool,
    /// It holds a `repr(align)` type, which Rust forbids in a packed one.
    has_raised_align: bool,
}

impl Facts {
    pub(super) fn of(ty: Type) -> Self {
        let ty = ty.canonical();
        let number = Self::number(ty);
        match ty.kind() {
            _ if ty.complex_part().is_some() => Self {
                has_float: true,
                ..number
            },
            Kind::Char { .. } | Kind::Integer { .. } => number,
            Kind::Float => Self {
                has_float: true,
                ..number
            },
            Kind::Half => Self {
                by_value: false,
                ..number
            },
            Kind::Bool => Self {
                not_pod: Some("holds a `bool`, for which most bytes are invalid"),
                ..number
            },
            Kind::Enum => Self {
                not_pod: Some("holds an enum, for which not every number is valid"),
                ..number
            },
            Kind::Pointer | Kind::Reference => {
                let size = size_of::<usize>() as u64;
                Self {
                    size,
                    align: size,
                    has_pointer: true,
                    not_pod: Some("holds a pointer"),
                    ..number
                }
            }
            Kind::Array => {
                let element = Self::of(ty.inner());
                Self {
                    size: element.size * ty.length().unwrap_or(0),
                    ..element
                }
            }
            Kind::Record => Record::of(ty).map_or_else(|| Self::opaque(ty), |record| record.facts),
            Kind::Vector => Self {
                copy: true,
                not_pod: None,
                ..Self::opaque(ty)
            },
            _ => Self {
                copy: true,
                ..Self::opaque(ty)
            },
        }
    }

    fn number(ty: Type) -> Self {
        Self {
            size: ty.size().unwrap_or(0),
            align: ty.align().unwrap_or(1),
            by_value: true,
            copy: true,
            transparent: true,
            has_pointer: false,
            not_pod: None,
            has_float: false,
            has_raised_align: false,
        }
    }

    fn opaque(ty: Type) -> Self {
        Self {
            by_value: false,
            copy: false,
            transparent: false,
            not_pod: Some("has no equivalent in Rust"),
            has_raised_align: true,
            ..Self::number(ty)
        }
    }

    fn absorb(&mut self, field: Self) {
        self.by_value &= field.by_value;
        self.transparent &= field.transparent;
        self.has_pointer |= field.has_pointer;
        self.has_float |= field.has_float;
        self.has_raised_align |= field.has_raised_align;
        self.not_pod = self.not_pod.or(field.not_pod);
    }
}

/// A part of a struct or union.
pub(super) enum Member<'u> {
    Field(Cursor<'u>),
    /// Bytes that Rust would not leave free by itself.
    Padding(u64),
    /// The bytes under a run of bit-fields, and each one's first bit and width.
    Bits(u64, Vec<(Cursor<'u>, u64, u64)>),
}

/// A struct or union that Rust can spell field by field.
pub(super) struct Record<'u> {
    pub is_union: bool,
    /// What follows `C` in its `repr`.
    pub repr: String,
    pub members: Vec<Member<'u>>,
    pub facts: Facts,
}

/// A member, with its offset and the facts of its type.
type Placed<'u> = (Member<'u>, u64, Facts);

impl<'u> Record<'u> {
    pub(super) fn of(ty: Type<'u>) -> Option<Self> {
        let (size, align) = (ty.size()?, ty.align()?);
        let declaration = ty.declaration();
        let classes = [
            Some(declaration),
            declaration.template().and_then(Cursor::definition),
        ];
        if classes
            .into_iter()
            .flatten()
            .flat_map(Cursor::children)
            .any(Cursor::gives_identity)
        {
            return None;
        }
        let is_union = declaration.node() == Node::Union;
        let placed = place(ty, is_union)?;
        let mut facts = Facts::number(ty);
        facts.by_value = size > 0 && !placed.is_empty();
        facts.transparent = !is_union;
        placed.iter().for_each(|(_, _, field)| facts.absorb(*field));

        let natural = placed
            .iter()
            .map(|(_, _, field)| field.align)
            .max()
            .unwrap_or(1);
        let fits = |limit: u64| {
            placed
                .iter()
                .all(|(_, at, field)| at % field.align.min(limit) == 0)
        };
        let repr = if !fits(align) || (natural > align && facts.has_raised_align) {
            return None;
        } else if natural > align {
            format!(", packed({align})")
        } else if natural < align {
            facts.has_raised_align = true;
            format!(", align({align})")
        } else {
            String::new()
        };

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
        let is_padded = members
            .iter()
            .any(|member| matches!(member, Member::Padding(_)));
        facts.by_value &= !(is_padded && facts.has_float && size <= IN_REGISTERS);
        if is_union {
            facts.not_pod = facts.not_pod.or(Some("holds a union"));
        } else if used != size {
            facts.not_pod = facts.not_pod.or(Some("has padding"));
        }
        Some(Self {
            is_union,
            repr,
            members,
            facts,
        })
    }
}

/// The fields of `ty`, with neighbouring bit-fields joined.
fn place<'u>(ty: Type<'u>, is_union: bool) -> Option<Vec<Placed<'u>>> {
    let mut placed: Vec<Placed> = Vec::new();
    for field in ty.fields() {
        let (bit, facts) = (field.offset_in_bits()?, Facts::of(field.ty()));
        if field.is_hidden() || !facts.copy {
            return None;
        }
        let Some(width) = field.bit_width() else {
            let flexible = facts.size == 0;
            let not_pod = facts
                .not_pod
                .or(flexible.then_some("has a flexible array member"));
            placed.push((Member::Field(field), bit / 8, Facts { not_pod, ..facts }));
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
            let bytes = Facts {
                align: 1,
                not_pod: Some("has bit-fields"),
                ..facts
            };
            placed.push((Member::Bits(0, Vec::new()), bit / 8, bytes));
        }
        if let Some((Member::Bits(bytes, fields), start, facts)) = placed.last_mut() {
            let first = bit - *start * 8;
            *bytes = (first + width).div_ceil(8).max(*bytes);
            facts.size = *bytes;
            fields.push((field, first, width));
        }
    }
    Some(placed)
}
