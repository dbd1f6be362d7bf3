//! Follows an address back through its offsets, to the pointer or the variable that it starts from.

use super::Module;
use crate::ir::lines::source_name;
use crate::ir::syntax::{self, assignment, operands, value, words};
use std::collections::HashMap;

/// A `getelementptr`.
pub(super) struct Offset<'a> {
    pub(super) ty: &'a str,
    pub(super) base: &'a str,
    pub(super) indices: Vec<&'a str>,
}

impl<'a> Offset<'a> {
    /// `text` is an instruction or a constant.
    pub(super) fn read(text: &'a str) -> Option<Self> {
        let rest = text.strip_prefix("getelementptr ")?;
        let is_flag = |word: &&str| {
            ["inbounds", "nuw", "nusw"].contains(word) || word.starts_with("inrange(")
        };
        let first = words(rest).into_iter().find(|word| !is_flag(word))?;
        let rest = &rest[syntax::offset(first, rest)..];
        let mut parts = operands(rest.strip_prefix('(').unwrap_or(rest)).into_iter();
        let (ty, base) = (
            parts.next()?,
            parts.next().filter(|it| it.starts_with("ptr "))?,
        );
        Some(Self {
            ty,
            base: value(base),
            indices: Vec::from_iter(parts.take_while(|it| !it.starts_with('!')).map(value)),
        })
    }

    /// Whether it stays inside the one object at its base.
    pub(super) fn selects_a_part(&self) -> bool {
        self.indices.len() > 1 && self.indices[0] == "0"
    }
}

pub(super) struct Origin<'a> {
    pub(super) root: &'a str,
    /// The size of the variable at the root, or 0.
    pub(super) extent: u64,
    /// The size of the elements that the root points to. It is 0 if the source has no index for them.
    pub(super) element: Option<u64>,
    /// The size of a row, if the first index counts rows. It is 0 if that is not a constant.
    pub(super) row: Option<u64>,
    /// How far the address is from the root, if that is a constant.
    offset: Option<i64>,
    /// The root is a variable of this function.
    pub(super) is_local: bool,
    is_constant: bool,
    /// Whether an offset on the way names a member of a struct.
    pub(super) names_a_member: bool,
    /// Whether one counts bytes, as the optimiser's do.
    pub(super) counts_bytes: bool,
}

impl Origin<'_> {
    /// Whether nothing can be wrong with an access of this size. A fork orders a function's own
    /// uses of its variables with those of the threads that it shares them with.
    pub(super) fn is_harmless(&self, size: u64) -> bool {
        let start = self.offset.and_then(|offset| u64::try_from(offset).ok());
        let is_inside = start.is_some_and(|start| start.saturating_add(size) <= self.extent);
        ((self.is_local || self.is_constant) && is_inside) || self.root == "%.global_tid."
    }
}

/// The values of one function.
pub(super) struct Values<'a, 'm> {
    module: &'m Module<'a>,
    head: &'a str,
    instructions: HashMap<&'a str, &'a str>,
}

impl<'a, 'm> Values<'a, 'm> {
    pub(super) fn new(module: &'m Module<'a>, head: &'a str, body: &[&'a str]) -> Self {
        let named = body.iter().filter_map(|line| match assignment(line) {
            (Some(name), instruction) => Some((name, instruction)),
            _ => None,
        });
        Self {
            module,
            head,
            instructions: HashMap::from_iter(named),
        }
    }

    pub(super) fn instruction(&self, value: &'a str) -> &'a str {
        self.instructions.get(value).unwrap_or(&value)
    }

    pub(super) fn origin(&self, address: &'a str) -> Origin<'a> {
        let (layouts, mut root, mut offset, mut first) =
            (&self.module.layouts, address, Some(0), None);
        let (mut names_a_member, mut counts_bytes) = (false, false);
        // In code that cannot be reached, an instruction may use itself.
        for _ in 0..=self.instructions.len() {
            let Some(step) = Offset::read(self.instruction(root)) else {
                break;
            };
            offset = offset.and_then(|sum: i64| sum.checked_add(self.bytes(&step)?));
            names_a_member |= step.selects_a_part() && !step.ty.starts_with('[');
            counts_bytes |= step.ty == "i8";
            root = step.base;
            first = Some(step);
        }
        let local = self.instruction(root).strip_prefix("alloca ").map(operands);
        let global = self.module.variables.get(root);
        let array = first
            .as_ref()
            .filter(|it| it.selects_a_part() && it.ty.starts_with('['));
        let ty = match &local {
            Some(parts) if parts.get(1).is_some_and(|count| count.starts_with('i')) => None,
            Some(parts) => parts.first().copied(),
            None => global.map(|it| it.0).or(array.map(|it| it.ty)),
        };
        let row = first.as_ref().and_then(|step| self.row(step));
        let element = first.map(|step| {
            let innermost =
                std::iter::successors(Some(step.ty), |ty| layouts.of(ty).element).last();
            let is_member = step.selects_a_part() && !step.ty.starts_with('[');
            innermost
                .filter(|_| !is_member)
                .map_or(0, |ty| layouts.of(ty).size)
        });
        Origin {
            root,
            extent: ty.map_or(0, |ty| layouts.of(ty).size),
            element,
            row,
            offset,
            is_local: local.is_some(),
            is_constant: global.is_some_and(|it| it.1),
            names_a_member,
            counts_bytes,
        }
    }

    fn row(&self, step: &Offset<'a>) -> Option<u64> {
        let layouts = &self.module.layouts;
        let counted = match step.selects_a_part() {
            true => layouts.of(step.ty).element?,
            false => step.ty,
        };
        let is_by_length = |index: &&'a str| {
            let product = self.instruction(index);
            product.starts_with("mul nsw ") && product.contains(", %vla")
        };
        match counted.starts_with('[') {
            true => Some(layouts.of(counted).size),
            false => step.indices.iter().any(is_by_length).then_some(0),
        }
    }

    /// The type that an offset has selected, if a pointer comes from one.
    pub(super) fn pointee(&self, pointer: &'a str) -> Option<&'a str> {
        let step = Offset::read(self.instruction(pointer))?;
        step.indices.iter().skip(1).try_fold(step.ty, |ty, index| {
            let layout = self.module.layouts.of(ty);
            let field = || Some(layout.fields.get(index.parse::<usize>().ok()?)?.1);
            layout.element.or_else(field)
        })
    }

    fn bytes(&self, step: &Offset<'a>) -> Option<i64> {
        let (layouts, mut ty) = (&self.module.layouts, step.ty);
        let mut indices = step.indices.iter().map(|index| index.parse::<i64>().ok());
        let mut sum = indices
            .next()
            .unwrap_or(Some(0))?
            .checked_mul(layouts.of(ty).size as i64)?;
        for index in indices {
            let (layout, bytes);
            layout = layouts.of(ty);
            (bytes, ty) = match layout.element {
                Some(element) => (
                    index?.checked_mul(layouts.of(element).size as i64)?,
                    element,
                ),
                None => (layout.fields.get(index? as usize)).map(|(at, ty)| (*at as i64, *ty))?,
            };
            sum = sum.checked_add(bytes)?;
        }
        Some(sum)
    }

    /// The size of what a parameter refers to, if it is a reference.
    pub(super) fn referent_size(&self, parameter: &str) -> Option<u64> {
        let size = self.parameter(parameter)?.split_once("dereferenceable(")?.1;
        size.split_once(')')?.0.parse().ok()
    }

    fn parameter(&self, name: &str) -> Option<&'a str> {
        let after_name = &self.head[self.head.find('@')?..];
        let parameters = operands(after_name.split_once('(')?.1);
        parameters.into_iter().find(|it| value(it) == name)
    }

    /// How the source spells a pointer, or what it points to, as far as the names that clang gives to values tell.
    pub(super) fn spelling(&self, pointer: &'a str) -> Option<String> {
        self.spell(pointer, 8)
    }

    fn spell(&self, value: &'a str, depth: u32) -> Option<String> {
        let (instruction, depth) = (self.instruction(value), depth.checked_sub(1)?);
        if let Some(load) = instruction.strip_prefix("load ") {
            return self.spell(syntax::value(operands(load).get(1)?), depth);
        }
        if let Some(mangled) = value
            .strip_prefix('@')
            .filter(|name| name.starts_with("_Z"))
        {
            // A function's static variable would get the function's name.
            return (!mangled.starts_with("_ZZ")).then(|| source_name(mangled));
        }
        let Some(step) = Offset::read(instruction) else {
            let is_variable = instruction == value
                || ["alloca ", "phi ", "select "]
                    .iter()
                    .any(|it| instruction.starts_with(it));
            return self
                .identifier(value)
                .filter(|_| is_variable)
                .map(String::from);
        };
        let outer = self.spell(step.base, depth);
        if !step.selects_a_part() || step.ty.starts_with('[') {
            return Some(format!("{}[i]", outer?));
        }
        let member = self.identifier(value)?;
        let is_pointer = (self.parameter(step.base).is_some()
            && self.referent_size(step.base).is_none())
            || self.instruction(step.base).starts_with("load ");
        Some(match outer.as_deref() {
            None | Some("this") => member.to_owned(),
            Some(outer) if is_pointer => format!("{outer}->{member}"),
            Some(outer) => format!("{outer}.{member}"),
        })
    }

    /// A value's name without what clang and LLVM have added to make it unique.
    fn identifier(&self, value: &'a str) -> Option<&'a str> {
        let name = value.strip_prefix(['%', '@'])?;
        let is_suffix = |part: &&str| *part == "addr" || part.bytes().all(|it| it.is_ascii_digit());
        let mut parts = name.split('.');
        let first = parts
            .next()
            .filter(|_| parts.all(|part| is_suffix(&part)))?;
        let plain = first.trim_end_matches(|c: char| c.is_ascii_digit());
        let shorter = &value[..=plain.len()];
        // A private copy is named after the parameter that it copies.
        let is_copy =
            self.instruction(value).starts_with("alloca ") && self.parameter(shorter).is_some();
        let is_taken = is_copy || self.instructions.contains_key(shorter);
        let name = if is_taken && value.starts_with('%') {
            plain
        } else {
            first
        };
        let is_made_up = plain.is_empty() || ["cond", "tmp", "vla"].contains(&plain);
        (!is_made_up && !name.starts_with('"')).then_some(name)
    }
}
