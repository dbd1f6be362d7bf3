//! LLVM's bitstream: nested blocks of records, which abbreviations compress.

use crate::{Error, Result};
use std::collections::BTreeMap;
use std::rc::Rc;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;
/// The block that defines abbreviations for other blocks.
const BLOCK_INFO: u64 = 0;
/// Literal fields take no bits, so without a limit a short file could hold endless work.
const MAX_FIELDS: u64 = 64;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Char6,
    Array,
    Blob,
}

type Abbreviation = Rc<[Field]>;

/// A record. Only text is wanted here, so each operand is cut to a byte.
pub(super) struct Record {
    pub(super) block: u64,
    pub(super) code: u64,
    pub(super) text: Vec<u8>,
}

pub(super) struct Stream<'a> {
    bytes: &'a [u8],
    /// In bits.
    position: usize,
    shared: BTreeMap<u64, Vec<Abbreviation>>,
}

fn damaged() -> Error {
    Error::new("it is damaged or truncated bitcode")
}

impl<'a> Stream<'a> {
    /// `bytes` start after the magic number.
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            position: 0,
            shared: BTreeMap::new(),
        }
    }

    /// Reads the top-level blocks. `wanted` holds the blocks to enter, each with its parent.
    pub(super) fn visit(
        &mut self,
        wanted: &[(Option<u64>, u64)],
        visit: &mut dyn FnMut(Record),
    ) -> Result<()> {
        // Archivers may pad the end.
        while self.bytes.len() - self.position / 8 >= 8 {
            if self.fixed(2)? != ENTER_BLOCK {
                return Err(damaged());
            }
            self.block(None, wanted, visit)?;
        }
        Ok(())
    }

    fn block(
        &mut self,
        parent: Option<u64>,
        wanted: &[(Option<u64>, u64)],
        visit: &mut dyn FnMut(Record),
    ) -> Result<()> {
        let block = self.variable(8)?;
        let width = self.width(4)?;
        self.skip_aligned(0)?;
        let words = self.fixed(32)?;
        let is_info = block == BLOCK_INFO && parent != Some(BLOCK_INFO);
        if !is_info && !wanted.contains(&(parent, block)) {
            return self.skip_aligned(words * 4);
        }
        let inherited = self.shared.get(&block).map_or(0, Vec::len);
        let mut own = Vec::new();
        let mut described = None;
        loop {
            let (code, text) = match self.fixed(width)? {
                END_BLOCK => return self.skip_aligned(0),
                ENTER_BLOCK => {
                    self.block(Some(block), wanted, visit)?;
                    continue;
                }
                DEFINE_ABBREVIATION => {
                    let abbreviation = self.abbreviation()?;
                    match described {
                        Some(other) => self.shared.entry(other).or_default().push(abbreviation),
                        None => own.push(abbreviation),
                    }
                    continue;
                }
                PLAIN_RECORD => (self.variable(6)?, self.array(Field::Variable(6))?),
                id => {
                    let index = (id - PLAIN_RECORD - 1) as usize;
                    let fields = match index.checked_sub(inherited) {
                        Some(index) => own.get(index).ok_or_else(damaged)?,
                        None => &self.shared[&block][index],
                    };
                    self.abbreviated(&fields.clone())?
                }
            };
            match (is_info, code, &text[..]) {
                (true, 1, [other]) => described = Some(u64::from(*other)),
                _ => visit(Record { block, code, text }),
            }
        }
    }

    fn abbreviation(&mut self) -> Result<Abbreviation> {
        let count = self.variable(5)?;
        if count > MAX_FIELDS {
            return Err(damaged());
        }
        (0..count).map(|_| self.field()).collect()
    }

    fn field(&mut self) -> Result<Field> {
        if self.fixed(1)? == 1 {
            return Ok(Field::Literal(self.variable(8)?));
        }
        Ok(match self.fixed(3)? {
            encoding @ (1 | 2) => match self.width(5)? {
                0 => Field::Literal(0),
                width if encoding == 1 => Field::Fixed(width),
                width => Field::Variable(width),
            },
            3 => Field::Array,
            4 => Field::Char6,
            5 => Field::Blob,
            _ => return Err(damaged()),
        })
    }

    fn abbreviated(&mut self, fields: &[Field]) -> Result<(u64, Vec<u8>)> {
        let mut fields = fields.iter().copied();
        let code = self.scalar(fields.next().ok_or_else(damaged)?)?;
        let mut text = Vec::new();
        while let Some(field) = fields.next() {
            match field {
                Field::Array => text.append(&mut self.array(fields.next().ok_or_else(damaged)?)?),
                Field::Blob => {
                    let len = self.variable(6)?;
                    self.skip_aligned(len)?;
                }
                scalar => text.push(self.scalar(scalar)? as u8),
            }
        }
        Ok((code, text))
    }

    /// Grows with what it reads, so a false length runs into the end of the file.
    fn array(&mut self, element: Field) -> Result<Vec<u8>> {
        if matches!(element, Field::Literal(_)) {
            return Err(damaged());
        }
        let mut text = Vec::new();
        for _ in 0..self.variable(6)? {
            text.push(self.scalar(element)? as u8);
        }
        Ok(text)
    }

    fn scalar(&mut self, field: Field) -> Result<u64> {
        match field {
            Field::Literal(value) => Ok(value),
            Field::Fixed(width) => self.fixed(width),
            Field::Variable(width) => self.variable(width),
            Field::Char6 => Ok(CHAR6[self.fixed(6)? as usize].into()),
            Field::Array | Field::Blob => Err(damaged()),
        }
    }

    fn width(&mut self, chunk: u32) -> Result<u32> {
        match self.variable(chunk)? {
            width @ ..=32 => Ok(width as u32),
            _ => Err(damaged()),
        }
    }

    fn fixed(&mut self, width: u32) -> Result<u64> {
        let end = self.position + width as usize;
        let bytes = (self.bytes.get(self.position / 8..end.div_ceil(8))).ok_or_else(damaged)?;
        let mut word = [0; 8];
        word[..bytes.len()].copy_from_slice(bytes);
        let value = u64::from_le_bytes(word) >> (self.position % 8);
        self.position = end;
        Ok(value & ((1 << width) - 1))
    }

    /// A number in chunks, whose top bit says that another follows.
    fn variable(&mut self, width: u32) -> Result<u64> {
        let more = 1 << (width - 1);
        let (mut value, mut shift) = (0, 0);
        loop {
            let chunk = self.fixed(width)?;
            value |= (chunk & !more).checked_shl(shift).ok_or_else(damaged)?;
            if chunk & more == 0 {
                return Ok(value);
            }
            shift += width - 1;
        }
    }

    /// Skips `len` bytes that start and end on a 32-bit boundary.
    fn skip_aligned(&mut self, len: u64) -> Result<()> {
        let start = self.position.next_multiple_of(32) / 8;
        let end = (usize::try_from(len).ok())
            .and_then(|len| start.checked_add(len)?.checked_next_multiple_of(4))
            .filter(|end| *end <= self.bytes.len());
        self.position = end.ok_or_else(damaged)? * 8;
        Ok(())
    }
}
