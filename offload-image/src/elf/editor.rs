//! Changes a relocatable object without moving anything that is in it.

use super::{File, Symbol};
use crate::{Error, Result};
use object::elf::{self, SectionHeader64, SectionType, Sym64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian as LE, U32, U64, pod};
use std::collections::BTreeMap;

const VISIBILITY_MASK: u8 = 3;
/// Linkers copy sections out of the file, so more than this would only waste space.
const MAX_FILE_ALIGN: u64 = 4096;

/// Edits a relocatable object. Changed sections go to the end of the file, so that symbol
/// indices, section indices and relocations all stay valid.
///
/// A method that takes an `index` wants a [`Symbol::index`] of this object, and panics on one
/// that is out of range.
pub struct Editor<'a> {
    file: File<'a>,
    listed: Vec<Symbol<'a>>,
    original: &'a [Sym64<LE>],
    symbols: Vec<Sym64<LE>>,
    symtab: usize,
    strtab: usize,
    /// The table of section indices that do not fit in a symbol, if there is one.
    extended: Option<usize>,
    headers: Vec<SectionHeader64<LE>>,
    /// New contents, by section index.
    changed: BTreeMap<usize, Vec<u8>>,
}

impl<'a> Editor<'a> {
    /// Checks the object.
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        let file = File::parse(bytes)?;
        if file.header.e_type(LE) != elf::ET_REL {
            return Err(Error::new("it is not a relocatable object"));
        }
        let table = file.symbol_table(elf::SHT_SYMTAB)?;
        let extended = Some(table.shndx_section().0).filter(|index| *index != 0);
        if let Some(index) = extended
            && file.contents(index)?.len() != table.len() * size_of::<u32>()
        {
            return Err(Error::new(
                "it is damaged (its symbol tables differ in length)",
            ));
        }
        Ok(Self {
            listed: file.list(&table)?,
            original: table.symbols(),
            symbols: table.symbols().to_vec(),
            symtab: table.section().0,
            strtab: table.string_section().0,
            extended,
            headers: file.sections.to_vec(),
            changed: BTreeMap::new(),
            file,
        })
    }

    /// The non-local symbols, as they were before any edit.
    pub fn symbols(&self) -> Vec<Symbol<'a>> {
        self.listed.clone()
    }

    /// Gives a symbol another name. Every reference in the object follows it.
    pub fn rename(&mut self, index: usize, new_name: &str) {
        self.symbols[index].st_name = self.add_string(self.strtab, new_name);
    }

    /// Gives a symbol hidden visibility.
    pub fn hide(&mut self, index: usize) {
        let other = &mut self.symbols[index].st_other.0;
        *other = *other & !VISIBILITY_MASK | elf::STV_HIDDEN.0;
    }

    /// Adds a weak symbol with the place, type and original visibility of a defined one.
    /// A [common](Symbol::is_common) symbol has no place to share.
    pub fn add_weak_alias(&mut self, index: usize, name: &str) {
        let mut alias = self.symbols[index];
        alias.st_name = self.add_string(self.strtab, name);
        alias.st_info.0 = elf::STB_WEAK.0 << 4 | alias.st_type().0;
        alias.st_other = self.original[index].st_other;
        self.symbols.push(alias);
        if let Some(extended) = self.extended {
            let width = size_of::<u32>();
            (self.contents_mut(extended)).extend_from_within(index * width..(index + 1) * width);
        }
    }

    /// Moves a symbol within its section.
    pub fn set_value(&mut self, index: usize, value: u64) {
        self.symbols[index].st_value.set(LE, value);
    }

    /// Turns COMDAT groups into plain ones, so that no link discards them for another object's.
    pub fn dissolve_comdats(&mut self) {
        for (index, header) in self.file.sections.iter().enumerate() {
            if header.sh_type(LE) == elf::SHT_GROUP
                && let Some(flags) = self.contents_mut(index).first_mut()
            {
                *flags &= !(elf::GRP_COMDAT.0 as u8);
            }
        }
    }

    /// Replaces the bytes of the one section with this name, which must have no relocations.
    pub fn set_section(&mut self, name: &str, contents: &[u8]) -> Result<()> {
        let refuse = |why: &str| Err(Error::new(format!("its section `{name}` {why}")));
        let mut named = (0..self.file.names.len()).filter(|at| self.file.names[*at] == name);
        let Some(index) = named.next() else {
            return refuse("is missing");
        };
        if named.next().is_some() {
            return refuse("is there more than once");
        }
        if self.headers[index].sh_type(LE) == elf::SHT_NOBITS {
            return refuse("cannot hold bytes");
        }
        if self.headers.iter().any(|header| {
            matches!(
                header.sh_type(LE),
                elf::SHT_REL | elf::SHT_RELA | elf::SHT_CREL
            ) && header.sh_info(LE) as usize == index
        }) {
            return refuse("has relocations");
        }
        self.changed.insert(index, contents.to_vec());
        Ok(())
    }

    /// Adds a section that links leave out of a program.
    pub(crate) fn add_excluded_section(
        &mut self,
        name: &str,
        kind: SectionType,
        align: u64,
        contents: &[u8],
    ) -> Result<()> {
        if self.headers.is_empty() {
            return Err(Error::new("it has no sections"));
        }
        let header = self.excluded_header(name, kind, align);
        self.changed.insert(self.headers.len(), contents.to_vec());
        self.headers.push(header);
        Ok(())
    }

    /// Empties a section. It keeps its index, so that later ones keep theirs.
    pub(crate) fn discard_section(&mut self, index: usize) {
        self.headers[index] = self.excluded_header(".discarded", elf::SHT_PROGBITS, 1);
    }

    fn excluded_header(
        &mut self,
        name: &str,
        kind: SectionType,
        align: u64,
    ) -> SectionHeader64<LE> {
        SectionHeader64 {
            sh_name: self.add_string(self.file.names_section, name),
            sh_type: U32::new(LE, kind),
            sh_flags: U64::new(LE, elf::SHF_EXCLUDE),
            sh_addr: U64::new(LE, 0),
            sh_offset: U64::new(LE, 0),
            sh_size: U64::new(LE, 0),
            sh_link: U32::new(LE, 0),
            sh_info: U32::new(LE, 0),
            sh_addralign: U64::new(LE, align),
            sh_entsize: U64::new(LE, 0),
        }
    }

    /// The edited object.
    pub fn finish(mut self) -> Vec<u8> {
        let symbols = pod::bytes_of_slice(&self.symbols);
        if symbols != pod::bytes_of_slice(self.original) {
            self.changed.insert(self.symtab, symbols.to_vec());
        }
        let mut bytes = self.file.bytes.to_vec();
        for (index, contents) in &self.changed {
            let header = &mut self.headers[*index];
            header.sh_offset = append(&mut bytes, contents, header.sh_addralign(LE));
            header.sh_size.set(LE, contents.len() as u64);
        }
        let mut header = *self.file.header;
        match u16::try_from(self.headers.len()) {
            Ok(count) if count < elf::SHN_LORESERVE => header.e_shnum.set(LE, count),
            // A count that does not fit goes in the first section's header.
            _ => {
                header.e_shnum.set(LE, 0);
                let count = self.headers.len() as u64;
                self.headers[0].sh_size.set(LE, count);
            }
        }
        header.e_shoff = append(&mut bytes, pod::bytes_of_slice(&self.headers), 8);
        let header = pod::bytes_of(&header);
        bytes[..header.len()].copy_from_slice(header);
        bytes
    }

    fn contents_mut(&mut self, index: usize) -> &mut Vec<u8> {
        self.changed.entry(index).or_insert_with(|| {
            let contents = self.file.contents(index);
            contents
                .expect("`File::parse` checked every section")
                .to_vec()
        })
    }

    fn add_string(&mut self, table: usize, text: &str) -> U32<LE> {
        let table = self.contents_mut(table);
        let offset = U32::new(LE, table.len() as u32);
        table.extend_from_slice(text.as_bytes());
        table.push(0);
        offset
    }
}

fn append(bytes: &mut Vec<u8>, contents: &[u8], align: u64) -> U64<LE> {
    let start = (bytes.len()).next_multiple_of(align.clamp(1, MAX_FILE_ALIGN) as usize);
    bytes.resize(start, 0);
    bytes.extend_from_slice(contents);
    U64::new(LE, start as u64)
}
