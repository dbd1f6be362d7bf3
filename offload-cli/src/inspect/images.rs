//! Finds the device images in any file that can hold them.

use crate::{files, ui};
use offload_image::binary::OffloadBinary;
use offload_image::{Kind, Machine, Role, archive, fat, identify};
use offload_toolchain::{Diagnostic, Result};
use serde::{Serialize, Serializer};
use std::path::Path;

#[derive(Serialize)]
pub(crate) struct Image {
    /// The offload library that it belongs to, if offload-build made it.
    pub(crate) library: Option<String>,
    /// The member of an archive, or the file in a folder, that holds it.
    pub(crate) member: Option<String>,
    pub(crate) arch: String,
    /// What a further version for `cpu` needs of the processor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cpu_level: Option<String>,
    pub(crate) triple: Option<String>,
    pub(crate) format: Format,
    pub(crate) llvm: Option<String>,
    #[serde(skip)]
    pub(crate) bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Cubin,
    CodeObject,
    SharedLibrary,
    Object,
    Bitcode,
    Ir,
    Ptx,
    Unknown,
}

impl Format {
    fn of(kind: &Kind) -> Self {
        match kind {
            Kind::Elf {
                machine: Machine::Nvidia(_),
                ..
            } => Self::Cubin,
            Kind::Elf {
                role: Role::Object, ..
            } => Self::Object,
            Kind::Elf {
                machine: Machine::Amd(_),
                ..
            } => Self::CodeObject,
            Kind::Elf { .. } => Self::SharedLibrary,
            Kind::Ir(module) if module.is_bitcode => Self::Bitcode,
            Kind::Ir(_) => Self::Ir,
            Kind::Ptx { .. } => Self::Ptx,
            _ => Self::Unknown,
        }
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Cubin => ("cubin", "cubin"),
            Self::CodeObject => ("code object", "hsaco"),
            Self::SharedLibrary => ("shared library", "so"),
            Self::Object => ("object", "o"),
            Self::Bitcode => ("bitcode", "bc"),
            Self::Ir => ("IR", "ll"),
            Self::Ptx => ("PTX", "ptx"),
            Self::Unknown => ("unknown format", "bin"),
        }
    }

    pub(crate) fn name(self) -> &'static str {
        self.words().0
    }

    pub(crate) fn extension(self) -> &'static str {
        self.words().1
    }
}

impl Serialize for Format {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Image {
    /// The image's own header says what its label leaves out.
    fn new(bytes: &[u8], triple: &str, arch: &str) -> Self {
        let kind = identify(bytes);
        let triple = match &kind {
            Kind::Ir(module) if triple.is_empty() => &module.triple,
            _ => triple,
        };
        let arch = match &kind {
            Kind::Elf {
                machine: Machine::Processor(_),
                ..
            } => "cpu",
            Kind::Ir(_) if !is_gpu_triple(triple) => "cpu",
            _ if !matches!(arch, "" | "generic") => arch,
            Kind::Elf {
                machine: Machine::Nvidia(arch),
                ..
            }
            | Kind::Ptx { arch } => arch,
            Kind::Elf {
                machine: Machine::Amd(Some(arch)),
                ..
            } => arch,
            Kind::Ir(module) => module.processors.first().map_or("generic", String::as_str),
            _ => "unknown",
        };
        Self {
            library: None,
            member: None,
            arch: arch.to_owned(),
            cpu_level: None,
            triple: Some(triple.to_owned()).filter(|triple| !triple.is_empty()),
            format: Format::of(&kind),
            llvm: None,
            bytes: bytes.to_vec(),
        }
    }

    /// Its architecture, and its level if it has one.
    pub(crate) fn target(&self) -> String {
        match &self.cpu_level {
            Some(level) => format!("{}-{level}", self.arch),
            None => self.arch.clone(),
        }
    }

    fn from_binary(binary: &OffloadBinary) -> Self {
        Self {
            library: binary.get("offload.library").map(str::to_owned),
            cpu_level: binary.get("offload.cpu-level").map(str::to_owned),
            llvm: binary.get("offload.llvm").map(str::to_owned),
            ..Self::new(
                binary.image,
                binary.get("triple").unwrap_or_default(),
                binary.get("arch").unwrap_or_default(),
            )
        }
    }
}

fn is_gpu_triple(triple: &str) -> bool {
    ["nvptx", "amdgcn", "spirv"]
        .iter()
        .any(|start| triple.starts_with(start))
}

/// The images in a file, or in the files of a folder. It is an error if there are none.
pub(crate) fn images_in(path: &Path) -> Result<Vec<Image>> {
    let failure = |why: String| {
        Diagnostic::new(ui::printable(&format!(
            "found no device code in {}: {why}",
            path.display()
        )))
    };
    if path.is_dir() {
        let in_file = |file: &Path| {
            Some(from_member(
                &file.file_name()?.to_string_lossy(),
                images_in(file).ok()?,
            ))
        };
        let images: Vec<_> = files::list(path)?
            .iter()
            .filter(|file| file.is_file())
            .filter_map(|file| in_file(file))
            .flatten()
            .collect();
        return if images.is_empty() {
            Err(failure("no file in this folder has any".to_owned()))
        } else {
            Ok(images)
        };
    }
    let bytes = files::read(path)?;
    let kind = identify(&bytes);
    let images = match kind {
        Kind::Archive { .. } => in_archive(&bytes, path),
        _ => in_bytes(&bytes).map_err(|error| error.to_string()),
    };
    match images.map_err(failure)? {
        images if images.is_empty() => Err(failure(format!("it is {kind} that has none"))),
        images => Ok(images),
    }
}

fn from_member(name: &str, mut images: Vec<Image>) -> Vec<Image> {
    images
        .iter_mut()
        .for_each(|image| image.member = Some(name.to_owned()));
    images
}

fn in_archive(bytes: &[u8], path: &Path) -> std::result::Result<Vec<Image>, String> {
    let mut images = Vec::new();
    for member in archive::read(bytes).map_err(|error| error.to_string())? {
        let outside = path.with_file_name(member.name);
        let contents = match member.contents {
            Some(contents) => contents.to_vec(),
            None if outside.is_file() => files::read(&outside).map_err(|error| error.message)?,
            None => return Err(format!("its member {} is not a file", outside.display())),
        };
        // An rlib has members that are not code.
        if !matches!(
            identify(&contents),
            Kind::Other(_) | Kind::Empty | Kind::Archive { .. }
        ) {
            let found =
                in_bytes(&contents).map_err(|error| format!("member {}: {error}", member.name))?;
            images.extend(from_member(member.name, found));
        }
    }
    Ok(images)
}

fn in_bytes(bytes: &[u8]) -> offload_image::Result<Vec<Image>> {
    let itself = || Ok(vec![Image::new(bytes, "", "")]);
    // Only OffloadBinaries say which library an image is from.
    let binaries = match identify(bytes) {
        Kind::Elf { machine, .. } if machine.is_gpu() => return itself(),
        Kind::Ptx { .. } => return itself(),
        Kind::Ir(module) if is_gpu_triple(&module.triple) => return itself(),
        Kind::Elf { .. } => fat::binaries(bytes)?,
        Kind::OffloadBinary => OffloadBinary::parse_all(bytes)?,
        _ => Vec::new(),
    };
    let mut images: Vec<_> = binaries.iter().map(Image::from_binary).collect();
    let others = fat::read(bytes)?.images.into_iter().skip(images.len());
    images.extend(others.map(|image| Image::new(&image.bytes, &image.triple, &image.arch)));
    let bare = Image::new(bytes, "", "");
    // A host-offload image differs from a plain library only in that it exports kernels.
    if images.is_empty()
        && bare.format == Format::SharedLibrary
        && super::kernels::of(&bare).is_some_and(|kernels| !kernels.is_empty())
    {
        images.push(bare);
    }
    Ok(images)
}
