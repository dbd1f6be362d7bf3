//! Reads and writes the file formats of LLVM's offloading. It works on bytes alone, and checks
//! every offset in them.
//!
//! This crate is internal to offload and has no stable interface. Use `offload-build`.

#[cfg(feature = "objects")]
pub mod archive;
pub mod binary;
#[cfg(feature = "objects")]
pub mod elf;
mod error;

pub use error::{Error, Result};
