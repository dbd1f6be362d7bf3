//! Stable names for the counters of kernels.
//!
//! A function's counters are known by its name as a string, and by that string's MD5. Both still
//! hold the inode that `ir::names` has taken out of the symbols.

use crate::ir::names::KERNEL_PREFIX;
use crate::ir::{self, symbols};

const NAME: &str = "__profn_";
const RECORD: &str = "__covrec_";

/// `text` has stable symbols already.
pub(crate) fn rename(text: String) -> String {
    if !ir::contains(&text, NAME) {
        return text;
    }
    let mut edits = Vec::new();
    let mut replace = |line: &str, old: &str, new: &str| {
        let start = line.as_ptr().addr() - text.as_ptr().addr();
        let mut from = 0;
        while let Some(place) = ir::find(&line.as_bytes()[from..], old) {
            edits.push((start + from + place, old.len(), new.to_owned()));
            from += place + old.len();
        }
    };
    let all = symbols::all(&text);
    for symbol in all.iter().filter(|symbol| symbol.name.starts_with(NAME)) {
        let string = symbol.line.split_once(" x i8] c\"");
        let Some((old, _)) = string.and_then(|(_, rest)| rest.split_once('"')) else {
            continue;
        };
        let (Some((file, _)), Some((_, kernel))) = (
            old.split_once(KERNEL_PREFIX),
            symbol.name.split_once(KERNEL_PREFIX),
        ) else {
            continue;
        };
        let new = format!("{file}{KERNEL_PREFIX}{}", ir::escape(kernel));
        let constant = |name: &str| format!("[{} x i8] c\"{name}\"", ir::unescape(name).len());
        replace(symbol.line, &constant(old), &constant(&new));
        let [old, new] = [old, &new].map(|name| name_hash(&ir::unescape(name)));
        let record = |hash: u64| format!("{RECORD}{hash:X}");
        replace(&text, &record(old), &record(new));
        let field = |hash: u64| format!("<{{ i64 {}, ", hash.cast_signed());
        replace(&text, &field(old), &field(new));
    }
    ir::names::splice(&text, edits)
}

/// The first half of the MD5 of `name`.
fn name_hash(name: &[u8]) -> u64 {
    u128::from_le_bytes(md5::compute(name).0) as u64
}
