//! Reads and writes the file formats of LLVM's offloading. It works on bytes alone, and checks
//! every offset in them.
//!
//! ```
//! use offload_image::{Kind, identify};
//!
//! assert_eq!(identify(b"!<arch>\n"), Kind::Archive { is_thin: false });
//! ```
//!
//! This crate is internal to offload and has no stable interface. Use `offload-build`.

#![forbid(unsafe_code)]

#[cfg(feature = "objects")]
pub mod archive;
pub mod binary;
#[cfg(feature = "objects")]
pub mod bundle;
#[cfg(feature = "objects")]
pub mod elf;
mod error;
#[cfg(feature = "objects")]
pub mod fat;
#[cfg(feature = "objects")]
mod identify;
#[cfg(feature = "objects")]
pub mod ir;

pub use error::{Error, Result};
#[cfg(feature = "objects")]
pub use identify::{Kind, Machine, Role, identify};

/// Text without the byte order mark that some editors add.
#[cfg(feature = "objects")]
pub fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}
