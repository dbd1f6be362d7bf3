//! The host's table of regions, `!omp_offload.info`, which tells a device front end what to emit.
//!
//! The front end reads it only from bitcode. Writing that here spares each source a run of
//! `llvm-as`, and the front end from parsing the rest of the host's module.

use super::{lines_starting, unescape};
use std::collections::HashSet;

const NAME: &str = "omp_offload.info";

/// The line that names the table, then its rows.
pub(super) fn lines(text: &str) -> Vec<&str> {
    let Some(head) = lines_starting(text, &format!("!{NAME} = ")).pop() else {
        return Vec::new();
    };
    let mut rows: HashSet<_> = head
        .split(['{', '}', ',', ' '])
        .filter(|word| word.starts_with('!'))
        .skip(2)
        .collect();
    let after_head = &text[head.as_ptr().addr() - text.as_ptr().addr()..];
    let mut found = vec![head];
    for line in after_head.lines() {
        if rows.is_empty() {
            break;
        }
        found.extend(
            line.split_once(' ')
                .filter(|(id, _)| rows.remove(id))
                .map(|_| line),
        );
    }
    found
}

enum Field {
    Number(i64),
    Text(Vec<u8>),
}

fn fields(row: &str) -> Vec<Field> {
    let mut rest = row.split_once("!{").map_or("", |(_, fields)| fields);
    std::iter::from_fn(|| {
        let field;
        (field, rest) = match rest.strip_prefix("!\"") {
            Some(string) => string
                .split_once('"')
                .map(|(text, rest)| (Field::Text(unescape(text)), rest))?,
            None => {
                let (number, rest) = rest.strip_prefix("i32 ")?.split_once([',', '}'])?;
                (Field::Number(number.parse().ok()?), rest)
            }
        };
        rest = rest.trim_start_matches([',', ' ']);
        Some(field)
    })
    .collect()
}

/// A module that holds the table of `host_ir` and nothing else.
pub(crate) fn bitcode(host_ir: &str) -> Vec<u8> {
    // The numbers of blocks and records are those of LLVM's `LLVMBitCodes.h`.
    let rows: Vec<_> = lines(host_ir).into_iter().skip(1).map(fields).collect();
    let mut stream = Bitstream::default();
    stream.bits(0xdec0_4342, 32);
    stream.block(8, |module| {
        module.record(1, [1]); // Version.
        module.block(17, |types| {
            types.record(1, [1]); // How many.
            types.record(7, [32]); // Integer.
        });
        module.block(11, |constants| {
            constants.record(1, [0]); // Their type.
            for field in rows.iter().flatten() {
                if let Field::Number(number) = field {
                    constants.record(4, [number.unsigned_abs() << 1 | u64::from(*number < 0)]);
                }
            }
        });
        module.block(15, |metadata| {
            let (mut next_id, mut next_constant, mut row_ids) = (0, 0, Vec::new());
            for row in &rows {
                for field in row {
                    match field {
                        Field::Text(text) => {
                            metadata.record(1, text.iter().map(|byte| u64::from(*byte)))
                        }
                        Field::Number(_) => {
                            metadata.record(2, [0, next_constant]);
                            next_constant += 1;
                        }
                    }
                }
                // A node counts its operands from 1.
                metadata.record(3, (0..row.len()).map(|index| next_id + index as u64 + 1));
                next_id += row.len() as u64 + 1;
                row_ids.push(next_id - 1);
            }
            metadata.record(4, NAME.bytes().map(u64::from));
            metadata.record(10, row_ids);
        });
    });
    stream
        .words
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .collect()
}

/// LLVM's bitstream, without abbreviations.
#[derive(Default)]
struct Bitstream {
    words: Vec<u32>,
    /// How many bits of the last word are free.
    free: u32,
}

impl Bitstream {
    const ID_WIDTH: u32 = 2;

    fn bits(&mut self, value: u64, width: u32) {
        let placed = value << (32 - self.free);
        if let Some(last) = self.words.last_mut() {
            *last |= placed as u32;
        }
        if width > self.free {
            self.words.push((placed >> 32) as u32);
            self.free += 32;
        }
        self.free -= width;
    }

    fn variable(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.bits((value % more) | more, width);
            value /= more;
        }
        self.bits(value, width);
    }

    fn record(
        &mut self,
        code: u64,
        operands: impl IntoIterator<Item = u64, IntoIter: ExactSizeIterator>,
    ) {
        let operands = operands.into_iter();
        self.bits(3, Self::ID_WIDTH);
        for value in [code, operands.len() as u64].into_iter().chain(operands) {
            self.variable(value, 6);
        }
    }

    fn block(&mut self, id: u64, contents: impl FnOnce(&mut Self)) {
        self.bits(1, Self::ID_WIDTH);
        self.variable(id, 8);
        self.variable(Self::ID_WIDTH.into(), 4);
        self.free = 0;
        let length_at = self.words.len();
        self.words.push(0);
        contents(self);
        self.bits(0, Self::ID_WIDTH);
        self.free = 0;
        self.words[length_at] = (self.words.len() - length_at - 1) as u32;
    }
}
