//! What the user asked for, by the builder or the manifest.

pub(crate) mod cargo_env;
mod compile_commands;
pub(crate) mod manifest;
mod pass;
mod rust_crate;
mod settings;
mod suggestion;

pub use compile_commands::CompileCommands;
pub(crate) use pass::{Action, Transform};
pub use pass::{Ir, Pass};
pub use rust_crate::RustCrate;
pub(crate) use settings::{IrPair, Settings};
pub(crate) use suggestion::similar_path;
