//! Feeds every reader of `offload-image`.
#![no_main]

#[path = "../../offload-image/tests/formats/every_reader.rs"]
mod every_reader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| every_reader::check(bytes));
