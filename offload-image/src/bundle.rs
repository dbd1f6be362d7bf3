//! The formats of `clang-offload-bundler`: host and device code side by side in one file.

use crate::elf::{self, Editor, File};
use crate::{Error, Result};
use object::elf::SHT_PROGBITS;

/// The first bytes of a binary bundle, and the start of a bundle section's name.
pub const MAGIC: &str = "__CLANG_OFFLOAD_BUNDLE__";
/// The first bytes of a compressed bundle.
pub const COMPRESSED_MAGIC: [u8; 4] = *b"CCOB";

const START: &str = "__CLANG_OFFLOAD_BUNDLE____START__";
const END: &str = "__CLANG_OFFLOAD_BUNDLE____END__";

/// One part of a bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// Its language, triple and architecture, such as `openmp-nvptx64-nvidia-cuda--sm_90`.
    pub id: &'a str,
    /// Its code.
    pub contents: &'a [u8],
}

impl<'a> Entry<'a> {
    /// `host`, `openmp`, `hip` and so on.
    pub fn language(&self) -> &'a str {
        self.id.split('-').next().unwrap_or_default()
    }

    /// Whether this is the host's part.
    pub fn is_host(&self) -> bool {
        self.language() == "host"
    }

    /// The triple, and the architecture with its features, which may be empty.
    pub fn target(&self) -> (&'a str, &'a str) {
        let target = self.id.split_once('-').map_or("", |(_, target)| target);
        // Older bundlers wrote triples of any length. Newer ones write four parts.
        let after_triple = (target.find("-sm_").or_else(|| target.find("-gfx")))
            .or_else(|| target.match_indices('-').nth(3).map(|(at, _)| at));
        let (triple, arch) =
            after_triple.map_or((target, ""), |at| (&target[..at], &target[at + 1..]));
        (triple.trim_end_matches('-'), arch)
    }
}

/// Whether this is a text or binary bundle. An object's bundle sections do not count.
pub(crate) fn is_bundle(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC.as_bytes())
        || marker(crate::without_bom(bytes).trim_ascii_start(), START).is_some()
}

/// Reads a bundle of any format. An ELF file without bundle sections has no entries. In one with
/// them, the host's entry is the file itself.
pub fn read(bytes: &[u8]) -> Result<Vec<Entry<'_>>> {
    if bytes.starts_with(&elf::MAGIC) {
        read_sections(&File::parse(bytes)?)
    } else if bytes.starts_with(MAGIC.as_bytes()) {
        read_binary(bytes).ok_or_else(damaged)
    } else if bytes.starts_with(&COMPRESSED_MAGIC) {
        Err(Error::new(
            "it is a compressed bundle, which cannot be read: make it without `--offload-compress` or `-compress`",
        ))
    } else if is_bundle(bytes) {
        read_text(crate::without_bom(bytes)).ok_or_else(damaged)
    } else {
        Err(Error::new("it is not a bundle"))
    }
}

fn damaged() -> Error {
    Error::new("it is a damaged or truncated bundle")
}

fn read_sections<'a>(file: &File<'a>) -> Result<Vec<Entry<'a>>> {
    let mut entries = Vec::new();
    for (index, name) in file.names.iter().enumerate() {
        if let Some(id) = name.strip_prefix(MAGIC) {
            let mut entry = Entry {
                id,
                contents: file.contents(index)?,
            };
            if entry.is_host() {
                entry.contents = file.bytes;
            }
            entries.push(entry);
        }
    }
    Ok(entries)
}

fn read_binary(bytes: &[u8]) -> Option<Vec<Entry<'_>>> {
    fn number(rest: &mut &[u8]) -> Option<usize> {
        u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?)
            .try_into()
            .ok()
    }
    let mut rest = &bytes[MAGIC.len()..];
    let mut entries = Vec::new();
    for _ in 0..number(&mut rest)? {
        let (start, len, id_len) = (number(&mut rest)?, number(&mut rest)?, number(&mut rest)?);
        entries.push(Entry {
            id: str::from_utf8(rest.split_off(..id_len)?).ok()?,
            contents: bytes.get(start..)?.get(..len)?,
        });
    }
    Some(entries)
}

fn read_text(bytes: &[u8]) -> Option<Vec<Entry<'_>>> {
    let mut entries = Vec::new();
    let mut open = None;
    let mut position = 0;
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        match open {
            None if line.trim_ascii().is_empty() => {}
            None => open = Some((marker(line, START)?, position + line.len())),
            Some((id, start)) if marker(line, END) == Some(id) => {
                // The bundler adds a line break of its own.
                let contents = &bytes[start..position];
                let line_break: &[u8] = if line.ends_with(b"\r\n") {
                    b"\r\n"
                } else {
                    b"\n"
                };
                let contents = contents.strip_suffix(line_break).unwrap_or(contents);
                entries.push(Entry { id, contents });
                open = None;
            }
            Some(_) => {}
        }
        position += line.len();
    }
    open.is_none().then_some(entries)
}

/// The id on the first line of `text`, if that is a comment with this marker.
fn marker<'a>(text: &'a [u8], marker: &str) -> Option<&'a str> {
    let ([b';' | b'#', b' ', rest @ ..] | [b'/', b'/', b' ', rest @ ..]) = text else {
        return None;
    };
    let line = rest
        .strip_prefix(marker.as_bytes())?
        .split(|byte| *byte == b'\n')
        .next()?;
    str::from_utf8(line.trim_ascii()).ok()
}

/// Writes the binary format, which the bundler uses for bitcode.
pub fn write_binary(entries: &[Entry]) -> Vec<u8> {
    let number = |number: usize| (number as u64).to_le_bytes();
    let mut bytes = [MAGIC.as_bytes(), &number(entries.len())].concat();
    let mut start = bytes.len()
        + entries
            .iter()
            .map(|entry| 3 * 8 + entry.id.len())
            .sum::<usize>();
    for Entry { id, contents } in entries {
        bytes.extend(
            [start, contents.len(), id.len()]
                .into_iter()
                .flat_map(number),
        );
        bytes.extend_from_slice(id.as_bytes());
        start += contents.len();
    }
    for entry in entries {
        bytes.extend_from_slice(entry.contents);
    }
    bytes
}

/// Writes the text format. `comment` is `;` for IR, `#` for assembly and `//` for C.
pub fn write_text(entries: &[Entry], comment: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    for Entry { id, contents } in entries {
        bytes.extend_from_slice(format!("\n{comment} {START} {id}\n").as_bytes());
        bytes.extend_from_slice(contents);
        bytes.extend_from_slice(format!("\n{comment} {END} {id}\n").as_bytes());
    }
    bytes
}

/// Writes the host's entry, which must be an object, with a section for each entry.
pub fn write_object(entries: &[Entry]) -> Result<Vec<u8>> {
    let host = entries.iter().find(|entry| entry.is_host());
    let mut object = Editor::new(
        host.ok_or_else(|| Error::new("it has no host object"))?
            .contents,
    )?;
    for entry in entries {
        let contents = if entry.is_host() {
            &[0]
        } else {
            entry.contents
        };
        object.add_excluded_section(&format!("{MAGIC}{}", entry.id), SHT_PROGBITS, 1, contents)?;
    }
    Ok(object.finish())
}
