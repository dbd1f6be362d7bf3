//! The formats against LLVM's own tools, in both directions, and against damaged input.
#![cfg(feature = "objects")]

mod archives;
mod bundles;
mod editor;
mod every_reader;
mod fat;
mod identify;
mod properties;
mod tools;
