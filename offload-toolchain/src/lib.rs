//! Finds and verifies LLVM, CUDA and ROCm, and knows what each can do.
//!
//! ```
//! use offload_toolchain::{Arch, Backend};
//!
//! let arch: Arch = "sm_90".parse().unwrap();
//! assert_eq!(arch.backend(), Backend::Nvidia);
//! assert_eq!(arch.compute_capability(), Some(90));
//! ```
//!
//! This crate is internal to offload and has no stable interface. Use `offload-build`.

pub mod advice;
mod arch;
pub mod cargo;
mod choose;
mod cpu_level;
mod cuda;
mod diagnostic;
mod discover;
pub mod env;
mod host;
mod llvm;
pub mod portable;
mod rocm;
mod rust;
mod tool;
mod verify;
mod version;

pub use arch::{Arch, Backend};
pub use choose::wanted_gpus;
pub use cpu_level::{CpuLevel, CpuLevels};
pub use cuda::Cuda;
pub use diagnostic::{Diagnostic, Result, nearest};
pub use discover::{Candidate, candidates};
pub use host::Host;
pub use llvm::Llvm;
pub use rocm::Rocm;
pub use rust::{Core, Rustc};
pub use tool::Tool;
pub use version::Version;

/// The switch that makes the code for `cpu` check itself.
pub const SANITIZE: &str = "OFFLOAD_SANITIZE";
