//! The sanitizer finds each mistake at its line, and nothing in correct code.
//!
//! `cases.rs` runs the cases under it, and the CLI's tests run the safe API and the examples.

mod calls;
mod corpus;
mod settings;
