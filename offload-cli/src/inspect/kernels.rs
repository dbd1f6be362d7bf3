//! The kernels of an image, and what each takes of a GPU.

use super::images::{Format, Image};
use crate::kernel::KernelName;
use crate::{files, process};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectKind, ObjectSection};
use offload_image::elf::{self, Symbol};
use offload_image::{Kind, Machine, identify};
use serde::{Deserialize, Serialize};
use std::process::Command;

#[derive(Serialize)]
pub(super) struct Kernel {
    #[serde(flatten)]
    pub(super) name: KernelName,
    #[serde(flatten)]
    pub(super) resources: Option<Resources>,
}

#[derive(Clone, Copy, Serialize)]
pub(super) struct Resources {
    /// For each thread. On AMD, these are the vector registers.
    pub(super) registers: u64,
    /// A thread's memory for spills and stack. A cubin does not record them apart.
    pub(super) local_bytes: u64,
    /// A team's static shared memory.
    pub(super) shared_bytes: u64,
}

pub(super) fn of(image: &Image) -> Option<Vec<Kernel>> {
    let text = match image.format {
        Format::Ir | Format::Ptx => String::from_utf8_lossy(&image.bytes).into_owned(),
        Format::Bitcode => bitcode_symbols(&image.bytes)?,
        Format::Unknown => return None,
        _ => return of_elf(&image.bytes),
    };
    Some(
        KernelName::all_in(&text)
            .into_iter()
            .map(|name| Kernel {
                name,
                resources: None,
            })
            .collect(),
    )
}

/// The newest LLVM reads the bitcode of all older ones.
fn bitcode_symbols(bitcode: &[u8]) -> Option<String> {
    let nm = offload_toolchain::candidates()
        .iter()
        .map(|llvm| llvm.prefix.join("bin/llvm-nm"))
        .find(|nm| nm.is_file())?;
    let scratch = files::scratch().ok()?;
    let path = scratch.path().join("image.bc");
    files::write(&path, bitcode).ok()?;
    process::output(Command::new(nm).arg("--defined-only").arg(path)).ok()
}

fn of_elf(bytes: &[u8]) -> Option<Vec<Kernel>> {
    let Kind::Elf { machine, .. } = identify(bytes) else {
        return None;
    };
    let file = ElfFile64::<Endianness>::parse(bytes).ok()?;
    let amd = matches!(machine, Machine::Amd(_))
        .then(|| amd_kernels(&file))
        .flatten()
        .unwrap_or_default();
    let kernel = |symbol: &Symbol| {
        let name = KernelName::parse(symbol.name)?;
        let resources = match &machine {
            Machine::Nvidia(arch) => nvidia_resources(&file, symbol, arch),
            _ => amd
                .iter()
                .find(|kernel| kernel.name == symbol.name)
                .map(AmdKernel::resources),
        };
        Some(Kernel { name, resources })
    };
    let symbols = elf::symbols(bytes).ok()?;
    let mut kernels: Vec<_> = symbols
        .iter()
        .filter(|symbol| symbol.is_defined && symbol.is_function)
        .filter_map(kernel)
        .collect();
    kernels.sort_by(|a, b| a.name.cmp(&b.name));
    Some(kernels)
}

fn nvidia_resources(
    file: &ElfFile64<Endianness>,
    kernel: &Symbol,
    arch: &str,
) -> Option<Resources> {
    const FRAME_SIZE: u8 = 0x11;
    const STACK_WITH_CALLEES: u8 = 0x12;
    const REGISTERS: u8 = 0x2f;
    let info = file.section_by_name(".nv.info")?.data().ok()?;
    let attribute =
        |attribute| nvidia_attribute(info, attribute, u32::try_from(kernel.index).ok()?);
    // With recursion, the whole stack is unknown.
    let stack = attribute(STACK_WITH_CALLEES)
        .filter(|size| *size != u32::MAX)
        .or_else(|| attribute(FRAME_SIZE));
    // From sm_90 on, a linked kernel's section starts with memory that the system keeps.
    let number: u32 = arch
        .trim_matches(|c: char| !c.is_ascii_digit())
        .parse()
        .ok()?;
    let reserved = if number >= 90 && file.kind() != ObjectKind::Relocatable {
        1024
    } else {
        0
    };
    Some(Resources {
        registers: attribute(REGISTERS)?.into(),
        local_bytes: stack.unwrap_or(0).into(),
        shared_bytes: file
            .section_by_name(&format!(".nv.shared.{}", kernel.name))
            .map_or(0, |section| section.size().saturating_sub(reserved)),
    })
}

/// `.nv.info` is a list of records: a format, an attribute, and 16 bits that in one format are the
/// size of a value that follows. A function's value is its symbol's index and a number.
fn nvidia_attribute(mut info: &[u8], wanted: u8, symbol: u32) -> Option<u32> {
    const SIZED: u8 = 4;
    loop {
        let (&[format, attribute, low, high], rest) = info.split_first_chunk()?;
        let size = if format == SIZED {
            u16::from_le_bytes([low, high])
        } else {
            0
        };
        let (value, rest) = rest.split_at_checked(size.into())?;
        if let Some(number) = value
            .strip_prefix(&symbol.to_le_bytes())
            .filter(|_| attribute == wanted)
        {
            return Some(u32::from_le_bytes(*number.first_chunk()?));
        }
        info = rest;
    }
}

#[derive(Deserialize)]
struct AmdMetadata {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<AmdKernel>,
}

#[derive(Deserialize)]
struct AmdKernel {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".vgpr_count")]
    registers: u64,
    #[serde(rename = ".private_segment_fixed_size")]
    local_bytes: u64,
    #[serde(rename = ".group_segment_fixed_size")]
    shared_bytes: u64,
}

impl AmdKernel {
    fn resources(&self) -> Resources {
        Resources {
            registers: self.registers,
            local_bytes: self.local_bytes,
            shared_bytes: self.shared_bytes,
        }
    }
}

/// A code object describes its kernels in a note, as MessagePack.
fn amd_kernels(file: &ElfFile64<Endianness>) -> Option<Vec<AmdKernel>> {
    use object::read::elf::SectionHeader;
    let section = file.section_by_name(".note")?;
    let mut notes = section
        .elf_section_header()
        .notes(file.endian(), file.data())
        .ok()??;
    let mut kernels = Vec::new();
    while let Ok(Some(note)) = notes.next() {
        kernels.extend(
            rmp_serde::from_slice::<AmdMetadata>(note.desc())
                .into_iter()
                .flat_map(|metadata| metadata.kernels),
        );
    }
    Some(kernels)
}
