//! The device's memory: where each block is, and what its bytes hold.

mod blocks;
mod contents;
mod hints;
mod life;
mod transfers;
mod twins;

pub(crate) use blocks::{Block, Source, find, with_origin};
pub(crate) use contents::{Contents, Flaw, Label};
pub(crate) use life::add_global;
pub(crate) use twins::note_host_write;
