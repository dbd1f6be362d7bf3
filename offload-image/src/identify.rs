//! Says what a file is.

use crate::{Error, archive, binary, bundle, elf, ir};
use object::LittleEndian as LE;
use object::elf::{EM_AARCH64, EM_AMDGPU, EM_CUDA, EM_X86_64, ET_DYN, ET_EXEC, ET_REL, PT_INTERP};
use object::read::elf::{FileHeader, ProgramHeader};
use std::fmt;

/// What a file is. It displays as words that follow "it is", such as "a cubin for sm_90".
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Kind {
    Empty,
    Elf {
        machine: Machine,
        role: Role,
    },
    Ir(ir::Module),
    Ptx {
        arch: String,
    },
    Archive {
        is_thin: bool,
    },
    OffloadBinary,
    /// A text or binary bundle. An object with bundle sections is [`Kind::Elf`].
    Bundle,
    CompressedBundle,
    /// It starts as ELF or bitcode, but cannot be read.
    Unreadable(Error),
    /// Nothing that offload reads, in words.
    Other(&'static str),
}

/// What runs an ELF file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Machine {
    /// An NVIDIA GPU of an architecture such as `sm_90`.
    Nvidia(String),
    /// An AMD GPU, with its architecture if that is a known one.
    Amd(Option<&'static str>),
    /// A processor, as triples spell it.
    Processor(&'static str),
}

impl Machine {
    /// Whether it is a GPU.
    pub fn is_gpu(&self) -> bool {
        !matches!(self, Self::Processor(_))
    }
}

/// How far an ELF file has been linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Role {
    Object,
    SharedLibrary,
    Program,
    Other,
}

/// AMD's architectures by their number in an ELF header, from 0x20. A dash is an unused number.
const AMD: &str = "gfx600 gfx601 gfx700 gfx701 gfx702 gfx703 gfx704 - \
    gfx801 gfx802 gfx803 gfx810 gfx900 gfx902 gfx904 gfx906 \
    gfx908 gfx909 gfx90c gfx1010 gfx1011 gfx1012 gfx1030 gfx1031 \
    gfx1032 gfx1033 gfx602 gfx705 gfx805 gfx1035 gfx1034 gfx90a \
    gfx940 gfx1100 gfx1013 gfx1150 gfx1103 gfx1036 gfx1101 gfx1102 \
    gfx1200 gfx1250 gfx1151 gfx941 gfx942 - gfx1201 gfx950 \
    - gfx9-generic gfx10-1-generic gfx10-3-generic gfx11-generic gfx1152 - - \
    gfx1153 gfx12-generic gfx1251 - - - - gfx9-4-generic";

const OTHERS: [(&[u8], &str); 9] = [
    (b"\x50\xed\x55\xba", "a CUDA fat binary"),
    (b"\x03\x02\x23\x07", "a SPIR-V module"),
    (b"\xcf\xfa\xed\xfe", "a Mach-O file, for macOS"),
    (b"\xde\xc0\x17\x0b", "LLVM bitcode for an Apple platform"),
    (b"\x64\x86", "a COFF object, for Windows"),
    (b"MZ\x90", "a program or library for Windows"),
    (b"\x1f\x8b", "a gzip file"),
    (b"\x28\xb5\x2f\xfd", "a zstd file"),
    (
        b"version https://git-lfs",
        "a Git LFS pointer, whose file `git lfs pull` fetches",
    ),
];

/// Says what these bytes are, from their contents alone.
pub fn identify(bytes: &[u8]) -> Kind {
    let starts = |magic: &[u8]| bytes.starts_with(magic);
    if bytes.is_empty() {
        Kind::Empty
    } else if starts(&elf::MAGIC) {
        identify_elf(bytes).unwrap_or_else(Kind::Unreadable)
    } else if starts(&ir::MAGIC) {
        ir::Module::parse(bytes).map_or_else(Kind::Unreadable, Kind::Ir)
    } else if starts(&archive::MAGIC) || starts(&archive::THIN_MAGIC) {
        Kind::Archive {
            is_thin: starts(&archive::THIN_MAGIC),
        }
    } else if starts(&binary::MAGIC) {
        Kind::OffloadBinary
    } else if starts(&bundle::COMPRESSED_MAGIC) {
        Kind::CompressedBundle
    } else if bundle::is_bundle(bytes) {
        Kind::Bundle
    } else if let Some((_, words)) = OTHERS.iter().find(|(magic, _)| starts(magic)) {
        Kind::Other(words)
    } else {
        identify_text(bytes)
    }
}

fn identify_elf(bytes: &[u8]) -> crate::Result<Kind> {
    let header = elf::File::parse(bytes)?.header;
    let flags = header.e_flags(LE).0;
    let machine = match header.e_machine(LE) {
        EM_CUDA => {
            // ABI version 8 moved both fields.
            let (number, is_specific) = match header.e_ident.abi_version {
                ..8 => (flags & 0xff, flags & 0x800 != 0),
                _ => (flags >> 8 & 0xff, flags & 0x8 != 0),
            };
            Machine::Nvidia(format!("sm_{number}{}", if is_specific { "a" } else { "" }))
        }
        EM_AMDGPU => Machine::Amd(
            ((flags & 0xff).checked_sub(0x20))
                .and_then(|number| AMD.split(' ').nth(number as usize))
                .filter(|name| *name != "-"),
        ),
        EM_X86_64 => Machine::Processor("x86_64"),
        EM_AARCH64 => Machine::Processor("aarch64"),
        _ => Machine::Processor("another processor"),
    };
    let segments = header.program_headers(LE, bytes)?;
    let role = match header.e_type(LE) {
        ET_REL => Role::Object,
        ET_EXEC => Role::Program,
        ET_DYN
            if segments
                .iter()
                .any(|segment| segment.p_type(LE) == PT_INTERP) =>
        {
            Role::Program
        }
        ET_DYN => Role::SharedLibrary,
        _ => Role::Other,
    };
    Ok(Kind::Elf { machine, role })
}

fn identify_text(bytes: &[u8]) -> Kind {
    // Clang ends the PTX that it embeds with a zero.
    let bytes = bytes.strip_suffix(&[0]).unwrap_or(bytes);
    if bytes.contains(&0) {
        return Kind::Other("binary data of an unknown format");
    }
    if let Ok(module) = ir::Module::parse(bytes) {
        return Kind::Ir(module);
    }
    let text = String::from_utf8_lossy(bytes);
    let target = text.lines().find_map(|line| line.strip_prefix(".target "));
    match target.and_then(|target| target.split(',').next()) {
        Some(arch) => Kind::Ptx {
            arch: arch.trim().to_owned(),
        },
        None => Kind::Other("plain text"),
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("an empty file"),
            Self::Elf { machine, role } => {
                let relocatable = if *role == Role::Object {
                    "relocatable "
                } else {
                    ""
                };
                match (machine, role) {
                    (Machine::Nvidia(arch), _) => write!(f, "a {relocatable}cubin for {arch}"),
                    (Machine::Amd(arch), _) => {
                        write!(
                            f,
                            "a {relocatable}code object for {}",
                            arch.unwrap_or("an AMD GPU")
                        )
                    }
                    (Machine::Processor(name), Role::Object) => {
                        write!(f, "an object file for {name}")
                    }
                    (Machine::Processor(name), Role::SharedLibrary) => {
                        write!(f, "a shared library for {name}")
                    }
                    (Machine::Processor(name), Role::Program) => write!(f, "a program for {name}"),
                    (Machine::Processor(name), Role::Other) => write!(f, "an ELF file for {name}"),
                }
            }
            Self::Ir(module) => {
                f.write_str(if module.is_bitcode {
                    "LLVM bitcode"
                } else {
                    "LLVM IR text"
                })?;
                if !module.triple.is_empty() {
                    write!(f, " for {}", module.triple)?;
                }
                if !module.processors.is_empty() {
                    let names: Vec<_> = module.processors.iter().map(String::as_str).collect();
                    write!(f, " ({})", names.join(", "))?;
                }
                module
                    .llvm
                    .iter()
                    .try_for_each(|version| write!(f, " from LLVM {version}"))
            }
            Self::Ptx { arch } => write!(f, "PTX for {arch}"),
            Self::Archive { is_thin: false } => f.write_str("an archive"),
            Self::Archive { is_thin: true } => f.write_str("a thin archive"),
            Self::OffloadBinary => f.write_str("an OffloadBinary"),
            Self::Bundle => f.write_str("an offload bundle"),
            Self::CompressedBundle => f.write_str("a compressed offload bundle"),
            Self::Unreadable(error) => write!(f, "a file that cannot be read, since {error}"),
            Self::Other(words) => f.write_str(words),
        }
    }
}
