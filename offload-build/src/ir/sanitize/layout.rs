//! The sizes of types, on a 64-bit host that aligns each number to its size.

use crate::ir::lines_starting;
use crate::ir::syntax::operands;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

pub(super) struct Layouts<'a> {
    named: HashMap<&'a str, &'a str>,
    known: RefCell<HashMap<&'a str, Rc<Layout<'a>>>>,
}

#[derive(Default)]
pub(super) struct Layout<'a> {
    /// How far apart two of them are in an array.
    pub(super) size: u64,
    /// How many bytes a load reads.
    pub(super) used: u64,
    align: u64,
    /// An array's or a vector's.
    pub(super) element: Option<&'a str>,
    /// A struct's, with their offsets.
    pub(super) fields: Vec<(u64, &'a str)>,
}

impl<'a> Layouts<'a> {
    pub(super) fn read(ir: &'a str) -> Self {
        let definitions = lines_starting(ir, "%").into_iter();
        Self {
            named: HashMap::from_iter(definitions.filter_map(|line| line.split_once(" = type "))),
            known: RefCell::default(),
        }
    }

    pub(super) fn of(&self, ty: &'a str) -> Rc<Layout<'a>> {
        if let Some(known) = self.known.borrow().get(ty) {
            return Rc::clone(known);
        }
        let layout = Rc::new(self.compute(self.named.get(ty).unwrap_or(&ty)));
        self.known.borrow_mut().insert(ty, Rc::clone(&layout));
        layout
    }

    fn compute(&self, ty: &'a str) -> Layout<'a> {
        let number = |used: u64, most_align: u64| {
            let align = used.next_power_of_two().min(most_align);
            Layout {
                size: used.next_multiple_of(align),
                used,
                align,
                ..Layout::default()
            }
        };
        if let Some(inner) = ty.strip_prefix("<{").or(ty.strip_prefix('{')) {
            return self.of_struct(&operands(inner), ty.starts_with('<'));
        }
        let counted = ty
            .strip_prefix(['[', '<'])
            .and_then(|rest| rest.split_once(" x "));
        if let Some((count, rest)) = counted {
            let (count, element) = (count.parse::<u64>().unwrap_or(0), &rest[..rest.len() - 1]);
            let each = self.of(element);
            let size = count.saturating_mul(each.size);
            let layout = match (ty.starts_with('['), element) {
                (true, _) => Layout {
                    size,
                    used: size,
                    align: each.align,
                    ..Layout::default()
                },
                (false, "i1") => number(count.div_ceil(8), u64::MAX),
                (false, _) => number(size, u64::MAX),
            };
            return Layout {
                element: Some(element),
                ..layout
            };
        }
        let bits = ty
            .strip_prefix('i')
            .and_then(|bits| bits.parse::<u64>().ok());
        let bytes = match ty {
            "half" | "bfloat" => 2,
            "float" => 4,
            "double" | "ptr" => 8,
            // Its padding counts as written with it.
            "x86_fp80" | "fp128" => 16,
            _ => bits.map_or(0, |bits| bits.div_ceil(8)),
        };
        number(bytes, 16)
    }

    fn of_struct(&self, members: &[&'a str], is_packed: bool) -> Layout<'a> {
        let (mut fields, mut end, mut align) = (Vec::new(), 0_u64, 1);
        for member in members {
            let layout = self.of(member);
            let own = if is_packed { 1 } else { layout.align };
            let start = end.next_multiple_of(own);
            fields.push((start, *member));
            (end, align) = (start.saturating_add(layout.size), align.max(own));
        }
        let size = end.next_multiple_of(align);
        Layout {
            size,
            used: size,
            align,
            element: None,
            fields,
        }
    }

    /// The bytes of a struct or a union that a correct program may leave unwritten.
    pub(super) fn padding(&self, ty: &'a str) -> Vec<Range<u64>> {
        let layout = self.of(ty);
        if is_union(ty) {
            return Vec::from_iter([0..layout.size; 1]);
        }
        let is_packed = self.named.get(ty).is_some_and(|it| it.starts_with('<'));
        let (mut gaps, mut end) = (Vec::new(), 0);
        for (index, (start, field)) in layout.fields.iter().enumerate() {
            // Clang spells explicit padding as it does a string, whose end is unused too.
            let is_last_byte = is_packed && *field == "i8" && index + 1 == layout.fields.len();
            let own = self.of(field);
            if own.element != Some("i8") && !is_last_byte && !is_union(field) {
                gaps.push(end..*start);
                end = start + own.used;
            }
        }
        gaps.push(end..layout.size);
        gaps.retain(|gap| !gap.is_empty() && !layout.fields.is_empty());
        gaps
    }
}

pub(super) fn is_union(ty: &str) -> bool {
    ty.trim_start_matches(['%', '"']).starts_with("union.")
}

#[cfg(test)]
mod tests {
    #[test]
    fn lays_structs_out_as_c_does() {
        let ir = "%struct.a = type { i8, double, [5 x i16] }\n%\"b<c, d>\" = type <{ %struct.a, i24, i8 }>\n";
        let layouts = super::Layouts::read(ir);
        for (ty, size, used) in [
            ("%struct.a", 32, 32),
            ("[3 x %\"b<c, d>\"]", 111, 111),
            ("<3 x float>", 16, 12),
            ("i24", 4, 3),
        ] {
            assert_eq!(
                (layouts.of(ty).size, layouts.of(ty).used),
                (size, used),
                "{ty}"
            );
        }
        assert_eq!(layouts.padding("%struct.a"), [1..8, 26..32]);
    }
}
