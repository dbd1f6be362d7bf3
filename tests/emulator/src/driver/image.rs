//! Loads a cubin. Its machine code is of no use here, so it must also hold its PTX.

use crate::decode;
use crate::memory::{Memory, Origin};
use crate::program::Program;
use crate::status::{Result, Status};
use object::elf::{EM_CUDA, FileHeader64, SectionHeader64};
use object::read::elf::{ElfFile64, FileHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolKind};
use std::collections::HashMap;
use std::slice;
use std::sync::Arc;

/// The first is added by the `ptxas` of `offload-emulator-setup`. The second is what `-lineinfo`
/// keeps, which lacks the source lines and has a zero for each newline.
const PTX_SECTIONS: [&str; 2] = [".emulator.ptx", ".nv_debug_ptx_txt"];

const NO_PTX: &str = "its image holds no PTX\n\
    help: build it under `cargo xtask emulate`, or in a test with `Project::emulated`";

pub(super) struct Module {
    pub(super) gpu: usize,
    /// Or why there is none, which matters only to a launch.
    pub(super) program: Result<Arc<Program>, String>,
    pub(super) functions: Vec<String>,
    /// The address and size of each variable in the cubin's symbol table.
    pub(super) globals: HashMap<String, (u64, usize)>,
}

pub(super) struct Cubin<'a>(ElfFile64<'a, LittleEndian>);

impl Cubin<'_> {
    /// # Safety
    ///
    /// `start` must point at a whole ELF file, or at four bytes that do not begin one.
    pub(super) unsafe fn at(start: *const u8) -> Result<Self> {
        // SAFETY: each length below is one that the bytes before it have promised.
        let first = |length: usize| unsafe { slice::from_raw_parts(start, length) };
        if start.is_null() || first(4) != b"\x7fELF" {
            return Err(Status::INVALID_IMAGE);
        }
        let header =
            FileHeader64::<LittleEndian>::parse(first(size_of::<FileHeader64<LittleEndian>>()));
        let header = header
            .ok()
            .filter(|it| it.e_machine(LittleEndian) == EM_CUDA);
        let header = header.ok_or(Status::INVALID_IMAGE)?;
        // The tables of sections and of segments come after all contents.
        let sections =
            usize::from(header.e_shnum(LittleEndian)) * size_of::<SectionHeader64<LittleEndian>>();
        let segments = usize::from(header.e_phnum(LittleEndian))
            * usize::from(header.e_phentsize(LittleEndian));
        let end = (header.e_shoff(LittleEndian) as usize + sections)
            .max(header.e_phoff(LittleEndian) as usize + segments);
        ElfFile64::parse(first(end))
            .map(Self)
            .map_err(|_| Status::INVALID_IMAGE)
    }

    /// The compute capability that it was built for.
    pub(super) fn capability(&self) -> u32 {
        let header = self.0.elf_header();
        let shift = if header.e_ident.abi_version >= 8 {
            8
        } else {
            0
        };
        header.e_flags(LittleEndian).0 >> shift & 0xff
    }

    pub(super) fn load(&self, memory: &mut Memory, gpu: usize) -> Result<Module> {
        let section = PTX_SECTIONS
            .iter()
            .find_map(|name| self.0.section_by_name(name));
        let program = match section.and_then(|section| section.data().ok()) {
            Some(ptx) => decode::load(
                &String::from_utf8_lossy(ptx).replace('\0', "\n"),
                memory,
                gpu,
            )
            .map_err(|problem| format!("the emulator cannot read its PTX: {problem}")),
            None => Err(NO_PTX.to_owned()),
        };
        let placed = program.iter().flat_map(|program| &program.variables);
        let placed: HashMap<_, _> = placed.map(|(name, address)| (&**name, *address)).collect();

        let (mut functions, mut globals) = (Vec::new(), HashMap::new());
        for symbol in self.0.symbols() {
            let section = symbol.section_index();
            let section = section.and_then(|index| self.0.section_by_index(index).ok());
            let (Ok(name), Some(section), size @ 1..) = (symbol.name(), section, symbol.size())
            else {
                continue;
            };
            if symbol.kind() == SymbolKind::Text {
                functions.push(name.to_owned());
            } else if let Some(address) = placed.get(name) {
                globals.insert(name.to_owned(), (*address, size as usize));
            } else if program.is_err() {
                let address = memory.allocate(gpu, Origin::Variable, size as usize);
                let address = address.ok_or(Status::OUT_OF_MEMORY)?;
                let bytes = memory.bytes(gpu, address, size as usize);
                let bytes = bytes.map_err(|fault| fault.status)?;
                match section.data_range(symbol.address(), size) {
                    Ok(Some(initial)) => bytes.copy_from_slice(initial),
                    _ => bytes.fill(0),
                }
                globals.insert(name.to_owned(), (address, size as usize));
            }
        }
        Ok(Module {
            gpu,
            program: program.map(Arc::new),
            functions,
            globals,
        })
    }
}

impl Module {
    pub(super) fn free(&self, memory: &mut Memory) {
        match &self.program {
            Ok(program) => program.variables.iter().for_each(|it| memory.free(it.1)),
            Err(_) => self.globals.values().for_each(|it| memory.free(it.0)),
        }
    }
}
