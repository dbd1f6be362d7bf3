//! Compiles C and C++ with OpenMP target regions from a Cargo build script.

#[allow(dead_code)]
mod bindings;
