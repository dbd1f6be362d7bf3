//! The symbols that a linker or loader can see.

use super::{File, missing_section, string};
use crate::Result;
use object::elf::{self, FileHeader64, SectionType};
use object::read::elf::{SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SymbolIndex};

pub(super) type Table<'a> = SymbolTable<'a, FileHeader64<LE>>;

/// A symbol that is not local.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol<'a> {
    /// Its place in the symbol table.
    pub index: usize,
    /// Its name.
    pub name: &'a str,
    /// Whether this file defines it, and does not just need it.
    pub is_defined: bool,
    /// Whether another definition may take its place.
    pub is_weak: bool,
    /// Whether it is a tentative definition, which has no place yet.
    pub is_common: bool,
    /// Whether its visibility is hidden or internal.
    pub is_hidden: bool,
    /// Whether it is code.
    pub is_function: bool,
    /// Whether it is data that a running program can change.
    pub is_writable: bool,
    /// The name of its section, which is empty if it is undefined, absolute or common.
    pub section: &'a str,
}

/// The non-local symbols of `.symtab`, or of `.dynsym` if the file is stripped.
pub fn symbols(bytes: &[u8]) -> Result<Vec<Symbol<'_>>> {
    let file = File::parse(bytes)?;
    let mut table = file.symbol_table(elf::SHT_SYMTAB)?;
    if table.is_empty() {
        table = file.symbol_table(elf::SHT_DYNSYM)?;
    }
    file.list(&table)
}

/// The non-local symbols of `.dynsym`.
pub fn dynamic_symbols(bytes: &[u8]) -> Result<Vec<Symbol<'_>>> {
    let file = File::parse(bytes)?;
    file.list(&file.symbol_table(elf::SHT_DYNSYM)?)
}

impl<'a> File<'a> {
    pub(super) fn symbol_table(&self, kind: SectionType) -> Result<Table<'a>> {
        let sections = SectionTable::<FileHeader64<LE>>::new(self.sections, Default::default());
        Ok(sections.symbols(LE, self.bytes, kind)?)
    }

    pub(super) fn list(&self, table: &Table<'a>) -> Result<Vec<Symbol<'a>>> {
        let mut list = Vec::new();
        if table.is_empty() {
            return Ok(list);
        }
        let strings = self.contents(table.string_section().0)?;
        for (index, symbol) in table.iter().enumerate() {
            if symbol.is_local() {
                continue;
            }
            let is_common = symbol.is_common(LE);
            let (section, is_writable) =
                match table.symbol_section(LE, symbol, SymbolIndex(index))? {
                    None => ("", is_common),
                    Some(place) => {
                        let header = self.sections.get(place.0).ok_or_else(missing_section)?;
                        let name = self.names[place.0];
                        let writable = header.sh_flags(LE).0 & elf::SHF_WRITE.0 != 0;
                        (name, writable && !name.starts_with(".data.rel.ro"))
                    }
                };
            list.push(Symbol {
                index,
                name: string(strings, symbol.st_name(LE))?,
                is_defined: !symbol.is_undefined(LE),
                is_weak: symbol.is_weak(),
                is_common,
                is_hidden: matches!(symbol.st_visibility(), elf::STV_HIDDEN | elf::STV_INTERNAL),
                is_function: matches!(symbol.st_type(), elf::STT_FUNC | elf::STT_GNU_IFUNC),
                is_writable,
                section,
            });
        }
        Ok(list)
    }
}
