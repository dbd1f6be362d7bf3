//! Loads, stores, atomics and address spaces.

use super::Result;
use super::float::{Treatment, by_lane, nearest};
use super::instruction::Decoder;
use super::types::{Integer, Type};
use crate::program::{Access, Formula, Operation, SINK, Source, window};
use crate::ptx::{Operand, Space};
use crate::softfloat::Format;

const SPACES: [(&str, Space); 6] = [
    ("global", Space::Global),
    ("const", Space::Const),
    ("shared", Space::Shared),
    ("shared::cta", Space::Shared),
    ("local", Space::Local),
    ("param", Space::Param),
];

// The emulator runs one step at a time, so every access is as strongly ordered as any can ask for.
const ORDERS: [&str; 6] = ["volatile", "relaxed", "acquire", "release", "acq_rel", "sc"];
const SCOPES: [&str; 5] = ["cta", "cluster", "gpu", "gl", "sys"];

impl<'a> Decoder<'a, '_, '_> {
    fn access(&mut self, kind: Type) -> Access {
        let size = (kind.bits() / 8) as u8;
        self.any_of(&SCOPES);
        Access {
            space: self.choice(&SPACES).unwrap_or(Space::Generic),
            size,
            alignment: size,
            is_signed: matches!(kind, Type::Integer(int) if int.is_signed()),
            is_ordered: self.any_of(&ORDERS),
        }
    }

    fn address(&mut self, operand: &Operand<'a>) -> Result<Source> {
        match operand {
            Operand::Address(address) => self.source(address, Type::WORD),
            _ => Err(self.unknown_form()),
        }
    }

    /// There are no caches, so hints about them change nothing.
    fn take_cache_hints(&mut self) {
        let is_hint = |it: &str| {
            [
                "weak", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "L1", "L2",
            ]
            .contains(&it)
                || it.starts_with("L1::")
                || it.starts_with("L2::")
        };
        while self.take(|it| is_hint(it).then_some(())).is_some() {}
    }

    pub(super) fn load_or_store(&mut self) -> Result {
        let kind = self.take_type()?;
        let mut access = self.access(kind);
        self.take_cache_hints();
        let lanes = self.choice(&[("v2", 2), ("v4", 4), ("v8", 8)]).unwrap_or(1);
        let (is_store, [first, second]) = (self.opcode == "st", self.operands()?);
        let (address, values) = if is_store {
            (first, second)
        } else {
            (second, first)
        };
        let values = match values {
            Operand::Vector(values) => values,
            single => std::slice::from_ref(single),
        };
        if values.len() != usize::from(lanes) || access.size == 0 {
            return Err(self.unknown_form());
        }
        let mut address = self.address(address)?;
        if lanes > 1 && !is_store {
            // The first value may overwrite the register that holds the address.
            address = self.intermediate(Operation::Move, [address]);
        }
        access.alignment *= lanes;
        for value in values {
            if is_store {
                let value = self.source(value, kind)?;
                self.emit(Operation::Store(access), SINK, [address, value]);
            } else {
                let target = self.target(value)?;
                self.emit(Operation::Load(access), target, [address]);
            }
            address = address.plus(access.size.into());
            access.alignment = access.size;
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self) -> Result {
        let kind = self.take_type()?;
        let access = Access {
            is_ordered: true,
            ..self.access(kind)
        };
        let (target, operands) = match (self.opcode, self.all_operands()) {
            ("atom", [target, rest @ ..]) => (self.target(target)?, rest),
            (_, operands) => (SINK, operands),
        };
        let (address, b, c, update) = match operands {
            [address, expected, new] if self.flag("cas") => {
                let mask = Integer::new(kind.bits(), false).mask;
                let swap = move |old: u64, b: u64, c| if (old ^ b) & mask == 0 { c } else { old };
                (address, expected, new, Box::new(swap) as Formula)
            }
            [address, value] => (address, value, value, self.update(kind, access.space)?),
            _ => return Err(self.unknown_form()),
        };
        let sources = [
            self.address(address)?,
            self.source(b, kind)?,
            self.source(c, kind)?,
        ];
        self.emit(Operation::Atomic(access, update), target, sources);
        Ok(())
    }

    fn update(&mut self, kind: Type, space: Space) -> Result<Formula> {
        match kind {
            Type::Integer(int) => {
                let exchange: fn(Integer, u64, u64) -> u64 = |_, _, b| b;
                let update = self.required(&[
                    ("exch", exchange),
                    ("add", |_, old, b| old.wrapping_add(b)),
                    ("and", |_, old, b| old & b),
                    ("or", |_, old, b| old | b),
                    ("xor", |_, old, b| old ^ b),
                    ("min", Integer::min),
                    ("max", Integer::max),
                    (
                        "inc",
                        |int, old, b| if old >= b & int.mask { 0 } else { old + 1 },
                    ),
                    ("dec", |int, old, b| old.wrapping_sub(1).min(b & int.mask)),
                ])?;
                Ok(Box::new(move |old, b, _| update(int, old, b)))
            }
            Type::Float(format) | Type::Packed(format) if self.flag("add") => {
                let mut float = Treatment::plain(format);
                float.flushes =
                    !self.flag("noftz") && format == Format::F32 && space != Space::Shared;
                Ok(Box::new(by_lane(kind, move |old, b, _| {
                    float.write(nearest(format).fma(float.read(old), 1.0, float.read(b)))
                })))
            }
            _ => Err(self.unknown_form()),
        }
    }

    pub(super) fn address_space(&mut self) -> Result {
        let space = self.required(&SPACES)?;
        if self.opcode == "isspacep" {
            let wanted = match space {
                Space::Global => window::GLOBAL,
                Space::Shared => window::SHARED,
                Space::Local => window::LOCAL,
                Space::Param => window::KERNEL_PARAMETERS,
                _ => return Err(self.unknown_form()),
            };
            return self.simple::<1>(Type::WORD, move |a, _, _| {
                (a & window::MASK == wanted).into()
            });
        }
        self.required(&[("u64", ())])?;
        // Only a shared address differs from its generic form, because it may be kept in 32 bits.
        match (space, self.flag("to")) {
            (Space::Shared, true) => self.simple::<1>(Type::WORD, |a, _, _| a & 0xffff_ffff),
            (Space::Shared, false) => {
                self.simple::<1>(Type::WORD, |a, _, _| window::SHARED | a & 0xffff_ffff)
            }
            _ => self.simple_operation::<1>(Type::WORD, Operation::Move),
        }
    }

    pub(super) fn fence(&mut self) -> Result {
        self.any_of(&ORDERS);
        self.any_of(&SCOPES);
        let [] = self.operands()?;
        self.emit(Operation::Fence, SINK, []);
        Ok(())
    }

    pub(super) fn prefetch(&mut self) -> Result {
        self.choice(&SPACES);
        self.take_cache_hints();
        self.operands::<1>().map(drop)
    }
}
