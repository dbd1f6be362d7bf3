//! Logic, shifts and bit fields.

use super::Result;
use super::instruction::Decoder;
use super::types::{Integer, Type};

const WORD: u64 = 0xffff_ffff;

/// A mask of the lowest `count` bits.
fn ones(count: u64) -> u64 {
    !u64::MAX.unbounded_shl(count as u32)
}

impl Decoder<'_, '_, '_> {
    pub(super) fn logic(&mut self) -> Result {
        let kind = self.take_type()?;
        match self.opcode {
            "and" => self.simple::<2>(kind, |a, b, _| a & b),
            "or" => self.simple::<2>(kind, |a, b, _| a | b),
            "xor" => self.simple::<2>(kind, |a, b, _| a ^ b),
            "not" => self.simple::<1>(kind, |a, _, _| !a),
            "cnot" => {
                let mask = ones(kind.bits().into());
                self.simple::<1>(kind, move |a, _, _| (a & mask == 0).into())
            }
            _ => {
                let (target, [a, b, c, table]) = self.target_and_sources(kind)?;
                self.compute(target, [a, b, c], move |a, b, c| {
                    let rows = (0..8).filter(|row| table.constant >> row & 1 == 1);
                    rows.fold(0, |result, row| {
                        let matching =
                            |input: u64, bit| if row & bit == 0 { !input } else { input };
                        result | matching(a, 4) & matching(b, 2) & matching(c, 1)
                    })
                });
                Ok(())
            }
        }
    }

    pub(super) fn bits(&mut self) -> Result {
        let int = self.take_integer()?;
        let (kind, width) = (Type::Integer(int), u64::from(int.bits));
        match self.opcode {
            "shl" => self.simple::<2>(kind, |a, b, _| a.unbounded_shl(b as u32)),
            "shr" if int.is_signed() => self.simple::<2>(kind, move |a, b, _| {
                (int.extend(a) as i64).unbounded_shr(b as u32) as u64
            }),
            "shr" => self.simple::<2>(kind, move |a, b, _| (a & int.mask).unbounded_shr(b as u32)),
            "popc" => self.simple::<1>(kind, move |a, _, _| (a & int.mask).count_ones().into()),
            "clz" => self.simple::<1>(kind, move |a, _, _| {
                u64::from((a & int.mask).leading_zeros()) + width - 64
            }),
            "brev" => self.simple::<1>(kind, move |a, _, _| a.reverse_bits() >> (64 - width)),
            "bfind" => {
                let gives_shift = self.flag("shiftamt");
                self.simple::<1>(kind, move |a, _, _| {
                    let significant = if int.value(a) < 0 { !a } else { a } & int.mask;
                    match significant.checked_ilog2().map(u64::from) {
                        Some(place) if gives_shift => width - 1 - place,
                        place => place.unwrap_or(WORD),
                    }
                })
            }
            "bfe" => self.simple::<3>(kind, move |a, start, length| {
                extract(int, a, start as u32 & 0xff, length as u32 & 0xff)
            }),
            "bfi" => {
                let (target, [field, into, start, length]) = self.target_and_sources(kind)?;
                let place = self.join(start, length);
                self.compute(target, [field, into, place], |field, into, place| {
                    let start = place as u32 & 0xff;
                    let mask = ones(place >> 32 & 0xff).unbounded_shl(start);
                    into & !mask | field.unbounded_shl(start) & mask
                });
                Ok(())
            }
            "bmsk" => {
                let amount = self.shift_amount()?;
                self.simple::<2>(kind, move |a, b, _| ones(amount(b)) << amount(a))
            }
            "szext" => {
                let amount = self.shift_amount()?;
                self.simple::<2>(kind, move |a, b, _| extract(int, a, 0, amount(b) as u32))
            }
            "shf" => {
                let goes_left = self.required(&[("l", true), ("r", false)])?;
                let amount = self.shift_amount()?;
                self.simple::<3>(kind, move |low, high, c| match goes_left {
                    true => (high << 32 | low & WORD) << amount(c) >> 32,
                    false => (high << 32 | low & WORD) >> amount(c),
                })
            }
            "prmt" => self.permute(),
            _ => self.simple::<3>(kind, |mask, base, offset| {
                nth_set_bit(mask, base & 31, offset as i32).unwrap_or(WORD)
            }),
        }
    }

    fn shift_amount(&mut self) -> Result<fn(u64) -> u64> {
        let clamp: fn(u64) -> u64 = |amount| (amount & WORD).min(32);
        self.required(&[("clamp", clamp), ("wrap", |amount| amount & 31)])
    }

    fn permute(&mut self) -> Result {
        // Each mode is four selectors, of which the last operand picks one.
        let mode = self.choice(&[
            ("f4e", [0x3210, 0x4321, 0x5432, 0x6543]),
            ("b4e", [0x5670, 0x6701, 0x7012, 0x0123]),
            ("rc8", [0x0000, 0x1111, 0x2222, 0x3333]),
            ("ecl", [0x3210, 0x3211, 0x3222, 0x3333]),
            ("ecr", [0x0000, 0x1110, 0x2210, 0x3210]),
            ("rc16", [0x1010, 0x3232, 0x1010, 0x3232]),
        ]);
        self.simple::<3>(Type::WORD, move |low, high, c| {
            let bytes = (high << 32 | low & WORD).to_le_bytes();
            let selector = mode.map_or(c, |selectors| selectors[c as usize & 3]);
            let picked = [0, 4, 8, 12].map(|shift| {
                let byte = bytes[(selector >> shift & 7) as usize];
                let spreads_sign = selector >> shift & 8 != 0;
                if spreads_sign {
                    (byte as i8 >> 7) as u8
                } else {
                    byte
                }
            });
            u32::from_le_bytes(picked).into()
        })
    }
}

fn extract(int: Integer, value: u64, start: u32, length: u32) -> u64 {
    if length == 0 {
        return 0;
    }
    let shifted = int.value(value) >> start.min(64);
    Integer::new(length.min(64), int.is_signed()).extend(shifted as u64)
}

fn nth_set_bit(mask: u64, base: u64, offset: i32) -> Option<u64> {
    let is_set = |place: &u64| mask >> place & 1 == 1;
    let skipped = (offset.unsigned_abs() as usize).saturating_sub(1);
    match offset {
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(skipped),
        _ => (0..=base).rev().filter(is_set).nth(skipped),
    }
}
