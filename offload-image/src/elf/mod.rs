//! Little-endian ELF64: host objects, programs, cubins and AMD code objects.

mod editor;
mod symbol;

pub use editor::Editor;
pub use symbol::{Symbol, dynamic_symbols, symbols};

use crate::{Error, Result};
use object::LittleEndian as LE;
use object::elf::{EM_CUDA, FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use std::ffi::CStr;

/// The first bytes of an ELF file.
pub const MAGIC: [u8; 4] = *b"\x7fELF";

/// A file whose header and sections have been checked.
pub(crate) struct File<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) header: &'a FileHeader64<LE>,
    pub(crate) sections: &'a [SectionHeader64<LE>],
    /// One for each section.
    pub(crate) names: Vec<&'a str>,
    names_section: usize,
}

impl<'a> File<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        match bytes.strip_prefix(&MAGIC) {
            None => return Err(Error::new("it is not an ELF file")),
            Some([1, ..]) => return Err(Error::new("it is a 32-bit ELF file")),
            Some([_, 2, ..]) => return Err(Error::new("it is a big-endian ELF file")),
            Some(_) => {}
        }
        let header = FileHeader64::<LE>::parse(bytes)?;
        let mut file = Self {
            bytes,
            header,
            sections: header.section_headers(LE, bytes)?,
            names: Vec::new(),
            names_section: 0,
        };
        if !file.sections.is_empty() {
            file.names_section = header.shstrndx(LE, bytes)? as usize;
            let table = file.contents(file.names_section)?;
            file.names = (file.sections.iter())
                .map(|section| string(table, section.sh_name(LE)))
                .collect::<Result<_>>()?;
        }
        // Readers may copy any section, so together they must not outgrow the file by much. From
        // sm_100 on, ptxas lays a `.nv.merc` section over many another.
        let is_cubin = header.e_machine(LE) == EM_CUDA;
        let mut unread = bytes.len() * if is_cubin { 2 } else { 1 };
        for index in 1..file.sections.len() {
            unread = (unread.checked_sub(file.contents(index)?.len()))
                .ok_or_else(|| Error::new("it is damaged (its sections overlap)"))?;
        }
        Ok(file)
    }

    pub(crate) fn contents(&self, index: usize) -> Result<&'a [u8]> {
        // The first header is no section. It may hold the count of the others.
        if index == 0 {
            return Ok(&[]);
        }
        let section = self.sections.get(index).ok_or_else(missing_section)?;
        Ok(section.data(LE, self.bytes)?)
    }
}

fn missing_section() -> Error {
    Error::new("it is damaged (it refers to a section that it does not have)")
}

// `object` has this too, but std's is optimised even in a build script.
fn string(table: &[u8], offset: u32) -> Result<&str> {
    let Some(Ok(text)) = table.get(offset as usize..).map(CStr::from_bytes_until_nul) else {
        return Err(Error::new("it is damaged (a name is outside its table)"));
    };
    text.to_str()
        .map_err(|_| Error::new(format!("the name {text:?} in it is not UTF-8")))
}

/// The contents of the first section with this name.
pub fn section<'a>(bytes: &'a [u8], name: &str) -> Result<Option<&'a [u8]>> {
    let file = File::parse(bytes)?;
    let index = file.names.iter().position(|own| *own == name);
    index.map(|index| file.contents(index)).transpose()
}

/// The version of the clang that made a file, such as `19.1.7`, if it says.
pub fn clang_version(bytes: &[u8]) -> Option<String> {
    let comment = String::from_utf8_lossy(section(bytes, ".comment").ok()??);
    crate::ir::version_after(&comment, "clang version ")
}
