//! What a module of LLVM IR says about itself, as bitcode or as text, without LLVM's help.

mod bitstream;

use crate::{Error, Result, binary};
use bitstream::{Record, Stream};
use std::collections::BTreeSet;

/// The first bytes of bitcode.
pub const MAGIC: [u8; 4] = *b"BC\xc0\xde";

const MODULE: u64 = 8;
const ATTRIBUTE_GROUPS: u64 = 10;
const CONSTANTS: u64 = 11;
const IDENTIFICATION: u64 = 13;

/// The facts that decide where a module can be used.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Module {
    /// Whether it is bitcode, and not text.
    pub is_bitcode: bool,
    /// Its target, as it spells it. It is empty if the module names none.
    pub triple: String,
    /// The version of the LLVM that wrote it, such as `19.1.7`, if it says.
    pub llvm: Option<String>,
    /// The processors that its functions are compiled for.
    pub processors: BTreeSet<String>,
    /// The OffloadBinaries that clang embedded in it, one after another.
    pub embedded: Vec<u8>,
}

impl Module {
    /// Reads bitcode or text.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        match bytes.strip_prefix(&MAGIC) {
            Some(stream) => Self::from_bitcode(stream),
            None => Self::from_text(bytes).ok_or_else(|| Error::new("it is not LLVM IR")),
        }
    }

    fn from_bitcode(bytes: &[u8]) -> Result<Self> {
        let mut module = Self {
            is_bitcode: true,
            ..Self::default()
        };
        let mut has_module = false;
        let wanted = [
            (None, IDENTIFICATION),
            (None, MODULE),
            (Some(MODULE), ATTRIBUTE_GROUPS),
            (Some(MODULE), CONSTANTS),
        ];
        Stream::new(bytes).visit(&wanted, &mut |Record { block, code, text }| {
            has_module |= block == MODULE;
            let string = || String::from_utf8_lossy(&text);
            match (block, code) {
                (IDENTIFICATION, 1) => module.llvm = version_after(&string(), "LLVM"),
                (MODULE, 2) => module.triple = string().into_owned(),
                (ATTRIBUTE_GROUPS, 3) => {
                    let processor = between(&string(), "target-cpu\0", '\0');
                    module.processors.extend(processor);
                }
                (CONSTANTS, 8) if text.starts_with(&binary::MAGIC) => module.embedded.extend(text),
                _ => {}
            }
        })?;
        if !has_module {
            return Err(Error::new("it is bitcode that ends before its module"));
        }
        Ok(module)
    }

    fn from_text(bytes: &[u8]) -> Option<Self> {
        const OPENINGS: [&str; 7] = [
            "source_filename",
            "target ",
            "define ",
            "declare ",
            "module asm ",
            "attributes #",
            "!llvm.",
        ];
        let text = String::from_utf8_lossy(crate::without_bom(bytes));
        let mut lines = (text.lines().map(str::trim_start))
            .filter(|line| !line.is_empty() && !line.starts_with(';'))
            .peekable();
        let first = lines.peek()?;
        let is_named = first.starts_with(['@', '%', '$']) && first.contains(" = ");
        if !is_named && !OPENINGS.iter().any(|opening| first.starts_with(opening)) {
            return None;
        }
        let mut module = Self::default();
        for line in lines {
            if line.starts_with("target triple") {
                module.triple = between(line, "\"", '"')?;
            } else if line.starts_with("attributes #") {
                module
                    .processors
                    .extend(between(line, "\"target-cpu\"=\"", '"'));
            } else if line.starts_with("@llvm.embedded.object") {
                let data = unescape(&between(line, " c\"", '"')?)?;
                if data.starts_with(&binary::MAGIC) {
                    module.embedded.extend(data);
                }
            } else if line.starts_with('!') && module.llvm.is_none() && line.contains("= !{!\"") {
                module.llvm = version_after(line, "clang version ");
            }
        }
        Some(module)
    }
}

fn between(text: &str, start: &str, end: char) -> Option<String> {
    Some(text.split_once(start)?.1.split_once(end)?.0.to_owned())
}

pub(crate) fn version_after(text: &str, label: &str) -> Option<String> {
    let rest = text.split_once(label)?.1;
    let version = rest
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()?;
    (!version.is_empty()).then(|| version.to_owned())
}

fn unescape(mut text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some((plain, rest)) = text.split_once('\\') {
        bytes.extend_from_slice(plain.as_bytes());
        let (byte, len) = match rest.starts_with('\\') {
            true => (b'\\', 1),
            false => (u8::from_str_radix(rest.get(..2)?, 16).ok()?, 2),
        };
        bytes.push(byte);
        text = &rest[len..];
    }
    bytes.extend_from_slice(text.as_bytes());
    Some(bytes)
}
