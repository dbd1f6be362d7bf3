//! OffloadBinary: one device image and a table of strings that describe it.

use crate::{Error, Result};
use std::ffi::CStr;

/// The section of a host object or program that holds OffloadBinaries, one after another.
pub const SECTION: &str = ".llvm.offloading";
/// The first bytes of an OffloadBinary.
pub const MAGIC: [u8; 4] = [0x10, 0xff, 0x10, 0xad];
/// Each OffloadBinary, and the image in it, starts at a multiple of this.
pub const ALIGN: usize = 8;

const HEADER_SIZE: usize = 32;
const ENTRY_SIZE: usize = 40;
const STRING_ENTRY_SIZE: usize = 16;
/// The producer, as LLVM numbers them.
pub const OPENMP: u16 = 1;

/// What an image is, as LLVM numbers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ImageKind {
    Unknown = 0,
    Object = 1,
    Bitcode = 2,
    Cubin = 3,
    Fatbinary = 4,
    Ptx = 5,
}

/// One image with its description.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OffloadBinary<'a> {
    /// What the image is.
    pub kind: ImageKind,
    /// The language that it came from, such as [`OPENMP`].
    pub producer: u16,
    /// Keys and values, among them `triple` and `arch`.
    pub strings: Vec<(&'a str, &'a str)>,
    /// The device code.
    pub image: &'a [u8],
}

impl<'a> OffloadBinary<'a> {
    /// The value of a key.
    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.strings
            .iter()
            .find(|(own, _)| *own == key)
            .map(|(_, value)| *value)
    }

    /// Reads every binary in a [`SECTION`], or in a file that holds nothing else.
    pub fn parse_all(mut bytes: &'a [u8]) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        // A linker pads between the sections that it joins.
        while let Some(start) = bytes.iter().position(|byte| *byte != 0) {
            let (binary, size) = Self::parse(&bytes[start..])?;
            all.push(binary);
            bytes = &bytes[start + size..];
        }
        Ok(all)
    }

    fn parse(bytes: &'a [u8]) -> Result<(Self, usize)> {
        if !bytes.starts_with(&MAGIC) {
            return Err(Error::new("it is not an OffloadBinary"));
        }
        let version = u32::from_le_bytes(array(bytes, 4)?);
        if version != 1 {
            return Err(Error::new(format!(
                "it is an OffloadBinary of version {version}, and only version 1 is known"
            )));
        }
        let bytes = slice(bytes, 0, number(bytes, 8)?)?;
        let entry = slice(bytes, number(bytes, 16)?, ENTRY_SIZE)?;
        let table = slice(
            bytes,
            number(entry, 8)?,
            number(entry, 16)?.saturating_mul(STRING_ENTRY_SIZE),
        )?;
        let strings = table
            .chunks_exact(STRING_ENTRY_SIZE)
            .map(|pair| {
                Ok((
                    string(bytes, number(pair, 0)?)?,
                    string(bytes, number(pair, 8)?)?,
                ))
            })
            .collect::<Result<_>>()?;
        let kind = u16::from_le_bytes(array(entry, 0)?);
        let kinds = [
            ImageKind::Object,
            ImageKind::Bitcode,
            ImageKind::Cubin,
            ImageKind::Fatbinary,
            ImageKind::Ptx,
        ];
        let binary = Self {
            kind: kinds
                .into_iter()
                .find(|known| *known as u16 == kind)
                .unwrap_or(ImageKind::Unknown),
            producer: u16::from_le_bytes(array(entry, 2)?),
            strings,
            image: slice(bytes, number(entry, 24)?, number(entry, 32)?)?,
        };
        Ok((binary, bytes.len()))
    }

    /// The binary as bytes, padded so that another can follow.
    pub fn to_bytes(&self) -> Vec<u8> {
        let table_start = HEADER_SIZE + ENTRY_SIZE;
        let text_start = table_start + self.strings.len() * STRING_ENTRY_SIZE;
        let (mut table, mut text) = (Vec::new(), Vec::new());
        for string in self.strings.iter().flat_map(|(key, value)| [key, value]) {
            table.push(text_start + text.len());
            text.extend_from_slice(string.as_bytes());
            text.push(0);
        }
        let image_start = (text_start + text.len()).next_multiple_of(ALIGN);
        let size = (image_start + self.image.len()).next_multiple_of(ALIGN);

        let numbers = |numbers: &[usize]| {
            numbers
                .iter()
                .flat_map(|n| (*n as u64).to_le_bytes())
                .collect::<Vec<_>>()
        };
        let flags = 0u32;
        let mut bytes = [
            &MAGIC[..],
            &1u32.to_le_bytes(),
            &numbers(&[size, HEADER_SIZE, ENTRY_SIZE]),
            &(self.kind as u16).to_le_bytes(),
            &self.producer.to_le_bytes(),
            &flags.to_le_bytes(),
            &numbers(&[
                table_start,
                self.strings.len(),
                image_start,
                self.image.len(),
            ]),
            &numbers(&table),
            &text,
        ]
        .concat();
        bytes.resize(image_start, 0);
        bytes.extend_from_slice(self.image);
        bytes.resize(size, 0);
        bytes
    }
}

fn damaged() -> Error {
    Error::new("it holds a damaged or truncated OffloadBinary")
}

fn slice(bytes: &[u8], start: usize, len: usize) -> Result<&[u8]> {
    bytes
        .get(start..)
        .and_then(|rest| rest.get(..len))
        .ok_or_else(damaged)
}

fn array<const N: usize>(bytes: &[u8], start: usize) -> Result<[u8; N]> {
    slice(bytes, start, N)?.try_into().map_err(|_| damaged())
}

fn number(bytes: &[u8], start: usize) -> Result<usize> {
    u64::from_le_bytes(array(bytes, start)?)
        .try_into()
        .map_err(|_| damaged())
}

fn string(bytes: &[u8], start: usize) -> Result<&str> {
    let text = bytes
        .get(start..)
        .and_then(|rest| CStr::from_bytes_until_nul(rest).ok());
    text.and_then(|text| text.to_str().ok()).ok_or_else(damaged)
}
