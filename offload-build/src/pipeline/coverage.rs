//! Stable names for the counters of kernels.
//!
//! A function's counters are known by its name as a string, and by that string's MD5. Both still
//! hold the inode that `ir::names` has taken out of the symbols.

use crate::ir::names::KERNEL_PREFIX;
use crate::ir::{self, symbols};

const NAME: &str = "__profn_";
const RECORD: &str = "__covrec_";

/// `text` has stable symbols already.
pub(super) fn rename(text: String) -> String {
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

/// The first half of the MD5 of `name`, as in RFC 1321.
fn name_hash(name: &[u8]) -> u64 {
    const SHIFTS: [[u32; 4]; 4] = [
        [7, 12, 17, 22],
        [5, 9, 14, 20],
        [4, 11, 16, 23],
        [6, 10, 15, 21],
    ];
    let mut bytes = [name, &[0x80]].concat();
    bytes.resize((bytes.len() + 8).next_multiple_of(64) - 8, 0);
    bytes.extend((8 * name.len() as u64).to_le_bytes());
    let mut state: [u32; 4] = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];
    for block in bytes.chunks(64) {
        let [mut a, mut b, mut c, mut d] = state;
        for step in 0..64 {
            let (mixed, word) = match step / 16 {
                0 => (b & c | !b & d, step),
                1 => (d & b | !d & c, 5 * step + 1),
                2 => (b ^ c ^ d, 3 * step + 5),
                _ => (c ^ (b | !d), 7 * step),
            };
            let word = u32::from_le_bytes(std::array::from_fn(|at| block[word % 16 * 4 + at]));
            let sine = (((step + 1) as f64).sin().abs() * 4_294_967_296.0) as u32;
            let sum = [mixed, word, sine].into_iter().fold(a, u32::wrapping_add);
            let next = b.wrapping_add(sum.rotate_left(SHIFTS[step / 16][step % 4]));
            [a, b, c, d] = [d, next, b, c];
        }
        state = std::array::from_fn(|at| state[at].wrapping_add([a, b, c, d][at]));
    }
    u64::from(state[1]) << 32 | u64::from(state[0])
}

#[cfg(test)]
mod tests {
    #[test]
    fn hashes_as_clang_does() {
        let long = b"k.c:__omp_offloading_fe00_98c06a_f_l4.omp_outlined.omp_outlined";
        assert_eq!(super::name_hash(b"f"), 0xCC91_4F75_DD4C_A18F);
        assert_eq!(super::name_hash(long), 0x2046_1FBA_BB9C_2D5F);
    }
}
