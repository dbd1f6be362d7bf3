//! Reads and writes the file formats of LLVM's offloading. It works on bytes alone, and checks
//! every offset in them.
//!
//! This crate is internal to offload and has no stable interface. Use `offload-build`.

pub mod binary;
mod error;

pub use error::{Error, Result};
