//! Files that hold device code beside their host code, whichever way they were packed.

use crate::binary::{self, OffloadBinary};
use crate::elf::{Editor, File};
use crate::identify::{Kind, identify};
use crate::{Error, Result, bundle};
use object::LittleEndian as LE;
use object::elf::SectionType;
use object::read::elf::SectionHeader;
use std::borrow::Cow;

const SHT_LLVM_OFFLOADING: SectionType = SectionType(0x6fff_4c0b);

/// A file taken apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contents<'a> {
    /// The host code. Where the device code is embedded in it, this is the whole file.
    pub host: Option<&'a [u8]>,
    /// The device code, in the file's order.
    pub images: Vec<Image<'a>>,
}

/// Code for one device. [`identify`] says what form it is in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image<'a> {
    /// `openmp`, `cuda`, `hip` and so on.
    pub language: Cow<'a, str>,
    /// Its triple, as the file spells it.
    pub triple: Cow<'a, str>,
    /// Its architecture with any features, such as `gfx90a:xnack+`. It may be empty or `generic`.
    pub arch: Cow<'a, str>,
    /// The code.
    pub bytes: Cow<'a, [u8]>,
}

impl<'a> Image<'a> {
    fn from_binary(binary: &OffloadBinary<'a>) -> Self {
        let language = match binary.producer {
            binary::OPENMP => "openmp",
            2 => "cuda",
            // LLVM 21 renumbered it.
            3 | 4 => "hip",
            8 => "sycl",
            _ => "unknown",
        };
        Self {
            language: language.into(),
            triple: binary.get("triple").unwrap_or_default().into(),
            arch: binary.get("arch").unwrap_or_default().into(),
            bytes: binary.image.into(),
        }
    }

    fn from_entry(entry: &bundle::Entry<'a>) -> Self {
        let (triple, arch) = entry.target();
        Self {
            language: entry.language().into(),
            triple: triple.into(),
            arch: arch.into(),
            bytes: entry.contents.into(),
        }
    }

    fn into_owned(self) -> Image<'static> {
        Image {
            language: self.language.into_owned().into(),
            triple: self.triple.into_owned().into(),
            arch: self.arch.into_owned().into(),
            bytes: self.bytes.into_owned().into(),
        }
    }
}

/// Takes apart an object, a program, a shared library, IR, a bundle or a file of OffloadBinaries.
/// Plain host code has no images. For an archive, call this on each of its members.
pub fn read(bytes: &[u8]) -> Result<Contents<'_>> {
    let mut contents = Contents {
        host: None,
        images: Vec::new(),
    };
    let images = &mut contents.images;
    match identify(bytes) {
        Kind::Elf { machine, .. } if !machine.is_gpu() => {
            contents.host = Some(bytes);
            images.extend(binaries(bytes)?.iter().map(Image::from_binary));
            let entries = bundle::read(bytes)?;
            images.extend(
                entries
                    .iter()
                    .filter(|entry| !entry.is_host())
                    .map(Image::from_entry),
            );
        }
        Kind::Ir(module) => {
            contents.host = Some(bytes);
            let binaries = OffloadBinary::parse_all(&module.embedded)?;
            images.extend(
                binaries
                    .iter()
                    .map(|binary| Image::from_binary(binary).into_owned()),
            );
        }
        Kind::OffloadBinary => {
            images.extend(
                OffloadBinary::parse_all(bytes)?
                    .iter()
                    .map(Image::from_binary),
            );
        }
        Kind::Bundle | Kind::CompressedBundle => {
            for entry in bundle::read(bytes)? {
                match entry.is_host() {
                    // `/dev/null` is the custom for a bundle of device code alone.
                    true if entry.contents.is_empty() => {}
                    true if contents.host.is_none() => contents.host = Some(entry.contents),
                    true => return Err(Error::new("it is a bundle with more than one host part")),
                    false => images.push(Image::from_entry(&entry)),
                }
            }
        }
        Kind::Unreadable(error) => return Err(error),
        other => return Err(Error::new(format!("it is {other}"))),
    }
    Ok(contents)
}

/// The OffloadBinaries in the sections of an object, a program or a shared library.
pub fn binaries(elf: &[u8]) -> Result<Vec<OffloadBinary<'_>>> {
    let file = File::parse(elf)?;
    let mut all = Vec::new();
    for index in (0..file.sections.len()).filter(|index| holds_binaries(&file, *index)) {
        all.append(&mut OffloadBinary::parse_all(file.contents(index)?)?);
    }
    Ok(all)
}

fn holds_binaries(file: &File, index: usize) -> bool {
    file.sections[index].sh_type(LE) == SHT_LLVM_OFFLOADING
        || file.names[index].starts_with(binary::SECTION)
}

/// Makes a fat object as clang does, for clang's link step to finish.
pub fn embed(object: &[u8], binaries: &[OffloadBinary]) -> Result<Vec<u8>> {
    let binaries: Vec<_> = binaries.iter().map(OffloadBinary::to_bytes).collect();
    let mut editor = Editor::new(object)?;
    let align = binary::ALIGN as u64;
    editor.add_excluded_section(
        binary::SECTION,
        SHT_LLVM_OFFLOADING,
        align,
        &binaries.concat(),
    )?;
    Ok(editor.finish())
}

/// An object with its device code made invisible, to LLVM's tools and to [`read`].
pub fn strip(object: &[u8]) -> Result<Vec<u8>> {
    let file = File::parse(object)?;
    let mut editor = Editor::new(object)?;
    for (index, name) in file.names.iter().enumerate() {
        if holds_binaries(&file, index) || name.starts_with(bundle::MAGIC) {
            editor.discard_section(index);
        }
    }
    Ok(editor.finish())
}
